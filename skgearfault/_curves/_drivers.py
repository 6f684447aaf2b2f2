"""The frequencies that decided a classifier's word."""

from typing import Any

import numpy as np


def strongest_bands(classifier: Any, X: np.ndarray) -> list[dict[str, Any]]:
    """The three bands, in hertz, that weighed most in the classifier's word on these windows."""
    bands = classifier.explain(X)
    if classifier.speed_channel is not None:
        bands.loc[bands["unit"] == "orders", ["low", "high"]] *= X[:, -1].mean(dtype=float)
    bands = bands[bands["unit"].isin(["Hz", "orders"]) & (bands["high"] > bands["low"])]
    bands["band"] = bands.sort_values("low").groupby(["window", "view"]).cumcount()
    mean = bands.groupby(["view", "band"], as_index=False)[["low", "high", "contribution"]].mean()
    ranked = mean.sort_values("contribution", ascending=False).drop(columns="band")
    strongest = ranked.drop_duplicates(["low", "high"]).head(3)
    return strongest.assign(unit="Hz").to_dict("records")

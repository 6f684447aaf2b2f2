"""The methods that the workflows offer, by name."""

from typing import Any

import numpy as np

from skgearfault._validation import check_choice
from skgearfault.datasets import WindowSet
from skgearfault.diagnosis import GearFaultClassifier

METHODS = ("default", "rlmd-pnn", "sdae-kelm")
FEWEST_WINDOWS = 8


def make_method(method: str, data: WindowSet, seed: int, n_jobs: int | None) -> Any:
    """An unfitted classifier for these windows."""
    check_choice(method, "method", METHODS)
    if len(set(data.y)) < 2:
        raise ValueError(
            f"Every recording has the label {str(data.y[0])!r}; at least two classes are needed."
        )
    options = {"n_jobs": n_jobs, "random_state": seed}
    if method == "default":
        return GearFaultClassifier(data.fs, speed_channel=data.speed_channel, **options)  # type: ignore[arg-type]
    labels, counts = np.unique(data.y, return_counts=True)
    if counts.min() < FEWEST_WINDOWS:
        raise ValueError(
            f"{labels[counts.argmin()]} has {counts.min()} windows, and {method} needs "
            f"{FEWEST_WINDOWS} of each class to tune on. Record more, or shorten --window."
        )
    from skgearfault import recipes

    make: Any = recipes.make_rlmd_ssa_pnn if method == "rlmd-pnn" else recipes.make_sapso_sdae_kelm
    return make(**options)

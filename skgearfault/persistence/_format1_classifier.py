"""The default classifier of format 1, as today's.

It had one KELM for each view, and told familiarity from their joint claim and nearest rows.
"""

from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from skgearfault.diagnosis import GearFaultClassifier
from skgearfault.diagnosis._familiarity import winning_scores
from skgearfault.feature_extraction import ViewTransformer
from skgearfault.feature_extraction._base import check_windows
from skgearfault.persistence._build import build

CLAIM_WEIGHT = 2.0


class Format1Classifier(GearFaultClassifier):
    """A `GearFaultClassifier` that lacks what `adapt`, `with_speed` and `doubts` need.

    Its familiarity is ``usual``, plus a line in the winning score whose slope, intercept and
    ceiling are ``claim``, less ``nearness`` times the log distance to each KELM's nearest row.
    """

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: Any = None, sample_weight: Any = None
    ) -> Self:
        """Fitting it anew makes it one of today's."""
        self.__class__ = GearFaultClassifier  # type: ignore[assignment]
        return self.fit(X, y, groups, sample_weight)

    def _familiarity(
        self, regime: Any, views: Any, scores: np.ndarray, nearest: np.ndarray
    ) -> np.ndarray:
        stored = regime["familiarity"]
        slope, intercept, ceiling = stored["claim"]
        claimed = np.minimum(slope * winning_scores(scores, self.multilabel_) + intercept, ceiling)
        return stored["usual"] + claimed - stored["nearness"] @ nearest

    def adapt(self, X: ArrayLike) -> NoReturn:
        raise ValueError("A model from a file of format 1 cannot adapt. Train it again.")

    def with_speed(self, vibration: ArrayLike) -> np.ndarray:
        if self.speed_channel is not None:
            raise ValueError("A model from a file of format 1 needs the speed. Train it again.")
        return np.asarray(vibration)

    def doubts(self, X: ArrayLike) -> np.ndarray:
        return np.full(len(check_windows(self, X, reset=False)), "")


def convert(state: dict[str, Any]) -> Format1Classifier:
    """A classifier with the probabilities and familiarity of the one that had this state."""
    weights, models, old = state["view_weights_"], state.pop("models_"), state.pop("familiarity_")
    (claim, nearness), (claim_spread, nearness_spread) = old["typical_"], old["spread_"]
    slope = CLAIM_WEIGHT / float(claim_spread)
    regime = {
        "kelms": [
            {"scales": {name: model["scale_"]}, "kelm": model["kelm_"], "weight": weights[name]}
            for name, model in models.items()
        ],
        "sharpness": state.pop("sharpness_"),
        "familiarity": {
            "usual": np.array([-nearness / nearness_spread]),
            "nearness": old["view_weights"] / nearness_spread,
            "claim": (slope, -slope * float(claim), CLAIM_WEIGHT),
        },
        "shift": {},
    }
    inputs = {"views": _transformer(state, models), "evidence": None}
    fitted = {"inputs_": inputs, "regimes_": [regime], "speed_range_": None}
    return build(Format1Classifier, state | fitted)


def _transformer(state: dict[str, Any], models: dict[str, Any]) -> ViewTransformer:
    n_channels = state["window_shape_"][0] - (state["speed_channel"] is not None)
    n_pairs = n_channels if n_channels > 2 else 1
    n_rows = {"coherence": 2 * n_pairs, "envelope": 4 * n_channels, "impacts": 3 * n_channels}
    rows = {name: n_rows.get(name, n_channels) for name in models}
    return build(
        ViewTransformer,
        {
            **{name: state[name] for name in ("fs", "speed_channel", "window_shape_")},
            **{name: state.pop(name) for name in ("grids_", "template_")},
            "views": list(models),
            "shapes_": {k: (n, len(models[k]["scale_"]) // n) for k, n in rows.items()},
            "speed_range_": None,
        },
    )

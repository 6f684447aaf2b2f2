"""The attributes of estimators in formats 1 and 2, as today's."""

from typing import Any

import numpy as np

State = dict[str, Any]


def upgrade(tag: str, state: State) -> State:
    """The state with which the class of this tag gives the outputs that it gave."""
    if tag == "SDAETransformer" and "data_range_" in state:
        return _upgrade_sdae(dict(state))
    if tag == "PNNClassifier" and "patterns_" in state:
        return state | {"multilabel_": False}
    return state


def _upgrade_sdae(state: State) -> State:
    least, mean = state.pop("data_min_"), state.pop("data_mean_", None)
    state = {"activation": "logistic", "scaling": "column"} | state  # format 1 had no others
    state["center_"] = mean if state["activation"] == "tanh" else least
    state["scale_"] = state.pop("data_range_")
    return state | {"radius_": np.inf, "code_radius_": np.inf}

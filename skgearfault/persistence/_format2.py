"""The attributes of estimators in formats 1 and 2, as today's."""

from typing import Any

import numpy as np

State = dict[str, Any]

FORMAT2_TAPER_DB = 10 * np.log10(1 - 5 / 64)  # the power that the monitor's taper used to lose


def upgrade(tag: str, state: State) -> tuple[str, State]:
    """The tag and the state that give the outputs which this one gave."""
    state = dict(state)
    if tag == "SDAETransformer" and "data_range_" in state:
        return tag, _upgrade_sdae(state)
    if tag == "PNNClassifier" and "patterns_" in state:
        return tag, state | {"multilabel_": False}
    if tag == "GearFaultClassifier" and "panels_" in state:
        return _upgrade_classifier(state)
    if tag == "HealthMonitor" and "normals_" in state:
        return tag, _upgrade_monitor(state)
    if tag == "Model" and (reference := state.pop("reference")):  # first saved in format 1
        return "Format1Model", state | {"reference": reference}
    return tag, state


def _upgrade_classifier(state: State) -> tuple[str, State]:
    regimes = state["regimes_"] = state.pop("panels_")
    for regime in regimes:
        regime["kelms"], regime["view_weights"] = regime.pop("experts"), regime.pop("say")
    if len(regimes[0]["familiarity"]["nearness"]):  # first saved in format 1
        return "Format1Classifier", state
    for regime in regimes:
        old = regime["familiarity"]
        regime["familiarity"] = {
            **{name: old[name] for name in ("shapes", "patterns", "least_match")},
            "weights": old["say"],
            "reference": {"usual": old["usual"], "margin": old["margins"]},
        }
    return "GearFaultClassifier", state


def _upgrade_monitor(state: State) -> State:
    for normal in state["normals_"].values():
        for limit in (normal[kind] for kind in ("new", "known") if kind in normal):
            limit["reference"] = {"usual": limit.pop("usual", 0.0), "margin": limit.pop("margin")}
    bands, memory = state["normals_"]["bands"], state["memory_"]
    bands["course"] = bands["course"] - np.float32(FORMAT2_TAPER_DB)
    memory["bands"] = (memory["bands"] - FORMAT2_TAPER_DB).astype(np.float16)
    return state


def _upgrade_sdae(state: State) -> State:
    least, mean = state.pop("data_min_"), state.pop("data_mean_", None)
    state = {"activation": "logistic", "scaling": "column"} | state  # format 1 had no others
    state["center_"] = mean if state["activation"] == "tanh" else least
    state["scale_"] = state.pop("data_range_")
    return state | {"radius_": np.inf, "code_radius_": np.inf}

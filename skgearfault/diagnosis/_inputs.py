"""The transformers that give the classifier its views, from windows that it has checked."""

from copy import copy
from typing import Any, TypedDict

import numpy as np
from sklearn import config_context

from skgearfault import feature_extraction
from skgearfault._blocks import row_blocks
from skgearfault._noise import make_noisy
from skgearfault.diagnosis._examples import Views
from skgearfault.diagnosis._familiarity import GAUGES
from skgearfault.diagnosis._fusion import PRIORS
from skgearfault.diagnosis._presence import presence
from skgearfault.feature_extraction import ViewTransformer

COPIED_VALUES = 2**21  # held at once while noisy copies are made


class Inputs(TypedDict):
    """``evidence`` is a `FaultEvidenceTransformer`, if the machine is known."""

    views: ViewTransformer
    evidence: Any


@config_context(assume_finite=True)
def fit_inputs(model: Any, windows: np.ndarray) -> tuple[Inputs, list[str], dict[str, float]]:
    """The fitted transformers, the views to learn from, and those that tell what is familiar."""
    views = ViewTransformer(model.fs, speed_channel=model.speed_channel, views=model.views)
    views.fit(windows)
    wanted = list(views.shapes_ if model.views is None else model.views)
    names = [name for name in views.shapes_ if model.views is not None or name in PRIORS]
    gauges = dict.fromkeys(names, 1.0)
    if model.views is None:
        gauges = {name: weight for name, weight in GAUGES.items() if name in views.shapes_}
    if model.use_level and "level" not in names:
        names, gauges = [*names, "level"], gauges | {"level": 1.0}
    # The coarse spectrum tells clean windows from noisy ones.
    if extra := [name for name in dict.fromkeys(["coarse", *names]) if name not in views.shapes_]:
        views.set_params(views=wanted + extra).fit(windows)
    evidence = None
    if model.machine is not None:
        if model.speed_channel is None:
            raise ValueError("machine needs speed_channel: its lines are orders of the shaft.")
        evidence = feature_extraction.FaultEvidenceTransformer(
            model.fs, model.machine, speed_channel=model.speed_channel
        ).fit(windows)
        names = [*names, "evidence"]
    return Inputs(views=views, evidence=evidence), names, gauges


@config_context(assume_finite=True)
def describe(inputs: Inputs, windows: np.ndarray, n_jobs: int | None) -> Views:
    """Every view of the windows."""
    views = _threaded(inputs["views"], n_jobs).describe(windows)
    if inputs["evidence"] is not None:
        views["evidence"] = presence(_threaded(inputs["evidence"], n_jobs), windows)
    return views


@config_context(assume_finite=True)
def describe_copies(
    inputs: Inputs,
    windows: np.ndarray,
    rows: np.ndarray,
    snr_db: np.ndarray,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Views:
    """The views of ``windows[rows]`` with white noise at these ratios. Noise hides evidence."""
    speed_channel, parts = inputs["views"].speed_channel, []
    for block in row_blocks(len(rows), windows[0].size, COPIED_VALUES):
        copies = make_noisy(windows[rows[block]], snr_db[block], speed_channel, rng)
        parts.append(_threaded(inputs["views"], n_jobs).describe(copies))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _threaded(transformer: Any, n_jobs: int | None) -> Any:
    own = copy(transformer)
    own.n_jobs = n_jobs
    return own

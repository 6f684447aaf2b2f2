"""All that is learned from windows of one kind, clean or noisy, and the choice between kinds."""

from typing import TypedDict

import numpy as np

from skgearfault.classification._calibration import fit_sharpness
from skgearfault.diagnosis._examples import Examples, Views, flat, group_means, squared_distances
from skgearfault.diagnosis._familiarity import (
    BEYOND_CHANCE,
    Familiarity,
    fit_familiarity,
)
from skgearfault.diagnosis._fusion import weigh_views
from skgearfault.diagnosis._verification import Verification, fit_verification
from skgearfault.diagnosis._view_kelm import MultiViewKELM, fit_view_kelm

MAX_HELD_OUT_WINDOWS = 1200
# A fold trains on fewer recordings, and extrapolates in speed, so it is less right than the whole.
BOLDER = 1.2
# Views of what turns and strikes. The others recognise a combination of faults only as a whole,
# so where parts are named one by one, these get a KELM of their own.
SOURCES = (
    *("orders", "peaks", "order_ripple", "envelope", "beats", "band_beats"),
    *("impacts", "moments", "evidence"),
)
RELUCTANCE = 2.0  # how many times nearer a window must lie to the noisy copies to go with them


class NoiseRegime(TypedDict):
    """KELMs, with their calibration and familiarity.

    ``outlines`` are the prototypes' coarse spectra, ``means`` each state's mean views, and
    ``targets`` its scores of +1 or -1. ``shift`` is taken from each view first.
    """

    kelms: list[MultiViewKELM]
    view_weights: dict[str, float]
    sharpness: float
    familiarity: Familiarity
    verification: Verification | None
    outlines: np.ndarray
    means: Views
    targets: np.ndarray
    shift: Views


def fit_regime(
    examples: Examples, names: list[str], gauges: dict[str, float], from_blocks: bool
) -> NoiseRegime:
    """Learn the classes from the views in ``names``, and familiarity from those in ``gauges``."""
    prototypes = examples.condense()
    n_cells = len(examples.targets) * (examples.folds.max() + 2)
    rows = examples.spaced(max(1, MAX_HELD_OUT_WINDOWS // n_cells))
    held_out = examples.take(rows[examples.folds[rows] >= 0])
    view_sets = [names]
    if examples.multilabel and (sources := [name for name in names if name in SOURCES]):
        view_sets.append(sources)
    all_shares, held_out_scores = zip(
        *(weigh_views(prototypes, held_out, view_set) for view_set in view_sets), strict=True
    )
    scores = np.mean(held_out_scores, axis=0)
    sharpness = 1.0
    if len(scores):
        truth = held_out.targets[held_out.states]
        sharpness = BOLDER * fit_sharpness(scores, truth, held_out.weights, held_out.multilabel)
    states, weights = prototypes.states, prototypes.weights
    return NoiseRegime(
        kelms=[fit_view_kelm(prototypes, shares, 1 / len(all_shares)) for shares in all_shares],
        view_weights={
            k: float(np.mean([shares.get(k, 0) for shares in all_shares])) for k in names
        },
        sharpness=sharpness,
        familiarity=fit_familiarity(prototypes, held_out, scores, gauges, from_blocks),
        verification=fit_verification(prototypes, from_blocks),
        outlines=prototypes.views["coarse"],
        means={k: group_means(v, states, weights) for k, v in prototypes.views.items()},
        targets=examples.targets,
        shift={},
    )


def fit_noisy_regime(copies: Examples, names: list[str], gauges: dict[str, float]) -> NoiseRegime:
    """The same from noisy copies, in which a machine must still show: noise alone is nothing."""
    regime = fit_regime(
        copies, [name for name in names if name in copies.views], gauges, from_blocks=False
    )
    regime["familiarity"]["least_match"] = np.full(len(copies.targets), BEYOND_CHANCE)
    return regime


def route(regimes: list[NoiseRegime], views: Views) -> np.ndarray:
    """The number of the regime that should judge each window, from the outline of its spectrum."""
    if len(regimes) == 1:
        return np.zeros(len(next(iter(views.values()))), int)
    outline = flat(views["coarse"]).astype(float)
    clean, noisy = (squared_distances(outline, flat(p["outlines"])).min(axis=1) for p in regimes)
    return (clean > RELUCTANCE * noisy).astype(int)


def select(regime: NoiseRegime, views: Views, rows: np.ndarray) -> Views:
    """Some windows' views, as this regime takes them."""
    return {name: view[rows] - regime["shift"].get(name, 0) for name, view in views.items()}

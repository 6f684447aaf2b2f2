"""Following a machine to a new condition, from unlabelled windows."""

import numpy as np

from skgearfault.diagnosis._examples import Views, squared_distances
from skgearfault.diagnosis._regime import NoiseRegime, select
from skgearfault.diagnosis._view_kelm import score_views

ROUNDS = 6
FEWEST_STATES = 3
# For a state to count as present, it needs so many windows, and this much of an even share.
FEWEST_WINDOWS = 3
FEWEST_SHARE = 0.5
# One state, once centred, scatters over all the others, but not far. So the states found must lie
# apart by this share of their distance in training.
LEAST_SEPARATION = 0.4


def fit_shift(regime: NoiseRegime, views: Views) -> Views:
    """How far the new condition moves every state alike, in each view; empty if it cannot tell.

    Each window is measured from the mean of the state it is taken for, so the batch need not hold
    the states in the proportions of training. The search starts both from no shift and from the
    one that centres the batch, and keeps the end that lies nearer to training.
    """
    centring = {
        k: views[k].mean(axis=0) - means.mean(axis=0) for k, means in regime["means"].items()
    }
    ends = [_settle(regime, views, start) for start in ({}, centring)]
    _, shift, scores, states = min(ends, key=lambda end: end[0])
    counts, n_states = np.bincount(states), len(regime["targets"])
    present = counts >= max(FEWEST_WINDOWS, FEWEST_SHARE * len(states) / np.count_nonzero(counts))
    enough = present.sum() >= min(max(FEWEST_STATES, n_states // 2 + 1), n_states)
    apart = regime["targets"][states] - regime["targets"][states].mean(axis=0)
    distinct = (scores * apart).sum() >= LEAST_SEPARATION * (apart**2).sum()
    return shift if enough and distinct else {}


def _settle(
    regime: NoiseRegime, views: Views, shift: Views
) -> tuple[float, Views, np.ndarray, np.ndarray]:
    """The mean log distance from training, the shift, and the windows' scores and states."""
    rows = np.arange(len(views["coarse"]))
    for _ in range(ROUNDS):
        scores, distances = score_views(
            regime["kelms"], select(regime | {"shift": shift}, views, rows)
        )
        states = squared_distances(scores, regime["targets"]).argmin(axis=1)
        shift = {k: (views[k] - means[states]).mean(axis=0) for k, means in regime["means"].items()}
    return float(distances.mean()), shift, scores, states

"""How much say each view gets, from its scores on held-out recordings."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from skgearfault.classification._calibration import as_contests, softmax
from skgearfault.model_selection import RecordingKFold, SharedRecordingWarning

MAX_HELD_OUT_WINDOWS = 1200
CAUTION = 2e-3  # how hard the weights are drawn to their priors


def held_out_folds(
    states: np.ndarray, groups: Any, revolutions: np.ndarray, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Folds of whole recordings, each from its own range of speed where speeds differ."""
    chosen = pd.Series(rng.permutation(len(states)))
    quota = max(2, MAX_HELD_OUT_WINDOWS // (states.max() + 1))
    chosen = np.sort(chosen.groupby(states[chosen]).head(quota))
    recordings = None
    if groups is not None:
        recordings = pd.factorize(np.asarray(groups)[chosen], use_na_sentinel=False)[0]
        speeds = pd.Series(revolutions[chosen]).groupby(recordings).transform("median")
        order = np.argsort(np.round(np.log(speeds / speeds.median()) / 0.1), kind="stable")
        chosen, recordings = chosen[order], recordings[order]
    if len(chosen) == states.max() + 1:
        return []
    with warnings.catch_warnings(action="ignore", category=SharedRecordingWarning):
        folds = list(RecordingKFold(3).split(chosen, states[chosen], recordings))
    # A class of one window cannot be held out, and never leaves training.
    return [
        (chosen[np.union1d(learn, test[lone])], chosen[test[~lone]])
        for learn, test in folds
        if not (lone := ~np.isin(states[chosen[test]], states[chosen[learn]])).all()
    ]


def has_lone_recording(states: np.ndarray, groups: Any) -> bool:
    """Whether some class comes from a single recording."""
    return bool(pd.Series(np.asarray(groups)).groupby(states).nunique().min() < 2)


def fit_view_weights(
    scores: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    priors: np.ndarray,
    multilabel: bool,
) -> np.ndarray:
    """Non-negative weights, summing to 1, for ``scores`` of shape (n_views, n_rows, n_classes).

    They minimise held-out log loss. Held-out recordings are nearer to training than a new
    condition will be, so the weights leave their priors only as far as the evidence insists.
    """
    scores, targets, weights = as_contests(scores, targets, weights, multilabel)
    priors, shares, truth = priors / priors.sum(), weights[:, None] / weights.sum(), targets > 0

    def loss(say: np.ndarray) -> tuple[float, np.ndarray]:
        chances = softmax(np.tensordot(say, scores, 1))
        straying = (say - priors * say.sum()) / priors
        value = -np.sum(shares * truth * np.log(chances + 1e-300))
        value += CAUTION * straying**2 @ priors + 2e-4 * say.sum()
        return value, np.tensordot(
            scores, shares * (chances - truth), 2
        ) + 2 * CAUTION * straying + 2e-4

    bounds = [(1e-3 * prior, None) for prior in priors]
    say = minimize(loss, 2.5 * priors, jac=True, bounds=bounds, method="L-BFGS-B").x
    return say / say.sum()

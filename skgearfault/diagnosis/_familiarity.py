"""Whether a window is like anything seen in training."""

from typing import TypedDict

import numpy as np
import pandas as pd

from skgearfault.diagnosis._examples import Examples, Views, flat, group_means
from skgearfault.diagnosis._reference import Reference, calibrate, excess
from skgearfault.diagnosis._shape import Shape, fit_shape, log_distances

# The views in which a state keeps its place best, and their weights. A user's choices count alike.
GAUGES = {
    **{"bed": 1, "coarse": 0.5, "ripple": 0.5, "moments": 0.3},
    **{"coherence": 1, "locking_ripple": 1.5, "beats": 1},
}
CLAIM = 0.2  # what a winning score that is lower by 1 counts for, in log distance
FALSE_ALARM_RATE = 0.012224  # of held-out windows, or 2.25 deviations
MARGINS = (0.1, 1.2)  # in log squared distance
# Held-out blocks of a class's only recording vary far less than new recordings will.
MARGIN_FROM_BLOCKS = 2.0
THRESHOLD = -1.0
# Views of fine detail, in which noise of any colour correlates with nothing.
PATTERNS = ("ripple", "locking_ripple", "peaks")
# In nominal standard errors of that correlation: the least that noise does not reach, and the
# most that is asked of a clean window.
BEYOND_CHANCE, CLEAR_MATCH = 4.0, 6.0


class Familiarity(TypedDict):
    """How far a window lies from each state, against that state's ``reference``.

    The score is the sum of the log distances to ``shapes``, times their ``weights``, less a share
    of the winning class's score. A window must also correlate with the state's ``patterns`` by at
    least its ``least_match``.
    """

    shapes: dict[str, Shape]
    weights: dict[str, float]
    reference: Reference
    patterns: Views
    least_match: np.ndarray


def fit_familiarity(
    prototypes: Examples,
    held_out: Examples,
    scores: np.ndarray,
    gauges: dict[str, float],
    from_blocks: bool,
) -> Familiarity:
    """Scaled so that a typical held-out window scores 0, and the threshold is `THRESHOLD`."""
    weights = {name: share / sum(gauges.values()) for name, share in gauges.items()}
    distances = -CLAIM * winning_scores(scores, held_out.multilabel)
    matches = np.zeros(len(scores))
    for fold in held_out.held_out_folds():
        known, rows = prototypes.take(prototypes.folds != fold), held_out.folds == fold
        new = held_out.take(rows)
        own = np.arange(len(new.states)), new.states
        matches[rows] = _matches(_patterns(known), new.views, len(known.targets))[own]
        for name, share in weights.items():
            distances[rows] += share * log_distances(fit_shape(known, name), new.views[name])[own]
    states = pd.RangeIndex(len(prototypes.targets))
    reference = _calibrate_states(distances, held_out.states, states, from_blocks)
    # A state that is itself mostly noise cannot be asked for more than its own windows show.
    weakest = pd.Series(matches).groupby(held_out.states).min().reindex(states, fill_value=-np.inf)
    return Familiarity(
        shapes={name: fit_shape(prototypes, name) for name in weights},
        weights=weights,
        reference=reference,
        patterns=_patterns(prototypes),
        least_match=np.minimum(CLEAR_MATCH, weakest.to_numpy() - 1),
    )


def _calibrate_states(
    distances: np.ndarray, own_states: np.ndarray, states: pd.Index, from_blocks: bool
) -> Reference:
    """A state's own figures rest on few recordings, so they count no more than those of all."""
    if not len(distances):  # nothing could be held out, so nothing can be called unfamiliar
        return Reference(usual=np.zeros(len(states)), margin=np.full(len(states), np.inf))

    def state_means(values: np.ndarray) -> np.ndarray:
        means = pd.Series(values).groupby(own_states).mean()
        return means.reindex(states, fill_value=values.mean()).to_numpy()

    usual = (state_means(distances) + distances.mean()) / 2
    usual += np.median(distances - usual[own_states])
    squares = (distances - usual[own_states]) ** 2
    reference = calibrate(usual, state_means(squares), FALSE_ALARM_RATE, pooled=squares.mean())
    limits = (MARGIN_FROM_BLOCKS, MARGIN_FROM_BLOCKS) if from_blocks else MARGINS
    reference["margin"] = reference["margin"].clip(*limits)
    return reference


def score_familiarity(
    familiarity: Familiarity, views: Views, scores: np.ndarray, multilabel: bool
) -> np.ndarray:
    """How well each window fits the state that it fits best."""
    distances = -CLAIM * winning_scores(scores, multilabel)[:, None]
    for name, shape in familiarity["shapes"].items():
        distances = distances + familiarity["weights"][name] * log_distances(shape, views[name])
    fits = -excess(familiarity["reference"], distances)
    if patterns := familiarity["patterns"]:
        surplus = _matches(patterns, views, fits.shape[1]) - familiarity["least_match"]
        fits = np.minimum(fits, THRESHOLD + surplus)
    return fits.max(axis=1)


def winning_scores(scores: np.ndarray, multilabel: bool) -> np.ndarray:
    """How strongly the classifier claims each window."""
    return np.abs(scores).mean(axis=1) if multilabel else scores.max(axis=1)


def _patterns(prototypes: Examples) -> Views:
    views, states, weights = prototypes.views, prototypes.states, prototypes.weights
    return {k: group_means(views[k], states, weights) for k in PATTERNS if k in views}


def _matches(patterns: Views, views: Views, n_states: int) -> np.ndarray:
    """Correlations with each state's patterns, joined: for noise, within a few units of 0.

    Each goes without the quarter of its bands that helps it most. Hum or a tone may fall on a
    machine's strongest lines, but a machine shows elsewhere too.
    """
    total = np.zeros((len(views["coarse"]), n_states))
    for name, pattern in patterns.items():
        new, old = _quarters(views[name]), _quarters(pattern)
        products = _of_the_others([a @ b.T for a, b in zip(new, old, strict=True)])
        own, theirs = (_of_the_others([np.vecdot(q, q) for q in side]) for side in (new, old))
        correlations = products / np.sqrt(own[:, :, None] * theirs[:, None] + 1e-24)
        total += correlations.min(axis=0) * np.sqrt(0.75 * pattern[0].size)
    return total / np.sqrt(max(len(patterns), 1))


def _quarters(view: np.ndarray) -> list[np.ndarray]:
    parts = np.array_split(view.astype(float), min(4, view.shape[-1]), axis=-1)
    return [flat(part - part.mean(axis=-1, keepdims=True)) for part in parts]


def _of_the_others(parts: list[np.ndarray]) -> np.ndarray:
    """For each part, the sum of all the others."""
    return np.tensordot(1 - np.eye(len(parts)), parts, 1)

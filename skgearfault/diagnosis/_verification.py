"""Whether a window has earned a class's name, which a state left out of training rarely does.

As in speaker verification, a view is whitened by the scatter within states and centred on their
mean. A window's likeness to a state is then its cosine to that state, over the cosine that the
state's own held-out recordings reach.
"""

from typing import NamedTuple, TypedDict

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from skgearfault.diagnosis._examples import Examples, Views, flat
from skgearfault.diagnosis._familiarity import THRESHOLD

UNTRAINED_RATE = 0.05  # of the recordings of a state left out, that may earn another's name
# A new state may be nearer to a trained one than any two of those are to each other.
HEADROOM, LEAST_LIKENESS = 1.05, 0.8
LEAST_FROM_BLOCKS = 0.6  # blocks of a state's only recording are more alike than new ones will be
FEWEST_STATES = 3  # with one left out, a centre and a direction must remain
FLOOR = 0.01  # the variance granted in every direction, over the total within the states
LEAST_COSINE, LEAST_MARGIN = 0.2, 0.05


class Verification(TypedDict):
    """A window's likeness in ``view`` must pass ``bar``.

    Whitened, the product of two rows loses that of their projections on ``scatter``. ``kept`` and
    ``untrained`` are the shares of recordings that pass: held out, and with their state left out.
    """

    view: str
    centre: np.ndarray
    scatter: np.ndarray
    means: np.ndarray
    usual: np.ndarray
    bar: float
    kept: float
    untrained: float


class _Trial(NamedTuple):
    """The likeness of prototypes in one view: to their ``own`` state, and without it to another."""

    usual: np.ndarray
    own: np.ndarray
    other: np.ndarray

    @property
    def bar(self) -> float:
        return float(np.quantile(self.other, 1 - UNTRAINED_RATE, method="higher"))

    @property
    def separation(self) -> float:
        return float((self.own.mean() - self.bar) / (self.own.std() + LEAST_MARGIN))


def fit_verification(prototypes: Examples, from_blocks: bool = False) -> Verification | None:
    """Leave out each state in turn, and keep the view that tells that best from a new recording."""
    if prototypes.multilabel or len(prototypes.targets) < FEWEST_STATES:
        return None
    if not len(prototypes.held_out_folds()):
        return None
    names = list(prototypes.views)
    centred = [flat(view - view.mean(axis=0)) for view in prototypes.views.values()]
    grams = np.array([rows @ rows.T for rows in centred], float)
    noise = np.array([flat(prototypes.spreads[name]).sum(axis=1) for name in names])
    trials = _try_views(prototypes, grams, noise)
    best = int(np.argmax([trial.separation for trial in trials]))

    trial, rows = trials[best], flat(prototypes.views[names[best]])
    means, scatter = _mixers(prototypes, np.full(len(rows), True), grams[[best]])
    centre = means.mean(axis=0) @ rows
    bar = max(HEADROOM * trial.bar, LEAST_FROM_BLOCKS if from_blocks else LEAST_LIKENESS)
    return Verification(
        view=names[best],
        centre=centre,
        scatter=(scatter[0] @ centred[best]).astype(np.float32),
        means=means @ rows - centre,
        usual=trial.usual,
        bar=bar,
        kept=float(np.mean(trial.own > bar)),
        untrained=float(np.mean(trial.other > bar)),
    )


def score_verification(check: Verification | None, views: Views, classes: np.ndarray) -> np.ndarray:
    """On the scale of familiarity, for each window's class; infinite if there is no such check."""
    if check is None:
        return np.full(len(classes), np.inf)
    states = -1 - classes  # they are sorted by their targets, which puts the first class last
    rows, means = flat(views[check["view"]]) - check["centre"], check["means"]
    along, means_along = rows @ check["scatter"].T, means @ check["scatter"].T
    products = np.vecdot(rows, means[states]) - np.vecdot(along, means_along[states])
    squares = np.vecdot(rows, rows) - np.vecdot(along, along)
    lengths = np.vecdot(means, means) - np.vecdot(means_along, means_along)
    likeness = _cosine(products, squares, lengths[states]) / check["usual"][states]
    return THRESHOLD + (likeness - check["bar"]) / max(1 - check["bar"], LEAST_MARGIN)


def _cosine(product: np.ndarray, square: np.ndarray, other_square: np.ndarray) -> np.ndarray:
    return product / np.sqrt((square * other_square).clip(1e-24))


def _mixers(
    prototypes: Examples, known: np.ndarray, grams: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weights on the ``known`` prototypes that give the states' means, and each view's scatter."""
    weights = prototypes.weights * known
    members = prototypes.states == np.arange(len(prototypes.targets))[:, None]
    means = members * weights / (members @ weights)[:, None]
    moves = np.eye(len(weights)) - means[prototypes.states]
    moves = (moves * np.sqrt(weights / weights.sum())[:, None])[known]
    scatter = moves @ grams @ moves.T
    for gram in scatter:
        gram[np.diag_indices_from(gram)] += FLOOR * np.trace(gram) + 1e-9
        gram[:] = dtrtri(dpotrf(gram, lower=1)[0], lower=1)[0]
    return means, scatter @ moves


def _products(
    prototypes: Examples, known: np.ndarray, rows: np.ndarray, grams: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whitened and centred, in each view: rows with means, rows' squares, and means with means."""
    means, scatter = _mixers(prototypes, known, grams)
    points = np.vstack([means, np.eye(len(known))[rows]]) - means.mean(axis=0)
    reach = points @ grams
    along = reach @ scatter.mT
    products, n = reach @ points.T - along @ along.mT, len(means)
    return products[:, n:, :n], products[:, n:, n:].diagonal(0, 1, 2), products[:, :n, :n]


def _try_views(prototypes: Examples, grams: np.ndarray, noise: np.ndarray) -> list[_Trial]:
    """``noise`` is what a single window adds to the square of its prototype, in each view."""
    states, held_out = prototypes.states, prototypes.folds >= 0
    own = np.zeros(noise.shape)
    for fold in prototypes.held_out_folds():
        rows = prototypes.folds == fold
        products, squares, among = _products(prototypes, ~rows, rows, grams)
        each, state = np.arange(rows.sum()), states[rows]
        own[:, rows] = _cosine(
            products[:, each, state], squares + noise[:, rows], among[:, state, state]
        )
    members = (states == np.arange(len(prototypes.targets))[:, None]) & held_out
    members[~members.any(axis=1)] = held_out  # a state that was never held out goes by the rest
    usual = (own @ members.T / members.sum(axis=1)).clip(LEAST_COSINE)

    everything = np.full(len(states), True)
    products, squares, among = _products(prototypes, everything, everything, grams)
    others = _cosines_without_own(states, products, squares + noise, among) / usual[:, None]
    own = (own / usual[:, states])[:, held_out]
    return [_Trial(*trial) for trial in zip(usual, own, others.max(axis=-1), strict=True)]


def _cosines_without_own(
    states: np.ndarray, products: np.ndarray, squares: np.ndarray, among: np.ndarray
) -> np.ndarray:
    """The cosines if each row's own state had been left out; -1 to that state itself."""
    step = 1 / (among.shape[-1] - 1)  # the centre moves away by this share of the state's mean
    each = np.arange(len(states))
    toward, shift = step * products[:, each, states, None], step * among[:, states]
    moved = step**2 * among[:, states, states, None]
    cosines = _cosine(
        products + toward + shift + moved,
        squares[..., None] + 2 * toward + moved,
        among.diagonal(0, 1, 2)[:, None] + 2 * shift + moved,
    )
    cosines[:, each, states] = -1
    return cosines

"""How much each view weighs."""

from typing import NamedTuple

import numpy as np

from skgearfault.diagnosis._examples import Examples, flat, squared_distances
from skgearfault.diagnosis._view_kelm import GAMMA, C, unit_scale

# Held-out recordings come from the trained loads and assemblies, so they cannot show which views
# survive a change of either. These priors state it. Any other view has 1.
PRIORS = {
    **{"coarse": 0.75, "medium": 1, "ripple": 2, "coherence": 2, "locking_ripple": 5},
    **{"peaks": 0.4, "beats": 1, "moments": 0.25, "evidence": 2},
    **{"order_ripple": 0.05, "band_beats": 0.1},  # they wait for a boost
}
BOOST = 1.5  # times the weight of all views together
MAX_BOOSTS = 3
LEAST_GAIN = 0.04  # of the targets' variance


class _Fold(NamedTuple):
    """Each view's squared distances to the prototypes that a fold trains on."""

    rows: np.ndarray
    from_held_out: np.ndarray
    from_prototypes: np.ndarray
    targets: np.ndarray
    ridge: np.ndarray

    def scores(self, shares: np.ndarray) -> np.ndarray:
        rates = (-GAMMA * shares / shares.sum()).astype(np.float32)
        known, new = (np.tensordot(rates, d, 1) for d in (self.from_prototypes, self.from_held_out))
        gram = np.exp(known, dtype=float) + np.diag(self.ridge)
        return np.exp(new) @ np.linalg.solve(gram, self.targets)


def weigh_views(
    prototypes: Examples, held_out: Examples, names: list[str]
) -> tuple[dict[str, float], np.ndarray]:
    """The views' shares of the kernel's distance, and the scores of ``held_out`` with them.

    A view starts from its prior, times how much nearer a state lies to its own other recordings
    than to other states. It is then boosted only if that clearly removes held-out errors.
    """
    shares = np.array([PRIORS.get(name, 1) * _contrast(prototypes, name) ** 0.5 for name in names])
    folds = [_prepare(prototypes, held_out, names, k) for k in held_out.held_out_folds()]
    truth, variance = held_out.targets[held_out.states], held_out.targets.var(axis=0).sum()

    def try_out(shares: np.ndarray) -> tuple[float, np.ndarray]:
        scores = np.zeros(truth.shape)
        for fold in folds:
            scores[fold.rows] = fold.scores(shares)
        misses = held_out.weights @ ((scores - truth) ** 2).sum(axis=1)
        return misses / max(held_out.weights.sum() * variance, 1e-12), scores

    loss, scores = try_out(shares)
    for _ in range(MAX_BOOSTS if loss > 3 * LEAST_GAIN else 0):
        options = shares + BOOST * shares.sum() * np.eye(len(shares))
        trials = [try_out(option) for option in options]
        best = np.argmin([trial[0] for trial in trials])
        if trials[best][0] > loss - LEAST_GAIN:
            break
        shares, (loss, scores) = options[best], trials[best]
    return dict(zip(names, (shares / shares.sum()).tolist(), strict=True)), scores


def _centred(prototypes: Examples, name: str, *others: np.ndarray) -> list[np.ndarray]:
    scale, values = unit_scale(prototypes, name), flat(prototypes.views[name])
    centre = values.mean(axis=0)
    return [(flat(view) - centre) * scale for view in (values, *others)]


def _prepare(prototypes: Examples, held_out: Examples, names: list[str], fold: int) -> _Fold:
    known, rows = prototypes.take(prototypes.folds != fold), np.flatnonzero(held_out.folds == fold)
    pairs = [_centred(known, name, held_out.views[name][rows]) for name in names]
    return _Fold(
        rows,
        np.array([squared_distances(new, old) for old, new in pairs]),
        np.array([squared_distances(old, old) for old, _ in pairs]),
        known.targets[known.states],
        known.weights.mean() / (C * known.weights),
    )


def _contrast(prototypes: Examples, name: str) -> float:
    """1 less a window's squared distance to its own state, over that to others; across folds."""
    apart = prototypes.folds[:, None] != prototypes.folds
    same = prototypes.states[:, None] == prototypes.states
    if same.all() or not (apart & same).any():
        return 1.0
    (values,) = _centred(prototypes, name)
    scatter = flat(prototypes.spreads[name]) @ unit_scale(prototypes, name) ** 2
    distances = squared_distances(values, values) + scatter[:, None]
    return max(1 - float(distances[apart & same].mean() / (distances[~same].mean() + 1e-12)), 0.01)

"""Training windows as their views, and the prototypes into which they condense."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from skgearfault.model_selection._time_blocks import time_blocks

MAX_PROTOTYPES = 192  # the model keeps them, so this bounds the size of a model file
FEW_GROUPS = 16

Views = dict[str, np.ndarray]


@dataclass(frozen=True)
class Examples:
    """Windows, or prototypes that each stand for a run of windows.

    ``views`` are (n, n_rows, n_bands), and ``spreads`` a prototype's variances about them.
    ``states`` index the rows of ``targets``, which hold +1 or -1 for each class. ``folds`` tell
    when an example is held out; -1 is never. ``sources`` number the runs of like windows.
    """

    views: Views
    states: np.ndarray
    weights: np.ndarray
    folds: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    multilabel: bool
    spreads: Views = field(default_factory=dict)
    _variances: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict, init=False)

    def take(self, rows: Any) -> "Examples":
        columns = {k: getattr(self, k)[rows] for k in ("states", "weights", "folds", "sources")}
        views, spreads = ({k: v[rows] for k, v in d.items()} for d in (self.views, self.spreads))
        return replace(self, views=views, spreads=spreads, **columns)

    def spaced(self, most: int, phase: float = 0.0) -> np.ndarray:
        """Up to ``most`` rows of each state in each fold, evenly spaced from ``phase`` steps in."""
        cells = pd.Series(self.states).groupby([self.states, self.folds]).indices.values()
        steps = np.arange(most) + phase
        return np.unique([rows[(steps * len(rows) / most).astype(int)] for rows in cells])

    def condense(self) -> "Examples":
        """One prototype for each source of each state; past the limit, for several neighbours.

        Averaging removes the noise of single windows, and keeps what differs between conditions.
        """
        runs = _number(self.states, self.folds, self.sources)
        if runs.max() >= MAX_PROTOTYPES:
            order, cells = np.argsort(runs, kind="stable"), _number(self.states, self.folds)
            per_cell = -(-MAX_PROTOTYPES // (cells.max() + 1))
            runs[order] = time_blocks(cells[order], per_cell)
            runs = _number(cells, runs)
        views = {k: group_means(v, runs, self.weights) for k, v in self.views.items()}
        spreads = {
            k: group_means((v - views[k][runs]) ** 2, runs, self.weights)
            for k, v in self.views.items()
        }
        first = replace(self, views={}).take(np.unique(runs, return_index=True)[1])
        return replace(first, views=views, spreads=spreads, weights=np.bincount(runs, self.weights))

    def variances(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Of each value of a view of prototypes: between the states, and within them."""
        if name not in self._variances:
            self._variances[name] = self._split_variance(name)
        return self._variances[name]

    def _split_variance(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        values, shares = flat(self.views[name]), (self.weights / self.weights.sum()).astype("f")
        means = group_means(values, self.states, self.weights)[self.states]
        between = shares @ (means - shares @ means) ** 2
        return between, shares @ ((values - means) ** 2 + flat(self.spreads[name]))

    def held_out_folds(self) -> np.ndarray:
        return np.unique(self.folds[self.folds >= 0])


def flat(view: np.ndarray) -> np.ndarray:
    """One row for each window."""
    return view.reshape(len(view), -1)


def group_means(values: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean of the rows in each group, numbered from 0."""
    shares = (weights / np.bincount(groups, weights)[groups]).astype(values.dtype)
    if groups.max() < FEW_GROUPS:  # building a sparse matrix would take longer than the product
        mixer: Any = shares * (groups == np.arange(groups.max() + 1)[:, None])
    else:
        mixer = sparse.csc_array((shares, groups, np.arange(len(groups) + 1)))
    means = mixer @ flat(values)
    return means.reshape(-1, *values.shape[1:])


def squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Between the rows of two arrays, which should lie near the origin."""
    squares = np.einsum("ij,ij->i", A, A)[:, None] + np.einsum("ij,ij->i", B, B)
    return np.maximum(squares - 2 * (A @ B.T), 0)


def _number(*columns: np.ndarray) -> np.ndarray:
    """Number the distinct combinations, in sorted order."""
    key = np.ravel_multi_index([c + 1 for c in columns], [c.max() + 2 for c in columns])
    return pd.factorize(key, sort=True)[0]

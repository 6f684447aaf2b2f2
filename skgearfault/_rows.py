"""Training rows: their labels, of one column or several, and an order of their own."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse


def indicator_matrix(y: Any) -> np.ndarray | None:
    """A multi-label ``y`` as a checked, dense array; None if it has a single column."""
    labels = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if labels.ndim < 2 or labels.shape[1] < 2:
        return None
    if not ((labels == 0) | (labels == 1)).all():
        raise ValueError("A y with several columns must hold 0 or 1 for each label.")
    return labels


def combination_numbers(y: Any) -> np.ndarray:
    """One class for each row: its only label, or a number for its combination of labels."""
    indicators = indicator_matrix(y)
    if indicators is None:
        return np.ravel(y)
    return np.unique(indicators.astype(bool), axis=0, return_inverse=True)[1]


def fingerprints(rows: np.ndarray) -> np.ndarray:
    """A number for each row that is equal for equal rows, and whose order rounding leaves alone."""
    return np.einsum("ij,j->i", rows, _mixture(rows.shape[1]))


@lru_cache(maxsize=4)
def _mixture(n_columns: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(0.5, 1, n_columns) / n_columns

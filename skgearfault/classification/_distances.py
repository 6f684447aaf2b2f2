"""Rows, distances, weights and labels, as the kernel classifiers need them."""

from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from skgearfault._blocks import row_blocks
from skgearfault._compat import FLOATS, check_sample_weight
from skgearfault.classification._algebra import to_host

LARGEST = 1e100  # the squares of features, and their inverses, must stay far inside float64
COMPILED_PAIRS = 2**22  # from here, a prediction is worth loading numba for


def check_training(
    estimator: Any, X: Any, y: Any, sample_weight: Any, reset: bool = True
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows of float64 or float32, their labels, and non-negative weights that are not all zero."""
    rows, y = validate_data(
        estimator, to_host(X), to_host(y), dtype=FLOATS, multi_output=True, reset=reset
    )
    if 0 < (peak := _check_peak(rows)) < 1 / LARGEST:
        raise ValueError(
            f"No feature exceeds {peak:.3g} in size, so their squares would vanish. "
            "Rescale the features."
        )
    weights = check_sample_weight(
        to_host(sample_weight), rows, dtype=np.float64, ensure_non_negative=True
    )
    return rows, y, weights


def check_queries(estimator: Any, X: Any) -> np.ndarray:
    """Rows of float64 or float32 that a fitted estimator can score."""
    check_is_fitted(estimator)
    rows = validate_data(estimator, to_host(X), dtype=FLOATS, reset=False)
    _check_peak(rows)
    return rows


def _check_peak(X: np.ndarray) -> float:
    if (peak := float(max(X.max(), -X.min()))) > LARGEST:
        row, column = np.unravel_index(np.abs(X).argmax(), X.shape)
        raise ValueError(
            f"X[{row}, {column}] is {X[row, column]:.3g}, but features must stay within "
            f"±{LARGEST:g} for their squares to be summed. Rescale the features."
        )
    return peak


def lift(X: np.ndarray, center: Any, dtype: type = np.float64, left: bool = False) -> np.ndarray:
    """Centred rows and two more columns, such that ``left @ right.T`` is ``-|a - b|² / 2``.

    Far from the origin the terms of a distance would cancel, hence the centre.
    """
    lifted: np.ndarray = np.empty((len(X), X.shape[1] + 2), dtype)
    rows = np.subtract(X, np.asarray(center, dtype), out=lifted[:, :-2])
    lifted[:, left - 2], lifted[:, -1 - left] = -0.5 * np.einsum("ij,ij->i", rows, rows), 1
    return lifted


def weighted_moments(X: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and variance of each column, as if each row were repeated by its weight.

    Parameters
    ----------
    X : ndarray of shape (n_rows, n_features)
        Finite rows. They are read in blocks, and never copied whole.
    weights : ndarray of shape (n_rows,)
        Non-negative, and not all zero.

    Returns
    -------
    mean, variance : ndarray of shape (n_features,)
        In float64.

    Examples
    --------
    >>> import numpy as np
    >>> weighted_moments(np.array([[0.0], [4.0]]), np.array([3.0, 1.0]))
    (array([1.]), array([3.]))
    """
    shares = weights / weights.sum()
    blocks = row_blocks(len(X), X.shape[1])
    mean: Any = sum(shares[rows] @ X[rows] for rows in blocks)
    variance: Any = sum(shares[rows] @ (X[rows] - mean) ** 2 for rows in blocks)
    return mean, variance


def encode_labels(
    y: np.ndarray, weights: np.ndarray, fewest: int = 2
) -> tuple[np.ndarray, np.ndarray]:
    """Number the classes, and refuse fewer than two.

    Parameters
    ----------
    y : ndarray of shape (n_rows,)
        Class labels.
    weights : ndarray of shape (n_rows,)
        A class whose rows all weigh nothing is numbered, but does not count towards the two.
    fewest : int, default=2
        1 also accepts a single class.

    Returns
    -------
    classes : ndarray of shape (n_classes,)
        Sorted.
    labels : ndarray of shape (n_rows,)
        Each row's index among them.

    Examples
    --------
    >>> import numpy as np
    >>> encode_labels(np.array(["ok", "chip", "ok"]), np.ones(3))[1]
    array([1, 0, 1])
    """
    if y.dtype.kind not in "biuU":  # those are always classes, and the check is slow
        check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    present = classes[np.bincount(labels, weights) > 0]
    if len(present) < fewest:
        cause = "y holds" if len(classes) < 2 else "sample_weight leaves"
        raise ValueError(
            f"Training needs at least two classes, but {cause} one class: {present.tolist()}."
        )
    return classes, labels

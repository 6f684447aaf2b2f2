"""Scores as probabilities, by one temperature, which never changes the winner."""

import numpy as np
from scipy.special import expit, softmax

SHARPNESS_RANGE = (0.01, 200.0)


def probabilities(scores: np.ndarray, sharpness: float, multilabel: bool) -> np.ndarray:
    """Class probabilities or, for multi-label scores, the probability of each label.

    Parameters
    ----------
    scores : ndarray of shape (..., n_classes)
        Near +1 for yes and -1 for no.
    sharpness : float
        The inverse temperature, from `fit_sharpness`.
    multilabel : bool
        Whether each score competes with its own opposite, and not with the others.

    Returns
    -------
    probabilities : ndarray of shape (..., n_classes)

    Examples
    --------
    >>> import numpy as np
    >>> probabilities(np.array([[0.5, -0.5]]), np.log(3), multilabel=False)
    array([[0.75, 0.25]])
    """
    return expit(2 * sharpness * scores) if multilabel else softmax(sharpness * scores, axis=-1)


def as_contests(
    scores: np.ndarray, targets: np.ndarray, weights: np.ndarray, multilabel: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows with one winner each, so that one softmax loss serves classes and labels alike.

    Parameters
    ----------
    scores : ndarray of shape (..., n_rows, n_classes)
        Near +1 for yes and -1 for no.
    targets : ndarray of shape (n_rows, n_classes)
        +1 or -1.
    weights : ndarray of shape (n_rows,)
        The weight of each row.
    multilabel : bool
        If so, each label of each row becomes a row of two: its score and the opposite.

    Returns
    -------
    scores, targets, weights : ndarray
        Unchanged unless ``multilabel``.

    Examples
    --------
    >>> import numpy as np
    >>> as_contests(np.array([[0.9, 0.2]]), np.array([[1, -1]]), np.ones(1), True)[0]
    array([[ 0.9, -0.9],
           [ 0.2, -0.2]])
    """
    if not multilabel:
        return scores, targets, weights
    pairs = [np.stack([a, -a], axis=-1).reshape(*a.shape[:-2], -1, 2) for a in (scores, targets)]
    return pairs[0], pairs[1], np.repeat(weights, targets.shape[1])


def fit_sharpness(
    scores: np.ndarray, targets: np.ndarray, weights: np.ndarray, multilabel: bool
) -> float:
    """The factor on held-out scores that minimises the log loss of their `probabilities`.

    As in Platt scaling, the targets are softened by one pseudo-row, which keeps the factor
    finite when every row is right.

    Parameters
    ----------
    scores : ndarray of shape (n_rows, n_classes)
        From models that did not train on these rows.
    targets : ndarray of shape (n_rows, n_classes)
        +1 or -1.
    weights : ndarray of shape (n_rows,)
        A weight counts as that many repeats.
    multilabel : bool
        As in `probabilities`.

    Returns
    -------
    sharpness : float
        From 0.01 to 200.

    Examples
    --------
    >>> import numpy as np
    >>> targets = np.array([[1, -1], [-1, 1]])
    >>> round(fit_sharpness(0.5 * targets, targets, np.ones(2), False), 2)  # ln 7
    1.95
    """
    softness = 1 / (weights.sum() + 2)
    scores, targets, weights = as_contests(scores, targets, weights, multilabel)
    wanted = (1 - softness) * (targets > 0) + softness / scores.shape[1]
    goal = weights @ (wanted * scores).sum(axis=1)
    scores = scores.T.copy()  # sums over a few classes are quickest with the classes first
    behind = scores - scores.max(axis=0)
    (low, high), sharpness = SHARPNESS_RANGE, 3.0
    for _ in range(60):  # Newton's method on a convex loss, kept inside a shrinking bracket
        odds = np.exp(sharpness * behind)
        weighted = odds * scores / odds.sum(axis=0)
        expected = weighted.sum(axis=0)
        slope = weights @ expected - goal
        curvature = weights @ ((weighted * scores).sum(axis=0) - expected**2)
        low, high = (sharpness, high) if slope < 0 else (low, sharpness)
        step = -slope / max(curvature, 1e-300)
        if abs(step) < 1e-4 * sharpness or high - low < 1e-9:
            return float(min(max(sharpness + step, low), high))
        sharpness = sharpness + step if low < sharpness + step < high else np.sqrt(low * high)
    return float(sharpness)

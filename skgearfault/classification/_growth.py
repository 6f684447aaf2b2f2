"""Adding rows to a classifier that keeps its training rows."""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import unique_labels

from skgearfault._compat import fit_context
from skgearfault._rows import indicator_matrix
from skgearfault.classification._algebra import choose_algebra
from skgearfault.classification._distances import check_training

TrainingSet = tuple[np.ndarray, np.ndarray, np.ndarray]  # rows, labels and weights


@fit_context(prefer_skip_nested_validation=True)
def partial_fit(
    self: Any,
    X: ArrayLike,
    y: ArrayLike,
    classes: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> Any:
    """Add rows to those that the model keeps. The result is that of one ``fit`` on them all.

    So is the cost, and KELM's solver is always the exact one. Settings that follow the data, such
    as the kernel's width, follow all of it. A call that fails leaves the model as it was.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        New rows.
    y : array-like of shape (n_rows,) or (n_rows, n_labels)
        Their classes, which may be new ones; or a 0 or 1 for each label.
    classes : array-like, default=None
        All classes to expect. Needed only if the first rows hold a single class.
    sample_weight : array-like of shape (n_rows,), default=None
        A weight counts as that many repeats.

    Returns
    -------
    self : object
    """
    grown, fitted = copy(self), hasattr(self, "classes_")
    rows, labels, weights = check_training(grown, X, y, sample_weight, reset=not fitted)
    indicators = indicator_matrix(labels)
    labels = column_or_1d(labels, warn=True) if indicators is None else indicators
    parts = [(rows, labels, weights)]
    if fitted:
        parts.insert(0, self._training_set())
        _check_same_kind(parts[0][1], labels)
    if indicators is None:
        known = _all_classes(labels, classes, getattr(self, "classes_", labels))
        # A row that weighs nothing keeps a column for a class that has not come yet.
        parts.append((rows[[0] * len(known)], known, np.zeros(len(known))))
    joined = (np.concatenate(part) for part in zip(*parts, strict=True))
    grown._learn(*joined, choose_algebra(self.device, X), growing=True)
    vars(self).update(vars(grown))
    return self


def _check_same_kind(earlier: np.ndarray, labels: np.ndarray) -> None:
    if earlier.shape[1:] != labels.shape[1:]:
        before, now = (y.shape[1] if y.ndim > 1 else 1 for y in (earlier, labels))
        raise ValueError(f"y has {now} column(s), but the model was fitted with {before}.")


def _all_classes(labels: np.ndarray, promised: Any, earlier: np.ndarray) -> np.ndarray:
    if promised is not None and len(strangers := np.setdiff1d(labels, promised)):
        raise ValueError(f"y holds {strangers.tolist()}, which classes does not list.")
    known = unique_labels(labels, earlier, labels if promised is None else np.asarray(promised))
    if len(known) < 2:
        raise ValueError(
            f"The first rows hold one class: {known.tolist()}. Name the others in classes."
        )
    return known


def refuse_old_model(model: Any) -> ValueError:
    """The error for a model from a file that lacks the labels or weights of its rows."""
    return ValueError(
        f"This {type(model).__name__} comes from a model file of format 1 or 2, which lacks what "
        "partial_fit needs. Fit it once more on all its rows."
    )

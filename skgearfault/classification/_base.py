"""What the classifiers that regress on ±1 targets share."""

from abc import abstractmethod
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit, log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.class_weight import compute_class_weight

from skgearfault._rows import fingerprints, indicator_matrix
from skgearfault.classification._calibration import fit_sharpness, probabilities
from skgearfault.classification._distances import encode_labels
from skgearfault.classification._ridge import held_out_diagonal, leave_one_out

CALIBRATION_ROWS = 160  # or a sixth of the rows, if that is more, up to the next number
MOST_CALIBRATION_ROWS = 1000


class TrainingPlan(NamedTuple):
    """The rows that weigh something, in an order that ends with those that calibrate."""

    order: np.ndarray
    targets: np.ndarray
    weights: np.ndarray  # with those of the classes
    repeats: np.ndarray  # without
    n_last: int


@lru_cache(maxsize=8)
def _spread_last(n_rows: int, n_last: int) -> np.ndarray:
    """An order of the rows that ends with ``n_last`` evenly spaced ones."""
    last = np.zeros(n_rows, bool)
    last[(2 * np.arange(n_last) + 1) * n_rows // (2 * n_last)] = True
    return last.argsort(kind="stable")


def _class_factors(class_weight: Any, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weight of each row's class."""
    classes, labels = np.unique(y, return_inverse=True)
    with np.errstate(divide="ignore"):  # a class whose rows all weigh nothing
        factors = compute_class_weight(class_weight, classes=classes, y=y, sample_weight=weights)
    return np.nan_to_num(factors, posinf=0)[labels]


class CalibratedScoreClassifier(ClassifierMixin, BaseEstimator):
    """Base of the classifiers with one score for each class, +1 for yes and -1 for no.

    A subclass writes ``_scores``. Its ``fit`` calls ``_encode``, and sets ``sharpness_`` from
    held-out scores by `fit_sharpness`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        For a multi-label ``y``, its column numbers.
    multilabel_ : bool
        Whether ``y`` had several columns.
    sharpness_ : float
        The inverse temperature of `predict_proba`.

    Examples
    --------
    >>> from skgearfault import ELMClassifier
    >>> issubclass(ELMClassifier, CalibratedScoreClassifier)
    True
    """

    sharpness_: float

    @abstractmethod
    def _scores(self, X: ArrayLike) -> np.ndarray:
        """Validate ``X`` and return (n_rows, n_classes)."""

    def _encode(
        self, y: Any, weights: np.ndarray, class_weight: Any, fewest_classes: int = 2
    ) -> tuple[np.ndarray, np.ndarray]:
        """Store ``classes_``; return ±1 targets, and the weights with those of the classes."""
        indicators = indicator_matrix(y)
        self.multilabel_ = indicators is not None
        if indicators is not None:
            y = indicators
            self.classes_, self.label_dtype_ = np.arange(y.shape[1]), y.dtype.str
            if class_weight == "balanced":
                factors = [_class_factors("balanced", label, weights) for label in y.T]
                weights = weights * np.prod(factors, axis=0)
            elif class_weight is not None:
                raise ValueError('With a multi-label y, class_weight must be "balanced" or None.')
            return 2.0 * y - 1, weights
        y = column_or_1d(y, warn=True) if y.ndim > 1 else y
        self.classes_, labels = encode_labels(y, weights, fewest_classes)
        if class_weight is not None:
            weights = weights * _class_factors(class_weight, y, weights)
        return (2.0 * np.eye(len(self.classes_)) - 1)[labels], weights

    def _plan_training(
        self, X: np.ndarray, y: Any, repeats: np.ndarray, class_weight: Any, fewest_classes: int = 2
    ) -> TrainingPlan:
        """The rows that calibrate are chosen by class and content, not by their place in ``X``."""
        targets, weights = self._encode(y, repeats, class_weight, fewest_classes)
        order = np.flatnonzero(weights)
        wanted = max(CALIBRATION_ROWS, min(len(order) // 6, MOST_CALIBRATION_ROWS))
        n_last = min(len(order), wanted)
        if n_last < len(order):
            ranked = np.lexsort([weights, fingerprints(X), fingerprints(targets)])
            order = ranked[weights[ranked] > 0][_spread_last(len(order), n_last)]
        return TrainingPlan(order, targets[order], weights[order], repeats[order], n_last)

    def _calibrate(
        self, plan: TrainingPlan, C: float, dual: np.ndarray, corner: np.ndarray
    ) -> float:
        """The sharpness that suits the leave-one-out scores of a ridge's last rows."""
        targets, weights, repeats = (part[-plan.n_last :] for part in plan[1:4])
        diagonal = held_out_diagonal(corner)
        scores = leave_one_out(targets, dual, diagonal, 1 / (C * weights), repeats)
        return fit_sharpness(scores, targets, weights, self.multilabel_)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The score of each class, near +1 for yes and -1 for no.

        Parameters
        ----------
        X : array-like
            Rows shaped like those given to ``fit``.

        Returns
        -------
        scores : ndarray of shape (n_rows, n_classes)
            With two classes only that of the second, as (n_rows,).
        """
        scores = self._scores(X)
        return scores[:, 1] if len(self.classes_) == 2 and not self.multilabel_ else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with the highest score.

        Parameters
        ----------
        X : array-like
            Rows shaped like those given to ``fit``.

        Returns
        -------
        y : ndarray of shape (n_rows,)
            If multi-label, of shape (n_rows, n_classes), with 1 for each score above 0.
        """
        scores = self._scores(X)
        if self.multilabel_:
            return (scores > 0).astype(self.label_dtype_)
        return self.classes_[scores.argmax(axis=1)]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Calibrated probabilities, of which the largest is that of the predicted class.

        Parameters
        ----------
        X : array-like
            Rows shaped like those given to ``fit``.

        Returns
        -------
        probabilities : ndarray of shape (n_rows, n_classes)
            In the order of ``classes_``. A row sums to 1 unless the model is multi-label.
        """
        return probabilities(self._scores(X), self.sharpness_, self.multilabel_)

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """Logarithm of `predict_proba`, exact even where that underflows.

        Parameters
        ----------
        X : array-like
            Rows shaped like those given to ``fit``.

        Returns
        -------
        log_probabilities : ndarray of shape (n_rows, n_classes)
            In the order of ``classes_``.
        """
        logits = self._scores(X) * self.sharpness_
        return log_expit(2 * logits) if self.multilabel_ else log_softmax(logits, axis=1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

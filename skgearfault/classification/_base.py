"""What the classifiers that regress on ±1 targets share."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.class_weight import compute_class_weight, compute_sample_weight
from sklearn.utils.multiclass import type_of_target

from skgearfault.classification._calibration import probabilities
from skgearfault.classification._distances import encode_labels


class ScoreClassifier(ClassifierMixin, BaseEstimator):
    """Base of the classifiers with one score for each class, +1 for yes and -1 for no."""

    sharpness_: float

    @abstractmethod
    def _scores(self, X: ArrayLike) -> np.ndarray:
        """Validate ``X`` and return (n_rows, n_classes)."""

    def _encode(
        self, y: Any, weights: np.ndarray, class_weight: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """Store ``classes_``; return ±1 targets, and the weights with those of the classes."""
        y = y.toarray() if sparse.issparse(y) else y
        self.multilabel_ = y.ndim == 2 and y.shape[1] > 1
        if self.multilabel_:
            if type_of_target(y) != "multilabel-indicator" or not np.isin(y, (0, 1)).all():
                raise ValueError("A y with several columns must hold 0 or 1 for each label.")
            self.classes_, self.label_dtype_ = np.arange(y.shape[1]), y.dtype.str
            factors = 1.0 if class_weight is None else compute_sample_weight(class_weight, y)
            return 2.0 * y - 1, weights * factors
        y = column_or_1d(y, warn=True) if y.ndim > 1 else y
        self.classes_, labels = encode_labels(y, weights)
        if class_weight is not None:
            with np.errstate(divide="ignore"):  # a class whose rows all weigh nothing
                factors = compute_class_weight(
                    class_weight, classes=self.classes_, y=y, sample_weight=weights
                )
            weights = weights * np.nan_to_num(factors, posinf=0)[labels]
        return 2.0 * np.eye(len(self.classes_))[labels] - 1, weights

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Scores as (n_rows, n_classes); with two classes, that of the second, as (n_rows,)."""
        scores = self._scores(X)
        return scores[:, 1] if len(self.classes_) == 2 and not self.multilabel_ else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with the highest score; if multi-label, 1 for each score above 0."""
        scores = self._scores(X)
        if self.multilabel_:
            return (scores > 0).astype(self.label_dtype_)
        return self.classes_[scores.argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class CalibratedScoreClassifier(ScoreClassifier):
    """A `ScoreClassifier` whose ``fit`` also sets ``sharpness_`` from held-out scores."""

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Calibrated probabilities, in the order of ``classes_``; the largest is `predict`'s."""
        return probabilities(self._scores(X), self.sharpness_, self.multilabel_)

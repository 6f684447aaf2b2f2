"""Features and directions that separate the classes, for any number of rows and features."""

from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skgearfault._compat import FLOATS, Interval, check_sample_weight, fit_context
from skgearfault._rows import combination_numbers
from skgearfault.classification._distances import encode_labels
from skgearfault.signal._statistics import ratio


class _Classes(NamedTuple):
    """The rows that weigh something, each one's share of the weight, its class, and their means."""

    rows: np.ndarray
    shares: np.ndarray
    labels: np.ndarray
    means: np.ndarray


def _sort_into_classes(estimator: Any, X: Any, y: Any, sample_weight: Any) -> _Classes:
    rows, y = validate_data(estimator, X, y, dtype=np.float64, multi_output=True)
    weights = check_sample_weight(sample_weight, rows, dtype=float, ensure_non_negative=True)
    labels = encode_labels(combination_numbers(y), weights)[1]
    if not weights.all():
        rows, labels, weights = (part[weights > 0] for part in (rows, labels, weights))
    members = weights * (labels == np.unique(labels)[:, None])
    means = members @ rows / members.sum(axis=1, keepdims=True)
    return _Classes(rows, weights / weights.sum(), members.argmax(axis=0), means)


class SeparationScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Shrinks each column by how little it separates the classes.

    The factor is the correlation ratio: the root of the share of the column's variance that lies
    between the class means. Among hundreds of spectral bins, those that hold only noise then no
    longer rule the distances.

    Attributes
    ----------
    separation_ : ndarray of shape (n_features,)
        Each column's factor, from 0 to 1.

    Examples
    --------
    >>> X, y = [[0, 5], [0, -5], [1, 5], [1, -5]], ["ok", "ok", "chip", "chip"]
    >>> SeparationScaler().fit(X, y).separation_.tolist()
    [1.0, 0.0]
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Measure each column's separation.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Features, in any unit.
        y : array-like of shape (n_rows,) or (n_rows, n_labels)
            Classes, or a 0 or 1 for each label, of which each combination is a class.
        sample_weight : array-like of shape (n_rows,), default=None
            A weight counts as that many repeats.

        Returns
        -------
        self : SeparationScaler
        """
        rows, shares, labels, means = _sort_into_classes(self, X, y, sample_weight)
        center = shares @ rows
        between = np.bincount(labels, shares) @ (means - center) ** 2
        total = shares @ (rows - center) ** 2
        varying = total > 1e-26 * center**2  # by more than rounding
        self.separation_ = np.sqrt(ratio(between * varying, total))
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Multiply each column by its factor.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Features, as in training.

        Returns
        -------
        scaled : ndarray of shape (n_rows, n_features)
        """
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=FLOATS, reset=False)
        return rows * self.separation_.astype(rows.dtype)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class DiscriminantTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Projects on the directions that separate the class means, in units of the classes' spread.

    Distances after it are Mahalanobis distances, under a shrunken within-class covariance, in
    the span of the class means. Unlike ``LinearDiscriminantAnalysis`` it works with one row
    for each class, where the covariance is taken to be the identity, and its cost follows the
    rows or the features, whichever are fewer. Standardise first.

    Parameters
    ----------
    shrinkage : float, default=0.1
        The covariance is ``(1 - shrinkage) S + shrinkage * mean(diag(S)) I``. Above 0, up to 1.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        The mean of the class means.
    scalings_ : ndarray of shape (n_features, n_directions)
        One direction fewer than there are classes, or one for each feature; the best first.

    Examples
    --------
    >>> X, y = [[0, 5], [0, -5], [1, 5], [1, -5]], ["ok", "ok", "chip", "chip"]
    >>> abs(DiscriminantTransformer().fit(X, y).scalings_).round(2).tolist()
    [[0.89], [0.0]]
    """

    _parameter_constraints: dict[str, Any] = {"shrinkage": [Interval(Real, 0, 1, closed="right")]}

    def __init__(self, shrinkage: float = 0.1) -> None:
        self.shrinkage = shrinkage

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the directions.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Standardised features.
        y : array-like of shape (n_rows,) or (n_rows, n_labels)
            Classes, or a 0 or 1 for each label, of which each combination is a class.
        sample_weight : array-like of shape (n_rows,), default=None
            A weight counts as that many repeats.

        Returns
        -------
        self : DiscriminantTransformer
        """
        rows, shares, labels, means = _sort_into_classes(self, X, y, sample_weight)
        self.mean_ = means.mean(axis=0)
        offsets = means - self.mean_
        scatter = (rows - means[labels]) * np.sqrt(shares)[:, None]
        variance = np.vdot(scatter, scatter)
        spread = variance > 1e-20 * np.mean(rows**2)  # or only rounding, between copies
        floor = self.shrinkage * variance / rows.shape[1] if spread else 1.0
        pulls = _solve_shrunken(scatter * np.sqrt(1 - self.shrinkage), floor, offsets.T)
        sizes, mixtures = np.linalg.eigh(offsets @ pulls)
        best = slice(None, -1 - min(len(means) - 1, rows.shape[1]), -1)
        sizes = np.where(sizes > 1e-12 * sizes[-1], sizes, 0)
        directions = pulls @ mixtures[:, best] * ratio(1, np.sqrt(sizes[best].clip(0)))
        first = directions[np.abs(directions).argmax(axis=0), range(directions.shape[1])]
        self.scalings_ = directions * np.sign(first)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Project rows on the directions.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Features, scaled as in training.

        Returns
        -------
        projected : ndarray of shape (n_rows, n_directions)
        """
        check_is_fitted(self)
        return (validate_data(self, X, dtype=np.float64, reset=False) - self.mean_) @ self.scalings_

    @property
    def _n_features_out(self) -> int:
        return self.scalings_.shape[1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _solve_shrunken(scatter: np.ndarray, floor: float, vectors: np.ndarray) -> np.ndarray:
    """``(scatterᵀ scatter + floor I)⁻¹ vectors``, by the smaller of the two possible systems."""
    wide = scatter.shape[1] > len(scatter)
    system = scatter @ scatter.T if wide else scatter.T @ scatter
    system[np.diag_indices_from(system)] += floor
    if wide:
        return (vectors - scatter.T @ np.linalg.solve(system, scatter @ vectors)) / floor
    return np.linalg.solve(system, vectors)

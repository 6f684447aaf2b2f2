"""The probabilistic neural network."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from skgearfault._blocks import row_blocks
from skgearfault._compat import POSITIVE, StrOptions, fit_context
from skgearfault.classification._distances import (
    check_weights,
    closeness,
    encode_labels,
    lift,
    rbf,
    weighted_moments,
)


class PNNClassifier(ClassifierMixin, BaseEstimator):
    """Probabilistic neural network (Specht 1990): a Gaussian kernel density for each class.

    Class c scores ``log(prior_c) + log(mean_i exp(-|x - x_i|² / (2 sigma²)))`` over its
    training rows. Everything stays in the log domain, so a tiny ``sigma`` gives the nearest
    neighbour's class. Standardise the features first.

    Parameters
    ----------
    sigma : float or "auto", default="auto"
        The smoothing factor. "auto" is half of Scott's rule: the within-class deviation times
        ``0.5 * n ** (-1 / (n_features + 4))``, for n rows per class. MATLAB's ``spread``
        equals ``sigma / 0.8493``.
    priors : "empirical", "uniform" or array-like of shape (n_classes,), default="empirical"

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    class_prior_ : ndarray of shape (n_classes,)
    sigma_ : float

    Examples
    --------
    >>> PNNClassifier().fit([[0], [1], [5], [6]], ["ok", "ok", "chip", "chip"]).predict([[4]])
    array(['chip'], dtype='<U4')
    """

    _parameter_constraints = {
        "sigma": [POSITIVE, StrOptions({"auto"})],
        "priors": [StrOptions({"empirical", "uniform"}), "array-like", None],
    }

    def __init__(self, sigma: float | str = "auto", *, priors: Any = "empirical") -> None:
        self.sigma = sigma
        self.priors = priors

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Store the rows, sorted by class. A weight counts as that many repeats."""
        rows, targets = validate_data(self, X, y, dtype=np.float64)
        weights = check_weights(sample_weight, rows)
        self.classes_, labels = encode_labels(targets, weights)
        totals = np.bincount(labels, weights)
        self.class_prior_ = self._check_priors(totals)
        order = np.flatnonzero(weights)[labels[weights > 0].argsort(kind="stable")]
        rows, labels, weights = rows[order], labels[order], weights[order]
        self.center_ = np.average(rows, axis=0, weights=weights)
        self.patterns_ = rows - self.center_
        self.pattern_weights_ = weights / totals[labels]
        self.class_edges_ = np.searchsorted(labels, np.arange(len(totals) + 1))
        self.sigma_ = self._default_sigma(weights) if self.sigma == "auto" else float(self.sigma)
        return self

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """Logarithm of `predict_proba`."""
        check_is_fitted(self)
        queries = validate_data(self, X, dtype=np.float64, reset=False)
        patterns = lift(self.patterns_, 0.0)
        sharpness = min(max(self.sigma_, 1e-100), 1e100) ** -2
        nearest = np.full((len(queries), len(self.classes_)), -np.inf)
        density = np.zeros_like(nearest)
        for rows in row_blocks(len(queries), min(len(patterns) // len(self.classes_), 4096), 2**16):
            lifted = lift(queries[rows], self.center_)
            for c, own in self._class_slices():
                terms = closeness(lifted, patterns[own])
                nearest[rows, c] = terms.max(axis=1)
                terms -= nearest[rows, c, None]
                terms *= sharpness
                # exp is many times slower where it underflows, and such terms add nothing.
                density[rows, c] = rbf(terms, floor=-200) @ self.pattern_weights_[own]
        nearest[:, self.class_prior_ == 0] = -np.inf
        nearest -= nearest.max(axis=1, keepdims=True)
        with np.errstate(divide="ignore"):
            return log_softmax(sharpness * nearest + np.log(density * self.class_prior_), axis=1)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Posterior probability of each class, in the order of ``classes_``."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable class of each row."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _class_slices(self) -> list[tuple[int, slice]]:
        edges = self.class_edges_
        return [(int(c), slice(edges[c], edges[c + 1])) for c in np.flatnonzero(np.diff(edges))]

    def _default_sigma(self, weights: np.ndarray) -> float:
        slices = [own for _, own in self._class_slices()]
        within = np.average(
            [weighted_moments(self.patterns_[own], weights[own])[1].mean() for own in slices],
            weights=[weights[own].sum() for own in slices],
        )
        overall = weighted_moments(self.patterns_, weights)[1].mean()
        variance = within if within > 1e-12 * overall else overall or 1.0
        per_class = max(1.0, weights.sum() / len(slices))
        return float(0.5 * np.sqrt(variance) * per_class ** (-1 / (self.n_features_in_ + 4)))

    def _check_priors(self, totals: np.ndarray) -> np.ndarray:
        if self.priors is None or isinstance(self.priors, str):
            priors = np.sign(totals) if self.priors == "uniform" else totals
            return priors / priors.sum()
        priors = np.asarray(self.priors, dtype=float)
        if priors.shape != totals.shape or priors.min() < 0 or not np.isclose(priors.sum(), 1):
            raise ValueError(
                f"priors must be {len(totals)} non-negative numbers, one for each class, "
                f"that sum to 1; got {self.priors!r}."
            )
        return priors

"""The probabilistic neural network."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, column_or_1d

from skgearfault._blocks import row_blocks
from skgearfault._compat import POSITIVE, StrOptions, fit_context
from skgearfault._rows import indicator_matrix
from skgearfault.classification._algebra import choose_algebra
from skgearfault.classification._candidates import QueryMemo, derive, fit_candidates
from skgearfault.classification._distances import (
    COMPILED_PAIRS,
    check_queries,
    check_training,
    encode_labels,
    lift,
    weighted_moments,
)
from skgearfault.classification._growth import TrainingSet, partial_fit, refuse_old_model

MOST_PAIRS = 2**26  # of rows and patterns in one block
CLOSE_CALL = 1e-4  # a lead in log density that the rounding of float32 cannot give


class PNNClassifier(ClassifierMixin, BaseEstimator):
    """Probabilistic neural network: a Gaussian kernel density for each class.

    Class c scores ``log(prior_c) + log(mean_i exp(-|x - x_i|² / (2 sigma²)))`` over its
    training rows. Everything stays in the log domain, so a tiny ``sigma`` gives the nearest
    neighbour's class. Standardise the features first; they must stay within ±1e100.

    A ``y`` of zeros and ones with several columns is multi-label. Each combination of labels then
    has a density, and a label's probability is the sum over the combinations that hold it.

    Parameters
    ----------
    sigma : float or "auto", default="auto"
        The smoothing factor. "auto" is Scott's rule, times ``2 / 3 * d ** (1 / 4)``: the
        within-class deviation times that and ``n ** (-1 / (d + 4))``, for n rows per class and d
        features. Squared distances scatter as the root of d, so Scott's alone is too sure.
        MATLAB's ``spread`` equals ``sigma / 0.8493``.
    priors : "empirical", "uniform" or array-like of shape (n_classes,), default="empirical"
        The classes' shares of training, equal shares, or the given ones, which sum to 1.
        With a multi-label ``y`` they are of the combinations, and cannot be given.
    device : str, default=None
        Where predictions run: "cpu" for NumPy, a torch device such as "cuda", or "auto" for
        CUDA where there is one. None follows ``X``, so a CUDA tensor is worked on by its own
        GPU. The fitted model and all results are NumPy arrays.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted. For a multi-label ``y``, its column numbers.
    combinations_ : ndarray of shape (n_combinations, n_labels)
        The distinct rows of a multi-label ``y``.
    class_prior_ : ndarray of shape (n_classes,)
        The priors used.
    sigma_ : float
        The smoothing factor used.

    References
    ----------
    Specht (1990). Probabilistic neural networks. Neural Networks, 3(1).

    The study of compound gearbox faults by RLMD and SSA-PNN in Mathematical Problems in
    Engineering, 2021, article 3716033.

    Examples
    --------
    >>> PNNClassifier().fit([[0], [1], [5], [6]], ["ok", "ok", "chip", "chip"]).predict([[4]])
    array(['chip'], dtype='<U4')
    """

    _parameter_constraints = {
        "sigma": [POSITIVE, StrOptions({"auto"})],
        "priors": [StrOptions({"empirical", "uniform"}), "array-like", None],
        "device": [str, None],
    }

    def __init__(
        self, sigma: float | str = "auto", *, priors: Any = "empirical", device: str | None = None
    ) -> None:
        self.sigma = sigma
        self.priors = priors
        self.device = device

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Store the rows, sorted by class.

        Parameters
        ----------
        X : array-like or tensor of shape (n_rows, n_features)
            Standardised features.
        y : array-like of shape (n_rows,) or (n_rows, n_labels)
            Their classes, or a 0 or 1 for each label.
        sample_weight : array-like of shape (n_rows,), default=None
            A weight counts as that many repeats.

        Returns
        -------
        self : PNNClassifier
        """
        training_set = check_training(self, X, y, sample_weight)
        # A missing device is refused now, not at prediction.
        return self._learn(*training_set, choose_algebra(self.device, None))

    def _learn(
        self, rows: np.ndarray, y: Any, weights: np.ndarray, algebra: Any, growing: bool = False
    ) -> Self:
        return self._settle(self._store(rows, y, weights, 1 if growing else 2))

    partial_fit = partial_fit

    def _training_set(self) -> TrainingSet:
        if not hasattr(self, "class_totals_"):
            raise refuse_old_model(self)
        numbers = np.repeat(np.arange(len(self.class_totals_)), np.diff(self.class_edges_))
        labels = (self.combinations_ if self.multilabel_ else self.classes_)[numbers]
        weights = self.pattern_weights_ * self.class_totals_[numbers]
        return self.patterns_ + self.center_, labels, weights

    def _store(
        self, rows: np.ndarray, y: Any, weights: np.ndarray, fewest_classes: int = 2
    ) -> np.ndarray:
        """Keep the patterns, and return their weights."""
        indicators = indicator_matrix(y)
        self.multilabel_ = indicators is not None
        if indicators is None:
            y = column_or_1d(y, warn=True) if y.ndim > 1 else y
            self.classes_, labels = encode_labels(y, weights, fewest_classes)
        else:
            self.classes_ = np.arange(indicators.shape[1])
            self.combinations_, labels = np.unique(indicators, axis=0, return_inverse=True)
        self.class_totals_ = totals = np.bincount(labels, weights)
        order = np.flatnonzero(weights)[labels[weights > 0].argsort(kind="stable")]
        rows, labels, weights = rows[order], labels[order], weights[order]
        self.center_ = np.average(rows, axis=0, weights=weights)
        self.patterns_ = rows - self.center_
        self.pattern_weights_ = weights / totals[labels]
        self.class_edges_ = np.searchsorted(labels, np.arange(len(totals) + 1))
        return weights

    def _settle(self, weights: np.ndarray) -> Self:
        self.class_prior_ = self._check_priors(self.class_totals_)
        self.sigma_ = self._default_sigma(weights) if self.sigma == "auto" else float(self.sigma)
        return self

    fit_candidates = fit_candidates

    def _share(self, X: Any, y: Any, sample_weight: Any) -> Callable[[dict[str, Any]], Any]:
        choose_algebra(self.device, None)
        weights = self._store(*check_training(self, X, y, sample_weight))
        queries = QueryMemo(len(self.patterns_))

        def fit(candidate: dict[str, Any]) -> Any:
            if candidate.keys() - {"sigma", "priors"}:
                return None
            return derive(_Candidate, self, queries=queries, **candidate)._settle(weights)

        return fit

    def _pairs(self, X: Any) -> tuple[Any, int, Iterable[Any]]:
        """The algebra, the number of rows, and for each block and class ``-distance² / 2``.

        That comes as the value for the nearest pattern, and the others' shortfall from it.
        """
        queries, algebra = check_queries(self, X), choose_algebra(self.device, X)
        patterns, slices = algebra.put(lift(self.patterns_, 0.0)), self._class_slices()
        width = int(np.diff(self.class_edges_).max())
        # A block fills the cache, but keeps enough rows to reuse the patterns that it reads.
        n_pairs = min(2**16 * algebra.batch**2 * max(1, width // 4096), MOST_PAIRS)

        def blocks() -> Iterator[Any]:
            for rows in row_blocks(len(queries), width, n_pairs):
                lifted = algebra.put(lift(queries[rows], self.center_, left=True))
                for c, own in slices:
                    terms = lifted @ patterns[own].T
                    nearest = algebra.row_max(terms)
                    terms -= nearest[:, None]
                    yield rows, c, own, algebra.get(nearest), terms

        return algebra, len(queries), blocks()

    def _log_joint(self, X: ArrayLike) -> np.ndarray:
        """Log of prior times density, up to a constant in each row."""
        return self._sum_kernels(*self._pairs(X))

    def _sum_kernels(
        self, algebra: Any, n_rows: int, blocks: Iterable[Any], dtype: type = np.float64
    ) -> np.ndarray:
        sharpness, weights = min(max(self.sigma_, 1e-150), 1e150) ** -2, self.pattern_weights_
        large = n_rows * len(weights) >= COMPILED_PAIRS
        weights = algebra.put(weights.astype(dtype, copy=False))
        floor = -200 if dtype is np.float64 else -60
        nearest = np.full((n_rows, len(self.class_prior_)), -np.inf)
        density = np.zeros_like(nearest)
        for rows, c, own, closest, terms in blocks:
            nearest[rows, c] = closest
            # exp is many times slower where it underflows, and such terms add nothing.
            kernels = algebra.exp(terms, sharpness, floor, large)
            density[rows, c] = algebra.get(kernels @ weights[own])
        nearest[:, self.class_prior_ == 0] = -np.inf
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            nearest -= nearest.max(axis=1, keepdims=True)
            return sharpness * nearest + np.log(density * self.class_prior_)

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """Logarithm of `predict_proba`, exact even where that underflows.

        Parameters
        ----------
        X : array-like or tensor of shape (n_rows, n_features)
            The rows to classify.

        Returns
        -------
        log_probabilities : ndarray of shape (n_rows, n_classes)
            In the order of ``classes_``.
        """
        posteriors = log_softmax(self._log_joint(X), axis=1)
        if not self.multilabel_:
            return posteriors
        labels = [
            np.logaddexp.reduce(posteriors[:, holds != 0], axis=1) for holds in self.combinations_.T
        ]
        return np.column_stack(labels).clip(max=-np.finfo(float).eps)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Posterior probability of each class.

        Parameters
        ----------
        X : array-like or tensor of shape (n_rows, n_features)
            The rows to classify.

        Returns
        -------
        probabilities : ndarray of shape (n_rows, n_classes)
            In the order of ``classes_``. A row sums to 1 unless the model is multi-label.
        """
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable class of each row.

        Parameters
        ----------
        X : array-like or tensor of shape (n_rows, n_features)
            The rows to classify.

        Returns
        -------
        y : ndarray of shape (n_rows,)
            Labels from ``classes_``. If multi-label, of shape (n_rows, n_labels), with 1 for each
            probability above a half.
        """
        if getattr(self, "multilabel_", False):
            return (self.predict_proba(X) > 0.5).astype(self.combinations_.dtype)
        best = self._log_joint(X).argmax(axis=1)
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
        scott = np.sqrt(variance) * per_class ** (-1 / (self.n_features_in_ + 4))
        return float(2 / 3 * self.n_features_in_**0.25 * scott)

    def _check_priors(self, totals: np.ndarray) -> np.ndarray:
        if self.priors is None or isinstance(self.priors, str):
            priors = np.sign(totals) if self.priors == "uniform" else totals
            return priors / priors.sum()
        if self.multilabel_:
            raise ValueError('With a multi-label y, priors must be "empirical" or "uniform".')
        priors = np.asarray(self.priors, dtype=float)
        if priors.shape != totals.shape or priors.min() < 0 or not np.isclose(priors.sum(), 1):
            raise ValueError(
                f"priors must be {len(totals)} non-negative numbers, one for each class, "
                f"that sum to 1; got {self.priors!r}."
            )
        return priors

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class _Candidate(PNNClassifier):
    """Shares its distances with its generation."""

    queries: QueryMemo

    def _pairs(self, X: Any) -> tuple[Any, int, Iterable[Any]]:
        return self.queries.recall(X, super()._pairs)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The same classes in half the time: float32 decides all but the close calls."""
        algebra, n_rows, blocks = self._pairs(X)
        fits_float32 = 1e-10 < self.sigma_ < 1e10 and self.pattern_weights_.min() > 1e-10
        shared = isinstance(blocks, list) and isinstance(blocks[0][-1], np.ndarray)
        if self.multilabel_ or not (fits_float32 and shared):
            return super().predict(X)
        rounded = self.queries.remember(X, lambda: [(*b[:-1], _to_float32(b[-1])) for b in blocks])
        scores = self._sum_kernels(algebra, n_rows, rounded, np.float32)
        second, first = np.sort(scores, axis=1)[:, -2:].T
        if (close := first - second < CLOSE_CALL).any():
            scores[close] = self._sum_kernels(algebra, n_rows, _only(close, blocks))[close]
        return self.classes_[scores.argmax(axis=1)]


def _to_float32(terms: np.ndarray) -> np.ndarray:
    return terms.clip(-1e30).astype(np.float32)


def _only(wanted: np.ndarray, blocks: Iterable[Any]) -> Iterator[Any]:
    """The parts of some blocks of distances that belong to the wanted rows."""
    for rows, c, own, nearest, terms in blocks:
        kept = np.flatnonzero(wanted[rows])
        yield rows.start + kept, c, own, nearest[kept], terms[kept]

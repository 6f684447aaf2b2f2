"""KELM that chooses its own C and gamma."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length

from skgearfault._compat import COUNT, StrOptions, fit_context
from skgearfault._validation import check_memory
from skgearfault.classification._algebra import Algebra, to_host
from skgearfault.classification._base import CalibratedScoreClassifier
from skgearfault.classification._calibration import fit_sharpness
from skgearfault.classification._distances import check_queries, check_training, lift
from skgearfault.classification._kelm import KELMClassifier
from skgearfault.classification._ridge import held_out_path

TUNING_ROWS = 3000
N_BLOCKS = 5


class KELMClassifierCV(CalibratedScoreClassifier):
    """`KELMClassifier` with an RBF kernel, tuned by held-out scores that need no refit.

    One eigendecomposition for each gamma gives the leave-one-out scores of every C, or the
    leave-one-group-out scores if ``fit`` gets ``groups``. The lowest error wins, and squared
    error breaks ties. Past 3,000 rows the choice is made on a random 3,000. These scores serve
    tuning: report a score from a split of its own.

    Parameters
    ----------
    Cs : int or array-like, default=20
        The values, or how many to space logarithmically from 1e-2 to 1e6.
    gammas : int or array-like, default=10
        The values, or how many kernel widths to space logarithmically from 0.01 to 10 times
        the median distance between rows.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the weight of each class's rows, in the fit and in the error.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    C_, gamma_ : float
        The choice.
    Cs_, gammas_ : ndarray
        The values tried.
    cv_errors_ : ndarray of shape (n_gammas, n_Cs)
        Held-out error rate.
    best_score_ : float
        Held-out accuracy of the choice.
    best_estimator_ : KELMClassifier
        The choice, fitted on every row.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> KELMClassifierCV().fit(*load_iris(return_X_y=True)).best_score_ > 0.95
    True
    """

    _parameter_constraints = {
        "Cs": [COUNT, "array-like"],
        "gammas": [COUNT, "array-like"],
        "class_weight": [dict, StrOptions({"balanced"}), None],
    }
    __metadata_request__fit = {"groups": True}

    def __init__(self, Cs: Any = 20, *, gammas: Any = 10, class_weight: Any = None) -> None:
        self.Cs = Cs
        self.gammas = gammas
        self.class_weight = class_weight

    @fit_context(prefer_skip_nested_validation=True)
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Choose C and gamma, then fit on every row.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Feature rows.
        y : array-like of shape (n_rows,) or (n_rows, n_labels)
            Classes, or a 0 or 1 for each label.
        groups : array-like of shape (n_rows,), default=None
            Each row's recording, which is held out whole. A class's only recording is held out
            in five blocks of time.
        sample_weight : array-like of shape (n_rows,), default=None
            A weight counts as that many repeats.

        Returns
        -------
        self : KELMClassifierCV
        """
        rows, y, repeats = check_training(self, X, y, sample_weight)
        rows, groups = rows.astype(np.float64, copy=False), to_host(groups)
        check_consistent_length(rows, groups)
        targets, weights = self._encode(y, repeats, self.class_weight)
        used = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(weights))[:TUNING_ROWS])
        held = None if groups is None else held_out_groups(np.asarray(groups)[used], targets[used])
        scores = self._tune(rows[used], targets[used], weights[used], repeats[used], held)
        self.sharpness_ = fit_sharpness(scores, targets[used], weights[used], self.multilabel_)
        best = KELMClassifier(self.C_, gamma=self.gamma_, class_weight=self.class_weight)
        self.best_estimator_ = best.fit(rows, y if self.multilabel_ else np.ravel(y), repeats)
        self.best_estimator_.sharpness_ = self.sharpness_
        return self

    def _tune(
        self,
        X: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        repeats: np.ndarray,
        groups: Any,
    ) -> np.ndarray:
        """Store the grids, their errors and the choice; return its held-out scores."""
        check_memory(56.0 * len(X) ** 2, f"Tuning on {len(X):,} rows", "Tune on fewer.")
        center = X.mean(axis=0)
        squared_distances = -2 * lift(X, center, left=True) @ lift(X, center).T
        self.Cs_ = _grid(self.Cs, "Cs", 1e-2, 1e6)
        median = _median_apart(squared_distances, repeats)
        self.gammas_ = _grid(self.gammas, "gammas", 0.5 / (100 * median), 0.5 / (1e-4 * median))
        self.cv_errors_ = np.empty((len(self.gammas_), len(self.Cs_)))
        lowest, shares = (np.inf, np.inf), weights / weights.sum()
        for i, gamma in enumerate(self.gammas_):
            gram = Algebra().exp(squared_distances, -gamma, floor=-60)
            for j, scores in enumerate(
                held_out_path(gram, weights, targets, self.Cs_, repeats, groups)
            ):
                self.cv_errors_[i, j] = shares @ (margins(scores, targets, self.multilabel_) < 1e-6)
                squared = shares @ ((scores - targets) ** 2).mean(axis=1)
                if (loss := (round(self.cv_errors_[i, j], 6), round(squared, 6))) < lowest:
                    lowest, best_scores = loss, scores
                    self.gamma_, self.C_ = float(gamma), float(self.Cs_[j])
        self.best_score_ = float(1 - lowest[0])
        return best_scores

    def _scores(self, X: ArrayLike) -> np.ndarray:
        rows = check_queries(self, X)
        return self.best_estimator_._weigh(*self.best_estimator_._pairs(rows, checked=True))


def margins(scores: np.ndarray, targets: np.ndarray, multilabel: bool) -> np.ndarray:
    """By how much each row is right; negative where it is wrong."""
    if multilabel:
        return (scores * targets).min(axis=1)
    return scores[targets > 0] - np.where(targets > 0, -np.inf, scores).max(axis=1)


def held_out_groups(groups: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
    """Row numbers to leave out together: a recording, or a time block of a class's only one."""
    import pandas as pd

    from skgearfault.model_selection._time_blocks import time_blocks

    recordings = pd.Series(pd.factorize(groups, use_na_sentinel=False)[0])
    states = np.unique(targets, axis=0, return_inverse=True)[1].ravel()
    lone = recordings.groupby(states).transform("nunique") == 1
    parts = N_BLOCKS * recordings + lone * time_blocks(states, N_BLOCKS)
    return list(parts.groupby(parts).indices.values())


def _grid(given: Any, name: str, low: float, high: float) -> np.ndarray:
    if isinstance(given, Integral):
        return np.geomspace(low, high, int(given)) if given != 1 else np.sqrt([low * high])
    values = np.asarray(given, dtype=float)
    if values.ndim != 1 or not len(values) or not np.all((values > 0) & np.isfinite(values)):
        raise ValueError(f"{name} must be a count or a list of numbers above zero, got {given!r}.")
    return values


def _median_apart(distances: np.ndarray, repeats: np.ndarray) -> float:
    """Weighted median over the pairs of distinct rows, of up to 300 evenly spread rows."""
    every = slice(None, None, 1 + len(repeats) // 300)
    squared, pairs = distances[every, every], np.outer(repeats[every], repeats[every])
    apart = squared > 1e-12 * max(squared.max(), 0)
    if not apart.any():
        return 1.0
    return float(
        np.quantile(squared[apart], 0.5 - 1e-9, weights=pairs[apart], method="inverted_cdf")
    )

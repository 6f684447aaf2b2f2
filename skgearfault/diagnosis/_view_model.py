"""Learning from one view."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from skgearfault._blocks import row_blocks
from skgearfault.classification import KELMClassifier
from skgearfault.classification._distances import closeness, lift, rbf, weighted_moments

EXACT_ROWS = 4000  # the model keeps its rows, so this also bounds the size of a model file
PATH_STEPS = 8


class ViewModel(BaseEstimator):
    """A KELM on one view's bands, which keep their common unit instead of being standardised."""

    def __init__(self, gamma: float, C: float, sparse: bool, random_state: int) -> None:
        self.gamma = gamma
        self.C = C
        self.sparse = sparse
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, states: np.ndarray, weights: np.ndarray) -> Self:
        """``states`` numbers the distinct rows of ``y``. ``X`` is overwritten."""
        variance = weighted_moments(X, weights)[1]
        self.scale_ = np.ones(X.shape[1], np.float32)
        if self.sparse:
            own = [weighted_moments(X, weights * (states == state)) for state in np.unique(states)]
            means, variances = np.swapaxes(own, 0, 1)
            self.scale_[:] = np.sqrt(means.var(axis=0) / (variances.mean(axis=0) + 1e-6))
            X *= self.scale_
        gamma = self.gamma / max(float(variance @ self.scale_**2), 1e-6)
        solver = "exact" if len(X) <= EXACT_ROWS else "nystroem"
        self.kelm_ = KELMClassifier(
            self.C, gamma=gamma, solver=solver, random_state=self.random_state
        )
        self.kelm_.fit(X, y, weights)
        return self

    def read(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Class scores, and the logarithm of the squared distance to the nearest training row."""
        kelm, scores, distances = self.kelm_, [], []
        support = lift(kelm.X_fit_, kelm.center_)
        for rows in row_blocks(len(X), len(support), 2**21):
            exponents = closeness(
                lift(X[rows] * self.scale_, kelm.center_), support, 2 * kelm.gamma_
            )
            distances.append(np.log(np.maximum(-exponents.max(axis=1), 1e-6)))
            scores.append(rbf(exponents, floor=-700) @ kelm.dual_coef_)
        return np.concatenate(scores), np.concatenate(distances)

    def attribute(self, X: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
        """Each band's part in ``scores @ contrast``, by integrated gradients from the centre."""
        kelm = self.kelm_
        support, pull = lift(kelm.X_fit_, kelm.center_), contrasts @ kelm.dual_coef_.T
        offset, gradient = X * self.scale_ - kelm.center_, np.zeros(X.shape)
        for share in (np.arange(PATH_STEPS) + 0.5) / PATH_STEPS:
            point = share * offset
            terms = pull * rbf(closeness(lift(point, 0.0), support, 2 * kelm.gamma_), floor=-700)
            gradient += terms @ support[:, :-2] - terms.sum(axis=1, keepdims=True) * point
        return 2 * kelm.gamma_ * offset * gradient / PATH_STEPS

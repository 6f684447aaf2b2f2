"""Whether a window is like anything seen in training."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

FALSE_ALARMS = 0.05  # of held-out windows
LEAST_SPREADS = np.array([0.15, 0.1])
HIGHEST_THRESHOLD = -4.0
# Held-out blocks of a class's only recording vary far less than new recordings will.
HIGHEST_THRESHOLD_FROM_BLOCKS = -10.0


class Familiarity(BaseEstimator):
    """Joins two signs, each standardised on held-out windows.

    A new fault between the known ones is claimed by no class, and one unlike them all lies far
    from every training window. The first sign is the sharper, and counts double.
    """

    def __init__(self, view_weights: np.ndarray, multilabel: bool) -> None:
        self.view_weights = view_weights
        self.multilabel = multilabel

    def fit(self, scores: np.ndarray, distances: np.ndarray, from_blocks: bool) -> Self:
        """``scores`` is (n_windows, n_classes) and ``distances`` (n_views, n_windows)."""
        if not len(scores):  # nothing could be held out, so nothing can be called unfamiliar
            self.typical_, self.spread_, self.threshold_ = np.zeros(2), LEAST_SPREADS, -np.inf
            return self
        signs = self._signs(scores, distances)
        self.typical_ = np.median(signs, axis=0)
        self.spread_ = np.maximum(signs.std(axis=0), LEAST_SPREADS)
        held_out = self.score_samples(scores, distances)
        highest = HIGHEST_THRESHOLD_FROM_BLOCKS if from_blocks else HIGHEST_THRESHOLD
        self.threshold_ = min(float(np.quantile(held_out, FALSE_ALARMS)), highest)
        return self

    def score_samples(self, scores: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """About 0 for a typical held-out window, and lower for a stranger one."""
        claim, nearness = ((self._signs(scores, distances) - self.typical_) / self.spread_).T
        return 2 * np.minimum(claim, 1) + nearness  # a wild score must not excuse a far window

    def _signs(self, scores: np.ndarray, distances: np.ndarray) -> np.ndarray:
        claim = np.abs(scores).mean(axis=1) if self.multilabel else scores.max(axis=1)
        return np.column_stack([claim, -self.view_weights @ distances])

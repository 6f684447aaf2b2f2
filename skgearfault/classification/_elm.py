"""The extreme learning machine."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from skgearfault._blocks import row_blocks
from skgearfault._compat import COUNT, POSITIVE, StrOptions, fit_context
from skgearfault._validation import check_memory, make_generator
from skgearfault.classification._base import CalibratedScoreClassifier
from skgearfault.classification._distances import check_queries, check_training
from skgearfault.classification._ridge import solve_low_rank


class ELMClassifier(CalibratedScoreClassifier):
    """Extreme learning machine: ridge regression of ±1 targets on a random layer.

    The layer is ``sigmoid(X W + b)`` with W and b uniform on [-1, 1]. Standardise first.
    Probabilities are calibrated on leave-one-out scores, as in `KELMClassifier`.

    Parameters
    ----------
    n_hidden : int, default=100
        Units in the layer.
    C : float, default=100
        Larger values regularise less.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the weight of each class's rows.
    random_state : int, RandomState or None, default=None
        Draws the layer.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    hidden_weights_ : ndarray of shape (n_features, n_hidden)
        W.
    hidden_bias_ : ndarray of shape (n_hidden,)
        b.
    coef_ : ndarray of shape (n_hidden, n_classes)
        The output weights.

    References
    ----------
    Huang, Zhu and Siew (2006). Extreme learning machine: theory and applications.
    Neurocomputing, 70.

    Examples
    --------
    >>> ELMClassifier(random_state=0).fit([[-1], [1]], ["ok", "chip"]).predict([[2]]).tolist()
    ['chip']
    """

    _parameter_constraints = {
        "n_hidden": [COUNT],
        "C": [POSITIVE],
        "class_weight": [dict, StrOptions({"balanced"}), None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_hidden: int = 100,
        *,
        C: float = 100.0,
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.C = C
        self.class_weight = class_weight
        self.random_state = random_state

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Draw the hidden layer, solve for the output weights, and calibrate them.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Standardised features.
        y : array-like of shape (n_rows,) or (n_rows, n_labels)
            Classes, or a 0 or 1 for each label.
        sample_weight : array-like of shape (n_rows,), default=None
            A weight counts as that many repeats.

        Returns
        -------
        self : ELMClassifier
        """
        rows, y, repeats = check_training(self, X, y, sample_weight)
        plan = self._plan_training(rows, y, repeats, self.class_weight)
        check_memory(16.0 * self.n_hidden**2, f"n_hidden={self.n_hidden}", "Lower it.")
        layer = make_generator(self.random_state).uniform(-1, 1, (rows.shape[1] + 1, self.n_hidden))
        self.hidden_weights_, self.hidden_bias_ = layer[:-1], layer[-1]
        self.coef_, dual, diagonal = solve_low_rank(
            lambda block: self._hidden(rows[plan.order[block]]),
            self.n_hidden,
            1 / (self.C * plan.weights),
            plan.targets,
            plan.n_last,
        )
        self.sharpness_ = self._calibrate(plan, self.C, dual, diagonal)
        return self

    def _hidden(self, X: np.ndarray) -> np.ndarray:
        return expit(X @ self.hidden_weights_ + self.hidden_bias_)

    def _scores(self, X: ArrayLike) -> np.ndarray:
        rows = check_queries(self, X)
        blocks = row_blocks(len(rows), self.n_hidden)
        return np.concatenate([self._hidden(rows[block]) @ self.coef_ for block in blocks])

"""The extreme learning machine."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.utils.validation import check_is_fitted, validate_data

from skgearfault._blocks import row_blocks
from skgearfault._compat import COUNT, POSITIVE, StrOptions, fit_context
from skgearfault._validation import check_memory, make_generator
from skgearfault.classification._base import ScoreClassifier
from skgearfault.classification._distances import check_weights
from skgearfault.classification._ridge import solve_low_rank


class ELMClassifier(ScoreClassifier):
    """Extreme learning machine (Huang, Zhu and Siew 2006): ridge regression on a random layer.

    The layer is ``sigmoid(X W + b)`` with W and b uniform on [-1, 1]. Standardise first.

    Parameters
    ----------
    n_hidden : int, default=100
    C : float, default=100
        Larger values regularise less.
    class_weight : dict, "balanced" or None, default=None
    random_state : int, RandomState or None, default=None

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
        """Draw the hidden layer and solve for the output weights."""
        rows, y = validate_data(self, X, y, dtype=np.float64, multi_output=True)
        targets, weights = self._encode(y, check_weights(sample_weight, rows), self.class_weight)
        check_memory(16.0 * self.n_hidden**2, f"n_hidden={self.n_hidden}", "Lower it.")
        layer = make_generator(self.random_state).uniform(-1, 1, (rows.shape[1] + 1, self.n_hidden))
        self.hidden_weights_, self.hidden_bias_ = layer[:-1], layer[-1]
        used = np.flatnonzero(weights)
        ridge = 1 / (self.C * weights[used])
        self.coef_, _, _ = solve_low_rank(
            lambda block: self._hidden(rows[used[block]]), self.n_hidden, ridge, targets[used], 1
        )
        return self

    def _hidden(self, X: np.ndarray) -> np.ndarray:
        return expit(X @ self.hidden_weights_ + self.hidden_bias_)

    def _scores(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        blocks = row_blocks(len(rows), self.n_hidden)
        return np.concatenate([self._hidden(rows[block]) @ self.coef_ for block in blocks])

"""How much say each view gets, from its scores on held-out recordings."""

import numpy as np
from scipy.optimize import minimize

from skgearfault.classification._calibration import as_contests, softmax

CAUTION = 2e-3  # how hard the weights are drawn to their priors


def fit_view_weights(
    scores: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    priors: np.ndarray,
    multilabel: bool,
) -> np.ndarray:
    """Non-negative weights, summing to 1, for ``scores`` of shape (n_views, n_rows, n_classes).

    They minimise held-out log loss. Held-out recordings are nearer to training than a new
    condition will be, so the weights leave their priors only as far as the evidence insists.
    """
    scores, targets, weights = as_contests(scores, targets, weights, multilabel)
    priors, shares, truth = priors / priors.sum(), weights[:, None] / weights.sum(), targets > 0

    def loss(say: np.ndarray) -> tuple[float, np.ndarray]:
        chances = softmax(np.tensordot(say, scores, 1))
        straying = (say - priors * say.sum()) / priors
        value = -np.sum(shares * truth * np.log(chances + 1e-300))
        value += CAUTION * straying**2 @ priors + 2e-4 * say.sum()
        return value, np.tensordot(
            scores, shares * (chances - truth), 2
        ) + 2 * CAUTION * straying + 2e-4

    bounds = [(1e-3 * prior, None) for prior in priors]
    say = minimize(loss, 2.5 * priors, jac=True, bounds=bounds, method="L-BFGS-B").x
    return say / say.sum()

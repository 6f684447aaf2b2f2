"""A trained autoencoder in NumPy: running its layers, and telling why it learned nothing."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from skgearfault.feature_extraction._sdae import SDAETransformer

LEAST_EXPLAINED = 0.01  # of the variance; a network that explains less has learned nothing


def run_layers(
    layers: Sequence[np.ndarray], X: np.ndarray, activation: str, linear_output: bool = False
) -> np.ndarray:
    """Rows through layers of shape (outputs, inputs + 1), the bias last."""
    for number, layer in enumerate(layers, 1):
        X = X @ layer[:, :-1].T
        X += layer[:, -1]
        if linear_output and number == len(layers):
            break
        if activation == "tanh":
            np.tanh(X, out=X)
        elif activation == "relu":
            np.maximum(X, 0, out=X)
        else:
            np.exp(np.negative(X, out=X).clip(max=80, out=X), out=X)
            np.reciprocal(np.add(X, 1, out=X), out=X)
    return X


def explained_share(rows: np.ndarray, rebuilt: np.ndarray) -> float:
    """1 less the squared error over that of the columns' means; 0 for rows that are all alike."""
    total = np.square(rows - rows.mean(axis=0)).sum(dtype=float)
    if (rows == rows[0]).all() or not total:
        return 0.0
    with np.errstate(over="ignore"):
        return float(1 - np.square(rows - rebuilt).sum(dtype=float) / total)


def diagnose_failure(model: "SDAETransformer", rows: np.ndarray) -> str:
    """The likeliest cause, and its remedy, of a network that cannot rebuild these scaled rows."""
    if (rows == rows[0]).all():
        return "The rows are all alike, so there is nothing to learn."
    width = min(map(len, model.encoders_))
    variances = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False) ** 2
    if (linear := variances[:width].sum() / variances.sum()) < 2 * LEAST_EXPLAINED:
        return (
            f"The columns have little in common: {width} principal components would explain only "
            f"{linear:.1%}. Use wider layers, or features that are not noise."
        )
    remedy = f"Lower learning_rate from {model.learning_rate:g}"
    if model.noise_level > 0:
        remedy += f", or noise_level from {model.noise_level:g}"
    if model.scaling != "robust":
        remedy += ', or use scaling="robust"'
    return (
        f"Training diverged, or the noise drowned the rows: {width} principal components would "
        f"explain {linear:.0%}. {remedy}."
    )

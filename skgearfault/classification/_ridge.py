"""Kernel ridge regression and its closed-form held-out scores.

With Gram matrix K and one ridge for each row, G = (K + diag(ridge))⁻¹ and B = G T.
Left out of training, rows g would score T_g - (G_gg)⁻¹ B_g.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

from skgearfault._blocks import row_blocks

Gram = Callable[[slice, slice], np.ndarray]
Solution = tuple[np.ndarray, np.ndarray] | None  # the Cholesky factor, and B
PANEL = 96
SINGLE_ROWS = 1200  # below this, refining costs more than a float32 factorisation saves


def solve_exact(
    gram: Gram, ridge: np.ndarray, targets: np.ndarray, n_last: int
) -> tuple[np.ndarray, np.ndarray]:
    """B, and the diagonal of G for the last ``n_last`` rows.

    That needs only the last corner of the Cholesky factor, so held-out scores of a
    bounded number of rows come almost free. Only one triangle of K is ever computed.
    """
    n = len(targets)
    # Transposed, each panel is the lower triangle's part of some columns.
    panels = [gram(rows, slice(rows.start, n)) for rows in row_blocks(n, 1, PANEL)]
    diagonal = np.concatenate([panel.diagonal() for panel in panels])
    # Below the rounding of K a ridge means nothing, and repeated rows would be singular.
    ridge = np.maximum(ridge, 4 * n * np.finfo(float).eps * np.abs(diagonal).max())
    # The trace over the least ridge bounds the condition number.
    mild = n >= SINGLE_ROWS and 0 < diagonal.sum() / ridge.min() < 1e6
    solution = _solve_by_refinement(panels, ridge, targets) if mild else None
    solution = solution or _solve_directly(panels, ridge, targets)
    if solution is None:  # a kernel that is not positive definite
        inverse = linalg.pinvh(gram(slice(0, n), slice(0, n)) + np.diag(ridge))
        return inverse @ targets, inverse.diagonal()[n - n_last :]
    factor, dual = solution
    corner = lapack.dtrtri(np.tril(factor[n - n_last :, n - n_last :]), lower=True)[0]
    return dual, np.einsum("ij,ij->j", corner, corner)


def _factorise(panels: list[np.ndarray], ridge: np.ndarray, dtype: type) -> np.ndarray | None:
    """The lower Cholesky factor of K + diag(ridge), or None if there is none."""
    system: np.ndarray = np.empty((len(ridge), len(ridge)), dtype, order="F")
    for rows, panel in zip(row_blocks(len(ridge), 1, PANEL), panels, strict=True):
        system.T[rows, rows.start :] = panel
    np.einsum("ii->i", system)[:] += ridge
    potrf = lapack.get_lapack_funcs("potrf", [system])
    factor, failed = potrf(system, lower=True, overwrite_a=True, clean=False)
    return None if failed else factor


def _solve_directly(panels: list[np.ndarray], ridge: np.ndarray, targets: np.ndarray) -> Solution:
    factor = _factorise(panels, ridge, np.float64)
    return None if factor is None else (factor, lapack.dpotrs(factor, targets, lower=True)[0])


def _solve_by_refinement(
    panels: list[np.ndarray], ridge: np.ndarray, targets: np.ndarray
) -> Solution:
    """Factorise in float32, twice as fast, and refine to float64; None if that does not work."""
    if (factor := _factorise(panels, ridge, np.float32)) is None:
        return None
    dual, residual = np.zeros_like(targets), targets
    for _ in range(10):
        dual += lapack.spotrs(factor, residual, lower=True)[0]
        residual = targets - ridge[:, None] * dual
        for rows, panel in zip(row_blocks(len(ridge), 1, PANEL), panels, strict=True):
            residual[rows] -= panel @ dual[rows.start :]
            residual[rows.stop :] -= panel[:, len(panel) :].T @ dual[rows]
        if np.abs(residual).max() < 1e-10:
            return factor, dual
    return None


def solve_low_rank(
    features: Callable[[slice], np.ndarray],
    width: int,
    ridge: np.ndarray,
    targets: np.ndarray,
    n_last: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ridge weights for K = Z Zᵀ, then B and the diagonal of G for the last ``n_last`` rows."""
    normal, moments = np.zeros((width, width), order="F"), np.zeros((width, targets.shape[1]))
    for rows in row_blocks(len(targets), width, 2**22):
        root = ridge[rows, None] ** -0.5
        scaled = features(rows) * root
        blas.dsyrk(1.0, scaled.T, 1.0, normal, lower=True, overwrite_c=True)
        moments += scaled.T @ (targets[rows] * root)
    diagonal = np.einsum("ii->i", normal)
    diagonal += max(1.0, 4 * width * np.finfo(float).eps * diagonal.max())
    factor = linalg.cho_factor(normal, lower=True, overwrite_a=True, check_finite=False)
    weights = linalg.cho_solve(factor, moments)
    last = slice(len(targets) - n_last, len(targets))
    scaled = features(last) / ridge[last, None]
    corner = 1 / ridge[last] - np.einsum("ij,ji->i", scaled, linalg.cho_solve(factor, scaled.T))
    return weights, targets[last] / ridge[last, None] - scaled @ weights, corner


def leave_one_out(
    targets: np.ndarray,
    dual: np.ndarray,
    diagonal: np.ndarray,
    ridge: np.ndarray,
    repeats: np.ndarray,
) -> np.ndarray:
    """Scores of each row with one of its ``repeats`` left out; ``diagonal`` is that of G."""
    copies = np.maximum(repeats, 1)
    divisor = (diagonal + (copies - 1) / ridge) / copies
    return targets - dual / np.where(divisor == 0, np.inf, divisor)[:, None]


def leave_group_out(targets: np.ndarray, dual: np.ndarray, block: np.ndarray) -> np.ndarray:
    """Scores of a group's rows with all of them left out; ``block`` is their block of G."""
    return targets - np.linalg.solve(block, dual)


def held_out_path(
    gram: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
    Cs: np.ndarray,
    repeats: np.ndarray,
    groups: list[np.ndarray] | None,
) -> Iterator[np.ndarray]:
    """Held-out scores for each C, from one eigendecomposition; ``groups`` lists row numbers."""
    root = np.sqrt(weights)[:, None]
    values, vectors = linalg.eigh(root * gram * root.T, driver="evd", check_finite=False)
    vectors = np.ascontiguousarray(root * vectors)
    projected, squares = vectors.T @ targets, vectors**2
    rounding = len(values) * np.finfo(float).eps * values.max()
    for C in Cs:
        gains = 1 / (values.clip(0) + max(1 / C, rounding))
        dual = vectors @ (gains[:, None] * projected)
        if groups is None:
            yield leave_one_out(targets, dual, squares @ gains, 1 / (C * weights), repeats)
            continue
        scores = np.empty_like(targets)
        for rows in groups:
            half = vectors[rows] * np.sqrt(gains)
            scores[rows] = leave_group_out(targets[rows], dual[rows], half @ half.T)
        yield scores

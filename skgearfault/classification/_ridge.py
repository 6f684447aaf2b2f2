"""Kernel ridge regression and its closed-form held-out scores.

With Gram matrix K and one ridge for each row, G = (K + diag(ridge))⁻¹ and B = G T.
Left out of training, rows g would score T_g - (G_gg)⁻¹ B_g.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

from skgearfault._blocks import row_blocks
from skgearfault._validation import check_memory
from skgearfault.classification._algebra import suits_loops
from skgearfault.classification._distances import COMPILED_PAIRS
from skgearfault.classification._kernel import Gram, Kernel, Panel

Solution = tuple[np.ndarray, np.ndarray] | None  # B, and the last corner of the Cholesky factor
SINGLE_ROWS = 256  # below this, float32 saves next to nothing
REFINED_ROWS = 512  # below this, or 60 for each class, refining costs more than float32 saves
SINGLE_CONDITION = 1e6  # up to here a float32 factorisation is good to about three digits
REFINED_CONDITION = 4e6  # and up to here refining it takes few steps


def solve_exact(
    gram: Gram, ridge: np.ndarray, targets: np.ndarray, n_last: int
) -> tuple[np.ndarray, np.ndarray]:
    """B, and what `held_out_diagonal` needs for the last ``n_last`` rows.

    That is only the last corner of the Cholesky factor, so held-out scores of a bounded number
    of rows come almost free. Only one triangle of K is ever computed.
    """
    n, diagonal = len(targets), gram.diagonal()
    # Below the rounding of K a ridge means nothing, and repeated rows would be singular.
    ridge = np.maximum(ridge, 4 * n * np.finfo(float).eps * np.abs(diagonal).max())
    # The trace over the least ridge bounds the condition number.
    condition, solution = diagonal.sum() / ridge.min(), None
    if condition < SINGLE_CONDITION and n >= SINGLE_ROWS and gram.kernel.suits_float32(gram.X):
        solution = _solve_directly(gram, ridge, targets, n_last, np.float32)
    elif 0 < condition < REFINED_CONDITION and n >= max(REFINED_ROWS, 60 * targets.shape[1]):
        solution = _solve_by_refinement(gram, ridge, targets, n_last)
    solution = solution or _solve_directly(gram, ridge, targets, n_last, np.float64)
    return solution or _solve_indefinite(gram, ridge, targets, n_last)


def held_out_diagonal(corner: np.ndarray) -> np.ndarray:
    """The diagonal of G for the last rows, from the factor's corner or as it is."""
    if corner.ndim == 1:
        return corner
    inverse = lapack.get_lapack_funcs("trtri", [corner])(np.tril(corner), lower=True)[0]
    return np.einsum("ij,ij->j", inverse, inverse)


def _factorise(algebra: Any, panels: Iterable[Panel], ridge: np.ndarray, dtype: type) -> Any:
    system = algebra.square(len(ridge), dtype)
    for rows, panel in panels:
        system[rows, rows.start :] = panel
    return algebra.factorise(system, ridge)


def _fetch(algebra: Any, dual: Any, factor: Any, n_last: int) -> Solution:
    corner = algebra.get(factor[-n_last:, -n_last:])
    return algebra.get(dual).T.astype(np.float64, "C"), corner.copy("F")


def _solve_directly(
    gram: Gram, ridge: np.ndarray, targets: np.ndarray, n_last: int, dtype: type
) -> Solution:
    algebra = gram.algebra
    if (factor := _factorise(algebra, gram.panels(dtype), ridge, dtype)) is None:
        return None
    return _fetch(algebra, algebra.solve(factor, algebra.put(targets.T)), factor, n_last)


def _solve_by_refinement(
    gram: Gram, ridge: np.ndarray, targets: np.ndarray, n_last: int
) -> Solution:
    """Factorise in float32, twice as fast, and refine to float64; None if that does not work."""
    algebra, panels = gram.algebra, list(gram.panels(np.float64))
    if (factor := _factorise(algebra, panels, ridge, np.float32)) is None:
        return None
    goal, shrink = algebra.put(targets.T.copy()), algebra.put(ridge)
    dual, residual, sizes = 0 * goal, goal, []
    for _ in range(10):
        dual += (step := algebra.solve(factor, residual))
        sizes.append(float(abs(step).max()))
        # The steps shrink by a steady factor, which foretells the next without taking it.
        if len(sizes) > 1 and sizes[-1] ** 2 < 1e-11 * sizes[0] * sizes[-2]:
            return _fetch(algebra, dual, factor, n_last)
        residual = goal - shrink * dual
        for rows, panel in panels:
            _subtract_panel(panel, rows, dual, residual)
    return None


def _subtract_panel(panel: Any, rows: slice, vectors: Any, out: Any) -> None:
    """From ``out`` take the part of ``vectors @ K`` that one panel holds."""
    if suits_loops(vectors):
        from skgearfault.classification._loops import subtract_panel

        return subtract_panel(np.ascontiguousarray(panel), rows.start, vectors, out)
    out[:, rows] -= vectors[:, rows.start :] @ panel.T
    out[:, rows.stop :] -= vectors[:, rows] @ panel[:, len(panel) :]


def _solve_indefinite(
    gram: Gram, ridge: np.ndarray, targets: np.ndarray, n_last: int
) -> tuple[np.ndarray, np.ndarray]:
    job = f"A kernel that is not positive definite, on {len(ridge):,} rows,"
    check_memory(40.0 * len(ridge) ** 2, job, 'Use solver="nystroem", or lower C.')
    system = np.diag(ridge)
    for rows, panel in gram.panels(np.float64):
        system[rows, rows.start :] += gram.algebra.get(panel)
    inverse = linalg.pinvh(system, lower=False)
    return inverse @ targets, inverse.diagonal()[-n_last:].copy()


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


def solve_nystroem(
    kernel: Kernel,
    X: np.ndarray,
    order: np.ndarray,
    landmarks: np.ndarray,
    ridge: np.ndarray,
    targets: np.ndarray,
    n_last: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`solve_low_rank` for rows ``order`` projected on the landmarks, whose weights it gives."""
    from sklearn.kernel_approximation import Nystroem

    lifted, width = kernel.lift(landmarks), len(landmarks)
    # Given all rows of a precomputed kernel, Nystroem only whitens it, and any kernel works.
    whitener = Nystroem("precomputed", n_components=width, random_state=0)
    whiten = whitener.fit(kernel.between(landmarks, lifted)).normalization_.T
    large = len(order) * width >= COMPILED_PAIRS

    def features(rows: slice) -> np.ndarray:
        return kernel.between(X[order[rows]], lifted, large) @ whiten

    weights, dual, diagonal = solve_low_rank(features, width, ridge, targets, n_last)
    return whiten @ weights, dual, diagonal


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

"""KELM's kernels, each in two steps, of which only the second depends on gamma."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from skgearfault._blocks import row_blocks
from skgearfault.classification._algebra import COMPILED_ROWS
from skgearfault.classification._distances import lift

Panel = tuple[slice, Any]  # some rows of the Gram matrix, from the diagonal rightwards
PANEL_ROWS = 96
PATH_STEPS = 8


class Kernel(NamedTuple):
    """A kernel with its settings, on the arrays of one algebra."""

    kind: Any
    gamma: float
    degree: int
    coef0: float
    center: np.ndarray
    algebra: Any

    def lift(self, X: np.ndarray, dtype: type = np.float64, left: bool = False) -> Any:
        """Rows in the form that `pairs` takes, on its left or its right."""
        if self.kind == "rbf":
            return self.algebra.put(lift(X, self.center, dtype, left))
        rows: np.ndarray = X.astype(dtype, copy=False)
        return rows if callable(self.kind) else self.algebra.put(rows)

    def pairs(self, A: Any, B: Any) -> Any:
        """For RBF ``-|a - b|² / 2``, for a callable its result, and otherwise ``a·b``."""
        if not callable(self.kind):
            return A @ B.T
        matrix = np.asarray(self.kind(A, B), dtype=float)
        if matrix.shape != (len(A), len(B)):
            raise ValueError(
                f"The kernel must return a matrix of shape {len(A), len(B)} for two arrays of "
                f"rows, got {matrix.shape}."
            )
        return self.algebra.put(matrix)

    def values(self, pairs: Any, floor: float = -700, compiled: bool = False) -> Any:
        """The kernel, from `pairs`, which stay as they are."""
        if self.kind == "rbf":
            return self.algebra.exp(pairs, 2 * self.gamma, floor, compiled)
        if self.kind in ("poly", "polynomial"):
            with np.errstate(over="ignore"):
                pairs = (self.gamma * pairs + self.coef0) ** self.degree
        if not abs(pairs).max() < 1e300:
            raise ValueError("The kernel is not finite. Scale the features, or lower gamma.")
        return pairs

    def suits_float32(self, X: np.ndarray) -> bool:
        """Whether these rows came as float32, and an RBF's exponents lose nothing in it."""
        if X.dtype != np.float32 or self.kind != "rbf" or not self.algebra.multiplies_float32:
            return False
        offsets = X - self.center.astype(np.float32)
        reach = float(np.einsum("ij,ij->i", offsets, offsets).max())
        return 1e-20 < reach < 1e20 and 1e-30 < self.gamma < 30 / reach

    def between(self, X: np.ndarray, lifted: Any, compiled: bool = False) -> Any:
        """The kernel between plain rows and lifted ones."""
        return self.values(self.pairs(self.lift(X, left=True), lifted), compiled=compiled)


class Gram:
    """The upper triangle of the kernel between the training rows ``X``, panel by panel.

    A ``memo`` keeps the pairs for a later gamma. A precomputed kernel is read at ``order``.
    """

    def __init__(
        self, kernel: Kernel, X: np.ndarray, order: np.ndarray, memo: dict[Any, Any] | None
    ) -> None:
        self.kernel, self.X, self.order, self.memo = kernel, X, order, memo
        self.algebra = kernel.algebra
        self.blocks = row_blocks(len(order), 1, PANEL_ROWS * self.algebra.batch)

    def diagonal(self) -> np.ndarray:
        """The kernel of each row with itself."""
        if self.kernel.kind == "rbf":
            return np.ones(len(self.order))
        squares = map(self.kernel.values, self._pairs(np.float64, square=True))
        return np.concatenate([self.algebra.get(square.diagonal()) for square in squares])

    def panels(self, dtype: type) -> Iterator[Panel]:
        """Each block of rows, with its part of the triangle."""
        pairs: Any = self._pairs(dtype)
        if self.memo is not None:
            pairs = self.memo[dtype] = self.memo.get(dtype) or list(pairs)
        for rows, panel in zip(self.blocks, pairs, strict=True):
            # Entries below exp(-40) change nothing, and their products would be denormal.
            yield rows, self.kernel.values(panel, -40, len(self.order) >= COMPILED_ROWS)

    def _pairs(self, dtype: type, square: bool = False) -> Iterator[Any]:
        spans = [(rows, rows if square else slice(rows.start, None)) for rows in self.blocks]
        if self.kernel.kind == "precomputed":
            for rows, columns in spans:
                entries = self.X[np.ix_(self.order[rows], self.order[columns])]
                yield self.algebra.put(entries.astype(dtype, copy=False))
            return
        lifted = self.kernel.lift(self.X, dtype)
        for rows, columns in spans:
            left = self.kernel.lift(self.X[rows], dtype, left=True)
            yield self.kernel.pairs(left, lifted[columns])


def integrated_gradients(
    kernel: Kernel, X: np.ndarray, support: np.ndarray, pull: np.ndarray
) -> np.ndarray:
    """Each feature's part in ``sum(pull * k(x, support))`` of an RBF, from the kernel's centre."""
    lifted, offset = kernel.lift(support), X - kernel.center
    gradient = np.zeros(offset.shape)
    for share in (np.arange(PATH_STEPS) + 0.5) / PATH_STEPS:
        point = share * offset
        terms = pull * kernel.between(kernel.center + point, lifted)
        gradient += terms @ lifted[:, :-2] - terms.sum(axis=1, keepdims=True) * point
    return 2 * kernel.gamma * offset * gradient / PATH_STEPS

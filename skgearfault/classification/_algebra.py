"""The few operations in which NumPy and torch differ. All else is written once, over these."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from skgearfault._validation import check_memory

COMPILED_ROWS = 512  # from here, a fit is worth loading numba for


class Algebra:
    """Arrays in main memory. `skgearfault._training._algebra` has the twin for torch."""

    batch = 1  # by how much to enlarge blocks that were sized for a processor's cache
    multiplies_float32 = True  # in its full precision
    check_memory = staticmethod(check_memory)

    def put(self, array: np.ndarray) -> Any:
        """The array, where the work is done."""
        return array

    def get(self, array: Any) -> np.ndarray:
        """The array, in main memory."""
        return array

    def square(self, size: int, dtype: type) -> Any:
        """An unfilled matrix, stored by rows."""
        return np.empty((size, size), dtype)

    def row_max(self, array: Any) -> Any:
        """The largest value of each row."""
        return array.max(axis=1)

    def exp(self, x: Any, factor: float, floor: float, compiled: bool = False) -> Any:
        """``exp(clip(factor * x, floor, 0))`` for a floor of -700 or above.

        ``compiled`` says that the job is large enough to load numba for.
        """
        if compiled and x.dtype == np.float64:
            from skgearfault.classification._loops import clipped_exp

            out = np.empty(x.shape)
            clipped_exp(x.reshape(-1), float(factor), float(floor), out.reshape(-1))
            return out
        with np.errstate(over="ignore"):
            out = x * float(factor)
        return np.exp(out.clip(floor, 0, out=out), out=out)

    def factorise(self, system: Any, ridge: np.ndarray) -> Any:
        """The lower Cholesky factor of ``system + diag(ridge)``, or None if there is none.

        Only the upper triangle is read, and ``system`` is overwritten.
        """
        np.einsum("ii->i", system)[:] += ridge
        potrf = lapack.get_lapack_funcs("potrf", [system])
        factor, failed = potrf(system.T, lower=True, overwrite_a=True, clean=False)
        return None if failed else factor

    def solve(self, factor: Any, vectors: Any) -> Any:
        """Solve for each row of ``vectors`` with such a factor, in its precision."""
        if not suits_loops(vectors):
            return lapack.get_lapack_funcs("potrs", [factor])(factor, vectors.T, lower=True)[0].T
        from skgearfault.classification._loops import substitute

        substitute(factor.T, solution := vectors.astype(factor.dtype, "C"))
        return solution


def suits_loops(vectors: Any) -> bool:
    """Whether these vectors are in main memory, and few and long enough for the compiled loops."""
    n_vectors, length = vectors.shape
    return isinstance(vectors, np.ndarray) and n_vectors <= 12 and length >= COMPILED_ROWS


def is_tensor(array: Any) -> bool:
    """Whether this is a torch tensor, without loading torch to ask."""
    return any(kind.__module__ == "torch" for kind in type(array).__mro__)


def to_host(array: Any) -> Any:
    """A tensor as a NumPy array; anything else as it is."""
    return array.numpy(force=True) if is_tensor(array) else array


def choose_algebra(device: str | None, X: Any) -> Any:
    """NumPy for "cpu", torch for any other device, and for None that in which ``X`` came."""
    if device == "cpu" or (device is None and not is_tensor(X)):
        return Algebra()
    from skgearfault._training._algebra import TorchAlgebra

    algebra = TorchAlgebra(device or str(X.device))
    return Algebra() if device == "auto" and algebra.device.type == "cpu" else algebra

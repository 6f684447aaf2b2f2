"""The one way in which this package compiles a loop."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(*, reorder: bool = False) -> Callable[[Callable[..., Any]], Any]:
    """Compile on first call, release the GIL, and cache on disk where that is possible.

    ``reorder`` lets sums be regrouped, so that they vectorise. The cache watches only the
    kernel's own file: keep a kernel and its callees together.
    """
    fastmath = True if reorder else {"contract"}  # fused multiply-add only gains precision
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # a read-only install without a writable user cache
            return numba.njit(**options)(function)

    return decorate

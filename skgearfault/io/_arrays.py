"""Bare arrays, whose orientation and time axis must be worked out."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from skgearfault._limits import MAX_CHANNELS, MAX_VALUES
from skgearfault.io._recording import Trace
from skgearfault.io._time_axis import separate_time


def check_size(shape: Sequence[int]) -> None:
    """Refuse an array past the limit, before it is loaded."""
    if math.prod(shape) > MAX_VALUES:
        raise ValueError(
            f"It holds {math.prod(shape):,} values, and the limit is {MAX_VALUES:,}. "
            "Split the recording."
        )


def split_matrix(array: np.ndarray, name: str = "") -> list[Trace]:
    """The channels of a vector or matrix, whose longer axis is time."""
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiu":
        raise ValueError(
            f"It holds {array.dtype} of shape {array.shape}, but a recording is real numbers, "
            "shaped samples by channels."
        )
    rows = np.atleast_2d(array.T if len(array) >= array.shape[-1] else array)
    if len(rows) > MAX_CHANNELS:
        raise ValueError(f"{name or 'It'} has {len(rows)} channels; the limit is {MAX_CHANNELS}.")
    names = [f"{name}:{i + 1}" if name and len(rows) > 1 else name for i in range(len(rows))]
    traces = [Trace(n, row.astype(float), table=name) for n, row in zip(names, rows, strict=True)]
    return separate_time(traces, [""] * len(traces), lambda row: f"sample {row}")


def read_npy(path: Path) -> list[Trace]:
    """The channels of a NumPy file, which is never unpickled."""
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    check_size(array.shape)
    return split_matrix(np.squeeze(array))

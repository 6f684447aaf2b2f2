"""Lines of a spectrum, measured against the noise around them.

Frequencies are in bins, which are cycles per record. A height is power over the noise floor.
"""

from functools import lru_cache

import numpy as np
from numpy import ndarray

from skgearfault.signal._sensor import MAINS_HZ

LINE = 12.0  # noise passes this height at one bin in 160,000
NARROWEST_BLOCK = 48


def power_of(spectrum: ndarray) -> ndarray:
    return np.square(np.abs(spectrum))


@lru_cache(maxsize=32)
def _blocks(n: int, widest: int) -> tuple[list[tuple[int, int, int]], ndarray]:
    """Runs (start, count, width) of blocks that widen with frequency, and each block's length."""
    runs, start, width = [], 0, min(NARROWEST_BLOCK, n)
    while start + width <= n:
        count = (n - start) // width
        if width < widest:
            count = min(count, 2)
        runs.append((start, count, width))
        start += count * width
        width = max(width, min(2 * width, widest, n - start))
    lengths = np.concatenate([[width] * count for _, count, width in runs])
    lengths[-1] += n - start
    return runs, lengths


def floor_of(power: ndarray, widest: int, stride: int = 1) -> ndarray:
    """The mean power of the noise under a spectrum's lines, from the medians of blocks."""
    runs, lengths = _blocks(power.shape[-1], widest)
    medians = []
    for start, count, width in runs:
        blocks = power[..., start : start + count * width].reshape(*power.shape[:-1], count, width)
        medians.append(np.sort(blocks[..., ::stride])[..., width // stride // 2])
    level = np.concatenate(medians, axis=-1) / np.float32(np.log(2))  # of an exponential variable
    # Far enough under the rest there is only rounding error, which must not be amplified.
    level += 1e-10 * level.max(axis=-1, keepdims=True) + np.float32(1e-12)
    return np.repeat(level, lengths, axis=-1)


def peaks_of(heights: ndarray) -> ndarray:
    """The local maxima, and 0 elsewhere."""
    peaks, middle = np.zeros_like(heights), heights[..., 1:-1]
    peaks[..., 1:-1] = middle * ((middle > heights[..., :-2]) & (middle >= heights[..., 2:]))
    return peaks


def widen(peaks: ndarray) -> ndarray:
    """Each value, or a neighbour's if that is greater."""
    wide = peaks.copy()
    np.maximum(wide[..., 1:], peaks[..., :-1], out=wide[..., 1:])
    np.maximum(wide[..., :-1], peaks[..., 1:], out=wide[..., :-1])
    return wide


def near(places: ndarray, reach: ndarray | float, n: int) -> ndarray:
    """Which of ``n`` points lie within ``reach`` of any place."""
    edges = np.ceil(places - reach), np.floor(places + reach) + 1
    opened, closed = (np.bincount(e.clip(0, n).astype(int).ravel(), minlength=n + 1) for e in edges)
    return np.cumsum(opened - closed)[:n] > 0


def mains_bins(duration_s: float, harmonics: ndarray) -> ndarray:
    """Where those harmonics of either mains frequency lie."""
    return np.outer(MAINS_HZ, harmonics).ravel() * duration_s


def on_log_grid(values: ndarray, lowest: float, step: float, n_cells: int) -> ndarray:
    """The greatest value in each cell from bin ``lowest`` up. A change of speed is then a shift."""
    edges = np.rint(lowest * np.exp(step * (np.arange(n_cells + 1) - 0.5))).astype(np.intp)
    inside = edges[: np.searchsorted(edges, values.shape[-1])]
    cells = np.zeros((*values.shape[:-1], n_cells + 1), values.dtype)
    cells[..., : len(inside)] = np.maximum.reduceat(values, inside, axis=-1)
    return cells[..., :n_cells]


def between_bins(spectrum: ndarray, bins: ndarray) -> ndarray:
    """A Fourier transform at fractional bins, from the six nearest whole ones."""
    below, steps = np.floor(bins), np.arange(-2, 4)
    nearest = below.astype(np.intp)[..., None] + steps
    share = (bins - below).clip(1e-9, 1 - 1e-9)
    # A bin's weight is sinc(d) exp(-iπd) at a distance d, and all but 1 / d is common to the six.
    common = (np.sin(np.pi * share) * np.exp(-1j * np.pi * share) / np.pi).astype(np.complex64)
    weights = ((nearest >= 0) & (nearest < spectrum.shape[-1])) / (share[..., None] - steps)
    taken = spectrum.take(nearest, axis=-1, mode="clip")
    return common * np.einsum("...k,...k->...", taken, weights.astype(np.float32))

"""The views that ``GearFaultClassifier`` takes of a window.

Each fails in its own way. Spectra in hertz show the structure, whose resonances stay put
when speed and load change. Spectra in orders show what turns, whose lines follow the shaft.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from skgearfault.signal._spectra import band_means, frames, hann, power_spectrum

FLOOR = 1e-7  # of a window's mean power; no sensor resolves less
MAX_FEATURES = 2048  # of one view, however many channels there are
N_ENVELOPE_BANDS = 4
STEADY = 0.01  # a speed that varies by less than this within a window smears no band of ours


@dataclass
class Block:
    """Some windows, with the spectra that several views share.

    ``signal`` is standardised float32, (n_windows, n_channels, n_times). ``pace`` is shaft
    revolutions per sample, for each window or for each sample of it.
    """

    signal: np.ndarray
    level: np.ndarray
    pace: np.ndarray | None = None
    order_edges: np.ndarray = field(default_factory=lambda: np.empty(0))
    envelope_edges: np.ndarray = field(default_factory=lambda: np.empty(0))

    @cached_property
    def fine_power(self) -> np.ndarray:
        return self.power(self.signal.shape[-1] // 2)

    @cached_property
    def medium_lines(self) -> np.ndarray:
        """The tapered segments' spectra, without bin 0, scaled as `power_spectrum` is."""
        taper = hann(min(512, self.signal.shape[-1]), np.float32)
        return fft.rfft(frames(self.signal, len(taper)) * (taper / np.linalg.norm(taper)))[..., 1:]

    @cached_property
    def medium_power(self) -> np.ndarray:
        parts = self.medium_lines.view(np.float32)
        squares = np.einsum("ncsk,ncsk->nck", parts, parts) / parts.shape[2]
        return squares[..., ::2] + squares[..., 1::2]

    @cached_property
    def envelopes(self) -> np.ndarray:
        """Of a few even bands of each channel, over their means: (n_windows, n_rows, n_steps)."""
        lines = fft.rfft(self.signal)[..., 1:]
        width = lines.shape[-1] // N_ENVELOPE_BANDS
        bands = lines[..., : width * N_ENVELOPE_BANDS].reshape(len(lines), -1, width)
        envelopes = np.abs(fft.ifft(bands))
        return envelopes / (envelopes.mean(axis=-1, keepdims=True) + np.float32(1e-20))

    @property
    def steady(self) -> "Block":
        """This block, resampled to its mean speed in the windows where speed varies."""
        return self._resampled or self  # caching self would keep every block alive in a cycle

    @cached_property
    def _resampled(self) -> "Block | None":
        assert self.pace is not None
        varying = np.flatnonzero(np.ptp(self.pace, axis=1) > STEADY * self.pace[:, 0])
        if not len(varying):
            return None
        from skgearfault.signal._orders import steady_speed  # loads numba

        signal = self.signal.copy()
        for row in varying:
            signal[row] = steady_speed(signal[row], self.pace[row])
        return Block(signal, self.level)

    @cached_property
    def revolutions(self) -> np.ndarray:
        """Of each window, as a column."""
        assert self.pace is not None
        return self.pace.mean(axis=1, keepdims=True, dtype=float) * self.signal.shape[-1]

    @cached_property
    def clarity(self) -> np.ndarray:
        """The share of each window's power that stands above a flat noise floor, as a column."""
        floor = np.quantile(_pool(self.medium_power, 32), 0.1, axis=-1)
        return (1 - floor.mean(axis=1, keepdims=True)).clip(0.01, 1)

    def power(self, segment: int) -> np.ndarray:
        return power_spectrum(self.signal, int(np.clip(segment, 2, self.signal.shape[-1])))


def _pool(x: np.ndarray, n_bands: int = MAX_FEATURES) -> np.ndarray:
    """Average (n_windows, n_rows, n_bins) into at most this many even bands."""
    n_bands = min(n_bands, x.shape[-1], max(1, MAX_FEATURES // x.shape[1]))
    if n_bands == x.shape[-1]:
        return x
    edges = np.arange(n_bands + 1) * x.shape[-1] // n_bands
    return np.add.reduceat(x, edges[:-1], axis=-1) / np.diff(edges).astype(np.float32)


def _shape(log_power: np.ndarray, width: int = 1, share: float = 0.0) -> np.ndarray:
    """A log spectrum less its mean and ``share`` of its moving average, which load bends."""
    shape = log_power - log_power.mean(axis=-1, keepdims=True)
    return shape - share * uniform_filter1d(shape, width, mode="nearest") if share else shape


def _coarse(block: Block) -> np.ndarray:
    return _shape(np.log(_pool(block.medium_power, 32) + FLOOR))


def _medium(block: Block) -> np.ndarray:
    return _shape(np.log(_pool(block.medium_power) + FLOOR))


def _fine(block: Block) -> np.ndarray:
    return _shape(np.log(_pool(block.power(2048)[..., 1:]) + FLOOR), 129, 0.7)


def _floor(block: Block) -> np.ndarray:
    """Logarithm first and average second, so that narrow lines hardly count."""
    return _shape(_pool(np.log(block.fine_power[..., 1:] + FLOOR), 64))


def _coherence(block: Block) -> np.ndarray:
    """Complex coherence of each channel with the next: the path from the source, not the source."""
    n_channels = block.signal.shape[1]
    first = np.arange(n_channels if n_channels > 2 else 1)
    second, lines = (first + 1) % n_channels, block.medium_lines
    cross = np.einsum("npsk,npsk->npk", lines[:, first], lines[:, second].conj())
    power = _pool(block.medium_power, 128) + FLOOR
    coherence = _pool(cross, 128) / (lines.shape[2] * np.sqrt(power[:, first] * power[:, second]))
    return _pool(np.hstack([coherence.real, coherence.imag]))


def _orders(block: Block) -> np.ndarray:
    edges = block.order_edges * block.revolutions / 2
    return _pool(np.log(band_means(block.steady.fine_power, edges).clip(0) + FLOOR))


def _envelope(block: Block) -> np.ndarray:
    """Order spectra of the relative envelope in a few bands: how often something strikes."""
    envelopes = block.steady.envelopes - 1
    width = envelopes.shape[-1]
    edges = 2 * block.envelope_edges * block.revolutions  # padded to twice the length
    lines = fft.rfft(envelopes * hann(width, np.float32), 2 * width)[..., : int(edges.max()) + 2]
    power = band_means(lines.real**2 + lines.imag**2, edges) / width
    return _pool(np.log(power.clip(0) + FLOOR))


def _impacts(block: Block) -> np.ndarray:
    """How spiky each band's envelope is. It needs no period, so it serves in short windows."""
    edge = block.envelopes.shape[-1] // 32 + 1  # the window's two ends do not join
    power = block.envelopes[..., edge:-edge] ** 2
    power /= power.mean(axis=-1, keepdims=True) + np.float32(1e-20)
    shapes = [(power * power).mean(axis=-1), power.max(axis=-1), np.median(power, axis=-1)]
    return np.log(np.stack(shapes, axis=1) + 1e-6).reshape(len(power), -1, N_ENVELOPE_BANDS)


def _level(block: Block) -> np.ndarray:
    return np.log(block.level[..., None] + 1e-300)


class View(NamedTuple):
    """How to compute a view, as (n_windows, n_rows, n_bands), and how to learn from it."""

    compute: Callable[[Block], np.ndarray]
    axis: str  # what its bands divide: "hertz", "orders", "envelope" or "none"
    gamma: float  # relative to the mean squared distance from the centre
    C: float
    prior: float = 1.0  # its say before any evidence
    sparse: bool = False  # a few lines carry the class, so bands are weighted by relevance


VIEWS = {
    "coarse": View(_coarse, "hertz", 0.1, 10, prior=2),
    "medium": View(_medium, "hertz", 0.1, 1, prior=3),
    "fine": View(_fine, "hertz", 0.3, 3),
    "floor": View(_floor, "hertz", 0.1, 10),
    "coherence": View(_coherence, "hertz", 1.5, 10, prior=6),
    "orders": View(_orders, "orders", 0.1, 0.5, sparse=True),
    "envelope": View(_envelope, "envelope", 0.1, 1, sparse=True),
    "impacts": View(_impacts, "hertz", 0.5, 1, prior=0.25, sparse=True),
    "level": View(_level, "none", 0.5, 10),
}


def order_grids(revolutions: np.ndarray, n_times: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Band edges, in orders, that windows of these lengths resolve; None if they are too short."""
    fewest, nyquist = revolutions.min(), n_times / 2 / revolutions.max()
    if fewest < 2 or nyquist < 8:
        return None
    step, envelope_step = np.clip(8 / fewest, 0.125, 0.5), max(0.025, min(1.5 / fewest, 0.25))
    top, envelope_top = min(150, 0.8 * nyquist), min(12, nyquist / N_ENVELOPE_BANDS / 2)
    # Whole orders stand in the middle of a band.
    step, envelope_step = 1 / round(1 / step), 1 / round(1 / envelope_step)
    return np.arange(step / 2, top, step), np.arange(
        1.5 * envelope_step, envelope_top, envelope_step
    )

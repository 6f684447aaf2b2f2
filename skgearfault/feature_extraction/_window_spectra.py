"""The front end: the spectra that the classifier's views and the monitor's indicators share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from skgearfault.signal import power_spectrum, standardize
from skgearfault.signal._spectra import average_power, band_means, segment_spectra
from skgearfault.signal._statistics import mean_product

BLOCK_SIZE = 2**19  # samples whose spectra are held at once
FLOOR = 1e-7  # of a window's mean power; no sensor resolves less
FADE = 16  # each end's tapered share of a window is one part in this many
WHITENED_BINS = 32
MATRIX_BANDS = 320  # up to this, a product with a matrix is quicker than a wide filter
MAX_FEATURES = 2048  # of one view, however many channels there are
N_ENVELOPE_BANDS = 4
TOP_ENVELOPE_ORDER = 12
NOMINAL_REVOLUTIONS = 16  # in a window whose speed is unknown, or known only relatively
STEADY = 0.01  # a speed that varies by less than this within a window smears no band of ours

_shared: ContextVar[dict[Any, Any] | None] = ContextVar("spectra", default=None)


@contextmanager
def sharing_spectra() -> Iterator[None]:
    """Within this context, checks that are given the same array transform it only once."""
    token = _shared.set({})
    try:
        yield
    finally:
        _shared.reset(token)


@dataclass
class WindowSpectra:
    """Some windows and their spectra, each computed once, when a `View` first asks for it.

    Attributes
    ----------
    signal : float32 ndarray of shape (n_windows, n_channels, n_times)
        The vibration channels, each with zero mean and unit variance.
    recorded : ndarray of shape (n_windows, n_channels, n_times)
        The same channels as they were given.
    pace : ndarray of shape (n_windows, n_points) or None
        Shaft revolutions per sample, at one or more evenly spread times of each window.
    order_edges, envelope_edges : ndarray
        Band edges, in shaft orders, for spectra of the signal and of its envelopes.
    """

    signal: np.ndarray
    recorded: np.ndarray
    pace: np.ndarray | None = None
    order_edges: np.ndarray = field(default_factory=lambda: np.empty(0))
    envelope_edges: np.ndarray = field(default_factory=lambda: np.empty(0))
    _common: dict[str, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, recorded: np.ndarray) -> Self:
        """The spectra of windows as they were recorded, with no speed yet.

        Parameters
        ----------
        recorded : ndarray of shape (n_windows, n_channels, n_times)
            Finite vibration; it is not checked.

        Returns
        -------
        spectra : WindowSpectra
        """
        shared, common = _shared.get(), {"recorded": recorded}
        if shared is not None:  # the entry holds the array, so no other can take its address
            key = recorded.ctypes.data, recorded.shape, recorded.strides, recorded.dtype
            common = shared.setdefault(key, common)
        if "signal" not in common:
            common["signal"], common["deviation"] = _standardize(recorded)
        spectra = cls(common["signal"], recorded)
        spectra._common = common
        return spectra

    def _once(self, name: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        if name not in self._common:
            self._common[name] = compute()
        return self._common[name]

    @property
    def deviation(self) -> np.ndarray:
        """Of each recorded channel, as (n_windows, n_channels, 1); never quite zero."""
        return self._once("deviation", lambda: _standardize(self.recorded)[1])

    @cached_property
    def fine_power(self) -> np.ndarray:
        """`power` of segments half as long as the window."""
        return self.power(self.signal.shape[-1] // 2)

    @cached_property
    def medium_lines(self) -> np.ndarray:
        """Spectra of segments of 512 samples, without bin 0: (..., n_segments, n_bins)."""
        return segment_spectra(self.signal, min(512, self.signal.shape[-1]))[..., 1:]

    @cached_property
    def medium_power(self) -> np.ndarray:
        """The mean power of `medium_lines`, as (n_windows, n_channels, n_bins)."""
        return average_power(self.medium_lines)

    @property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of each channel and of the next, in a ring; two channels are one pair."""
        n_channels = self.signal.shape[1]
        first = np.arange(n_channels if n_channels > 2 else 1)
        return first, (first + 1) % n_channels

    @cached_property
    def cross_lines(self) -> np.ndarray:
        """Cross-spectra of `medium_lines`, as (n_windows, n_pairs, n_segments, n_bins)."""
        first, second = self.pairs
        return self.medium_lines[:, first] * self.medium_lines[:, second].conj()

    @cached_property
    def locking(self) -> np.ndarray:
        """Coherence in which every segment counts alike, so that loud impacts do not dominate."""
        return phase_only(self.cross_lines).mean(axis=2)

    @cached_property
    def lines(self) -> np.ndarray:
        """The Fourier transform of the whole window, without bin 0."""
        return fft.rfft(self.signal)[..., 1:]

    @cached_property
    def envelopes(self) -> np.ndarray:
        """Of a few even bands of each channel, over their means: (n_windows, n_rows, n_steps)."""
        envelopes = _band_envelopes(self.lines)
        envelopes = envelopes.reshape(len(envelopes), -1, envelopes.shape[-1])
        return envelopes / (envelopes.mean(axis=-1, keepdims=True) + np.float32(1e-20))

    @property
    def tapered_lines(self) -> np.ndarray:
        """As `lines`, with a sixteenth of the window faded at each end, so that little leaks."""
        taper = _fade(self.signal.shape[-1])
        return self._once("bins", lambda: fft.rfft(self.signal * taper, overwrite_x=True)[..., 1:])

    @property
    def periodogram(self) -> np.ndarray:
        """The power of `tapered_lines`, in which white noise is 1."""
        return self._once("power", lambda: squared(self.tapered_lines))

    @property
    def log_periodogram(self) -> np.ndarray:
        """Its natural logarithm, above a floor."""
        return self._once("log", lambda: np.log(self.periodogram + np.float32(FLOOR)))

    @cached_property
    def tapered_envelopes(self) -> np.ndarray:
        """Of a few even bands of `tapered_lines`: (n_windows, n_channels, n_bands, n_steps)."""
        return _band_envelopes(self.tapered_lines, fast_length=True)

    @cached_property
    def order_detail(self) -> np.ndarray:
        """Log power in the bands of ``order_edges``, less its outline, which is the structure's."""
        edges = self.order_edges * self.revolutions - 1
        power = band_means(self.steady.periodogram[..., : int(edges.max()) + 2], edges).clip(0)
        return detail(pool(np.log(power.astype(np.float32) + FLOOR)), 8)

    @cached_property
    def beat_lines(self) -> np.ndarray:
        """Spectra of each band's relative envelope: (n_windows, n_channels, n_bands, n_bins).

        The spectrum is first flattened half-way, so that no tone or resonance dominates a band.
        """
        lines, power = self.steady.tapered_lines, self.steady.periodogram
        starts = np.arange(0, lines.shape[-1], WHITENED_BINS)
        gains = (np.add.reduceat(power, starts, axis=-1) + np.float32(FLOOR)) ** -0.25
        gains = np.repeat(gains, WHITENED_BINS, axis=-1)[..., : lines.shape[-1]]
        envelopes = _band_envelopes(lines * gains)
        width = envelopes.shape[-1]
        means = envelopes.mean(axis=-1, keepdims=True)
        top = int(self.envelope_edges[-1] * self.revolutions.max()) + 2
        beats = fft.rfft(envelopes, overwrite_x=True)[..., :top]
        beats[..., 0] = 0
        return beats * (width**-0.5 / (means + np.float32(1e-20)))

    @property
    def steady(self) -> "WindowSpectra":
        """These windows, resampled to their mean speed where speed varies."""
        return self._resampled or self  # caching self would keep every block alive in a cycle

    @cached_property
    def _resampled(self) -> "WindowSpectra | None":
        assert self.pace is not None
        varying = np.flatnonzero(np.ptp(self.pace, axis=1) > STEADY * self.pace[:, 0])
        if not len(varying):
            return None
        from skgearfault.signal._orders import steady_speed  # loads numba

        signal = self.signal.copy()
        n_times, n_points = signal.shape[-1], self.pace.shape[1]
        points = (np.arange(n_points) + 0.5) * n_times / n_points - 0.5
        for row in varying:
            pace = np.interp(np.arange(n_times), points, self.pace[row])
            signal[row] = steady_speed(signal[row], pace)
        return WindowSpectra(signal, self.recorded)

    @cached_property
    def revolutions(self) -> np.ndarray:
        """Of each window, as a column."""
        assert self.pace is not None
        return self.pace.mean(axis=1, keepdims=True, dtype=float) * self.signal.shape[-1]

    def power(self, segment: int) -> np.ndarray:
        """Welch's power spectrum, in which white noise is 1.

        Parameters
        ----------
        segment : int
            Samples in each half-overlapping Hann segment, cut down to the window if need be.

        Returns
        -------
        power : ndarray of shape (n_windows, n_channels, segment // 2 + 1)
            From zero to half the sampling rate.
        """
        return power_spectrum(self.signal, int(np.clip(segment, 2, self.signal.shape[-1])))


def _standardize(recorded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Float32 signals of zero mean and unit variance, and the deviation that each had."""
    signal: np.ndarray = np.empty(recorded.shape, np.float32)
    first = recorded[..., :1].astype(np.result_type(recorded, signal))
    with np.errstate(over="ignore", invalid="ignore"):
        np.subtract(recorded, first, out=signal)  # a large offset goes before any rounding
        signal -= np.einsum("nct->nc", signal)[..., None] / signal.shape[-1]
        deviation = np.sqrt(mean_product(signal, signal))[..., None]
    least = 1e-12 * np.maximum(1, np.abs(first))
    if np.all((deviation > least) & (deviation < 1e12)):
        signal *= 1 / deviation
        return signal, deviation
    # A channel is constant, or its squares leave the range of float32.
    exact = standardize(recorded)
    deviation = mean_product(exact, np.subtract(recorded, first, dtype=float))[..., None]
    return exact.astype(np.float32), deviation.clip(1e-36)


def _band_envelopes(bins: np.ndarray, fast_length: bool = False) -> np.ndarray:
    """The envelope of each even band of some spectra, at steps spread evenly over the window."""
    width = bins.shape[-1] // N_ENVELOPE_BANDS
    bands = bins[..., : width * N_ENVELOPE_BANDS].reshape(*bins.shape[:2], -1, width)
    return np.abs(fft.ifft(bands, fft.next_fast_len(width) if fast_length else width, norm="ortho"))


def envelope_edges(revolutions: np.ndarray, n_times: int) -> np.ndarray:
    """Band edges, in orders, that windows of so many turns resolve; empty if they are too short."""
    step = 1 / np.clip(round(revolutions.min() / 1.5), 4, 40)  # whole orders stand mid-band
    top = min(TOP_ENVELOPE_ORDER, n_times / revolutions.max() / (4 * N_ENVELOPE_BANDS))
    return np.arange(1.5 * step, top, step) if revolutions.min() >= 2 and top >= 1 else np.empty(0)


def squared(bins: np.ndarray) -> np.ndarray:
    """The power of complex values."""
    magnitude = np.abs(bins)
    return np.square(magnitude, out=magnitude)


def phase_only(cross: np.ndarray) -> np.ndarray:
    """Complex values at unit magnitude; zero stays zero."""
    return cross * (1 / (np.abs(cross) + np.float32(1e-20)))


@lru_cache(maxsize=4)
def _fade(n_times: int) -> np.ndarray:
    """Tukey's taper, with unit energy."""
    ramp = (np.minimum(np.arange(n_times), np.arange(n_times)[::-1]) + 0.5) * FADE / n_times
    taper = np.sin(np.pi / 2 * ramp.clip(max=1)) ** 2
    return (taper / np.linalg.norm(taper)).astype(np.float32)


def detail(x: np.ndarray, width: float) -> np.ndarray:
    """What is left of each row when its outline, smoothed over ``width`` bands, is removed."""
    if x.shape[-1] > MATRIX_BANDS:
        return _less_outline(x, width)
    return (x.reshape(-1, x.shape[-1]) @ _detail_matrix(x.shape[-1], width)).reshape(x.shape)


def _less_outline(x: np.ndarray, width: float) -> np.ndarray:
    return x - gaussian_filter1d(x, width, mode="nearest", truncate=3)


@lru_cache(maxsize=8)
def _detail_matrix(n_bands: int, width: float) -> np.ndarray:
    return _less_outline(np.eye(n_bands, dtype=np.float32), width)


def unit_power(x: np.ndarray) -> np.ndarray:
    """Each row over its RMS: load and noise change a pattern's strength more than its shape."""
    return x / (np.sqrt((np.abs(x) ** 2).mean(axis=-1, keepdims=True)) + np.float32(1e-9))


def pool(x: np.ndarray, n_bands: int = MAX_FEATURES) -> np.ndarray:
    """Average (n_windows, n_rows, n_bins) into at most this many even bands."""
    n_bands = min(n_bands, x.shape[-1], max(1, MAX_FEATURES // x.shape[1]))
    if n_bands == x.shape[-1]:
        return x
    edges = np.arange(n_bands + 1) * x.shape[-1] // n_bands
    return np.add.reduceat(x, edges[:-1], axis=-1) / np.diff(edges).astype(np.float32)


def pool_evenly(x: np.ndarray, n_bands: int) -> np.ndarray:
    """As `pool`, in bands of exactly one width; a remainder at the top is left out."""
    width = max(1, x.shape[-1] // n_bands)
    n_bands = min(n_bands, x.shape[-1])
    bands = x[..., : n_bands * width].reshape(*x.shape[:-1], n_bands, width)
    return np.einsum("...k->...", bands) / np.float32(width)

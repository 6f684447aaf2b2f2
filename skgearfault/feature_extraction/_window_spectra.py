"""The spectra that several views of the same windows share."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from skgearfault.signal import power_spectrum
from skgearfault.signal._spectra import average_power, band_means, segment_spectra

FLOOR = 1e-7  # of a window's mean power; no sensor resolves less
WHITENED_BINS = 32
MATRIX_BANDS = 256  # up to this, a product with a matrix is quicker than a wide filter
MAX_FEATURES = 2048  # of one view, however many channels there are
N_ENVELOPE_BANDS = 4
STEADY = 0.01  # a speed that varies by less than this within a window smears no band of ours


@dataclass
class WindowSpectra:
    """Some windows and their spectra, each computed once, when a `View` first asks for it.

    Attributes
    ----------
    signal : float32 ndarray of shape (n_windows, n_channels, n_times)
        The vibration channels, each with zero mean and unit variance.
    recorded : ndarray of shape (n_windows, n_channels, n_times)
        The same channels as they were given.
    pace : ndarray of shape (n_windows, 1) or (n_windows, n_times), or None
        Shaft revolutions per sample, for each window or for each sample of it.
    order_edges, envelope_edges : ndarray
        Band edges, in shaft orders, for spectra of the signal and of its envelopes.
    """

    signal: np.ndarray
    recorded: np.ndarray
    pace: np.ndarray | None = None
    order_edges: np.ndarray = field(default_factory=lambda: np.empty(0))
    envelope_edges: np.ndarray = field(default_factory=lambda: np.empty(0))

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
        """Coherence in which every segment counts alike, so that rattle does not rule it."""
        cross = self.cross_lines
        return (cross * (1 / (np.abs(cross) + np.float32(1e-20)))).mean(axis=2)

    @cached_property
    def lines(self) -> np.ndarray:
        """The Fourier transform of the whole window, without bin 0."""
        return fft.rfft(self.signal)[..., 1:]

    @cached_property
    def envelopes(self) -> np.ndarray:
        """Of a few even bands of each channel, over their means: (n_windows, n_rows, n_steps)."""
        width = self.lines.shape[-1] // N_ENVELOPE_BANDS
        bands = self.lines[..., : width * N_ENVELOPE_BANDS].reshape(len(self.lines), -1, width)
        envelopes = np.abs(fft.ifft(bands))
        return envelopes / (envelopes.mean(axis=-1, keepdims=True) + np.float32(1e-20))

    @cached_property
    def tapered_lines(self) -> np.ndarray:
        """As `lines`, with a sixteenth of the window faded at each end, so that little leaks."""
        return fft.rfft(self.signal * _fade(self.signal.shape[-1]), overwrite_x=True)[..., 1:]

    @cached_property
    def periodogram(self) -> np.ndarray:
        """The power of `tapered_lines`, in which white noise is 1."""
        size = np.abs(self.tapered_lines)
        return np.square(size, out=size)

    @cached_property
    def order_detail(self) -> np.ndarray:
        """Log power in the bands of ``order_edges``, less its outline, which is the structure's."""
        edges = self.order_edges * self.revolutions - 1
        power = band_means(self.steady.periodogram[..., : int(edges.max()) + 2], edges).clip(0)
        return detail(pool(np.log(power.astype(np.float32) + FLOOR)), 8)

    @cached_property
    def beat_lines(self) -> np.ndarray:
        """Spectra of each band's relative envelope: (n_windows, n_channels, n_bands, n_bins).

        The spectrum is first flattened half-way, so that no tone or resonance rules a band.
        """
        lines, power = self.steady.tapered_lines, self.steady.periodogram
        width = lines.shape[-1] // N_ENVELOPE_BANDS
        starts = np.arange(0, lines.shape[-1], WHITENED_BINS)
        gains = (np.add.reduceat(power, starts, axis=-1) + np.float32(FLOOR)) ** -0.25
        used = np.s_[..., : width * N_ENVELOPE_BANDS]
        bands = lines[used] * np.repeat(gains, WHITENED_BINS, axis=-1)[used]
        envelopes = np.abs(fft.ifft(bands.reshape(*lines.shape[:2], -1, width), overwrite_x=True))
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
        from skgearfault.signal._orders import steady_speed

        signal = self.signal.copy()
        for row in varying:
            signal[row] = steady_speed(signal[row], self.pace[row])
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


@lru_cache(maxsize=4)
def _fade(n_times: int) -> np.ndarray:
    """Tukey's taper, with unit energy."""
    ramp = (np.minimum(np.arange(n_times), np.arange(n_times)[::-1]) + 0.5) * 16 / n_times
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

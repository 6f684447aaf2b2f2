"""Transformers for spectra and statistics that need no shaft speed."""

from numbers import Integral

import numpy as np

from skgearfault._compat import NON_NEGATIVE, POSITIVE, Interval
from skgearfault.feature_extraction._base import WindowTransformer, coherence_names
from skgearfault.signal import (
    STATISTIC_NAMES,
    amplitude_spectrum,
    log_spectrum,
    standardize,
    window_statistics,
)
from skgearfault.signal._spectra import average_power, segment_spectra
from skgearfault.signal._statistics import ratio

# Unrelated signals have a mean squared coherence of this over their number of segments, since
# half-overlapping Hann segments correlate by 1/6.
CHANCE = 1 + 2 / 6**2


class LogSpectrumTransformer(WindowTransformer):
    """The `log_spectrum` of each channel: free of phase, gain and offset.

    Parameters
    ----------
    segment : int, default=512
        Samples in each half-overlapping Hann segment; there are half as many bins.
    floor : float, default=1e-9
        Added to the power, which averages about 1, before the logarithm.
    denoise : bool, default=False
        Subtract the white noise floor first; see `log_spectrum`.
    coherence : float, default=0
        Above 0, the spectra are followed by the real and imaginary coherence of each channel
        with the next, which describes the path from the source to the sensors. Noise weakens
        coherence, so each pair's is scaled to this root-mean-square, times the root of the share
        of its square that exceeds chance: unrelated channels give little.
    n_jobs : int, default=None
        Threads that share the windows.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(5, 2, 2048))
    >>> LogSpectrumTransformer().fit_transform(X).shape
    (5, 512)
    >>> LogSpectrumTransformer(coherence=1.5).fit_transform(X).shape
    (5, 1024)
    """

    _parameter_constraints = {
        **WindowTransformer._parameter_constraints,
        "segment": [Interval(Integral, 2, None, closed="left")],
        "floor": [POSITIVE],
        "denoise": ["boolean"],
        "coherence": [NON_NEGATIVE],
    }

    def __init__(
        self,
        segment: int = 512,
        *,
        floor: float = 1e-9,
        denoise: bool = False,
        coherence: float = 0.0,
        n_jobs: int | None = None,
    ) -> None:
        self.segment = segment
        self.floor = floor
        self.denoise = denoise
        self.coherence = coherence
        self.n_jobs = n_jobs

    def _features(self, X: np.ndarray) -> np.ndarray:
        spectra = log_spectrum(X, self.segment, floor=self.floor, denoise=self.denoise)
        if not self._pairs():
            return spectra
        relations = self.coherence * _leveled_coherence(X, min(self.segment, X.shape[-1]))
        return np.hstack([spectra, relations.real, relations.imag])

    def _pairs(self) -> range:
        return range(self.window_shape_[0] - 1 if self.coherence else 0)

    def _bins(self) -> range:
        return range(1, min(self.segment, self.window_shape_[1]) // 2 + 1)

    def _names(self) -> list[str]:
        return [f"log_power_{k}" for k in self._bins()]

    def _relation_names(self) -> list[str]:
        return coherence_names(self._pairs(), self._bins())


def _leveled_coherence(X: np.ndarray, segment: int) -> np.ndarray:
    """Of each channel with the next, as (n_windows, n_channels - 1, segment // 2)."""
    lines = segment_spectra(standardize(X), segment)[..., 1:]
    power, n_segments = average_power(lines), lines.shape[2]
    cross = np.einsum("npsk,npsk->npk", lines[:, :-1], lines[:, 1:].conj()) / n_segments
    coherence = cross * ratio(1, np.sqrt(power[:, :-1] * power[:, 1:]))
    square = np.mean(np.abs(coherence) ** 2, axis=-1, keepdims=True)
    return coherence * ratio(np.sqrt((square - CHANCE / n_segments).clip(0)), square)


class FFTTransformer(WindowTransformer):
    """The `amplitude_spectrum` of each channel, with ``n_times // 2`` bins.

    Parameters
    ----------
    n_jobs : int, default=None
        Threads that share the windows.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(5, 2, 2048))
    >>> FFTTransformer().fit_transform(X).shape
    (5, 2048)
    """

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def _features(self, X: np.ndarray) -> np.ndarray:
        return amplitude_spectrum(X)[1]

    def _names(self) -> list[str]:
        return [f"amplitude_{k}" for k in range(self.window_shape_[1] // 2)]


class StatisticsTransformer(WindowTransformer):
    """The 23 `window_statistics` of each channel.

    Parameters
    ----------
    fs : float, default=1
        Sampling rate in hertz. It only scales the last three statistics.
    n_jobs : int, default=None
        Threads that share the windows.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(5, 2, 2048))
    >>> StatisticsTransformer().fit_transform(X).shape
    (5, 46)
    """

    _parameter_constraints = {**WindowTransformer._parameter_constraints, "fs": [POSITIVE]}

    def __init__(self, fs: float = 1.0, *, n_jobs: int | None = None) -> None:
        self.fs = fs
        self.n_jobs = n_jobs

    def _features(self, X: np.ndarray) -> np.ndarray:
        return window_statistics(X, self.fs)

    def _names(self) -> list[str]:
        return list(STATISTIC_NAMES)


class WaveformTransformer(WindowTransformer):
    """The samples themselves, with the channels side by side: the SDAE-KELM study's input.

    Parameters
    ----------
    n_jobs : int, default=None
        Threads that share the windows.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(5, 2, 2048))
    >>> WaveformTransformer().fit_transform(X).shape
    (5, 4096)
    """

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def _features(self, X: np.ndarray) -> np.ndarray:
        return X

    def _names(self) -> list[str]:
        return [f"sample_{k}" for k in range(self.window_shape_[1])]

"""Transformers for spectra and statistics that need no shaft speed."""

from numbers import Integral

import numpy as np

from skgearfault._compat import POSITIVE, Interval
from skgearfault.feature_extraction._base import WindowTransformer
from skgearfault.signal._spectra import log_spectrum
from skgearfault.signal._statistics import STATISTIC_NAMES, amplitude_spectrum, window_statistics


class LogSpectrumTransformer(WindowTransformer):
    """The `log_spectrum` of each channel: free of phase, gain and offset.

    ``segment``, ``floor`` and ``denoise`` are those of the function; ``n_jobs`` counts threads.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(5, 2, 2048))
    >>> LogSpectrumTransformer().fit_transform(X).shape
    (5, 512)
    """

    _parameter_constraints = {
        **WindowTransformer._parameter_constraints,
        "segment": [Interval(Integral, 2, None, closed="left")],
        "floor": [POSITIVE],
        "denoise": ["boolean"],
    }

    def __init__(
        self,
        segment: int = 512,
        *,
        floor: float = 1e-9,
        denoise: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.segment = segment
        self.floor = floor
        self.denoise = denoise
        self.n_jobs = n_jobs

    def _features(self, X: np.ndarray) -> np.ndarray:
        return log_spectrum(X, self.segment, floor=self.floor, denoise=self.denoise)

    def _names(self) -> list[str]:
        return [f"log_power_{k + 1}" for k in range(min(self.segment, self.window_shape_[1]) // 2)]


class FFTTransformer(WindowTransformer):
    """The `amplitude_spectrum` of each channel, with ``n_times // 2`` bins."""

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def _features(self, X: np.ndarray) -> np.ndarray:
        return amplitude_spectrum(X)[1]

    def _names(self) -> list[str]:
        return [f"amplitude_{k}" for k in range(self.window_shape_[1] // 2)]


class StatisticsTransformer(WindowTransformer):
    """The 23 `window_statistics` of each channel. ``fs`` only scales the last three."""

    _parameter_constraints = {**WindowTransformer._parameter_constraints, "fs": [POSITIVE]}

    def __init__(self, fs: float = 1.0, *, n_jobs: int | None = None) -> None:
        self.fs = fs
        self.n_jobs = n_jobs

    def _features(self, X: np.ndarray) -> np.ndarray:
        return window_statistics(X, self.fs)

    def _names(self) -> list[str]:
        return list(STATISTIC_NAMES)


class WaveformTransformer(WindowTransformer):
    """The samples themselves, with the channels side by side: the SDAE-KELM study's input."""

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def _features(self, X: np.ndarray) -> np.ndarray:
        return X

    def _names(self) -> list[str]:
        return [f"sample_{k}" for k in range(self.window_shape_[1])]

from ._entropy import multiscale_permutation_entropy, permutation_entropy
from ._envelope import envelope, envelope_spectrum, impulsive_band, spectral_kurtosis
from ._indicators import AverageParts, gear_indicators, split_average
from ._lmd import Decomposition, lmd, rlmd
from ._orders import angular_resample, order_spectrum, synchronous_average
from ._spectra import log_spectrum
from ._speed import refine_speed, tachometer_speed
from ._statistics import STATISTIC_NAMES, add_noise, amplitude_spectrum, window_statistics
from ._wavelet import wavelet_image

__all__ = [
    "STATISTIC_NAMES",
    "AverageParts",
    "Decomposition",
    "add_noise",
    "amplitude_spectrum",
    "angular_resample",
    "envelope",
    "envelope_spectrum",
    "gear_indicators",
    "impulsive_band",
    "lmd",
    "log_spectrum",
    "multiscale_permutation_entropy",
    "order_spectrum",
    "permutation_entropy",
    "refine_speed",
    "rlmd",
    "spectral_kurtosis",
    "split_average",
    "synchronous_average",
    "tachometer_speed",
    "wavelet_image",
    "window_statistics",
]

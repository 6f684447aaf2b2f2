from ._agreement import ordinal_agreement
from ._detector._evidence import FaultEvidence, fault_evidence
from ._emd import intrinsic_modes
from ._entropy import multiscale_permutation_entropy, permutation_entropy
from ._envelope import envelope, envelope_spectrum, impulsive_band, spectral_kurtosis
from ._indicators import INDICATOR_NAMES, AverageParts, gear_indicators, split_average
from ._lmd import Decomposition, lmd, rlmd
from ._modulation import modulation_features, slope_persistence
from ._orders import angular_resample, order_spectrum, synchronous_average
from ._readings import strongest_lines, velocity_rms
from ._sensor import change_rate, sensor_status
from ._spectra import log_spectrum, power_spectrum
from ._speed import refine_speed, tachometer_speed
from ._statistics import (
    STATISTIC_NAMES,
    add_noise,
    amplitude_spectrum,
    center,
    standardize,
    window_statistics,
)
from ._wavelet import wavelet_image

__all__ = [
    "INDICATOR_NAMES",
    "STATISTIC_NAMES",
    "AverageParts",
    "Decomposition",
    "FaultEvidence",
    "add_noise",
    "amplitude_spectrum",
    "angular_resample",
    "center",
    "change_rate",
    "envelope",
    "envelope_spectrum",
    "fault_evidence",
    "gear_indicators",
    "impulsive_band",
    "intrinsic_modes",
    "lmd",
    "log_spectrum",
    "modulation_features",
    "multiscale_permutation_entropy",
    "order_spectrum",
    "ordinal_agreement",
    "permutation_entropy",
    "power_spectrum",
    "refine_speed",
    "rlmd",
    "sensor_status",
    "slope_persistence",
    "spectral_kurtosis",
    "split_average",
    "standardize",
    "strongest_lines",
    "synchronous_average",
    "tachometer_speed",
    "velocity_rms",
    "wavelet_image",
    "window_statistics",
]

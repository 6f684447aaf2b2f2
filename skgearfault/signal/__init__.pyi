from ._agreement import ordinal_agreement
from ._emd import intrinsic_modes
from ._entropy import (
    entropy_bits,
    list_scales,
    multiscale_permutation_entropy,
    permutation_entropy,
    samples_needed,
    warn_if_undersampled,
)
from ._envelope import envelope, envelope_spectrum, impulsive_band, spectral_kurtosis
from ._indicators import INDICATOR_NAMES, AverageParts, gear_indicators, split_average
from ._lmd import Decomposition, lmd, product_functions, rlmd
from ._modulation import modulation_features, slope_persistence
from ._orders import TRUSTED, angular_resample, order_spectrum, steady_speed, synchronous_average
from ._parts._evidence import FaultEvidence, fault_evidence
from ._readings import strongest_lines, velocity_rms
from ._sensor import change_rate, is_hiss, is_hum, limit_band, sensor_status
from ._spectra import (
    average_power,
    band_means,
    frames,
    hann,
    log_spectrum,
    power_spectrum,
    segment_spectra,
)
from ._speed import refine_speed, tachometer_speed
from ._speed_reading import looks_like_speed
from ._statistics import (
    STATISTIC_NAMES,
    add_noise,
    amplitude_spectrum,
    center,
    mean_product,
    ratio,
    standardize,
    window_statistics,
)
from ._wavelet import wavelet_image

__all__ = [
    "INDICATOR_NAMES",
    "STATISTIC_NAMES",
    "TRUSTED",
    "AverageParts",
    "Decomposition",
    "FaultEvidence",
    "add_noise",
    "amplitude_spectrum",
    "angular_resample",
    "average_power",
    "band_means",
    "center",
    "change_rate",
    "entropy_bits",
    "envelope",
    "envelope_spectrum",
    "fault_evidence",
    "frames",
    "gear_indicators",
    "hann",
    "impulsive_band",
    "intrinsic_modes",
    "is_hiss",
    "is_hum",
    "limit_band",
    "list_scales",
    "lmd",
    "log_spectrum",
    "looks_like_speed",
    "mean_product",
    "modulation_features",
    "multiscale_permutation_entropy",
    "order_spectrum",
    "ordinal_agreement",
    "permutation_entropy",
    "power_spectrum",
    "product_functions",
    "ratio",
    "refine_speed",
    "rlmd",
    "samples_needed",
    "segment_spectra",
    "sensor_status",
    "slope_persistence",
    "spectral_kurtosis",
    "split_average",
    "standardize",
    "steady_speed",
    "strongest_lines",
    "synchronous_average",
    "tachometer_speed",
    "velocity_rms",
    "warn_if_undersampled",
    "wavelet_image",
    "window_statistics",
]

from ._augmenter import NoiseAugmenter
from ._base import WindowTransformer
from ._cnn import WaveletCNNTransformer
from ._discriminant import DiscriminantTransformer, SeparationScaler
from ._entropy import EMDPermEntropyTransformer, RLMDPermEntropyTransformer
from ._fault_evidence import FaultEvidenceTransformer
from ._gear import (
    EnvelopeOrderSpectrumTransformer,
    GearIndicatorTransformer,
    OrderSpectrumTransformer,
)
from ._pca import CappedPCA
from ._sdae import SDAETransformer
from ._spectra import (
    FFTTransformer,
    LogSpectrumTransformer,
    StatisticsTransformer,
    WaveformTransformer,
)
from ._view_catalogue import View
from ._views import ViewTransformer
from ._window_spectra import WindowSpectra

__all__ = [
    "CappedPCA",
    "DiscriminantTransformer",
    "EMDPermEntropyTransformer",
    "EnvelopeOrderSpectrumTransformer",
    "FFTTransformer",
    "FaultEvidenceTransformer",
    "GearIndicatorTransformer",
    "LogSpectrumTransformer",
    "NoiseAugmenter",
    "OrderSpectrumTransformer",
    "RLMDPermEntropyTransformer",
    "SDAETransformer",
    "SeparationScaler",
    "StatisticsTransformer",
    "View",
    "ViewTransformer",
    "WaveformTransformer",
    "WaveletCNNTransformer",
    "WindowSpectra",
    "WindowTransformer",
]

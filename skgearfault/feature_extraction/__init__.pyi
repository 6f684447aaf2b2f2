from ._base import WindowTransformer
from ._cnn import WaveletCNNTransformer
from ._entropy import EMDPermEntropyTransformer, RLMDPermEntropyTransformer
from ._gear import (
    EnvelopeOrderSpectrumTransformer,
    GearIndicatorTransformer,
    OrderSpectrumTransformer,
)
from ._sdae import SDAETransformer
from ._spectra import (
    FFTTransformer,
    LogSpectrumTransformer,
    StatisticsTransformer,
    WaveformTransformer,
)

__all__ = [
    "EMDPermEntropyTransformer",
    "EnvelopeOrderSpectrumTransformer",
    "FFTTransformer",
    "GearIndicatorTransformer",
    "LogSpectrumTransformer",
    "OrderSpectrumTransformer",
    "RLMDPermEntropyTransformer",
    "SDAETransformer",
    "StatisticsTransformer",
    "WaveformTransformer",
    "WaveletCNNTransformer",
    "WindowTransformer",
]

from ._elm import ELMClassifier
from ._kelm import KELMClassifier
from ._kelm_cv import KELMClassifierCV
from ._pnn import PNNClassifier

__all__ = [
    "ELMClassifier",
    "KELMClassifier",
    "KELMClassifierCV",
    "PNNClassifier",
]

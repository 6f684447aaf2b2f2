from . import classification, datasets, feature_extraction, io, kinematics, model_selection, optimize, signal
from .classification import ELMClassifier, KELMClassifier, KELMClassifierCV, PNNClassifier
from .feature_extraction import RLMDPermEntropyTransformer, SDAETransformer
from .model_selection import SAPSOSearchCV, SSASearchCV

__all__ = ['ELMClassifier', 'KELMClassifier', 'KELMClassifierCV', 'PNNClassifier', 'RLMDPermEntropyTransformer', 'SAPSOSearchCV', 'SDAETransformer', 'SSASearchCV', 'classification', 'datasets', 'feature_extraction', 'io', 'kinematics', 'model_selection', 'optimize', 'signal']

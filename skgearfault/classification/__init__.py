"""Classifiers of feature rows."""

from skgearfault.classification._elm import ELMClassifier
from skgearfault.classification._kelm import KELMClassifier
from skgearfault.classification._kelm_cv import KELMClassifierCV
from skgearfault.classification._pnn import PNNClassifier

__all__ = ["ELMClassifier", "KELMClassifier", "KELMClassifierCV", "PNNClassifier"]

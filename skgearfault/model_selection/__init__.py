"""Swarm searchers, and a splitter that keeps recordings apart."""

from skgearfault.model_selection._search import SwarmSearchCV
from skgearfault.model_selection._searchers import (
    PSOSearchCV,
    PublishedSSASearchCV,
    QPSOSearchCV,
    SAPSOSearchCV,
    SSASearchCV,
)
from skgearfault.model_selection._split import (
    ConditionSplit,
    RecordingKFold,
    SharedRecordingWarning,
)

__all__ = [
    "ConditionSplit",
    "PSOSearchCV",
    "PublishedSSASearchCV",
    "QPSOSearchCV",
    "RecordingKFold",
    "SAPSOSearchCV",
    "SSASearchCV",
    "SharedRecordingWarning",
    "SwarmSearchCV",
]

from ._classifier import GearFaultClassifier
from ._evaluation import Evaluation, cross_evaluate, fit_with_groups, score_predictions
from ._evidence import Evidence
from ._model import Model
from ._verdict import Verdict, judge

__all__ = [
    "Evaluation",
    "Evidence",
    "GearFaultClassifier",
    "Model",
    "Verdict",
    "cross_evaluate",
    "fit_with_groups",
    "judge",
    "score_predictions",
]

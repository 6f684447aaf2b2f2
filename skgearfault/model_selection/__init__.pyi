from ._compare import PairedTest, compare, paired_test, rank_evaluations
from ._conditions import ConditionSplit
from ._cross_evaluate import cross_evaluate
from ._evaluation import Evaluation
from ._needs import fit_with_groups, select_input, takes_speed_channel
from ._scores import score_predictions
from ._search import SwarmSearchCV
from ._searchers import PSOSearchCV, PublishedSSASearchCV, QPSOSearchCV, SAPSOSearchCV, SSASearchCV
from ._split import RecordingKFold, SharedRecordingWarning

__all__ = [
    "ConditionSplit",
    "Evaluation",
    "PSOSearchCV",
    "PairedTest",
    "PublishedSSASearchCV",
    "QPSOSearchCV",
    "RecordingKFold",
    "SAPSOSearchCV",
    "SSASearchCV",
    "SharedRecordingWarning",
    "SwarmSearchCV",
    "compare",
    "cross_evaluate",
    "fit_with_groups",
    "paired_test",
    "rank_evaluations",
    "score_predictions",
    "select_input",
    "takes_speed_channel",
]

from ._baseline import Baseline
from ._change import Change
from ._model import Model
from ._route import RouteEntry
from ._trend import Trend, TrendPoint
from ._verdict import Evidence, Verdict

__all__ = [
    "Baseline",
    "Change",
    "Evidence",
    "Model",
    "RouteEntry",
    "Trend",
    "TrendPoint",
    "Verdict",
]

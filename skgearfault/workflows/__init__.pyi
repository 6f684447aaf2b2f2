from ._baseline import baseline
from ._demo import Demo, demo
from ._diagnose import diagnose
from ._evaluate import evaluate
from ._inspect import Inspection, inspect
from ._route import route
from ._train import train
from ._trend import trend

__all__ = [
    "Demo",
    "Inspection",
    "baseline",
    "demo",
    "diagnose",
    "evaluate",
    "inspect",
    "route",
    "train",
    "trend",
]

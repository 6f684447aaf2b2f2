from ._demo import demo
from ._diagnose import diagnose
from ._evaluate import evaluate
from ._inspect import Inspection, inspect
from ._train import train

__all__ = ["Inspection", "demo", "diagnose", "evaluate", "inspect", "train"]

"""Format 1, a skops archive with one more member that describes it, as today's `Model`."""

from types import SimpleNamespace
from typing import Any

from sklearn.base import BaseEstimator

from skgearfault.datasets import Wiring
from skgearfault.io import Channel
from skgearfault.model_selection import Evaluation
from skgearfault.persistence import _format2, _skops
from skgearfault.persistence._build import build
from skgearfault.persistence._format1_classifier import convert
from skgearfault.persistence._format1_model import Format1Model
from skgearfault.persistence._tags import find_tag
from skgearfault.verdicts import Model

# Their attributes are read as plain data, and converted.
_REBUILT = ("GearFaultClassifier", "ViewModel", "Familiarity")


def migrate(content: bytes, description: dict[str, Any]) -> Model:
    """The model in a whole format-1 file, whose description has been read."""
    fitted = _skops.load(content, (), lambda n: SimpleNamespace if n in _REBUILT else find_tag(n))
    wiring, held_out = description["wiring"], description["held_out"]
    wiring |= {
        "channels": list(map(_selector, wiring["channels"])),
        "tacho": _selector(wiring["tacho"]),
    }
    held_out["recording_interval"] = tuple(held_out["recording_interval"])
    same = ("method", "fs", "window", "healthy", "never_hiss", "gear_orders")
    return Format1Model(
        **{name: description[name] for name in same},
        wiring=Wiring(**wiring),
        held_out=Evaluation(**held_out),
        **_upgrade(fitted),
    )


def _upgrade(item: Any) -> Any:
    if type(item) in (list, tuple):
        return type(item)(map(_upgrade, item))
    if type(item) is dict:
        return {name: _upgrade(value) for name, value in item.items()}
    if isinstance(item, SimpleNamespace):
        state = _upgrade(vars(item))
        return convert(state) if "view_weights_" in state else state
    if isinstance(item, BaseEstimator):
        _, state = _format2.upgrade(type(item).__name__, _upgrade(item.__getstate__()))
        return build(type(item), state)
    return item


def _selector(stored: Any) -> Any:
    return Channel(*stored) if isinstance(stored, list) else stored

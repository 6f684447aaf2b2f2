"""The object that an encoded tree stands for."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context

from skgearfault.persistence import _format2, _format3
from skgearfault.persistence._build import build
from skgearfault.persistence._tags import resolve


@dataclass(frozen=True)
class Decoder:
    """Builds only tagged classes, scikit-learn's estimators and what is named in ``trusted``."""

    read_array: Callable[[int], np.ndarray]
    foreign: Sequence[Any]
    trusted: Collection[str]
    format_version: int

    def decode(self, node: Any) -> Any:
        match node:
            case list():
                return [self.decode(part) for part in node]
            case {"dict": items}:
                return {name: self.decode(value) for name, value in items.items()}
            case {"array": number}:
                return self.read_array(number)
            case {"object": name, "state": state}:
                state = self.decode({"dict": state})
                if self.format_version == 2:
                    name, state = _format2.upgrade(name, state)
                if self.format_version <= 3:
                    state = _format3.upgrade(name, state)
                item = build(resolve(name, self.trusted), state)
                _request_metadata(item, node.get("requests", {}))
                return item
            case {"name": name}:
                return resolve(name, self.trusted)
            case {"foreign": number}:
                return self.foreign[number]
            case {"objects": items, "shape": shape}:
                return np.fromiter(self.decode(items), object, len(items)).reshape(shape)
            case {"frame": columns, "index": index}:
                return pd.DataFrame(self.decode(columns), self.decode(index))
            case dict():
                ((kind, content),) = node.items()
                return _SIMPLE[kind](self.decode(content))
        return node


def _request_metadata(item: Any, requests: dict[str, dict[str, Any]]) -> None:
    for method, wanted in requests.items():
        with config_context(enable_metadata_routing=True):
            getattr(item, f"set_{method}_request")(**wanted)


def _distribution(parts: list[Any]) -> Any:
    from scipy import stats

    name, args, kwds = parts
    family = getattr(stats, name)
    if not (name == "rv_discrete" or isinstance(family, stats.rv_continuous | stats.rv_discrete)):
        raise KeyError(name)
    return family(*args, **kwds)


_SIMPLE: dict[str, Callable[[Any], Any]] = {
    "float": float,
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "pairs": dict,
    "scalar": lambda array: array[()],
    "masked": lambda parts: np.ma.MaskedArray(*parts),
    "series": lambda parts: pd.Series(parts[0], parts[1], name=parts[2]),
    "distribution": _distribution,
}

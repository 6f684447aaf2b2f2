"""The object that an encoded tree stands for."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, is_dataclass
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context

from skgearfault.persistence import _format2
from skgearfault.persistence._tags import find_tag, resolve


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
                    state = _format2.upgrade(name, state)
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


def build(cls: Any, state: dict[str, Any]) -> Any:
    """An instance with this state. Parameters added since it was stored take their defaults."""
    if is_dataclass(cls) or issubclass(cls, tuple):
        return cls(**state)  # type: ignore[operator]
    if find_tag(cls.__name__) is cls:
        parameters = signature(cls).parameters.values()
        state = {p.name: p.default for p in parameters if p.default is not p.empty} | state
    item = cls.__new__(cls)
    getattr(item, "__setstate__", vars(item).update)(state)
    if state.get("scorer_", True) is None:
        from sklearn.metrics import check_scoring

        scoring = getattr(item.scoring, "final_scorer", item.scoring)
        item.scorer_ = check_scoring(item.estimator, scoring)
    return item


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

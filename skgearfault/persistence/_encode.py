"""An object as a tree of JSON values, beside its arrays.

A list, string, finite number, truth value or None stands for itself. Anything else is a JSON
object whose first key says what it is.
"""

import math
from dataclasses import fields, is_dataclass
from inspect import isclass, isfunction
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from skgearfault._compat import METADATA_REQUEST
from skgearfault.persistence._tags import find_tag, is_plain, name_of, needs_trust


class Encoder:
    """Gathers the ``arrays``, the ``foreign`` objects and the ``names`` of what it encodes."""

    def __init__(self) -> None:
        self.arrays: dict[int, tuple[int, np.ndarray]] = {}  # by identity, so each is stored once
        self.foreign: list[Any] = []
        self.names: set[str] = set()

    def encode(self, item: Any) -> Any:
        kind = type(item)
        if item is None or kind in (bool, int, str):
            return item
        if kind is float:
            return item if math.isfinite(item) else {"float": repr(item)}
        if kind is list:
            return [self.encode(part) for part in item]
        if kind in (tuple, set, frozenset):
            return {kind.__name__: self.encode(list(item))}
        if kind is dict:
            if all(type(key) is str for key in item):
                return {"dict": self._values(item)}
            return {"pairs": self.encode(list(map(list, item.items())))}
        if isinstance(item, np.ndarray | np.generic):
            return self._array(item)
        if kind is pd.DataFrame:
            columns = {name: item[name].to_numpy() for name in item}
            return {"frame": self.encode(columns), "index": self.encode(item.index.to_numpy())}
        if kind is pd.Series:
            return {"series": self.encode([item.to_numpy(), item.index.to_numpy(), item.name])}
        return self._object(item)

    def _values(self, items: dict[str, Any]) -> dict[str, Any]:
        return {name: self.encode(value) for name, value in items.items()}

    def _array(self, item: Any) -> dict[str, Any]:
        if isinstance(item, np.generic):
            return {"scalar": self._array(np.asarray(item))}
        if isinstance(item, np.ma.MaskedArray):
            return {"masked": self.encode([item.data, np.ma.getmaskarray(item)])}
        if item.dtype == object:
            return {"objects": self.encode(item.ravel().tolist()), "shape": list(item.shape)}
        return {"array": self.arrays.setdefault(id(item), (len(self.arrays), item))[0]}

    def _object(self, item: Any) -> dict[str, Any]:
        kind = type(item)
        if isfunction(item) or (isclass(item) and find_tag(item.__name__) is item):
            self.names.add(name := name_of(item))
            return {"name": name}
        if (distribution := _distribution(item)) is not None:
            return {"distribution": self.encode(distribution)}
        name = name_of(kind)
        # The private classes of scikit-learn are left to skops, which knows which are safe.
        private = name.startswith("sklearn.") and needs_trust(name)
        if "." not in name or (is_plain(kind) and not private):
            self.names.add(name)
            state = _state(item)
            requests = _requests(item, state.pop(METADATA_REQUEST, None))
            node = {"object": name, "state": self._values(state)}
            return node | {"requests": requests} if requests else node
        self.foreign.append(item)
        return {"foreign": len(self.foreign) - 1}


def _distribution(item: Any) -> list[Any] | None:
    """The name and arguments that make a frozen distribution of SciPy's, if this is one."""
    family = getattr(item, "dist", item)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        return None
    if hasattr(item, "xk"):
        return ["rv_discrete", (), {"values": (item.xk, item.pk)}]
    own = family is not item and type(getattr(stats, family.name, None)) is type(family)
    return [family.name, item.args, item.kwds] if own else None


def _requests(item: Any, stored: Any) -> dict[str, dict[str, Any]]:
    """The arguments of each ``set_..._request`` that decided something."""
    found = {}
    for method, request in vars(stored).items() if stored is not None else ():
        if hasattr(item, f"set_{method}_request"):
            found[method] = {k: v for k, v in request.requests.items() if v is not None}
    return {method: wanted for method, wanted in found.items() if wanted}


def _state(item: Any) -> dict[str, Any]:
    if is_dataclass(item):
        return {field.name: getattr(item, field.name) for field in fields(item) if field.init}
    if isinstance(item, tuple):
        return item._asdict()  # type: ignore[attr-defined]
    state = dict(item.__getstate__() or {})
    if {"scorer_", "scoring", "estimator"} <= state.keys():
        state["scorer_"] = None  # private to scikit-learn, and made again from `scoring`
    return state

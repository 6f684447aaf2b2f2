"""An instance from its stored state."""

from dataclasses import is_dataclass
from inspect import signature
from typing import Any

from skgearfault.persistence._tags import find_tag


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

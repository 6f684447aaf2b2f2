"""A normal of its own for each stated mode, so that a loud one hides nothing in a quiet one."""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any

import numpy as np
from sklearn.base import clone

from skgearfault.datasets import WindowSet
from skgearfault.diagnosis import HealthMonitor
from skgearfault.verdicts._conditions import plain_cell

FEWEST_RECORDINGS = 3
MOST_MODES = 12  # any further ones are judged by the monitor of all


def name_mode(columns: Iterable[str], row: Mapping[str, Any]) -> str:
    """A recording's conditions in words, or "". A monitor follows speed by itself."""
    cells = {column: plain_cell(row.get(column)) for column in sorted(columns)}
    stated = [
        f"{k} {value}" for k, value in cells.items() if value is not None and "speed" not in k
    ]
    return ", ".join(stated)


def learn_modes(
    old: Mapping[str, HealthMonitor],
    whole: HealthMonitor,
    X: np.ndarray,
    data: WindowSet,
    recordings: Mapping[str, np.ndarray],
    columns: Iterable[str],
    first: bool,
) -> dict[str, HealthMonitor]:
    """``old`` with these recordings learned. ``X`` holds their windows, which ``whole`` knows."""
    names = [name_mode(columns, data.conditions.iloc[rows[0]]) for rows in recordings.values()]
    counts = [len(rows) for rows in recordings.values()]
    of_window, groups = np.repeat(names, counts), np.repeat(np.arange(len(names)), counts)
    modes = dict(old)
    for name in filter(None, dict.fromkeys(names)):
        own = of_window == name
        if name in modes:
            modes[name] = copy(modes[name]).partial_fit(X[own], groups=groups[own])
        elif first and own.all():
            modes[name] = whole
        elif names.count(name) >= FEWEST_RECORDINGS and len(modes) < MOST_MODES:
            modes[name] = clone(whole).fit(X[own], groups=groups[own])
    return modes

"""The operating conditions that a baseline covers."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from skgearfault.diagnosis._speeds import OUTSIDE, speed_novelty

# By name alone: a counter, or a note of the fault, would put every later recording outside.
OPERATING = re.compile(
    r"(.*[\W_])?(speed|load|torque|power|current|pressure|flow|feed|throttle|duty|mode|direction)"
    r"([\W_].*)?"
)
MARGIN = 0.05  # of a numeric condition's largest value


def choose_conditions(table: pd.DataFrame, named: Sequence[str] | None) -> list[str]:
    """The columns of an index that say how the machine was run."""
    if named is None:
        return [column for column in table if OPERATING.fullmatch(str(column).casefold())]
    chosen = [name.strip().casefold() for name in ([named] if isinstance(named, str) else named)]
    if missing := [name for name in chosen if name not in table]:
        raise ValueError(
            f"The index has no column {missing[0]!r}. Choose conditions from: "
            f"{', '.join(map(str, table)) or 'none'}."
        )
    return chosen


def plain_cell(value: Any) -> float | str | None:
    """A cell as a number where it is one, else as text; None if it is empty."""
    text = "" if pd.isna(value) else str(value).strip().casefold()
    try:
        return float(text)
    except ValueError:
        return text or None


def note_conditions(seen: Mapping[str, list[Any]], table: pd.DataFrame) -> dict[str, list[Any]]:
    """Each column of ``seen``, with the values in ``table`` added; of numbers, only the range."""
    merged = {}
    for column, old in seen.items():
        values = {*old, *map(plain_cell, table[column].unique() if column in table else ())}
        numbers = [value for value in values if isinstance(value, Real)]
        ends = sorted({min(numbers), max(numbers)}) if numbers else []
        merged[column] = ends + sorted(value for value in values if isinstance(value, str))
    return merged


def find_outside(
    rpms: Sequence[float], seen: Mapping[str, list[Any]], rpm: float | None, row: Mapping[str, Any]
) -> dict[str, str]:
    """A sentence for "speed", and for each other condition, that lies outside what was seen."""
    found = {}
    if rpm is not None and len(rpms) and speed_novelty(rpms, rpm) > OUTSIDE:
        found["speed"] = f"Its speed, {rpm:.0f} rpm, is outside {_describe_speeds(rpms, rpm)}."
    for column, values in seen.items():
        value = plain_cell(row.get(column))
        if value is None or value in values or not values or column in found:
            continue
        numbers = [number for number in values if not isinstance(number, str)]
        if isinstance(value, float) and numbers:
            margin = MARGIN * max(map(abs, numbers))
            if numbers[0] - margin <= value <= numbers[-1] + margin:
                continue
        known = [_span(numbers[0], numbers[-1])] if numbers else []
        known += values[len(numbers) :]
        shown = value if isinstance(value, str) else f"{value:g}"
        found[column] = f"Its {column}, {shown}, is outside the baseline's {', '.join(known)}."
    return found


def _describe_speeds(rpms: Sequence[float], rpm: float) -> str:
    if min(rpms) < rpm < max(rpms):
        nearest = min(rpms, key=lambda learned: abs(np.log(learned / rpm)))
        return f"those of the baseline, whose nearest is {nearest:.0f} rpm"
    return f"the baseline's {_span(round(min(rpms)), round(max(rpms)))} rpm"


def _span(low: float, high: float) -> str:
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"

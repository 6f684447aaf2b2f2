"""Bare arrays, whose orientation and time axis must be worked out."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from skgearfault._limits import MAX_CHANNELS, MAX_MATLAB_ITEMS
from skgearfault.exceptions import LimitError, RecordingError
from skgearfault.io._cells import to_number, unit_in_name
from skgearfault.io._rates import RATE_NAME, Rate
from skgearfault.io._recording import Trace, check_size
from skgearfault.io._tables import AXIS_NAME, UNIT_NAME, from_frame
from skgearfault.io._time_axis import PULSE_NAME, SPEED_NAME, apply_axes, is_time, separate_time

SHORTEST_SIGNAL = 32  # shorter arrays are settings
_NAMES_NAME = re.compile(r"(?i)axes|columns|channels|(channel_?)?names")
_SCALE_NAME = re.compile(r"(?i)scal(e|ing)_?(factor)?|gain|sensitivity")
_SETTINGS = re.compile(r"(?i)meta|head|info|config|setting")
_NO_NAME = re.compile(r"(?i)^(data|values?|x|arr_\d+)$")

Variable: TypeAlias = np.ndarray | pd.DataFrame | list[str] | None


def name_by_table(traces: list[Trace]) -> list[Trace]:
    """Where a file has several tables, each channel's name starts with its table's."""
    several = len({trace.table for trace in traces}) > 1
    return [replace(t, name=f"{t.table}.{t.name}") for t in traces] if several else traces


def split_matrix(array: np.ndarray, name: str = "") -> list[Trace]:
    """The channels of a vector or matrix, whose longer axis is time."""
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiu":
        raise RecordingError(
            f"It holds {array.dtype} of shape {array.shape}, but a recording is real numbers, "
            "shaped samples by channels."
        )
    rows = np.atleast_2d(array.T if len(array) >= array.shape[-1] else array)
    if len(rows) > MAX_CHANNELS:
        fault = RecordingError(f"It has {len(rows)} channels; the limit is {MAX_CHANNELS}.")
        return [Trace(name, rows[0], table=name, fault=fault)]
    traces = [Trace("", row.astype(float), table=name) for row in rows]
    numbers = {id(trace.values): k for k, trace in enumerate(traces, 1)}
    return [
        replace(t, name=f"{name}:{numbers[id(t.values)]}" if name and len(rows) > 1 else name)
        for t in (separate_time(traces, "sample {}".format) if len(rows) > 1 else traces)
    ]


def read_npy(path: Path, stated_hz: float | None) -> list[Trace]:
    """The channels of a NumPy file, which is never unpickled."""
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    check_size(array.shape)
    return split_matrix(np.squeeze(array))


def collect(variables: Iterable[tuple[str, Variable]], stated_hz: float | None) -> list[Trace]:
    """The long arrays among variables with dotted names, timed and described by the others."""
    signals: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    for count, (name, value) in enumerate(variables):
        if count > 2 * MAX_MATLAB_ITEMS:
            raise LimitError(f"It holds more than the limit of {MAX_MATLAB_ITEMS} variables.")
        if isinstance(value, pd.DataFrame) or _is_signal(name, value):
            signals[name] = value
        elif value is not None:
            settings[name] = value
    traces, clocks = [], []
    for name, value in signals.items():
        rates = [_as_rate(key, settings[key]) for key in _nearest(settings, RATE_NAME, name)]
        parent, _, leaf = name.rpartition(".")
        if isinstance(value, pd.DataFrame):
            found = from_frame(value, stated_hz or next((rate.hz for rate in rates), None))
            found = [replace(trace, table=name) for trace in found]
        else:
            named = not _NO_NAME.match(leaf) or SPEED_NAME.search(parent)
            clock = Trace(leaf if named else "", 1.0 * value) if value.ndim == 1 else None
            if clock and is_time(clock, True) and not PULSE_NAME.search(leaf):
                clocks.append((name, clock))
                continue
            found = split_matrix(value, name)
        traces += [replace(t, rates=(*t.rates, *rates)) for t in _describe(found, settings, name)]
    lengths = {len(t.values): t.table for t in traces if not PULSE_NAME.search(t.name)}
    for k, trace in enumerate(traces):
        if PULSE_NAME.search(trace.name):  # it belongs to the signal that is as long
            trace.table = lengths.get(len(trace.values), trace.table)
        for name, clock in clocks:
            if len(clock.values) == len(trace.values):
                (traces[k],) = apply_axes([clock], [traces[k]], f"sample {{}} of {name}".format)
    return traces


def _is_signal(name: str, value: Variable) -> bool:
    if not isinstance(value, np.ndarray) or value.ndim not in (1, 2) or name == "index":
        return False
    is_pulses = PULSE_NAME.search(name) and value.size > 4 and np.all(np.diff(value) > 0)
    return bool(max(value.shape) >= SHORTEST_SIGNAL or is_pulses)


def _nearest(settings: dict[str, Any], pattern: re.Pattern[str], signal: str) -> list[str]:
    """A setting speaks for the struct that it stands in; the nearest ones win."""
    parents = {k: k.rpartition(".")[0] for k in settings if pattern.fullmatch(k.split(".")[-1])}
    own = {k: p for k, p in parents.items() if not p or f"{signal}.".startswith(f"{p}.")}
    # One in a struct of settings speaks for all, but one beside another signal does not.
    own = own or {k: p for k, p in parents.items() if pattern is RATE_NAME or _SETTINGS.search(p)}
    return [key for key, parent in own.items() if len(parent) == max(map(len, own.values()))]


def _as_rate(name: str, value: np.ndarray | list[str]) -> Rate:
    numbers = {to_number(re.sub(r"(?i) ?hz$", "", str(item))) for item in np.ravel(value)}
    if len(numbers) != 1 or (hz := numbers.pop()) is None:
        return Rate(None, f"{name} is not understood.")
    return Rate(None, f"{name} may be in kHz.") if 0 < hz < 100 else Rate(hz, f"variable {name}")


def _describe(traces: list[Trace], settings: dict[str, Any], name: str) -> list[Trace]:
    """With the names and units that stand beside them. Axes of one sensor share a table."""

    def words(pattern: re.Pattern[str]) -> list[str]:
        found = [settings[key] for key in _nearest(settings, pattern, name)]
        return found[0] if len(found) == 1 and isinstance(found[0], list) else []

    names, units = words(_NAMES_NAME), words(UNIT_NAME)
    if any(np.any(settings[key] != 1) for key in _nearest(settings, _SCALE_NAME, name)):
        units = []  # which may hold before or after the scale
    for k, trace in enumerate(traces):
        trace.table = AXIS_NAME.sub("*", name)
        if len(traces) > 1 and len(names) == len(traces):
            trace.name = names[k]
        if len(set(units)) == 1 or len(units) == len(traces):
            trace.unit = trace.unit or units[min(k, len(units) - 1)]
        trace.unit = trace.unit or unit_in_name(trace.name)
    return traces

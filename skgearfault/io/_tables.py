"""From the columns of a table to its channels, whichever way the table is laid out."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skgearfault._limits import MAX_CHANNELS
from skgearfault._validation import import_extra
from skgearfault.exceptions import LimitError, RateError, RecordingError
from skgearfault.io._cells import natural_order, unit_in_name
from skgearfault.io._rates import RATE_NAME, Rate
from skgearfault.io._recording import Trace, check_size
from skgearfault.io._time_axis import TIME_NAME, Place, is_time, seconds_per_unit, separate_time

KEY_NAME = re.compile(r"(?i)\W*(ch|chan|channel|axis|sensor|direction|tag)[ _]?(id|name|no)?\W*")
AXIS_NAME = re.compile(
    r"(?<![A-Za-z])(?i:(a|acc|accel)?[xyz]|ch(annel)?[ _]?\d+|axial|radial|tangential|horizontal"
    r"|vertical)(?![a-z])|(?<=[a-z])[XYZ]$"
)
UNIT_NAME = re.compile(r"(?i)units?")
SHORTEST_BLOCK = 16  # fewer numbers in a row are channels
USUAL_UNITS = (1, 1e-3, 1e-6, 1e-9)  # of time, in seconds
MOST_LABELS = 64
SLOWEST_HZ = 100  # rows that come more slowly are no samples of vibration

Key = tuple[Trace, Any]
Rows = np.ndarray | slice


def read_parquet(path: Path, stated_hz: float | None) -> list[Trace]:
    """The channels of a Parquet table."""
    with path.open("rb") as file:
        stored = import_extra("pyarrow.parquet", "formats").ParquetFile(file)
        groups = map(stored.metadata.row_group, range(stored.num_row_groups))
        counts = (group.column(k).num_values for group in groups for k in range(group.num_columns))
        check_size([sum(counts)])
        return from_frame(stored.read().to_pandas(), stated_hz)


def from_frame(frame: pd.DataFrame, stated_hz: float | None) -> list[Trace]:
    """The channels of a table whose columns have types. A cell may hold a block of samples."""
    if not isinstance(frame.index, pd.RangeIndex):
        frame = frame.reset_index()
    columns, blocks = [], []
    for name, cells in frame.items():
        if len(cells) and isinstance(cells.iloc[0], list | np.ndarray):
            blocks.append((str(name), np.array(cells.tolist(), float)))
        else:
            columns.append(_typed_column(str(name), cells))
    if not blocks:
        return arrange(columns, "row {}".format, stated_hz)
    columns, rates = _take_rate(columns)
    hz, traces = stated_hz or next((rate.hz for rate in rates), None), []
    for label, rows in _groups(_find_keys(columns)).items():
        stamps = (replace(c, values=c.values[rows]) for c in columns if TIME_NAME.search(c.name))
        own = next(stamps, None)
        found = [_join_rows(name, samples[rows], own, hz) for name, samples in blocks]
        traces += _describe(found, label, columns, rows, rates)
    return traces


def _typed_column(name: str, cells: pd.Series) -> Trace:
    if cells.dtype.kind == "O":  # text, which may spell numbers or times
        numbers = pd.to_numeric(cells.astype(object), errors="coerce")
        if numbers.notna().mean() > 0.5:
            cells = numbers
        elif TIME_NAME.search(name):
            cells = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce")
    if cells.dtype.kind in "Mm":
        return Trace("time", (cells - cells.min()).dt.total_seconds().to_numpy(), "s")
    if cells.dtype.kind not in "fiu":
        codes, labels = pd.factorize(cells.astype(str), use_na_sentinel=False)
        return Trace(name, codes, labels=[str(label) for label in labels])
    if cells.dtype.kind in "iu" and TIME_NAME.search(name):
        cells = cells - cells.min()  # nanoseconds since 1970 have more digits than a float
    values = cells.to_numpy(float, na_value=np.nan)
    return Trace(name, values, unit_in_name(name), is_sparse=np.isnan(values).mean() >= 0.5)


def arrange(columns: list[Trace], place: Place, stated_hz: float | None) -> list[Trace]:
    """A column for each channel, a row for each block of one, or a row for each reading of any."""
    columns, rates = _take_rate(columns)
    hz = stated_hz or next((rate.hz for rate in rates), None)
    keys = _find_keys(columns)
    numeric = [c for c in columns if c.labels is None and not any(c is key for key, _ in keys)]
    if keys:  # a setting that stands in every row is no channel
        varied = [c for c in numeric if np.ptp(c.values) != 0 or is_time(c, False)]
        numeric = varied if any(not is_time(c, False) for c in varied) else numeric
    traces = []
    for label, rows in _groups(keys).items():
        own = [replace(column, values=column.values[rows]) for column in numeric]
        found = _channels(own, partial(_place_among, place, rows), hz)
        traces += _describe(found, label, columns, rows, rates)
    return traces


def _channels(columns: list[Trace], place: Place, hz: float | None) -> list[Trace]:
    if (joined := _as_blocks(columns, hz)) is not None:
        return [joined]
    if len(columns) > MAX_CHANNELS + 4:
        raise LimitError(
            f"It has {len(columns)} columns, and the limit is {MAX_CHANNELS} channels."
        )
    return separate_time(columns, place)


def _place_among(place: Place, rows: Rows, k: int) -> str:
    return place(k if isinstance(rows, slice) else rows[k])


def _take_rate(columns: list[Trace]) -> tuple[list[Trace], tuple[Rate, ...]]:
    """The other columns, and the rate of any that repeats it in every row."""
    others, rates = [], []
    for column in columns:
        values = column.values
        if column.labels is None and RATE_NAME.fullmatch(column.name) and np.ptp(values) == 0:
            rates.append(Rate(float(values[0]), f"the column {column.name!r}"))
        else:
            others.append(column)
    return others, (*rates,)


def _describe(
    traces: list[Trace], label: str, columns: list[Trace], rows: Rows, rates: tuple[Rate, ...]
) -> list[Trace]:
    """The channels of some rows, with their label. A column of units speaks for a lone one."""
    unit = ""
    for column in columns:
        if column.labels and UNIT_NAME.fullmatch(column.name) and len(traces) == 1:
            if np.ptp(codes := column.values[rows]):
                raise RecordingError(f"The column {column.name!r} gives one channel several units.")
            unit = column.labels[int(codes[0])]
    for trace in traces:
        if label:
            trace.name = label if len(traces) == 1 else f"{label}.{trace.name}"
        trace.unit = unit or trace.unit or unit_in_name(label)
        trace.rates += rates
    return traces


def _groups(keys: list[Key]) -> dict[str, Rows]:
    """The rows of each combination of labels, as they first appear; without keys, all rows."""
    if not keys:
        return {"": slice(None)}
    table = pd.DataFrame({k: labels for k, (_, labels) in enumerate(keys)})
    groups = sorted(table.groupby(list(table), observed=True).indices.values(), key=min)
    return {".".join(table.iloc[rows[0]]): rows for rows in groups}


def _find_keys(columns: list[Trace]) -> list[Key]:
    """The columns that say which channel a row belongs to, each with every row's label."""
    times = [c for c in columns[:8] if c.labels is None and TIME_NAME.search(c.name)]
    n_values = sum(column.labels is None for column in columns) - len(times)
    keys = []
    for column in columns[:8] + [c for c in columns[8:] if c.labels is not None]:
        is_number = column.labels is None
        if is_number and (n_values < 2 or np.any(column.values[:64] % 1 != 0)):
            continue
        if UNIT_NAME.fullmatch(column.name) or TIME_NAME.search(column.name):
            continue
        if is_number and not KEY_NAME.fullmatch(column.name) and not _has_repeats(times):
            continue
        codes, seen = pd.factorize(column.values, use_na_sentinel=False)
        if not 1 < len(seen) <= MOST_LABELS or (is_number and len(seen) > len(codes) / 4):
            continue
        names = [column.labels[int(k)] if column.labels else f"{column.name} {k:g}" for k in seen]
        if KEY_NAME.fullmatch(column.name) or _splits_channels(codes, names, times, is_number):
            keys.append((column, pd.Categorical.from_codes(codes, names)))
    return keys


def _has_repeats(times: list[Trace]) -> bool:
    return any(np.any(np.diff(column.values) <= 0) for column in times)


def _splits_channels(
    codes: np.ndarray, names: list[str], times: list[Trace], is_number: bool
) -> bool:
    """Whether labels under any heading are channels', and not states or a signal's own values."""
    if not is_number and all(map(AXIS_NAME.search, names)):
        return True
    count = len(names)
    if count > len(codes) / 4:
        return False
    takes_turns = np.array_equal(codes[count:], codes[:-count])
    in_runs = np.count_nonzero(np.diff(codes)) == count - 1 and not np.ptp(np.bincount(codes))
    starts = np.unique(codes, return_index=True)[1]
    together = bool(times) and all(np.ptp(column.values[starts]) == 0 for column in times)
    return (together and (takes_turns or in_runs)) if is_number else (together or takes_turns)


def _as_blocks(numeric: list[Trace], stated_hz: float | None) -> Trace | None:
    """One channel, if each row is a block of its samples; None if the columns are channels."""
    if len(numeric) <= SHORTEST_BLOCK:
        return None
    # Samples are numbered, or have no names. Settings may stand between them and the time.
    stem = re.sub(r"\d+", "", numeric[len(numeric) // 2].name)
    samples = [column for column in numeric if re.sub(r"\d+", "", column.name) == stem]
    stamps = next((column for column in numeric if TIME_NAME.search(column.name)), None)
    first = numeric[0].values
    if stamps is None and len(first) > 1 and np.all(np.diff(first) > 0):
        stamps = numeric[0]
    samples = sorted((c for c in samples if c is not stamps), key=lambda c: natural_order(c.name))
    if len(samples) < SHORTEST_BLOCK or (stamps and not np.isfinite(stamps.values).all()):
        return None
    rates = numeric[-1].rates
    stated_hz = stated_hz or next((rate.hz for rate in rates if rate.hz), None)
    may_be_channels = len(samples) <= min(MAX_CHANNELS, 4 * len(first))
    if may_be_channels and not (stamps and _too_slow_for_samples(stamps, len(samples), stated_hz)):
        return None
    rows = np.column_stack([column.values for column in samples])
    joined = _join_rows("", rows, stamps, stated_hz)
    damage = next((column.damage for column in samples if column.damage), "")
    return replace(joined, unit=samples[0].unit, rates=rates, damage=damage, notes=samples[0].notes)


def _too_slow_for_samples(stamps: Trace, width: int, hz: float | None) -> bool:
    """Whether rows with these times cannot each be one sample of many channels."""
    if hz and (_follow_on(stamps, width, hz) or _follow_on(stamps, 1, hz)):
        return _follow_on(stamps, width, hz)
    step = np.ptp(stamps.values) / (len(stamps.values) - 1)
    since_1970 = (unit for unit in USUAL_UNITS if 1e9 < stamps.values[0] * unit < 4e9)
    return bool(step * (seconds_per_unit(stamps) or next(since_1970, 0)) > 1 / SLOWEST_HZ)


def _follow_on(stamps: Trace, width: int, hz: float) -> bool:
    """Whether each row begins where the last one ended, in the stated unit of time or any usual."""
    elapsed, stated = stamps.values - stamps.values[0], seconds_per_unit(stamps)
    allowed = min(0.2 + 1e-3 * len(elapsed), 0.6)  # in blocks, for jitter and drift
    return any(
        np.ptp(elapsed * seconds * hz / width - np.arange(len(elapsed))) < allowed
        for seconds in ([stated] if stated else USUAL_UNITS)
    )


def _join_rows(name: str, rows: np.ndarray, stamps: Trace | None, hz: float | None) -> Trace:
    n_rows, width = rows.shape
    if n_rows > 1 and not (stamps and hz and _follow_on(stamps, width, hz)):
        doubt = f"Each of its {n_rows} rows of {width} samples may be a snapshot of its own"
        if stamps and not hz:
            raise RateError(
                f"{doubt}. Give the rate with --fs, which shows whether they follow on."
            )
        why = f"at {hz:g} Hz their times do not follow on" if stamps else "they have no times"
        raise RecordingError(
            f"{doubt}: {why}. Save each snapshot as a file, or put one sample on each line."
        )
    return Trace(name, rows.ravel(), unit_in_name(name))

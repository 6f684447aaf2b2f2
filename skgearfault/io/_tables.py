"""From the columns of a table to its channels, whichever way the table is laid out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from skgearfault._limits import MAX_CHANNELS
from skgearfault._validation import import_extra
from skgearfault.exceptions import LimitError, RateError, RecordingError
from skgearfault.io._cells import natural_order, unit_in_name
from skgearfault.io._recording import Trace, check_size
from skgearfault.io._time_axis import TIME_NAME, Place, is_time, seconds_per_unit, separate_time

KEY_NAME = re.compile(r"(?i)\W*(ch|chan|channel|axis|sensor|direction|tag)[ _]?(id|name|no)?\W*")
UNIT_NAME = re.compile(r"(?i)units?")
SHORTEST_BLOCK = 16  # fewer numbers in a row are channels
USUAL_UNITS = (1, 1e-3, 1e-6, 1e-9)  # of time, in seconds
SLOWEST_HZ = 100  # rows that come more slowly are no samples of vibration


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
    stamps = next((column for column in columns if is_time(column, False)), None)
    return [_join_rows(name, rows, stamps, stated_hz) for name, rows in blocks]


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
    if (joined := _as_blocks(columns, stated_hz)) is not None:
        return [joined]
    if len(columns) > MAX_CHANNELS + 4:
        raise LimitError(
            f"It has {len(columns)} columns, and the limit is {MAX_CHANNELS} channels."
        )
    keys = [key for column in columns if (key := _as_key(column, columns))]
    names = {key.name for key in keys}
    numeric = [c for c in columns if c.labels is None and not (c.name and c.name in names)]
    units = [c for c in columns if c.labels is not None and UNIT_NAME.fullmatch(c.name)]
    if not keys:
        return _with_unit(separate_time(numeric, place), units, slice(None))
    traces = []
    for rows in _groups(keys):
        label = ".".join(_label(key, rows[0]) for key in keys)
        own = [replace(column, values=column.values[rows]) for column in numeric]
        found = separate_time(own, lambda k, rows=rows: place(rows[k]))  # type: ignore[misc]
        for trace in _with_unit(found, units, rows):
            name = label if len(found) == 1 else f"{label}.{trace.name}"
            traces.append(replace(trace, name=name, unit=trace.unit or unit_in_name(name)))
    return traces


def _label(column: Trace, row: int) -> str:
    assert column.labels is not None
    return column.labels[int(column.values[row])]


def _groups(keys: Sequence[Trace]) -> list[np.ndarray]:
    """The rows of each combination of keys, as they first appear."""
    table = pd.DataFrame(dict(enumerate(key.values for key in keys)))
    return sorted(table.groupby(list(table)).indices.values(), key=lambda rows: rows[0])


def _with_unit(traces: list[Trace], units: list[Trace], rows: np.ndarray | slice) -> list[Trace]:
    """A column of units speaks for a lone column of values."""
    if len(traces) != 1 or not units or not len(codes := units[0].values[rows]):
        return traces
    if np.ptp(codes):
        raise RecordingError(f"The column {units[0].name!r} gives one channel several units.")
    return [replace(traces[0], unit=_label(replace(units[0], values=codes), 0))]


def _as_key(column: Trace, columns: list[Trace]) -> Trace | None:
    """The column with its labels, if it says which channel each row belongs to."""
    named = KEY_NAME.fullmatch(column.name)
    if (column.labels is None and not named) or UNIT_NAME.fullmatch(column.name):
        return None
    codes, seen = pd.factorize(column.values, use_na_sentinel=False)
    if not 1 < len(seen) <= min(MAX_CHANNELS, len(codes) / 4):
        return None
    if column.labels is None:
        others = [c for c in columns if c.labels is None and not is_time(c, False)]
        if len(others) < 2 or len(seen) > 64 or np.any(seen % 1):
            return None  # the signal itself
        column = replace(column, values=codes, labels=[f"{column.name} {k:g}" for k in seen])
    takes_turns = np.array_equal(codes[len(seen) :], codes[: -len(seen)])
    # Under any name, a column is a key if its groups run through the same times.
    stamps = (c.values for c in columns if c.labels is None and is_time(_first(c, codes), False))
    simultaneous = any(np.ptp(pd.Series(times).groupby(codes).first()) == 0 for times in stamps)
    return column if named or takes_turns or simultaneous else None


def _first(column: Trace, codes: np.ndarray) -> Trace:
    return replace(column, values=column.values[codes == 0])


def _as_blocks(columns: list[Trace], stated_hz: float | None) -> Trace | None:
    """One channel, if each row is a block of its samples; None if the columns are channels."""
    numeric = [column for column in columns if column.labels is None]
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

"""Delimited text, and workbooks by way of it."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from skgearfault._limits import MAX_CHANNELS, MAX_HEADER_LINES
from skgearfault._validation import check_archive_size
from skgearfault.io._arrays import check_size
from skgearfault.io._layout import (
    CLOCK,
    WHITESPACE,
    Layout,
    find_layout,
    kinds_of,
    split_line,
    to_number,
)
from skgearfault.io._recording import Trace
from skgearfault.io._time_axis import separate_time, unwrap_clock

Opener = Callable[[], BinaryIO]
LONGEST_LINE = 2**16


def read_text(path: Path) -> list[Trace]:
    """The channels of a delimited text file."""
    return _read_table(lambda: path.open("rb"))


def read_workbook(path: Path) -> list[Trace]:
    """The channels of each sheet that holds a table of numbers."""
    import openpyxl

    check_archive_size(path)
    traces = []
    with path.open("rb") as file:
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            text, n_numeric = io.StringIO(), 0
            writer = csv.writer(text, delimiter="\t", lineterminator="\n")
            for row in sheet.iter_rows(values_only=True):
                writer.writerow(" ".join(v.split()) if isinstance(v, str) else v for v in row)
                n_numeric += any(re.fullmatch(r"[-+\d.,eE]+", str(value)) for value in row)
            if n_numeric >= 16:  # fewer make a sheet of notes
                content = text.getvalue().encode()
                for trace in _read_table(lambda content=content: io.BytesIO(content)):  # type: ignore[misc]
                    trace.table = sheet.title
                    traces.append(trace)
    if len({trace.table for trace in traces}) > 1:
        for trace in traces:
            trace.name = f"{trace.table}.{trace.name}"
    return traces


def _lines(opener: Opener) -> Iterator[str]:
    with io.TextIOWrapper(opener(), encoding="utf-8-sig", errors="replace") as text:
        for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE), ""), 1):
            if "\0" in line:
                raise ValueError(
                    f"Line {number} holds zero bytes: it is damaged, or neither UTF-8 text nor a "
                    "known format. If it is text, save it as UTF-8."
                )
            if len(line) == LONGEST_LINE:
                raise ValueError(f"Line {number} is too long. Put one sample on each line.")
            yield line.rstrip("\n")


def _read_table(opener: Opener) -> list[Trace]:
    layout = find_layout(head := _read_head(opener))
    used = [i for i, kind in enumerate(layout.kinds) if kind in "nc"]
    if len(used) > MAX_CHANNELS + 4:
        raise ValueError(
            f"It has {len(used)} columns, and the limit is {MAX_CHANNELS} channels. "
            "Put one sample on each line."
        )
    with opener() as file:  # the number of rows, judged by the length of the first ones
        n_rows = file.seek(0, io.SEEK_END) // (1 + max(map(len, head[layout.first_line :])))
    check_size((n_rows, len(used)))
    columns = _parse_quickly(opener, layout)
    if columns is None:
        columns = _parse_carefully(opener, layout)
    _check_last_line(opener, layout)
    traces, units = [], []
    for i, values in zip(used, columns, strict=True):
        clock = layout.kinds[i] == "c"
        name, unit = ("time", "s") if clock else (layout.names[i], layout.units[i])
        traces.append(Trace(name, _to_seconds(values) if clock else values, layout.rates))
        units.append(unit)

    def place(row: int) -> str:
        return f"line {next(islice(_data_rows(opener, layout), row, None))[0]}"

    return separate_time(traces, units, place)


def _read_head(opener: Opener) -> list[str]:
    """The lines down to where the table has clearly begun."""
    head, run = [], 0
    for line in islice(_lines(opener), MAX_HEADER_LINES + 48):
        head.append(line)
        if line.strip(' \t,;|"'):
            run = run + 1 if re.match(r'[\s",;|]*[+\-−.]?\d', line) else 0
        if run == 48:
            break
    return head


def _parse_quickly(opener: Opener, layout: Layout) -> list[np.ndarray] | None:
    """The columns, or None if anything is irregular."""
    numeric = [i for i, kind in enumerate(layout.kinds) if kind == "n"]
    try:
        with (
            io.TextIOWrapper(opener(), encoding="utf-8-sig", errors="replace") as text,
            warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning),
        ):
            for _ in range(layout.first_line):
                text.readline()
            table = pd.read_csv(
                _NoZeroBytes(text),
                sep=r"\s+" if layout.separator == WHITESPACE else layout.separator,
                decimal=layout.decimal,
                header=None,
                keep_default_na=False,
                na_values=[""],
                skipinitialspace=True,
            )
    except ValueError:
        return None
    if table.shape[1] < len(layout.kinds) or any(table[i].dtype.kind not in "fi" for i in numeric):
        return None
    used = [i for i, kind in enumerate(layout.kinds) if kind in "nc"]
    empty = [i for i in table if i >= len(layout.kinds) or layout.kinds[i] == "-"]
    columns = [table[i].to_numpy(np.float64 if i in numeric else object) for i in used]
    sound = all(np.isfinite(c.sum()) if c.dtype != object else _all_clocks(c) for c in columns)
    return columns if sound and all(table[i].isna().all() for i in empty) else None


class _NoZeroBytes(io.TextIOBase):
    """pandas ends a cell at a zero byte, which would pass a damaged number as a shorter one."""

    def __init__(self, text: io.TextIOBase) -> None:
        self.text = text

    def read(self, size: int | None = -1) -> str:
        return self.text.read(size).replace("\0", "?")


def _all_clocks(cells: np.ndarray) -> bool:
    pattern = re.compile(CLOCK)
    return all(isinstance(cell, str) and pattern.search(cell) for cell in cells)


def _data_rows(opener: Opener, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """Line number and cells of every row of the table that is not empty."""
    for number, line in islice(enumerate(_lines(opener), 1), layout.first_line, None):
        # A lone "" is how a missing value in a single column is written.
        if cells := split_line(line, layout.separator) or [""] * (line == '""'):
            yield number, cells


def _parse_carefully(opener: Opener, layout: Layout) -> list[np.ndarray]:
    """Read line by line, passing over empty rows and naming the first fault."""
    used = [i for i, kind in enumerate(layout.kinds) if kind in "nc"]
    columns: list[list[float | str]] = [[] for _ in used]
    for number, cells in _data_rows(opener, layout):
        kinds = kinds_of(cells, layout.decimal)
        for i, column in zip(used, columns, strict=True):
            if i >= len(cells):
                raise ValueError(
                    f"Line {number} has {len(cells)} of {len(layout.kinds)} columns. "
                    "Is the file truncated, or a value missing?"
                )
            value = to_number(cells[i]) if kinds[i] == "n" else cells[i]
            if kinds[i] != layout.kinds[i] or (kinds[i] == "n" and not np.isfinite(value)):
                expected = "a time" if layout.kinds[i] == "c" else "a finite number"
                raise ValueError(
                    f"Line {number}, column {i + 1} holds {cells[i][:40]!r} where {expected} "
                    "belongs. Repair that line."
                )
            column.append(value)
        if any(k == "n" and i not in used for i, k in enumerate(kinds)):
            raise ValueError(
                f"Line {number} has more numbers than the {len(used)} of the lines around it."
            )
    return [np.array(column) for column in columns]


def _check_last_line(opener: Opener, layout: Layout) -> None:
    """Refuse a file that stops inside its last number, where fixed decimals reveal that."""
    with opener() as file:
        file.seek(max(0, file.seek(0, io.SEEK_END) - 2**13))
        *lines, last = file.read().decode(errors="replace").split("\n")
    if len(lines) < 12 or not last[-1:].strip(" \r\t,;|"):
        return
    pattern = re.compile(rf"(?:{re.escape(layout.decimal)}(\d*(?:[eE][+-]?\d*)?))?\s*$")
    ends = [
        (split_line(line.strip("\r"), layout.separator) or [""])[-1] for line in [*lines[1:], last]
    ]
    *usual, final = (len(match[1] or "") for end in ends if (match := pattern.search(end)))
    if len(set(usual)) == 1 and final < usual[0]:
        raise ValueError(
            f"Line {sum(1 for _ in _lines(opener))} is cut short: the file is truncated."
        )


def _to_seconds(stamps: np.ndarray) -> np.ndarray:
    """Only the time of day matters, so the spelling of the date does not."""
    parts = pd.Series(stamps, dtype=str).str.replace(",", ".").str.extract(CLOCK)
    return unwrap_clock(parts.to_numpy(np.float64) @ [3600.0, 60.0, 1.0])

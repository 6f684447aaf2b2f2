"""Delimited text, and workbooks by way of it."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from skgearfault._encoding import find_encoding
from skgearfault._limits import MAX_CHANNELS, MAX_HEADER_LINES
from skgearfault.exceptions import RecordingError
from skgearfault.io._arrays import name_by_table
from skgearfault.io._cells import BARE_CLOCK, CLOCK, WHITESPACE, split_line
from skgearfault.io._labview import labview_layout
from skgearfault.io._layout import Layout, find_layout, is_footer
from skgearfault.io._recording import Trace, check_size
from skgearfault.io._tables import AXIS_NAME, KEY_NAME, arrange
from skgearfault.io._time_axis import unwrap_clock

Opener = Callable[[], TextIO]
LONGEST_LINE = 2**22
LONGEST_HEAD = 2**19  # characters, past which three rows of the table are enough
PIECE = 2**21  # characters parsed at once, so that a blemish slows only its own piece


def stream_text(
    path: Path, block_s: float | None, stated_hz: float | None, likely_fs: float
) -> Iterator[list[Trace]]:
    """The channels of a delimited text file, in blocks of at least ``block_s``."""
    with path.open("rb") as file:
        encoding = find_encoding(file.read(2**15).rstrip(bytes(range(128, 256))))
    opener = partial(path.open, encoding=encoding, errors="replace")
    return _Table(opener, path.stat().st_size, stated_hz).blocks(block_s, likely_fs)


def read_workbook(path: Path, stated_hz: float | None) -> list[Trace]:
    """The channels of each sheet that holds a table of numbers."""
    import openpyxl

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
                table = _Table(
                    partial(io.StringIO, text.getvalue()), text.tell(), stated_hz, is_sheet=True
                )
                traces += [replace(t, table=sheet.title) for t in next(table.blocks(None, 1))]
    return name_by_table(traces)


class _Table:
    """Rows are parsed into arrays whose last column is the line number."""

    def __init__(
        self, opener: Opener, size: int, stated_hz: float | None, is_sheet: bool = False
    ) -> None:
        self.opener, self.is_sheet, self.notes = opener, is_sheet, list[str]()
        self.damage: dict[int, str] = {}  # the first in each column
        head = self._read_head()
        is_labview = "".join(head[:1]).startswith("LabVIEW Measurement")
        self.layout: Layout = (labview_layout if is_labview else find_layout)(head)
        self.stated_hz = stated_hz
        self.labels: dict[int, dict[str, int]] = {i: {} for i in _label_columns(self.layout)}
        self.used = [i for i, kind in enumerate(self.layout.kinds) if kind in "nc"]
        first_row = split_line("".join(head[self.layout.first_line :][:1]), self.layout.separator)
        self.is_long = (
            bool(self.layout.alternating)
            or any(map(KEY_NAME.fullmatch, self.layout.names))
            or any(AXIS_NAME.search(cell) for i, cell in enumerate(first_row) if i in self.labels)
        )
        self.least_rows = size // (2 + max(map(len, head[self.layout.first_line :]), default=0))

    def _read_head(self) -> list[str]:
        """The lines down to where the table has clearly begun."""
        head, run = list[str](), 0
        with self.opener() as text:
            size = 0
            while run < (48 if size < LONGEST_HEAD else 3) and len(head) < MAX_HEADER_LINES + 48:
                if not (line := text.readline(LONGEST_LINE)):
                    break
                head.append(line.rstrip("\n").lstrip("\ufeff"))
                size += len(line)
                if "\0" in line:
                    raise RecordingError(
                        f"Line {len(head)} holds zero bytes: it is damaged, or neither text nor a "
                        "known format. If it is text, save it as UTF-8."
                    )
                if len(line) == LONGEST_LINE or size > 8 * LONGEST_LINE:
                    raise RecordingError(
                        f"Line {len(head)} is too long. Put one sample on each line."
                    )
                if line.strip(' \t,;|"\n'):
                    run = run + 1 if re.match(r'[\s",;|]*[+\-−.]?\d', line) else 0
        return head

    def blocks(self, block_s: float | None, likely_fs: float) -> Iterator[list[Trace]]:
        """A block starts a row early, so that a gap in time between two is found."""
        if self.is_long or len(self.used) > MAX_CHANNELS:
            block_s = None  # its channels may come one after another
        check_size((0 if block_s else self.least_rows, len(self.used)))
        held, size, overlap = list[np.ndarray](), 0, 0
        for piece in self._pieces():
            held.append(piece)
            if block_s and not size and len(piece):
                rates = [rate.hz for t in self._traces(piece, 0) for rate in t.rates if rate.hz]
                size = max(2, int(block_s * max(rates, default=likely_fs)))
            while size and sum(map(len, held)) >= 2 * size + overlap:
                rows = np.concatenate(held) if len(held) > 1 else held[0]
                yield self._traces(rows[: size + overlap], overlap)
                held, overlap = [rows[size + overlap - 1 :]], 1
        rows, held = np.concatenate(held), []
        yield self._traces(rows, overlap) if len(rows) else []

    def _traces(self, rows: np.ndarray, overlap: int) -> list[Trace]:
        layout, numbers, columns = self.layout, rows[:, -1], []
        for i, values in zip(self.used, rows.T, strict=False):
            column = Trace(layout.names[i], values, layout.units[i], layout.rates[i])
            if layout.kinds[i] == "c":  # only the time of day matters, and hours may be missing
                period = 3600.0 if values.max() < 3600 else 43_200.0
                column = Trace("time", unwrap_clock(values, period), "s")
            column.damage, column.notes = self.damage.get(i, ""), self.notes
            column.is_sparse = bool(column.name) and np.isnan(values).mean() >= 0.5
            columns.append(column)
        for k, (i, labels) in enumerate(self.labels.items(), len(self.used)):
            columns.append(Trace(layout.names[i], rows[:, k], labels=list(labels)))
        with np.errstate(invalid="ignore", over="ignore"):
            traces = arrange(columns, lambda row: f"line {numbers[row]:.0f}", self.stated_hz)
        # A row may hold many samples.
        return [replace(t, values=t.values[overlap * len(t.values) // len(rows) :]) for t in traces]

    def _explain(self, line: str, number: int, i: int) -> str:
        cells, place = split_line(line, self.layout.separator), f"Line {number}"
        if i >= len(cells):
            return f"{place} has no value in column {i + 1}. Is the file truncated?"
        expected = "a time" if self.layout.kinds[i] == "c" else "a plain, finite number"
        return f"{place}, column {i + 1} holds {cells[i][:40]!r} where {expected} belongs."

    def _pieces(self) -> Iterator[np.ndarray]:
        with self.opener() as file:
            for _ in range(number := self.layout.first_line):
                file.readline()
            pieces = iter(lambda: file.read(PIECE) + file.readline(LONGEST_LINE), "")
            text = next(pieces, "").lstrip("\ufeff")
            for following in pieces:
                if len(following) < PIECE:  # the last, in which a footer must lie whole
                    text += following
                    break
                yield self._parse(text, number)
                number, text = number + text.count("\n"), following
            yield self._parse(self._trim_end(text, number), number)

    def _trim_end(self, text: str, number: int) -> str:
        """Drop a footer. Refuse a cut within the last number, where fixed decimals reveal it."""
        layout, lines = self.layout, text.rsplit("\n", 64)
        rows = [split_line(line, layout.separator) for line in lines[len(lines) > 64 :]]
        if len(rows) > 12 and lines[-1][-1:].isdigit() and len(rows[-1]) == len(rows[-2]):
            mark = re.escape(layout.decimal)
            *usual, last = (len(re.sub(rf"^[^{mark}]*", "", "".join(row[-1:]))) for row in rows)
            if len(set(usual)) == 1 and last < usual[0]:
                number += text.count("\n") + 1
                raise RecordingError(f"Line {number} is cut short: the file is truncated.")
        footer = ""
        while rows and (not (row := rows.pop()) or is_footer(row, layout)):
            footer = f"{lines.pop()} {footer}"
        if re.search(r"\w", footer):
            self.notes.append(f"{footer.strip()[:40]!r}, below the data, is passed over.")
        return "\n".join(lines) + "\n"

    def _parse(self, text: str, number: int) -> np.ndarray:
        """The rows of whole lines after line ``number``. Missing values are NaN, bad ones inf."""
        layout, width = self.layout, len(self.layout.kinds)
        # pandas ends a cell at a zero byte, which would pass a damaged number as a shorter one.
        text = text.replace("\0", "?").replace("−", "-").replace("\xa0", " ")
        text = layout.repeats.sub("", text) if layout.repeats and "*" in text else text
        content = f"{layout.separator.join(map(str, range(width + 1)))}\n{text}".encode()
        ends = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n"))
        try:
            table = pd.read_csv(
                io.BytesIO(content),
                sep=r"\s+" if layout.separator == WHITESPACE else layout.separator,
                decimal=layout.decimal,
                usecols=range(width + 1),
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            )
        except pd.errors.ParserError:
            table = pd.DataFrame()
        if len(table) != len(ends) - 1:
            odd = (k for k, line in enumerate(text.split("\n")) if line.count('"') % 2)
            raise RecordingError(
                f"Line {number + 1 + next(odd, len(table))} is endless, or opens a quotation mark "
                "that it does not close. Put one sample on each line."
            )
        rows = np.empty((len(table), len(self.used) + len(self.labels) + 1), order="F")
        columns = [cells for _, cells in table.items()]
        for k, i in enumerate(self.used):
            rows[:, k] = _to_floats(columns[i], layout.kinds[i], layout.decimal)
        for k, (i, known) in enumerate(self.labels.items(), len(self.used)):
            codes, seen = pd.factorize(columns[i].fillna(""))
            numbers = [known.setdefault(str(label).strip(), len(known)) for label in seen]
            rows[:, k] = np.take(numbers, codes)
        rows[:, -1] = number + 1 + np.arange(len(table))
        # A number too many shifts its row, which cannot happen in a sheet.
        for i in (i for i, kind in enumerate(layout.kinds + "-") if kind == "-"):
            extra = np.isfinite(_to_floats(table.iloc[:, i], "n", layout.decimal))
            if layout.repeats and i == 0:  # the key of a header line that is not as before
                extra = table.iloc[:, i].notna().to_numpy()
            if extra.any() and not self.is_sheet and i - 1 in [-1, *self.used]:
                raise RecordingError(
                    f"Line {rows[extra.argmax(), -1]:.0f} has more numbers than the "
                    f"{len(self.used)} of the lines around it."
                )
        # A lone "" is how a missing value in a single column is written.
        filled, filler = np.diff(ends) > 1, b" \t,;|\n" + b'"' * (width > 1)
        for k in np.flatnonzero(np.isnan(rows[:, : len(self.used)]).all(axis=1) & filled).tolist():
            filled[k] = bool(content[ends[k] : ends[k + 1]].strip(filler))
        for i, values in zip(self.used, rows.T, strict=False):
            if i not in self.damage and (bad := filled & ~np.isfinite(values)).any():
                k = int(bad.argmax())
                line = content[ends[k] + 1 : ends[k + 1]].decode()
                self.damage[i] = self._explain(line, number + 1 + k, i)
        return rows if filled.all() else rows.T.compress(filled, axis=1).T


def _label_columns(layout: Layout) -> list[int]:
    """Columns of text that may say whose reading a row is, or in what unit."""
    kinds, names = layout.kinds, layout.names
    long_or_wide = not 3 < kinds.count("n") <= MAX_CHANNELS
    return [
        i
        for i, kind in enumerate(kinds)
        if kind == "t" and (long_or_wide or i in layout.alternating or KEY_NAME.fullmatch(names[i]))
    ]


def _to_floats(cells: pd.Series, kind: str, decimal: str) -> np.ndarray:
    if kind == "c":
        cells, first = cells.astype(str), "".join(map(str, cells[:1]))
        if re.match(r"\d{4}-", first):  # ten times as fast as the general way
            iso = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
            if iso.notna().all():
                return (iso - iso.dt.normalize()).dt.total_seconds().to_numpy()
        cells = cells if ":" in first else cells.str.replace(*BARE_CLOCK, regex=True)
        parts = cells.str.extract(CLOCK)
        hours, fraction = parts[0].fillna("0"), "0." + parts[3].fillna("0").astype(str)
        columns = np.array([hours, parts[1], parts[2], fraction], dtype=np.float64)
        return np.array([3600.0, 60.0, 1.0, 1.0]) @ columns
    if cells.dtype.kind not in "fiu":
        text = cells.astype(str)
        text = text.str.translate(str.maketrans(",.", ".?")) if decimal == "," else text
        cells = pd.to_numeric(text, errors="coerce").fillna(np.inf).mask(cells.isna())
    return cells.to_numpy(np.float64)

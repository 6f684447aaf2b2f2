"""``index.csv``, as a spreadsheet saves it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product, zip_longest
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from skgearfault._encoding import find_encoding
from skgearfault._limits import MAX_INDEX_BYTES
from skgearfault._validation import check_positive, naming
from skgearfault.exceptions import DataSetError
from skgearfault.io._cells import (
    SEPARATORS,
    WHITESPACE,
    find_decimal_marks,
    find_grouped,
    parse_setting,
    split_line,
    to_number,
)

_SPELLINGS = {
    "file": r"file[ _]?(name)?",
    "label": r"label",
    "fs": r"(fs|sampl(e|ing)[ _]?rate)([ _]?[(\[]?hz[)\]]?)?",
    "rpm": r"rpm",
}
# The unit of each, and a value that none passes: 379.732 rpm cannot mean 379,732.
_SETTINGS = {"fs": ("hz", np.inf), "rpm": ("rpm", 100_000)}


def read_index(path: Path, required: Sequence[str] = ("file", "label")) -> pd.DataFrame:
    """An ``index.csv`` as a table with one row for each recording, indexed by line number.

    Column names are in lower case. ``fs`` and ``rpm`` are floats, NaN where empty; another
    column is numeric if all its cells are. Cells that differ only in letter case become one.

    Parameters
    ----------
    path : Path
        The file.
    required : sequence of str, default=("file", "label")
        Columns that must be filled. With none, a file without ``file`` gives an empty table.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> import tempfile
    >>> _ = (path := Path(tempfile.mkdtemp(), "index.csv")).write_text("File;RPM\\na.wav;1480,5")
    >>> read_index(path, required=["file"]).to_dict("records")
    [{'file': 'a.wav', 'rpm': 1480.5}]
    """
    with naming(path):
        if path.stat().st_size > MAX_INDEX_BYTES:
            raise DataSetError(f"It is larger than the limit of {MAX_INDEX_BYTES // 2**20} MiB.")
        encoding = find_encoding(path.read_bytes())
        text = path.read_text(encoding, "replace").lstrip("\ufeff")
        # Another script, read as Windows-1252, gives runs of accented letters.
        if re.search(r"[\0\ufffd]" + r"|[^ -~\s]{3}" * (encoding == "cp1252"), text):
            raise DataSetError('It is damaged, or in an unknown encoding. Save it as "CSV UTF-8".')
        lines, needed = text.split("\n"), {"file", *required}
        if not (header := _find_header(lines, needed)):
            if not required:
                return pd.DataFrame({"file": []})
            message = f"No line names the columns {' and '.join(map(repr, required))}."
            if partial := _find_header(lines, {"file"}):
                message += f" Its columns are: {', '.join(filter(None, partial[2]))}."
            if partial and "label" in required:
                message += " Choose one with --target, or learn healthy recordings with baseline."
            raise DataSetError(message)
        start, separator, names = header
        rows: dict[int, dict[str, str]] = {}
        for number, cells in _split_rows(lines, start, separator):
            named = {name for name, cell in zip(names, cells, strict=False) if cell}
            if any(cells) and (rows or named & {"file", "label"}):  # else a row of units
                with naming(f"line {number}"):
                    rows[number] = _read_row(names, cells, needed)
        if not rows:
            raise DataSetError("It lists no recordings.")
        table = pd.DataFrame.from_dict(rows, orient="index")
        for name in table.columns.intersection(list(_SETTINGS)):
            table[name] = _read_settings(name, table[name].to_dict())
    for name in table.columns.difference(["file", *_SETTINGS]):
        cells = table[name].tolist()
        numbers = [to_number(cell) for cell in cells]
        is_text = name in ("label", *required) or None in numbers or find_grouped(cells)
        table[name] = _unify(cells) if is_text else numbers
    return table


def _unify(cells: list[str]) -> list[str]:
    """Give cells that differ only in case, spacing, width or a full stop one spelling."""
    cells = [" ".join(normalize("NFC", cell).split()) for cell in cells]
    keys = {cell: normalize("NFKC", cell).casefold().rstrip(".") for cell in cells}
    spelling = {keys[cell]: cell for cell, _ in reversed(Counter(cells).most_common())}
    return [spelling[keys[cell]] for cell in cells]


def _find_header(lines: list[str], needed: set[str]) -> tuple[int, str, list[str]] | None:
    """The number of the line that names the columns, its separator, and those names."""
    for (number, line), separator in product(enumerate(lines[:100], 1), SEPARATORS):
        cells = [normalize("NFKC", cell).casefold() for cell in split_line(line, separator)]
        names = [next((k for k, v in _SPELLINGS.items() if re.fullmatch(v, c)), c) for c in cells]
        # A title such as "file and label of each run" is no header.
        below = split_line(next(filter(str.strip, lines[number : number + 8]), ""), separator)
        if needed <= set(names) and (separator != WHITESPACE or len(below) == len(names)):
            if twice := [name for name in names if name and names.count(name) > 1]:
                raise DataSetError(f"Line {number} names the column {twice[0]!r} twice.")
            return number, separator, names
    return None


def _split_rows(lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row below the header, with the line on which it starts."""
    body = [line.expandtabs(1).strip() if separator == WHITESPACE else line for line in lines]
    ended = [f"{line}\n" for line in [*body[start:], ""]]
    reader, number = csv.reader(ended, delimiter=separator, skipinitialspace=True), start + 1
    with suppress(csv.Error):
        for cells in reader:
            if reader.line_num < len(ended):
                yield number, [cell.replace("\n", " ").strip() for cell in cells]
                number = start + 1 + reader.line_num
    if number <= len(lines):
        raise DataSetError(f"A quotation mark opened on line {number} is never closed.")


def _read_row(names: list[str], cells: list[str], needed: set[str]) -> dict[str, str]:
    if any(cells[len(names) :]):
        raise DataSetError(
            f"It has more cells than the {len(names)} column names. "
            "Put quotes round a cell that holds the separator."
        )
    row = {name: cell for name, cell in zip_longest(names, cells, fillvalue="") if name}
    if empty := [name for name, cell in row.items() if name in needed and not cell]:
        raise DataSetError(f"Its {empty[0]} is empty.")
    return row


def _read_settings(name: str, cells: dict[Any, str]) -> list[float]:
    """The column of rates or of speeds, from its cells by line; NaN where one is empty."""
    unit, most = _SETTINGS[name]
    bare = {line: re.sub(rf"(?i)\s*{unit}$", "", cell) for line, cell in cells.items()}
    marks, values = find_decimal_marks(list(bare.values()), most), []
    for line, cell in bare.items():
        with naming(f"line {line}"), naming(name):
            value = parse_setting(cell, marks) if cells[line] else np.nan
            if cell and (value != 0 or name == "fs"):  # a stopped machine has 0 rpm
                check_positive(value, "It")
        values.append(value)
    return values

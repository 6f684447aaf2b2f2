"""Bytes to text, lines to cells, and cells to numbers."""

import csv
import re
from collections.abc import Collection
from functools import cache, lru_cache

from skgearfault.exceptions import RecordingError
from skgearfault.io._rates import seconds_in

WHITESPACE = " "
SEPARATORS = ("\t", ";", ",", "|", WHITESPACE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# Hours, minutes, seconds and their fraction. Without hours, only a fraction shows what is what.
CLOCK = r"(?:(\d+):|(?=\d+:\d\d[.,]\d))(\d+):(\d\d?)(?:[.,:](\d+))?"
_STAMP = re.compile(rf"\[?(?:[\w./, -]+[ T_])?{CLOCK} ?(?:[AaPp][Mm]|Z|UTC|[+-][\d:]+)?]?")
# Such as 10.00.00.040 and 20240201T100000.040, to be rewritten with colons.
BARE_CLOCK = (r"(?<!\d)(\d\d)[.-]?(\d\d)[.-]?(\d\d)(?=[.,]\d+Z?$)", r"\1:\2:\3")

_UNIT = re.compile(
    r"[mµμu]?[gv]|(?:[cmµμu]?m|in|ft)(?:/s.{0,5}|[ ·*]?s\^?(?:-\d|⁻.))?|ips|mils?|volts?|rpm|hz"
    r"|n\.?m?|k?pa|°[cf]|-",
    re.IGNORECASE,
)
# As the end of a name. "ms" alone is time, and a lone "v" or "m" may be a direction or a place.
_SUFFIXES = {
    r"m?g|mv|ips": "",
    r"m[_/]?p?s[_^]?2|m[_/]s[_/]s": "m/s^2",
    r"mm[_/]?p?s(ec)?": "mm/s",
    r"in[_/]s(ec)?": "in/s",
    r"[uµμ]m": "um",
}


def is_unit(text: str) -> bool:
    """Whether a cell is a unit and nothing more."""
    return bool(_UNIT.fullmatch(text) or seconds_in(text))


def unit_in_name(name: str) -> str:
    """The unit that ends a column's name, as in "x (g)" or "accel_x_g"; else ""."""
    if bracketed := re.search(r"[(\[（](.+)[)\]）]$", name):
        return bracketed[1] if is_unit(bracketed[1]) else ""
    for spellings, unit in _SUFFIXES.items():
        # "point_g" or "CH G" may be the seventh of its kind.
        if found := re.search(rf"(?i)(acc|vib|vel|disp|(^|[_ ])a?[xyz]).*[_ ]({spellings})$", name):
            return unit or found[3]
    return ""


@lru_cache(maxsize=1024)
def natural_order(name: str) -> str:
    """A key by which "2" sorts before "10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def split_line(line: str, separator: str) -> list[str]:
    """The stripped cells of a line, without the empty ones at its end."""
    if separator == WHITESPACE:
        line = line.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # an endless cell, which is text whatever it holds
        cells = [line]
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


@cache
def _number(decimal: str) -> re.Pattern[str]:
    whole = r"\d+\.?" if decimal == "." else r"\d+"
    digits = rf"(?:{whole}|\d*{re.escape(decimal)}\d+)(?:e[+-]?\d+)?"
    return re.compile(rf"[+\-−]?(?:{digits}|nan|inf(?:inity)?)", re.IGNORECASE | re.ASCII)


def kinds_of(cells: list[str], decimal: str) -> str:
    """A letter for each cell: number, clock time, text, or "-" for empty."""

    def kind(cell: str) -> str:
        if not cell or len(cell) > 100:
            return "t" if cell else "-"
        if _number(decimal).fullmatch(cell):
            return "n"
        stamp = cell if ":" in cell or to_number(cell) else re.sub(*BARE_CLOCK, cell)
        return "c" if ":" in stamp and _STAMP.fullmatch(stamp) else "t"

    return "".join(map(kind, cells))


def find_grouped(numbers: list[str]) -> str | None:
    """The first of numbers such as 1,234, or 1.234 beside 732, whose mark has two readings."""
    marked = [cell for cell in numbers if "." in cell or "," in cell]
    if not marked or not all(map(_GROUPED.fullmatch, marked)):
        return None
    is_doubtful = "," in marked[0] or any(re.fullmatch(r"-\d+|[1-9]\d\d", c) for c in numbers)
    return marked[0] if is_doubtful else None


def find_decimal_marks(cells: list[str], most: float) -> set[str]:
    """The marks that a column shows to be decimal, since thousands do not fit or pass ``most``."""
    marks = set()
    for cell in cells:
        if found := re.fullmatch(r"\d+([.,])\d+", cell):
            as_thousands = float(cell.replace(found[1], "")) if _GROUPED.fullmatch(cell) else None
            if as_thousands is None or as_thousands > most:
                marks.add(found[1])
    return marks


def parse_setting(text: str, decimal_marks: Collection[str] = ()) -> float:
    """A number as people type it, refusing spellings that have two readings."""
    bare = re.sub(r"(?<=\d)['’_\s](?=\d{3}(?!\d))", "", text.strip())
    if _GROUPED.fullmatch(bare):
        if bare[-4] in decimal_marks:
            return float(bare.replace(",", "."))
        raise RecordingError(
            f"{text!r} may be a decimal or hold a thousands separator. "
            "Write it without the separator, or with another number of decimals."
        )
    if grouped := re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?", bare):
        bare = bare.replace(grouped[1], "")
    if (number := to_number(bare)) is None:
        raise RecordingError(f"{text!r} is not a number.")
    return number


def to_number(cell: str) -> float | None:
    """The value of a plain number with either decimal mark."""
    cell = cell.replace(",", ".").replace("−", "-")
    return float(cell) if _number(".").fullmatch(cell) else None

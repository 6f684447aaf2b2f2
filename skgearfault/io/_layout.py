"""Working out, from the top of a delimited file, where its numbers are and how they are spelt."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache

WHITESPACE = " "
# (separator, decimal mark), the likelier first.
_DIALECTS = [(separator, mark) for mark in ".," for separator in ("\t", ";", ",", "|", WHITESPACE)]
CLOCK = r"(\d{1,2}):(\d\d):(\d\d(?:[.,]\d+)?)"
_RATE = re.compile(
    r"[\W_]*(?P<key>fs|sr|sampl(?:e|ing)[ _]?(?:rate|freq(?:uency)?)|采样(?:频)?率"
    r"|(?P<step>delta_x|dt|sampl(?:e|ing)[ _]?(?:interval|period)))"
    r"[ _(\[]*(?P<before>[a-zµ/]*)[)\]]?[\s:：=,;\"]+(?P<value>\d(?:[\d.,']*\d)?(?:e[+-]?\d+)?)"
    r"[\s,;\"]*(?P<after>[a-zµ/]*)",
    re.IGNORECASE,
)
_RATE_UNITS = {"": 1, "hz": 1, "khz": 1e3, "s/s": 1, "sps": 1, "ks/s": 1e3}
_STEP_UNITS = {"": 1, "s": 1, "sec": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6}
_UNIT_CELL = re.compile(r"[(\[].*[)\]]|[mµu]?[sgv]|secs?|mm?/s.{0,3}|volts?|rpm|hz|n\.?m|-|", re.I)


@dataclass(frozen=True)
class Layout:
    """``kinds`` has a letter for each column: number, clock time, text, or "-" for empty."""

    separator: str
    decimal: str
    kinds: str
    first_line: int  # counted from 0
    names: list[str]
    units: list[str]
    rates: dict[str, float]


def split_line(line: str, separator: str) -> list[str]:
    """The stripped cells of a line, without the empty ones at its end."""
    if separator == WHITESPACE:
        line = line.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # an endless cell, which is text whatever it holds
        cells = [line]
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


@cache
def _number(decimal: str) -> re.Pattern[str]:
    mark = re.escape(decimal)
    whole = r"\d+\.?" if decimal == "." else r"\d+"
    digits = rf"(?:{whole}|\d*{mark}\d+)(?:e[+-]?\d+)?"
    return re.compile(rf"[+\-−]?(?:{digits}|nan|inf(?:inity)?)", re.IGNORECASE | re.ASCII)


def kinds_of(cells: list[str], decimal: str) -> str:
    """One letter of `Layout.kinds` for each cell."""

    def kind(cell: str) -> str:
        if not cell or len(cell) > 100:
            return "t" if cell else "-"
        if _number(decimal).fullmatch(cell):
            return "n"
        return (
            "c"
            if re.fullmatch(rf"(?:[\w./ -]+[ T])?{CLOCK} ?(?:[AP]M|Z|[+-][\d:]+)?", cell)
            else "t"
        )

    return "".join(map(kind, cells))


def to_number(cell: str) -> float:
    """The value of a cell of kind "n"."""
    return float(cell.replace(",", ".").replace("−", "-"))


def parse_setting(text: str) -> float:
    """A rate or speed as people type it, refusing spellings that have two readings."""
    bare = re.sub(r"(?<=\d)['\s](?=\d{3}\b)", "", text.strip())
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", bare):
        raise ValueError(
            f"{text!r} may be a decimal or hold a thousands separator. "
            "Write it without the separator, or with another number of decimals."
        )
    if grouped := re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?", bare):
        bare = bare.replace(grouped[1], "")
    if "n" not in kinds_of([bare], ".") + kinds_of([bare], ","):
        raise ValueError(f"{text!r} is not a number.")
    return to_number(bare)


def find_layout(lines: list[str]) -> Layout:
    """The layout that the last of these lines follow, and what stands above their table."""
    body = [line for line in lines if line.strip(' \t,;|"')][-24:]
    _, separator, decimal, kinds = max(
        (_fit_dialect(body, *dialect) for dialect in _DIALECTS), key=lambda fit: fit[0]
    )
    if "n" not in kinds:
        raise ValueError("It holds no table of numbers.")
    rows = [split_line(line, separator) for line in lines]
    first = _find_first_row(rows, decimal, kinds)
    if (separator, kinds) == (",", "nn") and _is_decimal_comma(lines[first:], rows[:first]):
        separator, decimal, kinds = ";", ",", "n"
        rows = [split_line(line, separator) for line in lines]
    _refuse_odd_numbers(rows, first, kinds)
    if decimal == ",":
        _refuse_thousands([cell for row in rows[first:] for cell in row if "," in cell])
    if _numbers_the_columns(rows[first:]):
        first += 1
    names, units = _find_names([row for row in rows[:first] if row], decimal, kinds, separator)
    return Layout(separator, decimal, kinds, first, names, units, _find_rates(lines[:first]))


def _fit_dialect(body: list[str], separator: str, decimal: str) -> tuple[float, str, str, str]:
    """How much of these lines the dialect reads as data, and their commonest row of kinds."""
    seen = Counter(kinds_of(split_line(line, separator), decimal) for line in reversed(body))
    kinds, count = max(seen.items(), key=lambda k: k[1] * ("n" in k[0]), default=("", 0))
    data = kinds.count("n") + kinds.count("c")
    share = data / (data + kinds.count("t")) if "n" in kinds else 0
    return count * share, separator, decimal, kinds


def _find_first_row(rows: list[list[str]], decimal: str, kinds: str) -> int:
    """The first line of data, be it damaged: a damaged row must not pass for a header."""
    seen = [kinds_of(row, decimal) for row in rows]
    first = seen.index(kinds)
    below_names, lead = False, kinds[: len(kinds) - len(kinds.lstrip("-t")) + 1]
    for number, row in enumerate(seen[:first]):
        numeric = [a == b for a, b in zip(row, kinds, strict=False) if b in "nc"]
        measured = any(re.search(r"\d[.,]\d", cell) for cell in rows[number])
        # An instrument line starts with its key; a row of data with a number.
        if row.startswith(lead) and (measured or below_names):
            return number
        if row and len(row) == len(kinds) and numeric[1:] and all(numeric[1:]):
            keyed = re.match(r"[^\W\d]{2}\D*$", rows[number][0]) or any(rows[number + 1 : first])
            if below_names or (measured and not keyed):
                return number
        if row:
            below_names = len(row) >= len(kinds) and "n" not in row
    return first


def _is_decimal_comma(lines: list[str], above: list[list[str]]) -> bool:
    """Whether lines such as ``0,125`` are one column rather than two columns of integers."""
    filled = [line.strip() for line in lines if line.strip()]
    if not all(re.fullmatch(r"[+-]?\d+(?:,\d+(?:[eE][+-]?\d+)?)?", line) for line in filled):
        return False
    header = next((row for row in reversed(above) if row), [])
    if len(header) == 2:
        return False
    if any(re.match(r"-0,|.*,0\d", line) for line in filled):
        return True
    raise ValueError(
        f"Lines such as {filled[0]!r} may be one column with decimal commas or two columns of "
        "whole numbers. Use decimal points, or add a header that names both columns."
    )


def _refuse_odd_numbers(rows: list[list[str]], first: int, kinds: str) -> None:
    """Text columns are passed over, so unreadable numbers must not count as text."""
    for number, row in enumerate(rows[first:], first + 1):
        for cell, kind in zip(row, kinds, strict=False):
            date = re.fullmatch(r"\d{1,4}([-./])\d\d?\1\d{1,4}", cell)
            if kind == "t" and not date and re.fullmatch(r"(?=.*\d)[-+−(]?[-\d.,;'\s]+\)?", cell):
                raise ValueError(
                    f"Line {number} holds {cell[:40]!r} among numbers that are not written "
                    "plainly. Save them without thousands separators or brackets."
                )


def _refuse_thousands(cells: list[str]) -> None:
    if cells and all(re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell) for cell in cells):
        raise ValueError(
            f"The comma in values such as {cells[0]!r} may mark decimals or thousands. "
            "Save the file with decimal points and no thousands separator."
        )


def _numbers_the_columns(rows: list[list[str]]) -> bool:
    """Whether the first row is a header such as ``0,1,2``, above rows that are not like it."""
    top = rows[0][1:] if rows[0][:1] == [""] else rows[0]
    if len(top) < 2 or top not in ([str(i + k) for i in range(len(top))] for k in (0, 1)):
        return False
    return len(top) > 2 or any(not cell.lstrip("-").isdigit() for r in rows[1:9] for cell in r)


def _find_names(
    above: list[list[str]], decimal: str, kinds: str, separator: str
) -> tuple[list[str], list[str]]:
    """Column names and units, from the one or two lines just above the data."""
    blank, labels = [""] * len(kinds), []
    for row in above[-2:]:
        if separator == WHITESPACE:  # "Time (s)" is one name
            row = re.findall(r"\S+(?: [(\[]\S*[)\]](?!\S))?", " ".join(row).lstrip("# "))
            row = " ".join(row).split() if all(cell[0] in "([" for cell in row) else row
        if "n" not in kinds_of(row, decimal):
            labels.append([row[0].lstrip("#% "), *row[1:]] if row else row)
        else:
            labels = []
    units = blank
    if len(labels) == 2 and all(_UNIT_CELL.fullmatch(cell) for cell in labels[1]):
        units = (labels.pop() + blank)[: len(kinds)]
    # One name more than columns is a comment column that stays empty.
    fits = labels and 0 <= len(labels[-1]) - len(kinds) <= 1
    return (labels[-1][: len(kinds)] if fits else blank), units


def _find_rates(lines: list[str]) -> dict[str, float]:
    """Rates that the lines above the data state."""
    rates = {}
    for number, line in enumerate(lines, 1):
        if not (match := _RATE.match(line[:200])):
            continue
        units = _STEP_UNITS if match["step"] else _RATE_UNITS
        factor = units.get((match["before"] or match["after"]).casefold())
        if factor is None:
            continue
        try:
            # With a prefixed unit, three decimals are just that: 25.600 kHz.
            value = factor * (to_number if factor != 1 else parse_setting)(match["value"])
        except ValueError:  # no readable statement; the rate is asked for if nothing else gives it
            continue
        if value > 0:
            rates[f"line {number} of the file"] = 1 / value if match["step"] else value
    return rates

"""Working out, from the top of a delimited file, where its numbers are and how they are spelt."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from skgearfault.exceptions import RecordingError
from skgearfault.io._cells import (
    SEPARATORS,
    WHITESPACE,
    find_grouped,
    is_unit,
    kinds_of,
    parse_setting,
    split_line,
    to_number,
    unit_in_name,
)
from skgearfault.io._rates import Rate, rate_of_step
from skgearfault.io._tables import KEY_NAME
from skgearfault.io._time_axis import TIME_NAME

_RATE = re.compile(
    r"[\W_]*(?:fs|sr|(?:sampl(?:e|ing)|scan|data(?=[ _]?rate))[ _]?(?:rate|freq(?:uency)?)"
    r"|abtastrate|采样频?率"
    r"|(?P<step>delta[ _]?[xt]|dt|sampl(?:e|ing)[ _]?(?:interval|period)))"
    r"[ _(\[]*(?P<unit>[^\d\s:：=,;|\")\]]*)[)\]]?[\s:：=,;|\"]+(?P<rest>\d.*)",
    re.IGNORECASE,
)
# One of several on a line, as in "Settings: data_rate = 2000 Hz, range = 4 g".
_SETTING = re.compile(r"(?:(?<=[:,;])|^)[^=:,;]{1,40}=[^=]+?(?=[,;] ?[^\W\d][^=,;]*=|$)")
_VALUE = re.compile(r"(\d(?:[.,|'’\s]*\d|[eE][+-]?\d)*)[\s.,|(\[]*([^\s,|)\]]*)")
_HERTZ = re.compile(r"(k|m(?=[hs]))?(hz|sps|(s|sa|samples)/s(ec)?|1/s)?")
_DATE = r"(?:\d{4}([-./])\d\d?\1\d\d?|\d\d?([-./])\d\d?\2\d{2,4})"
# What may stand where a number was: a garbled one, or a spreadsheet's or logger's complaint.
_WAS_NUMBER = re.compile(
    rf"(?!{_DATE})[^#\s]?[-+]?\d*[.,]\d\S*|[-+]\d\S*|\d+[^\w\s:/.-]\S*|[-+.]|\?+|#\S+[!?]|#?n/?a"
    r"|null|none|err(or)?|ov(er)?f(low)?",
    re.IGNORECASE,
)
_KEY = re.compile(r"\W*[^\W\d]{2}\D*")
_KNOWN_KEY = re.compile(
    r"\w[\s_/]+\w|:$|offset|scale|gain|range|sensitiv|point|sample|total|sum|mean|av(era)?g|min|max"
    r"|rms|std",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    """Each list has an entry for each column. ``kinds`` is as `kinds_of` gives it."""

    separator: str
    decimal: str
    kinds: str
    usual: str  # the kinds of a common row, in which sparse columns are empty
    first_line: int  # counted from 0
    names: list[str]
    units: list[str]
    rates: list[tuple[Rate, ...]]
    repeats: re.Pattern[str] | None = None  # header lines that may come again among the data
    alternating: tuple[int, ...] = ()  # columns whose few values take turns


def find_layout(lines: list[str]) -> Layout:
    """The layout that the last of these lines follow, and what stands above their table."""
    body = [line for line in lines if line.strip(' \t,;|"')][-24:]
    body = body[-2:] if sum(map(len, body)) > 2**16 else body  # long rows tell enough
    fits = [_fit_dialect(body, separator, mark) for mark in ".," for separator in SEPARATORS]
    _, separator, decimal, kinds = max(fits, key=lambda fit: fit[0])
    if "n" not in kinds:
        raise RecordingError("It holds no table of numbers.")
    rows = [split_line(line, separator) for line in lines]
    first = _find_first_row(rows, decimal, kinds)
    if separator == "," and _has_decimal_commas(rows, first, kinds):
        separator, decimal, kinds = ";", ",", "n"
        rows = [split_line(line, separator) for line in lines]
    first += _numbers_the_columns(rows[first:])
    _refuse_two_readings(rows, first, decimal)
    names, units = _find_names([row for row in rows[:first] if row], decimal, kinds, separator)
    every, alternating = "", []
    for i, (kind, name) in enumerate(zip_longest(kinds, names, fillvalue="-")):
        cells = [row[i] for row in rows[first:] if i < len(row) and row[i]]
        n = len(set(cells))
        if kind == "t" and 1 < n <= len(cells) / 4 and cells[n:] == cells[:-n]:
            alternating.append(i)
        is_label = kind == "t" and (i in alternating or KEY_NAME.fullmatch(name))
        every += kind if is_label else _column_kind(kind, name, cells, decimal)
    stated = (
        _read_rate(setting, k, separator)
        for k, line in enumerate(lines[:first], 1)
        for setting in _SETTING.findall(line) or [line]
    )
    rates = tuple(filter(None, stated))
    return Layout(
        separator,
        decimal,
        every,
        kinds,
        first,
        names,
        units,
        [rates] * len(every),
        None,
        (*alternating,),
    )


def _fit_dialect(body: list[str], separator: str, decimal: str) -> tuple[float, str, str, str]:
    """How much of these lines the dialect reads as data, and their commonest row of kinds."""
    if separator.strip() and separator not in "".join(body):
        return 0, separator, decimal, ""
    seen = Counter(kinds_of(split_line(line, separator), decimal) for line in reversed(body))
    kinds = max(seen, key=lambda row: seen[row] * ("n" in row), default="")
    data = kinds.count("n") + kinds.count("c")
    share = data / (data + kinds.count("t")) if "n" in kinds else 0
    # Rows that differ only in which cells are filled follow one dialect.
    alike = sum(n for row, n in seen.items() if "n" in row and row.count("t") == kinds.count("t"))
    return (alike + seen[kinds] / 100) * share, separator, decimal, kinds


def _column_kind(kind: str, name: str, cells: list[str], decimal: str) -> str:
    """Text is passed over, so sparse numbers, and numbers within text, must not count as text."""
    if kind == "-":
        return "-" if not name else "t" if "t" in kinds_of(cells, decimal) else "n"
    hidden = r"\d[.,]\d|[=:] ?[-+]?\d|^[-+−(]?\d[\d' ]*\)?(?: ?[a-zA-Z/²]{1,4})?$"
    numbers = {c for c in cells if kind == "t" and re.search(hidden, re.sub(_DATE, "", c))}
    return "n" if len(numbers) > len(cells) / 10 else kind


def is_footer(row: list[str], layout: Layout) -> bool:
    """Whether a line below the table is a remark or a summary."""
    starts_with_text = kinds_of(row, layout.decimal).lstrip("-").startswith("t")
    return starts_with_text and _is_remark(row, layout.decimal, layout.usual)


def _is_remark(row: list[str], decimal: str, kinds: str) -> bool:
    """Whether a line above or below the table is surely no row of it, however damaged."""
    own, lead = kinds_of(row, decimal), len(kinds) - len(kinds.lstrip("-t"))
    if own.startswith(kinds[: lead + 1]) or _WAS_NUMBER.fullmatch("".join(row[lead : lead + 1])):
        return False
    if len(own) != len(kinds) or "n" not in own or own[lead + 1 :] != kinds[lead + 1 :]:
        return True
    return bool(_KEY.fullmatch(row[0]) and _KNOWN_KEY.search(row[0]))


def _find_first_row(rows: list[list[str]], decimal: str, kinds: str) -> int:
    """The first line of data, be it damaged: a damaged row must not pass for a header."""
    # Some oscilloscopes put their settings to the left of the first rows.
    usual = kinds.replace("-", ".") if kinds.startswith("--") else kinds
    first = next(k for k, row in enumerate(rows) if re.fullmatch(usual, kinds_of(row, decimal)))
    above, odd = [k for k in range(first) if rows[k]], list[int]()
    while above and not _is_remark(rows[above[-1]], decimal, kinds):
        odd.insert(0, above.pop())
    names = rows[above[-1]] if above else []
    below_names = len(names) >= len(kinds) and "n" not in kinds_of(names[: len(kinds)], decimal)
    keyed = [k for k in odd if _KEY.fullmatch(rows[k][0]) and not _WAS_NUMBER.fullmatch(rows[k][0])]
    if len(keyed) > below_names:  # an instrument's settings
        odd, below_names = [k for k in odd if k > keyed[-1]], False
    measured = [k for k in odd if below_names or any(map(_WAS_NUMBER.fullmatch, rows[k]))]
    return min(measured, default=first)


def _has_decimal_commas(rows: list[list[str]], first: int, kinds: str) -> bool:
    """Whether lines such as ``0,125`` are one column. Several such columns cannot be told apart."""
    body, names = list(filter(None, rows[first:])), next(filter(None, rows[:first][::-1]), [])
    wholes, parts = ([cell for row in body for cell in row[k::2]] for k in (0, 1))
    paired = all(re.fullmatch(r"[+-]?(0|[1-9]\d*)", cell) for cell in wholes) and all(
        re.fullmatch(r"\d+([eE][+-]?\d+)?", cell) for cell in parts
    )
    if not paired or len(kinds) % 2 or len(names) == len(kinds):
        return False
    is_sure = "-0" in wholes or any(re.match(r"0\d", cell) for cell in parts)
    if is_sure != (len(kinds) == 2):
        raise RecordingError(
            f"Lines such as {','.join(body[0])!r} may hold decimal commas or two columns of whole "
            "numbers for each. Use decimal points, or add a header that names every column."
        )
    return is_sure


def _numbers_the_columns(rows: list[list[str]]) -> bool:
    """Whether the first row is a header such as ``0,1,2``, above rows that are not like it."""
    top = rows[0][1:] if rows[0][:1] == [""] else rows[0]
    if not top or top not in ([str(i + k) for i in range(len(top))] for k in (0, 1)):
        return False
    whole = [cell.lstrip("-").isdigit() for row in rows[1:9] for cell in row]
    return len(top) > 2 or not (all if len(top) > 1 else any)(whole)


def _refuse_two_readings(rows: list[list[str]], first: int, decimal: str) -> None:
    """Thousands would pass for decimals, and a bare count or rate for a huge first sample."""
    numbers = [cell for row in rows[first:] for cell in row if kinds_of([cell], decimal) == "n"]
    if grouped := find_grouped(numbers):
        line = next(k for k, row in enumerate(rows, 1) if grouped in row)
        raise RecordingError(
            f"Line {line} holds {grouped!r}, whose {decimal!r} may mark decimals or thousands. "
            "Save the file with decimal points and no thousands separator."
        )
    top = next(iter(rows[first:]), [])
    rest = [abs(to_number(cell) or 0) for cell in numbers[len(top) :]]
    stands_out = all(map(str.isdecimal, top)) and any(value % 1 for value in rest)
    if stands_out and max(map(float, top), default=0) > 100 * max(1, *rest):
        raise RecordingError(
            f"Line {first + 1} holds {' '.join(top)!r}, which may be a count or a rate and no "
            "sample. Remove it, or write its name before it."
        )


def _find_names(
    above: list[list[str]], decimal: str, kinds: str, separator: str
) -> tuple[list[str], list[str]]:
    """Column names and units, from the one or two lines of text nearest above the data."""
    width, labels = len(kinds), list[list[str]]()
    for row in above:
        if separator == WHITESPACE:  # "Time (s)" is one name
            row = re.findall(r"\S+(?: [(\[]\S*[)\]](?!\S))?", " ".join(row).lstrip("#% "))
            row = " ".join(row).split() if all(cell[0] in "([" for cell in row) else row
        if len(row) == width + 1 and re.fullmatch(r"(?i)\W*(headers?|legend|columns)\W*", row[0]):
            row = row[1:]
        if labels and 0 < len(row) < width and (not row[0] or any(map(is_unit, row))):
            row = row + [""] * (width - len(row))  # units, the last of them empty
        own = kinds_of(row, decimal)
        if "n" not in own[:width] and width <= len(row) <= width + (1 if separator == " " else 99):
            end = len(own) - len(own[width:].lstrip("t"))
            labels.append([row[0].lstrip("#% "), *row[1:end]])
        elif not (labels and "n" in own and TIME_NAME.search(labels[-1][0])):
            labels = []
    below = list[list[str]]()  # units, and perhaps a row of remarks under them
    while labels[1:] and any(map(_are_units, labels[-1:] if labels[-1][0] else labels[1:][-2:])):
        below.append([unit.strip("([- ])") for unit in labels.pop()])
    names = labels[-1] if labels else [""] * width
    units = max(below, key=lambda row: sum(map(is_unit, row)), default=[]) + [""] * len(names)
    return names, [unit or unit_in_name(name) for unit, name in zip(units, names, strict=False)]


def _are_units(row: list[str]) -> bool:
    return 2 * sum(cell[:1] in "([" or is_unit(cell) for cell in row) >= len(row)


def _read_rate(line: str, number: int, separator: str) -> Rate | None:
    """The rate that a line above the data states."""
    if not (match := _RATE.match(line[:300])):
        return None
    # An instrument may repeat the value for each channel, and give the unit a cell of its own.
    cells = re.split(f"[\t;|{separator.strip()}]", match["rest"])
    rest = "|".join(dict.fromkeys(filter(None, (cell.strip(' ",;.') for cell in cells))))
    text, after = _VALUE.findall(rest)[0]
    source, unit = f"line {number} of the file", (after or match["unit"]).casefold()
    scale = _HERTZ.fullmatch(unit)
    factor = {"k": 1e3, "m": 1e6, None: 1}[scale[1]] if scale else None
    try:
        # With a prefixed unit, three decimals are just that: 25.600 kHz.
        value = parse_setting(text) if factor == 1 else to_number(text)
    except RecordingError:
        value = None
    if value and match["step"]:
        rate = rate_of_step(value, unit or "s", source)
    else:
        rate = Rate(value * factor if value and factor else None, source)
    if not rate.hz or (not unit and rate.hz < 100):
        return Rate(None, f"Line {number}, {line[:60].strip()!r}, is not understood.")
    return rate._replace(inferred=not unit and bool(match["step"]))

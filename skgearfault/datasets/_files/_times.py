"""When each recording was made, by the index or by its name."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from skgearfault.exceptions import DataSetError

Readings = Sequence[Sequence[re.Pattern[str]]]
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
# By letter, as strftime has them. A single digit needs a separator.
_FIELDS = {
    "Y": r"(?P<y>19\d\d|20\d\d)",
    "y": r"(?P<y>\d\d)",
    "m": r"(?P<m>0[1-9]|1[0-2]|(?<!\d)[1-9](?!\d))",
    "b": rf"(?P<m>{'|'.join(_MONTHS)})[a-z]*",
    "d": r"(?P<d>0[1-9]|[12]\d|3[01]|(?<!\d)[1-9](?!\d))(?:st|nd|rd|th)?",
}
EXTENSION = re.compile(
    r"(?:\.[A-Za-z]\w*(?=\.(?:gz|zip)$))?\.[A-Za-z]\w*$"
)  # which the seconds of 2004.02.12.10.32.39 are not
_CLOCK = (
    r"(?P<h>[01]\d|2[0-3]|\d(?=\D))(?P<mark>[-.:_h时 ]?)(?P<min>[0-5]\d)"
    r"(?:(?:(?P=mark)|[m分])(?P<s>[0-5]\d)(?P<part>[.,:]\d+|_?\d{3}|_?\d{6})?)?(?!\d)"
    r"(?:[ _-]?(?P<half>[ap])(?:\. ?)?m(?![a-z]))?"
)
_OFFSET = re.compile(r"(?<=:\d\d) ?(?:UTC|GMT)? ?([+-])(\d\d):?(\d\d)$")
# Chinese, Japanese and Korean put the half of the day before the clock.
_HALVES = {"am": "上午|午前|오전", "pm": "下午|午後|오후"}
_SETTING = re.compile(
    r"\d+(?:[.,]\d+)?[ _]?(?:rpm|k?hz|nm|kn|kw|hp|%)(?![a-z\d])"
    r"|(?<![a-z\d])(?:rpm|speed|load|torque)=?\d+(?:[.,]\d+)?",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d+(?:\.\d+(?=[ _]?[a-z]))?", re.IGNORECASE)
_COLUMN = re.compile(r"(?:date|time|stamp|datum|uhr|zeit|[ _/])+(?:utc|gmt|local|[(\[].*)?")
_DATE_WORD = re.compile(
    rf"({'|'.join(_MONTHS)}|mon|tue|wed|thu|fri|sat|sun)[a-z]*|[ap]m?|[mtzh]|utc|gmt|at|st|[nr]d|th"
)
_REMEDY = "Give index.csv a 'time' column with times such as 2024-02-01 13:00:00."


def _date_pattern(form: str) -> re.Pattern[str]:
    """A date with its fields in this order. Numbers have one separator twice, or none."""
    first, second, third = (_FIELDS[letter] for letter in form)
    gaps = r"(?P<mark>\. |[-._/ 年]?)", r"(?:(?P=mark)|月)"
    if "b" in form:
        gaps = r"[\W_]*", r"[\W_]+" if form[0] == "b" else r"[\W_]*"
    end = r"(?=\D|$|\d{4})"  # a clock may follow at once
    return re.compile(rf"(?<!\d){first}{gaps[0]}{second}{gaps[1]}{third}{end}", re.IGNORECASE)


# A reading is the forms that one writer may mix. Years of two digits are the last resort.
_FULL, _SHORT = (
    [[_date_pattern(form) for form in reading.split()] for reading in readings]
    for readings in (["Ymd Ybd dbY bdY dmY", "Ymd Ybd dbY bdY mdY"], ["dmy dby", "mdy bdy", "ymd"])
)


def time_columns(table: pd.DataFrame) -> list[str]:
    """The columns that say when: by their names, or else those that hold dates."""
    named = sorted(filter(_COLUMN.fullmatch, table.columns), key=lambda name: name != "time")
    named = [c for c in named if not _is_duration(table[c])]
    return named or [name for name in table.columns.drop("file") if _holds_dates(table[name])]


def _is_duration(cells: pd.Series) -> bool:
    """One number for all recordings says how long they are."""
    return cells.dtype.kind == "f" and len(cells) > 1 and cells.nunique() <= 1


def _holds_dates(cells: pd.Series) -> bool:
    """Whether a column holds nothing but dates. A note may mention one."""
    texts = [cell for cell in cells.unique() if isinstance(cell, str) and cell]
    words = (word for text in texts for word in re.findall(r"[a-z]+", text.casefold()))
    return (
        len(texts) > 1
        and all(map(_DATE_WORD.fullmatch, words))
        and all(name_before_date(text) is not None for text in texts)
    )


def name_before_date(name: str) -> str | None:
    """What precedes the date in a name; None if it holds none."""
    date = next(filter(None, (_find(name, reading) for reading in _FULL)), None)
    return None if date is None else name[: date.start()]


def sort_by_time(table: pd.DataFrame, place: Path) -> pd.DataFrame:
    """The table in order of time, which becomes a column of timestamps or of numbers."""
    columns = time_columns(table)
    try:
        times = _times_of_columns(table[columns]) if columns else times_of_names(table["file"])
    except DataSetError as error:
        raise DataSetError(f"{place}: {error} {_REMEDY}") from None
    if columns and not times.is_unique:  # the names may tell the order within a day
        with suppress(DataSetError):
            table = table.loc[times_of_names(table["file"]).sort_values(kind="stable").index]
    return table.assign(time=times).sort_values("time", kind="stable")


def _times_of_columns(columns: pd.DataFrame) -> pd.Series:
    if _COLUMN.fullmatch(columns.columns[0]):
        return _times_of_index(columns)
    # No name says which column it is, so all must agree.
    readings = [_times_of_index(columns[[name]]) for name in columns]
    finest = max(readings, key=pd.Series.nunique)
    order = finest.sort_values(kind="stable").index
    if not all(times[order].is_monotonic_increasing for times in readings):
        raise DataSetError(f"The columns {list(columns)} hold dates in different orders.")
    return finest


def _times_of_index(columns: pd.DataFrame) -> pd.Series:
    cells, texts = columns.iloc[:, 0], columns.astype(str)
    if (missing := cells.isna() | (cells == "")).any():
        row = missing.idxmax()  # a file's name, or the number of its line
        raise DataSetError(f"{row if isinstance(row, str) else f'line {row}'}: Its time is empty.")
    is_clock = texts.apply(lambda column: column.str.match(r"\d\d?:\d\d").all())
    if is_clock.any() and not is_clock.all():  # the day and the time of day stand apart
        cells = texts[is_clock.idxmin()].str.removesuffix(".0") + " " + texts[is_clock.idxmax()]
    elif cells.dtype.kind == "f":
        return _times_of_numbers(cells) if (cells % 1 == 0).all() else _times_of_decimals(cells)
    if cells.str.extract(r":\d\d (?:[AP]M )?([A-Z]{3,4})\b")[0].nunique() > 1:
        raise DataSetError("Its times name different zones.")
    zoned = cells.str.contains(r":\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|(?:UTC|GMT)? ?[+-]\d\d(?::?\d\d)?)$")
    if zoned.any() and not zoned.all():
        raise DataSetError(
            f"{cells[zoned].iloc[0]!r} has a time zone, but {cells[~zoned].iloc[0]!r} has none."
        )
    iso = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce")
    if iso.notna().all() and cells.str.match(r"\d{4}-\d\d(?!-\d\d \d\d-)").all():
        return iso.dt.tz_localize(None)
    for readings in (_FULL, _SHORT):
        if (dates := _read_dates(cells, readings, whole=True)) is not None:
            _refuse_unknown_halves(cells, dates)
            return dates
    return _elapsed_hours(cells)


def _refuse_unknown_halves(cells: pd.Series, dates: pd.Series) -> None:
    """Other words that differ within one day, on a clock that never passes 12, mark its halves."""
    known = r"(?i)(?<![a-z])[ap](?:\. ?)?m(?![a-z])|" + "|".join(_HALVES.values())
    words = cells.str.replace(known + r"|[\W\d_]", "", regex=True)
    differ = words.groupby(dates.dt.date).transform("nunique") > 1
    if differ.any() and dates.dt.hour.max() <= 12:
        raise DataSetError(f"In {cells[differ].iloc[0]!r} the half of the day is unclear.")


def _times_of_numbers(cells: pd.Series) -> pd.Series:
    """Whole numbers may be dates, such as 01022024 without its zero."""
    digits = cells.sort_values().map("{:.0f}".format).map(lambda s: s.zfill(len(s) + len(s) % 2))
    if (dates := _read_dates(digits, _FULL, whole=True)) is not None:
        return dates
    if (digits.str.len() == 6).all() and _may_be_dates(digits):
        raise DataSetError(f"The date {digits.iloc[0]!r} is unclear.")
    return cells


def _times_of_decimals(cells: pd.Series) -> pd.Series:
    """Decimals may be dates that lack a part, such as 02.01 or 11.2023."""
    ordered = cells.sort_values()
    texts, years = ordered.map("{:05.2f}".format), (ordered % 1 * 1e4).round(6)
    yearless = (texts.astype(float) == ordered).all() and _may_be_dates(texts)
    monthly = ordered.between(1, 13).all() and years.isin(range(1990, 2100)).all()
    if yearless or (monthly and not years.is_monotonic_increasing):
        raise DataSetError(f"The time {ordered.iloc[0]:g} is unclear: it may be part of a date.")
    return cells


def _elapsed_hours(cells: pd.Series) -> pd.Series:
    """Times such as "90 min" or "13:05", which have no date."""
    spelt = cells.where(cells.str.fullmatch(r"[\d.]+ ?[a-zA-Z]+|(\d+ days? )?\d+(:\d\d){1,2}"))
    spelt = spelt.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
    hours = pd.to_timedelta(spelt, errors="coerce") / pd.Timedelta(hours=1)
    if hours.isna().any():
        odd = (cell for cell in cells[hours.isna()] if not any(_find(cell, r) for r in _FULL))
        raise DataSetError(f"{next(odd, cells.iloc[-1])!r} is no date like the others.")
    of_day = cells.str.contains(":").all() and hours.min() + 12 < hours.max() < 24
    if of_day and not hours.is_monotonic_increasing:
        raise DataSetError("Its times have no date, and may run past midnight.")
    return hours


def times_of_names(names: pd.Series) -> pd.Series:
    stems = names.str.replace(EXTENSION, "", regex=True)
    stems = stems.str.replace(_SETTING, "", regex=True)
    if (dates := _read_dates(stems, _FULL)) is not None:
        return dates
    forms = stems.str.replace(_NUMBER, "0", regex=True).str.casefold()
    if (unlike := (forms != forms.iloc[0]) | stems.duplicated()).any():
        other = names[unlike].iloc[0]
        raise DataSetError(
            f"Nothing tells whether {names.iloc[0]!r} or {other!r} came first. "
            "Number or date all names alike."
        )
    rows = [[n if "." in n else int(n) for n in found] for found in stems.str.findall(_NUMBER)]
    numbers = pd.DataFrame(rows, names.index).apply(pd.to_numeric)
    numbers = numbers.loc[:, numbers.nunique() > 1]
    order = _numeric_order(numbers, names)
    if _may_be_dates(stems[order]):
        raise DataSetError(f"The date in {names.iloc[0]!r} is unclear.")
    return numbers.iloc[:, 0] if numbers.shape[1] == 1 else pd.Series(range(len(order)), order)


def _numeric_order(numbers: pd.DataFrame, names: pd.Series) -> pd.Index:
    """By any year, and then from the left. A number that counts the files must not disagree."""
    years = [k for k in numbers if numbers[k].between(1990, 2099).all()]
    years = [k for k in years if np.ptp(numbers[k]) < numbers[k].nunique()][:1]
    ordered = numbers.sort_values(years + [k for k in numbers if k not in years])
    for _, column in ordered.items():
        counts = len(column) > 2 and column.sort_values().diff().nunique() == 1
        if counts and not column.is_monotonic_increasing:
            raise DataSetError(f"The numbers in {names.iloc[0]!r} give different orders.")
    return ordered.index


def _may_be_dates(stems: pd.Series) -> bool:
    """Whether texts in numeric order may hold dates, which would give another."""
    if rivals := _candidates(stems, _SHORT, whole=False):
        return not all(dates.is_monotonic_increasing for dates in rivals)
    pairs = stems.str.extract(r"(?<!\d)(\d\d)[-._/ ]?(\d\d)(?!\d)").astype(float)
    is_day, is_month = (pairs.isin(range(1, end)).all() for end in (32, 13))
    yearless = is_day.all() and is_month.any() and pairs.nunique().min() > 1
    return yearless or stems.str.contains(r"(?<!\d)\d\d?[-._]\d\d?[-._](?:19|20)\d\d(?!\d)").all()


def _read_dates(cells: pd.Series, readings: Readings, whole: bool = False) -> pd.Series | None:
    """Timestamps, if all the readings that fit every cell agree."""
    first, *others = _candidates(cells, readings, whole) or [None]
    for other in others:
        if (differ := first != other).any():
            year = ", or the year" * (readings is _SHORT)
            raise DataSetError(
                f"In {cells[differ].iloc[0]!r} the day may come first, or the month{year}."
            )
    return first


def _candidates(cells: pd.Series, readings: Readings, whole: bool) -> list[pd.Series]:
    """The timestamps by each reading that fits every cell; if ``whole``, with no digit over."""
    candidates = []
    for reading in readings:
        with suppress(ValueError):
            days, clocks = zip(*(_parse(cell, reading, whole) for cell in cells), strict=True)
            if whole or None not in clocks:  # else what looks like a clock in a name is a count
                days = tuple(d + (c or timedelta()) for d, c in zip(days, clocks, strict=True))
            # Days that are taken for short years lie a decade apart.
            if readings is _FULL or (max(days) - min(days)).days < 3650:
                candidates.append(pd.Series(days, cells.index))
    return candidates


def _find(cell: str, reading: Sequence[re.Pattern[str]]) -> re.Match[str] | None:
    found = filter(None, (pattern.search(cell) for pattern in reading))
    return min(found, key=re.Match.start, default=None)


def _parse(
    cell: str, reading: Sequence[re.Pattern[str]], whole: bool
) -> tuple[datetime, timedelta | None]:
    """The day, and the time of day that stands next to it."""
    since, cell = timedelta(), " ".join(cell.split())
    for half, words in _HALVES.items():
        cell = re.sub(rf"(?:{words}) ?([\d:]+)", rf" \1 {half}", cell)
    if offset := _OFFSET.search(cell):
        since -= int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        cell = cell[: offset.start()]
    cell = re.sub(r"( \d\d?:[\d:]+ (?:[A-Z]+ )*)(\d{4})$", r" \2\1", cell)  # as C writes dates
    if not (date := _find(cell, reading)):
        raise ValueError(cell)
    year = int(date["y"]) + 2000 * (len(date["y"]) == 2)
    month = int(date["m"]) if date["m"].isdigit() else _MONTHS.index(date["m"].lower()) + 1
    day, before, after = datetime(year, month, int(date["d"])), *cell.split(date[0], 1)
    clock = re.match(rf"(?i)\D*{_CLOCK}", after) or re.search(rf"(?i)(?<!\d){_CLOCK}\D*$", before)
    if whole and re.search(r"\d", f"{before} {after}".replace(clock[0] if clock else "", "", 1)):
        raise ValueError(cell)
    if not clock:
        return day, None
    hour = int(clock["h"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"].lower() == "p")
    seconds = float(f"{clock['s'] or 0}.{(clock['part'] or '').lstrip('.,:_')}")
    return day, since + timedelta(hours=hour, minutes=int(clock["min"]), seconds=seconds)

"""Telling time and row-number columns from channels, and reading the rate off them."""

import re
from collections.abc import Callable

import numpy as np

from skgearfault.io._recording import Trace

_TIME_NAME = re.compile(
    r"(?:(?:elapsed|rel|relative|abs|absolute)[ _]?)?"
    r"(?:t|time|times|timestamp|time[ _]stamp|date[ _]?time|x_value|zeit|temps|tiempo|时间"
    r"|seconds?|secs?|ms)(?:[ _]?\d+|\.\d+)?(?:[ _/,]+(?:in )?\w+|\s*[(\[].*[)\]])?",
    re.IGNORECASE,
)
_UNITS = {
    1.0: r"s|secs?|seconds?|秒",
    1e-3: r"ms|msecs?|millis|milliseconds?|毫秒",
    1e-6: r"[uµμ]s|[uµμ]secs?|micros|microseconds?",
    1e-9: r"ns|nanoseconds?",
    60.0: r"min|minutes?",
}
# A time column without a unit is read as seconds only if that gives a rate of vibration.
LEAST_IMPLIED_RATE = 100.0

Place = Callable[[int], str]


def separate_time(columns: list[Trace], units: list[str], place: Place) -> list[Trace]:
    """Drop the columns that count time or rows, and give their rate to those that remain.

    ``place`` words a row number for an error message.
    """
    if (clock := _join_clock_columns(columns)) is not None:
        columns, units = [Trace("time", clock), *columns[4:]], ["s", *units[4:]]
    channels: list[Trace] = []
    rates: dict[str, float] = {}
    for position, (column, unit) in enumerate(zip(columns, units, strict=True)):
        if not is_axis(column, leading=position == len(rates) == 0 and len(columns) > 1):
            channels.append(column)
        elif rate := read_rate(column, unit, place):
            rates[f"time column {position + 1}" if rates else "the time column"] = rate
    for channel in channels:
        channel.rates = {**channel.rates, **rates}
    return channels


def is_axis(column: Trace, *, leading: bool = False) -> bool:
    """Whether a column is time or a row number, by its name or by its steady rise."""
    values = column.values
    if len(values) < 3:
        return bool(_TIME_NAME.fullmatch(column.name))
    if _TIME_NAME.fullmatch(column.name):
        # "t" and "time_signal" can also name vibration, which falls about as often as it rises.
        return bool(np.mean(np.diff(values[:1000]) < 0) < 0.02)
    if np.mean(np.diff(values[:1000]) < 0) > 0.002 or not values.max() > values[0]:
        return False
    steps = np.diff(values)
    if np.mean(steps < 0) > max(0.002, 1.5 / len(steps)):
        return False
    typical = np.median(steps)
    steady = typical > 0 and np.mean(np.abs(steps - typical) <= 0.5 * typical) > 0.9
    # Coarsely rounded time stands still in places, as a rising speed reading also does.
    return bool(steady or (leading and np.count_nonzero(steps > 0) >= 8 and steps.min() >= 0))


def read_rate(column: Trace, unit: str, place: Place) -> float | None:
    """The rate that a time column implies, or None; refuses gaps and steps back."""
    time = column.values.astype(np.float64, copy=False)
    if len(time) < 2 or time[-1] == time[0] == time.max():
        return None
    steps = np.diff(time)
    if steps.min() < 0:
        row = int(np.argmax(steps < 0)) + 1
        raise ValueError(
            f"Time runs backwards at {place(row)}, from {time[row - 1]:.10g} to {time[row]:.10g}. "
            "Keep one recording in a file, in order."
        )
    span, mean_step = time[-1] - time[0], (time[-1] - time[0]) / len(steps)
    long = np.flatnonzero(steps > 1.5 * mean_step)
    if len(long) and not _is_rounding(time, steps[long], mean_step):
        row = int(steps.argmax()) + 1
        raise ValueError(
            f"There is a gap in time at {place(row)}, from {time[row - 1]:.10g} to "
            f"{time[row]:.10g}. Split the file there, or export it again."
        )
    seconds = _seconds_per_unit(f"{column.name} {unit}")
    if seconds is None and 1 / mean_step < LEAST_IMPLIED_RATE:
        return None
    rate, doubt = 1 / (mean_step * (seconds or 1)), max(np.ptp(steps) / span, 1e-9)
    if doubt > 0.02:  # stamps too coarse to give a rate
        return None
    # Rounded stamps blur the rate: take the shortest number that they allow.
    candidates = (float(f"{rate:.{digits}g}") for digits in range(1, 12))
    return next(short for short in candidates if abs(short - rate) <= doubt * rate)


def _is_rounding(time: np.ndarray, long_steps: np.ndarray, mean_step: float) -> bool:
    """Rounded stamps jump often, alike, by a power of ten, and never stray from the line."""
    typical = np.median(long_steps)
    drift = np.abs(time - time[0] - mean_step * np.arange(len(time))).max()
    round_jump = abs(np.log10(typical) - np.round(np.log10(typical))) < 0.01
    stands_still = np.any(time[1:] == time[:-1])
    frequent = len(long_steps) > len(time) / 10
    alike = long_steps.max() <= 1.5 * typical and drift <= 1.01 * long_steps.max()
    return bool(alike and (frequent or stands_still or (round_jump and len(long_steps) >= 8)))


def _seconds_per_unit(label: str) -> float | None:
    words = re.findall(r"[^\W\d_]+", label.casefold())
    for seconds, spellings in _UNITS.items():
        if any(re.fullmatch(spellings, word, re.IGNORECASE) for word in words):
            return seconds
    return None


def _join_clock_columns(columns: list[Trace]) -> np.ndarray | None:
    """Seconds, where the first four columns are hour, minute, second and microsecond."""
    if len(columns) < 5:
        return None
    parts = [column.values for column in columns[:4]]
    for part, limit in zip(parts, (24, 60, 61, 1e6 + 1), strict=True):
        if np.any(part[:100] % 1) or part.min() < 0 or part.max() >= limit:
            return None
    seconds = unwrap_clock(3600.0 * parts[0] + 60.0 * parts[1] + parts[2] + 1e-6 * parts[3])
    return seconds if np.mean(np.diff(seconds) > 0) > 0.9 else None


def unwrap_clock(seconds_of_day: np.ndarray) -> np.ndarray:
    """Seconds from the start, across midnight and across the noon of a twelve-hour clock."""
    return np.round(np.unwrap(seconds_of_day - seconds_of_day[0], period=43200.0), 9)

"""Telling time and sample counters from channels, and reading the rate off them."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from skgearfault.exceptions import RateError, RecordingError
from skgearfault.io._rates import Rate, rounded_rate, seconds_in
from skgearfault.io._recording import Trace

TIME_NAME = re.compile(
    r"time|stamp|elapsed|epoch|x_value|zeit|tiempo|tijd|czas|время|[时時][间間刻]"
    r"|^(t|ts|date|temps|tempo)(\W|_|$)",
    re.IGNORECASE,
)
SPEED_NAME = re.compile(
    r"tach|rpm|keyphasor|encoder|drehzahl|转速|^(shaft|motor|rot\w*)?[ _]?speed(\s*[(\[].*)?$", re.I
)
PULSE_NAME = re.compile(rf"{SPEED_NAME.pattern}|pulse|trigger|zero_?cross", re.IGNORECASE)
# Time without a unit is seconds only at these rates: milliseconds give less, and days more.
IMPLIED_HZ = (999.0, 500_001.0)

Place = Callable[[int], str]


def separate_time(columns: list[Trace], place: Place) -> list[Trace]:
    """Drop the columns that count time or samples; the channels after them get what they say.

    ``place`` words a row number for an error message.
    """
    if (clock := _join_clock_columns(columns)) is not None:
        columns = [Trace("time", clock, "s"), *columns[4:]]
    runs: list[tuple[list[Trace], list[Trace]]] = [([], [])]
    for column in columns:
        axes, channels = runs[-1]
        leading = len(runs) == 1 and not channels and len(columns) > 1
        again = bool(axes) and np.array_equal(column.values, axes[-1].values)
        if not (is_time(column, leading or again) or _is_counter(column)):
            channels.append(column)
        elif axes and channels:
            runs.append(([column], []))
        else:
            axes.append(column)
    return [trace for axes, channels in runs for trace in apply_axes(axes, channels, place)]


def apply_axes(axes: list[Trace], channels: list[Trace], place: Place) -> list[Trace]:
    """The channels with the rate, the start and any fault of these axes."""
    for axis in axes if channels else ():
        try:
            axis.check(axis.name)
            if not is_time(axis, False) and _is_counter(axis):
                _check_counter(axis, place)
                label = f"Column {axis.name!r}" if axis.name else "A column"
                is_row_number = not axis.name and np.ptp(axis.values) == len(axis.values) - 1
                said = [] if is_row_number else [f"{label} counts samples, and is left out."]
                channels = [replace(c, notes=c.notes + said) for c in channels]
            else:
                rate = _read_rate(axis, place)
                start = float(axis.values[0]) * (seconds_per_unit(axis) or 1)
                channels = [replace(c, rates=(*c.rates, rate), start_s=start) for c in channels]
        except RecordingError as error:
            channels = [replace(c, fault=c.fault or error) for c in channels]
    return channels


def is_time(column: Trace, leading: bool) -> bool:
    """A named column is time by its name or unit alone; a leading one without, by its rise."""
    # "DE_time" can also name vibration, which falls about as often as it rises.
    for values in (column.values[:1000], column.values):
        falls, rises = np.sum((steps := np.diff(values)) < 0), np.sum(steps > 0)
        if falls > 1 + 0.1 * rises and (rises or not leading):  # newest first is refused later
            return False
    if not column.name:
        return leading and bool(rises >= 8) and not _is_counter(column)
    if re.search(r"°|deg|rpm" + "|^T $" * (not leading), f"{column.name} {column.unit}"):
        return False
    find = TIME_NAME.search if steps.any() else TIME_NAME.match
    return bool(find(column.name) or (steps.any() and seconds_per_unit(column)))


def _is_counter(column: Trace) -> bool:
    steps = np.diff(column.values[:1000])
    counts = len(steps) > 2 and np.mean(steps == 1) > 0.7 and column.values[0] % 1 == 0
    return bool(counts and not SPEED_NAME.search(column.name))


def _check_counter(counter: Trace, place: Place) -> None:
    if (jumps := np.diff(counter.values) > 1).any():
        raise _uneven("There is a gap in the count", counter.values, jumps.argmax(), place)


def seconds_per_unit(column: Trace) -> float | None:
    if stated := column.unit or "".join(re.findall(r"[(\[](.+?)[)\]]", column.name)):
        return seconds_in(re.sub(r" (since|from) .*", "", stated))
    name = re.sub(r"(?i)(milli|micro|nano)[-_ ]", r"\1", column.name)
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name))
    named = TIME_NAME.search(name) or (len(words) == 1 and len(name) > 1)
    units = set(filter(None, map(seconds_in, words)))
    return (
        units.pop() if named and len(units) == 1 and not re.search("[\ufffd?]|10", name) else None
    )


def _read_rate(column: Trace, place: Place) -> Rate:
    time, seconds = column.values.astype(np.float64), seconds_per_unit(column)
    steps, label = np.diff(time), f"the time column {column.name!r}".removesuffix(" ''")
    if not steps.any():
        return Rate(None, f"Time stands still in {label}.")
    if seconds and steps.min() * seconds >= 1:
        raise RecordingError(
            f"It is no waveform: by {label}, its readings are {np.median(steps) * seconds:g} s "
            "apart, as in a log of RMS levels. Export the sensor's raw samples."
        )
    if seconds and steps.min() * seconds > 0.1 and np.ptp(steps) > 0.5 * steps.min():
        return Rate(None, f"By {label} it is a slow, uneven log.")
    if seconds and np.mean(steps == 0) > 0.9 and np.abs(steps).mean() * seconds > 0.01:
        raise _uneven("Another snapshot begins", time, np.abs(steps).argmax(), place)
    _check_even(time, steps, place)
    span = time[-1] - time[0]
    hz, doubt = len(steps) / (span * (seconds or 1)), max(np.ptp(steps) / span, 1e-9)
    has_unit = column.unit or re.search(r"[(\[\ufffd]", column.name)
    if not seconds and (has_unit or not IMPLIED_HZ[0] < hz < IMPLIED_HZ[1]):
        return Rate(None, f"The unit of {label} is not known.")
    # Stamps that are rounded to a power of ten repeat too.
    repeats = np.unique(np.diff(np.flatnonzero(steps))) if not steps.all() else np.ones(1)
    if len(repeats) == 1 and repeats[0] > 1 and 0.01 < np.log10(steps.max()) % 1 < 0.99:
        return Rate(None, f"Each stamp stands {repeats[0]} times in {label}. Are rows repeated?")
    if doubt > 0.02:
        return Rate(None, f"The stamps in {label} are too coarse to give one.")
    # Rounded stamps blur the rate: take a usual one, or else the shortest, that they allow.
    shortened = (float(f"{hz:.{digits}g}") for digits in range(1, 12))
    hz = rounded_rate(hz, doubt) or next(s for s in shortened if abs(s - hz) <= doubt * hz)
    return Rate(hz, "the time column", doubt, inferred=not seconds)


def _check_even(time: np.ndarray, steps: np.ndarray, place: Place) -> None:
    """Refuse stamps that neither rounding nor jitter about even samples explains."""
    low, high, mean = steps.min(), steps.max(), np.abs(steps).mean()
    if high - low < 0.05 * mean and low > 0:
        return
    if low < -0.9 * mean or time[-1] <= time[0]:
        raise _uneven("Time runs backwards", time, steps.argmin(), place)
    mean = (time[-1] - time[0]) / len(steps)
    lag = (time - time[0]) / mean - np.arange(len(time))  # in samples
    if _is_rounded(time, steps, lag * mean):
        return
    if np.sum(steps == 0) > 2:  # the clock ticks more slowly than the samples come
        ticks, gaps = np.pad(steps[steps > 0], 1), np.zeros(len(steps), bool)
        common = np.sort(ticks)[-min(8, len(ticks) // 2)]
        usual = np.maximum(ticks[:-2], ticks[2:]).clip(max=common)
        gaps[steps > 0] = (ticks[1:-1] > 1.6 * usual) & (usual > 0)
    else:
        # Jitter leaves the lag as it was, but after a lost sample it stays higher.
        sums, rows = np.append(0, lag.cumsum()), np.arange(1, len(time))
        first, last = np.maximum(rows - 16, 0), np.minimum(rows + 16, len(time))
        before, after = ((sums[end] - sums[rows]) / (end - rows) for end in (first, last))
        gaps = (steps > 1.5 * mean) & (after - before > 0.6)
        # Jitter is as often early as late; a logger that stalls is only ever late.
        early, usual, late = np.quantile(steps, [0.01, 0.45, 0.99])
        gaps |= (late - usual > 2 * (usual - early) + 0.3 * mean) & (steps >= late)
    if gaps.any():
        raise _uneven("There is a gap in time", time, (steps * gaps).argmax(), place)
    if np.ptp(lag) > 3 * high / mean + 0.01 * len(time):
        raise _uneven("The rate is uneven, and changes", time, np.abs(lag[:-1]).argmax(), place)


def _is_rounded(time: np.ndarray, steps: np.ndarray, lag: np.ndarray) -> bool:
    """Rounded stamps step by two neighbouring multiples of a power of ten, and keep to a line."""
    single = np.spacing(np.float32(np.abs(time).max()))
    if np.ptp(lag) < 2 * single and np.abs(time - time.astype(np.float32)).max() < single / 10:
        return True  # they were kept in single precision
    tick, rows = np.ptp(steps), np.arange(len(lag))
    off = [abs(x - round(x)) for x in (np.log10(tick), steps.min() / tick)]
    if max(off) > 0.01 or np.sum(steps > steps.min() + tick / 2) < 3:
        return False
    return bool(np.ptp(lag - np.polyval(np.polyfit(rows, lag, 1), rows)) < 1.3 * tick)


def _uneven(trouble: str, time: np.ndarray, row: np.intp, place: Place) -> RateError:
    return RateError(
        f"{trouble} at {place(int(row) + 1)}, from {time[row]:.10g} to {time[row + 1]:.10g}. "
        "Keep one evenly sampled recording in a file: split it there, or export it again."
    )


def _join_clock_columns(columns: list[Trace]) -> np.ndarray | None:
    """Seconds, where the first four columns are hour, minute, second and microsecond."""
    parts = [column.values for column in columns[:4]]
    if len(columns) < 5 or len({len(part) for part in parts}) > 1 or len(parts[0]) < 3:
        return None
    for part, limit in zip(parts, (24, 60, 61, 1e6 + 1), strict=True):
        if np.any(part[:100] % 1) or not 0 <= part.min() <= part.max() < limit:
            return None
    seconds = unwrap_clock(3600.0 * parts[0] + 60.0 * parts[1] + parts[2] + 1e-6 * parts[3])
    return seconds if np.mean(np.diff(seconds) > 0) > 0.9 else None


def unwrap_clock(seconds: np.ndarray, period: float = 43_200.0) -> np.ndarray:
    """Seconds from the start, across midnight and across the noon of a twelve-hour clock."""
    return np.round(np.unwrap(seconds - seconds[0], period=period), 9)

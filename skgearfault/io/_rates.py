"""Statements of a sampling rate, and the one rate that they agree on."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from skgearfault.exceptions import RateError

RATE_TOLERANCE = 1e-3
SECONDS = {
    r"s|secs?|seconds?|sek(unden?)?|secondes?|segundos?|秒": 1.0,
    r"ms|millis|(m|milli)(secs?|seconds?|sekunden?)|毫秒": 1e-3,
    r"[uμ]s|micros|([uμ]|micro|mikro)(secs?|seconds?|sekunden?)|微秒": 1e-6,
    r"ns|nanos|(n|nano)(secs?|seconds?|sekunden?)": 1e-9,
    r"mins?|minute[sn]?": 60.0,
    r"h|hrs?|hours?": 3600.0,
    r"d|days?": 86_400.0,
}
# A bare "rate" or "frequency" is often the shaft's.
RATE_NAME = re.compile(
    r"(?i)(fs|sr|srate|f_s|odr|data_?rate|sampl(e|ing)[ _]?(rate|freq(uency)?))([ _]?hz)?"
)
# Converters divide a crystal's frequency, which gives rates such as 5120, 12,000 and 25,600 Hz.
_USUAL_RATES = np.outer(2.0 ** np.arange(21), np.outer([1, 3], 5.0 ** np.arange(8))).ravel()


class Rate(NamedTuple):
    """One statement of a rate. Where ``hz`` is None, ``source`` is a sentence that says why."""

    hz: float | None
    source: str
    doubt: float = 0.0  # relative, from rounding
    inferred: bool = False  # rests on an assumed unit, so that any stated rate overrules it


def seconds_in(unit: str) -> float | None:
    """The length of a unit of time, or None if it is none."""
    spelt = re.sub(r"^in |[-\s.]", "", unit.casefold())
    return next((length for names, length in SECONDS.items() if re.fullmatch(names, spelt)), None)


def rounded_rate(hz: float, doubt: float) -> float | None:
    """The usual rate that rounding may have turned into ``hz``, if there is one."""
    nearest = float(_USUAL_RATES[np.abs(_USUAL_RATES - hz).argmin()])
    return nearest if abs(nearest - hz) <= min(doubt, 0.006) * hz else None


def rate_of_step(step: float, unit: str, source: str) -> Rate:
    """The rate for a stated step, which instruments round to as few as six decimals."""
    if not 0 < step < np.inf or not (seconds := seconds_in(unit)):
        return Rate(None, f"The step of {step:g} {unit} in {source} gives no rate.")
    decimals = max(6, -int(Decimal(repr(float(step))).as_tuple().exponent))
    hz, doubt = 1 / (step * seconds), min(0.5 * 10.0**-decimals / step, 0.03)
    return Rate(
        rounded_rate(hz, doubt) or float(f"{hz:.12g}"), source, doubt if doubt > 1e-4 else 0
    )


def same_rate(first: float, second: float) -> bool:
    """Whether two rates differ by rounding only.

    Parameters
    ----------
    first, second : float
        In hertz.

    Returns
    -------
    bool

    Examples
    --------
    >>> same_rate(33_333, 33_333.33), same_rate(20_000, 20_480)
    (True, False)
    """
    return abs(first - second) <= RATE_TOLERANCE * max(first, second)


def settle_rate(rates: Iterable[Rate]) -> tuple[Rate | None, list[str]]:
    """The most precise of rates that agree, and notes on what was assumed."""
    rates = sorted(dict.fromkeys(rates), key=lambda rate: (rate.inferred, rate.doubt))
    known = [(rate.hz, rate) for rate in rates if rate.hz is not None]
    if not known:
        return None, [rate.source for rate in rates]
    (hz, best), notes = known[0], []
    for other_hz, other in known:
        if not 0 < other_hz < np.inf:
            raise RateError(
                f"The sampling rate from {other.source} is {other_hz:g}; it must be above 0."
            )
        if abs(hz - other_hz) <= (RATE_TOLERANCE + best.doubt + other.doubt) * max(hz, other_hz):
            continue
        if best.inferred or not other.inferred:
            raise RateError(
                f"The sampling rate is {hz:g} Hz by {best.source} but {other_hz:g} Hz by "
                f"{other.source}. Correct or drop the wrong one."
            )
        notes.append(f"The {other_hz:g} Hz that {other.source} suggests is overruled.")
    if best.inferred:
        notes.append(f"No unit is stated in {best.source}; {hz:g} Hz is assumed. See --fs.")
    return best, notes

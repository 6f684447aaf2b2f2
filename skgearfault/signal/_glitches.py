"""Corrupt samples, as a radio link or a converter's bit error leaves them."""

import numpy as np

GROSS = 10  # times the size that one sample in a hundred passes
ORDINARY = 2  # the same, for the samples on either side: a real impact rings
LONGEST_RUN = 3
MOST, MOST_SHARE = 12, 1e-4  # whichever is more
EVEN = 0.03  # pulses repeat to within this share of their period


def find_glitches(x: np.ndarray) -> np.ndarray:
    """The places of a few isolated samples that lie far outside a channel's range."""
    none, probe = np.empty(0, int), x[:: len(x) // 2048 + 1]
    low, middle, high = np.quantile(probe, [0.005, 0.5, 0.995])
    usual = max(high - middle, middle - low)
    if not 0 < GROSS * usual < max(x.max() - middle, middle - x.min()):
        return none
    size = np.pad(np.abs(x - middle), 1)
    places = np.flatnonzero(size > GROSS * usual)
    if len(places) > max(MOST, MOST_SHARE * len(x)):
        return none
    runs = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)
    periods = np.diff([run[0] for run in runs])
    if len(periods) > 1 and np.ptp(periods) < EVEN * periods.mean():
        return none
    isolated = [
        run
        for run in runs
        if len(run) <= LONGEST_RUN and size[[run[0] - 1, run[-1] + 1]].max() < ORDINARY * usual
    ]
    return np.concatenate([none, *isolated]) - 1


def bridge(x: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Values for these places, on straight lines between the samples around them."""
    around = np.setdiff1d(np.clip([places - 1, places + 1], 0, len(x) - 1), places)
    return np.interp(places, around, x[around])

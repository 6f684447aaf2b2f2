"""A tachometer that is a list of the times of its pulses."""

from dataclasses import replace

import numpy as np

from skgearfault.exceptions import RateError, SpeedError
from skgearfault.io._rates import Rate, seconds_in, settle_rate
from skgearfault.io._recording import Trace
from skgearfault.io._time_axis import PULSE_NAME

FEWEST_PULSES = 5
SPANNED = (0.7, 1.1)  # the last pulse's time, as a share of the recording's length


def fill_in_pulses(traces: list[Trace], given: list[Rate]) -> list[Trace]:
    """Each short and rising list, beside a longer signal, as a wave that rises at those times."""
    signal = max(traces, key=lambda trace: np.count_nonzero(trace.values == trace.values))
    return [_as_wave(trace, signal, given) for trace in traces]


def _as_wave(trace: Trace, signal: Trace, given: list[Rate]) -> Trace:
    n_samples = len(signal.values)
    if len(trace.values) == n_samples and not trace.is_sparse:
        return trace
    times = trace.values[: np.count_nonzero(np.isfinite(trace.values))]  # a column may end early
    if not FEWEST_PULSES <= len(times) < n_samples / 4 or not np.all(np.diff(times) > 0):
        return trace
    if not PULSE_NAME.search(trace.name):
        return trace
    rate, _ = settle_rate([*signal.rates, *given])
    if rate is None or rate.hz is None:
        raise RateError(f"The pulse times in {trace.name} need the sampling rate. Give --fs.")
    counted = not trace.unit and not np.any(times % 1)  # in samples
    places = times if counted else times * (seconds_in(trace.unit) or 1) * rate.hz
    if not counted:
        places = places - (signal.start_s or 0) * rate.hz
    if not SPANNED[0] < places[-1] / n_samples < SPANNED[1]:
        raise SpeedError(
            f"The pulses in {trace.name} end at {times[-1]:g}, but the signal lasts "
            f"{n_samples / rate.hz:g} s. Give their times in seconds or samples from its start."
        )
    # Before the first pulse and after the last, the wave comes to rest at its bottom.
    ends = places[[0, -1]] + np.diff(places)[[0, -1]] * [-0.25, 0.75]
    turns = np.r_[-0.25, np.arange(len(places)), len(places) - 0.25]
    phase = np.interp(np.arange(n_samples), np.r_[ends[0], places, ends[1]], turns)
    wave = np.clip(4 * np.sin(2 * np.pi * phase), -1, 1)  # its flanks keep the fraction of a sample
    return replace(signal, name=trace.name, values=wave, unit="")

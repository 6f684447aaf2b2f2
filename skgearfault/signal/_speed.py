"""Shaft speed, from a tachometer or from the vibration itself."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import median_filter

from skgearfault._validation import check_count, check_positive, check_signal
from skgearfault.signal._spectra import power_spectrum
from skgearfault.signal._statistics import center


def tachometer_speed(pulses: ArrayLike, fs: float, pulses_per_rev: int = 1) -> np.ndarray:
    """Shaft speed in hertz at every sample of a tachometer signal.

    Speed is taken over whole revolutions, so unevenly spaced marks do no harm. A missed pulse
    is counted in and an extra one dropped, by comparison with the pulses around it.

    Parameters
    ----------
    pulses : array-like of shape (n_times,)
        Pulses or a sine wave, of any level and polarity.
    fs : float
    pulses_per_rev : int, default=1

    Examples
    --------
    >>> pulses = np.arange(10_000) % 100 < 10
    >>> round(float(tachometer_speed(pulses, fs=5000, pulses_per_rev=2).mean()), 3)
    25.0
    """
    signal = check_signal(pulses, min_length=8, single=True, name="pulses")
    per_rev, rate = check_count(pulses_per_rev, "pulses_per_rev"), check_positive(fs, "fs")
    edges = _rising_edges(signal)
    if len(edges) < 3:
        raise ValueError(
            f"The tachometer channel has {len(edges)} pulses, and at least 3 are needed. "
            "Is it the right channel, and was the shaft turning?"
        )
    usual = median_filter(np.diff(edges), 11, mode="mirror")
    keep, previous = np.ones(len(edges), bool), 0
    for late in (np.flatnonzero(np.diff(edges) < 0.6 * usual) + 1).tolist():
        previous = late - 1 if keep[late - 1] else previous
        keep[late] = edges[late] - edges[previous] >= 0.6 * usual[late - 1]
    periods = np.diff(edges[keep]) / usual[keep[1:]]
    if np.mean(np.abs(np.diff(edges) / usual - 1) > 0.3) > 0.3 or periods.max() > 20:
        raise ValueError(
            "The tachometer channel has no steady train of pulses. "
            "Is it the right channel, and was the shaft turning throughout?"
        )
    edges, turns = edges[keep], np.append(0, np.maximum(1, periods.round()).cumsum()) / per_rev
    reach = min(per_rev, len(edges) - 1)
    speed = rate * (turns[reach:] - turns[:-reach]) / (edges[reach:] - edges[:-reach])
    middles = (edges[reach:] + edges[:-reach]) / 2
    return np.interp(np.arange(len(signal)), middles, median_filter(speed, 3, mode="nearest"))


def _levels(x: np.ndarray) -> tuple[float, float]:
    """The low and high level, passing over a stray spike or two."""
    stray = min(2 + len(x) // 50_000, (len(x) - 1) // 2)
    return tuple(np.partition(x, [stray, -1 - stray])[[stray, -1 - stray]])


def _rising_edges(x: np.ndarray) -> np.ndarray:
    """Fractional sample numbers at which ``x`` passes 60% of its swing after a visit below 40%."""
    low, high = _levels(x)
    upper, lower = low + 0.6 * (high - low), low + 0.4 * (high - low)
    rises = np.flatnonzero((x[:-1] <= upper) & (x[1:] > upper))
    leaves = np.flatnonzero((x[:-1] < lower) & (x[1:] >= lower))
    rises = rises[np.diff(np.searchsorted(leaves, rises, "right"), prepend=0) > 0]
    return rises + (upper - x[rises]) / (x[rises + 1] - x[rises])


def looks_like_speed(x: np.ndarray) -> bool:
    """Whether a channel is regular pulses between two levels, or a speed reading."""
    x = np.asarray(x[: 2**17], dtype=float)
    low, high = _levels(x)
    if low > 0 and high < 1.5 * low and np.std(np.diff(x)) <= 0.01 * np.std(x):
        return True
    if np.mean(np.abs(x - (low + high) / 2) < 0.25 * (high - low)) > 0.15:
        return False
    periods = np.diff(_rising_edges(x))
    if len(periods) < 2:
        return False
    return bool(
        np.mean(np.abs(periods / median_filter(periods, 11, mode="mirror") - 1) < 0.2) > 0.7
    )


def refine_speed(
    x: ArrayLike,
    fs: float,
    nominal_hz: float,
    *,
    tolerance: float = 0.03,
    orders: ArrayLike | None = None,
) -> float:
    """The steady shaft speed near ``nominal_hz`` whose harmonics best fit the spectrum's lines.

    Parameters
    ----------
    x : array-like of shape (..., n_times)
        Vibration; several channels are pooled.
    fs, nominal_hz : float
    tolerance : float, default=0.03
        The search covers this fraction of ``nominal_hz`` either way.
    orders : array-like, default=None
        Orders known to be strong, such as mesh harmonics; by default 1 to 100.

    Examples
    --------
    >>> t = np.arange(20_000) / 10_000
    >>> x = sum(np.sin(2 * np.pi * order * 24.7 * t) for order in (1, 20, 21, 40))
    >>> x += np.random.default_rng(0).normal(size=len(t))
    >>> round(refine_speed(x, 10_000, 25), 1)
    24.7
    """
    revolution = check_positive(fs, "fs") / check_positive(nominal_hz, "nominal_hz")
    signal = check_signal(x, min_length=int(4 * revolution) + 1)
    if not check_positive(tolerance, "tolerance") < 0.5:
        raise ValueError(f"tolerance must be a fraction below 0.5, got {tolerance}.")
    segment = min(signal.shape[-1], 2 ** int(np.ceil(np.log2(48 * revolution))))
    power = power_spectrum(center(signal), segment).reshape(-1, segment // 2 + 1).mean(axis=0)
    if not power.any():
        raise ValueError("The signal is constant, so it shows no speed.")
    level = np.log(power + 1e-12 * power.max())
    lines = np.maximum(level - median_filter(level, int(2 * segment / revolution) | 1), 0) ** 2
    wanted = (
        np.arange(1.0, 101) if orders is None else check_signal(np.ravel(orders), name="orders")
    )
    bins = wanted[wanted * (1 + tolerance) < revolution / 2] * segment / revolution
    if not len(bins):
        raise ValueError(f"No order lies below half the sampling rate, {fs / 2:g} Hz.")
    factors = 1 + np.linspace(-tolerance, tolerance, int(16 * tolerance * bins.max()) + 65)
    fit = np.interp(np.outer(factors, bins), np.arange(len(lines)), lines).sum(axis=1)
    return float(nominal_hz * factors[fit.argmax()])

"""The signs that `HealthMonitor` watches, all from one Fourier transform of each window.

They are lean forms of the views "coarse", "floor", "locking", "impacts" and "envelope", which
average over neighbouring lines where those average over segments.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import fft

from skgearfault.signal._spectra import band_means, hann
from skgearfault.signal._statistics import mean_product

DECIBELS = np.float32(10 / np.log(10))  # in one unit of natural log power
FLOOR = np.float32(1e-7)  # of a window's mean power
N_BANDS = {"level": 1, "bands": 32, "spectrum": 64, "paths": 128, "impacts": 4}
FADE = 16  # each end's share of a window is one part in this many
STEADY = 0.01  # a speed that varies by less than this within a window smears no band
NOMINAL_TURNS = 16  # in a window whose speed is unknown
TOP_ORDER, N_HARMONICS = 12, 6


def envelope_edges(turns: np.ndarray, n_times: int) -> np.ndarray:
    """Band edges, in orders, that windows of so many turns resolve; empty if they are too short."""
    step = 1 / np.clip(round(turns.min() / 1.5), 4, 40)  # whole orders stand mid-band
    top = min(TOP_ORDER, n_times / turns.max() / 16)
    return np.arange(1.5 * step, top, step) if turns.min() >= 2 and top >= 1 else np.empty(0)


def _pool(x: np.ndarray, n_bands: int) -> np.ndarray:
    """Means of at most this many even bands; a remainder at the top is left out."""
    width = max(1, x.shape[-1] // n_bands)
    n_bands = min(n_bands, x.shape[-1])
    bands = x[..., : n_bands * width].reshape(*x.shape[:-1], n_bands, width)
    return np.einsum("...k->...", bands) / np.float32(width)


def _power(lines: np.ndarray) -> np.ndarray:
    magnitude = np.abs(lines)
    return np.square(magnitude, out=magnitude)


def _centred(x: np.ndarray) -> np.ndarray:
    """Take the mean out of ``x`` in place, and return the deviation."""
    x -= np.einsum("nct->nc", x)[..., None] / x.shape[-1]
    return np.sqrt(mean_product(x, x))[..., None]


def _spectra(vibration: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Level in decibels, and the lines above zero of each signal at unit variance."""
    x: np.ndarray = np.empty(vibration.shape, np.float32)
    first, peak = vibration[..., :1].astype(np.result_type(vibration, x)), np.float32(1)
    with np.errstate(over="ignore", invalid="ignore"):
        deviation = _centred(np.subtract(vibration, first, out=x))
        if not ((deviation > 1e-12) & (deviation < 1e12)).all():  # squares have left float32
            peak = np.abs(np.subtract(vibration, first, out=x)).max(-1, keepdims=True).clip(1e-30)
            if peak.max() > 1e30:
                raise ValueError("X swings by more than 1e30. Give it in a larger unit.")
            deviation = _centred(np.divide(x, peak, out=x)).clip(1e-6)
    if edge := x.shape[-1] // FADE:
        rise = hann(2 * edge, np.float32)[:edge]
        x[..., :edge] *= rise
        x[..., -edge:] *= rise[::-1]
    x *= 1 / (deviation * np.float32(np.sqrt(x.shape[-1])))
    return 2 * DECIBELS * (np.log(peak) + np.log(deviation)), fft.rfft(x, overwrite_x=True)[..., 1:]


def _paths(lines: np.ndarray) -> np.ndarray:
    """Phase locking of each sensor with the next, at unit power, which load and noise weaken."""
    first = lines if lines.shape[1] > 2 else lines[:, :1]
    cross = first * np.roll(lines, -1, axis=1)[:, : first.shape[1]].conj()
    cross *= 1 / (np.abs(cross) + np.float32(1e-20))
    locking = _pool(cross, N_BANDS["paths"])
    locking /= np.sqrt(_power(locking).mean(axis=-1, keepdims=True)) + FLOOR
    return np.concatenate([locking.real, locking.imag], axis=-1)


def _envelopes(lines: np.ndarray) -> np.ndarray:
    """Of four even bands, (n_windows, n_sensors, 4, n_steps), spread evenly over the window."""
    width = lines.shape[-1] // N_BANDS["impacts"]
    bands = lines[..., : width * N_BANDS["impacts"]].reshape(*lines.shape[:2], -1, width)
    return np.abs(fft.ifft(bands, fft.next_fast_len(width), norm="ortho"))


def _impacts(envelopes: np.ndarray) -> np.ndarray:
    """Logs of the fourth and first moments over the second: rare peaks, and unevenness."""
    edge = envelopes.shape[-1] // FADE
    envelopes = envelopes[..., edge:-edge]
    power = envelopes * envelopes
    first, second = (np.einsum("...t->...", v) / v.shape[-1] + 1e-12 for v in (envelopes, power))
    fourth = mean_product(power, power) + 1e-24
    return np.log(np.concatenate([fourth / second**2, (first**2 / second) ** 3], axis=-1))


def _rhythms(envelopes: np.ndarray, cycles: np.ndarray) -> np.ndarray:
    """Spectra of the relative envelopes, in decibels between ``cycles`` to the window.

    Returns (n_windows, n_sensors, 2, n_bands), for the lower and the upper half of the band.
    """
    while envelopes.shape[-1] % 2 == 0 and envelopes.shape[-1] > 4.2 * cycles.max():
        envelopes = envelopes[..., ::2] + envelopes[..., 1::2]
    width = envelopes.shape[-1]
    means = np.einsum("...t->...", envelopes)[..., None] / width
    relative = envelopes / (means + np.float32(1e-20)) - 1
    lines = fft.rfft(relative * hann(width, np.float32))[..., : int(cycles.max()) + 2]
    power = _power(lines).reshape(len(lines), -1, 2, lines.shape[-1])
    halves = band_means(power[:, :, 0] + power[:, :, 1], cycles).clip(0) / width**2
    return DECIBELS * np.log(halves + 1e-10, dtype=np.float32).reshape(*envelopes.shape[:2], 2, -1)


def describe(
    vibration: np.ndarray, pace: np.ndarray | None, edges: np.ndarray, orders: Sequence[float]
) -> dict[str, np.ndarray]:
    """Each sign that the windows allow, as float32 (n_windows, n_sensors, n_columns).

    ``pace`` is in turns per sample, at evenly spread times of each window. ``edges`` come from
    `envelope_edges`, and ``orders`` from `resolved`.
    """
    n_sensors, n_times = vibration.shape[1:]
    level, lines = _spectra(vibration)
    power = _power(lines)
    # A logarithm before the average leaves narrow lines little weight.
    floor = DECIBELS * _pool(np.log(power + FLOOR), N_BANDS["spectrum"])
    bands = _pool(power, N_BANDS["bands"])
    signs = {
        "level": level,
        "bands": level + DECIBELS * np.log(bands / bands.shape[-1] + FLOOR),
        "spectrum": floor - floor.mean(axis=-1, keepdims=True),
    }
    if n_sensors > 1 and n_times >= 1024:
        signs["paths"] = _paths(lines)
    if n_times < 256:
        return signs
    envelopes = _envelopes(lines)
    signs["impacts"] = _impacts(envelopes)
    if len(edges):
        turns = np.full(len(lines), NOMINAL_TURNS) if pace is None else _steady(envelopes, pace)
        rhythms = _rhythms(envelopes, np.outer(turns * (1 if pace is None else n_times), edges))
        signs["envelope"] = rhythms.reshape(len(lines), n_sensors, -1)
        if len(orders):
            signs["parts"] = (rhythms @ _combs(edges, orders)).max(axis=2)
    return signs


def _steady(envelopes: np.ndarray, pace: np.ndarray) -> np.ndarray:
    """Respace the envelopes, in place, evenly in angle where speed varies; return mean pace."""
    places = np.linspace(0, 1, envelopes.shape[-1], endpoint=False)
    for row in np.flatnonzero(np.ptp(pace, axis=1) > STEADY * pace[:, 0]):
        angle = np.append(0, pace[row].cumsum())
        times = np.interp(places * angle[-1], angle, np.linspace(0, len(places), len(angle)))
        envelopes[row] = envelopes[row][..., times.round().astype(int).clip(max=len(places) - 1)]
    return pace.mean(axis=1)


def resolved(edges: np.ndarray, orders: Sequence[float]) -> list[float]:
    """Those orders that lie among the envelope's bands."""
    return sorted({order for order in orders if len(edges) and edges[0] < order < edges[-1]})


def _combs(edges: np.ndarray, orders: Sequence[float]) -> np.ndarray:
    """Weights, (n_bands, n_orders), that average the bands of each order's harmonics."""
    combs = np.zeros((len(edges) - 1, len(orders)), np.float32)
    for comb, order in zip(combs.T, orders, strict=True):
        lines = order * np.arange(1, N_HARMONICS + 1)
        comb[np.searchsorted(edges, lines[lines < edges[-1]]) - 1] = 1
    return combs / combs.sum(axis=0)


def locate_columns(
    sign: str, n_times: int, edges: np.ndarray, orders: Sequence[float], with_speed: bool
) -> tuple[np.ndarray, bool]:
    """The ends of each column of a sign, and whether they are orders or cycles per sample."""
    if sign == "parts":
        return np.column_stack([orders, orders]), True
    if sign != "envelope":
        n_bands = min(N_BANDS[sign], n_times // 2)
        edges = np.arange(n_bands + 1) * (n_times // 2 // n_bands) / n_times
    elif not with_speed:
        edges = edges * NOMINAL_TURNS / n_times
    repeats = 2 if sign in ("paths", "impacts", "envelope") else 1
    return np.array(list(pairwise(edges)) * repeats), sign == "envelope" and with_speed

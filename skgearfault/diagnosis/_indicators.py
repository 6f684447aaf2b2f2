"""The indicators that `HealthMonitor` watches: views that all rest on a window's periodogram.

A view's rows are the sensors. Stored monitors know an indicator by its name.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np
from scipy import fft

from skgearfault.feature_extraction import View, WindowSpectra
from skgearfault.feature_extraction._window_spectra import (
    FADE,
    FLOOR,
    N_ENVELOPE_BANDS,
    phase_only,
    pool_evenly,
    squared,
    unit_power,
)
from skgearfault.signal._spectra import band_means, hann
from skgearfault.signal._statistics import mean_product

DECIBELS = np.float32(10 / np.log(10))  # in one unit of natural log power
N_BANDS = {"level": 1, "bands": 32, "spectrum": 64, "paths": 128, "impacts": N_ENVELOPE_BANDS}
N_HARMONICS = 6
SHAFT_EDGES = np.arange(0.5, 4)  # in orders, around the first three harmonics


def _level(spectra: WindowSpectra) -> np.ndarray:
    return 2 * DECIBELS * np.log(spectra.deviation).astype(np.float32)


def _bands(spectra: WindowSpectra) -> np.ndarray:
    power = pool_evenly(spectra.periodogram, N_BANDS["bands"])
    return _level(spectra) + DECIBELS * np.log(power / power.shape[-1] + FLOOR)


def _spectrum(spectra: WindowSpectra) -> np.ndarray:
    """A logarithm before the average leaves narrow lines little weight."""
    floor = DECIBELS * pool_evenly(spectra.log_periodogram, N_BANDS["spectrum"])
    return floor - floor.mean(axis=-1, keepdims=True)


def _paths(spectra: WindowSpectra) -> np.ndarray:
    """Phase locking of each sensor with the next, at unit power, which load and noise weaken."""
    first, second = spectra.pairs
    cross = spectra.tapered_lines[:, second]  # a copy
    np.conjugate(cross, out=cross)
    cross *= spectra.tapered_lines[:, : len(first)]
    locking = unit_power(pool_evenly(phase_only(cross), N_BANDS["paths"]))
    return np.concatenate([locking.real, locking.imag], axis=-1)


def _impacts(spectra: WindowSpectra) -> np.ndarray:
    """Logs of the envelopes' fourth and first moments over the second: peaks, and unevenness."""
    faded = spectra.tapered_envelopes.shape[-1] // FADE
    envelopes = spectra.tapered_envelopes[..., faded:-faded]
    power = envelopes * envelopes
    first = _mean(envelopes) + 1e-12
    second = _mean(power) + 1e-12
    fourth = mean_product(power, power) + 1e-24
    return np.log(np.concatenate([fourth / second**2, (first**2 / second) ** 3], axis=-1))


def _envelope(spectra: WindowSpectra) -> np.ndarray:
    """Order spectra of the relative envelopes in decibels: of the lower bands, then the upper."""
    envelopes = spectra.steady.tapered_envelopes
    cycles = spectra.revolutions * spectra.envelope_edges  # in a window
    while envelopes.shape[-1] % 2 == 0 and envelopes.shape[-1] > 4.2 * cycles.max():
        envelopes = envelopes[..., ::2] + envelopes[..., 1::2]
    n_windows, n_sensors, _, width = envelopes.shape
    relative = envelopes / (_mean(envelopes)[..., None] + np.float32(1e-20)) - 1
    bins = fft.rfft(relative * hann(width, np.float32))[..., : int(cycles.max()) + 2]
    halves = squared(bins).reshape(n_windows, 2 * n_sensors, 2, -1).sum(axis=2)
    power = band_means(halves, cycles).clip(0) / width**2
    return DECIBELS * np.log(power + 1e-10, dtype=np.float32).reshape(n_windows, n_sensors, -1)


def _shaft(spectra: WindowSpectra) -> np.ndarray:
    """The shaft's first harmonics in decibels over the spectrum's floor, which lumps them."""
    bins = SHAFT_EDGES * spectra.revolutions - 1  # the periodogram lacks bin 0
    power = band_means(spectra.periodogram[..., : int(bins.max()) + 2], bins).clip(0)
    floor = _mean(spectra.log_periodogram)[..., None]
    return DECIBELS * (np.log(power + FLOOR, dtype=np.float32) - floor)


def _mean(x: np.ndarray) -> np.ndarray:
    return np.einsum("...t->...", x) / x.shape[-1]  # several times quicker than `mean`


INDICATORS = (
    View("level", _level),
    View("bands", _bands, "hertz"),
    View("spectrum", _spectrum, "hertz"),
    View("paths", _paths, "hertz", min_channels=2, min_length=1024),
    View("impacts", _impacts, "hertz", min_length=256),
    View("envelope", _envelope, "envelope", min_length=256),
    View("shaft", _shaft, "envelope", min_length=256),
)


def describe(
    spectra: WindowSpectra, orders: Sequence[float], names: Collection[str]
) -> dict[str, np.ndarray]:
    """Those of ``names`` that the windows allow, as float32 (n_windows, n_sensors, n_columns).

    "parts" is the envelope at the harmonics of ``orders``, which come from `resolved`.
    """
    wanted = [view for view in INDICATORS if view.name in names and view.suits(spectra)]
    found = {view.name: view.compute(spectra) for view in wanted}
    if "envelope" in found and len(orders):
        halves = found["envelope"].reshape(*found["envelope"].shape[:2], 2, -1)
        found["parts"] = (halves @ _combs(spectra.envelope_edges, orders)).max(axis=2)
    return found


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
    indicator: str, n_times: int, edges: np.ndarray, orders: Sequence[float]
) -> tuple[np.ndarray, bool]:
    """The ends of each column of an indicator, and whether they are orders or cycles per sample."""
    if indicator == "parts":
        return np.column_stack([orders, orders]), True
    if indicator == "shaft":
        return np.array(list(pairwise(SHAFT_EDGES))), True
    if indicator != "envelope":
        n_bands = min(N_BANDS[indicator], n_times // 2)
        edges = np.arange(n_bands + 1) * (n_times // 2 // n_bands) / n_times
    repeats = 2 if indicator in ("paths", "impacts", "envelope") else 1
    return np.array(list(pairwise(edges)) * repeats), indicator == "envelope"

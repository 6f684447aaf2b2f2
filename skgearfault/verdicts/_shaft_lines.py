"""The first harmonics of the shaft, against their heights in healthy recordings.

Only the first has a cause that can be named. Real misalignment need not raise the second, and a
sound machine may have it high, so of the others it is only said that they grew.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import fft

from skgearfault._blocks import spread_evenly
from skgearfault.diagnosis._memory import SAME_SPEED
from skgearfault.signal._spectra import hann

Healthy = dict[str, np.ndarray]  # "lines" and log "speed", with a row for each recording

HARMONICS = np.arange(1, 4)
REACH = 0.03  # by which a stated speed may miss
FEWEST_TURNS, MOST_TURNS = 6, 64
GROWN = 2.3  # times the highest healthy line at that speed
CLEAR = 5.0  # times the noise, under which a line's height means nothing
MAX_RECORDINGS = 200
CAUSES = {2: "misalignment, a bent or cracked shaft", 3: "looseness, misalignment"}


def measure_lines(recording: np.ndarray, fs: float) -> np.ndarray:
    """Each sensor's amplitude at the harmonics, then that of the noise; NaN if it is too short.

    The last channel of a recording is its speed.
    """
    per_turn = fs / float(recording[-1].mean())
    x = recording[:-1, : int(MOST_TURNS * per_turn)]
    if (turns := x.shape[1] / per_turn) < FEWEST_TURNS or per_turn < 16:
        return np.full((len(x), len(HARMONICS) + 1), np.nan)
    step = max(1, int(per_turn / 64))  # averaging leaves far more than the orders needed
    x = x[:, : x.shape[1] // step * step].reshape(len(x), -1, step).mean(axis=-1, dtype=float)
    n = x.shape[1]
    amplitude = np.abs(fft.rfft((x - x.mean(axis=1, keepdims=True)) * hann(n), 4 * n)) * 4 / n
    orders = np.arange(amplitude.shape[1]) / (4 * turns)
    lines = [
        amplitude[:, np.abs(orders - k) <= REACH * k + 0.25 / turns].max(axis=1) for k in HARMONICS
    ]
    noise = np.median(amplitude[:, (orders > 0.5) & (orders < 8)], axis=1)
    return np.transpose([*lines, noise])


def learn_lines(old: Healthy, recordings: Iterable[np.ndarray], fs: float) -> Healthy:
    """``old`` with these recordings added, thinned evenly over speed."""
    found = [(measure_lines(x, fs), np.log(x[-1].mean())) for x in recordings]
    lines, speeds = (np.array(column, np.float32) for column in zip(*found, strict=True))
    lines = np.concatenate([old.get("lines", lines[:0]), lines])
    speeds = np.concatenate([old.get("speed", speeds[:0]), speeds])
    known = np.flatnonzero(np.isfinite(lines).all(axis=(1, 2)))
    if not len(known):
        return {}
    kept = known[speeds[known].argsort()][spread_evenly(len(known), MAX_RECORDINGS)]
    return {"lines": lines[kept], "speed": speeds[kept]}


def measure_growth(healthy: Healthy, recording: np.ndarray, fs: float) -> np.ndarray:
    """Each harmonic over the highest healthy one at this speed, (n_sensors, n_harmonics).

    What the noise has gained too, as from another gain, does not count. 0 where it is unknown.
    """
    lines, speeds = measure_lines(recording, fs), healthy["speed"]
    speed = np.log(recording[-1].mean())
    below, above = speeds[speeds <= speed], speeds[speeds >= speed]
    ends = np.array([below.max(initial=speeds[0]), above.min(initial=speeds[-1])])
    highest = [
        np.log(healthy["lines"][np.abs(speeds - end) < SAME_SPEED].max(axis=0) + 1e-30)
        for end in ends
    ]
    share = np.interp(speed, ends, [0, 1])
    # Past the fastest, the force of a sound rotor's unbalance grows as the square of the speed.
    usual = np.exp((1 - share) * highest[0] + share * highest[1] + 2 * max(speed - ends[1], 0))
    louder = np.maximum(lines[:, -1:] / usual[:, -1:], 1)
    return np.nan_to_num(
        lines[:, :-1] / (louder * np.maximum(usual[:, :-1], CLEAR * usual[:, -1:]))
    )


def name_unbalance(growth: np.ndarray, fs: float) -> list[dict[str, Any]]:
    """A row like those of `find_faults`, if the first harmonic has grown most."""
    sensor = int(growth[:, 0].argmax())
    if growth[sensor, 0] <= max(GROWN, growth[sensor, 1:].max()):
        return []
    rise = round(float(growth[sensor, 0] / GROWN), 4)
    decibels = round(20 * float(np.log10(growth[sensor, 0])), 1)
    where = {"channel": sensor, "band_hz": [0.0, fs / 2], "spectrum": "order", "order": 1.0}
    lines = {"found_order": 1.0, "lines_expected": [1.0], "lines_found": [1.0]}
    named = {"part": "rotor on shaft 1", "fault": "unbalance", "strength": rise}
    return [named | where | lines | {"heights_db": [decibels], "height_db": decibels, "rise": rise}]


def describe_growth(growth: np.ndarray) -> list[str]:
    """A sentence for each higher harmonic that has grown."""
    return [
        f"Its line at {k} times the shaft's speed is {grown:.1f} times as high as when healthy, "
        f"which {CAUSES[k]} or another load may cause."
        for k, grown in zip(HARMONICS[1:].tolist(), growth[:, 1:].max(axis=0), strict=True)
        if grown > GROWN
    ]

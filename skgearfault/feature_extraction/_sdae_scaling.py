"""How ``SDAETransformer`` brings columns of any unit and tail into its network's range."""

import numpy as np

from skgearfault.signal._statistics import ratio

SAMPLE_ROWS = 200  # from which the quantiles are read
TRIMMED_SHARE = 0.01  # of a column's values, at each end
DEVIATIONS_IN_UNIT = 6  # so that, as under scaling by the range, a column spans about 1
OWN_SHARE = 0.8  # of a scaled column's variance that follows its variance in the input
FAR = 3.0  # a row beyond this many median distances from the centre counts as that far


def range_scaling(
    rows: np.ndarray, weights: np.ndarray, centred: bool, shared: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's origin and range; 0 for a constant one. The origin is its mean or its least."""
    least = rows.min(axis=0).astype(float)
    spread = rows.max(axis=0) - least
    spread[spread <= 1e-14 * np.abs(least)] = 0
    if shared:
        least -= (spread.max() - spread) / 2
        spread[:] = spread.max()
    return np.average(rows, axis=0, weights=weights) if centred else least, spread


def robust_scaling(rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's centre and scale, which a few wild values do not move; 0 for a constant one.

    Standardising lets every column count whatever its unit, but drowns the loud lines of a
    spectrum in its many quiet bins. So a scaled column's variance mixes that of a standardised
    column with its own, relative to the average. The loudest three count as equally loud, or one
    column in a large unit would rule.
    """
    center, deviation = _trimmed_moments(rows[weighted_sample(weights, SAMPLE_ROWS)])
    rounding = 8 * np.finfo(rows.dtype).eps * np.abs(center)
    sparse = np.flatnonzero(deviation <= rounding)
    reach = np.abs(rows[:, sparse] - center[sparse]).max(axis=0)
    deviation[sparse] = np.where(reach > rounding[sparse], reach / DEVIATIONS_IN_UNIT, 0)
    varying = np.sort(deviation[deviation > 0])[::-1]
    if not len(varying):
        return center, deviation
    loud = varying[:3].min()
    loudness = (deviation.clip(max=loud) / loud) ** 2
    wanted = 1 - OWN_SHARE + OWN_SHARE * loudness * len(varying) / loudness.sum()
    return center, DEVIATIONS_IN_UNIT * deviation / np.sqrt(wanted)


def _trimmed_moments(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and deviation of each column, with its outermost values moved in to the others."""
    columns = np.array(sample.T, float, order="C")
    columns.sort()
    trimmed = int(TRIMMED_SHARE * len(sample))
    columns.clip(columns[:, [trimmed]], columns[:, [-1 - trimmed]], out=columns)
    mean = columns.mean(axis=1)
    columns -= mean[:, None]
    peak = np.maximum(columns[:, -1], -columns[:, 0])
    columns *= ratio(1, peak)[:, None]  # or the squares might overflow
    return mean, peak * row_lengths(columns) / np.sqrt(len(sample))


def weighted_sample(weights: np.ndarray, most: int) -> np.ndarray:
    """Row numbers, each about as often as its weight says; every row, of few equal ones."""
    count = most if np.ptp(weights) else min(most, len(weights))
    totals = np.cumsum(weights)
    return np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1])


def usual_radius(scaled: np.ndarray, weights: np.ndarray) -> float:
    """The distance from the centre within which ordinary rows lie."""
    lengths = row_lengths(scaled)
    apart = lengths > 0
    if not apart.any():
        return np.inf
    median = np.median(lengths[apart][weighted_sample(weights[apart], SAMPLE_ROWS)])
    return float(FAR * median)


def overshoot(rows: np.ndarray, radius: float) -> np.ndarray:
    """As a column, the factor by which each row lies beyond ``radius``; 1 for those inside."""
    return np.maximum(row_lengths(rows) / radius, 1).astype(rows.dtype)[:, None]


def row_lengths(rows: np.ndarray) -> np.ndarray:
    """In float64, in which the squares of float32 do not overflow."""
    return np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=float))

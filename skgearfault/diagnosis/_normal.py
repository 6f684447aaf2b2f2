"""What is normal for each indicator of a machine, and how far a window departs from it.

An indicator's features are (n_windows, n_sensors, n_columns), and each sensor is modelled alone.
Speeds are natural logarithms throughout. What is learned is a dict of arrays, to be stored.
"""

from typing import Any

import numpy as np
from scipy.linalg.lapack import ssyevx
from scipy.special import ndtri, stdtrit

from skgearfault.diagnosis._memory import SAME_SPEED, make_folds
from skgearfault.diagnosis._reference import Reference, calibrate, excess, prior_variance
from skgearfault.diagnosis._speeds import distances_to_neighbours

Normal = dict[str, Any]
Smoother = tuple[np.ndarray, np.ndarray, np.ndarray]
Departure = tuple[np.ndarray, np.ndarray]  # each sensor's change, and each column's residual

# In a pattern any departure counts; the other indicators are levels in decibels. Load bends spectra
# and envelopes, but hardly the paths from one sensor to the next. So past its threshold, each
# pattern's change climbs at a slope of its own.
PATTERNS = {"spectrum": 1.0, "paths": 3.0, "envelope": 0.5, "impacts": 0.5, "shaft": 0.5}
# RMS departures, however steady the machine.
NEGLIGIBLE = {"spectrum": 0.5, "impacts": 0.15, "shaft": 1.0}
# A sensor's patterns are judged by one weighted sum. The first two vary least between windows.
WEIGHTS = {"spectrum": 1.0, "paths": 1.0, "envelope": 0.2, "impacts": 0.2, "shaft": 0.2}
SUM_SLOPE = 0.5
# Allowed for between patterns. Margins for a new speed err on the wide side, and need no more.
CORRELATION = {"known": 0.5, "new": 0.0}
# Margins by which one pattern must depart on its own. A new speed often upsets just one.
ALONE = {"known": 1.0, "new": 1.5}
# Of variance, as a power of the gap from a single learned speed. Lines move into other bands.
ASSUMED_GROWTH = {"level": 1.0, "bands": 3.0, "parts": 1.0} | dict.fromkeys(PATTERNS, 0.25)
KNOT_STEP, MAX_KNOTS = 0.1, 8
N_DIRECTIONS = 12  # in which healthy windows may vary more
# As `prior_variance` takes them: in log squared distance, and in decibels.
PATTERN_SPREAD, LEVEL_SPREAD = (0.05, 0.6), (0.5, 4.0)
WIDEST = 2.0  # Student's factor for two or three recordings would hide any fault
TINY = 1e-6


def _speed_gap(known: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """The variance of a random walk over speed that is pinned at the known speeds."""
    below, above = distances_to_neighbours(known, speeds)
    return 1 / (1 / (below + TINY) + 1 / (above + TINY))


def _hats(knots: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """Weights that interpolate between the knots, as (n_speeds, n_knots)."""
    if len(knots) == 1:
        return np.ones((len(speeds), 1))
    distance = np.abs(speeds.clip(knots[0], knots[-1])[:, None] - knots)
    return (1 - distance / (knots[1] - knots[0])).clip(0)


def _mix(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    mixed = weights.astype(np.float32) @ rows.reshape(len(rows), -1)
    return mixed.reshape(len(weights), *rows.shape[1:])


def _smoother(speeds: np.ndarray) -> Smoother:
    """Knots, and the weights to and from a piecewise linear fit, as smooth as a random walk."""
    span = np.ptp(speeds)
    n_knots = 1 if span < SAME_SPEED else min(MAX_KNOTS, 1 + int(np.ceil(span / KNOT_STEP)))
    knots = np.linspace(speeds.min(), speeds.max(), n_knots)
    hats, steps = _hats(knots, speeds), np.diff(np.eye(n_knots), axis=0)
    stiffness = (n_knots - 1) / (4 * span + TINY)
    return knots, np.linalg.solve(hats.T @ hats + stiffness * steps.T @ steps, hats.T), hats


def _learn(indicator: str, features: np.ndarray, smoother: Smoother) -> Normal:
    """The mean's course over speed and, of a pattern, the axes along which it strays."""
    knots, weights, hats = smoother
    course = _mix(weights, features)
    if indicator not in PATTERNS:
        return {"knots": knots, "course": course}
    return {"knots": knots, "course": course, "axes": _axes(features - _mix(hats, course))}


def _axes(residuals: np.ndarray) -> np.ndarray:
    """Principal axes, so scaled that projecting them out leaves a Mahalanobis distance."""
    residuals = residuals.swapaxes(0, 1)
    n_windows, n_columns = residuals.shape[1:]
    ridge = np.einsum("cnb,cnb->c", residuals, residuals)[:, None] / n_columns + TINY
    tall = n_windows > n_columns
    values, vectors = _strongest(residuals.mT @ residuals if tall else residuals @ residuals.mT)
    axes = vectors if tall else vectors @ residuals / np.sqrt(values + TINY)[..., None]
    return (axes * np.sqrt(1 - np.sqrt(ridge / (values + ridge)))[..., None]).astype(np.float32)


def _strongest(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The greatest eigenvalues of each matrix and their vectors, as rows; half the work of all."""
    size = products.shape[-1]
    count = min(N_DIRECTIONS, size)
    found = [ssyevx(matrix, range="I", il=size - count + 1, iu=size) for matrix in products]
    return np.array([f[0][:count] for f in found]).clip(0), np.array([f[1].T for f in found])


def _residuals(normal: Normal, features: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """What is left of the features once speed and the healthy variation are accounted for."""
    knots, course = normal["knots"], normal["course"]
    residuals = features - _mix(_hats(knots, speeds), course)
    if "axes" in normal:
        return residuals - (residuals.swapaxes(0, 1) @ normal["axes"].mT @ normal["axes"]).swapaxes(
            0, 1
        )
    if len(knots) > 1:  # a level goes on rising with speed past the last knot
        beyond = (speeds - speeds.clip(knots[0], knots[-1])) / (knots[-1] - knots[0])
        residuals = residuals - beyond[:, None, None] * (course[-1] - course[0])
    return residuals


def _log_square(residuals: np.ndarray) -> np.ndarray:
    return np.log(
        np.einsum("ncb,ncb->nc", residuals, residuals) / residuals.shape[-1] + TINY, dtype=float
    )


def _allow_for(gap: np.ndarray, limit: Normal, residuals: np.ndarray) -> np.ndarray:
    """Shrink residuals by as much as they are expected to grow away from the learned speeds."""
    wider = ((gap + SAME_SPEED / 2) / (limit["least_gap"] + SAME_SPEED / 2)).clip(1)
    return residuals * (wider[:, None] ** (-limit["growth"] / 2)).astype(np.float32)[..., None]


def _set_limit(
    indicator: str,
    residuals: np.ndarray,
    gap: np.ndarray,
    rate: float,
    n_samples: int,
    sources: np.ndarray | None,
) -> Normal:
    """From held-out residuals, a threshold that a share ``rate`` of healthy windows passes.

    They count as ``n_samples`` independent ones. ``sources`` are their recordings, if they were
    held out at known speeds: nothing then makes them pessimistic, so Student's factor applies.
    """
    x = np.log(gap + SAME_SPEED / 2)
    x -= x.mean()
    growth = x @ _log_square(residuals) / (x @ x + 0.01 * len(x))
    limit = {"growth": growth.clip(0, 1), "least_gap": gap.min()}
    residuals = _allow_for(gap, limit, residuals)
    if indicator in PATTERNS:
        return limit | {
            "reference": _pattern_reference(indicator, residuals, rate, n_samples, sources)
        }
    variance = np.mean(residuals**2, axis=0)
    # A new speed can carry the strongest line into any band, however calm that was so far.
    pooled = variance.max if indicator == "bands" and gap.any() else variance.mean
    variance = np.maximum(variance, pooled(axis=-1, keepdims=True))
    n_tails = max(2, residuals.shape[-1])  # each band can rise, and the level can fall too
    prior = prior_variance(*LEVEL_SPREAD, n_samples)
    return limit | {"reference": calibrate(0.0, variance, rate / n_tails, prior=prior)}


def _pattern_reference(
    indicator: str, residuals: np.ndarray, rate: float, n_samples: int, sources: np.ndarray | None
) -> Reference:
    """The logarithm of a distance is close to normally distributed."""
    distance = _log_square(residuals)
    variance = distance.var(axis=0)
    if sources is not None:
        together = sources[:, None] == sources
        between = np.var(together @ distance / together.sum(axis=1, keepdims=True), axis=0)
        wider = stdtrit(n_samples - 1, rate) / ndtri(rate) * np.sqrt(1 + 1 / n_samples)
        variance += (min(wider, WIDEST) ** 2 - 1) * between
    prior = prior_variance(*PATTERN_SPREAD, n_samples)
    reference = calibrate(np.median(distance, axis=0), variance, rate, prior=prior)
    least_margin = 2 * np.log(NEGLIGIBLE.get(indicator, TINY)) - reference["usual"]
    reference["margin"] = np.maximum(reference["margin"], least_margin)
    return reference


def _excess(indicator: str, limit: Normal, residuals: np.ndarray, gap: np.ndarray) -> np.ndarray:
    """Of each sensor: 0 for a usual window, and 1 at a margin from it."""
    residuals = _allow_for(gap, limit, residuals)
    if indicator in PATTERNS:
        return excess(limit["reference"], _log_square(residuals))
    departure = np.abs(residuals) if indicator == "level" else residuals.clip(0)
    return excess(limit["reference"], departure).max(axis=-1)


def _weigh_patterns(names: list[str], each_rate: float, correlation: float) -> dict[str, float]:
    """Weights under which the sum of the excesses passes 1 as often as any one of them would."""
    weights = np.array([WEIGHTS[name] for name in names])
    variance = (1 - correlation) * weights @ weights + correlation * weights.sum() ** 2
    margin = np.sqrt(variance) * ndtri(len(names) * each_rate) / ndtri(each_rate)
    return dict(zip(names, (weights / margin).tolist(), strict=True))


def _changes(limits: dict[str, Normal], excesses: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Where a sensor's patterns depart together, the strongest is lifted to their sum's change."""
    weights = {name: limit["weight"] for name, limit in limits.items() if "weight" in limit}
    changes = {
        name: _climb(found - limits[name].get("alone", 1), PATTERNS[name])
        for name, found in excesses.items()
        if name in PATTERNS
    }
    if not weights:  # the monitor is from an older file, and judges each pattern alone
        return excesses | changes
    total: Any = sum(weights[name] * excesses[name] for name in changes)
    together = _climb(total - 1, SUM_SLOPE)
    strongest = np.max(np.broadcast_arrays(*changes.values()), axis=0)
    lift = np.maximum(together / (strongest + TINY), 1)
    return excesses | {name: own * lift[:, : own.shape[1]] for name, own in changes.items()}


def _climb(past: np.ndarray, slope: float) -> np.ndarray:
    """A positive change, from how far a score is past its threshold."""
    return np.exp(past.clip(max=0)) + slope * past.clip(0)


def learn_normals(
    indicators: dict[str, np.ndarray], speeds: np.ndarray, recordings: np.ndarray, rate: float
) -> dict[str, Normal]:
    """Learn each indicator. A share ``rate`` of healthy windows passes any of the thresholds."""
    rate /= sum(features.shape[1] for features in indicators.values())
    features = {indicator: stored.astype(np.float32) for indicator, stored in indicators.items()}
    whole = _smoother(speeds)
    normals = {
        indicator: _learn(indicator, values, whole) for indicator, values in features.items()
    }
    for kind, folds in make_folds(speeds, recordings).items():
        smoothers = [_smoother(speeds[~out]) for out in folds]
        gap = np.concatenate([_speed_gap(speeds[~out], speeds[out]) for out in folds])
        n_samples, sources = len(np.unique(recordings)), None
        if kind == "known":
            gap[:], sources = 0, np.concatenate([recordings[out] for out in folds])
        else:  # many recordings at a few speeds still say little of other speeds
            n_samples = min(n_samples, 2 * len(folds) - 1)
        for indicator, values in features.items():
            residuals = [
                _residuals(_learn(indicator, values[~out], smoother), values[out], speeds[out])
                for out, smoother in zip(folds, smoothers, strict=True)
            ]
            normals[indicator][kind] = _set_limit(
                indicator, np.concatenate(residuals), gap, rate, n_samples, sources
            )
        patterns = [indicator for indicator in features if indicator in PATTERNS]
        for indicator, weight in _weigh_patterns(patterns, rate, CORRELATION[kind]).items():
            normals[indicator][kind] |= {"weight": weight, "alone": ALONE[kind]}
    for indicator, normal in normals.items():
        if "new" not in normal:  # one speed cannot show how the residuals grow away from it
            normal["known"]["growth"] = np.full(
                features[indicator].shape[1], ASSUMED_GROWTH[indicator]
            )
    return normals


def measure(
    normals: dict[str, Normal],
    indicators: dict[str, np.ndarray],
    speeds: np.ndarray,
    learned: np.ndarray | None,
) -> dict[str, Departure]:
    """Compare windows with what is normal. ``learned`` speeds are None if ``speeds`` are guesses.

    At a learned speed the tighter of the two thresholds holds; further off, the "new" one.
    """
    guessed_gap = KNOT_STEP if "new" in normals["level"] else 0.0
    gap = np.full(len(speeds), guessed_gap) if learned is None else _speed_gap(learned, speeds)
    nearness = (1 - gap[:, None] / (SAME_SPEED / 2)).clip(0)
    residuals = {k: _residuals(normals[k], features, speeds) for k, features in indicators.items()}
    by_kind = []
    for kind in ("new", "known"):
        if limits := {k: normals[k][kind] for k in indicators if kind in normals[k]}:
            excesses = {k: _excess(k, limit, residuals[k], gap) for k, limit in limits.items()}
            by_kind.append(_changes(limits, excesses))
    first, last = by_kind[0], by_kind[-1]
    return {
        k: ((first[k] + nearness * (last[k] - first[k]).clip(0)).astype(float), residuals[k])
        for k in indicators
    }


def likeliest_speeds(normal: Normal, features: np.ndarray) -> np.ndarray:
    """The learned speed at which each window's pattern is most usual."""
    knots = normal["knots"]
    speeds = np.linspace(knots[0], knots[-1], 2 * len(knots) - 1)
    course = _mix(_hats(knots, speeds), normal["course"])
    return speeds[np.argmin([np.sum((features - mean) ** 2, axis=(1, 2)) for mean in course], 0)]


def share_out(indicator: str, residuals: np.ndarray) -> np.ndarray:
    """Each column's share of an indicator's change, from its residuals (..., n_columns)."""
    weights = (residuals if indicator in (*PATTERNS, "level") else residuals.clip(0)).astype(
        float
    ) ** 2 + TINY**2
    return weights / weights.sum(axis=-1, keepdims=True)

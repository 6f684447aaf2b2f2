"""The one rule for whether a speed lies outside those that were learned."""

import numpy as np
from numpy.typing import ArrayLike

OUTSIDE = np.log(1.05)  # a change there need not be damage
FAR = np.log(1.5)  # the speed was probably given wrongly


def distances_to_neighbours(known: np.ndarray, speeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From each speed to the known one below and the one above; infinite where there is none."""
    known = np.concatenate([[-np.inf], np.sort(known), [np.inf]])
    above = np.searchsorted(known, speeds)
    return speeds - known[above - 1], known[above] - speeds


def speed_novelty(learned: ArrayLike, speeds: ArrayLike) -> np.ndarray:
    """How far each speed is from the learned ones, as a log ratio; 0 at a learned speed.

    Beyond their range it is the distance to the nearest. Between two, it is the product of both
    distances, as the error of interpolation is. So 5% beyond counts as much as 25% from either.
    """
    distances = distances_to_neighbours(np.log(learned), np.log(speeds))
    return np.minimum(*distances) * np.minimum(np.maximum(*distances), 1)


def range_novelty(speed_range: tuple[float, float], speeds: ArrayLike) -> np.ndarray:
    """The same where every speed of a range counts as learned."""
    inside = np.clip(speeds, *speed_range) == speeds
    return np.where(inside, 0, speed_novelty(speed_range, speeds))

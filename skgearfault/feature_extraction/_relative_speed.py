"""Relative shaft speed from vibration alone.

On a logarithmic frequency axis, a change of speed slides all lines alike. So a window's speed,
relative to the middle of training, is the shift that best lays its lines on a learned pattern.
"""

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from skgearfault.signal import standardize
from skgearfault.signal._spectra import band_means

STEP = 0.004  # of the logarithmic axis
REACH = 170  # steps either way: nearly an octave, so that a harmonic cannot pass for its double
LOWEST_BIN = 24
N_STARTS = 6


def line_patterns(power: np.ndarray) -> np.ndarray:
    """How far lines stand above their surroundings, on that axis, pooled over the channels."""
    level = np.log(power + 1e-7)
    lines = (level - uniform_filter1d(level, 33, mode="nearest") - 0.5).clip(0)
    edges = np.exp(np.arange(np.log(LOWEST_BIN), np.log(0.9 * power.shape[-1]), STEP))
    pattern = band_means(lines.mean(axis=1, keepdims=True), edges[None])[:, 0]
    return standardize(pattern - uniform_filter1d(pattern, 51, mode="nearest"))


def _shifts(patterns: np.ndarray, template: np.ndarray) -> np.ndarray:
    n = fft.next_fast_len(len(template) + REACH, real=True)
    match = fft.irfft(fft.rfft(patterns, n) * fft.rfft(template, n).conj(), n)
    lags = np.array(sorted(range(-REACH, REACH + 1), key=abs))  # a tie means no shift
    return lags[match[:, lags].argmax(axis=1)]


def _aligned_mean(patterns: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    padded, rows = np.pad(patterns, [(0, 0), (2 * REACH, 2 * REACH)]), np.arange(len(patterns))
    slid = np.lib.stride_tricks.sliding_window_view(padded, patterns.shape[1], axis=1)
    return slid[rows, 2 * REACH + shifts.clip(-2 * REACH, 2 * REACH)].mean(axis=0)


def learn_template(patterns: np.ndarray, speeds: np.ndarray | None = None) -> np.ndarray:
    """The mean of the patterns, aligned by their relative ``speeds`` or else with one another."""
    if speeds is not None:
        return _aligned_mean(patterns, np.round(np.log(speeds) / STEP).astype(int))
    templates = []
    for start in np.linspace(0, len(patterns) - 1, N_STARTS, dtype=int):
        template = patterns[start]
        for _ in range(3):
            shifts = _shifts(patterns, template)
            template = _aligned_mean(patterns, shifts - int(np.median(shifts)))
        templates.append(template)
    return max(templates, key=lambda template: template @ template)


def relative_speed(power: np.ndarray, template: np.ndarray) -> np.ndarray:
    """Each window's speed over that of the template."""
    return np.exp(STEP * _shifts(line_patterns(power), template))

"""The state of a sensor, and a change of sampling rate."""

from fractions import Fraction

import numpy as np

from skgearfault.signal._spectra import power_spectrum
from skgearfault.signal._statistics import standardize

FEW_LEVELS = 8  # a live sensor spans more steps of its converter than this
CLIPPED_SHARE = 0.005


def sensor_status(x: np.ndarray) -> str:
    """ "ok", "no_signal" or "clipped", for one channel as it was recorded."""
    levels, counts = np.unique(x, return_counts=True)
    if len(levels) == 1:
        return "no_signal"
    if len(levels) <= FEW_LEVELS:
        # Driven from rail to rail, a sensor rests at two opposite extremes.
        railed = counts[0] + counts[-1] > 0.8 * len(x) and min(counts[0], counts[-1]) > 0.1 * len(x)
        return "clipped" if railed and np.isclose(-levels[0], levels[-1], 0.1, 0) else "no_signal"
    for edge, inside in ((counts[0], counts[1:4]), (counts[-1], counts[-4:-1])):
        if edge > max(CLIPPED_SHARE * len(x), 3 * inside.max(), 4):
            return "clipped"
    # A drop-out holds one value, wherever that lies, for a long stretch.
    longest = np.diff(np.flatnonzero(np.diff(x)), prepend=-1, append=len(x) - 1).max()
    return "no_signal" if longest > max(len(x) / 4, 64) else "ok"


def is_hiss(x: np.ndarray) -> bool:
    """Whether a signal's spectrum is as flat as white noise's, as with an unplugged sensor."""
    if len(x) < 1024:
        return False
    bands = power_spectrum(standardize(x), 64)[1:-1]
    # Of white noise, each band scatters by about the root of 33 / len(x).
    return bool(bands.std() < 1.6 * np.sqrt(36 / len(x)) * bands.mean())


def change_rate(x: np.ndarray, fs: float, new_fs: float) -> np.ndarray:
    """Resample along the last axis, without aliasing or a droop at the ends.

    The filter is far sharper than SciPy's default, so that a converted recording has the
    spectrum of a native one almost up to the Nyquist frequency.
    """
    from scipy.signal import firwin, resample_poly

    up, down = (
        Fraction(new_fs / fs).limit_denominator(max(1000, round(fs / new_fs))).as_integer_ratio()
    )
    taps = firwin(128 * max(up, down) + 1, 1 / max(up, down), window=("kaiser", 7.0))
    mean = x.mean(axis=-1, keepdims=True)
    return resample_poly(x - mean, up, down, axis=-1, window=taps, padtype="line") + mean


def limit_band(x: np.ndarray) -> np.ndarray:
    """Remove the top fifth of the band, where each converter's own filter leaves its mark."""
    from scipy.ndimage import convolve1d
    from scipy.signal import firwin

    return convolve1d(x, firwin(255, 0.78, window=("kaiser", 11.0)), axis=-1, mode="mirror")

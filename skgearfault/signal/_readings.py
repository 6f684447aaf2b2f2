"""What a vibration meter reads: overall velocity, and the strongest lines."""

import numpy as np
from numpy.typing import ArrayLike

from skgearfault._validation import check_choice, check_count, check_positive, check_signal
from skgearfault.exceptions import RateError
from skgearfault.signal._spectra import block_medians, power_spectrum
from skgearfault.signal._statistics import center

LOBE = np.arange(-2, 3)  # bins that hold all but 0.05% of a tone's power under a Hann taper
PROMINENCE = 25  # of a line's power over the floor; noise reaches it once in 30 million bins
INTEGRATIONS = {"acceleration": 1, "velocity": 0, "displacement": -1}  # that give velocity
CYCLES = 5  # of a band's lowest frequency that a signal must last


def velocity_rms(
    x: ArrayLike,
    fs: float,
    quantity: str = "acceleration",
    band: tuple[float, float] = (10.0, 1000.0),
) -> np.ndarray:
    """Root mean square of the vibration velocity within a band, the usual measure of severity.

    Acceleration is integrated in Welch's spectrum, with segments of 20 cycles of the band's
    lowest frequency. The band's edges are sharp, unlike those of a meter's filter.

    Parameters
    ----------
    x : array-like of shape (..., n_times)
        Vibration that lasts at least 5 cycles of the band's lowest frequency.
    fs : float
        Sampling rate in hertz, at least twice the top of the band.
    quantity : {"acceleration", "velocity", "displacement"}, default="acceleration"
        What ``x`` measures.
    band : (float, float), default=(10, 1000)
        In hertz.

    Returns
    -------
    rms : ndarray of shape (...)
        In m/s if ``x`` is in m/s², m/s or m.

    Examples
    --------
    >>> t = np.arange(20_000) / 10_000
    >>> one_g = 9.80665 * np.sin(2 * np.pi * 100 * t)
    >>> round(1000 * float(velocity_rms(one_g, 10_000)), 2)  # mm/s
    11.04
    """
    check_choice(quantity, "quantity", INTEGRATIONS)
    signal, rate, (low, high) = check_signal(x), check_positive(fs, "fs"), band
    if not 0 < low < high:
        raise ValueError(f"band must be (low, high) in hertz above zero, got {band}.")
    if rate < 2 * high:
        raise RateError(f"Velocity up to {high:g} Hz needs a rate of {2 * high:g} Hz, got {fs:g}.")
    if signal.shape[-1] < CYCLES * rate / low:
        raise ValueError(
            f"Velocity down to {low:g} Hz needs {CYCLES / low:g} s, but the signal lasts "
            f"{signal.shape[-1] / rate:.3g} s."
        )
    segment = min(signal.shape[-1], round(4 * CYCLES * rate / low))
    power, step = power_spectrum(center(signal), segment)[..., 1:], rate / segment
    hertz = step * np.arange(1, power.shape[-1] + 1)
    inside = (np.minimum(hertz - low, high - hertz) / step + 0.5).clip(0, 1)
    weights = inside / (2 * np.pi * hertz) ** (2 * INTEGRATIONS[quantity])
    return np.sqrt(power @ weights * (2 / segment))


def strongest_lines(x: ArrayLike, fs: float, n_lines: int = 5) -> tuple[np.ndarray, np.ndarray]:
    """The tones of greatest amplitude, among those that stand clear of the noise round them.

    They are sought in Welch's spectrum of segments of 1 s, or of the whole of a shorter signal.

    Parameters
    ----------
    x : array-like of shape (n_times,)
        One signal.
    fs : float
        Sampling rate in hertz.
    n_lines : int, default=5
        The most to return. Noise alone has none.

    Returns
    -------
    hertz : ndarray of shape (n_found,)
        Their frequencies, strongest first, to a small part of a bin.
    amplitude : ndarray of shape (n_found,)
        Their peak amplitudes, in the unit of ``x``.

    Examples
    --------
    >>> t = np.arange(20_000) / 10_000
    >>> x = np.sin(2 * np.pi * 24.7 * t) + 3 * np.sin(2 * np.pi * 568.1 * t)
    >>> [values.round(2).tolist() for values in strongest_lines(x, 10_000)]
    [[568.1, 24.7], [3.0, 1.0]]
    """
    signal, rate = check_signal(x, min_length=2, single=True), check_positive(fs, "fs")
    segment = min(len(signal), max(256, round(rate)))
    power = power_spectrum(center(signal), segment)
    floor = np.maximum(block_medians(power, 64), 1e-9 * power.max())
    at = np.flatnonzero(power[2:-2] > PROMINENCE * floor[2:-2]) + 2
    lobes = power[at[:, None] + LOBE]
    peaks = lobes.argmax(axis=1) == 2
    at, lobes = at[peaks], lobes[peaks]
    total = lobes.sum(axis=1)
    best = np.argsort(-total)[: check_count(n_lines, "n_lines")]
    return ((at + lobes @ LOBE / total) * (rate / segment))[best], 2 * np.sqrt(
        total[best] / segment
    )

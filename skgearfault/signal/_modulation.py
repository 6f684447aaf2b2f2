"""How the amplitude, frequency and slope of a narrow-band component vary."""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from skgearfault._jit import as_rows, kernel
from skgearfault._validation import check_count, check_signal

FLAT = 1e-10  # of an envelope's peak: below this, a component has no sign


def slope_persistence(x: ArrayLike, delay: int | Sequence[int] = 1, *, tie: float = 0.0) -> ndarray:
    """The share of steps that keep the direction of the step before, along the last axis.

    These are the two monotonic patterns of order 3. Their entropy is the same for a little
    more persistence than noise has and a little less, and this tells the two apart.

    Parameters
    ----------
    x : array-like of shape (..., n_times)
        At least ``2 * delay + 1`` samples.
    delay : int or sequence of int, default=1
        The length of a step, in samples. Several add a last axis to the result.
    tie : float, default=0
        A fall by no more than this counts as level, and level counts as rising.

    Returns
    -------
    share : ndarray of shape (...)
        1/3 for white noise, and ``1 - 2 f delay`` for a tone of f cycles per sample up to
        ``f delay = 1/2``.

    Examples
    --------
    >>> float(slope_persistence([0, 1, 2, 3, 2, 1]))
    0.75
    """
    delays = [check_count(one, "delay") for one in np.ravel(delay).tolist()]
    signal = check_signal(x, min_length=2 * max(delays) + 1)
    rows = as_rows(signal)
    shares = np.empty((len(delays), len(rows)))
    for one, out in zip(delays, shares, strict=True):
        _persistence(rows, one, float(tie), out)
    return shares.T.reshape(signal.shape[:-1] + np.shape(delay))[()]


def modulation_features(components: ArrayLike, envelopes: ArrayLike) -> ndarray:
    """Four measures of the envelope and instantaneous frequency of each product function.

    The frequency is read from each half cycle, between interpolated zero crossings: a sifted
    carrier can exceed ±1, where its arccosine has no value. Half cycles count by their energy.

    Parameters
    ----------
    components : array-like of shape (..., n_times)
        Product functions, as from `rlmd`.
    envelopes : array-like of shape (..., n_times)
        Their envelopes a.

    Returns
    -------
    features : ndarray of shape (..., 4)
        ``log(mean(a²) / mean(a)²)`` and ``log(mean(a⁴) / mean(a²)²)``, which are 0 for a steady
        or absent envelope; then the mean and deviation of the natural logarithm of the
        frequency, in cycles per sample. Without a whole half cycle those are
        ``log(0.5 / n_times)`` and 0.

    Examples
    --------
    >>> import numpy as np
    >>> tone = np.sin(2 * np.pi * 0.02 * np.arange(1000) + 1)
    >>> np.exp(modulation_features(tone, np.ones(1000))).round(3).tolist()
    [1.0, 1.0, 0.02, 1.0]
    """
    parts, sizes = check_signal(components), check_signal(envelopes, name="envelopes")
    if parts.shape != sizes.shape:
        raise ValueError(f"envelopes must have the shape {parts.shape}, got {sizes.shape}.")
    features = np.zeros((*parts.shape[:-1], 4))
    _modulation(as_rows(parts), as_rows(sizes), sizes.max(axis=-1).ravel(), features.reshape(-1, 4))
    return features


@kernel()
def _persistence(X: ndarray, delay: int, tie: float, out: ndarray) -> None:
    for row in range(len(X)):
        first, second, third = X[row], X[row, delay:], X[row, 2 * delay :]
        kept = 0
        for i in range(len(third)):
            kept += (second[i] < first[i] - tie) == (third[i] < second[i] - tie)
        out[row] = kept / len(third)


@kernel(reorder=True)
def _envelope_moments(envelope: ndarray, unit: float) -> tuple[float, float]:
    first = second = fourth = 0.0
    for i in range(len(envelope)):
        size = envelope[i] * unit
        first += size
        second += size * size
        fourth += (size * size) ** 2
    return np.log(len(envelope) * second / first**2), np.log(len(envelope) * fourth / second**2)


@kernel()
def _modulation(X: ndarray, envelopes: ndarray, peaks: ndarray, out: ndarray) -> None:
    n = X.shape[1]
    crossings = np.empty(n, np.int64)
    for row in range(len(X)):
        x, envelope, level = X[row], envelopes[row], FLAT * peaks[row]
        out[row, 2] = np.log(0.5 / n)
        if not peaks[row] > 0:
            continue
        out[row, 0], out[row, 1] = _envelope_moments(envelope, 1 / peaks[row])
        count = 0
        for i in range(n - 1):
            crossings[count] = i  # always written: on noise a branch here is a coin toss
            count += (x[i] > level) != (x[i + 1] > level)
        energy = total = squares = last = 0.0
        for k in range(count):
            i = crossings[k]
            time = i + (x[i] - level) / (x[i] - x[i + 1])
            if k > 0:
                half = max(time - last, 1.0)  # no frequency lies above half the sampling rate
                size = (envelope[crossings[k - 1] + 1] + envelope[i]) / (2 * peaks[row])
                weight, pitch = half * size * size, np.log(0.5 / half)
                energy += weight
                total += weight * pitch
                squares += weight * pitch * pitch
            last = time
        if energy > 0:
            out[row, 2] = total / energy
            out[row, 3] = np.sqrt(max(squares / energy - (total / energy) ** 2, 0.0))

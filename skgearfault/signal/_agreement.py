"""How often two signals rise and fall together: a correlation of ordinal patterns of order 2."""

import numpy as np
from numpy import ndarray, uint64
from numpy.typing import ArrayLike

from skgearfault._jit import as_rows, kernel
from skgearfault._validation import check_count, check_signal


def ordinal_agreement(x: ArrayLike, max_lag: int, *, tie: float = 0.0) -> tuple[ndarray, ndarray]:
    """Correlate the directions of each channel's steps with its own, and with the next channel's.

    With ``s[t]`` +1 where a signal rises from sample t and -1 where it falls, the agreement of a
    with b at lag k is the sum of ``s_a[t + k] * s_b[t]`` over the number of steps. It ignores
    gain and offset, and an impact counts no more than any other step. For Gaussian signals it is
    ``2 / pi * arcsin`` of the correlation of their steps.

    Parameters
    ----------
    x : array-like of shape (..., n_channels, n_times)
        Signals that were sampled together.
    max_lag : int
        In samples; below ``n_times - 1``.
    tie : float, default=0
        A fall by no more than this counts as level, and level counts as rising.

    Returns
    -------
    own : ndarray of shape (..., n_channels, 2 * max_lag + 1)
        From -1 to 1, at lags from ``-max_lag`` to ``max_lag``.
    cross : ndarray of shape (..., n_channels - 1, 2 * max_lag + 1)
        The same for each channel as a, with the next as b.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=1000)
    >>> own, cross = ordinal_agreement([np.roll(noise, 2), noise], max_lag=3)
    >>> int(cross.argmax()) - 3  # the first channel comes two samples later
    2
    """
    signals = np.atleast_2d(check_signal(x, min_length=check_count(max_lag, "max_lag", 0) + 2))
    n_steps = signals.shape[-1] - 1
    bits = np.zeros((*signals.shape[:-1], n_steps // 64 + 2), uint64)
    _pack_falls(as_rows(signals), float(tie), bits.reshape(-1, bits.shape[-1]))

    def one_side(later: ndarray, earlier: ndarray) -> ndarray:
        found = np.empty((*later.shape[:-1], max_lag + 1))
        rows = (np.array(side).reshape(-1, bits.shape[-1]) for side in (later, earlier))
        _agree(*rows, n_steps, found.reshape(-1, max_lag + 1))
        return found

    first, second = bits[..., :-1, :], bits[..., 1:, :]
    own = one_side(bits, bits)
    cross = [one_side(second, first)[..., :0:-1], one_side(first, second)]
    return np.concatenate([own[..., :0:-1], own], axis=-1), np.concatenate(cross, axis=-1)


@kernel()
def _pack_falls(X: ndarray, tie: float, bits: ndarray) -> None:
    """One bit for each step, 64 to a word, set where the signal falls."""
    n_steps = X.shape[1] - 1
    for row in range(len(X)):
        for start in range(0, n_steps, 64):
            before, after = X[row, start:], X[row, start + 1 :]
            word = uint64(0)
            for i in range(min(64, n_steps - start)):
                word |= uint64(after[i] < before[i] - tie) << uint64(i)
            bits[row, start // 64] = word


@kernel()
def _count_bits(word: uint64) -> uint64:
    """In the form that the compiler turns into one instruction."""
    word -= (word >> uint64(1)) & uint64(0x5555555555555555)
    word = (word & uint64(0x3333333333333333)) + ((word >> uint64(2)) & uint64(0x3333333333333333))
    word = (word + (word >> uint64(4))) & uint64(0x0F0F0F0F0F0F0F0F)
    return (word * uint64(0x0101010101010101)) >> uint64(56)


@kernel()
def _agree(later: ndarray, earlier: ndarray, n_steps: int, out: ndarray) -> None:
    for row in range(len(later)):
        b = earlier[row]
        for lag in range(out.shape[1]):
            low, high = later[row, lag // 64 :], later[row, lag // 64 + 1 :]
            right, left = uint64(lag % 64), uint64(63 - lag % 64)
            n_whole, n_rest = divmod(n_steps - lag, 64)
            differing = uint64(0)
            for i in range(n_whole):
                differing += _count_bits((low[i] >> right | high[i] << left << uint64(1)) ^ b[i])
            last = (low[n_whole] >> right | high[n_whole] << left << uint64(1)) ^ b[n_whole]
            differing += _count_bits(last & ((uint64(1) << uint64(n_rest)) - uint64(1)))
            out[row, lag] = (n_steps - lag - 2.0 * differing) / n_steps

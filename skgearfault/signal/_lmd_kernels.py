"""Compiled loops of local mean decomposition. ``docs/rlmd-pnn.md`` states the algorithm.

Indices that the compiler cannot prove non-negative are made unsigned, or turned into
slices, which removes the test for wrap-around from the inner loops.
"""

import numpy as np
from numpy import ndarray, uint64

from skgearfault._jit import kernel

MAX_SIFTS = 30
OVERRUN = 8  # _lay_steps writes this many values at once, and may pass the end by as many


@kernel()
def find_extrema(s: ndarray, tolerance: float, extrema: ndarray) -> int:
    """Write the turning points of ``s``, a plateau counting once, and return their number."""
    slopes, n_flat = np.empty(len(s) - 1, np.int8), 0
    for i in range(len(slopes)):
        step = s[i + 1] - s[i]
        slopes[i] = (step > tolerance) - (step < -tolerance)
        n_flat += abs(step) <= tolerance
    count = 0
    if n_flat == 0:
        for i in range(len(slopes) - 1):
            # Always write and sometimes advance: on noise a branch here is a coin toss.
            extrema[uint64(count)] = i + 1
            count += slopes[i] != slopes[i + 1]
        return count
    last = 0
    for i in range(len(slopes)):
        if slopes[i] != 0:
            extrema[uint64(count)] = (last + 1 + i) // 2
            count += slopes[i] == -slopes[uint64(last)]
            last = i
    return count


@kernel()
def smoothing_span(extrema: ndarray, robust: bool) -> int:
    """Odd width of the moving average, from the gaps between extrema."""
    n_gaps = len(extrema) - 1
    squares = widest = 0
    for k in range(n_gaps):
        gap = extrema[k + 1] - extrema[k] + 1
        squares += gap * gap
        widest = max(widest, gap)
    total = extrema[n_gaps] - extrema[0] + n_gaps
    deviation = np.sqrt(max(0.0, float(squares) * n_gaps - float(total) * total)) / n_gaps
    least = total / n_gaps + 3 * deviation if robust else max(3.0, widest / 3)
    return int(np.ceil(least - 1e-9)) | 1


@kernel()
def _lay_steps(s: ndarray, nodes: ndarray, means: ndarray, magnitudes: ndarray) -> None:
    """Fill in the mean and magnitude steps from the first node to the last."""
    start = uint64(nodes[0])
    mean = (s[start] + s[nodes[1]]) / 2
    magnitude = abs(s[start] - s[nodes[1]]) / 2
    for k in range(1, len(nodes)):
        stop = uint64(nodes[k])
        before_mean, before_magnitude = mean, magnitude
        mean, magnitude = (s[start] + s[stop]) / 2, abs(s[start] - s[stop]) / 2
        i = start
        while i < stop:  # most steps are short, so a fixed-size write is well predicted
            for j in range(OVERRUN):
                means[i + uint64(j)] = mean
            for j in range(OVERRUN):
                magnitudes[i + uint64(j)] = magnitude
            i += uint64(OVERRUN)
        means[start] = (before_mean + mean) / 2
        magnitudes[start] = (before_magnitude + magnitude) / 2
        start = stop
    means[start], magnitudes[start] = mean, magnitude


@kernel()
def _mirror(steps: ndarray, left: int, right: int) -> None:
    """Extend ``steps[left:right + 1]`` over the whole array by repeated reflection."""
    period = 2 * (right - left)
    for i in range(right + 1, len(steps)):
        steps[i] = steps[2 * right - i if 2 * right - i >= left else i - period]
    for i in range(left - 1, -1, -1):
        steps[i] = steps[2 * left - i if 2 * left - i <= right else i + period]


@kernel()
def _smooth(work: ndarray, length: int, span: int) -> None:
    """Three cascaded moving sums of rows 0 and 1, whose values start after ``span`` zeros.

    Each result overwrites the value that has just left the first sum.
    """
    means, magnitudes = work[0], work[1]
    for i in range(span):
        means[i] = magnitudes[i] = 0.0
    ring = np.zeros((span, 4))  # the first and second sums of one span ago
    m1 = m2 = m3 = a1 = a2 = a3 = 0.0
    # One pass for all six running sums: their additions overlap in the processor.
    for start in range(0, length, span):
        for j in range(min(span, length - start)):
            old, new = uint64(start + j), uint64(start + j + span)
            m1 += means[new] - means[old]
            a1 += magnitudes[new] - magnitudes[old]
            m2 += m1 - ring[j, 0]
            a2 += a1 - ring[j, 1]
            m3 += m2 - ring[j, 2]
            a3 += a2 - ring[j, 3]
            ring[j, 0], ring[j, 1], ring[j, 2], ring[j, 3] = m1, a1, m2, a2
            means[old], magnitudes[old] = m3, a3


@kernel()
def local_sums(
    s: ndarray, peak: float, robust: bool, nodes: ndarray, work: ndarray
) -> tuple[int, ndarray]:
    """Local mean and magnitude of ``s``. Returns the span, 0 below three extrema, and ``work``.

    They are left in rows 0 and 1 of ``work``, from index ``3 * (span - 1)``, times ``span**3``.
    If ``work`` is too small for the span, a larger one takes its place.
    """
    n, tolerance = len(s), 1e-10 * peak
    count = find_extrema(s, tolerance, nodes[1:])
    if count < 3:
        return 0, work
    span = smoothing_span(nodes[1 : count + 1], robust)
    if work.shape[1] < n + 4 * span + OVERRUN:
        work = np.empty((2, n + 6 * span + OVERRUN))
    nodes[0], nodes[count + 1] = 0, n - 1
    head, tail = s[nodes[1]], s[nodes[count]]
    first = 0 if abs(s[0] - head) > abs(s[nodes[2]] - head) + tolerance else 1
    last = (
        count + 1 if abs(s[n - 1] - tail) > abs(s[nodes[count - 1]] - tail) + tolerance else count
    )
    margin = 3 * (span - 1) // 2
    _lay_steps(s, nodes[first : last + 1], work[0, span + margin :], work[1, span + margin :])
    length = n + 2 * margin
    means, magnitudes = work[0, span : span + length], work[1, span : span + length]
    _mirror(means, margin + nodes[first], margin + nodes[last])
    _mirror(magnitudes, margin + nodes[first], margin + nodes[last])
    _smooth(work, length, span)
    return span, work


@kernel(reorder=True)
def _peak(x: ndarray) -> float:
    """Largest magnitude. Magnitudes order as their bits do, and integer maxima vectorise."""
    bits, top = x.view(np.int64), 0
    for i in range(len(bits)):
        top = max(top, bits[i] & 0x7FFFFFFFFFFFFFFF)
    return np.int64(top).view(np.float64)


@kernel(reorder=True)
def _moments(x: ndarray) -> tuple[float, float, float]:
    """Mean, variance and fourth central moment."""
    mean = second = fourth = 0.0
    for i in range(len(x)):
        mean += x[i]
    mean /= len(x)
    for i in range(len(x)):
        square = (x[i] - mean) * (x[i] - mean)
        second += square
        fourth += square * square
    return mean, second / len(x), fourth / len(x)


@kernel(reorder=True)
def _sift(old: ndarray, new: ndarray, means: ndarray, magnitudes: ndarray, scale: float) -> None:
    """Demodulate the (carrier, envelope) ``old`` into ``new``."""
    carrier, envelope, new_carrier, new_envelope = old[0], old[1], new[0], new[1]
    for i in range(len(means)):
        magnitude = max(magnitudes[i] * scale, 1e-10)
        new_carrier[i] = (carrier[i] - means[i] * scale) / magnitude
        new_envelope[i] = envelope[i] * magnitude


@kernel()
def _cost(magnitudes: ndarray, scale: float) -> float:
    """RMS plus absolute excess kurtosis of the magnitude's distance from one."""
    mean, variance, fourth = _moments(magnitudes)
    rms = np.sqrt(variance * scale**2 + (mean * scale - 1) ** 2)
    return rms + abs(fourth / variance**2 - 3) if variance * scale**2 > 1e-12 else rms


@kernel()
def _is_flat(magnitudes: ndarray, scale: float) -> bool:
    for magnitude in magnitudes:  # noqa: SIM110 (numba has no generator expressions)
        if abs(magnitude * scale - 1) > 0.01:
            return False
    return True


@kernel()
def _extract(states: ndarray, robust: bool, nodes: ndarray, work: ndarray) -> int:
    """Sift ``states[0]``; return which of the three states holds the result, or -1 for none."""
    n = states.shape[2]
    current, best = 0, -1
    best_cost = last_cost = earlier_cost = np.inf
    for _ in range(MAX_SIFTS):
        span, work = local_sums(states[current, 0], _peak(states[current, 0]), robust, nodes, work)
        if span == 0:
            break
        start, scale = 3 * (span - 1), float(span) ** -3
        means, magnitudes = work[0, start : start + n], work[1, start : start + n]
        cost = _cost(magnitudes, scale) if robust else 0.0
        if robust and cost >= last_cost - 1e-9 and last_cost >= earlier_cost - 1e-9:
            break  # the second rise in a row: this sift is not the best, so it is not needed
        free = (current + 1) % 3 if (current + 1) % 3 != best else (current + 2) % 3
        _sift(states[current], states[free], means, magnitudes, scale)
        current, earlier_cost, last_cost = free, last_cost, cost
        if not robust or cost < best_cost - 1e-9:
            best, best_cost = current, cost
        if not robust and _is_flat(magnitudes, scale):
            break
    return best


@kernel()
def decompose(
    X: ndarray, robust: bool, components: ndarray, envelopes: ndarray, counts: ndarray
) -> None:
    """Write the product functions of each row, their number, and envelopes if there is room."""
    n = X.shape[1]
    remainder, states = np.empty(n), np.empty((3, 2, n))
    nodes = np.empty(n + 2, np.int64)
    work = np.empty((2, n + n // 4 + OVERRUN))
    for row in range(len(X)):
        x = X[row]
        counts[row] = 0
        peak = _peak(x)
        if peak == 0:
            continue
        first = x[0]
        for i in range(n):
            remainder[i] = (x[i] - first) / peak  # a unit scale keeps squares in range
        if _peak(remainder) <= 1e-12:
            continue
        least_variance = 0.0
        for k in range(components.shape[1]):
            mean, variance, _ = _moments(remainder)
            if k == 0:
                least_variance = 0.001 * variance
            if variance < least_variance:
                break
            deviation, carrier, envelope = np.sqrt(variance), states[0, 0], states[0, 1]
            for i in range(n):
                carrier[i], envelope[i] = (remainder[i] - mean) * (1 / deviation), deviation
            best = _extract(states, robust, nodes, work)
            if best < 0:
                break
            carrier, envelope, component = states[best, 0], states[best, 1], components[row, k]
            for i in range(n):
                product = carrier[i] * envelope[i]
                remainder[i] -= product
                component[i] = product * peak
            if len(envelopes):
                scaled = envelopes[row, k]
                for i in range(n):
                    scaled[i] = envelope[i] * peak
            counts[row] = k + 1

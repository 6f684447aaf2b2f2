"""The speed of shaft 1, its drift and its angle, from the vibration itself."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy import fft

from skgearfault.kinematics import Machine, Planetary

from ._lines import LINE, floor_of, on_log_grid, peaks_of, power_of, widen

TOLERANCE = 0.09  # in log speed: a nameplate may be 8% off either way
FAR = 0.3  # in log speed: how far away a speed that fits better is sought
STEP = 0.001  # in log speed
SHARP = 0.1  # bins by which a line may miss its place, besides the step
HARMONICS = np.arange(1, 25)
# The low harmonics count most, since a bearing's sidebands can pass for the high ones.
WEIGHTS = (5 / (HARMONICS + 1)).astype(np.float32)
# Any line is the first harmonic of some speed, and any family is every m-th harmonic of one.
# So a speed's support is the least that is left without either.
WITHOUT_ONE_FAMILY = np.vstack([HARMONICS > 1, HARMONICS % np.arange(2, 13)[:, None] > 0]) * WEIGHTS
CONFIRMED = 3.0  # support, over that of any other speed, from which a speed is taken as found
SEGMENT_TURNS, SEGMENTS = 12, (4, 8)  # the least length and the number of those compared for drift
DRIFT_STEP = 0.002


class Speed(NamedTuple):
    """The speed that the lines of shafts and meshes support most."""

    factor: float  # times the speed given
    margin: float  # its support over that of any other

    @property
    def confirmed(self) -> bool:
        return self.margin >= CONFIRMED

    @property
    def far_off(self) -> bool:
        return abs(np.log(self.factor)) > TOLERANCE


@lru_cache(maxsize=16)
def mesh_tones(machine: Machine) -> list[list[ndarray]]:
    """For each stage and each of four harmonics of its mesh, the orders at which it sounds.

    Planets that pass a sensor spread a tone over sidebands of the carrier. If the ring stands
    still and the planets are evenly spaced, only multiples of their passing rate remain.
    """
    found: list[list[ndarray]] = []
    one_of_each = {gear.stage: gear for gear in machine.gears}.values()
    for stage, gear in zip(machine.stages, one_of_each, strict=True):
        found.append(tones := [])
        for harmonic in range(1, 5):
            shifts = np.arange(1)
            if isinstance(stage, Planetary) and gear.carrier:
                count = stage.n_planets
                shifts = np.arange(-count, count + 1)
                if stage.fixed == "ring" and (stage.sun + stage.ring) % count == 0:
                    shifts = shifts[(harmonic * stage.ring + shifts) % count == 0]
            tones.append(harmonic * gear.mesh + gear.carrier * shifts)
    return found


def top_order(machine: Machine) -> float:
    """The highest order that tells of the speed."""
    meshes = [mesh[-1].max() for mesh in mesh_tones(machine)]
    return max([HARMONICS[-1] * max(machine.shafts), *meshes])


def _support(heights: ndarray, noise: float) -> ndarray:
    """What each bin adds to the case for a speed: nothing unless it is a line, and never much."""
    return np.log(np.clip(peaks_of(heights) / noise, 1, 100))


def _sharp_lines(spectrum: ndarray, heights: ndarray) -> tuple[ndarray, ndarray]:
    """The places of the lines, to a fraction of a bin, and the support that each gives."""
    support = _support(heights.max(axis=0), LINE / 3)
    bins = np.flatnonzero(support)
    below, at, above = spectrum[heights[:, bins].argmax(axis=0), bins + np.arange(-1, 2)[:, None]]
    offset = ((below - above) / (2 * at - below - above + 1e-20)).real  # exact for a steady tone
    return bins + offset.clip(-0.5, 0.5), support[bins]


def fit_speed(spectrum: ndarray, heights: ndarray, turns: float, machine: Machine) -> Speed:
    """Compare speeds by the lines that they explain. Both arrays are (n_channels, n_bins)."""
    lines, worth = _sharp_lines(spectrum, heights)
    if not len(lines):
        return Speed(1.0, 0.0)
    borders = np.r_[0, np.rint(lines[1:] + lines[:-1]).astype(np.intp), 2 * heights.shape[-1]]
    nearest = np.repeat(np.arange(len(lines)), np.diff(borders))  # to each half bin
    shifts = np.linspace(-FAR, FAR, 2 * round(FAR / STEP) + 1)
    speeds, lines = (turns * np.exp(shifts)).astype(np.float32), lines.astype(np.float32)

    def at(orders: ndarray) -> ndarray:
        places = orders.astype(np.float32)[:, None] * speeds
        line = nearest.take((2 * places).astype(np.intp), mode="clip")
        miss = (lines[line] - places) / (SHARP + STEP / 2 * places)
        return worth[line] * np.exp(-0.5 * np.minimum(miss**2, 50))

    support = sum(
        (WITHOUT_ONE_FAMILY @ at(shaft * HARMONICS)).min(axis=0) for shaft in machine.shafts
    )
    support += sum(2 * at(tones).mean(axis=0) for mesh in mesh_tones(machine) for tones in mesh)
    support = np.where(np.abs(shifts) > TOLERANCE, support / 1.5 - CONFIRMED, support)
    best = shifts[support.argmax()]
    others = np.abs(shifts - best) > 0.02 + 0.25 / turns
    return Speed(float(np.exp(best)), float(support.max() - support[others].max(initial=0)))


def find_drift(series: list[ndarray], turns: float) -> ndarray | None:
    """Relative speeds at evenly spread times that line up the spectra of successive segments.

    Each of ``series`` spans the record, at any rate. None if a steady speed does about as well.
    """
    count = min(int(turns / SEGMENT_TURNS), SEGMENTS[1])
    if count < SEGMENTS[0]:
        return None
    first, second = np.triu_indices(count, 1)
    agreement = np.zeros((len(first), 129), np.float32)
    lags = np.arange(-64, 65)
    for samples in series:
        segments = samples[: len(samples) // count * count].reshape(count, -1)
        if segments.shape[1] < 4 * SEGMENT_TURNS:
            continue
        power = power_of(fft.rfft(segments - segments.mean(axis=1, keepdims=True)))
        support = _support(power / floor_of(power, 96), LINE / 2)
        n_cells = int(np.log(power.shape[1] / SEGMENT_TURNS) / DRIFT_STEP)
        cells = widen(on_log_grid(support, SEGMENT_TURNS, DRIFT_STEP, n_cells))
        cells *= np.linspace(0, 1, n_cells, dtype=np.float32) ** 2  # a low line covers many cells
        n = fft.next_fast_len(n_cells + lags[-1], real=True)
        transforms = fft.rfft(cells, n)
        agreement += fft.irfft(transforms[second] * transforms[first].conj(), n)[:, lags]
    times = (2 * np.arange(count) + 1) / count - 1
    slopes, bends = np.meshgrid(np.arange(-25, 26), np.arange(-12, 13, 2))
    paths = np.outer(slopes, times) + np.outer(bends, times**2)
    shifts = np.rint(paths[:, second] - paths[:, first]).astype(np.intp) + lags[-1]
    fits = agreement[np.arange(len(first)), shifts].mean(axis=1)
    best, steady = fits.argmax(), fits[len(fits) // 2]
    if fits[best] < 1.25 * steady + 1:
        return None
    fine = np.linspace(-1, 1, 33)
    return np.exp(DRIFT_STEP * (slopes.flat[best] * fine + bends.flat[best] * fine**2))


def track_angle(
    spectrum: ndarray, heights: ndarray, turns: float, machine: Machine
) -> ndarray | None:
    """Turns of shaft 1 at evenly spread times, ends included, from the phase of a mesh tone."""
    best, choice = 0.0, None
    for orders in (tones for mesh in mesh_tones(machine) for tones in mesh):
        gap = np.diff(orders).min(initial=np.inf)
        for order in orders:
            middle = round(order * turns)
            reach = max(3, int(min(0.006 * order, 0.45 * gap) * turns))
            if reach < middle < heights.shape[-1] - reach:
                clarity = heights[:, middle - reach : middle + reach + 1].mean(axis=-1)
                if clarity.max() > LINE / 2 and clarity.max() * order > best:
                    best, choice = clarity.max() * order, (clarity.argmax(), order, middle, reach)
    if choice is None:
        return None
    channel, order, middle, reach = choice
    offsets = np.arange(-reach, reach + 1)
    band = np.zeros(16 * reach, complex)
    band[offsets] = spectrum[channel, middle + offsets] * np.sinc(offsets / (reach + 1)) ** 0.5
    phase = np.unwrap(np.angle(fft.ifft(band))) / (2 * np.pi)
    # The transform joins the record's ends, so the phase there is taken from further in.
    times, inner = np.arange(len(band) + 1) / len(band), slice(8, len(band) - 7)
    line = np.polyval(np.polyfit(times[inner], phase[inner], 1), times)
    wobble = np.interp(times, times[inner], phase[inner] - line[inner])
    angle = (middle * times + line + wobble) / order
    return angle - angle[0]

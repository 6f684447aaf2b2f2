"""One stretch of a recording, brought to a steady and known speed."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy import fft

from skgearfault.kinematics import Machine
from skgearfault.signal._statistics import standardize

from ._envelopes import Envelopes, band_envelopes, envelope_spectra
from ._lines import floor_of, mains_bins, near, power_of
from ._speed import FAR, Speed, find_drift, fit_speed, top_order, track_angle

SHORTEST = 256  # samples
LEAST_REACH = 32.0  # orders that the envelope spectra show, whatever the machine


class Stretch(NamedTuple):
    """The spectrum of standardised channels, the floor of its power, and their envelopes."""

    spectrum: ndarray
    floor: ndarray
    envelopes: Envelopes
    turns: float  # of shaft 1, at the speed found, or else at that given
    given_turns: float
    duration_s: float
    speed: Speed
    tracked: bool  # whether the shafts' angle was followed, which makes their lines sharp


def prepare(x: ndarray, fs: float, pace: ndarray, machine: Machine) -> Stretch | None:
    """Of (n_channels, n_times) at ``pace`` turns a sample; None if it is too short or constant."""
    n = 2 * fft.prev_fast_len(x.shape[-1] // 2, real=True)  # drops at most a few per cent
    given = float(pace[:n].sum())
    if n < SHORTEST or given < 1 or not (x := standardize(x[:, :n]).astype(np.float32)).any():
        return None
    orders = [defect.order for defect in machine.defects if not defect.mesh]
    fastest = max(LEAST_REACH, 7 * max(orders, default=0)) * given
    x = _steady(x, pace[:n])
    spectrum, floor = _spectrum(x, given)
    top = int(top_order(machine) * np.exp(FAR) * given)

    # Gears show the speed in their tones, but a lone bearing may do so only in its impacts.
    series = [fft.irfft(_loudest(spectrum, floor)[: fft.next_fast_len(top // 2) + 1])]
    bands = None
    if not machine.stages:
        bands = band_envelopes(spectrum, floor, fastest)
        series.append(bands[0].sum(axis=(0, 1)))
    if (drift := find_drift(series, given)) is not None:
        x, bands = _steady(x, _spread(drift, n)), None
        spectrum, floor = _spectrum(x, given)

    heights = power_of(spectrum[:, :top]) / floor[:, :top]
    hum = mains_bins(n / fs, np.arange(1, 13))
    quiet = ~near(hum, 0.5 + 5e-4 * hum, heights.shape[-1])
    speed = fit_speed(spectrum, heights * quiet, given, machine)
    turns = given * speed.factor if speed.confirmed else given
    angle = track_angle(spectrum, heights, turns, machine) if speed.confirmed else None
    if angle is not None:
        x, turns = _steady(x, _spread(np.gradient(angle), n)), float(angle[-1])
        spectrum, floor = _spectrum(x, given)
    envelopes = envelope_spectra(*(bands or band_envelopes(spectrum, floor, fastest)), fastest)
    return Stretch(spectrum, floor, envelopes, turns, given, n / fs, speed, angle is not None)


def _spectrum(x: ndarray, turns: float) -> tuple[ndarray, ndarray]:
    """The Fourier transform and its floor. Whitening would turn the ends' jump into an impact."""
    faded, rise = x.copy(), np.linspace(0, 1, x.shape[-1] // 64, dtype=np.float32)
    faded[:, : len(rise)] *= rise
    faded[:, -len(rise) :] *= rise[::-1]
    spectrum = fft.rfft(faded, norm="ortho")
    return spectrum, floor_of(power_of(spectrum), max(int(4 * turns), x.shape[-1] // 256))


def _loudest(spectrum: ndarray, floor: ndarray) -> ndarray:
    """The channel whose lines stand highest."""
    return spectrum[(power_of(spectrum) / floor).mean(axis=1).argmax() if len(spectrum) > 1 else 0]


def _spread(values: ndarray, n: int) -> ndarray:
    return np.interp(np.linspace(0, len(values) - 1, n), np.arange(len(values)), values)


def _steady(x: ndarray, pace: ndarray) -> ndarray:
    """``x`` as it would be at its mean speed."""
    if not pace.strides[0] or np.ptp(np.cumsum(pace / pace.mean() - 1)) < 0.25:
        return x
    from skgearfault.signal._orders import steady_speed  # loads numba

    return steady_speed(x, pace).astype(np.float32)

"""Vibration of a simulated gearbox.

Mesh tones, impacts and friction noise excite a housing with a few resonances. The model has
the lines and sidebands of theory; the sizes of its faults are plausible, not fitted to a machine.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import sosfilt

from skgearfault._limits import MAX_CHANNELS, MAX_VALUES
from skgearfault._validation import check_count, check_positive, check_speed, make_generator
from skgearfault.datasets._simulator._faults import DEFAULT_BEARING, Fault
from skgearfault.datasets._simulator._forces import Shaft, excite
from skgearfault.datasets._simulator._untidy import Untidiness
from skgearfault.kinematics import Bearing, MachineLike, as_machine
from skgearfault.signal import standardize

MODES_HZ = (900.0, 2100.0, 3400.0, 5600.0, 8300.0)
DAMPING = 0.04
RATED_HZ = 25.0
SOUND_LEVEL = 0.45  # RMS of a typical sound gearbox at rated speed and load


@dataclass(frozen=True)
class Simulation:
    """A simulated recording.

    Attributes
    ----------
    vibration : ndarray of shape (n_channels, n_times)
        What the sensors feel, in no particular unit.
    tacho : ndarray of shape (n_times,)
        Pulses from 0 to 5 on the input shaft.
    shaft_hz : ndarray of shape (n_times,)
        The true speed of the input shaft.
    fs : float
        Sampling rate in hertz.
    """

    vibration: np.ndarray
    tacho: np.ndarray
    shaft_hz: np.ndarray
    fs: float


def simulate(
    gearbox: MachineLike,
    faults: Sequence[Fault] = (),
    *,
    fs: float = 20_000.0,
    duration_s: float = 1.0,
    shaft_hz: ArrayLike = RATED_HZ,
    load: float = 1.0,
    wander: float = 0.002,
    snr_db: float = 15.0,
    n_channels: int = 1,
    pulses_per_rev: int = 1,
    bearing: Bearing = DEFAULT_BEARING,
    untidiness: float = 1.0,
    assembly: int = 0,
    calibrated: bool = False,
    random_state: Any = None,
) -> Simulation:
    """Simulate one recording of a machine with any combination of faults.

    Even without faults it has uneven teeth, runout, rattle, mains hum and an inverter's whine.
    Each recording has its own phases and slightly shifted resonances.

    Parameters
    ----------
    gearbox : Machine, GearTrain, Planetary, str or path
        The machine, or anything that `kinematics.as_machine` takes.
    faults : sequence of Fault, default=()
        What is wrong with it.
    fs : float, default=20000
        Sampling rate in hertz.
    duration_s : float, default=1
        Length in seconds.
    shaft_hz : float or array-like of shape (n_times,), default=25
        Speed of the input shaft.
    load : float, default=1
        Relative to rated load. Mesh tones grow in proportion, and impacts by its root.
    wander : float, default=0.002
        Relative deviation of the slow drift in speed.
    snr_db : float, default=15
        Vibration over white sensor noise.
    n_channels : int, default=1
        Number of sensors. A bearing with a ``channel`` is felt most by that one.
    pulses_per_rev : int, default=1
        Marks that the tachometer sees in one turn.
    bearing : Bearing, default=Bearing(9, 7.94, 39.04)
        The geometry for a bearing fault that names a gear, not one of the machine's bearings.
    untidiness : float, default=1
        Size of the flaws of a sound machine, from 0 to 3. At 1 they match real test rigs; at 0
        the parts are perfect, and the cages of the bearings do not lag.
    assembly : int, default=0
        Which build of the machine. Recordings of one build share its flaws.
    calibrated : bool, default=False
        If false, each channel is normalised and given a random gain, so that level says nothing
        about the faults. If true, level follows faults, load and speed; it is of the order of 1
        for a sound machine at 25 Hz, and ``snr_db`` sets the noise against that 1.
    random_state : int, Generator or None, default=None
        Seeds all that differs between two recordings of one build.

    Returns
    -------
    Simulation
        The vibration, the tachometer and the true speed.

    Examples
    --------
    >>> from skgearfault.kinematics import Machine, Planetary
    >>> machine = Machine([(19, 47), Planetary(20, 40, 100)])
    >>> simulate(machine, [Fault("chip", "stage 2 sun")], random_state=0).vibration.shape
    (1, 20000)
    """
    machine, rng = as_machine(gearbox), make_generator(random_state)
    n = round(check_positive(fs, "fs") * check_positive(duration_s, "duration_s"))
    most = MAX_VALUES // check_count(n_channels, "n_channels", 1, MAX_CHANNELS)
    check_count(n, "fs * duration_s", 16, most)
    check_count(assembly, "assembly", 0)
    check_positive(load, "load")
    for name, value, top in [("wander", wander, 0.1), ("untidiness", untidiness, 3)]:
        if not 0 <= value <= top:
            raise ValueError(f"{name} must be from 0 to {top}, got {value}.")
    knots = np.linspace(0, n, int(4 * duration_s) + 2)
    drift = np.interp(np.arange(n), knots, 1 + wander * rng.normal(size=len(knots)))
    pace = check_speed(shaft_hz, fs, n) * drift
    shaft = Shaft(np.cumsum(pace) + rng.uniform(0, 1000), pace.max(), fs, rng)
    flaws = Untidiness(machine, assembly, untidiness, shaft, load) if untidiness else None
    force, impacts = excite(
        machine,
        faults,
        shaft,
        load=load,
        bearing=bearing,
        n_channels=n_channels,
        slip=flaws.slip if flaws else 0.0,
        roughness=flaws.roughness if flaws else 1.0,
        tones=flaws.tones if flaws else 1.0,
    )
    if flaws:
        force += flaws.force
        impacts += flaws.impacts
    vibration = np.array([_ring(force, felt, fs, k, rng) for k, felt in enumerate(impacts)])
    if calibrated:
        vibration *= pace * (fs / RATED_HZ)
    if flaws:
        vibration += flaws.pickup
    vibration = vibration / SOUND_LEVEL if calibrated else standardize(vibration)
    vibration += 10 ** (-snr_db / 20) * rng.standard_normal(vibration.shape, np.float32)
    if not calibrated:
        vibration *= rng.lognormal(0, 0.2, (n_channels, 1))
    marks = shaft.wave(check_count(pulses_per_rev, "pulses_per_rev"))
    return Simulation(vibration, 5.0 * np.clip(4 * marks - 1, 0, 1), pace * fs, fs)


def _ring(
    force: np.ndarray, impacts: np.ndarray, fs: float, channel: int, rng: np.random.Generator
) -> np.ndarray:
    """What one sensor feels. Impacts reach it only as the ringing of the resonances."""
    shape = np.random.default_rng(channel).uniform(1, 4, len(MODES_HZ))  # fixed by its place
    sections = [[1.0, 0, 0, 1, 0, 0]]
    for hertz, height in zip(MODES_HZ, shape, strict=True):
        angle = 2 * np.pi * hertz * rng.normal(1, 0.01) / fs
        peak = 1 + height * rng.lognormal(0, 0.1)
        if angle < 0.9 * np.pi:
            width, middle = DAMPING * np.sin(angle), -2 * np.cos(angle)
            section = [1 + peak * width, middle, 1 - peak * width, 1 + width, middle, 1 - width]
            sections.append([value / (1 + width) for value in section])
    return sosfilt(sections, force + impacts) - impacts

"""Vibration of a simulated gearbox.

Mesh tones, impacts and friction noise excite a housing with a few resonances. The model has
the lines and sidebands of theory; its amplitudes are plausible, not fitted to any machine.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import sosfilt

from skgearfault._limits import MAX_CHANNELS, MAX_VALUES
from skgearfault._validation import (
    check_choice,
    check_count,
    check_positive,
    check_speed,
    make_generator,
)
from skgearfault.datasets._faults import (
    BEARING_FAULTS,
    DEFAULT_BEARING,
    LOCAL_FAULTS,
    Fault,
    Mesh,
    lay_out,
    planet_angles,
)
from skgearfault.kinematics import Bearing, GearTrain, Planetary
from skgearfault.signal._statistics import standardize

N_HARMONICS = 5
MODES_HZ = (900.0, 2100.0, 3400.0, 5600.0, 8300.0)
DAMPING = 0.04
IMPACT = 1e-3  # impulse of a broken tooth, in seconds at the amplitude of the first mesh tone


@dataclass(frozen=True)
class Simulation:
    """A simulated recording: ``vibration`` is (n_channels, n_times), the others (n_times,)."""

    vibration: np.ndarray
    tacho: np.ndarray
    shaft_hz: np.ndarray
    fs: float


def simulate(
    gearbox: GearTrain | Planetary,
    faults: Sequence[Fault] = (),
    *,
    fs: float = 20_000.0,
    duration_s: float = 1.0,
    shaft_hz: ArrayLike = 25.0,
    load: float = 1.0,
    wander: float = 0.002,
    snr_db: float = 15.0,
    n_channels: int = 1,
    pulses_per_rev: int = 1,
    bearing: Bearing = DEFAULT_BEARING,
    random_state: Any = None,
) -> Simulation:
    """Simulate one recording of a gearbox with any combination of faults.

    Each recording has its own phases, slightly shifted resonances, and a random gain that is
    applied after normalising, so level says nothing about the faults.

    Parameters
    ----------
    gearbox : GearTrain or Planetary
    faults : sequence of Fault, default=()
    fs, duration_s : float
    shaft_hz : float or array-like of shape (n_times,)
        Speed of the input shaft.
    load : float, default=1
        Relative to rated load. Mesh tones grow in proportion, and impacts by its root.
    wander : float, default=0.002
        Relative deviation of the slow drift in speed.
    snr_db : float, default=15
        Vibration over white sensor noise.
    n_channels, pulses_per_rev : int, default=1
    bearing : Bearing
        The geometry that bearing faults use.
    random_state : int, Generator or None, default=None

    Examples
    --------
    >>> from skgearfault.kinematics import GearTrain
    >>> simulate(GearTrain([(19, 47)]), [Fault("chip")], random_state=0).vibration.shape
    (1, 20000)
    """
    rng = make_generator(random_state)
    n = round(check_positive(fs, "fs") * check_positive(duration_s, "duration_s"))
    check_count(
        n,
        "fs * duration_s",
        16,
        MAX_VALUES // check_count(n_channels, "n_channels", 1, MAX_CHANNELS),
    )
    if not 0 <= wander <= 0.1:
        raise ValueError(f"wander must be from 0 to 0.1, got {wander}.")
    knots = np.linspace(0, n, int(4 * duration_s) + 2)
    drift = np.interp(np.arange(n), knots, 1 + wander * rng.normal(size=len(knots)))
    pace = check_speed(shaft_hz, fs, n) * drift
    shaft = _Shaft(np.cumsum(pace) + rng.uniform(0, 1000), pace.max(), rng)
    force, impacts = _excite(gearbox, faults, bearing, shaft, check_positive(load, "load"), fs)
    vibration = standardize(
        np.array([_ring(force, impacts, fs, channel, rng) for channel in range(n_channels)])
    )
    vibration += 10 ** (-snr_db / 20) * rng.standard_normal(vibration.shape, np.float32)
    vibration *= rng.lognormal(0, 0.2, (n_channels, 1))
    marks = shaft.wave(check_count(pulses_per_rev, "pulses_per_rev"))
    return Simulation(vibration, 5.0 * np.clip(4 * marks - 1, 0, 1), pace * fs, fs)


@dataclass(frozen=True)
class _Shaft:
    """The input shaft's angle in turns at each sample, from which every phase follows."""

    turns: np.ndarray
    top_pace: float
    rng: np.random.Generator

    def angle(self, order: float, start: float | None = None) -> np.ndarray:
        """Radians from -π to π; wrapping first lets the trigonometry run in float32."""
        cycles = self.turns * order
        cycles += self.rng.random() if start is None else start
        cycles -= np.rint(cycles)
        return cycles.astype(np.float32) * np.float32(2 * np.pi)

    def wave(self, order: float) -> np.ndarray:
        return np.cos(self.angle(order))

    def strike(
        self, force: np.ndarray, order: float, start: float, size: Any, jitter: float
    ) -> None:
        """Add an impulse wherever the angle at this order passes zero."""
        counts = np.arange(np.ceil(self.turns[0] * order + start), self.turns[-1] * order + start)
        when = (counts - start + jitter * self.rng.normal(size=len(counts))) / order
        places = np.searchsorted(self.turns, when).clip(0, len(force) - 1)
        np.add.at(force, places, size(when) * self.rng.lognormal(0, 0.15, len(when)))


def _excite(
    gearbox: GearTrain | Planetary,
    faults: Sequence[Fault],
    bearing: Bearing,
    shaft: _Shaft,
    load: float,
    fs: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The smooth forces, and the impacts."""
    meshes, gears = lay_out(gearbox)
    (force, impacts), dents = np.zeros((2, len(shaft.turns)), np.float32), []
    for fault in faults:
        check_choice(fault.part, "A fault's part", gears)
        gear, start = gears[fault.part], shaft.rng.random()
        size = fault.severity * IMPACT * fs * np.sqrt(load)
        if fault.kind in LOCAL_FAULTS:
            depth, hardness = LOCAL_FAULTS[fault.kind]
            shaft.strike(impacts, gear.strikes, start, lambda _, s=size * hardness: s, 0.0)
            dents.append((gear, start, depth * fault.severity))
        elif fault.kind == "wear":
            meshes[gear.mesh].wear += fault.severity
        elif fault.kind == "eccentricity":
            order = meshes[gear.mesh].order / gear.teeth
            meshes[gear.mesh].eccentricities.append((order, 0.4 * fault.severity))
            force += 0.3 * fault.severity * shaft.wave(gear.turns)
        else:
            lines = {"shaft": gear.turns, None: 0.0, **bearing.frequencies(gear.turns)}
            order, zone = (lines[name] for name in BEARING_FAULTS[fault.kind])
            loaded = lambda t, s=size, z=zone: s * (0.3 + 0.2 * np.cos(2 * np.pi * z * t))  # noqa: E731
            shaft.strike(impacts, order, start, loaded, 0.01)  # rolling elements slip
    for number, mesh in enumerate(meshes):
        own = [dent for dent in dents if dent[0].mesh == number]
        force += load * 0.6**number * _mesh_force(gearbox, mesh, own, shaft)
    friction = 0.25 * (1 + sum(mesh.wear for mesh in meshes)) * np.sqrt(load * fs / 20_000)
    force += 0.1 * shaft.wave(1) + friction * shaft.rng.standard_normal(len(force), np.float32)
    return force, impacts


def _mesh_force(
    gearbox: GearTrain | Planetary, mesh: Mesh, dents: list[Any], shaft: _Shaft
) -> np.ndarray:
    gain = np.ones(len(shaft.turns), np.float32)
    for order, depth in [*((order, 0.04) for order in mesh.wobbles), *mesh.eccentricities]:
        gain += depth * shaft.wave(order)
    for gear, start, depth in dents:  # about one tooth wide
        teeth_away = shaft.angle(gear.strikes, start) * np.float32(
            mesh.order / gear.strikes / 2 / np.pi
        )
        gain -= depth / (1 + 4 * teeth_away * teeth_away)
    # A tooth that yields also lags, so the same disturbance modulates the phase.
    angle = shaft.angle(mesh.order) + 0.5 * (gain - 1)
    paths: list[tuple[Any, float]] = [(1.0, 0.0)]
    if isinstance(gearbox, Planetary) and (carrier := gearbox.frequencies().get("carrier")):
        # Each planet is heard most as it passes the sensor on the housing.
        passing = shaft.angle(carrier)
        paths = [
            (
                np.exp(2 * np.cos(passing + np.float32(turn)) - 2),
                float(gearbox.ring * turn % (2 * np.pi)),
            )
            for turn in 2 * np.pi * planet_angles(gearbox)
        ]
    force = np.zeros_like(gain)
    for harmonic in range(1, N_HARMONICS + 1):
        if harmonic * mesh.order * shaft.top_pace < 0.45:  # as behind an anti-alias filter
            # Wear flattens the involute, which strengthens the higher harmonics.
            size = harmonic ** (mesh.wear - 1.5) * shaft.rng.lognormal(0, 0.1)
            for weight, lag in paths:
                force += size * weight * np.cos(harmonic * (angle + lag) + harmonic**2)
    return gain * force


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

"""The forces in a simulated gearbox whose parts are perfect but for its faults."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from skgearfault.datasets._simulator._faults import (
    BEARING_FAULTS,
    LOCAL_FAULTS,
    Fault,
    find_gear,
    find_seat,
    own_speed,
    planet_angles,
)
from skgearfault.kinematics import Bearing, Gear, Machine, Planetary

N_HARMONICS = 5
IMPACT = 1e-3  # impulse of a broken tooth, in seconds at the amplitude of the first mesh tone
LATER_STAGE = 0.6  # a stage's forces over those of the stage before it
FAR_SENSOR = 0.3  # share of a bearing's impacts that reaches a sensor other than its own


@dataclass(frozen=True)
class Shaft:
    """The input shaft's angle in turns at each sample, from which every phase follows."""

    turns: np.ndarray
    top_pace: float
    fs: float
    rng: np.random.Generator

    def angle(self, order: float, start: float | None = None) -> np.ndarray:
        """Radians from -π to π; wrapping first lets the trigonometry run in float32."""
        cycles = self.turns * order
        cycles += self.rng.random() if start is None else start
        cycles -= np.rint(cycles)
        return cycles.astype(np.float32) * np.float32(2 * np.pi)

    def wave(self, order: float, start: float | None = None) -> np.ndarray:
        return np.cos(self.angle(order, start))

    def resolves(self, order: float) -> bool:
        """Whether a tone at this order would pass an anti-alias filter."""
        return order * self.top_pace < 0.45

    def strikes(
        self,
        order: float,
        start: float,
        size: Callable[[np.ndarray], Any],
        jitter: float = 0.0,
        drift: float = 0.0,
    ) -> np.ndarray:
        """An impulse of ``size(turns)`` wherever the angle at this order passes zero.

        Each comes early or late by ``jitter`` periods, and shifts all later ones by ``drift``.
        """
        counts = np.arange(np.ceil(self.turns[0] * order + start), self.turns[-1] * order + start)
        when = (counts - start + jitter * self.rng.normal(size=len(counts))) / order
        if drift:
            when += self.rng.normal(0, drift / order, len(when)).cumsum()
            when = when[(when >= self.turns[0]) & (when <= self.turns[-1])]
        impacts = np.zeros(len(self.turns), np.float32)
        places = np.searchsorted(self.turns, when).clip(0, len(impacts) - 1)
        np.add.at(impacts, places, size(when) * self.rng.lognormal(0, 0.15, len(when)))
        return impacts


def swinging(mean: float, swing: float, order: float, turns: np.ndarray) -> np.ndarray:
    """A size that rises and falls at an order."""
    return mean + swing * np.cos(2 * np.pi * order * turns)


def excite(
    machine: Machine,
    faults: Sequence[Fault],
    shaft: Shaft,
    *,
    load: float,
    bearing: Bearing,
    n_channels: int,
    slip: float,
    roughness: Any,
    tones: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The smooth forces, and the impacts that reach each channel.

    ``slip`` is the share by which cages lag; ``roughness`` scales the friction noise at each
    sample, and ``tones`` the mesh tones. Without slip, rolling elements keep time and a
    damaged tooth is heard alike from anywhere.
    """
    force = np.zeros(len(shaft.turns), np.float32)
    impacts = np.zeros((n_channels, len(force)), np.float32)
    placed = []
    for fault in faults:
        start, size = shaft.rng.random(), fault.severity * IMPACT * shaft.fs * np.sqrt(load)
        if fault.kind in BEARING_FAULTS:
            seat = find_seat(machine, fault, bearing)
            order, zone = seat.rates(fault.kind, slip)
            loaded = partial(swinging, 0.3 * size, 0.2 * size, zone)
            strikes = shaft.strikes(order, start, loaded, 0.01, drift=slip)
            for channel, felt in enumerate(impacts):
                felt += strikes if seat.channel in (None, channel) else FAR_SENSOR * strikes
            continue
        gear = find_gear(machine, fault)
        placed.append((gear, fault, start))
        if fault.kind in LOCAL_FAULTS:
            size *= LOCAL_FAULTS[fault.kind][1]
            # In a planetary stage the tooth strikes now near the sensor, now far from it.
            swing = 0.35 * size * (slip > 0 and gear.role in ("sun", "planet", "ring"))
            path = partial(swinging, size, swing, _circling(machine, gear))
            impacts += shaft.strikes(gear.strikes, start, path)
        elif fault.kind == "eccentricity":
            turns = own_speed(machine, gear) or gear.turns
            force += tones * 0.3 * fault.severity * shaft.wave(turns)
    for number, stage in enumerate(machine.stages):
        gears = [gear for gear in machine.gears if gear.stage == number + 1]
        own = [entry for entry in placed if entry[0] in gears]
        force += tones * load * LATER_STAGE**number * _mesh_force(stage, gears, own, shaft)
    friction = 0.25 * (1 + _wear(faults)) * np.sqrt(load * shaft.fs / 20_000) * roughness
    unbalance = tones * 0.1 * shaft.wave(1)
    force += unbalance + friction * shaft.rng.standard_normal(len(force), np.float32)
    return force, impacts


def _circling(machine: Machine, gear: Gear) -> float:
    """The order at which the place where one tooth meshes goes round the housing."""
    return gear.carrier if gear.role == "planet" else own_speed(machine, gear)


def _wear(faults: Sequence[Fault]) -> float:
    return sum(fault.severity for fault in faults if fault.kind == "wear")


def _mesh_force(
    stage: tuple[int, int] | Planetary,
    gears: list[Gear],
    faults: list[tuple[Gear, Fault, float]],
    shaft: Shaft,
) -> np.ndarray:
    mesh, gain = gears[0].mesh, np.ones(len(shaft.turns), np.float32)
    for gear in gears[:2]:
        gain += 0.04 * shaft.wave(gear.turns)
    for gear, fault, _ in faults:
        if fault.kind == "eccentricity":
            gain += 0.4 * fault.severity * shaft.wave(gear.turns)
    for gear, fault, start in faults:
        if fault.kind in LOCAL_FAULTS:  # a dent about one tooth wide
            away = shaft.angle(gear.strikes, start) * np.float32(mesh / gear.strikes / 2 / np.pi)
            gain -= LOCAL_FAULTS[fault.kind][0] * fault.severity / (1 + 4 * away * away)
    # A tooth that yields also lags, so the same disturbance modulates the phase.
    angle = shaft.angle(mesh) + 0.5 * (gain - 1)
    paths: list[tuple[Any, float]] = [(1.0, 0.0)]
    if isinstance(stage, Planetary) and gears[0].carrier:
        # Each planet is heard most as it passes the sensor on the housing.
        passing = shaft.angle(gears[0].carrier)
        paths = [
            (
                np.exp(2 * np.cos(passing + np.float32(turn)) - 2),
                float(stage.ring * turn % (2 * np.pi)),
            )
            for turn in 2 * np.pi * planet_angles(stage)
        ]
    force, wear = np.zeros_like(gain), _wear([fault for _, fault, _ in faults])
    for harmonic in range(1, N_HARMONICS + 1):
        if shaft.resolves(harmonic * mesh):
            # Wear flattens the involute, which strengthens the higher harmonics.
            size = harmonic ** (wear - 1.5) * shaft.rng.lognormal(0, 0.1)
            for weight, lag in paths:
                force += size * weight * np.cos(harmonic * (angle + lag) + harmonic**2)
    return gain * force

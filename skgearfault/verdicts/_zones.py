"""The check that needs no history: velocity, and its zone of ISO 20816-3."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from skgearfault import signal
from skgearfault.datasets import Block
from skgearfault.kinematics import Machine, Sensor

SLOW_RPM = 600  # from here down the band starts at 2 Hz, not 10
LENIENT = (
    "The zone is by the most lenient limits of ISO 20816-3. For stricter ones, put iso_group and "
    "support in the machine file."
)


def velocity_mm_s(
    x: np.ndarray, fs: float, unit: str, sensor: Sensor | None, rpm: float | None
) -> float | None:
    """RMS velocity of one channel; None if neither its file's ``unit`` nor its sensor tells.

    Raises a ValueError if the recording is too short.
    """
    with suppress(ValueError):  # a file that states a unit of vibration is already scaled
        sensor = Sensor("file", unit)
    if not (sensor and sensor.quantity and sensor.to_si):
        return None
    band = 2.0 if rpm and rpm <= SLOW_RPM else 10.0, min(1000.0, fs / 2)
    return 1000 * sensor.to_si * float(signal.velocity_rms(x, fs, sensor.quantity, band))


def block_velocities(block: Block, machine: Machine | None, rpm: float | None) -> np.ndarray:
    """Of each sensor, and NaN where its unit is unknown."""
    sensors = dict(enumerate(machine.sensors if machine else ()))
    found = [
        velocity_mm_s(x, block.fs, unit, sensors.get(k), rpm)
        for k, (x, unit) in enumerate(zip(block.vibration, block.units, strict=True))
    ]
    return np.array(found, float)


def find_zone(
    velocities: Sequence[float | None], machine: Machine | None
) -> tuple[str | None, list[str]]:
    """The worst sensor's letter, and a note if the machine's class had to be assumed."""
    known = [velocity for velocity in velocities if velocity is not None]
    if not known:
        return None, []
    machine = machine or Machine()
    stated = machine.velocity_limits or (machine.iso_group and machine.support)
    return machine.zone(max(known)), [] if stated else [LENIENT]

"""Which of a machine's sensors each row of vibration is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skgearfault.datasets._wiring import Wiring
from skgearfault.io import Selector
from skgearfault.kinematics import Machine, Sensor


def arrange_sensors(machine: Machine, wiring: Wiring | None) -> Machine:
    """The machine, with its sensors and its bearings' channels in the order of the wiring's rows.

    Every command passes its machine through here once, and from then on channel k is row k.
    """
    if wiring is None or not wiring.places:  # simulated windows, or a wiring made by hand
        return machine
    return keep_sensors(machine, _match(machine.sensors, wiring), wiring.channels)


def _match(sensors: Sequence[Sensor], wiring: Wiring) -> list[int | None]:
    """Each row's number among the machine's channels: by its name, or else by its place."""
    places = list(wiring.places)
    if len(places) == len(sensors):  # the machine file lists just the channels that are read
        places = [sorted(places).index(place) for place in places]
    numbers = {sensor.name.strip().casefold(): k for k, sensor in enumerate(sensors)}
    by_name = [numbers.pop(name.strip().casefold(), None) for name in wiring.names]
    vacant = [place for place in sorted(places) if place not in by_name]
    unnamed = sorted((place, row) for row, place in enumerate(places) if by_name[row] is None)
    by_place = {row: number for (_, row), number in zip(unnamed, vacant, strict=False)}
    return [by_place.get(row, number) for row, number in enumerate(by_name)]


def keep_sensors(
    machine: Machine, numbers: Sequence[int | None], channels: Sequence[Selector]
) -> Machine:
    """The machine with only these of its channels, in this order, as the ``channels`` of a file.

    A bearing whose own channel is not among them is sought in all.
    """
    rows = {number: row for row, number in enumerate(numbers) if number is not None}
    bearings = [
        bearing if bearing.channel is None else replace(bearing, channel=rows.get(bearing.channel))
        for bearing in machine.bearings
    ]
    listed = {rows[k]: sensor for k, sensor in enumerate(machine.sensors) if k in rows}
    names = sensor_names(channels, None)
    sensors = [listed.get(row) or Sensor(names[row]) for row in range(max(listed, default=-1) + 1)]
    return replace(machine, bearings=bearings, sensors=sensors)


def sensor_names(channels: Sequence[Selector], machine: Machine | None) -> list[str]:
    """What the machine's file calls each sensor, or else the recording."""
    names = list(map(_name, channels))
    for row, sensor in enumerate(machine.sensors[: len(names)] if machine else ()):
        names[row] = sensor.name
    return names


def _name(channel: Selector) -> str:
    if isinstance(channel, str):
        return channel
    if isinstance(channel, tuple):
        return channel.name or f"channel {channel.number}"
    return f"channel {channel}"


def sensor_scales(machine: Machine | None, n_sensors: int) -> np.ndarray:
    """The factor from each sensor's recorded values to its unit."""
    scales = np.ones(n_sensors)
    for row, sensor in enumerate(machine.sensors[:n_sensors] if machine else ()):
        scales[row] = 1 / sensor.sensitivity
    return scales

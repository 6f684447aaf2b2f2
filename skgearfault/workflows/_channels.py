"""What can be said of one channel of a file."""

from typing import Any

import numpy as np

from skgearfault import signal
from skgearfault.datasets import Reading
from skgearfault.kinematics import Machine, Sensor
from skgearfault.signal._speed_reading import looks_like_speed
from skgearfault.signal._statistics import mean_product
from skgearfault.verdicts._zones import velocity_mm_s

STEADY = 0.01  # a speed that varies by more than this would smear the lines
EXACT, STATED = 0.002, 0.02  # by how much a measured and a stated speed may be off
TROUBLE = {
    "no_signal": "has no signal, so nothing near it was heard. Check its cable",
    "clipped": "is clipped, so its levels are too low and some lines are false. Lower the gain",
}


def describe_channel(
    reading: Reading, row: int, sensor: Sensor | None, rpm: float | None
) -> tuple[dict[str, Any], list[str]]:
    """One entry for each of `Inspection`'s lists but ``lines``, and what could not be measured."""
    recording, notes = reading.recording, []
    channel, unit, x = recording.channels[row], recording.units[row], recording.data[row]
    if row in reading.rows:
        status = "tachometer" if looks_like_speed(x) else signal.sensor_status(x, recording.fs)
    else:
        status = "tachometer" if row == reading.tacho_row or looks_like_speed(x) else "other"
    unscaled = sensor.unit if sensor and sensor.sensitivity == 1 else None
    facts = {
        "numbers": channel.number,
        "names": channel.name or (sensor.name if sensor else ""),
        "units": unit or unscaled or "",
        "mean": float(x.mean(dtype=float)),
        "std": float(x.std(dtype=float)),
        "peak": max(float(x.max()), -float(x.min())),
        "status": status,
        **dict.fromkeys(["kurtosis", "crest_factor", "velocity_rms_mm_s"]),
    }
    if status in TROUBLE:
        notes.append(f"Channel {channel} {TROUBLE[status]}.")
    if status not in ("ok", "clipped"):
        return facts, notes
    squares = signal.standardize(x) ** 2
    facts["kurtosis"] = float(mean_product(squares, squares))
    facts["crest_factor"] = float(np.sqrt(squares.max()))
    if recording.fs:
        try:
            facts["velocity_rms_mm_s"] = velocity_mm_s(x, recording.fs, unit, sensor, rpm)
        except ValueError as error:
            notes.append(str(error))
    return facts, notes


def known_orders(machine: Machine | None, tolerance: float) -> dict[str, float]:
    """Lines by name, the likelier first. A high harmonic of a rough speed would match anything."""
    machine = machine or Machine()
    orders = dict(machine.orders)
    for gear in machine.gears:
        orders |= {f"mesh {gear.stage}, {k}×": k * gear.mesh for k in (4, 5, 6)}
        for k in range(1, 7 * bool(gear.carrier)):  # passing planets shift the mesh tone
            orders[f"mesh {gear.stage} - {k} x carrier"] = abs(gear.mesh - k * gear.carrier)
            orders[f"mesh {gear.stage} + {k} x carrier"] = gear.mesh + k * gear.carrier
    for number, order in enumerate(machine.shafts, 1):
        harmonics = range(2, 11 if tolerance == EXACT else 5)
        orders |= {f"shaft {number}, {k}×": k * order for k in harmonics}
    bearings = tuple(bearing.part for bearing in machine.bearings)
    # To name a bearing is to accuse it, which one line in the plain spectrum cannot bear out.
    return {name: order for name, order in orders.items() if not name.startswith(bearings)}


def name_lines(
    x: np.ndarray, fs: float, shaft_hz: np.ndarray | None, machine: Machine | None, exact: bool
) -> list[dict[str, Any]]:
    """The strongest lines of a channel; at the mean speed, if that varies."""
    mean_hz, tolerance = 0.0, EXACT if exact else STATED
    if shaft_hz is not None:
        mean_hz = float(shaft_hz.mean())
        if np.ptp(shaft_hz) > STEADY * mean_hz:
            from skgearfault.signal._orders import steady_speed  # loads numba

            x = steady_speed(x[np.newaxis], shaft_hz)[0]
    blur, lines = 0.2 * max(1, fs / len(x)), []  # hertz
    orders = known_orders(machine, tolerance) if mean_hz else {}
    for hertz, amplitude in np.transpose(signal.strongest_lines(x, fs)).tolist():
        misses = {name: abs(hertz - order * mean_hz) for name, order in orders.items()}
        nearest = min(misses, key=lambda name: round(misses[name], 6), default="")
        names = [nearest] if misses.get(nearest, np.inf) < blur + tolerance * hertz else []
        names += [
            f"{mains} Hz mains" + f", {k}×" * (k > 1)
            for mains in (50, 60)
            for k in (1, 2, 3)
            if abs(hertz - k * mains) < blur + EXACT * hertz
        ]
        order = hertz / mean_hz if mean_hz else None
        name = " or ".join(names)
        lines.append({"hertz": hertz, "order": order, "amplitude": amplitude, "name": name})
    return lines

"""The curves that back a verdict, for each sensor, in hertz and in the recording's own unit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from skgearfault import signal
from skgearfault.datasets import Block
from skgearfault.datasets._sensors import sensor_names, sensor_scales
from skgearfault.kinematics import Machine
from skgearfault.kinematics._units import find_unit
from skgearfault.signal._readings import INTEGRATIONS

N_POINTS = 1024
LONGEST_S = 10.0  # of a block, enough for any spectrum that a page can show
N_SIDEBANDS = 4.5
SHOWN_TURNS, RESOLVED_TURNS, SHOWN_ORDERS = 4, 24, 12.5

Curves = dict[str, np.ndarray]


@dataclass(frozen=True)
class Evidence:
    """What a report draws of one recording.

    A curve is an array whose first row is its axis, followed by a row for each sensor.

    Attributes
    ----------
    unit : str
        Of every frequency: "Hz".
    curves : dict of str to ndarray
        "spectrum" and "envelope" hold RMS amplitudes; "low" and "high" bound the waveform over
        seconds; "level" is each window's RMS; and each "mesh k" is a zoom on that stage's mesh.
        Given a speed, "turns" bounds a few turns of the waveform, first from below and then from
        above, and "velocity" is the spectrum of the low orders in mm/s, NaN without a unit.
    reference : dict of str to ndarray
        The "spectrum" and "envelope" of the healthy machine, at the nearest speed known.
    reference_label : str or None
        What to call the reference.
    lines : dict of str to float
        The machine's frequencies at this speed, by name.
    drivers : list of dict
        ``low`` and ``high`` of the bands that weighed most with the classifier.
    sensors, units : list of str
        Each sensor's name, and the unit of its curves; "" where that is unknown.
    marked : list of (dict, ndarray)
        Each finding with its ``expected`` and ``found`` lines, and the spectrum over its floor.
    rpm : float or None
        Mean speed of the input shaft.
    change : ndarray of shape (2, n_windows) or None
        Each window's time and distance from healthy.
    stretch : (float, float)
        The seconds that the spectra are of.
    """

    unit: str
    curves: Curves
    reference: Curves = field(default_factory=dict)
    reference_label: str | None = None
    lines: dict[str, float] = field(default_factory=dict)
    drivers: list[dict[str, Any]] = field(default_factory=list)
    sensors: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    marked: list[tuple[dict[str, Any], np.ndarray]] = field(default_factory=list)
    rpm: float | None = None
    change: np.ndarray | None = None
    stretch: tuple[float, float] = (0.0, 0.0)


def gather_evidence(
    block: Block, machine: Machine | None = None, parts: Any = None, *, window: int | None = None
) -> Evidence:
    """The waveform and spectra of a recording, with the machine's lines where speed is known.

    Parameters
    ----------
    block : Block
        The recording, or a part of it.
    machine : Machine, default=None
        Gives the lines, and the sensors' names and units.
    parts : object, default=None
        What `fault_evidence` found in this block.
    window : int, default=None
        Samples in a segment of the spectra; by default half a second's.

    Returns
    -------
    Evidence
        Without a reference.

    Examples
    --------
    >>> x = np.sin(2 * np.pi * 100 * np.arange(4000) / 4000)[None]
    >>> block = Block(x, 4000, None, x, 4000, ("input",), ("g",), 0.0, {}, ())
    >>> hertz, rms = gather_evidence(block).curves["spectrum"]
    >>> float(hertz[rms.argmax()]), round(float(rms.max()), 3)
    (100.0, 0.707)
    """
    x, fs = block.vibration * sensor_scales(machine, len(block.vibration))[:, None], block.fs
    x, window = signal.center(x), min(x.shape[1], window or round(fs / 2))
    starts = np.unique(np.linspace(0, x.shape[1], N_POINTS // 2, endpoint=False, dtype=int))
    seconds = block.start_s + starts / fs
    levels = x[:, : x.shape[1] // window * window].reshape(len(x), -1, window).std(axis=-1)
    shown = x[:, -max(window, int(LONGEST_S * fs)) :]  # the latest state matters most
    end_s = block.start_s + x.shape[1] / fs
    curves = spectra(shown[None], fs, window) | {
        "low": np.vstack([seconds, np.minimum.reduceat(x, starts, axis=1)]),
        "high": np.vstack([seconds, np.maximum.reduceat(x, starts, axis=1)]),
        "level": np.vstack([block.start_s + np.arange(levels.shape[1]) * window / fs, levels]),
    }
    sensors = list(machine.sensors) if machine else []
    units = [s.unit or unit for s, unit in zip(sensors, block.units, strict=False)]
    evidence = Evidence(
        "Hz",
        curves,
        sensors=sensor_names(block.channels, machine),
        units=units + list(block.units[len(units) :]),
        stretch=(end_s - shown.shape[1] / fs, end_s),
    )
    if block.shaft_hz is None:
        return evidence
    hertz = float(block.shaft_hz.mean())
    speeds = block.shaft_hz[-shown.shape[1] :]
    if parts is not None:  # the vibration corrects a speed that is a little off
        speeds, hertz = speeds * (parts.shaft_hz / hertz), parts.shaft_hz
    machine = machine or Machine()
    curves |= _close_ups(shown, fs, hertz, evidence.units, end_s)
    curves |= _mesh_zooms(shown, fs, speeds, machine, hertz)
    return replace(
        evidence,
        rpm=60 * hertz,
        lines={name: order * hertz for name, order in machine.orders.items()},
        marked=[] if parts is None else mark_findings(parts, parts.findings + parts.unexplained),
    )


def mark_findings(
    parts: Any, findings: Sequence[dict[str, Any]]
) -> list[tuple[dict[str, Any], np.ndarray]]:
    """Each finding with its lines in hertz, and the spectrum that shows it."""
    from skgearfault.signal._detector._evidence import curve_name  # loads the detector

    marked = []
    for row in findings:
        if curve_name(row) in parts.curves:  # or else it is from another block
            lines = {
                k: np.multiply(row[f"lines_{k}"], parts.shaft_hz) for k in ("expected", "found")
            }
            curve = np.array(parts.spectrum(row)) * [[parts.shaft_hz], [1]]
            marked.append(
                (
                    _caption(row) | row | lines,
                    curve[:, curve[0] <= 1.5 * lines["expected"].max(initial=0)],
                )
            )
    return marked


def _caption(row: dict[str, Any]) -> dict[str, str]:
    return {"part": "unknown part", "fault": f"impacts at order {row['order']:.4g}"}


def spectra(windows: np.ndarray, fs: float, segment: int) -> Curves:
    """Mean spectrum and envelope spectrum of (n_windows, n_sensors, n_times), as RMS amplitudes."""
    x, curves = signal.center(windows), {}
    # Above the strong low mesh tones, the envelope shows impacts.
    impacts = signal.center(signal.envelope(x, fs, (fs / 8, fs / 2)))
    hertz = np.arange(segment // 2 + 1) * fs / segment
    for name, y, top in [("spectrum", x, fs / 2), ("envelope", impacts, min(fs / 8, 1000))]:
        power = signal.power_spectrum(y, segment).mean(axis=0)
        curves[name] = _thin(np.vstack([hertz, np.sqrt(3 * power / segment)])[:, hertz <= top])
    return curves


def _thin(curve: np.ndarray) -> np.ndarray:
    """At most ``N_POINTS`` points, each the peak of those it stands for."""
    if (step := -(-curve.shape[1] // N_POINTS)) == 1:
        return curve.astype(np.float32)
    starts = np.arange(0, curve.shape[1], step)
    middles = curve[0, starts] + (curve[0, 1] - curve[0, 0]) * (step - 1) / 2
    return np.vstack([middles, np.maximum.reduceat(curve[1:], starts, axis=1)], dtype=np.float32)


def _close_ups(x: np.ndarray, fs: float, hertz: float, units: list[str], end_s: float) -> Curves:
    """What an analyst reads first, at a resolution that follows the shaft's speed."""
    last = x[:, -max(2, int(SHOWN_TURNS * fs / hertz)) :]
    starts = np.arange(0, last.shape[1], -(-last.shape[1] // N_POINTS))
    bounds = (bound.reduceat(last, starts, axis=1) for bound in (np.minimum, np.maximum))
    turns = np.vstack([end_s + (starts - last.shape[1]) / fs, *bounds])

    segment = min(x.shape[1], max(64, int(RESOLVED_TURNS * fs / hertz)))
    frequencies = np.arange(segment // 2 + 1) * fs / segment
    kept = (frequencies > 0.3 * hertz) & (frequencies <= SHOWN_ORDERS * hertz)
    rms = np.sqrt(3 * signal.power_spectrum(x, segment)[:, kept] / segment)
    velocity = np.full(rms.shape, np.nan)
    for row, unit in enumerate(map(find_unit, units)):
        if unit is not None and unit.quantity in INTEGRATIONS:
            integral = (2 * np.pi * frequencies[kept]) ** -INTEGRATIONS[unit.quantity]
            velocity[row] = 1000 * unit.size * rms[row] * integral
    return {"turns": turns, "velocity": np.vstack([frequencies[kept], velocity])}


def _mesh_zooms(
    x: np.ndarray, fs: float, shaft_hz: np.ndarray, machine: Machine, hertz: float
) -> Curves:
    if not machine.stages or shaft_hz.sum() / fs < 4:
        return {}
    # Tracking the shaft keeps sidebands sharp while the speed wanders.
    found = [signal.order_spectrum(channel, fs, shaft_hz) for channel in x]
    orders, zooms = found[0][0], {}
    curve = np.vstack([orders * hertz, *(amplitude / np.sqrt(2) for _, amplitude in found)])
    for stage in range(1, len(machine.stages) + 1):
        gears = [gear for gear in machine.gears if gear.stage == stage]
        near = abs(orders - gears[0].mesh) < N_SIDEBANDS * max(gear.strikes for gear in gears)
        if near.sum() > 16 and gears[0].mesh < orders[-1]:
            zooms[f"mesh {stage}"] = _thin(curve[:, near])
    return zooms

"""What a file holds and, given the machine, which of its parts show damage."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np

from skgearfault._curves._evidence import Evidence, gather_evidence
from skgearfault._validation import naming
from skgearfault.datasets import Block, Reading, load_recording
from skgearfault.datasets._sensors import arrange_sensors
from skgearfault.exceptions import SpeedError
from skgearfault.io import Selector
from skgearfault.kinematics import Machine, MachineLike
from skgearfault.report import write_report
from skgearfault.verdicts._actions import Signs, choose_action
from skgearfault.verdicts._geometry_check import (
    NO_PARTS_WITHOUT_SPEED,
    GeometryResult,
    describe_condition,
    examine_parts,
    unseen_parts,
)
from skgearfault.verdicts._zones import find_zone
from skgearfault.workflows._channels import describe_channel, name_lines
from skgearfault.workflows._inputs import check_destinations, choose_machine

NO_SPEED = (
    "The machine's frequencies need the shaft's speed. Give it with --rpm, or name a tachometer "
    "channel with --tacho."
)


@dataclass(frozen=True)
class Inspection:
    """Facts about one file. From ``numbers`` to ``lines``, each list has an entry per channel.

    Attributes
    ----------
    file : str
        Its path.
    fs : float or None
        Sampling rate in hertz; None if nothing states it.
    fs_source : str or None
        What states the rate.
    n_samples, n_channels : int
        Its size. A column of times is no channel.
    numbers : list of int
        Each channel's place in the file, from 0.
    names, units : list of str
        As the file states them, or else the machine; "" if unknown.
    mean, std, peak : list of float
        Mean, standard deviation and greatest magnitude of the samples as recorded.
    status : list of str
        The state of the sensor, which says nothing about the machine: "ok", "no_signal" or
        "clipped". A channel that is no vibration is "tachometer" or "other".
    kurtosis, crest_factor : list of float or None
        Of vibration less its mean; 3 and about 4 for Gaussian noise. Impacts raise both.
    velocity_rms_mm_s : list of float or None
        From 10 Hz, or 2 Hz at 600 rpm or less, to 1000 Hz or half the rate. It needs a known unit
        and five cycles of the lowest frequency.
    lines : list of list of dict
        The strongest tones, each with ``hertz``, ``order`` (None without a speed), ``amplitude``
        as recorded, and ``name``: the known frequency that it matches, or "".
    rpm : float or None
        Mean shaft speed, measured if a tachometer was named, or else as stated.
    summary : str
        One sentence on the machine's condition.
    findings : list of dict or None
        The rows of `find_faults`, strongest first; None if the machine was not examined.
    judged : list of str
        The parts that this recording could show. Without findings, only these are found sound.
    notes : list of str
        What was assumed, and what could not be told.
    found_rpm : float or None
        The speed that the vibration shows, at which the parts were sought; None if a tachometer
        gave the speed, or the vibration gave none other than that stated.
    unexplained : list of dict
        Strong families of impacts that no shaft, mesh, mains or finding accounts for, each with
        its ``order``, ``hertz``, ``channel`` and ``strength``. They need a speed, but no machine.
    zone : {"A", "B", "C", "D"} or None
        The worst sensor's zone of velocity; None if no unit is known.
    action : {"urgent", "inspect", "recheck", "watch", "none"}
        What to do. It is "none" only if every check ran and passed.
    advice : str
        The same in a sentence, with its reason.
    """

    file: str
    fs: float | None
    fs_source: str | None
    n_samples: int
    n_channels: int
    numbers: list[int]
    names: list[str]
    units: list[str]
    mean: list[float]
    std: list[float]
    peak: list[float]
    status: list[str]
    kurtosis: list[float | None]
    crest_factor: list[float | None]
    velocity_rms_mm_s: list[float | None]
    lines: list[list[dict[str, Any]]]
    rpm: float | None
    summary: str
    findings: list[dict[str, Any]] | None
    judged: list[str]
    notes: list[str]
    found_rpm: float | None = None
    unexplained: list[dict[str, Any]] = field(default_factory=list)
    zone: str | None = None
    action: str = "recheck"
    advice: str = ""


def inspect(
    file: str | PathLike[str],
    *,
    channels: Sequence[Selector] | None = None,
    fs: float | None = None,
    rpm: float | None = None,
    tacho: Selector | None = None,
    pulses_per_rev: int = 1,
    machine: MachineLike | None = None,
    gearbox: MachineLike | None = None,
    report: str | PathLike[str] | None = None,
) -> Inspection:
    """Describe each channel of a file and, given the machine, name its damaged parts.

    Parameters
    ----------
    file : str or path
        The recording. An ``index.csv`` beside it may state its rate and speed.
    channels : sequence of int or str, default=None
        The vibration channels; by default all are described, and those that look like
        vibration are examined.
    fs : float, default=None
        Sampling rate in hertz, if the file states none.
    rpm : float, default=None
        Speed of the input shaft. It may be 8% off.
    tacho : int or str, default=None
        The channel that holds tachometer pulses or a reading of the speed.
    pulses_per_rev : int, default=1
        Pulses in one turn of the input shaft.
    machine : Machine, GearTrain, Planetary, str or path, default=None
        The machine, or its TOML file. It needs a rate and a speed.
    gearbox : Machine, GearTrain, Planetary, str or path, default=None
        Another name for ``machine``.
    report : str or path, default=None
        An HTML file to write, with the spectra.

    Returns
    -------
    Inspection
        Plain data, fit for JSON.

    Raises
    ------
    SpeedError
        If a machine is given, but no speed.

    Examples
    --------
    >>> import tempfile
    >>> from skgearfault.datasets import Fault, simulate
    >>> from skgearfault.kinematics import Bearing, Machine, MountedBearing
    >>> machine = Machine(bearings=[MountedBearing("input", Bearing(9, 7.94, 39.04))])
    >>> run = simulate(machine, [Fault("outer_race")], duration_s=3, random_state=0)
    >>> np.save(path := tempfile.mkdtemp() + "/fan.npy", run.vibration[0])
    >>> inspect(path, fs=run.fs, rpm=1500, machine=machine).summary
    'Damage found: input bearing (outer race).'
    """
    geometry = choose_machine(machine, gearbox)
    check_destinations(report, inputs=[file, machine])
    found, evidence = inspect_file(
        file,
        geometry,
        pictured=report is not None,
        fs=fs,
        rpm=rpm,
        channels=channels,
        tacho=tacho,
        pulses_per_rev=pulses_per_rev,
    )
    if report is not None:
        write_report(report, found.file, inspection=found, evidence=evidence)
    return found


def inspect_file(
    file: str | PathLike[str],
    geometry: Machine | None,
    *,
    pictured: bool,
    needs_speed: bool = True,
    with_parts: bool = True,
    **options: Any,
) -> tuple[Inspection, Evidence | None]:
    """The work of `inspect`, and the curves if it is ``pictured``.

    Unless it ``needs_speed``, parts that lack one are only a doubt. Without ``with_parts``, neither
    they nor the spectrum's lines are sought. ``options`` are those of `load_recording`.
    """
    channels, tacho = options.get("channels"), options.get("tacho")
    reading = load_recording(file, **options)
    recording = reading.recording
    geometry = geometry and arrange_sensors(geometry, reading.wiring)
    block = _prepare(reading, required=bool(geometry or pictured))
    shaft_hz = block.shaft_hz if block else None
    notes = list((block or reading).notes)
    if geometry and geometry.parts and tacho is None and shaft_hz is None:
        if needs_speed:
            raise SpeedError(f"{file}: {NO_SPEED}")
        notes.append(NO_SPEED)

    # A tachometer that is named beside chosen channels is read, but not described.
    described = range(len(recording.data)) if channels is None else reading.rows
    sensors = dict(zip(reading.rows, geometry.sensors if geometry else (), strict=False))
    rpm = reading.rpm if shaft_hz is None else 60 * float(shaft_hz.mean())
    facts, troubles = {}, []
    for row in described:
        facts[row], unmeasured = describe_channel(reading, row, sensors.get(row), rpm)
        troubles += unmeasured
    live = [k for k, row in enumerate(reading.rows) if facts[row]["status"] in ("ok", "clipped")]
    live_rows = [reading.rows[k] for k in live]
    zone, assumed = find_zone([entry["velocity_rms_mm_s"] for entry in facts.values()], geometry)
    notes += troubles + assumed

    if needs_speed and geometry and geometry.parts and live and block and shaft_hz is None:
        # Beside a faulty sensor, a faulty tachometer was only noted.
        raise SpeedError(f"{file}: {block.notes[-1]}")
    evidence = result = findings = found_rpm = None
    judged, unexplained = [], []
    examined = with_parts and live
    if examined and block and shaft_hz is not None and (geometry or 2 * shaft_hz.max() < block.fs):
        with naming(file):
            evidence = examine_parts(block, geometry or Machine(), live)
        notes += evidence.notes
        numbers = [recording.channels[row].number for row in live_rows]
        unexplained = _on_channels(evidence.unexplained, numbers)
        if geometry and geometry.parts:
            result = GeometryResult.of(evidence, geometry)
            findings = _on_channels(result.findings, numbers)
            judged = [part for part in geometry.parts if part in result.judged_parts]
        if tacho is None:  # the vibration corrects a speed that is a little off
            if not np.isclose(evidence.shaft_hz, shaft_hz[0]):
                found_rpm = 60 * evidence.shaft_hz
            shaft_hz = np.broadcast_to(evidence.shaft_hz, len(shaft_hz))

    exact = tacho is not None or found_rpm is not None
    for row, entry in facts.items():
        entry["lines"] = []
        if with_parts and recording.fs and row in live_rows:
            entry["lines"] = name_lines(
                recording.data[row], recording.fs, shaft_hz, geometry, exact
            )
    doubts = ["a sensor could not be measured, as the notes say"] if troubles else []
    if unseen := unseen_parts(result, geometry or Machine()):
        doubts += [NO_PARTS_WITHOUT_SPEED] if shaft_hz is None else unseen
    elif not judged and zone is None:
        doubts.append("without the machine's parts or a unit, its condition cannot be judged")
    action, advice = choose_action(Signs(zone, findings or [], bool(unexplained), doubts=doubts))
    entries = list(facts.values())
    lists: dict[str, Any] = {key: [entry[key] for entry in entries] for key in entries[0]}
    found = Inspection(
        file=str(file),
        fs=recording.fs,
        fs_source=recording.fs_source,
        n_samples=recording.data.shape[1],
        n_channels=len(facts),
        **lists,
        rpm=rpm,
        summary=NO_SPEED
        if NO_SPEED in notes
        else describe_condition(result, geometry, unexplained),
        findings=findings,
        judged=judged,
        notes=list(dict.fromkeys(notes)),
        found_rpm=found_rpm,
        unexplained=unexplained,
        zone=zone,
        action=action,
        advice=advice,
    )
    if not (pictured and block):
        return found, None
    drawn = gather_evidence(block, geometry, evidence)
    marked = [(row | {"channel": live[row["channel"]]}, curve) for row, curve in drawn.marked]
    return found, replace(drawn, marked=marked)


def _on_channels(rows: list[dict[str, Any]], numbers: list[int]) -> list[dict[str, Any]]:
    return [row | {"channel": numbers[row["channel"]]} for row in rows]


def _prepare(reading: Reading, required: bool) -> Block | None:
    """The vibration and its speed. A file without a rate or vibration can still be described."""
    has_tacho = reading.tacho_row is not None
    if required or (reading.rows and (reading.recording.fs or has_tacho)):
        return reading.prepare()
    return replace(reading, rows=(0,)).prepare() if has_tacho else None

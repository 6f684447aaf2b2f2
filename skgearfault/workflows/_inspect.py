"""What a file holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from skgearfault._validation import naming
from skgearfault.datasets._listing import look_up
from skgearfault.datasets._windows import cut_windows, require_rate
from skgearfault.io import Recording, Selector, read_recording
from skgearfault.kinematics import GearTrain, Planetary
from skgearfault.signal._sensor import sensor_status
from skgearfault.signal._speed import looks_like_speed, tachometer_speed


@dataclass(frozen=True)
class Inspection:
    """Facts about one file. The lists have one entry for each channel.

    ``fs`` is None if nothing states it. A ``status`` is "ok", "tachometer", "no_signal" or
    "clipped". ``rpm`` is measured if a tachometer was named, or else as stated.
    """

    file: str
    fs: float | None
    fs_source: str | None
    n_samples: int
    n_channels: int
    numbers: list[int]
    names: list[str]
    mean: list[float]
    std: list[float]
    peak: list[float]
    status: list[str]
    rpm: float | None


def inspect(
    file: str | PathLike[str],
    *,
    channels: Sequence[Selector] | None = None,
    fs: float | None = None,
    rpm: float | None = None,
    tacho: Selector | None = None,
    pulses_per_rev: int = 1,
    gearbox: GearTrain | Planetary | None = None,
    report: str | PathLike[str] | None = None,
) -> Inspection:
    """Read a file as training would, and describe each channel. ``report`` draws its spectra.

    Other arguments are those of `load_folder` and `train`.
    """
    listed = look_up(Path(file))
    rates = {"--fs": fs, "index.csv": listed.get("fs")}
    recording, rpm = read_recording(file, channels=channels, fs=rates), rpm or listed.get("rpm")
    if tacho is not None:
        pulses = read_recording(file, channels=[tacho], fs=rates)
        with naming(file):
            rpm = 60 * float(
                tachometer_speed(pulses.data[0], require_rate(pulses), pulses_per_rev).mean()
            )
    data = recording.data
    found = Inspection(
        *(str(file), recording.fs, recording.fs_source, data.shape[1], len(data)),
        numbers=[channel.number for channel in recording.channels],
        names=[channel.name for channel in recording.channels],
        mean=[float(x.mean(dtype=float)) for x in data],
        std=[float(x.std(dtype=float)) for x in data],
        peak=[float(np.abs(x).max()) for x in data],
        status=["tachometer" if looks_like_speed(x) else sensor_status(x) for x in data],
        rpm=rpm,
    )
    if report is not None:
        with naming(file):
            _draw(recording, found, gearbox, report)
    return found


def _draw(
    recording: Recording,
    found: Inspection,
    gearbox: GearTrain | Planetary | None,
    report: str | PathLike[str],
) -> None:
    from skgearfault.diagnosis._evidence import gather_evidence, gear_orders, spread_rows
    from skgearfault.report import write_report

    fs, vibration = require_rate(recording), [status != "tachometer" for status in found.status]
    if not any(vibration):
        raise ValueError("It has no vibration channel to draw.")
    windows = cut_windows(recording.data[vibration], min(found.n_samples, max(2, round(fs))))
    windows = windows[spread_rows(len(windows))]
    speeds = None if found.rpm is None else np.full(len(windows), found.rpm / 60)
    notes = [f"{found.n_samples:,} samples at {fs:g} Hz, from {found.fs_source}."]
    notes += [f"Channel {c}: {s}." for c, s in zip(recording.channels, found.status, strict=True)]
    evidence = gather_evidence(windows, fs, speeds, gear_orders(gearbox))
    write_report(report, found.file, notes=notes, evidence=evidence)

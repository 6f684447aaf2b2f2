"""A folder of recordings as labelled windows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from skgearfault._limits import MAX_WINDOW
from skgearfault._validation import check_count, check_memory, check_positive, naming
from skgearfault.datasets._duplicates import find_duplicate
from skgearfault.datasets._listing import list_recordings
from skgearfault.datasets._windows import (
    Progress,
    WindowSet,
    Wiring,
    cut_windows,
    no_progress,
    prepare_signals,
    require_rate,
)
from skgearfault.io import Recording, Selector, read_recording, same_rate
from skgearfault.signal._sensor import sensor_status
from skgearfault.signal._speed import looks_like_speed

SHORTEST_WINDOW = 32
SPEED_NAME = re.compile(
    r"tach|rpm|keyphasor|encoder|^(shaft|motor)?[ _]?speed$|转速", re.IGNORECASE
)


def load_folder(
    folder: str | PathLike[str],
    *,
    channels: Sequence[Selector] | None = None,
    window: int | None = None,
    overlap: float = 0.0,
    fs: float | None = None,
    rpm: float | None = None,
    tacho: Selector | None = None,
    pulses_per_rev: int = 1,
    with_speed: bool = False,
    progress: Progress = no_progress,
) -> WindowSet:
    """Read a labelled folder and cut it into windows.

    The folder has an ``index.csv`` (columns ``file`` and ``label``; optionally ``fs``, ``rpm``
    and conditions such as ``load``), or one sub-folder for each label. Mixed rates are
    resampled to the lowest. Duplicate recordings and dead sensors are refused.

    Parameters
    ----------
    folder : path-like
    channels : sequence of int or str, default=None
        The vibration channels; by default all that do not look like a tachometer.
    window : int, default=None
        Samples in a window. By default the power of two nearest to 0.4 s or to 12 revolutions,
        whichever is longer, shortened until every recording gives two windows.
    overlap : float, default=0
        Fraction that successive windows share.
    fs, rpm : float, default=None
        Sampling rate in hertz and shaft speed, where they are the same for all files.
    tacho : int or str, default=None
        The channel with tachometer pulses. Giving it implies ``with_speed``.
    pulses_per_rev : int, default=1
    with_speed : bool, default=False
        Append shaft speed as a last channel, if every recording has one.
    progress : callable, default shows nothing
        Takes a sequence and a description and yields the items, as ``rich.progress.track`` does.

    Returns
    -------
    WindowSet
    """
    if not 0 <= overlap < 1:
        raise ValueError(f"overlap must be at least 0 and below 1, got {overlap}.")
    if window is not None:
        check_count(window, "window", SHORTEST_WINDOW, MAX_WINDOW)
    table = list_recordings(Path(folder))
    paths = [Path(folder, name) for name in table["file"]]
    notes: list[str] = []
    wiring = _choose_wiring(paths[0], channels, tacho, pulses_per_rev, notes)
    recordings = []
    for path, stated in progress(list(zip(paths, _column(table, "fs"), strict=True)), "Reading"):
        given = {"--fs": fs, "index.csv": stated}
        recordings.append(read_recording(path, channels=wiring.selectors, fs=given))
        with naming(path):
            _check_recording(recordings[-1], wiring, path.name, notes)
    if pair := find_duplicate([recording.data[0] for recording in recordings]):
        raise ValueError(
            f"{paths[pair[0]]} and {paths[pair[1]]} hold the same samples, wholly or in part, "
            "and could sit on both sides of a split. Remove one."
        )
    rate = _common_rate(recordings, notes)
    if not all(same_rate(require_rate(recording), rate) for recording in recordings):
        wiring = replace(wiring, band_limited=True)
    elif all(recording.fs_source in ("--fs", "index.csv") for recording in recordings):
        wiring = replace(wiring, fs=rate)
    speeds = _stated_speeds(table, rpm, tacho is not None, notes)
    signals = []
    for path, speed in zip(paths, speeds, strict=True):
        with naming(path):
            signals.append(prepare_signals(recordings.pop(0), wiring, rate, speed))
    n_vibration = len(wiring.channels)
    if window is None:
        window = _default_window(signals, rate, n_vibration)
    has_speed = len(signals[0]) > n_vibration and (with_speed or tacho is not None)
    windows = []
    for path, signal in zip(paths, signals, strict=True):
        with naming(path):
            windows.append(cut_windows(signal[: n_vibration + has_speed], window, overlap))
    check_memory(sum(w.nbytes for w in windows), "Holding the windows", "Use less overlap.")
    rows = table.loc[table.index.repeat([len(w) for w in windows])].reset_index(drop=True)
    y, groups = (rows.pop(column).to_numpy(dtype=str) for column in ("label", "file"))
    X = np.concatenate(windows)
    return WindowSet(X, y, groups, rows, rate, -1 if has_speed else None, wiring, notes)


def _column(table: pd.DataFrame, name: str) -> list[float | None]:
    return [None if np.isnan(value) else value for value in table.get(name, [np.nan] * len(table))]


def _choose_wiring(
    path: Path,
    channels: Sequence[Selector] | None,
    tacho: Selector | None,
    pulses_per_rev: int,
    notes: list[str],
) -> Wiring:
    """Settle the channels on the first file. Names stay names; numbers remember what they found."""
    wiring = Wiring(channels or (), tacho, check_count(pulses_per_rev, "pulses_per_rev"))
    first = read_recording(path, channels=wiring.selectors if channels else None)
    if tacho is not None:
        (found,) = (
            first.channels[-1:] if channels else read_recording(path, channels=[tacho]).channels
        )
        wiring = replace(wiring, tacho=tacho if isinstance(tacho, str) else found)
    chosen: list[Selector] = []
    for place, (channel, values) in enumerate(zip(first.channels, first.data, strict=True)):
        if tacho is not None and channel == found:
            continue
        if looks_like_speed(values) or SPEED_NAME.search(channel.name):
            action = "is used as vibration, as asked" if channels else "is left out; see --tacho"
            notes.append(f"Channel {channel} looks like a tachometer or a speed, and {action}.")
            if not channels:
                continue
        chosen.append(channels[place] if channels and isinstance(channels[place], str) else channel)
    if not chosen:
        raise ValueError(f"{path}: No channel looks like vibration. Choose with --channels.")
    return replace(wiring, channels=chosen)


def _check_recording(recording: Recording, wiring: Wiring, name: str, notes: list[str]) -> None:
    require_rate(recording)
    for channel, values in zip(
        recording.channels[: len(wiring.channels)], recording.data, strict=False
    ):
        status = sensor_status(values)
        if status == "no_signal" and not looks_like_speed(values):
            raise ValueError(
                f"Channel {channel} carries no signal, wholly or for a long stretch. "
                "Remove the file, or choose others with --channels."
            )
        if status == "clipped":
            notes.append(f"Channel {channel} of {name} is clipped.")


def _common_rate(recordings: list[Recording], notes: list[str]) -> float:
    rates = [require_rate(recording) for recording in recordings]
    sources = dict.fromkeys(str(recording.fs_source) for recording in recordings)
    notes.append(f"The sampling rate is {min(rates):g} Hz, from {' and '.join(sources)}.")
    if faster := [rate for rate in rates if not same_rate(rate, min(rates))]:
        listing = ", ".join(f"{rate:g}" for rate in sorted(set(faster)))
        notes.append(
            f"{len(faster)} recording(s) at {listing} Hz were resampled to that rate, "
            "and all were low-passed alike."
        )
    return min(rates)


def _stated_speeds(
    table: pd.DataFrame, rpm: float | None, has_tacho: bool, notes: list[str]
) -> list[float | None]:
    speeds = _column(table, "rpm")
    if rpm is not None:
        check_positive(rpm, "rpm")
        for name, speed in zip(table["file"], speeds, strict=True):
            if speed is not None and abs(speed - rpm) > 0.05 * rpm:
                raise ValueError(f"{name}: index.csv gives {speed:g} rpm, but --rpm {rpm:g}.")
        return [speed or rpm for speed in speeds]
    if None in speeds and any(speeds) and not has_tacho:
        notes.append(
            f"Speed is not used: index.csv gives none for {table['file'][speeds.index(None)]}."
        )
        return [None] * len(speeds)
    return speeds


def _default_window(signals: list[np.ndarray], fs: float, n_vibration: int) -> int:
    seconds = max([0.4, *(12 / s[-1].mean() for s in signals if len(s) > n_vibration)])
    room = int(np.log2(max(1, min(signal.shape[1] for signal in signals) // 2)))
    return int(np.clip(2 ** min(round(np.log2(seconds * fs)), room), SHORTEST_WINDOW, MAX_WINDOW))

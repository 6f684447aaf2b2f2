"""A folder of recordings as labelled windows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from skgearfault._limits import MAX_WINDOW
from skgearfault._validation import check_count, check_memory, check_positive, naming
from skgearfault.datasets._files._duplicates import find_duplicate
from skgearfault.datasets._files._listing import find_index, list_recordings, look_up
from skgearfault.datasets._files._open import RPM_TOLERANCE, load_recording
from skgearfault.datasets._files._reading import Block, Reading, require_rate
from skgearfault.datasets._windows import Progress, WindowSet, cut_windows, hop_length, no_progress
from skgearfault.datasets._wiring import Wiring
from skgearfault.exceptions import ChannelError, DataSetError, SpeedError
from skgearfault.io import Selector
from skgearfault.io._rates import same_rate
from skgearfault.signal import sensor_status
from skgearfault.signal._speed_reading import looks_like_speed

SHORTEST_WINDOW = 32


def load_folder(
    folder: str | PathLike[str],
    *,
    channels: Sequence[Selector] | None = None,
    window: int | None = None,
    overlap: float = 0.0,
    fs: float | None = None,
    rpm: float | None = None,
    tacho: Selector | None = None,
    pulses_per_rev: int | None = None,
    with_speed: bool = False,
    target: str | None = "label",
    wiring: Wiring | None = None,
    target_fs: float | None = None,
    progress: Progress = no_progress,
) -> WindowSet:
    """Read a folder of recordings and cut it into windows.

    The folder has an ``index.csv`` (columns ``file`` and ``label``; optionally ``fs``, ``rpm``
    and conditions such as ``load``), or one sub-folder for each label. Mixed rates are
    resampled to the lowest. Duplicate recordings, dead sensors and a clipped class are refused.

    Parameters
    ----------
    folder : path-like
        Where the recordings lie.
    channels : sequence of int or str, default=None
        The vibration channels; by default all but tachometers, counters and temperatures.
    window : int, default=None
        Samples in a window. By default the power of two nearest to 0.4 s or to 12 revolutions,
        whichever is longer, shortened until every recording gives two windows. Unlabelled
        snapshots that are shorter than that give one each.
    overlap : float, default=0
        Fraction that successive windows share.
    fs, rpm : float, default=None
        Sampling rate in hertz and shaft speed, where they are the same for all files.
    tacho : int or str, default=None
        The channel with tachometer pulses, or with rpm. Giving it implies ``with_speed``.
    pulses_per_rev : int, default=None
        By default 1.
    with_speed : bool, default=False
        Append shaft speed as a last channel, if every recording has one.
    target : str or None, default="label"
        The column of the index that gives ``y``. With None the folder needs no labels and no
        index, and every ``y`` is "".
    wiring : Wiring, default=None
        Read the files as those of an earlier `WindowSet` were read.
    target_fs : float, default=None
        The rate of the windows in hertz; by default the lowest of the files.
    progress : callable, default shows nothing
        Takes a sequence and a description and yields the items, as ``rich.progress.track`` does.

    Returns
    -------
    WindowSet

    Examples
    --------
    >>> import pathlib, tempfile
    >>> folder, rng = pathlib.Path(tempfile.mkdtemp()), np.random.default_rng(0)
    >>> for label in ("healthy", "worn"):
    ...     (folder / label).mkdir()
    ...     np.save(folder / label / "1.npy", rng.normal(size=8192))
    >>> data = load_folder(folder, fs=10_000)
    >>> data.X.shape, data.y.tolist()
    ((4, 1, 4096), ['healthy', 'healthy', 'worn', 'worn'])
    """
    if not 0 <= overlap < 1:
        raise ValueError(f"overlap must be at least 0 and below 1, got {overlap}.")
    if window is not None:
        check_count(window, "window", SHORTEST_WINDOW, MAX_WINDOW)
    target = None if target is None else target.strip().casefold()
    table = list_recordings(folder, target=target)
    unlisted = table.attrs.pop("unlisted")
    if target is None and not find_index(Path(folder)):  # one further up may speak for them
        table = pd.DataFrame(
            [{"file": name} | look_up(Path(folder, name)) for name in table["file"]]
        )
    labels = table.pop(target).astype(str).to_numpy(str) if target else np.full(len(table), "")
    _check_speeds(table, rpm)
    readings: list[Reading] = []
    for row in progress(table.to_dict("records"), "Reading"):
        reading = load_recording(
            Path(folder, row["file"]),
            readings[0].wiring if readings else wiring,
            fs=fs,
            rpm=None if row.get("rpm", 0) > 0 else rpm,
            channels=None if readings else channels,
            tacho=readings[0].wiring.tacho if readings and tacho is not None else tacho,
            pulses_per_rev=pulses_per_rev,
            row=row,
        )
        readings.append(reading)
    notes = list(dict.fromkeys(note for reading in readings for note in reading.notes))
    if unlisted:
        notes.append(
            f"{len(unlisted)} file(s) such as {unlisted[0]} are not listed in index.csv, and are "
            "left out."
        )
    if not (keep := _check_sensors(readings, labels, notes)).all():
        readings = [reading for reading, kept in zip(readings, keep, strict=True) if kept]
        table, labels = table[keep], labels[keep]
    if pair := find_duplicate([r.recording.data[r.rows[0]] for r in readings]):
        raise DataSetError(
            f"{readings[pair[0]].file} and {readings[pair[1]].file} hold the same samples, wholly "
            "or in part, and could sit on both sides of a split. Remove one."
        )
    rate, wiring = _common_rate(readings, wiring, target_fs, notes)
    files = [reading.file for reading in readings]
    units = [tuple(r.recording.units[row] for row in r.rows) for r in readings]
    blocks = [replace(reading, wiring=wiring).prepare(rate) for reading in readings]
    del readings
    if converted := sum(block.units != own for block, own in zip(blocks, units, strict=True)):
        notes.append(f"{converted} recording(s) were converted to {', '.join(wiring.units)}.")
    unknown = [file for file, block in zip(files, blocks, strict=True) if block.shaft_hz is None]
    if 0 < len(unknown) < len(blocks):
        notes.append(f"Speed is not used: index.csv gives none for {Path(unknown[0]).name}.")
    window = window or _default_window(blocks, snapshots=target is None)
    has_speed = not unknown and (with_speed or tacho is not None)
    X, counts = _stack_windows(blocks, files, window, overlap, has_speed)
    rows = table.loc[table.index.repeat(counts)].reset_index(drop=True)
    y, groups = labels.repeat(counts), rows.pop("file").to_numpy(dtype=str)
    starts = hop_length(window, overlap) * np.concatenate([np.arange(count) for count in counts])
    return WindowSet(X, y, groups, rows, rate, -1 if has_speed else None, wiring, notes, starts)


def _check_speeds(table: pd.DataFrame, rpm: float | None) -> None:
    if rpm is not None and "rpm" in table:
        wrong = table[abs(table["rpm"] - check_positive(rpm, "rpm")) > RPM_TOLERANCE * rpm]
        if len(wrong):
            name, speed = wrong.iloc[0][["file", "rpm"]]
            raise SpeedError(f"{name}: index.csv gives {speed:g} rpm, but --rpm {rpm:g}.")


def _check_sensors(readings: list[Reading], labels: np.ndarray, notes: list[str]) -> np.ndarray:
    """Which recordings to keep. Clipping would be learned in place of the fault."""
    clipped = {}
    for k, reading in enumerate(readings):
        with naming(reading.file):
            if not reading.rows:
                raise ChannelError("No channel looks like vibration. Choose with --channels.")
            fs = require_rate(reading.recording)
            for row in reading.rows:
                channel, values = reading.recording.channels[row], reading.recording.data[row]
                if (status := sensor_status(values, fs)) == "ok" or looks_like_speed(values):
                    continue
                if status == "no_signal":
                    raise ChannelError(
                        f"Channel {channel} carries no signal, wholly or for a long stretch. "
                        "Remove the file, or choose others with --channels."
                    )
                clipped[k] = f"{reading.file}: Channel {channel} is clipped"
    keep = ~np.isin(np.arange(len(readings)), list(clipped))
    for k, fault in clipped.items():
        alike = keep[labels == labels[k]]
        if alike.mean() < 0.75:
            raise ChannelError(
                f"{fault}, as are {np.sum(~alike)} of the {len(alike)} recordings of its class. "
                "Record them with a wider range, or choose others with --channels."
            )
        notes.append(f"{fault}, so the file is left out.")
    return keep


def _common_rate(
    readings: list[Reading], earlier: Wiring | None, target_fs: float | None, notes: list[str]
) -> tuple[float, Wiring]:
    recordings, wiring = [reading.recording for reading in readings], readings[0].wiring
    rates = [require_rate(recording) for recording in recordings]
    rate = target_fs or min(rates)
    sources = dict.fromkeys(str(recording.fs_source) for recording in recordings)
    notes.append(f"The sampling rate is {min(rates):g} Hz, from {' and '.join(sources)}.")
    if faster := [own for own in rates if not same_rate(own, rate)]:
        listing = ", ".join(f"{own:g}" for own in sorted(set(faster)))
        alike = "" if earlier else ", and all were low-passed alike"
        notes.append(
            f"{len(faster)} recording(s) at {listing} Hz were resampled to {rate:g} Hz{alike}."
        )
    if earlier:
        return rate, wiring
    given = not faster and all(recording.fs_given for recording in recordings)
    return rate, replace(wiring, band_limited=bool(faster), fs=rate if given else None)


def _default_window(blocks: list[Block], snapshots: bool) -> int:
    speeds = [block.shaft_hz.mean() for block in blocks if block.shaft_hz is not None]
    seconds = max(0.4, 12 / min(speeds)) if len(speeds) == len(blocks) else 0.4
    wanted = 2 ** round(np.log2(seconds * blocks[0].fs))
    lengths = {block.vibration.shape[1] for block in blocks}
    if snapshots and min(lengths) < 2 * wanted and len(blocks) > 2:
        room = min(lengths) if len(lengths) == 1 else 2 ** int(np.log2(min(lengths)))
    else:
        room = 2 ** int(np.log2(max(1, min(lengths) // 2)))
    return int(np.clip(min(wanted, room), SHORTEST_WINDOW, MAX_WINDOW))


def _stack_windows(
    blocks: list[Block], files: list[str], window: int, overlap: float, has_speed: bool
) -> tuple[np.ndarray, list[int]]:
    """All windows in one array, and how many each recording gave."""
    counts = []
    for file, block in zip(files, blocks, strict=True):
        with naming(file):
            counts.append(len(cut_windows(block.vibration, window, overlap)))
    shape = (sum(counts), len(blocks[0].vibration) + has_speed, window)
    dtype = np.result_type(*{block.vibration.dtype for block in blocks})
    check_memory(math.prod(shape) * dtype.itemsize, "Holding the windows", "Use less overlap.")
    X = np.empty(shape, dtype)
    for part, block in zip(np.split(X, np.cumsum(counts)[:-1]), blocks, strict=True):
        part[:] = block.windows(window, overlap)[:, : shape[1]]
    return X, counts

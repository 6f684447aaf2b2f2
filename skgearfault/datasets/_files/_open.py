"""The one place that opens a recording and settles its channels, rate and speed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from skgearfault._validation import check_count, check_positive, naming
from skgearfault.datasets._files._listing import filled_cells, look_up
from skgearfault.datasets._files._reading import Block, Reading
from skgearfault.datasets._wiring import Wiring, other_quantity, without_tacho
from skgearfault.exceptions import ChannelError, SpeedError
from skgearfault.io import Channel, Recording, Selector
from skgearfault.io._read import read_blocks
from skgearfault.io._recording import find_channels
from skgearfault.io._time_axis import PULSE_NAME
from skgearfault.signal._glitches import bridge, find_glitches
from skgearfault.signal._speed_reading import looks_like_speed

BLOCK_VALUES = 2**21  # of a long recording, held at once
RPM_TOLERANCE = 0.05


def open_recording(
    path: str | PathLike[str],
    wiring: Wiring,
    *,
    target_fs: float,
    window: int = 1,
    fs: float | None = None,
    rpm: float | None = None,
    channels: Sequence[Selector] | None = None,
    tacho: Selector | None = None,
    pulses_per_rev: int | None = None,
    strict_speed: bool = True,
    row: Mapping[str, Any] | None = None,
) -> Iterator[Block]:
    """Read a file as earlier ones were read, in blocks that bound the memory in use.

    Parameters
    ----------
    path : path-like
        The file.
    wiring : Wiring
        How the earlier files were read.
    target_fs : float
        The rate wanted, in hertz. A higher rate is converted; a lower one is refused.
    window : int, default=1
        A block holds at least 16 windows of this many samples, or the whole file.
    fs, rpm, channels, tacho, pulses_per_rev, row : default=None
        As in `load_recording`.
    strict_speed : bool, default=True
        As in `Reading.prepare`.

    Yields
    ------
    Block
        Consecutive parts of the recording; most files give one.

    Examples
    --------
    >>> import tempfile, numpy as np
    >>> np.save(path := tempfile.mkdtemp() + "/a.npy", np.random.default_rng(0).normal(size=800))
    >>> (block,) = open_recording(path, Wiring([0]), target_fs=4000, fs=8000, rpm=1500)
    >>> block.windows(100).shape
    (4, 2, 100)
    """
    samples = max(BLOCK_VALUES / len(wiring.selectors), 16 * window)
    options = fs, rpm, channels, tacho, pulses_per_rev, row
    for reading in _read(path, samples / check_positive(target_fs, "target_fs"), wiring, *options):
        yield reading.prepare(target_fs, strict_speed=strict_speed)


def load_recording(
    path: str | PathLike[str],
    wiring: Wiring | None = None,
    *,
    fs: float | None = None,
    rpm: float | None = None,
    channels: Sequence[Selector] | None = None,
    tacho: Selector | None = None,
    pulses_per_rev: int | None = None,
    row: Mapping[str, Any] | None = None,
) -> Reading:
    """Read a whole file, with what an ``index.csv`` beside it says, and sort its channels.

    Parameters
    ----------
    path : path-like
        The file.
    wiring : Wiring, default=None
        How earlier files were read; the other arguments overrule it. Giving ``rpm`` or
        ``channels`` without ``tacho`` means that its tachometer is not used.
    fs : float, default=None
        The sampling rate in hertz. It must agree with any that the file or the index states.
    rpm : float, default=None
        The shaft's speed. It overrules the index.
    channels : sequence of int or str, default=None
        The vibration channels; by default all but tachometers, counters and temperatures.
    tacho : int or str, default=None
        The channel with tachometer pulses, or with a reading of the speed in rpm.
    pulses_per_rev : int, default=None
        By default the wiring's, or 1.
    row : dict, default=None
        The file's row of `list_recordings`, which is otherwise looked up.

    Returns
    -------
    Reading

    Examples
    --------
    >>> import tempfile, numpy as np
    >>> columns = np.random.default_rng(0).normal(size=(800, 2))
    >>> path = tempfile.mkdtemp() + "/a.csv"
    >>> np.savetxt(path, columns, delimiter=",", header="Input (g),Temperature")
    >>> block = load_recording(path, fs=8000).prepare()
    >>> block.vibration.shape, block.units
    ((1, 800), ('g',))
    """
    (reading,) = _read(path, None, wiring, fs, rpm, channels, tacho, pulses_per_rev, row)
    return reading


def _read(
    path: str | PathLike[str],
    block_s: float | None,
    earlier: Wiring | None,
    fs: float | None,
    rpm: float | None,
    channels: Sequence[Selector] | None,
    tacho: Selector | None,
    pulses_per_rev: int | None,
    row: Mapping[str, Any] | None,
) -> Iterator[Reading]:
    conditions = look_up(Path(path)) if row is None else filled_cells(dict(row))
    rates = {"--fs": fs, "index.csv": conditions.pop("fs", None)}
    listed, notes = conditions.get("rpm"), []
    if rpm is not None and abs(check_positive(rpm, "rpm") - (listed or rpm)) > RPM_TOLERANCE * rpm:
        notes.append(f"The speed is {rpm:g} rpm as given, though index.csv says {listed:g}.")
    if listed == 0 and rpm is None:
        raise SpeedError(f"{path}: index.csv gives 0 rpm: the machine was stopped.")
    wiring = earlier or Wiring(())
    if earlier and channels is not None and len(channels) != len(earlier.channels):
        raise ChannelError(
            f"The model needs {len(earlier.channels)} channel(s), got {len(channels)}."
        )
    if pulses_per_rev is not None:
        wiring = replace(wiring, pulses_per_rev=check_count(pulses_per_rev, "pulses_per_rev"))
    if tacho is not None or channels is not None:
        wiring = replace(wiring, channels=channels or wiring.channels, tacho=tacho)
    speed_stated = tacho is None and (rpm or listed) is not None

    def choose(held: Sequence[Channel]) -> Sequence[Selector] | None:
        fitted = without_tacho(wiring, held) if speed_stated else wiring
        unused = rpm is not None and tacho is None
        return (fitted.channels if unused else fitted.selectors) if wiring.channels else None

    start = 0
    likely_fs = wiring.fs or 25_600
    for recording in read_blocks(path, block_s, channels=choose, fs=rates, likely_fs=likely_fs):
        if recording.fs is None and wiring.fs is not None:
            source = "the model, as given for its training files"
            recording = replace(recording, fs=wiring.fs, fs_source=source, fs_given=True)
        reading = Reading(
            str(path), recording, wiring, (), None, rpm or listed, start, conditions, {}, ()
        )
        with naming(path):
            reading = replace(reading, recording=_mend_glitches(reading))
            reading = _follow(reading) if earlier else _sort_channels(reading)
        yield replace(reading, notes=(*reading.recording.notes, *notes, *reading.notes))
        start += recording.data.shape[1]


def _mend_glitches(reading: Reading) -> Recording:
    """The recording with its corrupt samples bridged, before they can pass for pulses."""
    recording, wiring = reading.recording, reading.wiring
    tacho_row = None
    if wiring.tacho is not None:
        tacho_row = len(wiring.channels) or _find_row(recording, wiring.tacho)
    notes = list(recording.notes)
    for row, (channel, x) in enumerate(zip(recording.channels, recording.data, strict=True)):
        if row == tacho_row or PULSE_NAME.search(channel.name) or not len(bad := find_glitches(x)):
            continue
        notes.append(
            f"Channel {channel} has {len(bad)} isolated spike(s), the first {x[bad[0]]:.4g} at "
            f"sample {reading.start + bad[0]}. They count as corrupt samples, and are bridged."
        )
        x[bad] = bridge(x, bad)
    return replace(recording, notes=(*notes,))


def _follow(reading: Reading) -> Reading:
    """The rows of a recording that was read by its wiring."""
    n_vibration = len(reading.wiring.channels)
    recording, tacho = reading.recording, reading.wiring.tacho
    if isinstance(tacho, Channel) and recording.channels[0].out_of < tacho.out_of:
        for channel, values in zip(recording.channels[:n_vibration], recording.data, strict=False):
            if looks_like_speed(values):
                raise ChannelError(
                    f"It lacks a channel, and {channel} looks like the tachometer, not like "
                    "vibration. Choose with --channels."
                )
    tacho_row = n_vibration if len(reading.recording.data) > n_vibration else None
    notes = tuple(
        f"No channel is named {asked.name!r}, so the one in its place is used. See --channels."
        for asked, found in zip(reading.wiring.channels, recording.channels, strict=False)
        if isinstance(asked, Channel) and asked.stem not in ("", found.stem)
    )
    return replace(reading, rows=tuple(range(n_vibration)), tacho_row=tacho_row, notes=notes)


def _sort_channels(reading: Reading) -> Reading:
    """Settle a wiring on this file. Names stay names; numbers remember what they found."""
    recording, asked, tacho = reading.recording, reading.wiring.channels, reading.wiring.tacho
    tacho_row = None if tacho is None else len(asked) or _find_row(recording, tacho)
    rows, others, notes = [], {}, []
    for k, channel in enumerate(recording.channels):
        if k == tacho_row:
            others[channel] = "a tachometer or a speed"
            tacho = tacho if isinstance(tacho, str) else channel
            continue
        if quantity := other_quantity(channel, recording.units[k], recording.data[k]):
            others[channel] = quantity
            action = "used as vibration, as asked" if asked else "left out; see --channels, --tacho"
            notes.append(f"Channel {channel} looks like {quantity}, and is {action}.")
        if asked or not quantity:
            rows.append(k)
    chosen = [
        asked[k] if asked and isinstance(asked[k], str) else recording.channels[k] for k in rows
    ]
    units = [recording.units[k] for k in rows]
    held = [recording.channels[k] for k in rows]
    places = [channel.number for channel in held] if asked else list(range(len(rows)))
    if asked and tacho_row is not None:
        places = [place - (place > recording.channels[tacho_row].number) for place in places]
    wiring = replace(
        reading.wiring,
        channels=chosen,
        tacho=tacho,
        units=units if any(units) else (),
        names=[channel.name for channel in held],
        places=places,
    )
    return replace(
        reading,
        wiring=wiring,
        rows=tuple(rows),
        tacho_row=tacho_row,
        others=others,
        notes=(*notes,),
    )


def _find_row(recording: Recording, selector: Selector) -> int:
    names = {channel.number: channel.name for channel in recording.channels}
    every = [names.get(number, "") for number in range(recording.channels[0].out_of)]
    (found,) = find_channels(every, [selector])
    if found not in recording.channels:
        raise ChannelError(f"Channel {found} has no value in most rows. Choose another.")
    return recording.channels.index(found)

"""One file to one `Recording`, whatever its format."""

import gzip
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np

from skgearfault._limits import MAX_CHANNELS, MAX_FILE_BYTES, MAX_UNPACKED_BYTES
from skgearfault._validation import check_archive_size, naming
from skgearfault.exceptions import ChannelError, GearFaultError, LimitError, RecordingError
from skgearfault.io._arrays import read_npy
from skgearfault.io._instruments import read_tdms, read_uff, stream_sound
from skgearfault.io._pulse_times import fill_in_pulses
from skgearfault.io._rates import Rate, settle_rate
from skgearfault.io._recording import (
    Channel,
    Recording,
    Selector,
    Trace,
    check_size,
    find_channels,
    list_channels,
)
from skgearfault.io._tables import read_parquet
from skgearfault.io._text import read_workbook, stream_text
from skgearfault.io._variables import read_hdf5, read_json, read_matlab, read_npz

MOST_UNNAMED = 64
Choice = Sequence[Selector] | None
# Formats are known by their first bytes, so the name of a file does not matter.
_SOUND = rb"(RIF[FX]|RF64)....WAVE|fLaC"
READERS: dict[bytes, Callable[[Path, float | None], list[Trace]]] = {
    rb"MATLAB.{118}(\x00[\x01\x02]IM|[\x01\x02]\x00MI)": read_matlab,
    rb"\x93NUMPY": read_npy,
    rb"\x89HDF\r\n": read_hdf5,
    rb"PAR1[\x00-\x1f]": read_parquet,
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"': read_json,
    rb"TDSm": read_tdms,
    rb"    -1 *\r?\n +(58|15|18|151|164|1858|2411|2420)[b\s].{20}[^\n]*\n[^\n]*[A-Za-z]": read_uff,
}
_BY_NAME = {
    ".mat": read_matlab,
    ".json": read_json,
    ".h5": read_hdf5,
    ".hdf5": read_hdf5,
    ".uff": read_uff,
    ".unv": read_uff,
}


def read_recording(
    path: str | PathLike[str],
    *,
    channels: Choice = None,
    fs: float | Mapping[str, float | None] | None = None,
) -> Recording:
    """Read a file of any known format, or a zip or gzip of one.

    The formats are delimited text, LabVIEW, xlsx, Parquet, MATLAB, HDF5, JSON, NumPy, WAV, FLAC,
    TDMS and UFF58.

    Parameters
    ----------
    path : path-like
        The file.
    channels : sequence of int or str, default=None
        Numbers from 0, names, or unique parts of names; by default every channel.
        Needed where a file holds several unrelated arrays.
    fs : float or dict, default=None
        The sampling rate in hertz, or rates by the name of their source. It must agree with
        whatever the file states, and overrules time without a unit.

    Returns
    -------
    Recording

    Raises
    ------
    RecordingError
        Naming the file, the place in it and the cause.

    Examples
    --------
    >>> import tempfile
    >>> path = Path(tempfile.mkdtemp(), "run.csv")
    >>> _ = path.write_text("Time (ms);Input (g)\\n0,0;0,31\\n0,2;-0,12\\n0,4;0,08\\n")
    >>> recording = read_recording(path)
    >>> recording.data.tolist(), recording.fs, recording.units
    ([[0.31, -0.12, 0.08]], 5000.0, ('g',))
    """
    (recording,) = read_blocks(path, None, channels=channels, fs=fs)
    return recording


def read_blocks(
    path: str | PathLike[str],
    block_s: float | None,
    *,
    channels: Choice | Callable[[list[Channel]], Choice] = None,
    fs: float | Mapping[str, float | None] | None = None,
    likely_fs: float = 25_600,
) -> Iterator[Recording]:
    """As `read_recording`, but long text and sound files come in consecutive blocks.

    Parameters
    ----------
    path : path-like
        The file.
    block_s : float or None
        A block lasts from this many seconds to twice as many. None gives one block.
    channels : sequence of int or str, or callable, default=None
        A callable chooses from the list of the file's channels.
    fs : float or dict, default=None
        As in `read_recording`.
    likely_fs : float, default=25600
        Sizes the blocks of a file whose rate is unknown.

    Yields
    ------
    Recording

    Examples
    --------
    >>> import tempfile
    >>> np.savetxt(path := tempfile.mkdtemp() + "/a.txt", np.sin(np.arange(2500)))
    >>> [block.data.shape for block in read_blocks(path, 1.0, fs=1000)]
    [(1, 1000), (1, 1500)]
    """
    stated = fs if isinstance(fs, Mapping) else {"--fs": fs}
    given = [Rate(float(hz), source) for source, hz in stated.items() if hz is not None]
    stated_hz = given[0].hz if given else None
    first, offset = None, 0
    with naming(path):
        for traces in _read_traces(Path(path), block_s, stated_hz, stated_hz or likely_fs):
            held = list_channels([trace.name for trace in traces])
            choice = channels(held) if callable(channels) else channels
            block = _assemble(traces, first.channels if first else choice, given, offset)
            first, offset = first or replace(block, data=np.empty(0)), offset + block.data.shape[1]
            if first.fs and block.fs:  # rounded stamps give each block a slightly different rate
                settle_rate([Rate(first.fs, "its start", 0.01), Rate(block.fs, f"sample {offset}")])
            yield replace(block, fs=first.fs, fs_source=first.fs_source)


def _read_traces(
    path: Path,
    block_s: float | None,
    stated_hz: float | None,
    likely_fs: float,
    zipped: bool = False,
) -> Iterator[list[Trace]]:
    if not path.is_file():
        raise RecordingError("It is a folder, not a file." if path.is_dir() else "No such file.")
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise LimitError(
            f"It has {size / 2**30:.1f} GiB, and the limit is {MAX_FILE_BYTES / 2**30:g} GiB. "
            "Split the recording."
        )
    try:
        with path.open("rb") as file:
            head = file.read(512)
        known = (read for magic, read in READERS.items() if re.match(magic, head, re.DOTALL))
        if re.match(_SOUND, head, re.DOTALL):
            yield from stream_sound(path, block_s)
        elif head.startswith(b"PK\x03\x04"):
            yield from _read_archive(path, block_s, stated_hz, likely_fs, zipped)
        elif head.startswith(b"\x1f\x8b") and not zipped:
            with TemporaryDirectory() as folder:
                unpacked = _gunzip(path, Path(folder, path.stem))
                yield from _read_traces(unpacked, block_s, stated_hz, likely_fs, True)
        elif read := next(known, _BY_NAME.get(path.suffix.lower())):
            yield read(path, stated_hz)
        else:
            yield from stream_text(path, block_s, stated_hz, likely_fs)
    except (GearFaultError, ImportError, MemoryError):
        raise
    except Exception as error:  # each library has its own many ways to fail on a damaged file
        raise RecordingError(
            f"It cannot be read, and may be truncated or damaged ({type(error).__name__}: {error})."
        ) from error


def _gunzip(path: Path, target: Path) -> Path:
    """gzip does not say how much it holds, so it is counted on the way."""
    with gzip.open(path) as packed, target.open("wb") as file:
        while piece := packed.read(2**22):
            if file.tell() + len(piece) > MAX_UNPACKED_BYTES:
                raise LimitError(
                    f"It unpacks past the limit of {MAX_UNPACKED_BYTES / 2**30:g} GiB."
                )
            file.write(piece)
    return target


def _read_archive(
    path: Path, block_s: float | None, stated_hz: float | None, likely_fs: float, zipped: bool
) -> Iterator[list[Trace]]:
    check_archive_size(path)
    with ZipFile(path) as archive, TemporaryDirectory() as folder:
        aside = r"(?i)/$|(^|/)(\.|__MACOSX|readme|licen[cs]e)"
        names = [name for name in archive.namelist() if not re.search(aside, name)]
        if "xl/workbook.xml" in names:
            yield read_workbook(path, stated_hz)
        elif names and all(name.endswith(".npy") for name in names):
            yield read_npz(path, stated_hz)
        elif len(names) == 1 and not zipped:
            yield from _read_traces(
                Path(archive.extract(names[0], folder)), block_s, stated_hz, likely_fs, True
            )
        else:
            raise RecordingError(f"It is a zip of {len(names)} file(s). Unpack it first.")


def _assemble(traces: list[Trace], wanted: Choice, given: list[Rate], offset: int) -> Recording:
    names, notes = [trace.name for trace in traces], []
    channels = list_channels(names) if wanted is None else find_channels(names, wanted)
    if wanted is None:
        sparse = [channel for channel in channels if traces[channel.number].is_sparse]
        notes += [f"Channel {channel} is mostly empty, and is left out." for channel in sparse]
        channels = [channel for channel in channels if channel not in sparse]
    chosen = [traces[channel.number] for channel in channels]
    if not any(len(trace.values) for trace in chosen):
        raise RecordingError("It holds no signal: no samples, or only time and row numbers.")
    if len(chosen) > 1:
        chosen = fill_in_pulses(chosen, given)
    unrelated = wanted is None and len({trace.table for trace in chosen}) > 1
    if unrelated or len({len(trace.values) for trace in chosen}) != 1:
        listing = ", ".join(f"{c} of {len(traces[c.number].values)} samples" for c in channels[:40])
        raise ChannelError(
            f"It holds several separate signals: {listing}. "
            "Choose equally long ones with --channels, by name or number."
        )
    if len(chosen) > MAX_CHANNELS:
        raise LimitError(f"It has {len(chosen)} channels, and the limit is {MAX_CHANNELS}.")
    untimed = not any(trace.name or trace.rates for trace in chosen)
    if wanted is None and untimed and len(chosen) > MOST_UNNAMED:
        raise ChannelError(
            f"Its {len(chosen)} unnamed columns may be channels, or each row a snapshot of its "
            "own. Choose channels with --channels, or save each snapshot as a file."
        )
    check_size((len(chosen), len(chosen[0].values)))
    for channel, trace in zip(channels, chosen, strict=True):
        trace.check(channel, offset)
    rate, said = settle_rate([*(rate for trace in chosen for rate in trace.rates), *given])
    hz, source = (rate.hz, rate.source) if rate else (None, None)
    starts = [trace.start_s for trace in chosen if trace.start_s is not None]
    if hz and starts and (apart := max(starts) - min(starts)) > max(1 / hz, 2e-6):
        raise ChannelError(
            f"Its channels start at different times, {apart:.6g} s apart. "
            "Choose simultaneous ones with --channels."
        )
    notes += dict.fromkeys([*(note for trace in chosen for note in trace.notes), *said])
    data, units = np.array([trace.values for trace in chosen]), [trace.unit for trace in chosen]
    return Recording(data, (*channels,), hz, source, rate in given, (*units,), (*notes,))

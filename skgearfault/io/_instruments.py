"""Formats in which instruments state their own rate: WAV, FLAC, TDMS and UFF58."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from skgearfault._validation import import_extra
from skgearfault.exceptions import RecordingError
from skgearfault.io._arrays import name_by_table
from skgearfault.io._rates import Rate, rate_of_step
from skgearfault.io._recording import Trace, check_size
from skgearfault.io._time_axis import apply_axes, separate_time

_LABVIEW_EPOCH = np.datetime64("1904-01-01T00:00:00")


def stream_sound(path: Path, block_s: float | None) -> Iterator[list[Trace]]:
    """The channels of a sound file, full scale being 1, in blocks of at least ``block_s``."""
    import soundfile

    with path.open("rb") as file:
        head, size = file.read(28), path.stat().st_size
        field = {b"RIFF": "<4xI", b"RIFX": ">4xI", b"RF64": "<20xQ"}.get(head[:4])
        (promised,) = struct.unpack_from(field, head) if field else (0,)
        # libsndfile reads a short file without complaint.
        # Writers count the header in various ways, and write a huge size for "unknown".
        if size + 64 < promised and (promised < 0x7FFF0000 or head[:4] == b"RF64"):
            raise RecordingError(f"It is truncated: it has {size:,} of {promised + 8:,} bytes.")
        file.seek(0)
        with soundfile.SoundFile(file) as sound:
            if sound.frames > 2**40:  # FLAC's way to say that the length is unknown
                raise RecordingError(
                    "It does not state its length, as happens when an encoder writes to a pipe. "
                    "Encode it again to a file, or save it as WAV."
                )
            n_blocks = max(1, int(sound.frames / sound.samplerate / block_s)) if block_s else 1
            dtype = "float64" if sound.subtype in ("DOUBLE", "PCM_32") else "float32"
            rates = (Rate(float(sound.samplerate), "the file"),)
            for length in np.diff(np.linspace(0, sound.frames, n_blocks + 1).astype(int)):
                check_size((int(length), sound.channels))
                if len(block := sound.read(length, dtype, always_2d=True)) < length:
                    raise RecordingError("It is truncated: samples that it promises are missing.")
                yield [Trace("", values, rates=rates) for values in block.T]


def read_tdms(path: Path, stated_hz: float | None) -> list[Trace]:
    """The numeric channels of a TDMS file; each group is a table."""
    nptdms, traces = import_extra("nptdms", "formats"), []
    with path.open("rb") as file:
        _check_segments(file, path.stat().st_size)
        for group in nptdms.TdmsFile.open(file).groups():
            held = [c for c in group.channels() if len(c) and c.dtype.kind in "fiuM"]
            check_size([sum(map(len, held))])
            for length in dict.fromkeys(map(len, held)):  # a time channel speaks for its equals
                columns = [_tdms_trace(c, group.name) for c in held if len(c) == length]
                traces += separate_time(columns, "sample {}".format)
    return name_by_table(traces)


def _check_segments(file: BinaryIO, size: int) -> None:
    """Each segment starts with 28 bytes that give its length. npTDMS only logs a short one."""
    position = 0
    while position < size:
        file.seek(position)
        lead_in = file.read(28).ljust(28, b"\0")
        position += 28 + int.from_bytes(lead_in[12:20], "big" if lead_in[4] & 0x40 else "little")
        if lead_in[:4] != b"TDSm" or position > size:
            raise RecordingError(f"It is truncated or damaged after byte {file.tell():,}.")
    file.seek(0)


def _tdms_trace(channel: Any, group: str) -> Trace:
    stated, values, second = channel.properties, channel[:], np.timedelta64(1, "s")
    if values.dtype.kind == "M":
        return Trace("time", (values - values[0]) / second, "s")
    trace = Trace(channel.name, values * 1.0, str(stated.get("unit_string", "")), table=group)
    step, unit = stated.get("wf_increment", 1), stated.get("wf_xunit_string") or "s"
    if unit.casefold().endswith("hz"):
        trace.fault = RecordingError(f"{channel.name} is a spectrum. Export the time signal.")
    elif (step, unit) != (1, "s"):  # which means "not set"
        trace.rates = (rate := rate_of_step(step, unit, "the file")._replace(doubt=0),)
        start = stated.get("wf_start_time", _LABVIEW_EPOCH)
        if rate.hz and isinstance(start, np.datetime64):
            offset = stated.get("wf_start_offset", 0) / step / rate.hz
            trace.start_s = (start - _LABVIEW_EPOCH) / second + offset
    return trace


def read_uff(path: Path, stated_hz: float | None) -> list[Trace]:
    """The time responses among the data sets 58 of a universal file."""
    file = import_extra("pyuff", "formats").UFF(str(path))
    if path.read_bytes().rstrip()[-6:] != b"    -1":
        raise RecordingError("It is truncated: its last data set does not end in -1.")
    traces = []
    for number in np.flatnonzero(np.asarray(file.get_set_types()) == 58):
        dataset = file.read_sets(int(number))
        per, unit = (
            dataset[f"{axis}_axis_units_lab"].strip().removeprefix("NONE")
            for axis in ("abscissa", "ordinate")
        )
        # Function 1 is a time response and abscissa 17 is time; lower codes mean "unknown".
        over_time = dataset["func_type"] < 2 and dataset["abscissa_spec_data_type"] in (0, 1, 17)
        if not over_time or per.casefold().endswith("hz") or np.iscomplexobj(dataset["data"]):
            continue
        if len(dataset["data"]) != dataset["num_pts"]:
            raise RecordingError(f"Data set {number + 1} is truncated.")
        trace = Trace(dataset["id1"].strip(), dataset["data"], unit)
        if not dataset["abscissa_spacing"]:  # each sample has its time
            times = Trace("time", dataset["x"], per or "s")
            traces += apply_axes([times], [trace], "sample {}".format)
            continue
        rate = rate_of_step(step := dataset["abscissa_inc"], per or "s", "the file")
        start = rate.hz and dataset["abscissa_min"] / step / rate.hz
        traces.append(replace(trace, rates=(rate,), start_s=start))
    if not traces:
        raise RecordingError("It holds no signal over time, only spectra or other data sets.")
    return traces

"""Formats in which instruments state their own rate: WAV, TDMS and UFF58."""

import logging
import re
from collections.abc import Iterator
from logging.handlers import BufferingHandler
from pathlib import Path

import numpy as np

from skgearfault._validation import import_extra
from skgearfault.io._arrays import check_size
from skgearfault.io._recording import Trace
from skgearfault.io._time_axis import separate_time


def stream_wav(path: Path, block_s: float | None) -> Iterator[list[Trace]]:
    """The channels of a WAV file, full scale being 1, in blocks of at least ``block_s``."""
    import soundfile

    with path.open("rb") as file, soundfile.SoundFile(file) as sound:
        # libsndfile reads a short file without complaint, and mentions it only in its log.
        if sizes := re.search(r"data : (\d+) \(should be (\d+)\)", sound.extra_info):
            promised, present = map(int, sizes.groups())
            if present < promised < 0x7FFFF000:  # larger values mean "unknown length"
                raise ValueError(f"It is truncated: {present} of {promised} bytes of samples.")
        n_blocks = max(1, int(sound.frames / sound.samplerate / block_s)) if block_s else 1
        dtype = "float64" if sound.subtype in ("DOUBLE", "PCM_32") else "float32"
        for length in np.diff(np.linspace(0, sound.frames, n_blocks + 1).astype(int)):
            check_size((int(length), sound.channels))
            block = sound.read(length, dtype, always_2d=True)
            yield [Trace("", values, {"the file": sound.samplerate}) for values in block.T]


def read_tdms(path: Path) -> list[Trace]:
    """The numeric channels of a TDMS file; each group is a table."""
    nptdms = import_extra("nptdms", "formats")
    # npTDMS returns what it can of a damaged file, and says so only in its log.
    complaints, log = BufferingHandler(1000), logging.getLogger("nptdms")
    complaints.setLevel(logging.WARNING)
    log.addHandler(complaints)
    traces = []
    try:
        with nptdms.TdmsFile.open(path) as file:
            for group in file.groups():
                columns = []
                for channel in group.channels():
                    check_size([len(channel)])
                    if len(channel) and channel.dtype.kind in "fiu":
                        step = channel.properties.get("wf_increment", 1)  # 1 is "not set"
                        rates = {} if step == 1 else {"the file": float(f"{1 / step:.12g}")}
                        columns.append(Trace(channel.name, channel[:] * 1.0, rates, group.name))
                traces += separate_time(columns, [""] * len(columns), lambda i: f"sample {i}")
    finally:
        log.removeHandler(complaints)
    if complaints.buffer:
        raise ValueError(f"It is truncated or damaged: {complaints.buffer[0].getMessage()}")
    if len({trace.table for trace in traces}) > 1:
        for trace in traces:
            trace.name = f"{trace.table}.{trace.name}"
    return traces


def read_uff(path: Path) -> list[Trace]:
    """The time responses among the data sets 58 of a universal file."""
    file = import_extra("pyuff", "formats").UFF(str(path))
    if path.read_bytes().rstrip()[-6:] != b"    -1":
        raise ValueError("It is truncated: its last data set does not end in -1.")
    traces = []
    for number in np.flatnonzero(np.asarray(file.get_set_types()) == 58):
        dataset = file.read_sets(int(number))
        if dataset["func_type"] not in (0, 1) or np.iscomplexobj(dataset["data"]):
            continue
        if len(dataset["data"]) != dataset["num_pts"] or not dataset["abscissa_spacing"]:
            raise ValueError(f"Data set {number + 1} is truncated or unevenly spaced.")
        rates = {"the file": float(f"{1 / dataset['abscissa_inc']:.6g}")}
        traces.append(Trace(dataset["id1"].strip(), dataset["data"], rates))
    return traces

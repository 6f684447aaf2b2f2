"""Delimited text as people save it. Each variant must give the clean file's numbers."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skgearfault.exceptions import RateError, RecordingError
from skgearfault.io import read_index, read_recording
from skgearfault.io._read import read_blocks

DATA = np.random.default_rng(0).normal(size=(400, 3)).round(4)
TIME = np.arange(400) / 25_600


def rows(separator=",", data=DATA, style=".4f", lead=None):
    lines = [separator.join(format(value, style) for value in row) for row in data]
    return (
        lines if lead is None else [f"{a}{separator}{b}" for a, b in zip(lead, lines, strict=True)]
    )


def commas(lines):
    return [line.replace(".", ",") for line in lines]


@pytest.fixture
def read(tmp_path):
    def save_and_read(lines, end="\n", **options):
        path = tmp_path / "2004.02.12.10.32.39"
        path.write_bytes(lines if isinstance(lines, bytes) else (end.join(lines) + end).encode())
        return read_recording(path, **options)

    return save_and_read


VARIANTS = {
    "header": ["a,b,c", *rows()],
    "no header": rows(),
    "tabs and a trailing one": [line + "\t" for line in rows("\t")],
    "semicolons and decimal commas": ["a;b;c", *commas(rows(";"))],
    "tabs and decimal commas": commas(rows("\t")),
    "quoted decimal commas": ['"' + line + '"' for line in commas(rows('"|"'))],
    "quoted decimal commas between commas": [
        '"' + line.replace("|", '","') + '"' for line in commas(rows("|"))
    ],
    "runs of spaces": ["# a b c", *rows(" ", style="12.4f")],
    "spaces after commas": ["a, b, c", *rows(", ")],
    "byte-order mark": ["\ufeff" + rows()[0], *rows()[1:]],
    "empty rows": ["", "a,b,c", "", *rows()[:9], "", ",,", "  ", *rows()[9:], ",,", ""],
    "some trailing separators": [line + "," * (k % 3) for k, line in enumerate(rows())],
    "title, instrument and units": [
        "Rig 7, run 12,,",
        "Date,02/01/2027",
        "Gain,1.5,",
        "a,b,c",
        "g,m/s²,V",
        *rows(),
    ],
    "row numbers": [",a,b,c", *rows(lead=range(400))],
    "row numbers from one": rows(lead=range(1, 401)),
    "numbered columns": ["0,1,2", *rows()],
    "label column": ["a,b,c,state", *(line + ",healthy" for line in rows())],
    "empty first column": ["," + line for line in rows()],
    "exponents": rows(style="+.6E"),
    "minus signs": [line.replace("-", "−") for line in rows()],
    "a long preamble": [*(f"Setting {k}\t{k}.5" for k in range(300)), "Data", *rows("\t")],
    "oscilloscope settings": ["Source,CH1,CH2", "Vertical Offset,0,0", *rows()],
    "more of them": ["Model,DPO", "Source,CH1,CH2", "Probe,10,10", "Position,0.5,1.5", *rows()],
    "settings beside the data": [
        f"{['Record Length,400', 'Source,CH1'][k] if k < 2 else ','},{r}"
        for k, r in enumerate(rows())
    ],
    "a footer": ["a,b,c", *rows(), "End of data"],
    "summary rows": ["a,b,c", *rows(), "", "Mean,0.01,0.02", "Total,1.5,2.5"],
    "summary cells": ["a,b,c,,RMS,0.98", rows()[0] + ",,Peak,3.1", *rows()[1:]],
    "a slow column": ["a,b,c,Oil", *(r + ",20.5" * (k % 50 == 9) for k, r in enumerate(rows()))],
    "a wrapping counter": ["a,b,c,seq", *(f"{r},{k % 256}" for k, r in enumerate(rows()))],
    "analyser export": [
        "Title:\trun",
        "Frequency Limit\t2000",
        "Legend\ta\tb\tc",
        "Volts/Unit\t1\t1\t1",
        "Data",
        *rows("\t"),
    ],
}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("lines", VARIANTS.values(), ids=VARIANTS)
def test_variants_give_the_clean_numbers(read, lines, end):
    recording = read(lines, end)
    assert_allclose(recording.data.T, DATA, rtol=1e-15)
    assert recording.fs is None


MICRO = np.round(TIME * 1e6).astype(int) + 995_000
TIMED = {
    "seconds": ["Time (s),a,b,c", *rows(lead=TIME)],
    "unnamed and rounded": rows(lead=(f"{t + 7:.5f}" for t in TIME)),
    "coarser than a sample": ["time,a,b,c", *rows(lead=(f"{t:.4f}" for t in TIME))],
    "milliseconds": ["TIME_MS,a,b,c", *rows(lead=TIME * 1e3)],
    "unit in a units row": ["t;a;b;c", "µs;g;g;g", *commas(rows(";", lead=TIME * 1e6))],
    "unit among spaces": ["Time (ms) a b c", *rows(" ", lead=TIME * 1e3)],
    "after row numbers": ["n,time,a,b,c", *rows(lead=(f"{k},{t}" for k, t in enumerate(TIME)))],
    "iso dates": rows(lead=(f"2027-01-02T09:39:{39 + m / 1e6:09.6f}" for m in MICRO)),
    "other dates": [
        "Stamp;a;b;c",
        *rows(";", lead=(f"02/01/2027 9:39:{39 + m / 1e6:09.6f}" for m in MICRO)),
    ],
    "four clock columns": rows(
        ";", lead=(f"9;39;{39 + m // 10**6};{round(m % 10**6, -1):.5e}" for m in MICRO)
    ),
    "nanoseconds": ["Timestamp[nanosec],a,b,c", *rows(lead=3e14 + TIME * 1e9)],
    "hours": ["Time (h),a,b,c", *rows(lead=TIME / 3600)],
    "a unit in two words": ["Time in milli seconds,a,b,c", *rows(lead=TIME * 1e3)],
    "camel case": ["timeMs,a,b,c", *rows(lead=TIME * 1e3)],
    "time last": ["a,b,c,time_us", *(f"{r},{1e6 * t}" for r, t in zip(rows(), TIME, strict=True))],
    "time by its unit": ["x-axis,1,2,3", "second,Volt,Volt,Volt", *rows(lead=TIME - 0.004)],
    "minutes and seconds": ["time,a,b,c", *rows(lead=(f"39:{39 + t:09.6f}" for t in TIME))],
    "a colon before the fraction": rows(
        lead=(f"9:39:{39 + m // 10**6}:{m % 10**6:06}" for m in MICRO)
    ),
    "a clock with dots": rows(lead=(f"09.39.{39 + m / 1e6:09.6f}" for m in MICRO)),
    "single precision": ["t (s),a,b,c", *rows(lead=(500 + TIME).astype("f4").tolist())],
    "spaced thousands": ["Sample Rate (Hz): 25 600", "a,b,c", *rows()],
    "a rate for each channel": ["Sample rate,25600,25600,25600", "a,b,c", *rows()],
    "a rounded step": ["Sample Interval,0.000039,0.000039", "a,b,c", *rows()],
    "scan rate": ['"Scan Rate: 25600"', "a,b,c", *rows()],
    "a unit in its own cell": [";SampleRate, 25600,Hz, 16 bit", "a,b,c", *rows()],
    "rate in the header": ["Sample rate: 25.6 kHz", "a,b,c", *rows()],
}


@pytest.mark.parametrize("lines", TIMED.values(), ids=TIMED)
def test_time_gives_the_rate_and_is_no_channel(read, lines):
    recording = read(lines)
    assert_allclose(recording.data.T, DATA, rtol=1e-15)
    assert recording.fs == 25_600


def test_time_without_a_unit_that_cannot_be_seconds_gives_no_rate(read):
    recording = read(["time,a,b,c", *rows(lead=TIME * 1e3)])
    assert (recording.fs, len(recording.data)) == (None, 3)


def test_rates_that_disagree_are_refused(read):
    assert read(TIMED["seconds"], fs=25_600.3).fs_source == "--fs"
    with pytest.raises(ValueError, match="12800 Hz by --fs but 25600 Hz by the time column"):
        read(TIMED["seconds"], fs=12_800)


def test_one_column_with_decimal_commas_or_two_of_integers(read):
    assert_allclose(read(commas(rows(data=DATA[:, :1]))).data.T, DATA[:, :1])
    counts = (1000 * DATA[:, :2]).astype(int)
    assert_array_equal(read(rows(data=counts, style="d")).data.T, counts)
    assert_array_equal(read(["a,b", *rows(data=abs(counts), style="d")]).data.T, abs(counts))
    with pytest.raises(ValueError, match="decimal commas or two columns"):
        read(rows(data=abs(counts), style="d"))
    with pytest.raises(ValueError, match="decimals or thousands"):
        read(rows("\t", data=counts, style=",d"))


def test_channels_by_name_number_and_in_another_order(read):
    lines = ["time,Accel X,Accel Y,Tacho", *rows(lead=TIME)]
    assert_allclose(read(lines, channels=["TACH", 0]).data.T, DATA[:, [2, 0]])
    chosen = read(lines, channels=[0, 1]).channels
    assert_allclose(
        read(["accel y,accel x,tacho", *rows()], channels=chosen).data.T, DATA[:, [1, 0]]
    )
    for selector, message in [("accel", "Several"), (3, r"Choose from: 0 \(Accel X\)")]:
        with pytest.raises(ValueError, match=message):
            read(lines, channels=[selector])


@pytest.mark.parametrize("line", [2, 3, 30, 200, 401])
@pytest.mark.parametrize(
    "damage",
    [
        "0.1,oops,0.3",
        "oops,0.2,0.3",
        "0.1,NaN,0.3",
        "0.1,,0.3",
        "inf,0.2,0.3",
        "0.1,0.2",
        "0.1,0.2,0.3,0.4",
        "nan,nan,nan",
        "0.1,0.2\x005,0.3",
        "0.1,1e999,0.3",
    ],
)
def test_a_damaged_row_is_refused_with_its_file_and_line(read, line, damage):
    lines = ["a,b,c", *rows()]
    lines[line - 1] = damage
    with pytest.raises(ValueError, match=rf"32\.39: Line {line}\b"):
        read(lines)


@pytest.mark.parametrize(
    ("cut", "message"),
    [(slice(99, 100), "gap in time at line 100"), (slice(50, 300), "gap in time at line 51")],
)
@pytest.mark.parametrize("name", ["seconds", "unnamed and rounded", "iso dates"])
def test_a_gap_in_time_is_refused(read, name, cut, message):
    lines = list(TIMED[name])
    del lines[cut]
    with pytest.raises(ValueError, match=message):
        read(lines)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n".join(rows()).encode()[:-2], "Line 400 is cut short"),
        ("\n".join(rows(lead=TIME) * 2).encode(), "backwards at line 401"),
        ("\n".join(rows()).encode("utf-16-le"), "UTF-8"),
        (b"", "no table"),
        (b"a,b\n", "no table"),
        (b"1.5," * 2**20, "too long"),
        ((b"1.5," * 400 + b"\n") * 3, "may be a snapshot of its own"),
    ],
    ids=range(7),
)
def test_unusable_files_name_their_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


PIECES = st.sampled_from(
    [*'0123456789,;\t .-e"\n\r:|\0', "nan", "time", "file", "label", "fs", "é"]
)


@settings(max_examples=300)
@given(
    name=st.sampled_from(sorted(VARIANTS)),
    place=st.floats(0, 1),
    junk=st.lists(PIECES, max_size=6),
    cut=st.integers(0, 4),
)
def test_an_edit_within_one_line_never_disturbs_the_others_silently(
    tmp_path_factory, name, place, junk, cut
):
    text, path = "\n".join(VARIANTS[name]) + "\n", tmp_path_factory.getbasetemp() / "fuzz.csv"
    start = int(place * len(text))
    path.write_bytes((text[:start] + "".join(junk) + text[start + cut :]).encode())
    try:
        data = read_recording(path).data.T
    except ValueError as error:
        message = str(error)
    else:
        assert len({*map(tuple, data.round(4))} & {*map(tuple, DATA)}) >= 398
        return
    assert "cannot be read" not in message


INDEXES = [
    "file,label,fs,rpm,load\na.csv,ok,25600,1480.5,1.5\nb.csv,齿轮,25600,,2\nc.csv,ok,25600,990,2\n",
    "\ufeffsep=;\r\nRig 7;;\r\n\r\n File ;LABEL;Fs (Hz);RPM;Load;\r\n"
    "a.csv; ok ;25 600;1480,5;1,5;\r\n;;;;;\r\n"
    "b.csv;齿轮;25600 Hz;;2\r\nc.csv;OK;25.600,0;990;2,0\r\n",
    "label\tfile\tload\tfs\trpm\n"
    'ok\ta.csv\t1.5\t2.56E4\t"1,480.5"\n'
    "齿轮\tb.csv\t2\t25600\nok\tc.csv\t2\t25600\t990",
]


@pytest.mark.parametrize("text", INDEXES, ids=range(3))
def test_index_as_a_spreadsheet_saves_it(tmp_path, text):
    (tmp_path / "index.csv").write_bytes(text.encode())
    table = read_index(tmp_path / "index.csv").fillna(0).to_dict("list")
    assert table == {
        "file": ["a.csv", "b.csv", "c.csv"],
        "label": ["ok", "齿轮", "ok"],
        "fs": [25600] * 3,
        "rpm": [1480.5, 0, 990],
        "load": [1.5, 2, 2],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"file;label;fs\na;ok;25.600", "line 2: fs: .*thousands"),
        (b"file,label,rpm\na,ok,fast", "line 2: rpm: 'fast' is not a number"),
        (b"file,label\na,ok\nb,", "line 3: Its label is empty"),
        (b"file,label\na,worn, badly", "line 2: .*quotes"),
        (b'file,label\na,"ok\nb,ok\n', "opened on line 2 is never closed"),
        (b"Rig 7\nfile,state\na,ok", "columns are: file, state. Choose .* baseline"),
        (b"name,state\na,ok", "'file' and 'label'"),
        ("file,label\na,износ".encode("cp1251"), "UTF-8"),
    ],
)
def test_a_bad_index_names_its_cause(tmp_path, content, message):
    (tmp_path / "index.csv").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_index(tmp_path / "index.csv")


@settings(max_examples=150)
@given(text=st.sampled_from(INDEXES), place=st.integers(0, 120), junk=st.lists(PIECES, max_size=6))
def test_an_edited_index_is_read_or_refused_by_name(tmp_path_factory, text, place, junk):
    path = tmp_path_factory.mktemp("edited") / "index.csv"  # it would speak for folders below it
    path.write_bytes((text[:place] + "".join(junk) + text[place:]).encode())
    try:
        outcome = len(read_index(path)) >= 3
    except ValueError as error:
        outcome = str(error).startswith(str(path))
    assert outcome


@pytest.mark.parametrize("first", ["n/a", "", "#DIV/0!", "about 0.1"])
def test_a_damaged_first_row_does_not_pass_for_a_header(read, first):
    with pytest.raises(ValueError, match="Line 1, column 1"):
        read([f"{first},0.2,0.3", *rows()])


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
def test_thousands_separators_are_never_misread(read, marks):
    lines = rows("\t", data=1000 * DATA, style=",.2f")
    with pytest.raises(ValueError, match=r"Line \d+"):
        read([line.translate(str.maketrans(",.", marks)) for line in lines])


def test_index_with_a_units_row_and_a_note_of_two_lines(tmp_path):
    (tmp_path / "i").write_text(
        'file,label,note,rpm\n,,,1/min\na,ok,"new\noil",900\nb,5" crack,,800\n'
    )
    assert read_index(tmp_path / "i").to_numpy().tolist() == [
        ["a", "ok", "new oil", 900],
        ["b", '5" crack', "", 800],
    ]


def test_a_table_past_the_limit_is_refused_before_it_is_parsed(read, monkeypatch):
    monkeypatch.setattr("skgearfault.io._recording.MAX_VALUES", 900)
    with pytest.raises(ValueError, match="limit is 900"):
        read([*rows(), "never reached"])


def test_one_quoted_column(read):
    assert_allclose(
        read([f'"{line}"' for line in commas(rows(data=DATA[:, :1]))]).data.T, DATA[:, :1]
    )


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_a_unit_survives_the_encoding(read, encoding):
    lines = ["Time (µs),a (m/s²),b,c", *rows(lead=TIME * 1e6), ""]
    recording = read("\r\n".join(lines).encode(encoding))
    assert (recording.fs, recording.units) == (25_600, ("m/s²", "", ""))


@pytest.mark.parametrize(
    "lines",
    [
        ["Time,a,b,c", *rows(lead=46_389.4 + TIME / 86_400)],
        ["Time,a,b,c", *rows(lead=np.arange(400) / 102.4)],
        ["Time (ticks),a,b,c", *rows(lead=TIME * 4)],
        ["Time (0.1 s),a,b,c", *rows(lead=TIME * 10)],
        ["Time (\ufffds),a,b,c", *rows(lead=TIME * 1e6)],
        ["Sample rate: 25,600", "a,b,c", *rows()],
        ["Sample rate: 25.6", "a,b,c", *rows()],
        ["Sample rate: 100 per frame", "a,b,c", *rows()],
        ["Sample rate,5000,2500", "a,b,c", *rows()],
        ["Time_s_x1000,a,b,c", *rows(lead=TIME * 1e3)],
        ["Time (s),a,b,c", *rows(lead=np.arange(400) // 2 / 5000)],
    ],
    ids=range(11),
)
def test_an_unclear_rate_is_asked_for(read, lines):
    recording = read(lines)
    assert (recording.fs, len(recording.data), len(recording.notes)) == (None, 3, 1)
    assert read(lines, fs=102_400).fs == 102_400


def test_a_given_rate_overrules_time_without_a_unit(read):
    lines = ["time,a,b,c", *rows(lead=TIME)]
    assert "25600 Hz is assumed" in read(lines).notes[0]
    assert read(lines, fs=8000).fs == 8000


@pytest.mark.parametrize("header", ["acc,rpm", "acc,Load", "acc,T (°C)", ""])
def test_a_rising_channel_is_not_time(read, header):
    table = np.c_[DATA[:, 0], np.linspace(1500, 1500.1, 400)]
    recording = read([header, *rows(data=table, style=".6f")])
    assert (len(recording.data), recording.fs) == (2, None)


def stamped(seconds, style=".6f"):
    values = np.resize(DATA[:, 0], len(seconds))
    return ["Time (s),a", *(f"{t:{style}},{x}" for t, x in zip(seconds, values, strict=True))]


@pytest.mark.parametrize("fs", [400, 512, 640, 750, 800, 960, 990, 1024, 1280, 1600, 5120])
def test_stamps_rounded_to_near_the_step_are_even(read, fs):
    assert read(stamped(np.arange(4000) / fs, ".3f")).fs == fs


@pytest.mark.parametrize("jitter", [0.1, 0.3, 0.45])
def test_jitter_is_read_but_hides_no_lost_sample(read, jitter):
    rng = np.random.default_rng(0)
    seconds = (np.arange(4000) + rng.uniform(-jitter, jitter, 4000)) / 2000
    assert read(stamped(seconds)).fs == 2000
    with pytest.raises(RateError, match="gap in time at line 1502"):
        read(stamped(np.delete(seconds, [1500, 1501])))


@pytest.mark.parametrize(
    ("every", "stall"), [(8, 7000), (8, 5000), (3, 4000), (50, 6000), (999, 5000)]
)
def test_a_logger_that_stalls_is_refused(read, every, stall):
    seconds = np.cumsum(np.where(np.arange(4000) % every == 1, stall, 2500)) / 1e6
    with pytest.raises(RateError, match="gap"):
        read(stamped(seconds), fs=400)


def test_coarse_stamps_may_grow_coarser_but_hide_no_stall(read):
    count = np.arange(3000)
    assert read(stamped(0.5 + count / 5120, ".4g")).fs == 5120
    with pytest.raises(RateError, match="gap"):
        read(stamped((count // 2 + count // 8 * 5) / 1000))


def test_a_change_of_rate_or_a_lost_count_is_refused(read):
    with pytest.raises(RateError, match="uneven"):
        read(stamped(np.cumsum(np.repeat([100e-6, 125e-6], 2000))))
    with pytest.raises(RateError, match="gap in the count at line 102"):
        read(["seq,a,b,c", *rows(lead=np.delete(np.arange(401), 100) % 256)])


@pytest.mark.parametrize("lead", ["10:00:00.040 -> ", "x=", "X: "])
def test_numbers_within_text_are_not_dropped(read, lead):
    with pytest.raises(RecordingError, match="Line 1, column 1"):
        read([lead + line for line in rows()], fs=1000)


@pytest.mark.parametrize("header", [[], ["acc"]])
@pytest.mark.parametrize("first", ["0.12x7", "#VALUE!", "n/a", "-", "\ufffd0.125", "1.2.3"])
def test_one_column_keeps_its_damaged_first_value(read, header, first):
    with pytest.raises(RecordingError, match=f"Line {1 + len(header)}, column 1"):
        read([*header, first, *rows(data=DATA[:, :1])])


@pytest.mark.parametrize("cell", ["", "NaN", "ERR"])
def test_only_chosen_columns_must_be_whole(read, cell):
    lines = ["a,b,c", *rows()]
    lines[200] = f"{DATA[199, 0]},{cell},{DATA[199, 2]}"
    assert_allclose(read(lines, channels=["a", "c"]).data.T, DATA[:, ::2])
    with pytest.raises(RecordingError, match="Line 201, column 2"):
        read(lines)


def test_long_text_streams_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("skgearfault.io._text.PIECE", 2**15)
    lines, path = stamped(np.arange(200_000) / 5000), tmp_path / "long.csv"
    path.write_text("\n".join([*lines, ",,,", "End of data"]))
    tracemalloc.start()
    sums = [(block.data.sum(), block.fs) for block in read_blocks(path, 0.5)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(sums), {fs for _, fs in sums}) == (80, {5000})
    assert sum(total for total, _ in sums) == pytest.approx(500 * DATA[:, 0].sum())
    assert peak < 200_000 * 8
    for line, damage, message in [(2501, [], "gap"), (5100, [lines[5100] + "x"], "column 2")]:
        path.write_text("\n".join([*lines[:line], *damage, *lines[line + 1 : 9000], ""]))
        with pytest.raises(RecordingError, match=f"(?i)(?=.*{message}).*line {line + 1}"):
            list(read_blocks(path, 0.5))


def test_points_between_thousands_are_not_decimals(read):
    counts = (1000 * DATA).astype(int)
    with pytest.raises(RecordingError, match="decimals or thousands"):
        read([line.replace(",", ".") for line in rows(";", data=counts, style=",d")])


def test_labels_typed_in_slightly_different_ways_are_one(tmp_path):
    labels = ["très usé", "très usé", "Tre\u0300s\xa0use\u0301", "très  usé.", "ｔrès usé"]
    lines = ["file,label", *(f"{k}.wav,{label}" for k, label in enumerate(labels))]
    (tmp_path / "index.csv").write_bytes("\n".join(lines).encode())
    assert set(read_index(tmp_path / "index.csv")["label"]) == {"très usé"}


@pytest.mark.parametrize(
    "header",
    [
        ['"TIMESTAMP","a","b","c"', '"s","g","g","g"', '"","Smp","Smp","Smp"'],
        [";Headers, time (s),a,b,c", "s,g,g,g"],
        ["time（s）,a（g）,b（g）,c（g）"],
    ],
)
def test_names_and_units_stay_with_their_columns(read, header):
    recording = read([*header, *rows(lead=TIME)], channels=[0, "b"])
    assert_allclose(recording.data.T, DATA[:, :2])
    assert (recording.fs, recording.units) == (25_600, ("g", "g"))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["a,b,c", *commas(rows())], "decimal commas"),
        (commas(rows(", ")), "decimal commas"),
        (["time,a,b,c", *rows(lead=TIME)[::-1]], "backwards"),
        (["25600", *rows(data=DATA[:, :1])], "Line 1 .* count or a rate"),
        (["1,0.1257,-0.1321409(66", "3,", "-|;dt 0.3040,0.9471,-0.7037"], "Line"),
    ],
    ids=range(5),
)
def test_a_table_that_is_no_row_of_samples_to_a_line_is_refused(read, lines, message):
    with pytest.raises(RecordingError, match=message):
        read(lines, fs=25_600)

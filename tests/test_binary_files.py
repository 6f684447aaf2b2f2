"""Look-alikes of public data sets' layouts, written here by each format's own library."""

import logging
import zipfile

import h5py
import nptdms
import numpy as np
import openpyxl
import pytest
import pyuff
import soundfile
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from skgearfault import _validation
from skgearfault.exceptions import ChannelError, RateError, RecordingError
from skgearfault.io import _read, _recording, read_recording
from skgearfault.io._read import read_blocks

DATA = np.random.default_rng(0).uniform(-0.9, 0.9, (2, 500))
TIME = np.arange(500) / 50_000


def write_wav(path):
    soundfile.write(path, DATA.T, 50_000, "DOUBLE", format="WAV")


def write_npy(path):
    with path.open("wb") as file:
        np.save(file, np.c_[TIME, DATA.T])


def write_mat(path):
    savemat(
        path,
        {"rig": {"rate": 25, "load": "270", "gs": DATA.T, "sr": np.uint16(50_000)}, "BPFO": 81.1},
        appendmat=False,
    )


def write_mat73(path, fill=None):
    with h5py.File(path, "w", userblock_size=512) as file:
        if fill:
            fill(file)
        else:
            file["rig/test/gs"], file["rig/Fs"] = DATA, [[50_000.0]]
            file["rig/note"] = np.full((80, 1), 97, "u2")
            file["rig/note"].attrs["MATLAB_class"] = np.bytes_("char")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.0 MAT-file".ljust(124) + b"\x00\x02IM")


def write_xlsx(path):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet()
    for row in [["Rig 7"], [], ["Time (s)", "a", "b"], *np.c_[TIME, DATA.T].tolist()]:
        sheet.append(row)
    sheet["D5"], sheet["E3"], sheet["F3"] = 0.9, "RMS", 0.52
    book.save(path)


def write_tdms(path):
    with nptdms.TdmsWriter(path) as writer:
        step = {"wf_increment": 1.9999999999999998e-05, "wf_samples": 100}
        writer.write_segment(
            [nptdms.ChannelObject("run", f"ai{k}", x, step) for k, x in enumerate(DATA)]
        )


def write_uff(path, binary=0, **fields):
    nodes = {"rsp_node": 1, "rsp_dir": 1, "ref_node": 1, "ref_dir": 1, "abscissa_spacing": 1}
    kinds = {f"{axis}_spec_data_type": 0 for axis in ("abscissa", "ordinate", "orddenom")}
    for x in DATA:
        dataset = {
            "type": 58,
            "func_type": 1,
            "binary": binary,
            "data": x,
            "x": TIME,
            **nodes,
            **kinds,
            **fields,
        }
        pyuff.UFF(str(path)).write_sets(dataset, "add")


def write_rf64(path):
    soundfile.write(path, DATA.T, 50_000, "DOUBLE", format="RF64")


def write_npz(path):
    with path.open("wb") as file:
        np.savez_compressed(file, signal=DATA, fs=50_000, note="rig 7", extra=np.array([{}]))


def write_zip(path):
    write_wav(inner := path.with_name("inner"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(inner, "runs/Run_1.wav")
        archive.writestr("__MACOSX/._Run_1.wav", "")


WRITERS = [
    write_rf64,
    write_npz,
    write_zip,
    write_wav,
    write_npy,
    write_mat,
    write_mat73,
    write_xlsx,
    write_tdms,
    write_uff,
]


@pytest.mark.parametrize("write", WRITERS)
def test_each_format_is_known_by_its_content(tmp_path, write):
    write(tmp_path / "run.dat")
    recording = read_recording(tmp_path / "run.dat")
    assert_allclose(recording.data, DATA, atol=1e-10)
    assert recording.fs == 50_000


@pytest.mark.parametrize("share", [0.01, 0.3, 0.7, 0.98])
@pytest.mark.parametrize("write", WRITERS)
def test_a_truncated_file_is_refused_by_name(tmp_path, write, share):
    write(path := tmp_path / "run.dat")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=r"run\.dat: "):
        read_recording(path)


@pytest.mark.parametrize("endian", ["LITTLE", "BIG"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT"])
def test_wav_encodings_share_one_scale_and_stream_in_blocks(tmp_path, subtype, endian):
    soundfile.write(tmp_path / "a.wav", DATA.T, 1000, subtype, endian)
    blocks = [block.data for block in read_blocks(tmp_path / "a.wav", 0.15)]
    assert len(blocks) == 3
    assert_allclose(np.hstack(blocks), DATA, atol=0.01 if subtype == "PCM_U8" else 1e-4)


def test_several_matlab_candidates_are_listed_and_chosen_by_part_of_a_name(tmp_path):
    columns = {
        "X098_DE_time": DATA[0],
        "X099_DE_time": DATA[1],
        "X099_FE_time": DATA[0],
        "X099RPM": 1750,
    }
    savemat(path := tmp_path / "99.mat", columns, oned_as="column")
    for channels in (None, ["DE_time"]):
        with pytest.raises(ValueError, match=r"X098_DE_time.*X099_DE_time"):
            read_recording(path, channels=channels)
    recording = read_recording(path, channels=["X099_DE", "fe"])
    assert_array_equal(recording.data, DATA[::-1])
    assert recording.fs is None


def test_struct_arrays_are_named_by_their_name_field_and_timed_by_their_axis(tmp_path):
    fields = [("Name", object), ("Data", object)]
    axes = np.array([("", np.arange(40) / 4000), ("", TIME)], fields)
    signals = np.array([("force", DATA[1, :40]), ("vibration_1", DATA[0])], fields)
    savemat(tmp_path / "classic.mat", {"N15_M07": {"X": axes, "Y": signals}})

    def fill(file):
        for group, items in (("X", axes), ("Y", signals)):
            for field in ("Name", "Data"):
                values = [
                    np.array([*map(ord, v or " ")], "u2") if field == "Name" else v
                    for v in items[field]
                ]
                stored = [
                    file.create_dataset(f"#refs#/{group}{field}{k}", data=v[:, None])
                    for k, v in enumerate(values)
                ]
                for dataset in stored:
                    dataset.attrs["MATLAB_class"] = np.bytes_(
                        "char" if field == "Name" else "double"
                    )
                file.create_dataset(
                    f"N15_M07/{group}/{field}", data=[[d.ref] for d in stored], dtype=h5py.ref_dtype
                )

    write_mat73(tmp_path / "new.mat", fill)
    for name in ("classic.mat", "new.mat"):
        recording = read_recording(tmp_path / name, channels=["vibration_1"])
        assert_array_equal(recording.data, DATA[:1])
        assert recording.fs == 50_000


def test_nan_and_pickles_are_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.where(np.arange(500) == 9, np.nan, DATA))
    with pytest.raises(ValueError, match="Channel 0 is nan at sample 9"):
        read_recording(tmp_path / "a.npy")
    np.save(tmp_path / "a.npy", np.array([{}]))
    with pytest.raises(ValueError, match=r"a\.npy"):
        read_recording(tmp_path / "a.npy")


def test_endless_nesting_and_huge_arrays_are_refused_without_loading(tmp_path):
    def loop(file):
        file["a/b"] = file.create_group("a")

    write_mat73(tmp_path / "loop.mat", loop)
    write_mat73(
        tmp_path / "huge.mat",
        lambda file: file.create_dataset("x", (10**6, 10**6), "f8", chunks=True),
    )
    for name, message in [("loop.mat", "nest deeper"), ("huge.mat", "limit is 536,870,912")]:
        with pytest.raises(ValueError, match=message):
            read_recording(tmp_path / name)


@pytest.mark.parametrize(
    ("module", "limit", "write"),
    [
        (_read, "MAX_FILE_BYTES", write_wav),
        (_recording, "MAX_VALUES", write_wav),
        (_recording, "MAX_VALUES", write_mat),
        (_validation, "MAX_UNPACKED_BYTES", write_xlsx),
    ],
)
def test_limits_are_enforced(tmp_path, monkeypatch, module, limit, write):
    write(tmp_path / "a")
    monkeypatch.setattr(module, limit, 900)
    with pytest.raises(ValueError, match="limit is"):
        read_recording(tmp_path / "a")


def test_flac_is_read_whole_or_refused(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", np.tile(DATA, 40).T, 48_000, "PCM_24")
    assert_allclose(read_recording(path).data, np.tile(DATA, 40), atol=1e-6)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(RecordingError, match="truncated"):
        read_recording(path)


def test_a_zip_of_several_files_is_refused(tmp_path):
    write_zip(path := tmp_path / "a.zip")
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("Run_2.csv", "1.5")
    with pytest.raises(RecordingError, match="zip of 2 file"):
        read_recording(path)


def test_matlab_speed_is_a_channel_and_unrelated_matrices_do_no_harm(tmp_path):
    signals = {"acc": DATA[0], "rpm": np.linspace(1500, 1500.1, 500)}
    savemat(path := tmp_path / "a.mat", signals)
    assert (len(read_recording(path).data), read_recording(path).fs) == (2, None)
    log = np.c_[np.delete(TIME, 99), DATA[1, 1:]]
    savemat(path, {**signals, "image": np.ones((300, 300)), "log": log, "bad": [np.nan] * 99})
    assert_array_equal(read_recording(path, channels=["acc"]).data, DATA[:1])
    with pytest.raises(RateError, match="gap"):
        read_recording(path, channels=["log"])


@pytest.fixture
def tdms(tmp_path):
    def save(*channels, n_segments=1):
        with nptdms.TdmsWriter(tmp_path / "a.tdms") as writer:
            for _ in range(n_segments):
                writer.write_segment([nptdms.ChannelObject("run", *c) for c in channels])
        return tmp_path / "a.tdms"

    return save


START = np.datetime64("2027-01-02T10:00:00", "us")


def test_tdms_is_read_as_its_properties_say(tdms):
    stated = {"wf_increment": 0.05, "wf_xunit_string": "ms", "unit_string": "m/s#"}
    path = tdms(("a", DATA[0], stated))
    path.write_bytes(path.read_bytes().replace(b"m/s#", b"m/s\xb2"))
    assert read_recording(path).fs == 20_000
    path = tdms(("a", DATA[0], {"wf_increment": 0.0}))
    assert (read_recording(path).fs, read_recording(path, fs=800).fs) == (None, 800)
    with pytest.raises(RecordingError, match="spectrum"):
        read_recording(tdms(("a", DATA[0], {"wf_increment": 0.5, "wf_xunit_string": "Hz"})))


def test_tdms_timestamps_give_the_rate_and_reveal_gaps(tdms):
    stamps = START + np.arange(501) * np.timedelta64(200, "us")
    assert read_recording(tdms(("when", stamps[:500]), ("a", DATA[0]))).fs == 5000
    with pytest.raises(RateError, match="gap in time at sample 99"):
        read_recording(tdms(("when", np.delete(stamps, 99)), ("a", DATA[0])))


@pytest.mark.parametrize("later", [{"wf_start_time": START + 50_000}, {"wf_start_offset": 0.05}])
def test_tdms_channels_that_start_apart_are_not_paired(tdms, later):
    stated = {"wf_increment": 1e-3, "wf_start_time": START}
    path = tdms(("a", DATA[0], stated), ("b", DATA[1], stated | later))
    assert_array_equal(read_recording(path, channels=["b"]).data, DATA[1:])
    with pytest.raises(ChannelError, match="different times"):
        read_recording(path)


@pytest.mark.parametrize("extra", [10, 40, 900])
def test_half_a_tdms_file_is_refused_while_logging_is_off(tdms, extra):
    path = tdms(("a", DATA[0]), n_segments=4)
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.rindex(b"TDSm") + extra])
    logging.disable()
    try:
        with pytest.raises(RecordingError, match="truncated"):
            read_recording(path)
    finally:
        logging.disable(logging.NOTSET)


def test_uff_abscissa_is_converted_or_refused(tmp_path):
    write_uff(tmp_path / "ms.uff", x=TIME * 1e3, abscissa_axis_units_lab="ms")
    assert read_recording(tmp_path / "ms.uff").fs == 50_000
    write_uff(tmp_path / "hz.uff", func_type=1, abscissa_spec_data_type=18)
    with pytest.raises(RecordingError, match="only spectra"):
        read_recording(tmp_path / "hz.uff")


def test_a_rate_variable_that_may_be_kilohertz_is_asked_about(tmp_path):
    savemat(path := tmp_path / "a.mat", {"acc": DATA[0], "fs": 25.6})
    assert (read_recording(path).fs, read_recording(path, fs=25_600).fs) == (None, 25_600)

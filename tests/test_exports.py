"""Files as wireless sensors and databases export them: each gives the samples, or asks."""

import gzip
import json

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat

from skgearfault import workflows
from skgearfault.datasets import list_recordings, load_recording
from skgearfault.exceptions import ChannelError, LimitError, RateError, RecordingError, SpeedError
from skgearfault.io import _read, read_recording

FS, N = 2048, 1024
X = np.random.default_rng(0).normal(size=(3, N)).round(4)
TIME = np.arange(N) / FS
STAMPS = pd.Timestamp("2026-03-01 23:59:59.9") + pd.to_timedelta(TIME, "s")
AXES = dict(zip("xyz", X.tolist(), strict=True))
WIDE = pd.DataFrame({"time_s": TIME} | AXES)
LONG = WIDE.melt("time_s", var_name="sensor").assign(unit="g")


def check(path, units=None, **options):
    found = read_recording(path, **options)
    assert_allclose(found.data, X, atol=1e-6)
    assert found.fs == FS
    assert units is None or found.units == (units,) * 3
    return [channel.name for channel in found.channels]


DOCUMENTS = {
    "matrix": {"sampleRate": FS, "unit": ["g"] * 3, "data": X.T.tolist()},
    "axes": {"fs": FS, "units": "g", "timestamp": "2026-03-01T10:00:00Z"} | AXES,
    "nested": {"meta": {"sample_rate_hz": "2048", "unit": "g"}, "data": AXES},
    "objects": {k: {"odr": FS, "unit": "g", "values": v} for k, v in AXES.items()},
    "listed": {"fs": FS, "data": [{"axis": k, "unit": "g", "data": v} for k, v in AXES.items()]},
    "suffixed": {"fs": FS} | {f"accel_{k}_g": v for k, v in AXES.items()},
    "long": LONG.to_dict("records"),
    "long columns": LONG.to_dict("list"),
}


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_gives_axes_rate_and_unit(tmp_path, name, encoding):
    (path := tmp_path / "a.json").write_text(json.dumps(DOCUMENTS[name], indent=1), encoding)
    check(path, "g")


@pytest.mark.parametrize("orient", ["records", "columns", "split", "values", "lines"])
def test_json_as_pandas_writes_it(tmp_path, orient):
    lines = orient == "lines"
    WIDE.to_json(path := tmp_path / "a.json", orient="records" if lines else orient, lines=lines)
    check(path)


def test_the_order_of_keys_or_numbered_columns_changes_nothing(tmp_path):
    (path := tmp_path / "a.json").write_text(json.dumps(dict(reversed(DOCUMENTS["axes"].items()))))
    check(path)
    samples = write_rows(path := tmp_path / "a.csv", 32, header=True)
    pd.read_csv(path).iloc[:, ::-1].to_csv(path, index=False)
    assert_allclose(read_recording(path, fs=FS).data, [samples])


@pytest.mark.parametrize("damage", [None, "n/a"])
def test_json_names_its_faults(tmp_path, damage):
    (path := tmp_path / "a.json").write_text(json.dumps({"x": [*X[0], damage]}))
    with pytest.raises(RecordingError, match=f"nan at sample {N}"):
        read_recording(path)
    path.write_text(json.dumps(AXES, indent=1)[:-99])
    with pytest.raises(RecordingError, match=r"not valid JSON.*line \d+"):
        read_recording(path)
    path.write_text(json.dumps({"before": AXES["x"], "after": AXES["y"]}))
    with pytest.raises(ChannelError, match="separate signals"):
        read_recording(path)


def test_a_unit_beside_a_scale_is_not_trusted(tmp_path):
    (path := tmp_path / "a.json").write_text(json.dumps(DOCUMENTS["axes"] | {"scale": 0.004}))
    check(path, "")


def test_json_is_listed_as_a_recording_unless_it_only_describes_others(tmp_path):
    (tmp_path / "1.json").write_text(json.dumps(DOCUMENTS["long"]))
    assert list_recordings(tmp_path).file.tolist() == ["1.json"]
    (tmp_path / "1.json").write_text(json.dumps(DOCUMENTS["matrix"]))
    (tmp_path / "settings.json").write_text('{"fs": 2048}')
    (tmp_path / "2.wav").touch()
    assert list_recordings(tmp_path).file.tolist() == ["1.json", "2.wav"]


@pytest.mark.parametrize("layout", ["matrix", "axes", "records"])
def test_hdf5_takes_rate_and_unit_from_attributes(tmp_path, layout):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        group = file.create_group("run")
        group.attrs["Sampling Rate"] = FS
        group["operator"] = "night shift"
        held = {"matrix": {"acc": X.T}, "axes": AXES, "records": {"acc": WIDE.to_records(False)}}
        for name, values in held[layout].items():
            group.create_dataset(name, data=values).attrs["unit"] = np.bytes_("g")
    check(path, "g")


@pytest.mark.parametrize(
    "table",
    [
        WIDE,
        LONG,
        pd.DataFrame(AXES, STAMPS),
        pd.DataFrame({"timestamp": STAMPS.tz_localize("UTC"), "site": "north"} | AXES),
        pd.DataFrame({"time_ns": STAMPS.as_unit("ns").astype("int64")} | AXES),
    ],
)
def test_parquet_is_a_table(tmp_path, table):
    table.to_parquet(path := tmp_path / "a.parquet")
    assert check(path) == list("xyz")


def test_parquet_cells_may_hold_blocks(tmp_path):
    blocks = {k: list(np.reshape(v, (8, -1))) for k, v in AXES.items()}
    pd.DataFrame({"time": STAMPS[:: N // 8]} | blocks).to_parquet(path := tmp_path / "a.parquet")
    check(path, fs=FS)


def test_gzip_is_like_zip(tmp_path, monkeypatch):
    for name, text in {"a.csv": WIDE.to_csv(), "a.json": json.dumps(DOCUMENTS["axes"])}.items():
        (path := tmp_path / f"{name}.gz").write_bytes(gzip.compress(text.encode()))
        check(path)
    monkeypatch.setattr(_read, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(LimitError, match="unpacks past"):
        read_recording(path)


LONG_TABLES = {
    "one after another": LONG,
    "taking turns": LONG.sort_values("time_s", kind="stable"),
    "any name": LONG.rename(columns={"sensor": "_field"}),
    "numbered": LONG.assign(sensor=np.repeat([1, 2, 3], N)),
    "one stamp": LONG.assign(time_s="2026-03-01T10:00:00Z").rename(columns={"sensor": "what"}),
    "no time": LONG.drop(columns="time_s"),
    "axes under any name": LONG.drop(columns="time_s").rename(columns={"sensor": "component"}),
    "numbers under any name": LONG.drop(columns="sensor").assign(device=np.repeat([7, 8, 9], N)),
    "settings beside": LONG.assign(quality=192, site="north"),
}


@pytest.mark.parametrize("name", LONG_TABLES)
@pytest.mark.parametrize("separator", ",;\t")
def test_a_long_table_is_pivoted(tmp_path, name, separator):
    LONG_TABLES[name].to_csv(path := tmp_path / "a.csv", index=False, sep=separator)
    check(path, "g", fs=FS)


def test_a_long_table_is_read_whole_but_one_with_a_remark_in_blocks(tmp_path):
    LONG.rename(columns={"sensor": "what"}).to_csv(path := tmp_path / "a.csv", index=False)
    assert [block.data.shape for block in _read.read_blocks(path, 0.125)] == [(3, N)]
    WIDE[["time_s", "x"]].assign(site="north").to_csv(path, index=False)
    assert [block.data.shape for block in _read.read_blocks(path, 0.125)] == [(1, N // 4)] * 4


def test_a_column_of_states_is_no_key(tmp_path):
    table = WIDE[["time_s", "x"]].assign(state=np.repeat(["idle", "cutting"], N // 2))
    table.to_csv(path := tmp_path / "a.csv", index=False)
    assert_allclose(read_recording(path).data, X[:1])


def test_a_long_table_of_several_snapshots_is_not_glued_together(tmp_path):
    hours = [LONG.assign(time_s=3600 * hour) for hour in range(4)]
    pd.concat(hours).to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(RateError, match="Another snapshot begins at line 3074"):
        read_recording(path, fs=FS)


def write_rows(path, width, period=1.0, unit=1.0, header=False):
    rows = np.resize(X, (12, width))
    stamps = unit * (1.7e9 + period * np.arange(12) * width / FS)
    names = ",".join(["timestamp", *(f"s{k}" for k in range(width))]) if header else ""
    np.savetxt(path, np.c_[stamps, rows], "%.4f", ",", header=names, comments="")
    return rows.ravel()


@pytest.mark.parametrize("options", [{}, {"unit": 1e3}, {"header": True}])
@pytest.mark.parametrize("width", [32, 256, 9000])
def test_rows_that_follow_on_are_joined(tmp_path, width, options):
    samples = write_rows(path := tmp_path / "a.csv", width, **options)
    assert_allclose(read_recording(path, fs=FS).data, [samples])


@pytest.mark.parametrize("width", [64, 1024])
def test_rows_that_may_be_snapshots_are_a_question(tmp_path, width):
    write_rows(path := tmp_path / "a.csv", width, period=1.5)
    with pytest.raises(RecordingError, match=r"snapshot of its own.*do not follow on"):
        read_recording(path, fs=FS)
    with pytest.raises(RateError, match=r"snapshot of its own.*--fs"):
        read_recording(path)


def test_rows_of_blocks_may_belong_to_several_axes(tmp_path):
    rows = X.reshape(12, -1)
    lead = pd.DataFrame({"time_s": np.tile(TIME[::256], 3), "axis": np.repeat(list("xyz"), 4)})
    lead.join(pd.DataFrame(rows).add_prefix("s")).to_csv(tmp_path / "a.csv", index=False)
    lead.assign(samples=list(rows), sample_rate=FS).to_parquet(tmp_path / "a.parquet")
    assert check(tmp_path / "a.csv", fs=FS) == check(tmp_path / "a.parquet") == list("xyz")


def test_a_column_that_repeats_the_rate_is_no_channel(tmp_path):
    pd.DataFrame({"sample_rate": FS} | AXES).to_csv(path := tmp_path / "a.csv", index=False)
    check(path)


def test_very_many_unnamed_columns_without_times_are_a_question(tmp_path):
    np.savetxt(path := tmp_path / "a.csv", np.resize(X, (300, 128)), "%.4f", ",")
    with pytest.raises(ChannelError, match="each row a snapshot"):
        read_recording(path)
    assert read_recording(path, channels=[0, 5]).data.shape == (2, 300)


def test_many_channels_are_no_blocks(tmp_path):
    np.savetxt(path := tmp_path / "a.csv", np.c_[TIME, np.tile(X.T, 8)], "%.9f", ",")
    assert read_recording(path).data.shape == read_recording(path, fs=FS).data.shape == (24, N)


@pytest.mark.parametrize(("name", "scale"), [("tach", 1), ("pulse_times", 1), ("tach", 20_000)])
def test_pulse_times_give_a_changing_speed(tmp_path, name, scale):
    times = np.sqrt(100 + 2 * np.arange(1, 88) / 4) - 10  # two a turn, from 20 Hz up by 2 Hz/s
    times = times if scale == 1 else np.round(scale * times)
    savemat(path := tmp_path / "a.mat", {"gs": np.resize(X, 40_000), name: times, "sr": 20_000})
    speed = load_recording(path, tacho=name, pulses_per_rev=2).prepare().shaft_hz
    assert_allclose(speed, 20 + 2 * np.arange(40_000) / 20_000, rtol=0.01)
    assert load_recording(path).rows == (0,)


def test_pulse_times_in_an_unknown_unit_are_refused(tmp_path):
    savemat(path := tmp_path / "a.mat", {"gs": np.resize(X, 40_000), "tach": np.arange(80) * 25.1})
    with pytest.raises(SpeedError, match="in seconds or samples"):
        load_recording(path, fs=20_000, tacho="tach")


@pytest.mark.parametrize("places", [[700, 1900, 2950], [0, 1500, 1501], [3999]])
def test_corrupt_samples_are_pointed_out_and_change_no_velocity(tmp_path, places):
    t = np.arange(4000) / 4000
    x = 0.33 * np.sin(2 * np.pi * 24.7 * t) + 0.05 * np.resize(X, 4000)
    found = []
    for spike in (x[places], 270):
        x[places] = spike
        pd.DataFrame({"time_s": t, "x [m/s^2]": x}).to_csv(tmp_path / "a.csv", index=False)
        found.append(workflows.inspect(tmp_path / "a.csv"))
    clean, corrupt = found
    assert corrupt.status == ["ok"]
    assert corrupt.velocity_rms_mm_s == pytest.approx(clean.velocity_rms_mm_s, rel=0.01)
    assert f"{len(places)} isolated spike" in " ".join(corrupt.notes)
    assert "spike" not in " ".join(clean.notes)


def test_ringing_impacts_and_regular_pulses_are_no_glitches(tmp_path):
    impact, pulses = np.resize(X, (2, 8000))
    impact[3000:3040] += 90 * np.cos(2 * np.arange(40)) * 0.8 ** np.arange(40)
    pulses[500::1500] = 300
    np.save(path := tmp_path / "a.npy", [impact, pulses])
    assert_allclose(load_recording(path).recording.data, [impact, pulses])


def test_a_log_of_levels_is_no_waveform(tmp_path):
    times = pd.date_range("2026-03-01", periods=N, freq="15min")
    pd.DataFrame({"time": times, "rms (mm/s)": 2 + X[0] / 9}).to_csv(
        tmp_path / "a.csv", index=False
    )
    with pytest.raises(RecordingError, match=r"no waveform.*900 s apart"):
        read_recording(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("name", "unit"),
    [("accel_x_g", "g"), ("vel_mm_s", "mm/s"), ("ax_ms2", "m/s^2"), ("point_g", ""), ("a_x", "")],
)
def test_a_unit_may_end_a_name(tmp_path, name, unit):
    pd.DataFrame({name: X[0]}).to_csv(path := tmp_path / "a.csv", index=False)
    assert read_recording(path).units == (unit,)


def test_a_rate_is_found_among_other_settings(tmp_path):
    header = "# Settings: range = 4 g, data_rate = 2048.0 Hz, filter = 488 Hz\nx,y,z"
    np.savetxt(path := tmp_path / "a.csv", X.T, "%.4f", ",", header=header, comments="")
    check(path)

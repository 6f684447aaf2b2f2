"""Opening one recording as earlier ones were read, and listing a folder without labels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skgearfault.datasets import (
    Wiring,
    list_recordings,
    load_folder,
    load_recording,
    open_recording,
)
from skgearfault.datasets._files._listing import find_recordings
from skgearfault.exceptions import ChannelError, DataSetError, RateError, SpeedError

X = np.random.default_rng(0).normal(size=(12, 4000)).round(4)
PULSES = 5.0 * (np.arange(4000) % 160 < 40)


def save(path, *columns, header=""):
    path.parent.mkdir(exist_ok=True)
    np.savetxt(path, np.transpose(columns), "%.10g", ",", header=header, comments="")
    return path


def test_an_index_without_labels_gives_rate_speed_and_conditions(tmp_path):
    path = save(tmp_path / "a.csv", X[0])
    (tmp_path / "index.csv").write_text("file,fs,rpm,load\na.csv,8000,1500,high\nb.csv,8000,0,\n")
    (block,) = open_recording(path, Wiring([0], fs=4000), target_fs=4000)
    assert (block.raw_fs, block.vibration.shape, block.shaft_hz[0]) == (8000, (1, 2000), 25)
    assert block.conditions["load"] == "high"
    assert_allclose(block.raw_windows(500)[3, 0], X[0, 3000:])
    with pytest.raises(RateError, match=r"a\.csv: Its rate of 8000 Hz lacks"):
        next(open_recording(path, Wiring([0]), target_fs=16_000))
    with pytest.raises(SpeedError, match="stopped"):
        load_recording(save(tmp_path / "b.csv", X[1]))


def test_a_broken_index_is_not_ignored_but_a_foreign_one_is(tmp_path):
    path = save(tmp_path / "a.csv", X[0])
    (tmp_path / "index.csv").write_text("part,price\ngear,12\n")
    assert load_recording(path).recording.fs is None
    (tmp_path / "index.csv").write_text("file,fs\na.csv,fast\n")
    with pytest.raises(ValueError, match="line 2: fs"):
        load_recording(path)


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("names", [["", "", ""], ["a", "b", "tacho"]])
def test_a_stated_speed_stands_in_for_a_missing_tachometer(tmp_path, names, place):
    order = np.insert([0, 1], place, 2)
    columns, header = np.array([*X[:2], PULSES])[order], ",".join(np.array(names)[order])
    full = save(tmp_path / "a.csv", *columns, header=header)
    wiring = load_recording(full, tacho=place, pulses_per_rev=2).wiring
    bare = save(tmp_path / "b.csv", *X[:2], header=",".join(names[:2]))
    for path, rpm, hz in [(full, None, 25), (full, 1200, 20), (bare, 1200, 20)]:
        (block,) = open_recording(path, wiring, target_fs=8000, fs=8000, rpm=rpm)
        assert_allclose(block.vibration, X[:2])
        assert_allclose(block.shaft_hz, hz, rtol=1e-3)
    with pytest.raises(ChannelError, match="unclear"):
        next(open_recording(bare, wiring, target_fs=8000, fs=8000))


def test_a_file_that_lacks_a_sensor_does_not_pass_its_tachometer_for_one(tmp_path):
    wiring = load_recording(save(tmp_path / "a.csv", *X[:2], PULSES), tacho=2).wiring
    with pytest.raises(ChannelError, match="tachometer"):
        load_recording(save(tmp_path / "b.csv", X[0], PULSES), wiring, rpm=1500)


def test_units_are_converted_or_refused(tmp_path):
    wiring = load_recording(save(tmp_path / "a.csv", X[0], header="acc (g)")).wiring
    path = save(tmp_path / "b.csv", 9.80665 * X[0], header="acc [m/s^2]")
    block = load_recording(path, wiring, fs=8000).prepare()
    assert_allclose(block.vibration[0], X[0])
    assert "It was converted from m/s^2 to g." in block.notes
    with pytest.raises(ChannelError, match="velocity in mm/s"):
        load_recording(save(path, X[0], header="acc (mm/s)"), wiring, fs=8000).prepare()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("seq", np.arange(4000) % 256),
        ("packet", 4 * np.arange(4000) % 1024),
        ("Temperature", 40 + X[11]),
        ("temp_c", 40 + X[11]),
        ("Oil (°C)", 40 + X[11]),
        ("delta_time_us", 125 + X[11]),
        ("dt (ms)", 0.125 + 0.01 * X[11]),
        ("odometer", np.cumsum(abs(X[11]))),
    ],
)
def test_other_quantities_are_left_out_and_said(tmp_path, name, values):
    for k in range(2):
        save(tmp_path / f"{k}/run.csv", X[k], values, header=f"acc_counts,{name}")
    data = load_folder(tmp_path, fs=8000)
    assert data.X.shape[1] == 1
    assert any(name in note and "left out" in note for note in data.notes)


def test_a_clipped_class_is_refused_and_a_stray_clipped_file_left_out(tmp_path):
    for k in range(10):
        save(tmp_path / f"{k % 2}/{k}.csv", np.clip(X[k], -1, 1) if k == 1 else X[k])
    data = load_folder(tmp_path, fs=8000)
    assert len(set(data.groups)) == 9
    assert "1.csv: Channel 0 is clipped, so the file is left out." in " ".join(data.notes)
    save(tmp_path / "1/3.csv", np.clip(X[3], -1, 1))
    with pytest.raises(ChannelError, match="2 of the 5 recordings"):
        load_folder(tmp_path, fs=8000)


def test_any_column_is_the_target_and_snapshots_need_none(tmp_path):
    for k in range(3):
        save(tmp_path / f"{k}.csv", X[k, :2560])
    (tmp_path / "machine.toml").touch()
    assert load_folder(tmp_path, fs=25_600, target=None).X.shape == (3, 1, 2560)
    assert find_recordings(tmp_path) == [str(tmp_path / f"{k}.csv") for k in range(3)]
    (tmp_path / "index.csv").write_text("file,Size\n0.csv,7\n1.csv,14\n")
    assert load_folder(tmp_path, fs=25_600, target="size", window=2560).y.tolist() == ["7", "14"]


def listing(folder, names, times=None):
    names = names or [f"{k}.wav" for k in range(len(times))]
    for name in names:
        (folder / name).touch()
    if times:
        pd.DataFrame({"file": names, "time": times}).to_csv(folder / "index.csv", index=False)
    return list_recordings(folder, by_time=True)


@pytest.mark.parametrize(
    ("names", "first"),
    [
        (["2004.02.12.10.32.39", "2004.02.13.09.00.00"], pd.Timestamp("2004-02-12 10:32:39")),
        (["b_20240201T1300.wav", "a_20240202T0900.wav"], pd.Timestamp("2024-02-01 13:00")),
        (["25.01.2024.csv", "03.02.2024.csv"], pd.Timestamp("2024-01-25")),
        (["12-25-2023 08.30.csv", "01-03-2024 08.30.csv"], pd.Timestamp("2023-12-25 08:30")),
        (["b1_9.csv", "b1_10.csv", "b1_100.csv"], 9),
        (["1500rpm_1.wav", "1480rpm_2.wav"], 1),
        (["rpm2001_000.wav", "rpm1999_001.wav"], 0),
        (["week52_2023.wav", "week01_2024.wav", "week02_2024.wav"], 0),
        (["11-2023.wav", "12-2023.wav", "01-2024.wav"], 0),
        (["run1_1.wav", "run1_2.wav", "run2_1.wav"], 0),
        (["1.25h.wav", "1.5h.wav", "2h.wav"], 1.25),
        (["r_231230_0905.wav", "r_240102_0030.wav"], 0),
        (["2024-01-02_0001.wav", "2024-01-02_0099.wav"], pd.Timestamp("2024-01-02")),
        (["2024-01-02_1500rpm.wav", "2024-01-03_1400rpm.wav"], pd.Timestamp("2024-01-02")),
    ],
)
def test_names_give_the_order_in_time(tmp_path, names, first):
    table = listing(tmp_path, names)
    assert (table["file"].tolist(), table["time"][0]) == (names, first)


@pytest.mark.parametrize(
    "times",
    [
        ["2024-02-01 13:00", "2024-01-25"],
        ["2024-02-01T13:00+01:00", "2024-02-01T13:30+02:00"],
        ["01.02.2024 13:00", "25.01.2024 08:00"],
        ["2/1/2024 1:00 PM", "1/25/2024 8:00 AM"],
        ["25/03/2024 01:00 p. m.", "25/03/2024 11:00 a. m."],
        ["25/03/2024 01:00\xa0p.\xa0m.", "25/03/2024 12:10\xa0a.\xa0m."],
        ["2024/3/25 下午 01:00:00", "2024/3/25 上午 11:00:00"],
        ["2024-03-25 오후 1:00", "2024-03-25 오전 11:00"],
        ["1 Feb 2024", "25 Jan 2024"],
        [100, 9.5],
        [2.25, 1.5],
        ["2 h", "90 min"],
        ["100:00:00", "30:00:00"],
    ],
)
def test_the_index_gives_the_order_in_time(tmp_path, times):
    assert listing(tmp_path, None, times)["file"].tolist() == ["1.wav", "0.wav"]


@pytest.mark.parametrize(
    ("names", "times", "message"),
    [
        (["01-02-2024.csv", "02-01-2024.csv"], None, "the day may come first"),
        (["01-02-24.csv", "02-01-24.csv"], None, "unclear"),
        (["before.csv", "after.csv"], None, "came first"),
        (None, ["01/02/2024", "02/01/2024"], "the day may come first"),
        (["r_02012024.wav", "r_01022024.wav"], None, "the day may come first"),
        (["r_301223.wav", "r_020124.wav"], None, "unclear"),
        (["r_11-01.wav", "r_01-02.wav"], None, "unclear"),
        (["25.01.2024.wav", "01.26.2024.wav"], None, "unclear"),
        (["1500rpm.wav", "1400rpm.wav"], None, "came first"),
        (None, ["Tue 02/01/2024", "Thu 01/02/2024"], "the day may come first"),
        (None, ["25.01.24", "26.01.24"], "or the year"),
        (None, ["Dec 30 09:05", "Jan 2 09:05"], "no date"),
        (["0201.wav", "1101.wav", "0102.wav"], None, "unclear"),
        (None, ["02.01", "11.01", "01.02"], "unclear"),
        (None, ["11.2023", "01.2024"], "unclear"),
        (None, ["900", "1,200"], "no date"),
        (None, ["301223", "020124"], "unclear"),
        (None, ["23:30", "00:10"], "past midnight"),
        (None, ["2024-01-02 10:00 CET", "2024-01-02 09:30 UTC"], "zones"),
        (None, ["2024-01-02 10:00+02:00", "2024-01-02 09:30"], "has a time zone"),
        (None, ["25.03.2024 01:00 nachm.", "25.03.2024 11:00 vorm."], "half of the day"),
        (None, ["12-2023", "01-2024"], "no date"),
        (["t41_0.wav", "t38_1.wav", "t40_2.wav"], None, "different orders"),
        (None, ["2024-02-01", "soon"], "'soon' is no date"),
        (None, ["2024-02-01", ""], "line 3: Its time is empty"),
    ],
)
def test_an_unclear_order_is_refused(tmp_path, names, times, message):
    with pytest.raises(DataSetError, match=message):
        listing(tmp_path, names, times)


MOMENTS = pd.to_datetime(["2023-12-30 13:05", "2024-01-02 00:30", "2024-01-02 12:30"]).tolist()
MOMENTS += pd.to_datetime(["2024-01-02 13:00", "2024-02-01 08:00"]).tolist()


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H-%M",
        "%Y-%m-%d_%I-%M-%S_%p",
        "%Y-%m-%d at %H.%M.%S",
        "%Y年%m月%d日%H时%M分",
        "%d%m%Y%H%M",
        "%m%d%Y_%H%M",
        "%d_%m_%Y_%H%M",
        "%d%b%Y_%H%M",
        "%a %d.%m.%Y %Hh%M",
        "%H.%M %d. %m. %Y",
    ],
)
def test_any_spelling_of_a_date_gives_the_true_time(tmp_path, form):
    cells = [moment.strftime(form) for moment in MOMENTS]
    assert listing(tmp_path, [f"r_{cell}.wav" for cell in cells], None)["time"].tolist() == MOMENTS
    assert listing(tmp_path, None, cells)["time"].tolist() == MOMENTS


@pytest.mark.parametrize("form", ["%y-%m-%d %H:%M", "%d/%m/%y %H:%M", "%a %b %d %H:%M:%S %Y"])
def test_the_year_is_found_wherever_the_index_has_it(tmp_path, form):
    assert listing(tmp_path, None, [m.strftime(form) for m in MOMENTS])["time"].tolist() == MOMENTS


@pytest.mark.parametrize(
    "forms",
    [
        {"Timestamp": "%Y-%m-%d %H:%M"},
        {"Timestamp UTC": "%Y-%m-%d %H:%M"},
        {"Measured": "%d.%m.%Y %H:%M", "day": "%Y-%m-%d"},
        {"Time": "%H:%M", "Date": "%d.%m.%Y"},
        {"date": "%Y%m%d"},
    ],
)
def test_time_may_have_another_name_or_two_columns(tmp_path, forms):
    names = listing(tmp_path, [f"{k}.wav" for k in range(len(MOMENTS))], None)["file"]
    names = names if "date" in forms else names[::-1]
    columns = {name: [m.strftime(form) for m in MOMENTS] for name, form in forms.items()}
    pd.DataFrame({"file": [*names], **columns})[::-1].to_csv(tmp_path / "index.csv", index=False)
    assert list_recordings(tmp_path, by_time=True)["file"].tolist() == [*names]


def test_a_count_that_runs_down_is_no_vibration(tmp_path):
    path = save(tmp_path / "a.csv", X[0], np.arange(4000)[::-1], header="acc,time left (s)")
    assert load_recording(path).rows == (0,)


@pytest.mark.parametrize(
    ("unit", "per_g"),
    [("m/s/s", 9.80665), ("m s⁻²", 9.80665), ("in/s²", 386.0886), ("cm/s^2", 980.665), ("µg", 1e6)],
)
def test_a_channel_is_found_and_converted_whatever_its_unit_and_place(tmp_path, unit, per_g):
    first = load_recording(save(tmp_path / "a.csv", X[0], X[1], header="In (g),Out (g)"))
    path = tmp_path / "b.csv"
    table = pd.DataFrame({f"OUT [{unit}]": per_g * X[1], f"IN [{unit}]": per_g * X[0]})
    table.to_csv(path, index=False)
    assert_allclose(load_recording(path, first.wiring, fs=8000).prepare().vibration, X[:2], 1e-6)


def test_another_name_is_told_and_another_quantity_refused(tmp_path):
    wiring = load_recording(save(tmp_path / "a.csv", X[0], header="Input (g)")).wiring
    renamed = load_recording(save(tmp_path / "b.csv", X[1], header="Output (g)"), wiring)
    assert "No channel is named 'Input (g)'" in renamed.notes[0]
    with pytest.raises(ChannelError, match="displacement in um"):
        load_recording(
            save(tmp_path / "c.csv", X[1], header="Input (um)"), wiring, fs=800
        ).prepare()

"""The workflows `baseline` and `trend`, from files to an alarm."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skgearfault.datasets import Fault, simulate, simulate_life
from skgearfault.exceptions import DataSetError, OutputError, SpeedError
from skgearfault.workflows import baseline, diagnose, trend

TEETH, FS = "19:47", 20_000


def write(folder, signals, **columns):
    folder.mkdir()
    names = [f"snap{k}.npy" for k in range(len(signals))]
    for name, x in zip(names, signals, strict=True):
        np.save(folder / name, x.T)
    if columns:
        pd.DataFrame({"file": names, "fs": FS, **columns}).to_csv(folder / "index.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def life():
    options = {"n_snapshots": 26, "onset": 0.7, "n_channels": 2, "duration_s": 2, "random_state": 0}
    return [run.vibration for run in simulate_life(TEETH, [Fault("broken", 1)], **options)]


@pytest.fixture(scope="module")
def model(life, tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("watch") / "healthy", life[:8], rpm=1500, load=50)
    baseline(folder, folder.parent / "model.skops", machine=TEETH)
    return folder.parent / "model.skops"


def test_a_life_gives_onset_and_part_in_the_order_of_the_index(model, life, tmp_path):
    times = pd.date_range("2030-01-01", periods=18, freq="h")
    found = trend(model, write(tmp_path / "all", life[:7:-1], rpm=1500, time=times[::-1]))
    rows = json.loads(json.dumps(found.as_rows()))
    assert [row["time"] for row in rows] == [time.isoformat() for time in times]
    assert not any(row["alarm"] for row in rows[:10])
    assert found.in_alarm
    assert times[9].isoformat() <= found.onset.time < times[-1].isoformat()
    assert (found.part, found.fault) == ("stage 1 driven gear", "tooth")


def test_the_shells_order_never_settles_unclear_dates(model, life, tmp_path):
    files = [tmp_path / f"{date}.2026.npy" for date in ("01.03", "02.01", "03.02")]
    for file, x in zip(files, life, strict=False):
        np.save(file, x)
    with pytest.raises(ValueError, match="day may come first"):
        trend(model, files, fs=FS, rpm=1500)
    chosen = [str(files[k]) for k in (1, 2, 0)]
    assert [point.file for point in trend(model, chosen, fs=FS, rpm=1500).points] == chosen


def test_awkward_snapshots_in_the_order_of_their_names(model, life, tmp_path):
    hiss = 1e-3 * np.random.default_rng(0).normal(size=life[0].shape)
    signals = life[8:18] + life[:2]
    signals[1], signals[3], signals[4] = 10 * signals[1], hiss, 0 * hiss
    signals[5], signals[6] = signals[5] * [[1], [0]], 0.5 * signals[6]
    signals[11] = (30 * signals[11]).clip(-8, 8)
    folder = write(tmp_path / "all", signals)
    (folder / "snap8.npy").write_bytes(b"not a recording")
    points = trend(model, sorted(folder.iterdir()), fs=FS, rpm=1500).points  # 1, 10, 11, 2
    assert [point.time for point in points] == list(range(12))
    states = {k: point.state for k, point in enumerate(points) if point.state != "normal"}
    assert states == {
        1: "alarm",
        3: "stopped",
        4: "no_signal",
        5: "no_signal",
        6: "quieter",
        8: "error",
        11: "clipped",
    }
    assert [point.alarm for point in points] == [False, True] + [False] * 9 + [True]
    assert points[11].change > 1


def test_a_new_load_is_no_alarm_and_can_be_added(model, life, tmp_path):
    louder = [3 * x for x in life[8:12] + life[:3]]
    folder = write(tmp_path / "heavy", louder[:4], rpm=1500, load=100)
    points = trend(model, folder).points
    assert {(point.state, point.alarm) for point in points} == {("outside", False)}
    assert "load" in points[0].message
    path = shutil.copy(model, tmp_path)
    more = write(tmp_path / "more", louder[4:], rpm=1500, load=100)
    assert baseline(more, path, add_to=path, overwrite=True).baseline.n_recordings == 11
    assert [verdict.verdict for verdict in diagnose(path, folder)] == ["healthy"] * 4


def test_a_speed_of_zero_in_the_index_is_a_stop(model, life, tmp_path):
    found = trend(model, write(tmp_path / "all", life[8:11], rpm=[1500, 0, 1500]))
    assert [point.state for point in found.points] == ["normal", "stopped", "normal"]


def test_short_snapshots_are_one_window_each(life, tmp_path):
    assert (
        baseline(write(tmp_path / "short", [x[:, :2560] for x in life[:4]]), fs=FS).window == 2560
    )


def test_a_broken_tooth_among_healthy_recordings_is_not_learned(tmp_path):
    options = {"duration_s": 2, "calibrated": True}
    sound, broken = (
        [simulate(TEETH, faults, random_state=k, **options).vibration for k in seeds]
        for faults, seeds in [([], range(7)), ([Fault("broken", 1, 0.7)], range(7, 10))]
    )
    model = baseline(write(tmp_path / "one", sound + broken[:1], rpm=1500), machine=TEETH)
    assert [Path(name).name for name in model.baseline.odd] == ["snap7.npy"]
    folder = write(tmp_path / "all", broken, rpm=1500)
    assert {verdict.verdict for verdict in diagnose(model, folder)} == {"changed"}
    with pytest.raises(DataSetError, match=r"damage of the stage 1 driven gear.*--insist"):
        baseline(folder, machine=TEETH)
    with pytest.raises(DataSetError, match=r"damage or a change in snap0.npy and 2 more.*--insist"):
        baseline(folder, add_to=model)
    assert baseline(folder, add_to=model, insist=True).baseline.n_recordings == 10
    notes = baseline(folder, machine=TEETH, insist=True).baseline.notes
    assert "already show the lines of the stage 1 driven gear (tooth)" in notes[0]


def test_what_a_baseline_refuses(life, tmp_path):
    with pytest.raises(DataSetError, match="3 recordings or more"):
        baseline(write(tmp_path / "two", life[:2]), fs=FS)
    with pytest.raises(DataSetError, match="labelled good, worn"):
        baseline(write(tmp_path / "mixed", life[:3], label=["good", "good", "worn"]))
    folder = write(tmp_path / "three", life[:3])
    with pytest.raises(SpeedError, match="--rpm"):
        baseline(folder, fs=FS, machine=TEETH)
    with pytest.raises(OutputError):
        baseline(folder, folder / "snap0.npy", fs=FS, overwrite=True)


def test_real_outer_race_is_found_early_on_its_own_sensor(real_data, tmp_path):
    index = pd.read_csv(real_data / "ims" / "index.csv")
    index["file"] = [str(real_data / "ims" / name) for name in index["file"]]
    healthy = index[index["snapshot"] < 245][::3]
    (tmp_path / "healthy").mkdir()
    for file in healthy["file"]:
        shutil.copy(file, tmp_path / "healthy")
    model = baseline(tmp_path / "healthy", rpm=2000, machine=real_data / "ims" / "machine.toml")
    later = index[index["snapshot"].between(480, 580) | (index["snapshot"] > 981)]
    found = trend(model, later["file"])
    assert 520 < later.set_index("file")["snapshot"][found.onset.file] <= 545
    assert (found.sensor, found.fault) == (0, "outer race")
    assert [point.state for point in found.points[-2:]] == ["stopped", "stopped"]

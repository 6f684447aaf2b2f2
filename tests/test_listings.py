"""A listing drops no file, guesses no order of time, and gives each sensor its own name."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest

from skgearfault import signal, workflows
from skgearfault.datasets import Fault, load_folder, load_recording, simulate
from skgearfault.datasets._files._duplicates import find_duplicate
from skgearfault.datasets._files._history import list_history
from skgearfault.datasets._sensors import arrange_sensors
from skgearfault.diagnosis._reference import calibrate, excess
from skgearfault.diagnosis._speeds import OUTSIDE, range_novelty, speed_novelty
from skgearfault.exceptions import DataSetError
from skgearfault.io import read_index
from skgearfault.kinematics import Bearing, Machine, MountedBearing, Sensor

BEARING = Bearing(9, 7.94, 39.04)


def folder(path, n_files, n_listed=None, **columns):
    path.mkdir()
    for k in range(n_files):
        np.save(
            path / f"{k}.npy", np.random.default_rng([k, *path.name.encode()]).normal(size=4096)
        )
    if columns:
        files = [f"{k}.npy" for k in range(n_listed or n_files)]
        pd.DataFrame({"file": files, **columns}).to_csv(path / "index.csv", index=False)
    return path


def order(*given):
    return [
        "/".join(snapshot.path.replace("\\", "/").split("/")[-2:])
        for snapshot in list_history(given)
    ]


@pytest.mark.parametrize(
    ("early", "late"),
    [(["2024-01-01", "2024-01-02"], ["2024-02-01", "2024-02-02"]), ([10, 20], [30, 40])],
)
def test_folders_and_their_files_follow_their_times(tmp_path, early, late):
    feb, jan = folder(tmp_path / "feb", 2, time=late), folder(tmp_path / "jan", 2, time=early)
    expected = ["jan/0.npy", "jan/1.npy", "feb/0.npy", "feb/1.npy"]
    assert order(feb, jan) == expected
    assert order(feb / "1.npy", jan, feb / "0.npy") == expected


def test_folders_without_times_follow_their_numbers_or_else_the_user(tmp_path):
    run10, run2, after, before = (
        folder(tmp_path / name, 2) for name in ("run10", "run2", "after", "before")
    )
    assert order(run10, run2)[::2] == ["run2/0.npy", "run10/0.npy"]
    assert order(before, after)[::2] == ["before/0.npy", "after/0.npy"]
    with pytest.warns(UserWarning, match="in the order given"):
        assert order(after, before)[::2] == ["after/0.npy", "before/0.npy"]


def test_several_machines_are_no_trend_but_several_units_of_measure_are(tmp_path):
    times = ["2024-01-01", "2024-01-02"]
    with pytest.raises(DataSetError, match="several machines: pump 1, pump 2"):
        order(folder(tmp_path / "a", 2, time=times, **{"Asset ID": ["pump 1", "pump 2"]}))
    assert len(order(folder(tmp_path / "b", 2, time=times, unit=["g", "m/s2"]))) == 2


def test_two_series_with_the_same_times_are_no_trend(tmp_path):
    days = ["2024-01-01", "2024-01-02"]
    with pytest.raises(DataSetError, match="same times"):
        order(folder(tmp_path / "a", 2, time=days), folder(tmp_path / "b", 2, time=days))
    named = folder(tmp_path / "c", 0)
    for pump, day in product("12", days):
        (named / f"pump{pump}_{day}.npy").touch()
    with pytest.raises(DataSetError, match=r"pump1_\* and .*pump2_\* have the same times"):
        order(named)


def test_an_index_above_speaks_for_its_folders(tmp_path):
    a, b = folder(tmp_path / "a", 2), folder(tmp_path / "b", 1)
    (tmp_path / "index.csv").write_text("file,time\na/0.npy,30\na/1.npy,20\nb/0.npy,10")
    assert order(a, b / "0.npy") == ["b/0.npy", "a/1.npy", "a/0.npy"]


def test_a_folder_may_be_named_for_its_day_but_a_note_is_no_time(tmp_path):
    days = [folder(tmp_path / day, 1) / "0.npy" for day in ("25.01.2024", "03.02.2024")]
    assert [snapshot.row["time"].day for snapshot in list_history(days[::-1])] == [25, 3]
    noted = folder(tmp_path / "n", 2, note=["oil due 2024-03-01", "fitted 2023-01-01"])
    assert order(noted) == ["n/0.npy", "n/1.npy"]


def test_a_file_that_the_index_lacks_is_never_passed_over(tmp_path):
    days = [f"2024-01-0{day}" for day in range(1, 5)]
    dated = folder(tmp_path / "dated", 5, 4, fs=8000, time=days)
    (dated / "log.txt").write_text("oil changed")
    model = workflows.baseline(dated)
    assert "1 file(s) such as 4.npy are not listed" in " ".join(model.baseline.notes)
    assert [v.status for v in workflows.diagnose(model, dated)] == ["ok"] * 5
    for given in (dated, sorted(dated.glob("*.npy"))):
        *listed, last = workflows.trend(model, given).points
        assert (len(listed), last.state, "not listed" in last.message) == (4, "error", True)
    numbered = folder(tmp_path / "numbered", 5, 4, fs=8000)
    assert [point.time for point in workflows.trend(model, numbered).points] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["379.732", "37.373"], [379.732, 37.373]), (["1.480", "29.5"], [1.48, 29.5])],
)
def test_a_column_shows_that_its_mark_is_decimal(tmp_path, cells, expected):
    index = folder(tmp_path / "a", 2, rpm=cells) / "index.csv"
    assert read_index(index, ["file"])["rpm"].tolist() == expected
    index = folder(tmp_path / "b", 2, rpm=["1.480", "990"]) / "index.csv"
    with pytest.raises(ValueError, match=r"line 2: rpm: .*thousands"):
        read_index(index, ["file"])


def test_snapshots_of_one_tone_are_no_copies_but_a_copy_of_one_is():
    rng, t = np.random.default_rng(0), np.arange(200) / 200
    tones = [np.sin(2 * np.pi * 79.7 * t + phase) for phase in rng.uniform(0, 7, 30)]
    snapshots = list(tones + 0.02 * rng.normal(size=(30, 200)))
    assert find_duplicate(snapshots) is None
    assert find_duplicate([*snapshots, (3 * snapshots[7]).round(3)]) == (7, 30)


@pytest.mark.parametrize(
    ("unit", "quantity", "size"),
    [
        ("ips", "velocity", 0.0254),
        ("cm/s", "velocity", 0.01),
        ("ft/s2", "acceleration", 0.3048),
        ("µm", "displacement", 1e-6),
    ],
)
def test_a_machine_file_knows_the_units_of_the_readers(unit, quantity, size):
    sensor, omega = Sensor("a", unit), 2 * np.pi * 100
    assert (sensor.quantity, sensor.to_si) == (quantity, pytest.approx(size))
    amplitude = {"displacement": 1 / omega, "velocity": 1, "acceleration": omega}[quantity]
    x = amplitude * np.sin(omega * np.arange(20_000) / 10_000)
    assert signal.velocity_rms(x, 10_000, quantity) == pytest.approx(0.5**0.5, rel=0.01)


@pytest.mark.parametrize("header", ["motor,belt,fan", "ai0,ai1,ai2", "ai0,BELT,ai2"])
@pytest.mark.parametrize("rows", [*permutations(range(3)), (1,), (2, 1), (0, 2)])
@pytest.mark.parametrize("by_name", [False, True])
def test_a_sensor_keeps_its_name_however_channels_are_chosen(tmp_path, header, rows, by_name):
    names = ["motor", "belt", "fan"]
    machine = Machine([], [MountedBearing("input", BEARING, channel=1)], map(Sensor, names))
    x = np.random.default_rng(0).normal(size=(64, 3))
    np.savetxt(tmp_path / "a.csv", x, delimiter=",", header=header, comments="")
    channels = [header.split(",")[row] if by_name else row for row in rows]
    arranged = arrange_sensors(
        machine, load_recording(tmp_path / "a.csv", channels=channels).wiring
    )
    assert [sensor.name for sensor in arranged.sensors] == [names[row] for row in rows]
    assert arranged.bearings[0].channel == (rows.index(1) if 1 in rows else None)


def test_inspect_and_diagnose_find_the_same_fault_in_swapped_channels(tmp_path):
    plain = Machine(bearings=[MountedBearing("input", BEARING)])
    bearings = [MountedBearing("input", BEARING, channel=1)]
    machine = Machine([], bearings, [Sensor("motor"), Sensor("belt")])

    def save(path, faults, seed):
        motor = simulate(plain, duration_s=2, random_state=seed).vibration[0]
        belt = simulate(plain, faults, duration_s=2, random_state=seed + 1).vibration[0]
        np.save(path, [motor, belt])

    (tmp_path / "healthy").mkdir()
    for k in range(3):
        save(tmp_path / "healthy" / f"{k}.npy", [], 2 * k)
    save(new := tmp_path / "new.npy", [Fault("outer race")], 50)
    options = {"channels": [1, 0], "fs": 20_000, "rpm": 1500, "machine": machine}
    model = workflows.baseline(tmp_path / "healthy", **options)
    assert model.sensors == ["belt", "motor"]
    for found in (
        workflows.inspect(new, **options),
        workflows.diagnose(model, new, rpm=1500)[0],
        workflows.diagnose(model, new, rpm=1500, machine=machine)[0],
    ):
        assert found.findings[0]["fault"] == "outer race"


def test_windows_keep_their_offsets(tmp_path):
    data = load_folder(folder(tmp_path / "a", 2), fs=8000, target=None, window=1024, overlap=0.25)
    for window, name, start in zip(data.X, data.groups, data.starts, strict=True):
        assert np.array_equal(window[0], np.load(tmp_path / "a" / name)[start : start + 1024])


def test_one_rule_says_which_speeds_are_outside():
    outside = speed_novelty([1000, 1500, 3000], [940, 960, 1000, 1220, 2100, 2900, 3200]) > OUTSIDE
    assert outside.tolist() == [True, False, False, False, True, False, True]
    assert range_novelty((1000, 3000), [500, 2100, 3300]) == pytest.approx(np.log([2, 1, 1.1]))


@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_a_reference_has_the_false_alarm_rate_that_it_states(rate):
    scores = np.random.default_rng(0).normal(3, 2, 200_000)
    reference = calibrate(scores.mean(), scores.var(), rate)
    assert np.mean(excess(reference, scores) > 1) == pytest.approx(rate, rel=0.05)

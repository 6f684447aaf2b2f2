import json
from dataclasses import asdict

import numpy as np
import pytest

from skgearfault.datasets import Fault, simulate
from skgearfault.datasets._files import _open
from skgearfault.exceptions import OutputError, SpeedError
from skgearfault.kinematics import Bearing, GearTrain, Machine, MountedBearing, Sensor
from skgearfault.workflows import inspect

FS = 10_000
TIME = np.arange(2 * FS) / FS
NOISE = np.random.default_rng(0).normal(size=len(TIME))
TONE = np.sin(2 * np.pi * 160.3 * TIME) + 0.001 * NOISE
ONE_G_MM_S = 9806.65 / (2 * np.pi * 160.3) / 2**0.5
RIG = Machine([(23, 59)], [MountedBearing("input", Bearing(9, 7.94, 39.04), channel=1)])


def near(values):
    return [value and pytest.approx(value, rel=1e-3) for value in values]


@pytest.fixture
def save(tmp_path):
    def save(columns, fs=FS):
        header = f"Sample rate: {fs} Hz\n{','.join(columns)}"
        values = np.transpose(list(columns.values()))
        np.savetxt(tmp_path / "a.csv", values, "%.6f", ",", header=header, comments="")
        return tmp_path / "a.csv"

    return save


def test_readings_of_a_tone_and_of_noise_are_the_closed_forms(save):
    found = inspect(save({"a (g)": 1 + TONE, "b (mm/s)": 4 * TONE, "c": NOISE, "d (V)": TONE}))
    assert found.kurtosis == pytest.approx([1.5, 1.5, 3, 1.5], rel=0.03)
    assert found.crest_factor[0] == pytest.approx(2**0.5, rel=0.01)
    assert found.velocity_rms_mm_s == near([ONE_G_MM_S, 4 / 2**0.5, None, None])
    assert [len(lines) for lines in found.lines] == [1, 1, 0, 1]
    assert list(found.lines[1][0].values()) == near([160.3, None, 4, ""])


def test_working_sensors_do_not_pass_for_a_sound_machine(save):
    found = inspect(save({"a": NOISE}))
    assert (found.status, found.findings) == (["ok"], None)
    assert "not judged" in found.summary


@pytest.mark.parametrize(
    ("seconds", "rpm", "words"),
    [
        (2, 1500, "No damage found. A mild"),
        (0.7, 1500, "No damage found, but this recording cannot show the stage 1 driven gear."),
        (0.05, 1500, "not judged"),
        (2, 2500, "not judged"),
    ],
)
def test_no_damage_is_claimed_only_of_what_the_recording_can_show(save, seconds, rpm, words):
    run = simulate("23:59", fs=FS, duration_s=seconds, random_state=0)
    found = inspect(save({"a": run.vibration[0]}), rpm=rpm, machine="23:59")
    assert words in found.summary
    assert bool(found.judged) == (words != "not judged")


@pytest.mark.parametrize(
    ("channels", "expected"),
    [(None, [None, 10, 2]), ([2], [2]), ([2, 1], [2, 10]), (["b"], [2])],
)
def test_the_machines_sensitivities_follow_their_channels(save, channels, expected):
    machine = Machine(sensors=[Sensor("left", "g", 0.1), Sensor("right", "g", 0.5)])
    file = save({"tacho": 25 * TIME % 1 < 0.1, "a (V)": TONE, "b": TONE})
    found = inspect(file, machine=machine, tacho=0, channels=channels)
    expected = [gain and gain * ONE_G_MM_S for gain in expected]
    assert found.velocity_rms_mm_s == near(expected)


def test_a_file_in_g_is_not_scaled_again_and_a_short_one_says_why_it_has_no_velocity(save):
    options = {"machine": Machine(sensors=[Sensor("a", "g", 0.1)]), "rpm": 1500}
    found = inspect(save({"a (g)": TONE}), **options)
    assert found.velocity_rms_mm_s == pytest.approx([ONE_G_MM_S], rel=1e-3)
    found = inspect(save({"a (g)": TONE[:1000]}), **options)
    assert found.velocity_rms_mm_s == [None]
    assert "needs 0.5 s" in " ".join(found.notes)


@pytest.mark.parametrize("ramp", [0, 1.5])
def test_lines_are_named_even_on_a_ramp(save, ramp):
    turns = 24.3 * TIME + ramp * TIME**2
    sizes = {23: 4, 1: 3, 23 - 23 / 59: 2, 17.7: 1}
    x = sum(size * np.sin(2 * np.pi * order * turns) for order, size in sizes.items())
    x += 0.5 * np.sin(2 * np.pi * 60 * TIME) * (not ramp) + 0.1 * NOISE
    found = inspect(save({"a": x, "b": turns % 1 < 0.1}), tacho="b", gearbox=GearTrain([(23, 59)]))
    names = ["mesh 1", "shaft 1", "mesh 1 - 1 x shaft 2", "", "60 Hz mains"]
    assert [line["name"] for line in found.lines[0]][: 5 - bool(ramp)] == names[: 5 - bool(ramp)]
    assert found.lines[0][3]["order"] == pytest.approx(17.7, rel=1e-3)
    assert found.status == ["ok", "tachometer"]


def test_a_damaged_part_is_named_on_the_files_own_channel_from_one_read(save, monkeypatch):
    run = simulate(RIG, [Fault("inner_race")], duration_s=3, n_channels=2, random_state=0)
    hum = np.sin(2 * np.pi * 50 * np.arange(60_000) / run.fs)
    hum += np.random.default_rng(1).normal(0, 0.1, len(hum))
    file = save({"pulses": run.tacho, "loose": hum, "near": run.vibration[1]}, run.fs)
    reads, read = [], _open.read_blocks
    monkeypatch.setattr(_open, "read_blocks", lambda *a, **k: reads.append(a) or read(*a, **k))
    found = inspect(file, machine=RIG, tacho="pulses")
    assert len(reads) == 1
    assert [(f["part"], f["fault"], f["channel"]) for f in found.findings] == [
        ("input bearing", "inner race", 2)
    ]
    assert found.summary == "Damage found: input bearing (inner race)."
    assert json.loads(json.dumps(asdict(found), allow_nan=False))["rpm"] == pytest.approx(
        1500, 0.01
    )


def test_unplugged_sensors_give_no_clean_bill(save):
    found = inspect(save({"a": np.sin(2 * np.pi * 50 * TIME) + NOISE / 9}), machine=RIG, rpm=1500)
    assert (found.status, found.findings, found.kurtosis) == (["no_signal"], None, [None])
    assert "no sensor has a signal" in found.summary


@pytest.mark.parametrize("name", ["machine", "gearbox"])
def test_a_machine_without_a_speed_is_refused(save, name):
    with pytest.raises(SpeedError, match=r"a\.csv.*--rpm"):
        inspect(save({"a": NOISE}), **{name: GearTrain([(23, 59)])})


def test_a_tachometer_alone_gives_its_speed(save):
    assert inspect(save({"a": 25 * TIME % 1 < 0.1}), tacho=0).rpm == pytest.approx(1500, rel=1e-3)


def test_the_report_cannot_replace_the_machine_file(save, tmp_path):
    (machine := tmp_path / "machine.html").write_text("[[stage]]\nteeth = [23, 59]\n")
    with pytest.raises(OutputError):
        inspect(save({"a": NOISE}), machine=machine, rpm=1500, report=machine)


def test_real_race_fault_and_real_sound_bearing(real_data):
    machine = real_data / "mfpt" / "machine.toml"
    found = inspect(real_data / "mfpt" / "outer_1.wav", machine=machine)
    assert found.findings[0]["fault"] == "outer race"
    assert inspect(real_data / "mfpt" / "normal_1.wav", machine=machine).findings == []


def test_the_speed_that_the_lines_show_stands_beside_the_stated_one(tmp_path):
    run = simulate("23:59", duration_s=3, shaft_hz=1461 / 60, wander=0, random_state=0)
    np.save(path := tmp_path / "a.npy", run.vibration)
    found = inspect(path, fs=run.fs, rpm=1500, machine="23:59")
    assert (found.rpm, found.found_rpm) == pytest.approx((1500, 1461), abs=1)
    assert inspect(path, fs=run.fs).found_rpm is None


def test_impacts_are_listed_and_plotted_without_a_machine(tmp_path):
    run = simulate(
        Machine(bearings=RIG.bearings), [Fault("outer race")], n_channels=2, random_state=0
    )
    np.save(path := tmp_path / "a.npy", run.vibration)
    found = inspect(path, fs=run.fs, rpm=1500, channels=[1], report=tmp_path / "a.html")
    (row,) = found.unexplained
    assert (row["order"], row["hertz"], row["channel"]) == pytest.approx((3.585, 89.6, 1), 0.02)
    assert "no known part explains" in found.summary
    assert "Lines of the unknown part" in (tmp_path / "a.html").read_text("utf-8")


@pytest.mark.parametrize(("unit", "order"), [("intermediate_speed", 3.705), ("planet", 4.716)])
def test_faults_from_the_field_show_without_a_machine(real_data, unit, order):
    found = inspect(real_data / "mfpt_field" / f"{unit}.wav")
    assert found.unexplained[0]["order"] == pytest.approx(order, 0.003)


def test_a_file_too_slowly_sampled_for_its_shaft_is_still_described(save):
    found = inspect(save({"a": NOISE}, fs=10), rpm=1500)
    assert (found.n_samples, found.action) == (len(NOISE), "recheck")

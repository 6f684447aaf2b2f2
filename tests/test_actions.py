"""No all-clear without evidence: actions, zones of velocity, and what a baseline will not learn."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skgearfault.datasets import Fault, simulate
from skgearfault.exceptions import DataSetError, MachineError, OutputError
from skgearfault.kinematics import Bearing, Machine, MountedBearing, Sensor
from skgearfault.persistence import load_model
from skgearfault.verdicts._actions import Signs, choose_action
from skgearfault.workflows import baseline, diagnose, inspect, trend

FS = 12_000
RIG = Machine(bearings=[MountedBearing("input", Bearing(9, 7.94, 39.04))])
PLAIN = {"part": "input bearing", "fault": "outer race", "strength": 2.0}


def record(faults, seed):
    options = {"fs": FS, "duration_s": 1.5, "n_channels": 2, "calibrated": True}
    return simulate(RIG, faults, random_state=seed, **options).vibration


def write(folder, signals, **columns):
    folder.mkdir(exist_ok=True)
    names = [f"{k}.npy" for k in range(len(signals))]
    for name, x in zip(names, signals, strict=True):
        np.save(folder / name, x.T)
    pd.DataFrame({"file": names, "fs": FS, **columns}).to_csv(folder / "index.csv", index=False)
    return folder


def shaking(mm_s, hertz=25, seconds=3):
    """An acceleration in m/s² whose velocity has this RMS."""
    t = np.arange(seconds * FS) / FS
    noise = np.random.default_rng(0).normal(0, 1e-3, len(t))
    return mm_s / 1000 * 2**0.5 * 2 * np.pi * hertz * np.sin(2 * np.pi * hertz * t) + noise


@pytest.fixture(scope="module")
def sound():
    return [record([], seed) for seed in range(10)]


@pytest.fixture(scope="module")
def models(sound, tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("sound"), sound[:8], rpm=1500)
    return baseline(folder), baseline(folder, machine=RIG)


@pytest.mark.parametrize(
    ("signs", "action"),
    [
        (Signs(zone="B", change=0.9, louder_db=8), "none"),
        (Signs(change=1.5), "watch"),
        (Signs(change=1.5, findings=[PLAIN | {"strength": 0.5}]), "watch"),
        (Signs(change=1.5, doubts=["no speed"]), "recheck"),
        (Signs(change=2.5, doubts=["no speed"]), "inspect"),
        (Signs(lasting=True), "inspect"),
        (Signs(findings=[PLAIN]), "inspect"),
        (Signs(unexplained=True), "inspect"),
        (Signs(trained_fault="worn"), "inspect"),
        (Signs(zone="C"), "inspect"),
        (Signs(zone="D", findings=[PLAIN]), "urgent"),
        (Signs(louder_db=12, doubts=["clipped"]), "urgent"),
    ],
)
def test_the_most_pressing_rule_decides(signs, action):
    assert choose_action(signs)[0] == action


@pytest.mark.parametrize(
    ("text", "zones"),
    [
        ('iso_group = 2\nsupport = "Rigid"', "BCDDD"),
        ('iso_group = 1\nsupport = "rigid"', "ABCDD"),
        ("iso_group = 2", "ABCDD"),
        ('support = "flexible"', "AABCD"),
        ("velocity_limits = [4, 9, 20]", "AABBC"),
    ],
)
def test_a_machine_file_sets_the_zones(tmp_path, text, zones):
    (tmp_path / "m.toml").write_text(text)
    assert "".join(map(Machine.from_toml(tmp_path / "m.toml").zone, [2, 3, 5, 8, 12])) == zones


@pytest.mark.parametrize(
    "text", ["iso_group = 3", "iso_group = 0", 'support = "soft"', "velocity_limits = [3, 2, 9]"]
)
def test_a_wrong_limit_is_named(tmp_path, text):
    (tmp_path / "m.toml").write_text(text)
    with pytest.raises(MachineError, match=text.split()[0]):
        Machine.from_toml(tmp_path / "m.toml")


@pytest.mark.parametrize(
    ("mm_s", "hertz", "zone", "action"),
    [
        (3, 25, "A", "none"),
        (9, 25, "C", "inspect"),
        (24, 25, "D", "urgent"),
        (24, 5, "D", "urgent"),
    ],
)
def test_inspect_acts_on_velocity_alone(tmp_path, mm_s, hertz, zone, action):
    np.save(tmp_path / "a.npy", shaking(mm_s, hertz))
    machine = Machine(sensors=[Sensor("a", "m/s^2")])
    found = inspect(tmp_path / "a.npy", fs=FS, rpm=60 * hertz, machine=machine)
    assert (found.zone, found.action) == (zone, action)
    assert found.velocity_rms_mm_s == pytest.approx([mm_s], rel=0.02)
    assert "most lenient" in found.notes[-1]
    assert inspect(tmp_path / "a.npy", fs=FS, rpm=60 * hertz).action == "recheck"


def test_unbalance_that_the_monitor_misses_is_urgent_by_its_zone(sound, tmp_path):
    machine = Machine(sensors=[Sensor("a", "m/s^2")])
    folder = write(tmp_path / "old", [10 * x[:1] for x in sound[:6]], rpm=1500)
    model, x = baseline(folder, machine=machine), 10 * sound[7][:1]
    folder = write(tmp_path / "new", [x + shaking(20)[: x.shape[1]]], rpm=1500)
    for found in (
        diagnose(model, folder)[0],
        trend(model, folder, report=tmp_path / "t.html").points[0],
    ):
        assert (found.zone, found.action) == ("D", "urgent")
    page = (tmp_path / "t.html").read_text("utf-8")
    assert page.index("Look today") < page.index("Velocity of each") < page.index("last spectrum")
    (verdict,) = diagnose(model, folder, report=tmp_path / "d.html")
    hertz, velocity = verdict.evidence.curves["velocity"]
    assert (hertz[velocity.argmax()], velocity.max()) == pytest.approx((25, 20), rel=0.2)


def test_parts_that_were_not_checked_are_no_pass(models, sound, tmp_path):
    np.save(tmp_path / "a.npy", sound[8].T)
    assert diagnose(models[1], tmp_path / "a.npy", rpm=1500)[0].action == "none"
    (found,) = diagnose(models[1], tmp_path / "a.npy")
    assert (found.action, "without a speed" in found.advice) == ("recheck", True)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.tuples(*[st.sampled_from([0, 0.01, 0.1, 0.3, 0.5, 0.7, 1, 3])] * 2),
    st.booleans(),
    st.sampled_from(["stated", "missing", "stops", "falls silent"]),
)
def test_nothing_turns_a_damaged_history_into_none(
    models, sound, tmp_path_factory, gains, with_machine, speed
):
    damaged = [record([Fault("outer race")], k) * np.c_[list(gains)] for k in range(3)]
    signals, rpm = sound[8:] + damaged, [1500] * 5
    if speed in ("stops", "falls silent"):
        signals.append(1e-4 * np.random.default_rng(0).normal(size=damaged[0].shape))
        rpm.append(0 if speed == "stops" else 1500)
    columns = {} if speed == "missing" else {"rpm": rpm}
    found = trend(models[with_machine], write(tmp_path_factory.mktemp("life"), signals, **columns))
    assert found.action in ("urgent", "inspect", "recheck")


def test_a_quiet_recording_of_a_turning_machine_is_no_stop(tmp_path):
    options = {"fs": FS, "duration_s": 1.5, "calibrated": True}
    *old, new = (simulate("23:59", random_state=k, **options).vibration for k in range(6))
    model = baseline(write(tmp_path / "old", old))
    (point,) = trend(model, write(tmp_path / "new", [new / 20])).points
    assert (point.state, point.action) == ("quieter", "recheck")


def test_a_loud_mode_hides_nothing_in_a_quiet_one(sound, tmp_path):
    signals = sound[:5] + [3 * record([], seed) for seed in range(20, 25)]
    baseline(
        write(tmp_path / "old", signals, mode=["low"] * 5 + ["high"] * 5), tmp_path / "m.skops"
    )
    new = write(
        tmp_path / "new", [sound[7], 3 * sound[8], 3 * sound[9]], mode=["Low", "low", "high"]
    )
    found = diagnose(tmp_path / "m.skops", new)
    assert [verdict.verdict for verdict in found] == ["healthy", "changed", "healthy"]


def test_a_third_of_the_recordings_may_be_left_out_but_not_learned(sound, tmp_path):
    damaged = [record([Fault("outer race")], seed) for seed in range(3)]
    model = baseline(write(tmp_path / "old", sound[:7] + damaged, rpm=1500), machine=RIG)
    assert model.baseline.n_recordings == 7
    with pytest.raises(DataSetError, match="--insist"):
        baseline(write(tmp_path / "few", sound[:2] + damaged[:1], rpm=1500), machine=RIG)


def test_two_updates_of_one_file_lose_neither(sound, tmp_path):
    path = tmp_path / "m.skops"
    baseline(write(tmp_path / "old", sound[:8]), path)
    options = {"add_to": path, "overwrite": True}

    def meanwhile(items, description):
        if not (tmp_path / "b").exists():
            baseline(write(tmp_path / "b", sound[9:]), path, **options)
        return items

    with pytest.raises(OutputError, match="Another run has changed"):
        baseline(write(tmp_path / "a", sound[8:9]), path, progress=meanwhile, **options)
    baseline(tmp_path / "a", path, **options)
    assert load_model(path).baseline.n_recordings == 10


@pytest.mark.parametrize("with_machine", [False, True])
@pytest.mark.parametrize("harmonic", [1, 2])
def test_only_the_first_harmonic_accuses(models, sound, tmp_path, with_machine, harmonic):
    tone = (
        3 * sound[8].std() * np.sin(2 * np.pi * 25 * harmonic * np.arange(sound[8].shape[1]) / FS)
    )
    folder = write(tmp_path, [sound[8] + np.outer([0, 1], tone), 4 * sound[9]], rpm=1500)
    shaken, amplified = diagnose(models[with_machine], folder)
    named = [(row["fault"], row["channel"]) for row in shaken.findings]
    assert named == ([("unbalance", 1)] if harmonic == 1 else [])
    assert ("2 times the shaft's speed" in shaken.message) == (harmonic == 2)
    assert shaken.action != "none"
    assert not amplified.findings


def test_real_unbalance_is_named_and_other_faults_are_not(real_data, tmp_path):
    index = pd.read_csv(real_data / "adi_rotor" / "index.csv")
    index["file"] = [real_data / "adi_rotor" / name for name in index.file]
    index.query("label == 'healthy'").to_csv(tmp_path / "index.csv", index=False)
    verdicts = diagnose(baseline(tmp_path), index.file)
    named = pd.Series([any(row["fault"] == "unbalance" for row in v.findings) for v in verdicts])
    assert named[(index.label == "unbalance") & (index.severity >= 2)].mean() >= 0.85
    assert named[index.label != "unbalance"].mean() <= 0.05

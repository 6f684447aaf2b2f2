"""A baseline of healthy recordings, and what it says of a new one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skgearfault.datasets import Fault, WindowSet, cut_windows, make_gearbox_windows
from skgearfault.datasets._windows import join_windows
from skgearfault.exceptions import ChannelError, SpeedError
from skgearfault.kinematics import as_machine
from skgearfault.persistence import load_model, save_model
from skgearfault.signal import fault_evidence
from skgearfault.verdicts import Baseline
from skgearfault.verdicts._conditions import choose_conditions, find_outside, note_conditions
from skgearfault.verdicts._defect_baseline import find_risen

TEETH = "19:47"


def record(faults=(), speeds=(25,), n=1, seed=1, **options):
    settings = {"n_windows": 8, "window": 8192, "n_channels": 2, "with_speed": True, **options}
    return make_gearbox_windows(
        TEETH,
        {"any": faults},
        speeds_hz=speeds,
        n_recordings=n,
        calibrated=True,
        random_state=seed,
        **settings,
    )


@pytest.fixture(scope="module")
def healthy():
    return record(n=8, seed=0)


@pytest.fixture(scope="module")
def baseline(healthy):
    return Baseline.learn(healthy, TEETH)


def test_healthy_recordings_are_no_change_with_or_without_speed(baseline):
    for X in np.split(record(n=3).X, 3):
        assert not baseline.compare(X).changed
        assert not baseline.compare(X[:, :2]).changed
    assert (baseline.odd, baseline.n_recordings) == ({}, 8)
    with pytest.raises(ChannelError, match="2 vibration"):
        baseline.compare(X[:, :1])


def test_change_keeps_growing_with_level_and_names_the_sensor(baseline):
    found = [baseline.compare(record().X * [[1], [gain], [1]]) for gain in (3, 10, 30)]
    assert 1 < found[0].change < found[1].change < found[2].change
    assert [change.sensor for change in found] == [1, 1, 1]
    assert_allclose(found[1].level_db, [0, 20], atol=1.5)
    assert "rear" in found[1].describe(["front", "rear"])
    assert not found[0].quieter


def test_merely_quieter_is_told_from_quieter_with_a_new_tone(baseline):
    X = record().X * [[0.4], [0.4], [1]]
    assert baseline.compare(X).quieter
    X[:, 0] += X[:, 0].std() * np.sin(2.9 * np.arange(8192))
    found = baseline.compare(X)
    assert (found.changed, found.quieter) == (True, False)


def test_a_slight_fall_in_level_does_not_excuse_a_great_change(baseline):
    found = baseline.compare(record().X * [[0.7], [-0.7], [1]])
    assert (found.changed, found.sign, found.quieter) == (True, "paths", False)


def test_blocks_give_the_windows_of_the_whole(baseline):
    X = record([Fault("broken")]).X
    assert_allclose(baseline.compare(np.split(X, 2)).windows, baseline.compare(X).windows, 1e-4)


def test_a_tooth_too_faint_for_the_geometry_alone_is_named(baseline):
    for severity in 0.05 * 1.15 ** np.arange(20):
        X = record([Fault("broken", 0, severity)]).X
        if (found := baseline.compare(X)).findings:
            break
    x = join_windows(X)
    assert fault_evidence(x[:2], 20_000, x[2], TEETH).findings == []
    assert [(row["part"], row["fault"]) for row in found.findings] == [
        ("stage 1 driving gear", "tooth")
    ]
    assert found.change >= found.findings[0]["rise"] > 1


def test_a_flaw_that_the_baseline_has_is_no_finding():
    flawed = [Fault("broken", 0, 0.8)]
    x = join_windows(X := record(flawed).X)
    assert fault_evidence(x[:2], 20_000, x[2], TEETH).findings
    assert Baseline.learn(record(flawed, n=4, seed=2), TEETH, insist=True).compare(X).findings == []


def test_an_odd_recording_is_pointed_out_and_not_learned(healthy):
    X = healthy.X.copy()
    X[16:24] = record([Fault("broken")]).X
    baseline = Baseline.learn(replace(healthy, X=X))
    assert list(baseline.odd) == [healthy.groups[16]]
    assert healthy.groups[16] in baseline.notes[0]
    assert baseline.compare(X[16:24]).changed


def test_a_new_condition_is_said_and_can_be_added_to_a_stored_baseline(baseline, tmp_path):
    options = {"speeds": (36,), "loads": (2.0,)}
    before = baseline.compare(X := record(**options).X, {"load": 2.0, "snapshot": 9})
    assert (before.outside_names, before.findings) == (["speed", "load"], [])
    save_model(baseline, tmp_path / "old.model")
    grown = load_model(tmp_path / "old.model").add(record(n=3, seed=2, **options))
    after = grown.compare(X, {"load": 2.0})
    assert (after.changed, after.outside, grown.n_recordings) == (False, [], 11)
    assert not grown.compare(record().X).changed
    assert grown.compare(record([Fault("broken")]).X).findings


def test_a_new_load_is_a_change_until_it_is_added(baseline):
    X, stated = record(loads=(2.0,)).X, {"load": 2.0}
    before = baseline.compare(X, stated)
    assert (before.changed, before.outside_names, before.findings) == (True, ["load"], [])
    after = baseline.add(record(n=3, seed=2, loads=(2.0,))).compare(X, stated)
    assert (after.changed, after.outside) == (False, [])


def test_adding_leaves_the_old_baseline_alone_and_needs_speeds(baseline):
    X = record(speeds=(36,)).X
    before = baseline.compare(X).change
    baseline.add(record(speeds=(36,), seed=2))
    assert baseline.compare(X).change == before
    with pytest.raises(SpeedError):
        baseline.add(record(with_speed=False))


def test_a_stored_baseline_is_small_however_much_it_learned(tmp_path):
    data = record(speeds=np.linspace(20, 40, 10), n=4, n_windows=2, window=16384, n_channels=4)
    save_model(Baseline.learn(data, as_machine("19:47,23:59")), tmp_path / "big.model")
    assert (tmp_path / "big.model").stat().st_size < 1e6


def test_only_operating_conditions_count():
    table = pd.DataFrame(
        {
            "motor load": [10, 40],
            "mode": ["Up", ""],
            "snapshot": [1, 2],
            "download": [0, 0],
            "faults": "",
        }
    )
    columns = choose_conditions(table, None)
    seen = note_conditions({column: [] for column in columns}, table)
    assert seen == {"motor load": [10, 40], "mode": ["up"]}
    assert not find_outside(
        [900, 1800], seen, 1850, {"motor load": "41", "mode": "UP", "snapshot": 7}
    )
    outside = find_outside([900, 1800], seen, 1300, {"motor load": 50, "mode": "down"})
    assert list(outside) == ["speed", "motor load", "mode"]
    assert outside["motor load"] == "Its motor load, 50, is outside the baseline's 10 to 40."
    with pytest.raises(ValueError, match="no column 'torque'"):
        choose_conditions(table, ["Torque"])


@pytest.mark.parametrize("overlap", [0, 0.5, 0.75])
def test_windows_join_to_their_recording(overlap):
    x = np.random.default_rng(0).integers(-3, 3, size=(2, 1024)).astype(float)
    assert_array_equal(join_windows(cut_windows(x, 128, overlap)), x)


def test_what_every_gear_gains_alike_names_none_of_them(baseline):
    x = join_windows(record().X)
    evidence = fault_evidence(x[:2], 20_000, x[2], TEETH)
    size, strength = (np.exp(np.median(baseline.evidence[k], axis=0)) for k in ("size", "strength"))

    def risen(*gains):
        gains = np.array([*gains, 1, 1, 1])
        strengths = np.minimum(gains * strength - 0.1, 0.9)
        rows = [row | {"strength": s} for row, s in zip(evidence.rows, strengths, strict=True)]
        scaled = replace(evidence, rows=rows, size=gains[:, None, None] * size)
        return [row["part"] for row in find_risen(baseline.evidence, scaled, 3.3, baseline.machine)]

    assert (risen(4, 1), risen(4, 4)) == (["stage 1 driving gear"], [])


def test_overlapping_windows_give_the_same_shaft_lines(healthy, baseline):
    runs = [join_windows(X) for X in np.split(healthy.X, 8)]
    X = np.concatenate([cut_windows(x, 8192, 0.5) for x in runs])
    groups = np.repeat(np.arange(8), len(X) // 8)
    overlapping = WindowSet(X, groups * 0, groups, pd.DataFrame(index=groups), 20_000, -1)
    assert_allclose(
        Baseline.learn(overlapping).shaft_lines["lines"], baseline.shaft_lines["lines"], 1e-3
    )

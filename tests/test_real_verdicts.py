"""Real recordings that a classifier alone gets confidently wrong."""

import numpy as np
import pandas as pd
import pytest
import soundfile

from skgearfault import GearFaultClassifier, workflows
from skgearfault.datasets import load_folder

WIRING = {"channels": [0, 1], "tacho": 2, "pulses_per_rev": 10}


def train_on(folder, query, scratch, **options):
    index = pd.read_csv(folder / "index.csv").query(query)
    index.assign(file=[folder / name for name in index.file]).to_csv(
        scratch / "index.csv", index=False
    )
    return workflows.train(scratch, **options)


@pytest.fixture(scope="module")
def spur(real_data, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("spur")
    return train_on(real_data / "phm09_spur", "speed != 40", scratch, **WIRING)


@pytest.fixture(scope="module")
def bearings(real_data, tmp_path_factory):
    folder, scratch = real_data / "cwru", tmp_path_factory.mktemp("cwru")
    return train_on(
        folder, "size == 7", scratch, target="location", machine=folder / "machine.toml"
    )


@pytest.fixture
def hear(spur, tmp_path):
    def diagnose(x):
        soundfile.write(tmp_path / "new.wav", x, 33_333, "FLOAT")
        return workflows.diagnose(spur, tmp_path / "new.wav", channels=[0, 1], rpm=2390)[0]

    return diagnose


@pytest.fixture
def read(real_data):
    return lambda state: soundfile.read(real_data / f"phm09_spur/{state}_40hz_high.wav")[0][:, :2]


def test_trained_states_at_a_speed_left_out(spur, real_data):
    files = sorted(real_data.glob("phm09_spur/*40hz*"))
    right = [
        v.verdict == f.name[:5] for v, f in zip(workflows.diagnose(spur, files), files, strict=True)
    ]
    assert (spur.healthy, sum(right) >= 15) == ("spur1", True)


def test_24_seconds_healthy_then_16_with_a_broken_tooth(hear, read):
    found = hear(np.vstack([read("spur1")] * 6 + [read("spur4")] * 4))
    assert (found.status, [state["state"] for state in found.states]) == (
        "mixed",
        ["spur1", "spur4"],
    )
    assert found.states[1]["start_s"] == pytest.approx(24, abs=0.5)


def test_the_healthy_gearbox_louder_or_unbalanced(hear, read):
    x = read("spur1")
    swing = 3 * x.std(axis=0) * np.sin(2 * np.pi * 2390 / 60 * np.arange(len(x)) / 33_333)[:, None]
    assert [hear(y).status for y in (x, 20 * x, x + swing)] == ["ok", "unfamiliar", "unfamiliar"]


def test_unplugged_sensors_picking_up_hum(hear):
    t, noise = np.arange(133_332) / 33_333, np.random.default_rng(0).normal(size=(133_332, 2))
    assert hear(np.sin(2 * np.pi * 60 * t)[:, None] + 0.2 * noise).status == "no_signal"


def test_an_inner_race_and_keyway_never_trained_on(real_data, tmp_path):
    model = train_on(real_data / "phm09_spur", "label in ('spur1', 'spur4')", tmp_path, **WIRING)
    verdicts = workflows.diagnose(model, sorted(real_data.glob("phm09_spur/spur7*")))
    assert [verdict.sound for verdict in verdicts] == [False] * 10


def test_race_faults_of_an_untrained_size(bearings, real_data):
    files = sorted(real_data.glob("cwru/*er[12][14]*"))
    verdicts = dict(zip(files, workflows.diagnose(bearings, files), strict=True))
    assert not [f.name for f, v in verdicts.items() if v.verdict not in (None, f.name[:5])]
    named = [
        v.findings[0]["fault"] == f"{f.name[:5]} race" for f, v in verdicts.items() if v.findings
    ]
    assert sum(named) >= 0.75 * len(files) == 12


def test_a_gearbox_given_to_a_bearing_model(bearings, real_data):
    for channel in range(4):
        verdicts = workflows.diagnose(bearings, real_data / "broken_tooth", channels=[channel])
        assert [verdict.status for verdict in verdicts] == ["unfamiliar"] * 20


def test_an_untrained_fault_does_not_take_the_name_of_its_neighbour(real_data, tmp_path):
    folder = real_data / "phm09_spur"
    model = train_on(folder, "label != 'spur6'", tmp_path, **WIRING)
    found = workflows.diagnose(model, sorted(folder.glob("spur6_*.wav")))
    assert sum(verdict.status == "ok" for verdict in found) <= 2
    assert {verdict.closest for verdict in found} <= set(model.classes)


def test_a_sister_rig_is_unfamiliar_to_the_classifier_with_one_sensor(real_data):
    spur, helical = (
        load_folder(real_data / f"phm09_{name}", channels=[0], window=16_384, with_speed=True)
        for name in ("spur", "helical")
    )
    model = GearFaultClassifier(spur.fs, speed_channel=-1, random_state=0)
    model.fit(spur.X, spur.y, groups=spur.groups)
    assert np.mean(model.score_samples(helical.X) >= model.threshold_) < 0.02


def test_classifier_and_geometry_that_agree_give_a_verdict_at_a_new_load(real_data, tmp_path):
    folder = real_data / "mfpt"
    model = train_on(
        folder, "load <= 270 and load != 250", tmp_path, machine=folder / "machine.toml"
    )
    assert workflows.diagnose(model, folder / "outer_7.wav")[0].verdict == "outer"

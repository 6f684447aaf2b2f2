"""The classifier, the baseline and the geometry check one another, on a simulated gearbox."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from skgearfault import workflows
from skgearfault.datasets import Fault, cut_windows, load_folder, simulate
from skgearfault.feature_extraction import _window_spectra
from skgearfault.kinematics import Bearing, Machine, MountedBearing, Sensor
from skgearfault.verdicts import Model
from skgearfault.verdicts._states import lasting_states

FS, HERTZ = 16_000, 25
SENSORS = [Sensor("motor side", "g", 0.1), Sensor("far side", "g", 0.1)]
MACHINE = Machine(
    [(23, 59)],
    [MountedBearing("input", Bearing(9, 7.94, 39.04))],
    SENSORS,
    velocity_limits=(100, 200, 400),
)
STATES = {"healthy": [], "broken": [Fault("broken")], "outer": [Fault("outer_race")]}


def record(faults, seed, hertz=HERTZ, seconds=2.1):
    options = {"fs": FS, "duration_s": seconds, "n_channels": 2, "calibrated": True}
    return simulate(MACHINE, faults, shaft_hz=hertz, random_state=seed, **options).vibration


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("known"), ["file,label,rpm,load"]
    for (label, faults), hertz in product(STATES.items(), (22, 24, 26, 28)):
        soundfile.write(
            folder / f"{len(lines)}.wav", record(faults, len(lines), hertz).T, FS, "FLOAT"
        )
        lines.append(f"{len(lines)}.wav,{label},{60 * hertz},50")
    (folder / "index.csv").write_text("\n".join(lines))
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return workflows.train(folder, machine=MACHINE)


def always_say(monkeypatch, model, probabilities, familiarity=0.0, likeness=0.0):
    def assess(X, by_test):
        rows = (len(X), 1)
        return np.tile(probabilities, rows).astype(float), np.tile([familiarity, likeness], rows)

    monkeypatch.setattr(model.estimator, "assess", assess)


@pytest.fixture
def diagnose(model, tmp_path):
    def judge(x, model=model, **options):
        soundfile.write(tmp_path / "new.wav", x.T, FS, "FLOAT")
        return workflows.diagnose(model, tmp_path / "new.wav", **{"rpm": 60 * HERTZ} | options)[0]

    return judge


@pytest.mark.parametrize("label", STATES)
def test_a_trained_state_is_named_with_its_figures(diagnose, label):
    found = diagnose(x := record(STATES[label], 100))
    assert (found.status, found.verdict, found.sound) == ("ok", label, label == "healthy")
    assert (found.change < 1, bool(found.findings)) == (found.sound, not found.sound)
    assert found.action == ("none" if found.sound else "inspect")
    assert found.probabilities[label] == found.confidence
    assert sum(found.probabilities.values()) == pytest.approx(1)
    assert found.rpm == pytest.approx(60 * HERTZ)
    assert found.level == pytest.approx(x.std(axis=1), rel=0.05)


def test_a_change_of_state_is_mixed_with_its_time(diagnose):
    found = diagnose(np.hstack([record([], 1, seconds=6), record(STATES["broken"], 2, seconds=4)]))
    assert (found.status, found.verdict) == ("mixed", None)
    assert [state["state"] for state in found.states] == ["healthy", "broken"]
    assert found.states[1]["start_s"] == pytest.approx(6, abs=0.6)
    assert "healthy at first, then broken from" in found.message


def test_a_change_into_an_untrained_state_is_mixed_too(diagnose, model):
    x = np.hstack([record([], 1, seconds=6), 5 * record([], 2, seconds=4)])
    assert [state["state"] for state in diagnose(x).states] == ["healthy", "unfamiliar"]
    alone = diagnose(x, replace(model, estimator=None))
    assert [state["state"] for state in alone.states] == ["healthy", "changed"]
    assert alone.change == pytest.approx(
        diagnose(x[:, 6 * FS :]).change, rel=0.2
    )  # the worst state's


def test_a_short_spell_of_damage_is_not_lost_in_a_long_recording(diagnose, model):
    x = record([], 3, seconds=20)
    spell, knock = slice(10 * FS, 12 * FS), slice(10 * FS, 10 * FS + 50)
    loud, clipped, knocked = x.copy(), x.copy(), x.copy()
    loud[:, spell] = 10 * record(STATES["broken"], 4, seconds=2)
    clipped[:, spell] = (30 * x[:, spell]).clip(-20 * x.std(), 20 * x.std())
    knocked[:, knock] *= 30
    for own in (model, replace(model, estimator=None)):
        found = [diagnose(y, own).status for y in (x, knocked, loud, clipped)]
        assert found == ["ok", "ok", "mixed", "clipped"]


def test_healthy_needs_the_baselines_agreement(diagnose, model):
    x = record([], 101)
    assert "level went unchecked" in diagnose(20 * x, replace(model, baseline=None)).message
    loud = diagnose(20 * x)
    assert (loud.status, loud.reason) == ("unfamiliar", "level")
    assert np.subtract(loud.level_db, diagnose(x).level_db) == pytest.approx(26.02, abs=0.01)
    assert all(who in loud.message for who in ("classifier says healthy", "baseline says"))
    unbalanced = diagnose(x + 3 * x.std() * np.sin(2 * np.pi * HERTZ * np.arange(x.shape[1]) / FS))
    assert (unbalanced.status, unbalanced.change > 1) == ("unfamiliar", True)


def test_an_untrained_part_is_found_and_no_trained_class_is_named(diagnose):
    found = diagnose(record([Fault("inner_race")], 102))
    assert (found.status, found.findings[0]["fault"]) == ("unfamiliar", "inner race")


def test_geometry_overrules_a_classifier_that_is_sure(diagnose, model):
    swapped = {"outer": model.class_evidence["broken"], "broken": model.class_evidence["outer"]}
    found = diagnose(record(STATES["outer"], 103), replace(model, class_evidence=swapped))
    assert (found.status, found.probabilities["outer"] > 0.8) == ("unfamiliar", True)
    assert "says outer. But it shows the lines of the input bearing (outer race)" in found.message


def test_an_unfamiliar_recording_gets_its_likely_reason(diagnose, model, tmp_path):
    x, noise = record([], 104), np.random.default_rng(0).normal(size=(2, int(2.1 * FS)))
    far = diagnose(x, rpm=HERTZ)
    assert (far.status, far.reason) == ("unfamiliar", "speed")
    assert "25 rpm, is far from the 1320 to 1680 rpm" in far.message
    assert diagnose(x + 2 * x.std() * noise).reason == "noise"
    one = diagnose(x * [[1], [10]])
    assert (one.reason, "Only far side differs" in one.message) == ("sensor", True)
    (tmp_path / "index.csv").write_text("file,load\nnew.wav,100")
    assert (diagnose(10 * x).reason, diagnose(x).status) == ("load", "ok")


def test_unplugged_sensors_that_hum_have_no_signal(diagnose):
    t, noise = np.arange(2 * FS) / FS, np.random.default_rng(0).normal(size=(2, 2 * FS))
    hum = np.sin(2 * np.pi * 50 * t) + 0.3 * np.sin(2 * np.pi * 150 * t) + 0.05 * noise
    assert diagnose(hum).status == "no_signal"


def test_a_machine_given_without_a_speed_is_refused(diagnose):
    found = diagnose(record([], 105), rpm=None, machine="23:59")
    assert (found.status, "--rpm" in found.message) == ("error", True)


def test_evidence_is_in_hertz_and_the_sensors_unit(diagnose, tmp_path):
    found = diagnose(x := record(STATES["outer"], 106), report=tmp_path / "r.html")
    evidence = found.evidence
    assert (evidence.sensors, evidence.units) == (["motor side", "far side"], ["g", "g"])
    assert evidence.lines["mesh 1"] == pytest.approx(23 * HERTZ, rel=0.002)
    assert evidence.curves["high"][1:].max(axis=1) == pytest.approx(10 * x.max(axis=1), rel=0.05)
    row, (hertz, height) = evidence.marked[0]
    strikes = hertz[height.argmax()] / (HERTZ * MACHINE.bearings[0].orders.outer)
    assert (row["fault"], strikes) == ("outer race", pytest.approx(round(strikes), rel=0.03))
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.index("Plan an inspection: the input bearing") < page.index("Sensor: motor side")
    assert not any(jargon in page for jargon in (" view", "e+0", "orders"))


@pytest.mark.parametrize(
    ("chance", "familiarity", "status"),
    [(0.6, 0, "ok"), (0.6, -0.5, "unfamiliar"), (0.85, -0.95, "unfamiliar"), (0.95, -0.95, "ok")],
)
def test_the_stranger_a_recording_the_surer_the_classifier_must_be(
    diagnose, model, monkeypatch, chance, familiarity, status
):
    always_say(monkeypatch, model, [1 - chance, chance, 0], familiarity)
    assert diagnose(record([], 100)).status == status


def test_a_classifier_in_two_minds_gives_no_verdict(diagnose, model, monkeypatch):
    always_say(monkeypatch, model, [0.45, 0.15, 0.4])
    found = diagnose(record([], 100))
    assert found.status == "unfamiliar"
    assert (found.closest, found.action) == ("broken", "recheck")
    assert found.message.startswith("The classifier cannot tell broken from outer.")


def test_a_class_whose_lines_are_missing_is_not_named(diagnose, model, monkeypatch):
    always_say(monkeypatch, model, [0, 0, 1])
    found = diagnose(record([], 100))
    assert (found.status, found.findings) == ("unfamiliar", [])
    assert "says outer. But it lacks the lines of the input bearing (outer race)" in found.message


def test_a_damaged_part_overrules_healthy_even_without_a_baseline(diagnose, model, monkeypatch):
    always_say(monkeypatch, model, [0, 1, 0])
    found = diagnose(record(STATES["outer"], 100), replace(model, baseline=None))
    assert (found.status, found.sound) == ("unfamiliar", False)
    assert "says healthy. It shows the lines of the input bearing (outer race)" in found.message


@pytest.mark.parametrize(("times", "status"), [(1.2, "ok"), (1.6, "unfamiliar")])
def test_a_far_speed_withdraws_even_a_sure_word(diagnose, model, monkeypatch, times, status):
    always_say(monkeypatch, model, [1, 0, 0])
    found = diagnose(record([], 100), replace(model, machine=None), rpm=1680 * times)
    assert (found.status, "1320 to 1680 rpm of training" in found.message) == (status, True)


@pytest.mark.parametrize(("n_damaged", "faults"), [(1, []), (2, ["outer race"])])
@pytest.mark.parametrize("with_baseline", [False, True])
def test_a_finding_needs_half_the_blocks(model, n_damaged, faults, with_baseline):
    blocks = []
    for k in range(4):
        x = record(STATES["outer"] if k < n_damaged else [], 110 + k)
        blocks.append(cut_windows(np.vstack([x, np.full(x.shape[1], HERTZ)]), model.window))
    model = model if with_baseline else replace(model, baseline=None)
    assert [row["fault"] for row in model.judge("long", blocks).findings] == faults


def test_the_classifier_and_the_baseline_share_each_windows_spectrum(diagnose, monkeypatch):
    rows, standardize = [], _window_spectra._standardize
    monkeypatch.setattr(
        _window_spectra, "_standardize", lambda x: rows.append(len(x)) or standardize(x)
    )
    found = diagnose(record([], 100))
    assert (found.status, sum(rows)) == ("ok", found.n_windows)


def test_overlapping_windows_give_the_same_class_evidence(model, folder):
    overlapping = load_folder(folder, with_speed=True, overlap=0.5, window=model.window)
    found = Model.from_fitted(overlapping, model.estimator, machine=MACHINE).class_evidence
    for label in STATES:
        assert found[label] == pytest.approx(model.class_evidence[label], rel=1e-3, abs=1e-3)


@given(arrays(float, st.tuples(st.integers(1, 7), st.just(2)), elements=st.floats(0, 3)))
def test_the_smoothed_states_are_the_cheapest_of_all(costs):
    def total(path):
        switches = np.count_nonzero(np.diff(path)) * (1 + np.log2(len(costs)) / 2)
        return costs[np.arange(len(costs)), path].sum() + switches

    cheapest = min(map(total, map(list, product(range(2), repeat=len(costs)))))
    assert total(lasting_states(costs)) == pytest.approx(cheapest)


@pytest.mark.parametrize(
    ("label", "lacking", "status"),
    [
        ("outer", [], "ok"),
        ("outer", ["machine"], "unfamiliar"),
        ("healthy", [], "ok"),
        ("healthy", ["baseline"], "unfamiliar"),
    ],
)
def test_an_unearned_name_stands_only_if_another_check_vouches_for_it(
    monkeypatch, model, diagnose, label, lacking, status
):
    always_say(monkeypatch, model, np.equal(model.classes, label), likeness=-2.0)
    found = diagnose(record(STATES[label], 100), replace(model, **dict.fromkeys(lacking)))
    assert (found.status, found.closest) == (status, label)


@pytest.mark.parametrize(("said", "verdict"), [("outer", "outer"), ("broken", None)])
def test_the_geometry_vouches_for_a_strange_recording_only_if_it_agrees(
    monkeypatch, model, diagnose, said, verdict
):
    always_say(monkeypatch, model, np.equal(model.classes, said), -3.0, -3.0)
    assert diagnose(record(STATES["outer"], 100)).verdict == verdict


def test_training_reports_what_a_state_left_out_would_earn(model):
    shares = model.estimator.left_out_
    assert shares["untrained"] <= 0.05 < 0.5 < shares["kept"]
    assert f"{shares['kept']:.0%} of held-out recordings earn" in " ".join(model.held_out.notes)

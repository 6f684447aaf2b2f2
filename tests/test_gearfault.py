from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import butter, sosfilt
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skgearfault import GearFaultClassifier
from skgearfault.datasets import (
    DEMO_CLASSES,
    DEMO_GEARBOX,
    Fault,
    load_folder,
    make_gearbox_windows,
    make_rlmd_pnn_study,
    simulate,
)
from skgearfault.diagnosis import _examples, sharing_evidence
from skgearfault.feature_extraction import FaultEvidenceTransformer, StatisticsTransformer, View
from skgearfault.kinematics import Bearing, Machine, MountedBearing
from skgearfault.signal import add_noise

CLASSES = {name: DEMO_CLASSES[name] for name in ("healthy", "chipped pinion", "bearing outer race")}


def simulated(speeds, classes=CLASSES, **options):
    settings = {
        "n_windows": 4,
        "n_channels": 2,
        "with_speed": True,
        "untidiness": 0,
        "random_state": speeds[0],
        **options,
    }
    return make_gearbox_windows(classes=classes, speeds_hz=speeds, **settings)


def fit(data, y=None, **options):
    model = GearFaultClassifier(data.fs, **{"speed_channel": -1, "random_state": 0, **options})
    return model.fit(data.input_for(model), data.y if y is None else y, groups=data.groups)


@pytest.fixture(scope="module")
def known():
    return simulated([20, 24, 28])


@pytest.fixture(scope="module")
def new():
    return simulated([33])


@pytest.fixture(scope="module")
def model(known):
    return fit(known)


def test_holds_at_a_new_speed_with_or_without_knowing_it_and_in_noise(model, known, new):
    assert model.score(new.X, new.y) == 1
    assert fit(known, speed_channel=None).score(new.vibration, new.y) > 0.9
    assert model.score(np.hstack([add_noise(new.vibration, 3, 0), new.X[:, -1:]]), new.y) > 0.9


def test_orders_follow_a_ramp_within_the_window(known):
    run = simulate(
        DEMO_GEARBOX,
        CLASSES["bearing outer race"],
        duration_s=8192 / 20_000,
        shaft_hz=np.linspace(19, 31, 8192),
        n_channels=2,
        untidiness=0,
        random_state=0,
    )
    model = fit(known, views=["envelope"])
    ramp, flat = (np.vstack([run.vibration, s])[None] for s in (run.shaft_hz, np.full(8192, 25.0)))
    assert model.decision_function(ramp)[0, 0] > max(0, model.decision_function(flat)[0, 0] + 0.2)


def test_gain_offset_and_other_windows_change_nothing(model, new):
    changed = new.X * [[9.81], [1e-6], [1]] + [[50], [-1e-3], [0]]
    assert_allclose(model.decision_function(changed), model.decision_function(new.X), atol=1e-5)
    assert_allclose(
        model.decision_function(new.X[3:4]), model.decision_function(new.X)[3:4], atol=1e-5
    )


def test_one_seed_gives_one_model_on_any_number_of_threads(model, known, new):
    assert_array_equal(fit(known, n_jobs=2).predict_proba(new.X), model.predict_proba(new.X))


def test_level_counts_only_on_request_and_speed_never():
    groups = np.arange(160) // 10
    y, train = groups % 2, groups < 8
    X = np.random.default_rng(0).normal(size=(160, 2, 2048)) * (1 + y[:, None, None])
    X[:, 1] = 25 + 0.2 * y[:, None]
    scores = [
        GearFaultClassifier(5000, speed_channel=1, use_level=use, random_state=0)
        .fit(X[train], y[train], groups[train])
        .score(X[~train], y[~train])
        for use in (False, True)
    ]
    assert scores[0] < 0.7 < 0.95 < scores[1]


def test_an_untrained_fault_is_unfamiliar(model):
    same, strange = simulated([26]), simulated([26], {"inner": [Fault("inner_race")]})
    familiarity = [model.score_samples(data.X) for data in (same, strange)]
    assert (
        roc_auc_score(np.repeat([1, 0], list(map(len, familiarity))), np.concatenate(familiarity))
        > 0.9
    )
    whine = same.X + 3 * np.sin(np.arange(8192) ** 2 / 9000) * [[1], [-1], [0]]
    assert (
        np.median(model.score_samples(whine)) < model.threshold_ < np.quantile(familiarity[0], 0.2)
    )


def test_compound_faults_are_named_part_by_part():
    chip, race = Fault("chip"), Fault("outer_race")
    classes = {"00": [], "10": [chip], "01": [race], "11": [chip, race]}
    known, new = simulated([20, 24, 28], classes), simulated([26], classes)
    parts = [np.array([list(map(int, label)) for label in data.y]) for data in (known, new)]
    assert f1_score(parts[1], fit(known, parts[0]).predict(new.X), average="macro") > 0.9


def test_spikiness_names_a_fault_in_windows_too_short_for_orders():
    classes = {"ok": [], "bearing": [Fault("outer_race")]}
    known, new = (simulated(speeds, classes, window=512) for speeds in ([20, 24], [30]))
    assert fit(known, views=["impacts"]).score(new.X, new.y) > 0.9


def test_a_planted_band_ranks_first():
    rng, y = np.random.default_rng(0), np.arange(80) // 10 % 2
    band = sosfilt(
        butter(6, (3020, 3230), "bandpass", fs=16_000, output="sos"), rng.normal(size=(80, 4096))
    )
    X = rng.normal(size=(80, 4096)) + 1.5 * band * y[:, None]
    model = GearFaultClassifier(16_000, random_state=0).fit(X[:60], y[:60], np.arange(60) // 10)
    table = model.explain(X[60:])
    first = table.groupby("window").first()
    assert set(first["unit"]) == {"Hz"}
    assert np.all((first["low"] < 3230) & (first["high"] > 3020))
    lead = 2 * np.abs(model.decision_function(X[60:]))
    assert_allclose(table.groupby("window")["contribution"].sum(), lead, atol=0.2)


def test_imbalance_two_recordings_and_merged_prototypes(known, new, monkeypatch):
    monkeypatch.setattr(_examples, "MAX_PROTOTYPES", 6)
    rows = (known.y == "healthy") | np.char.endswith(known.groups, "1") & (
        known.conditions["speed"] != 24
    )
    model = GearFaultClassifier(known.fs, speed_channel=-1, random_state=0)
    assert model.fit(known.X[rows], known.y[rows], known.groups[rows]).score(new.X, new.y) > 0.9


def test_a_view_of_ones_own_gets_the_say_that_it_earns():
    groups = np.arange(96) // 6
    X, y = np.random.default_rng(0).normal(size=(96, 1024)), groups % 2
    X = np.where(y[:, None], 1, -1) * np.exp(X / 2)  # the sign changes no spectrum
    skew = View("skew", lambda spectra: (spectra.signal**3).mean(axis=-1))
    model = GearFaultClassifier(views=["medium", "ripple", skew], random_state=0)
    assert model.fit(X[:72], y[:72], groups[:72]).score(X[72:], y[72:]) == 1
    assert model.view_weights_["skew"] > 0.7


def test_noisy_copies_change_nothing_for_clean_windows(model, known, new):
    assert_array_equal(fit(known, augment=False).predict_proba(new.X), model.predict_proba(new.X))


def test_a_weight_of_zero_removes_a_recording_and_two_repeats_it(known, new):
    weights = np.unique(known.groups, return_inverse=True)[1] % 3
    rows = np.repeat(np.arange(len(weights)), weights)
    weighted, repeated = (
        GearFaultClassifier(known.fs, speed_channel=-1, random_state=0) for _ in range(2)
    )
    weighted.fit(known.X, known.y, known.groups, sample_weight=weights)
    repeated.fit(known.X[rows], known.y[rows], known.groups[rows])
    assert_allclose(weighted.predict_proba(new.X), repeated.predict_proba(new.X))
    even = repeated.fit(known.X, known.y, known.groups, sample_weight=weights > 0)
    assert not np.allclose(weighted.decision_function(new.X), even.decision_function(new.X))


def test_a_missing_speed_is_estimated(model, new):
    X = model.with_speed(new.vibration)
    assert_allclose(np.median(X[:, -1]), 33, rtol=0.01)
    assert model.score(X, new.y) > 0.9


def test_doubts_name_the_sensor_the_speed_or_the_noise(model, new):
    same = simulated([26])
    noisy = np.hstack([add_noise(same.vibration, -3, 0), same.X[:, -1:]])
    humming = same.X.copy()
    humming[:, 1] = np.sin(np.arange(8192) / 60)
    for X, reason in [(same.X, ""), (new.X, "speed"), (noisy, "noise"), (humming, "sensor 1")]:
        assert np.mean(model.doubts(X) == reason) > 0.9


def test_tones_hum_and_filtered_noise_are_never_familiar(model):
    noise, time = np.random.default_rng(0).normal(size=(6, 2, 8192)), np.arange(8192) / 20_000
    tone, hum = (np.sin(2 * np.pi * hertz * time) for hertz in (1000, 50))
    filtered = sosfilt(butter(2, 0.2, output="sos"), noise)
    for vibration in (tone + 0 * noise, hum + noise, filtered):
        X = np.hstack([vibration, np.full((6, 1, 8192), 24)])
        assert model.score_samples(X).max() < model.threshold_


def test_adapting_undoes_a_new_mounting_and_declines_a_single_state(model):
    data = simulated([26], n_windows=6)
    X = data.X.copy()
    X[:, 0] = sosfilt(butter(1, 0.1, output="sos"), X[:, 0])
    X[:, 1] *= -1
    before, adapted = model.assess(X), model.adapt(X[::2])
    assert adapted.score(X[1::2], data.y[1::2]) == 1
    assert np.median(before[1]) < model.threshold_ < np.median(adapted.score_samples(X[1::2]))
    assert_array_equal(model.predict_proba(X), before[0])
    with pytest.warns(UserWarning, match="too few of the trained states"):
        declined = model.adapt(X[data.y == "healthy"])
    assert_array_equal(declined.predict_proba(X), before[0])


def test_adapting_declines_one_state_that_scatters_over_the_others():
    options = {"loads": (0.6, 1), "n_recordings": 1, "n_channels": 1, "snr_db": 10}
    faint = {k: [replace(f, severity=0.7 * f.severity) for f in v] for k, v in DEMO_CLASSES.items()}
    data = simulated([20, 24, 28, 32], faint, untidiness=1, n_windows=6, random_state=1, **options)
    fast = (data.conditions["speed"] > 26).to_numpy()
    model = GearFaultClassifier(data.fs, speed_channel=-1, augment=False)
    model.fit(data.X[fast], data.y[fast], data.groups[fast])
    for state in faint:
        with pytest.warns(UserWarning, match="too few of the trained states"):
            model.adapt(data.X[~fast & (data.y == state)])


def test_an_untidy_gearbox_is_known_at_five_times_the_load():
    light, heavy = (
        simulated([20, 25], DEMO_CLASSES, loads=[load], untidiness=1, random_state=seed)
        for load, seed in [(0.3, 0), (1.5, 2)]
    )
    assert fit(light, augment=False).score(heavy.X, heavy.y) > 0.8


def test_short_windows_are_told_apart_better_than_by_their_statistics():
    known, new = (make_rlmd_pnn_study(2, n_windows=15, random_state=seed) for seed in (0, 1))
    peer = make_pipeline(StatisticsTransformer(), StandardScaler(), SVC()).fit(known.X, known.y)
    assert fit(known, speed_channel=None).score(new.X, new.y) > peer.score(new.X, new.y) + 0.1


def test_evidence_follows_a_fault_to_another_assembly_and_is_shared(monkeypatch):
    machine = Machine([(23, 59)], [MountedBearing("input", Bearing(9, 7.94, 39.04))])
    classes = {kind: [Fault(kind, "input bearing")] for kind in ("inner race", "outer race")}
    options = {"gearbox": machine, "n_windows": 2, "n_channels": 1, "window": 16384}
    known = simulated([22, 26], classes, **options)
    model = fit(known, machine=machine, views=["coarse"])
    assert model.view_weights_["evidence"] > 0.5
    new = simulated([31], classes, assembly=3, **options)
    assert model.score(new.X, new.y) == 1
    examined, transform = [], FaultEvidenceTransformer.transform
    monkeypatch.setattr(
        FaultEvidenceTransformer, "transform", lambda t, X: examined.extend(X) or transform(t, X)
    )
    with sharing_evidence():
        model.predict(new.X[:3])
        shared = model.predict_proba(new.X[::-1])
    assert len(examined) == len(new.X)
    assert_allclose(shared[::-1], model.predict_proba(new.X), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fs": None}, "needs fs"),
        ({"speed_channel": 0}, "shaft"),
        ({"speed_channel": 5}, "3 channel"),
        ({"views": ["x"]}, "'coarse'"),
        ({"machine": "23:59", "speed_channel": None}, "machine needs speed_channel"),
    ],
)
def test_wrong_settings_are_refused(known, options, message):
    with pytest.raises(ValueError, match=message):
        GearFaultClassifier(**{"fs": known.fs, "speed_channel": -1, **options}).fit(
            known.X, known.y
        )


def test_real_gearbox_at_an_unseen_load_and_with_an_unseen_state(real_data):
    data = load_folder(real_data / "phm09_spur", with_speed=True)
    high, speed = (
        (data.conditions["load"] == "high").to_numpy(),
        data.conditions["speed"].to_numpy(),
    )
    model = GearFaultClassifier(data.fs, speed_channel=-1, random_state=0)
    assert (
        model.fit(data.X[high], data.y[high], data.groups[high]).score(data.X[~high], data.y[~high])
        > 0.8
    )
    rows = np.isin(speed, (35, 45)) & (data.y != "spur4")
    model.fit(data.X[rows], data.y[rows], data.groups[rows])
    assert (
        roc_auc_score(data.y[speed == 40] != "spur4", model.score_samples(data.X[speed == 40]))
        > 0.9
    )


def test_real_model_is_calibrated_adapts_and_knows_neither_hum_nor_its_sister(real_data):
    data, sister = (
        load_folder(real_data / name, with_speed=True) for name in ("phm09_helical", "phm09_spur")
    )
    high = (data.conditions["load"] == "high").to_numpy()
    model = GearFaultClassifier(data.fs, speed_channel=-1, random_state=0)
    model.fit(data.X[~high], data.y[~high], data.groups[~high])
    chances, right = model.predict_proba(data.X[high]), model.score(data.X[high], data.y[high])
    assert chances.max(axis=1).mean() == pytest.approx(right, abs=0.1)
    assert model.adapt(data.X[high]).score(data.X[high], data.y[high]) > 0.85
    model.fit(data.X, data.y, data.groups)
    assert np.mean(model.score_samples(sister.X[::8]) >= model.threshold_) <= 0.02
    # Hum falls on the shaft's harmonics when the shaft turns at the frequency of the mains.
    time = np.arange(data.X.shape[-1]) / data.fs
    hum = sum(np.sin(2 * np.pi * 50 * k * time) / k for k in (1, 2, 3, 5, 7))
    X = np.random.default_rng(0).normal(size=(12, 3, len(time)))
    X += hum * np.geomspace(0.1, 10, 12)[:, None, None]
    X[:, -1] = 50
    assert model.score_samples(X).max() < model.threshold_


def test_evidence_that_shows_no_plain_damage_is_left_out():
    classes = {"healthy": [], "worn": DEMO_CLASSES["worn teeth"]}
    data = simulated([20, 24], classes)
    model = fit(data, machine=DEMO_GEARBOX)
    assert "evidence" not in model.view_weights_
    assert_array_equal(model.predict_proba(data.X), fit(data).predict_proba(data.X))

"""HealthMonitor: its threshold, its invariances, and what it remembers."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from skgearfault import HealthMonitor
from skgearfault.datasets import Fault, make_gearbox_windows
from skgearfault.diagnosis._indicators import describe
from skgearfault.diagnosis._memory import choose_memory, make_folds
from skgearfault.diagnosis._normal import _axes, _speed_gap
from skgearfault.feature_extraction._window_spectra import WindowSpectra, envelope_edges

FS, TEETH = 10_000.0, "19:47"


def record(faults=(), speeds=(25,), n=3, seed=0, **options):
    settings = {"n_windows": 3, "window": 4096, "fs": FS, "n_channels": 2, **options}
    return make_gearbox_windows(
        TEETH,
        {"any": faults},
        speeds_hz=speeds,
        n_recordings=n,
        with_speed=True,
        calibrated=True,
        random_state=seed,
        **settings,
    )


def fit(data, **options):
    monitor = HealthMonitor(FS, speed_channel=-1, random_state=0, **options)
    return monitor.fit(data.X, groups=data.groups)


@pytest.fixture(scope="module")
def healthy():
    return record(speeds=(20, 24, 29, 35))


@pytest.fixture(scope="module")
def monitor(healthy):
    return fit(healthy)


@parametrize_with_checks([HealthMonitor(random_state=0)])
def test_common_checks(estimator, check):
    check(estimator)


def test_column_names_are_checked():
    check_dataframe_column_names_consistency("HealthMonitor", HealthMonitor())


def test_a_new_speed_is_no_change_but_a_fault_there_is(monitor):
    votes = monitor.predict(record(speeds=(22, 27, 32), n=6, seed=1).X).reshape(-1, 3)
    assert np.mean(votes.sum(axis=1) < 0) < 0.1  # a stray knock may spoil a single window
    assert np.mean(monitor.predict(record([Fault("broken")], (22, 32), seed=2).X) < 0) > 0.9


def test_three_recordings_are_enough():
    monitor = fit(record())
    assert np.mean(monitor.predict(record(n=12, seed=1).X) < 0) < 0.15
    assert np.mean(monitor.predict(record([Fault("broken")], seed=2).X) < 0) > 0.9


def test_threshold_passes_at_most_the_stated_share_of_noise():
    X = np.random.default_rng(0).normal(size=(1150, 1024))
    shares = [
        np.mean(HealthMonitor(false_alarm_rate=rate).fit(X[:150]).predict(X[150:]) < 0)
        for rate in (0.01, 0.4)
    ]
    assert shares[0] <= 0.01
    assert 0.04 < shares[1] <= 0.4


def test_change_grows_with_level_in_decibels(monitor, healthy):
    gains = np.array([0.05, 20, 400])
    X = healthy.X[[0, 0, 0]].copy()
    X[:, 1] *= gains[:, None]
    change, difference = monitor.assess(X)["level"]
    assert_allclose(difference[:, 1, 0], 20 * np.log10(gains), atol=1.5)
    assert (change[:, 0] < 1).all()
    assert 1 < -monitor.score_samples(X)[1] < -monitor.score_samples(X)[2]


def test_unit_and_offset_do_not_matter(monitor, healthy):
    scale, shift = np.array([[9.81], [1e-3], [1]]), np.array([[5], [0], [0]])
    test = record([Fault("chip")], n=1, seed=3).X
    other = clone(monitor).fit(healthy.X * scale + shift, groups=healthy.groups)
    assert_allclose(other.score_samples(test * scale + shift), monitor.score_samples(test), 0.02)


def test_integers_dead_sensors_and_overflow():
    counts = (
        (8000 * np.random.default_rng(0).normal(size=(12, 2, 1500)))
        .clip(-32767, 32767)
        .astype("i2")
    )
    monitor = HealthMonitor().fit(counts)
    assert_allclose(monitor.score_samples(counts), monitor.score_samples(counts * 1.0), rtol=1e-4)
    assert_array_equal(monitor.predict(counts * [[1], [0]]), -1)
    _, decibels = monitor.assess(counts * 1e200)["level"]
    assert_allclose(decibels, 4000, atol=1)


def test_explanation_finds_the_band_and_adds_up(monitor, healthy):
    X = healthy.X[:2].copy()
    X[0, 1] += 3 * X[0, 1].std() * np.sin(2 * np.pi * 4450 / FS * np.arange(4096))
    bands = monitor.explain(X)
    assert_allclose(bands.groupby("window")["contribution"].sum(), -monitor.score_samples(X))
    top = bands.iloc[0]
    assert (top.window, top.sensor, top.unit) == (0, 1, "Hz")
    assert top.low < 4450 < top.high


def test_a_machine_adds_its_defects_orders(healthy):
    monitor = fit(healthy, machine=TEETH)
    _, rise = monitor.assess(record([Fault("broken", 1)], seed=2).X)["parts"]
    assert monitor.columns("parts")[rise.mean(axis=(0, 1)).argmax()][0] == pytest.approx(19 / 47)
    with pytest.raises(ValueError, match="speed_channel"):
        HealthMonitor(FS, machine=TEETH).fit(healthy.X)


def test_adding_recordings_equals_learning_them_at_once(monitor, healthy):
    more, test = record(speeds=(27,), seed=4), record(speeds=(28,), n=1, seed=5).X
    grown = pickle.loads(pickle.dumps(monitor)).partial_fit(more.X, groups=more.groups)
    X, groups = np.vstack([healthy.X, more.X]), np.append(healthy.groups, more.groups)
    assert_allclose(
        grown.score_samples(test), clone(monitor).fit(X, groups=groups).score_samples(test)
    )
    assert not np.allclose(grown.score_samples(test), monitor.score_samples(test))


def test_unknown_speed_is_found_among_the_learned_ones(monitor):
    X = record(speeds=(35,), seed=5).X.copy()
    X[:, -1] = 20
    signs = monitor.assess(X, known_speed=False)
    assert "envelope" not in signs
    assert max(np.median(change) for change, _ in signs.values()) < 1
    assert np.median(monitor.score_samples(X)) < -1


def test_envelope_follows_a_speed_that_changes_within_the_window():
    def strikes(pace):
        x = np.random.default_rng(0).normal(size=len(pace)) * (
            1 + np.cos(6 * np.pi * pace.cumsum())
        )
        spectra = WindowSpectra.of(x[None, None])
        spectra.pace, spectra.envelope_edges = pace[None, 64::128], edges
        return describe(spectra, [], ["envelope"])["envelope"][0, 0, : len(edges) - 1]

    edges = envelope_edges(np.array([32.0]), 8192)
    steady, rising = strikes(np.full(8192, 1 / 256)), strikes(np.linspace(0.7, 1.3, 8192) / 256)
    assert edges[rising.argmax()] < 3 < edges[rising.argmax() + 1]
    assert rising.max() == pytest.approx(steady.max(), abs=2)


def test_memory_is_bounded_and_keeps_a_rare_speed():
    facts = {
        "speed": np.r_[np.zeros(5000), np.ones(4)],
        "recording": np.arange(5004) // 4,
        "batch": np.zeros(5004, int),
    }
    kept = choose_memory(facts, 2000, np.random.default_rng(0))
    assert len(kept) == 100
    assert_array_equal(kept[-4:], np.arange(5000, 5004))
    assert len(set(facts["recording"][kept[:-4]])) == 96


def test_folds_keep_recordings_and_speeds_whole():
    recordings = np.arange(36) // 3
    speeds = np.log([20, 20.2, 20.1, 25, 25.3, 25.1] * 2)[recordings]
    folds = make_folds(speeds, recordings)
    for out in folds["new"]:
        assert np.abs(speeds[out, None] - speeds[~out]).min() > 0.1
    for out in folds["known"]:
        assert not set(recordings[out]) & set(recordings[~out])
        assert np.abs(speeds[out, None] - speeds[~out]).min(axis=1).max() < 0.02
    assert_array_equal(np.sum(folds["known"], axis=0), 1)


def test_speed_gap_is_the_variance_of_a_brownian_bridge():
    gap = _speed_gap(np.array([0.0, 1.0]), np.array([-0.5, 0, 0.25, 0.5, 3]))
    assert_allclose(gap, [0.5, 0, 0.25 * 0.75, 0.25, 2], atol=1e-5)


@pytest.mark.parametrize("shape", [(40, 6), (10, 30)])
def test_projecting_out_the_axes_leaves_a_mahalanobis_distance(shape):
    rng = np.random.default_rng(0)
    left, x = rng.normal(size=shape) * rng.uniform(0.2, 3, shape[1]), rng.normal(size=shape[1])
    scatter = left.T @ left
    ridge = np.trace(scatter) / shape[1]
    axes = _axes(left[:, None])[0]
    expected = ridge * x @ np.linalg.solve(scatter + ridge * np.eye(shape[1]), x)
    assert np.sum((x - x @ axes.T @ axes) ** 2) == pytest.approx(expected, rel=1e-4)


def test_a_grown_line_at_shaft_speed_is_a_change(monitor):
    X = record(speeds=(24,), seed=3).X
    turn = np.sin(2 * np.pi * np.cumsum(X[:, -1:], axis=-1) / FS)
    unbalanced = X + np.array([1, 1, 0])[:, None] * X[:, :1].std() * turn
    change, rise = monitor.assess(unbalanced)["shaft"]
    assert np.median(change) > 1 > np.median(monitor.assess(X)["shaft"][0])
    assert monitor.columns("shaft")[rise.mean(axis=(0, 1)).argmax()] == (0.5, 1.5, "orders")


def test_a_monitor_that_learned_one_speed_widens_its_threshold_at_another():
    monitor = fit(record(n=8))
    assert np.mean(monitor.predict(record(speeds=(18, 35), n=6, seed=1).X) < 0) < 0.1

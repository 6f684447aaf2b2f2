"""Naming damaged parts from one recording."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import fft
from scipy.io import wavfile
from sklearn.base import clone

from skgearfault import KELMClassifier
from skgearfault.datasets import Fault, simulate
from skgearfault.diagnosis import find_faults
from skgearfault.exceptions import ChannelError
from skgearfault.feature_extraction import FaultEvidenceTransformer
from skgearfault.kinematics import Bearing, BearingOrders, Machine, MountedBearing, Planetary
from skgearfault.signal import fault_evidence, tachometer_speed
from skgearfault.signal._detector._lines import between_bins, floor_of
from skgearfault.testing import machines, signals

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FS, HZ = 12_000, 29.0
BEARING = Bearing(9, 7.94, 39.04)
RIG = Machine(bearings=[MountedBearing("input", BEARING)])
GEARBOX = Machine([(23, 59), Planetary(21, 27, 75)], RIG.bearings)


def modulated(order, depth=0.5, seconds=3.0, seed=0, n_harmonics=5, sideband=0.0):
    """Noise whose envelope has equal harmonics of an order, each of a known depth."""
    rng = np.random.default_rng(seed)
    angle = 2 * np.pi * HZ * np.arange(round(seconds * FS)) / FS
    comb = sum(np.cos(k * order * angle) for k in range(1, n_harmonics + 1))
    swing = 1 + 0.6 * np.cos(sideband * angle) if sideband else 1
    return (1 + depth * comb * swing) * rng.normal(size=len(angle))


def named(*arguments):
    return list(find_faults(*arguments)[["part", "fault"]].itertuples(index=False, name=None))


def impacts(order, size=8.0, seconds=3.0, seed=0, sideband=0.0, drift=0.0):
    """Noise, and a resonance that is struck at an order of a shaft whose speed may drift."""
    rng, n = np.random.default_rng(seed), round(seconds * FS)
    turns = np.cumsum(HZ * (1 + drift * np.linspace(-1, 1, n))) / FS
    hits = np.diff(np.floor(order * turns), prepend=0) * rng.lognormal(0, 0.2, n)
    hits *= np.exp(np.cos(2 * np.pi * sideband * turns) - 1)
    ringing = np.exp(-np.arange(60) / 8) * np.cos(1.7 * np.arange(60))
    return rng.normal(size=n) + size * np.convolve(hits, ringing)[:n]


def shaft_tones(seconds=3.0):
    angle = 2 * np.pi * HZ * np.arange(round(seconds * FS)) / FS
    return sum(0.5 * np.cos(k * angle + k**2) for k in range(1, 9))


def test_a_transform_between_its_bins_is_the_plain_sum():
    x, places = np.random.default_rng(0).normal(size=1000), np.array([100.3, 250.5, 7.0])
    x += 10 * np.cos(2 * np.pi * np.outer(np.arange(1000), places) / 1000 + 1).sum(axis=1)
    exact = np.exp(-2j * np.pi * np.outer(places, np.arange(1000)) / 1000) @ x
    assert_allclose(between_bins(fft.rfft(x), places), exact, rtol=0.1)


def test_the_floor_is_the_mean_of_the_noise_whatever_the_lines():
    level = np.geomspace(1, 100, 20_000)
    power = level * np.random.default_rng(0).exponential(size=len(level))
    power[::100] *= 1e4
    assert np.median(floor_of(power, 384) / level) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("error", [-0.07, 0, 0.07])
@pytest.mark.parametrize("defect", RIG.defects, ids=lambda defect: defect.fault)
def test_each_bearing_fault_is_named_with_its_lines(defect, error):
    x = impacts(defect.order, 12, sideband=defect.sideband) + shaft_tones()
    (found,) = find_faults(x, FS, HZ * (1 + error), RIG).itertuples()
    assert (found.part, found.fault) == ("input bearing", defect.fault)
    assert set(found.lines_found) <= set(found.lines_expected)
    speed = fault_evidence(x, FS, HZ * (1 + error), RIG).shaft_hz
    assert (speed, found.found_order) == pytest.approx((HZ, defect.order), 0.003)


@pytest.mark.parametrize("error", [-0.07, 0.07])
@pytest.mark.parametrize("drift", [0, 0.02])
def test_a_lone_bearing_needs_no_shaft_lines_nor_a_steady_speed(error, drift):
    x = impacts(BEARING.orders.outer, drift=drift)
    assert named(x, FS, HZ * (1 + error), RIG) == [("input bearing", "outer race")]


def test_where_another_speed_fits_better_nothing_is_named():
    found = find_faults(impacts(BEARING.orders.outer) + shaft_tones(), FS, HZ * 0.8, RIG)
    assert found.empty
    assert f"{60 * HZ:.0f} rpm" in found.attrs["notes"][0]
    assert found.attrs["shaft_hz"] == pytest.approx(HZ, 0.002)


def test_a_race_on_a_harmonic_of_the_shaft_is_named():
    close = Machine(bearings=[MountedBearing("input", Bearing(8, 0.3125, 1.319))])  # 3.05, 4.95
    assert named(impacts(3) + shaft_tones(), FS, HZ, close) == [("input bearing", "outer race")]
    assert not named(impacts(1, 20) + shaft_tones(), FS, HZ, close)


def test_a_roller_may_show_at_its_spin():
    x = impacts(BEARING.orders.ball / 2, 12, sideband=BEARING.orders.cage) + shaft_tones()
    assert named(x, FS, HZ, RIG) == [("input bearing", "ball")]


def test_a_bearing_may_be_given_by_some_of_its_orders(tmp_path):
    (path := tmp_path / "m.toml").write_text('[[bearing]]\nname = "b"\norders = { outer = 3.3 }')
    assert [defect.fault for defect in Machine.from_toml(path).defects] == ["outer race"]
    assert named(impacts(3.3), FS, HZ, path) == [("b bearing", "outer race")]
    with pytest.raises(ValueError, match="all four"):
        simulate(path, [Fault("inner race")])
    with pytest.raises(ValueError, match="at least one"):
        BearingOrders()


@pytest.mark.parametrize("machine", [None, RIG])
def test_impacts_that_fit_no_part_are_listed(machine):
    evidence = fault_evidence(impacts(6.4) + shaft_tones(), FS, HZ, machine)
    (row,) = evidence.unexplained
    assert (row["order"], row["hertz"]) == pytest.approx((6.4, 6.4 * HZ), 0.002)
    assert not evidence.findings
    orders, height = evidence.spectrum(row)
    assert np.interp(6.4, orders, height) > 5


def test_a_shaft_the_mains_or_a_finding_explains_its_impacts():
    for order, machine in [(1, None), (100 / HZ, None), (BEARING.orders.outer, RIG)]:
        assert not fault_evidence(impacts(order) + shaft_tones(), FS, HZ, machine).unexplained


def test_noise_stays_far_under_the_threshold():
    rng = np.random.default_rng(0)
    for seconds in np.geomspace(0.1, 4, 30):
        x = rng.standard_t(4, size=(2, int(seconds * FS)))
        assert fault_evidence(x, FS, HZ, RIG).strength.max() < 0.7


def test_a_faint_modulation_is_no_fault_however_long_the_recording():
    x = modulated(BEARING.orders.outer, 0.03, seconds=34)
    evidence = fault_evidence(x, FS, HZ, RIG)
    assert len(evidence.rows[0]["lines_found"]) >= 3
    assert not evidence.findings


def test_one_line_is_no_fault():
    assert not named(modulated(BEARING.orders.outer, 0.5, n_harmonics=1), FS, HZ, RIG)


def test_even_harmonics_alone_are_no_fault():
    machine = Machine(bearings=[MountedBearing("input", BearingOrders(3.3, 4.7, 5.4, 0.41))])
    assert not named(modulated(2 * 3.3, 0.25), FS, HZ, machine)


def test_shaft_harmonics_and_mains_do_not_pass_for_a_bearing():
    close = Machine(bearings=[MountedBearing("input", Bearing(8, 0.3125, 1.319))])  # 3.05, 4.95
    assert not named(modulated(1, 0.1, n_harmonics=20), FS, HZ, close)
    assert not named(modulated(100 / HZ, 0.25), FS, 100 / BEARING.orders.outer / 1.005, RIG)
    assert not named(modulated(2.02, 0.15, n_harmonics=10), FS, HZ, close)  # an inverter


def test_two_faults_are_both_named():
    orders = BEARING.orders
    x = impacts(orders.outer) + impacts(orders.inner, 14, seed=1, sideband=1)
    assert {fault for _, fault in named(x, FS, HZ, RIG)} == {"outer race", "inner race"}


def test_like_bearings_are_told_apart_by_their_channels_or_not_at_all():
    x = [modulated(1, 0), impacts(BEARING.orders.outer, seed=1)]
    twins = Machine(bearings=[MountedBearing(name, BEARING) for name in ("left", "right")])
    found = find_faults(x, FS, HZ, twins)
    assert list(found.part) == ["left bearing or right bearing"]
    assert "cannot be told apart" in found.attrs["notes"][-1]
    wired = [MountedBearing(name, BEARING, channel=k) for k, name in enumerate(["left", "right"])]
    assert named(x, FS, HZ, Machine(bearings=wired)) == [("right bearing", "outer race")]
    with pytest.raises(ChannelError, match="right bearing at channel 1"):
        find_faults(x[0], FS, HZ, Machine(bearings=wired))


def test_what_cannot_be_told_is_said():
    short = find_faults(modulated(BEARING.orders.outer, seconds=0.07), FS, HZ, RIG)
    assert short.empty
    assert "too short" in short.attrs["notes"][0]
    assert "too low" in find_faults(modulated(1, 0)[:2000], 400, HZ, RIG).attrs["notes"][0]
    assert "constant" in find_faults(np.ones(9000), FS, HZ, RIG).attrs["notes"][0]
    assert "Check the speed" in find_faults(modulated(1, 0), FS, HZ, "23:59").attrs["notes"][0]


@pytest.mark.parametrize("gear", GEARBOX.gears, ids=lambda gear: gear.name)
def test_a_broken_tooth_is_put_on_its_gear(gear):
    run = simulate(GEARBOX, [Fault("broken", gear.name)], duration_s=5, random_state=0)
    assert named(run.vibration, run.fs, 25 * 1.06, GEARBOX) == [(gear.name, "tooth")]


def test_eccentricity_is_measured_as_its_depth_of_modulation():
    angle = 2 * np.pi * HZ * np.arange(3 * FS) / FS
    tones = np.cos(23 * angle) + np.cos(46 * angle)
    x = (1 + 0.3 * np.cos(23 / 59 * angle)) * tones + 0.1 * modulated(1, 0)
    evidence = fault_evidence(x, FS, HZ, "23:59")
    assert [(f["part"], f["fault"]) for f in evidence.findings] == [
        ("stage 1 driven gear", "eccentricity")
    ]
    assert_allclose(evidence.size[3, 0, :2], 0.3, rtol=0.2)


def test_one_knock_is_no_broken_tooth():
    run = simulate("23:59", duration_s=3, random_state=0)
    run.vibration[0, 20_000] += 300
    assert not named(run.vibration, run.fs, 25, "23:59")


def test_a_drift_without_a_tachometer_accuses_no_gear_and_hides_no_tooth():
    drift = 25 * np.linspace(0.975, 1.025, 120_000)
    for faults, expected in [([], []), ([Fault("broken", 1)], [("stage 1 driven gear", "tooth")])]:
        run = simulate("23:59", faults, duration_s=6, shaft_hz=drift, random_state=0)
        assert named(run.vibration, run.fs, 25, "23:59") == expected


@pytest.mark.parametrize("gear", ["stage 1 driven gear", "stage 2 driving gear"])
def test_a_run_up_names_both_gears_of_the_shaft_that_knocks(gear):
    ramp, teeth = np.linspace(15, 35, 80_000), "23:59,17:41"
    run = simulate(teeth, [Fault("broken", gear)], duration_s=4, shaft_hz=ramp, random_state=0)
    both = "stage 1 driven gear or stage 2 driving gear"
    assert named(run.vibration, run.fs, run.shaft_hz, teeth) == [(both, "tooth")]


def test_a_ramp_is_followed_by_its_tachometer():
    faults = [Fault("broken", "stage 1 driven gear")]
    ramp = np.linspace(20, 30, 80_000)
    run = simulate(GEARBOX, faults, duration_s=4, shaft_hz=ramp, pulses_per_rev=4, random_state=0)
    speed = tachometer_speed(run.tacho, run.fs, 4)
    assert named(run.vibration, run.fs, speed, GEARBOX) == [("stage 1 driven gear", "tooth")]


@pytest.mark.parametrize("error", [0, 0.07, -0.15])
def test_a_sound_gearbox_shows_its_speed_and_no_fault(error):
    run = simulate(GEARBOX, duration_s=5, random_state=0)
    evidence = fault_evidence(run.vibration, run.fs, 25 * (1 + error), GEARBOX)
    assert evidence.shaft_hz == pytest.approx(run.shaft_hz.mean(), 5e-4)
    assert not evidence.findings
    assert any("not the" in note for note in evidence.notes) == (error == -0.15)


def test_gain_offset_and_a_dead_channel_change_nothing():
    x = simulate(GEARBOX, [Fault("broken")], duration_s=2, random_state=0).vibration[0]
    plain = fault_evidence(x, 20_000, 25, GEARBOX)
    other = fault_evidence([0 * x, 1e-9 * (x.astype(float) + 40)], 20_000, 25, GEARBOX)
    assert_allclose(other.strength[:5], plain.strength[:5], rtol=0.02)
    assert [row["channel"] for row in other.findings] == [1]
    orders, height = plain.spectrum(plain.findings[0])
    assert np.interp(plain.findings[0]["lines_found"], orders, height).min() > 2


@given(signals(n_times=(2, 6000)), machines(), st.floats(0.5, 400))
def test_any_signal_gives_plain_finite_rows(x, machine, shaft_hz):
    evidence = fault_evidence(x, 2000, shaft_hz, machine)
    assert len(json.loads(json.dumps(evidence.rows, allow_nan=False))) == len(machine.defects)
    assert (evidence.strength >= 0).all()


def test_columns_of_samples_are_refused():
    with pytest.raises(ValueError, match="transpose"):
        find_faults(np.zeros((5000, 2)), FS, HZ, RIG)


def test_a_classifier_of_evidence_serves_another_machine():
    def features(bearing):
        machine, orders = Machine(bearings=[MountedBearing("b", bearing)]), bearing.orders
        X = [
            impacts(order, 8, 0.34, seed)
            for order in (orders.outer, orders.inner)
            for seed in range(4)
        ]
        X = np.stack([X, np.full_like(X, HZ)], axis=1)
        fitted = clone(FaultEvidenceTransformer(FS, machine)).set_output(transform="pandas").fit(X)
        return pickle.loads(pickle.dumps(fitted)).transform(X)

    y, other = np.repeat(["outer", "inner"], 4), features(Bearing(13, 3.5, 25.6))
    assert list(other.idxmax(axis=1)) == [f"{race}_race" for race in y]
    assert list(KELMClassifier().fit(features(BEARING), y).predict(other)) == list(y)


@pytest.mark.parametrize(
    ("name", "file", "expected"),
    [
        ("cwru", "inner14_load2.wav", ["inner race"]),
        ("mfpt", "outer_1.wav", ["outer race"]),
        ("mfpt", "normal_1.wav", []),
        ("phm09_helical", "helical1_45hz_low.wav", []),
        ("phm09_helical", "helical1_50hz_low.wav", []),
        ("adi_rotor", "inner2_1800_00lb.wav", ["inner race"]),
        ("adi_rotor", "bent1_2400_00lb.wav", []),
        ("hou_gearbox", "faulty.wav", ["tooth"]),
        ("hou_gearbox", "healthy.wav", []),
    ],
)
def test_real_recordings(real_data, name, file, expected):
    row = pd.read_csv(real_data / name / "index.csv", index_col="file").loc[file]
    x = np.atleast_2d(wavfile.read(real_data / name / file)[1].T)[:2]
    found = find_faults(x, row.fs, row.rpm / 60, real_data / name / "machine.toml")
    assert list(found.fault) == expected

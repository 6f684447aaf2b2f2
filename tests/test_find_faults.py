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
from skgearfault.signal._parts._demodulation import between_lines, floor_of, lines_of
from skgearfault.signal._spectra import hann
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


def test_spectra_agree_with_plain_transforms():
    x = np.random.default_rng(0).normal(size=1000)
    x -= x.mean()
    padded = np.abs(fft.rfft(x * hann(1000), 2000))[:400]
    assert_allclose(np.sqrt(lines_of(x, 400))[6:], padded[6:], atol=0.04 * padded.mean())
    tone = np.cos(2 * np.pi * 100.3 * np.arange(1000) / 1000 + 1)
    assert between_lines(fft.rfft(tone), np.array(100.3)) == pytest.approx(500 * np.exp(1j), 0.1)


def test_the_floor_is_the_mean_of_the_noise_whatever_the_lines():
    level = np.geomspace(1, 100, 20_000)
    power = level * np.random.default_rng(0).exponential(size=len(level))
    power[::100] *= 1e4
    assert np.median(floor_of(power) / level) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("error", [-0.02, 0, 0.02])
@pytest.mark.parametrize("defect", RIG.defects, ids=lambda defect: defect.fault)
def test_each_bearing_fault_is_named_with_its_lines(defect, error):
    x = modulated(defect.order, 0.25, sideband=defect.sideband)
    (found,) = find_faults(x, FS, HZ * (1 + error), RIG).itertuples()
    assert (found.part, found.fault) == ("input bearing", defect.fault)
    assert set(found.lines_found) <= set(found.lines_expected)
    speed = fault_evidence(x, FS, HZ * (1 + error), RIG).shaft_hz
    assert found.found_order * speed == pytest.approx(defect.order * HZ, 0.003)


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


@pytest.mark.parametrize("order", [2.03, 4.06])
def test_lines_that_an_inverter_would_also_give_are_said_to_be_doubtful(order):
    orders = BearingOrders(order, 1.463 * order, 4.6, 0.406)
    machine = Machine(bearings=[MountedBearing("b", orders)])
    for depth, expected in [(0.5, ["outer race"]), (0.09, [])]:
        found = find_faults(modulated(order, depth), FS, HZ, machine)
        assert list(found.fault) == expected
        assert "inverter" in found.attrs["notes"][-1]
    assert not find_faults(modulated(BEARING.orders.outer), FS, HZ, RIG).attrs["notes"]


def test_faint_impacts_show_in_the_quiet_stretches_of_a_gear():
    rng, machine = np.random.default_rng(0), Machine([(23, 59)], RIG.bearings)
    turns = HZ * np.arange(4 * FS) / FS
    roughness = rng.lognormal(0, 0.8, 23)[(23 * turns).astype(int) % 23]
    sound = roughness * rng.normal(size=len(turns)) + np.cos(2 * np.pi * 23 * turns)
    impacts = np.diff(np.floor(BEARING.orders.outer * turns), prepend=0)
    assert not named(sound, FS, HZ, machine)
    assert named(sound + 2.4 * impacts, FS, HZ, machine) == [("input bearing", "outer race")]


def test_two_faults_are_both_named():
    orders = BEARING.orders
    x = modulated(orders.outer) + modulated(orders.inner, seed=1, sideband=1)
    assert {fault for _, fault in named(x, FS, HZ, RIG)} == {"outer race", "inner race"}


def test_like_bearings_are_told_apart_by_their_channels_or_not_at_all():
    x = [modulated(1, 0), modulated(BEARING.orders.outer, seed=1)]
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
    hidden = Machine(bearings=[MountedBearing("input", BearingOrders(3, 5.2, 4.4, 0.37))])
    assert "outer race" in find_faults(modulated(1, 0), FS, HZ, hidden).attrs["notes"][0]
    assert "too low" in find_faults(modulated(1, 0)[:2000], 400, HZ, RIG).attrs["notes"][0]
    assert "constant" in find_faults(np.ones(9000), FS, HZ, RIG).attrs["notes"][0]
    assert "Check the speed" in find_faults(modulated(1, 0), FS, HZ, "23:59").attrs["notes"][0]


@pytest.mark.parametrize("gear", GEARBOX.gears, ids=lambda gear: gear.name)
def test_a_broken_tooth_is_put_on_its_gear(gear):
    run = simulate(GEARBOX, [Fault("broken", gear.name)], duration_s=5, random_state=0)
    assert named(run.vibration, run.fs, 25 * 1.02, GEARBOX) == [(gear.name, "tooth")]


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


def test_a_ramp_is_followed_by_its_tachometer():
    faults = [Fault("broken", "stage 1 driven gear")]
    ramp = np.linspace(20, 30, 80_000)
    run = simulate(GEARBOX, faults, duration_s=4, shaft_hz=ramp, pulses_per_rev=4, random_state=0)
    speed = tachometer_speed(run.tacho, run.fs, 4)
    assert named(run.vibration, run.fs, speed, GEARBOX) == [("stage 1 driven gear", "tooth")]


@pytest.mark.parametrize("error", [0, 0.02, -0.15])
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
            modulated(order, 0.4, 0.34, seed)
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
        ("cwru", "inner14_load1.wav", ["inner race"]),
        ("mfpt", "outer_1.wav", ["outer race"]),
        ("mfpt", "normal_1.wav", []),
        ("phm09_helical", "helical1_45hz_low.wav", []),
    ],
)
def test_real_recordings(real_data, name, file, expected):
    row = pd.read_csv(real_data / name / "index.csv", index_col="file").loc[file]
    x = np.atleast_2d(wavfile.read(real_data / name / file)[1].T)[:2]
    found = find_faults(x, row.fs, row.rpm / 60, real_data / name / "machine.toml")
    assert list(found.fault) == expected

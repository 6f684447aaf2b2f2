import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skgearfault import KELMClassifier, signal
from skgearfault.datasets import (
    Fault,
    make_gearbox_windows,
    make_rlmd_pnn_study,
    make_sdae_kelm_study,
    simulate,
    simulate_life,
)
from skgearfault.datasets._simulator._faults import DEFAULT_BEARING
from skgearfault.feature_extraction import StatisticsTransformer
from skgearfault.kinematics import (
    Bearing,
    BearingOrders,
    GearTrain,
    Machine,
    MountedBearing,
    Planetary,
)
from skgearfault.model_selection import RecordingKFold

TRAIN, PLANETS = GearTrain([(23, 59), (17, 41)]), Planetary(28, 36, 100, 4)
SHAFTS, STAGE, BEARING = TRAIN.frequencies(), PLANETS.frequencies(), DEFAULT_BEARING.frequencies()
MIXED = Machine(
    [(31, 47), Planetary(21, 30, 81, 3), (53, 19)],
    [
        MountedBearing("motor", BearingOrders(3.58, 5.42, 4.71, 0.398), channel=0),
        MountedBearing("sun", Bearing(11, 8, 43), shaft=2),
    ],
)


def height(gearbox, faults, order, envelope, duration_s=4):
    run = simulate(gearbox, faults, duration_s=duration_s, untidiness=0, random_state=0)
    x = run.vibration[0] / run.vibration[0].std()
    orders, amplitude = signal.order_spectrum(
        signal.envelope(x, run.fs, (4500, 9500)) if envelope else x, run.fs, run.shaft_hz
    )
    return amplitude[np.abs(orders - order) < 0.011].max()


@pytest.mark.parametrize(
    ("gearbox", "fault", "order", "envelope"),
    [
        (TRAIN, Fault("chip", 0), 1, True),
        (TRAIN, Fault("broken", 1), SHAFTS["shaft 2"], True),
        (TRAIN, Fault("broken", 3), 5 * SHAFTS["shaft 3"], True),
        (TRAIN, Fault("crack", 0), SHAFTS["mesh 1"] + 3, False),
        (TRAIN, Fault("eccentricity", 1), SHAFTS["mesh 1 + 1 x shaft 2"], False),
        (TRAIN, Fault("wear", 0), 5 * SHAFTS["mesh 1"], False),
        (TRAIN, Fault("outer_race"), BEARING["outer race"], True),
        (TRAIN, Fault("inner_race"), BEARING["inner race"] + 1, True),
        (TRAIN, Fault("ball"), BEARING["ball fault"], True),
        (TRAIN, Fault("missing_ball"), BEARING["cage"], True),
        *(
            (PLANETS, Fault("broken", part), STAGE[f"{part} fault"], True)
            for part in ("sun", "planet", "ring")
        ),
    ],
)
def test_each_fault_raises_the_line_that_kinematics_names(gearbox, fault, order, envelope):
    assert height(gearbox, [fault], order, envelope) > 2 * height(gearbox, [], order, envelope)


def test_passing_planets_modulate_the_mesh():
    at, off = (
        height(PLANETS, [], STAGE["mesh"] + k * STAGE["planet pass"], False) for k in (1, 0.5)
    )
    assert at > 4 * off


def test_mesh_line_and_tachometer_survive_a_ramp():
    heights = []
    for speed in (25, np.linspace(20, 30, 80_000)):
        run = simulate(
            "11:40", duration_s=4, shaft_hz=speed, pulses_per_rev=4, untidiness=0, random_state=0
        )
        measured = signal.tachometer_speed(run.tacho, run.fs, 4)
        orders, amplitude = signal.order_spectrum(
            run.vibration[0], run.fs, measured, revolutions=16
        )
        assert orders[amplitude.argmax()] == 11
        heights.append(amplitude.max() / run.vibration.std())
    assert_allclose(*heights, rtol=0.05)


def test_accuracy_falls_with_severity_and_noise_and_level_tells_nothing():
    def simulated(severity, snr_db):
        classes = {"ok": [], "broken": [Fault("broken", 0, severity)]}
        settings = {"speeds_hz": [25], "n_recordings": 40, "n_windows": 1, "window": 4096}
        return make_gearbox_windows(TRAIN, classes, snr_db=snr_db, random_state=0, **settings)

    def score(model, X, data):
        return cross_val_score(model, X, data.y, groups=data.groups, cv=RecordingKFold()).mean()

    model = make_pipeline(StatisticsTransformer(), StandardScaler(), KELMClassifier())
    clear, mild, noisy = simulated(1, 15), simulated(0.02, 15), simulated(1, -25)
    assert score(model, clear.X, clear) > 0.9
    assert max(score(model, mild.X, mild), score(model, noisy.X, noisy)) < 0.7
    assert score(KNeighborsClassifier(), clear.X.std(axis=-1), clear) < 0.65


@pytest.mark.parametrize(
    ("make", "shape", "fs", "n_recordings"),
    [
        (make_sdae_kelm_study, (750, 1, 800), 20_000, 5),
        (make_rlmd_pnn_study, (450, 1, 2048), 20_480, 15),
    ],
)
def test_presets_have_the_studies_sizes_and_are_seeded(make, shape, fs, n_recordings):
    data = make(random_state=0)
    assert (data.X.shape, data.fs, len(set(data.y)), len(set(data.groups))) == (
        shape,
        fs,
        5,
        n_recordings,
    )
    assert_array_equal(data.X, make(random_state=0).X)
    assert len(set(make(4, n_windows=1).groups)) == 20


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (make_sdae_kelm_study, [0.90172, 1.04283, 0.701, 0.13126, 0.63183]),
        (make_rlmd_pnn_study, [0.41388, 0.50056, -0.9889, -1.53035, 0.19399]),
    ],
)
def test_presets_keep_the_values_behind_the_published_figures(make, expected):
    assert_allclose(make(1, n_windows=1, random_state=0).X[:, 0, -1], expected, atol=1e-4)


@pytest.mark.parametrize("defect", MIXED.defects, ids=lambda d: f"{d.part} {d.fault}")
def test_every_defect_of_a_mixed_machine_shows_at_its_own_order(defect):
    order, envelope = {
        "wear": (5 * defect.mesh, False),
        "eccentricity": (defect.mesh + defect.order, False),
    }.get(defect.fault, (defect.order, True))
    # The planets of this stage mesh in phase, so its sidebands stand round the mesh itself.
    faults, duration_s = [Fault(defect.fault, defect.part)], 24 if defect.fault == "cage" else 4
    sick, sound = (height(MIXED, f, order, envelope, duration_s) for f in (faults, []))
    assert sick > 2 * sound


def envelope_orders(run, channel=0):
    level = signal.envelope(run.vibration[channel], run.fs, (2000, 9000))
    return signal.order_spectrum(level / level.mean(), run.fs, run.shaft_hz, max_order=30)


@pytest.mark.parametrize(
    ("kind", "order", "way"), [("outer race", 3.58, -1), ("inner race", 5.42, 1)]
)
def test_a_lagging_cage_lowers_the_outer_line_and_raises_the_inner(kind, order, way):
    rig = Machine(bearings=MIXED.bearings[:1])
    run = simulate(rig, [Fault(kind, "motor")], duration_s=8, n_channels=2, random_state=0)
    (orders, near), (_, far) = envelope_orders(run), envelope_orders(run, 1)
    line = np.argmax(near * (np.abs(orders / order - 1) < 0.03))
    assert 0.001 < way * (orders[line] / order - 1) < 0.02
    assert near[line] > 2 * far[line]


def test_a_sound_gearbox_is_untidy_in_a_way_that_belongs_to_its_build():
    def harmonics(seed, **options):
        run = simulate("32:96,48:80", duration_s=6, random_state=seed, **options)
        orders, amplitude = envelope_orders(run)
        lines = np.array([amplitude[np.abs(orders - k / 3) < 0.01].max() for k in range(1, 46)])
        return np.log(lines / np.median(amplitude))

    first, again, rebuilt = harmonics(0), harmonics(1), harmonics(1, assembly=1)
    assert np.median(first) > np.median(harmonics(0, untidiness=0)) + np.log(2)
    assert np.std(first - again) < 0.7 * np.std(first - rebuilt)


def test_mains_hum_keeps_its_frequency_at_any_speed():
    for speed in (17, 37):
        run = simulate(Machine(), duration_s=12, shaft_hz=speed, untidiness=3, random_state=0)
        hertz, amplitude = signal.amplitude_spectrum(run.vibration[0], run.fs)
        mains = np.abs(np.abs(hertz - 55) - 5) < 0.1
        assert amplitude[mains].max() > 5 * np.median(amplitude[hertz < 100])


def test_a_life_is_lazy_and_repeatable_and_grows_louder_after_the_onset():
    life = simulate_life(
        MIXED, [Fault("outer_race")], n_snapshots=10_000, onset=0.6, random_state=0
    )
    assert (len(life), np.argmax(life.damage > 0), life.time_s[2]) == (10_000, 6000, 1200)
    assert life.damage[-1] == pytest.approx(1)
    assert len(pickle.dumps(life)) < 300_000
    assert_array_equal(life[9000].vibration, life[8000::500][2].vibration)
    sound, late = ([run.vibration.std() for run in part] for part in (life[:6000:600], life[-5:]))
    assert len(set(sound)) == 10
    assert np.mean(late) > 1.1 * np.mean(sound)


@pytest.mark.parametrize(
    ("machine", "fault", "message"),
    [
        (MIXED, Fault("chip", "stage 1 sun"), "'stage 2 sun'.*got 'stage 1 sun'"),
        (MIXED, Fault("chip", "motor bearing"), "gear fault's part"),
        (MIXED, Fault("ball", 2), "'motor bearing'.*got 2"),
        (Machine(), Fault("wear"), "no stages"),
    ],
)
def test_a_fault_on_no_part_of_the_machine_is_refused(machine, fault, message):
    with pytest.raises(ValueError, match=message):
        simulate_life(machine, [fault])

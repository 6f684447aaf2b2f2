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
)
from skgearfault.datasets._faults import DEFAULT_BEARING
from skgearfault.feature_extraction import StatisticsTransformer
from skgearfault.kinematics import GearTrain, Planetary
from skgearfault.model_selection import RecordingKFold

TRAIN, PLANETS = GearTrain([(23, 59), (17, 41)]), Planetary(28, 36, 100, 4)
SHAFTS, STAGE, BEARING = TRAIN.frequencies(), PLANETS.frequencies(), DEFAULT_BEARING.frequencies()


def height(gearbox, faults, order, envelope):
    run = simulate(gearbox, faults, duration_s=4, random_state=0)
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
            GearTrain([(11, 40)]), duration_s=4, shaft_hz=speed, pulses_per_rev=4, random_state=0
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

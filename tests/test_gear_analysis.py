import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from skgearfault import feature_extraction as fe
from skgearfault import signal
from skgearfault.io import read_index, read_recording
from skgearfault.kinematics import Bearing, GearTrain, Planetary

FS = 10_000
TIME = np.arange(4 * FS) / FS
RAMP = 20 + 2.5 * TIME
ANGLE = 2 * np.pi * (20 * TIME + 1.25 * TIME**2)
STEADY = 2 * np.pi * 25 * TIME
NOISE = np.random.default_rng(0).normal(size=len(TIME))


def test_train_frequencies():
    lines = GearTrain([(32, 96), (48, 80)]).frequencies(30)
    expected = {
        "shaft 2": 10,
        "shaft 3": 6,
        "mesh 1": 960,
        "mesh 2": 480,
        "mesh 2 - 1 x shaft 3": 474,
    }
    expected |= {"mesh 1 + 1 x shaft 1": 990, "hunting tooth 2": 2, "assembly phase 2": 30}
    assert lines[list(expected)].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("driven", "fixed", "expected"),
    [
        (
            "sun",
            "ring",
            {"carrier": 1, "mesh": 100, "sun fault": 15, "ring fault": 3, "planet fault": 2.5},
        ),
        ("carrier", "ring", {"sun": 36, "mesh": 600, "planet pass": 18}),
        ("sun", "carrier", {"ring": 1.2, "mesh": 120}),
        ("ring", "sun", {"carrier": 5, "mesh": 100}),
    ],
)
def test_planetary_frequencies(driven, fixed, expected):
    lines = Planetary(20, 40, 100, 3, driven, fixed).frequencies(6)
    assert lines[list(expected)].to_dict() == pytest.approx(expected)


def test_bearing_frequencies_are_the_catalogues():
    assert_allclose(
        Bearing(9, 0.3126, 1.537).frequencies(),
        [0.39828, 3.5848, 5.4152, 2.3567, 4.7135],
        rtol=2e-4,
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: GearTrain([(0, 42)]), "tooth count"),
        (lambda: GearTrain([8, 42]), "driving, driven"),
        (lambda: GearTrain([(8, 42)]).frequencies(0), "above zero"),
        (lambda: Planetary(20, 40, 60), "cannot hold"),
        (lambda: Planetary(20, 40, 100, 6), "collide"),
        (lambda: Bearing(20, 10, 30), "do not fit"),
        (lambda: signal.order_spectrum(NOISE, FS, 0), "above zero"),
        (lambda: signal.order_spectrum(NOISE, FS, [25, 25]), "one for each"),
        (lambda: signal.synchronous_average(NOISE[:300], FS, 25), "0.75 revolutions.*400 samples"),
        (lambda: signal.tachometer_speed(np.zeros(1000), FS), "0 pulses"),
        (lambda: signal.tachometer_speed(NOISE, FS), "no steady train"),
        (lambda: signal.envelope(NOISE, FS, (100, 9000)), "within 0 to 5000"),
        (lambda: signal.gear_indicators(NOISE, FS, 25, 300), "lies past"),
    ],
)
def test_impossible_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("per_rev", [1, 10])
@pytest.mark.parametrize("flaw", ["none", "missed", "doubled", "bounce", "noise"])
def test_tachometer_follows_a_ramp(per_rev, flaw):
    pulses = 5 * np.clip(3 * np.sin(per_rev * ANGLE) - 1, 0, 1)
    cycle = per_rev * ANGLE / (2 * np.pi) - 50 * per_rev
    if flaw == "missed":
        pulses[(cycle > 0) & (cycle < 1)] = 0
    if flaw in ("doubled", "bounce"):
        pulses[np.abs(cycle - (0.75 if flaw == "doubled" else 0.55)) < 0.03] = 5
    pulses += 0.15 * NOISE * (flaw == "noise")
    speed = signal.tachometer_speed(pulses, FS, per_rev)
    assert_allclose(speed[2000:-2000], RAMP[2000:-2000], rtol=0.006)


@pytest.mark.parametrize("order", [7, 32.37, 120])
def test_a_line_keeps_its_order_and_amplitude_on_a_ramp(order):
    orders, amplitude = signal.order_spectrum(3 * np.sin(order * ANGLE), FS, RAMP)
    assert orders[amplitude.argmax()] == pytest.approx(order, abs=0.005)
    assert amplitude.max() == pytest.approx(3, rel=0.04)


def test_resampling_does_not_alias():
    turns = signal.angular_resample(np.cos(5 * ANGLE) + np.cos(37 * ANGLE), FS, RAMP, 64)
    assert np.abs(turns[1:-1] - np.cos(5 * 2 * np.pi * np.arange(64) / 64)).max() < 0.005


def test_averaging_keeps_one_shaft_and_cuts_noise_by_the_root():
    average = signal.synchronous_average(
        np.sin(2 * STEADY / 5) + np.sin(STEADY / 4), FS, 25, ratio=1 / 5
    )
    assert_allclose(average, np.sin(4 * np.pi * np.arange(2000) / 2000), atol=0.005)
    single = signal.angular_resample(NOISE, FS, 25).std()
    assert single / signal.synchronous_average(NOISE, FS, 25).std() == pytest.approx(
        100**0.5, rel=0.12
    )


def test_indicators_of_a_known_average():
    turn = 2 * np.pi * np.arange(400) / 400
    mesh = np.cos(turn) + 2 * np.cos(20 * turn) + np.cos(40 * turn)
    sideband, rest = 0.5 * np.cos(21 * turn), 0.2 * np.cos(17 * turn) + 0.1 * np.cos(51 * turn)
    average = mesh + sideband + rest
    assert_allclose(
        signal.split_average(average + 9, 20), [mesh + sideband, sideband + rest, rest], atol=1e-12
    )
    expected = {
        "rms": average.std(),
        "kurtosis": stats.kurtosis(average) + 3,
        "crest_factor": np.abs(average).max() / average.std(),
        "fm0": np.ptp(average) / 3,
        **{
            name: np.mean(rest**p) / rest.std() ** p
            for name, p in (("fm4", 4), ("m6a", 6), ("m8a", 8))
        },
        "na4": np.mean((sideband + rest) ** 4) / 0.3**2,
        "energy_ratio": rest.std() / (mesh + sideband).std(),
        "sideband_ratio": 0.7 / 2,
        "residual_variance": 0.15,
    }
    assert signal.gear_indicators(
        np.tile(average, 100), FS, 25, 20, reference_variance=0.3
    ) == pytest.approx(expected, rel=0.01)


def test_kurtosis_finds_the_ringing_band_and_the_envelope_its_rate():
    x = (
        NOISE
        + 9 * np.sin(2 * np.pi * 500 * TIME)
        + 5 * np.exp(-900 * (TIME % (1 / 13))) * np.sin(2 * np.pi * 3100 * TIME)
    )
    low, high = signal.impulsive_band(x, FS)
    hertz, amplitude = signal.envelope_spectrum(x, FS, (low, high))
    assert low < 3100 < high
    assert hertz[amplitude.argmax()] % 13 == 0
    assert_allclose(signal.spectral_kurtosis(NOISE, FS)[1], 0, atol=0.25)
    assert signal.spectral_kurtosis(x, FS, 100)[1][4] == pytest.approx(-1, abs=0.02)


def test_transformers_put_a_line_in_one_column_at_any_speed():
    speeds, t = np.array([[20.0], [31.0]]), TIME[:10_000]
    angle = 2 * np.pi * speeds * t
    x = (1 + 0.5 * np.cos(3 * angle)) * np.sin(40 * angle)
    X = np.stack([np.broadcast_to(speeds, x.shape), x], axis=1)
    for kind, name, height in [
        (fe.OrderSpectrumTransformer, "order_40", 1),
        (fe.EnvelopeOrderSpectrumTransformer, "envelope_order_3", 0.5),
    ]:
        frame = kind(FS, speed_channel=0).set_output(transform="pandas").fit_transform(X)
        assert frame.idxmax(axis=1).tolist() == [name] * 2
        assert_allclose(frame[name], height, rtol=0.02)
    indicators = (
        fe.GearIndicatorTransformer(FS, 40, shaft_hz=20.0).set_output(transform="pandas").fit(x[:1])
    )
    assert_allclose(indicators.transform(x[:1])["sideband_ratio"], 0.5, rtol=0.02)
    assert_allclose(indicators.transform(2 * x[:1])["na4"], 16 * indicators.transform(x[:1])["na4"])
    with pytest.raises(ValueError, match="should hold shaft speed"):
        fe.OrderSpectrumTransformer(FS).fit(X)


def test_real_tachometer_and_mesh_lines(real_data):
    index = read_index(real_data / "phm09_spur" / "index.csv")
    for row in index.itertuples():
        recording = read_recording(real_data / "phm09_spur" / row.file)
        speed = signal.tachometer_speed(recording.data[2], recording.fs, 10)
        assert 60 * speed.mean() == pytest.approx(row.rpm, rel=0.001)
        if row.label == "spur1":
            orders, amplitude = signal.order_spectrum(
                recording.data[1], recording.fs, speed, max_order=40
            )
            for mesh in (16, 32):
                assert amplitude[np.abs(orders - mesh) < 0.02].max() > 5 * np.median(
                    amplitude[np.abs(orders - mesh) < 2]
                )
            refined = signal.refine_speed(recording.data[:2], recording.fs, row.speed)
            assert 60 * refined == pytest.approx(row.rpm, rel=0.002)

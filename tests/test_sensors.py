import numpy as np
import pytest
from scipy.signal import butter, lfilter

from skgearfault import signal
from skgearfault.datasets import simulate
from skgearfault.io import read_recording
from skgearfault.signal._sensor import is_hum


def hum(fs, duration_s, mains, harmonics, noise, colour="white"):
    rng = np.random.default_rng(0)
    t = np.arange(int(fs * duration_s)) / fs
    floor = rng.normal(size=len(t))
    if colour == "pink":
        floor = np.fft.irfft(np.fft.rfft(floor) / np.arange(1, len(t) // 2 + 2) ** 0.5, len(t))
    if colour == "filtered":
        floor = lfilter(*butter(6, 0.7), floor)
    tones = [size * np.sin(2 * np.pi * k * mains * t + k) for k, size in harmonics.items()]
    return 3 + sum(tones) + noise * floor / floor.std()


@pytest.mark.parametrize(("fs", "duration_s"), [(33_333, 0.25), (12_000, 4)])
@pytest.mark.parametrize("mains", [49.9, 60.05])
@pytest.mark.parametrize(
    "harmonics", [{1: 1}, {1: 0.5, 2: 0.2, 3: 1}, {k: 1 / k for k in range(1, 40, 2)}]
)
@pytest.mark.parametrize(
    ("noise", "colour"), [(0.001, "white"), (1, "white"), (0.1, "pink"), (0.1, "filtered")]
)
def test_hum_over_any_plain_floor_is_no_signal(fs, duration_s, mains, harmonics, noise, colour):
    x = hum(fs, duration_s, mains, harmonics, noise, colour)
    assert (signal.sensor_status(x), signal.sensor_status(x, fs)) == ("ok", "no_signal")


@pytest.mark.parametrize("shaft_hz", [25, 30, 50, 60])
def test_a_machine_under_loud_hum_still_has_a_signal(shaft_hz):
    run = simulate("20:40", shaft_hz=shaft_hz, wander=0, random_state=0)
    for mains in (50, 60):
        assert not is_hum(run.vibration[0] + hum(run.fs, 1, mains, {1: 5}, 0), run.fs)


def test_other_tones_and_plain_noise_are_no_hum():
    assert not is_hum(hum(20_000, 1, 47, {1: 1}, 0.1), 20_000)
    assert not is_hum(hum(20_000, 1, 50, {}, 1), 20_000)
    assert not is_hum(hum(8000, 1, 60, {8: 1}, 0.3), 8000)  # 20 teeth at 24 Hz
    assert not is_hum(np.zeros(20_000), 20_000)


@pytest.mark.parametrize("name", ["phm09_spur", "phm09_helical", "cwru", "mfpt", "ims", "femto"])
def test_no_real_recording_is_hum(real_data, name):
    for file in sorted((real_data / name).glob("*.wav"))[:-2:9]:
        recording = read_recording(file)
        assert not any(is_hum(x, recording.fs) for x in recording.data[:2]), file


def test_the_impulsive_band_carries_the_rate_of_a_real_race_fault(real_data):
    x = read_recording(real_data / "cwru" / "outer21_load0.wav").data[0]
    hertz, amplitude = signal.envelope_spectrum(x, 12_000, signal.impulsive_band(x, 12_000))
    off = np.abs(hertz / 107.4 - 1)
    assert amplitude[off < 0.02].max() > 30 * np.median(amplitude[off < 0.3])


@pytest.mark.parametrize("rate", [40, 110, 400])
def test_the_impulsive_band_is_not_drawn_to_a_narrow_burst(rate):
    t = np.arange(48_000) / 12_000
    rings = 4 * np.exp(-2500 * (t % (1 / rate))) * np.sin(2 * np.pi * 3000 * t)
    burst = 3 * np.exp(-(((t - 2) / 0.03) ** 2)) * np.sin(2 * np.pi * 3500 * t)
    x = rings + burst + np.random.default_rng(0).normal(0, 0.2, len(t))
    hertz, amplitude = signal.envelope_spectrum(x, 12_000, signal.impulsive_band(x, 12_000))
    assert amplitude[hertz == rate] > 20 * np.median(amplitude[np.abs(hertz / rate - 1) < 0.3])


@pytest.mark.parametrize("hertz", [14.3, 24.7, 160, 990])
@pytest.mark.parametrize(("fs", "duration_s"), [(2560, 1.3), (25_600, 5)])
def test_velocity_of_a_tone_is_its_acceleration_over_its_angular_frequency(hertz, fs, duration_s):
    t = np.arange(int(fs * duration_s)) / fs
    outside = 9.81 + 0.3 * np.sin(2 * np.pi * 2.3 * t) + 20 * np.sin(2 * np.pi * 1200 * t)
    x = 3 * np.sin(2 * np.pi * hertz * t) + outside
    assert signal.velocity_rms(x, fs) == pytest.approx(3 / 2**0.5 / (2 * np.pi * hertz), rel=0.005)
    assert signal.velocity_rms(x, fs, "velocity") == pytest.approx(3 / 2**0.5, rel=0.001)


def test_velocity_of_white_acceleration_is_the_integral_of_its_density():
    x = np.random.default_rng(0).normal(size=(2, 400_000))
    expected = np.sqrt(2 / 4000 * (1 / 10 - 1 / 1000)) / (2 * np.pi)
    assert signal.velocity_rms(x, 4000) == pytest.approx([expected] * 2, rel=0.03)


@pytest.mark.parametrize(("fs", "message"), [(1500, "rate of 2000 Hz"), (25_600, "needs 0.5 s")])
def test_velocity_is_refused_where_its_band_cannot_be_seen(fs, message):
    with pytest.raises(ValueError, match=message):
        signal.velocity_rms(np.ones(2560), fs)


def test_lines_between_bins_keep_their_frequency_and_amplitude_and_noise_has_none():
    t, noise = np.arange(30_000) / 10_000, np.random.default_rng(0).normal(0, 0.1, 30_000)
    x = noise + 0.2 * np.sin(2 * np.pi * 24.5 * t) + 2 * np.sin(2 * np.pi * 3000.27 * t)
    hertz, amplitude = signal.strongest_lines(x, 10_000)
    assert hertz == pytest.approx([3000.27, 24.5], abs=0.02)
    assert amplitude == pytest.approx([2, 0.2], rel=0.02)
    assert not any(len(signal.strongest_lines(x, 10_000)[0]) for x in (noise, 0 * noise))

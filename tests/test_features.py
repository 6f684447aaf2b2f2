import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.signal import welch

from skgearfault import feature_extraction as fe
from skgearfault import signal
from skgearfault.signal._spectra import band_means

NOISE = np.random.default_rng(0).normal(size=(3, 2, 4096))


def test_log_spectrum_is_welchs():
    unit = stats.zscore(NOISE, axis=-1)
    density = welch(unit, nperseg=256, detrend=False, return_onesided=False)[1][..., 1:129]
    assert_allclose(signal.log_spectrum(NOISE, 256), np.log(density), atol=1e-7)


@given(gain=st.floats(1e-9, 1e9), offset=st.floats(-1e3, 1e3), denoise=st.booleans())
def test_log_spectrum_ignores_gain_and_offset(gain, offset, denoise):
    transformer = fe.LogSpectrumTransformer(floor=0.01, denoise=denoise).fit(NOISE)
    assert_allclose(
        transformer.transform(gain * (NOISE + offset)), transformer.transform(NOISE), atol=1e-8
    )


def test_denoised_spectrum_hardly_feels_white_noise():
    x = np.convolve(np.random.default_rng(0).normal(size=60_000), np.hanning(12))
    pair = np.array([x, signal.add_noise(x, 0, 1)])
    plain, denoised = (
        np.diff(signal.log_spectrum(pair, 64, floor=0.05, denoise=d), axis=0).std()
        for d in (False, True)
    )
    assert denoised < plain / 4


def test_statistics_follow_their_formulas():
    x = NOISE[0, 0] ** 2 - 0.3
    size, peak, rms = np.abs(x), np.abs(x).max(), np.sqrt(np.mean(x**2))
    root, hertz = np.mean(size**0.5) ** 2, np.arange(2048) * 1000 / 4096
    spectrum = 2 * np.abs(np.fft.fft(x - x.mean()))[:2048] / 4096
    centre = np.average(hertz, weights=spectrum)
    expected = [
        x.max(),
        x.min(),
        np.ptp(x),
        x.mean(),
        rms**2,
        rms,
        size.mean(),
        root,
        x.var(),
        x.std(),
        peak,
    ]
    expected += [
        stats.kurtosis(x) + 3,
        stats.skew(x),
        x @ x,
        peak / rms,
        peak / size.mean(),
        rms / size.mean(),
    ]
    expected += [peak / root, peak / rms**2, spectrum.mean(), centre]
    expected += [
        np.average(square, weights=spectrum) ** 0.5 for square in (hertz**2, (hertz - centre) ** 2)
    ]
    assert_allclose(fe.StatisticsTransformer(1000).fit_transform([x])[0], expected)
    assert_allclose(fe.FFTTransformer().fit_transform([x])[0], spectrum, atol=1e-12)


def test_constant_windows_have_exactly_no_spread():
    values = dict(
        zip(signal.STATISTIC_NAMES, signal.window_statistics(np.full(99, 0.1)), strict=True)
    )
    assert [
        values[name] for name in ("deviation", "kurtosis", "spectral_mean", "frequency_centre")
    ] == [0] * 4
    assert_array_equal(signal.window_statistics(np.zeros(8)), 0)


@pytest.mark.parametrize("snr_db", [-10, 0, 13])
def test_noise_has_the_asked_ratio_in_each_window(snr_db):
    X = NOISE * [[1], [1000]] + 50
    noise = signal.add_noise(X, snr_db, 1) - X
    assert_allclose(10 * np.log10(X.var(axis=-1) / noise.var(axis=-1)), snr_db, atol=0.3)


def test_wavelet_image_places_a_burst_in_time_and_frequency():
    t, centres = np.arange(1000), np.geomspace(1 / 128, 0.4, 64)
    image = signal.wavelet_image(
        np.exp(-(((t - 757) / 60) ** 2)) * np.sin(2 * np.pi * centres[50] * t)
    )
    assert np.unravel_index(image.argmax(), image.shape) == (50, 48)
    assert image[48, 48] == pytest.approx(
        np.exp(-18 * (centres[50] / centres[48] - 1) ** 2), abs=0.02
    )


def test_band_means_of_whole_and_partial_bins():
    spectrum, edges = np.array([[[1.0, 3, 5, 7]]]), np.array([[-0.5, 1.5, 2, 3, 9]])
    assert_allclose(band_means(spectrum, edges), [[[2, 5, 6, 7]]])

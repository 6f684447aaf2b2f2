import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from skgearfault import RLMDPermEntropyTransformer
from skgearfault.feature_extraction import ViewTransformer
from skgearfault.feature_extraction._component_spectra import envelope_octaves
from skgearfault.signal import ordinal_agreement


@given(n_times=st.integers(2, 400), share=st.floats(0, 1), n_channels=st.integers(1, 3))
def test_agreement_is_the_correlation_of_the_steps_directions(n_times, share, n_channels):
    x = np.random.default_rng(n_times).integers(4, size=(n_channels, n_times))
    max_lag, steps = int(share * (n_times - 2)), np.where(np.diff(x) < 0, -1, 1)
    lags = slice(n_times - 2 - max_lag, n_times - 1 + max_lag)
    own, cross = ordinal_agreement(x, max_lag)
    for found, pairs in ((own, (steps, steps)), (cross, (steps[:-1], steps[1:]))):
        for row, a, b in zip(found, *pairs, strict=True):
            assert_allclose(row, np.correlate(a, b, "full")[lags] / (n_times - 1))


def test_agreement_of_white_noise_follows_the_arcsine_law():
    own, _ = ordinal_agreement(np.random.default_rng(0).normal(size=200_000), 2)
    assert_allclose(own[0], [0, -1 / 3, 1, -1 / 3, 0], atol=0.01)


def test_spectra_of_agreement_show_a_resonance_and_the_delay_between_sensors():
    noise = np.random.default_rng(0).normal(size=(3, 8192))
    source = noise + lfilter([0.3], [1, -2 * 0.98 * np.cos(np.pi * 40 / 64.5), 0.98**2], noise)
    X = np.stack([np.roll(source, 3, axis=1), source], axis=1)
    model = RLMDPermEntropyTransformer(order=3, agreement=64).set_output(transform="pandas")
    table = model.fit_transform(X)
    assert_allclose(table, model.transform(-7 + 1e3 * X), atol=1e-6)
    assert set(table.filter(like="ch1_ripple").idxmax(axis=1)) == {"ch1_ripple_40"}
    real, imag = (table.filter(like=f"coherence_{part}").to_numpy() for part in ("real", "imag"))
    delay = np.exp(-2j * np.pi * 3 * np.arange(1, 65) / 129)
    assert np.abs(np.angle((real + 1j * imag) / delay)).mean() < 0.1


def test_a_dead_channel_has_flat_spectra_and_no_coherence():
    X = np.random.default_rng(0).normal(size=(2, 2, 512)) * [[1], [0]]
    model = RLMDPermEntropyTransformer(3, order=3, agreement=16, envelope_spectrum=True)
    table = model.set_output(transform="pandas").fit_transform(X)
    assert np.isfinite(table.to_numpy()).all()
    assert not table.filter(regex="ch1_ripple|coherence").to_numpy().any()


def test_an_envelopes_rhythm_falls_in_its_octave_with_its_power():
    envelope = 5 * (1 + 0.5 * np.cos(2 * np.pi * 11 * np.arange(4096) / 4096))
    octaves = np.exp(envelope_octaves(envelope))
    assert_allclose(octaves, np.eye(8)[3] * 0.25**2 * 1024 / 8, rtol=1e-3, atol=2e-6)


def test_weighted_views_share_the_variance_as_told_and_skip_what_one_sensor_lacks():
    X = np.random.default_rng(0).normal(size=(12, 2048))
    views = ViewTransformer(weights={"coarse": 1, "coherence": 5, "moments": 3})
    features = views.fit_transform(X)
    assert_allclose(
        [part.var(axis=0).sum() for part in np.split(features, [32], 1)], [0.25, 0.75], 1e-4
    )
    assert_allclose(features, views.fit(X).transform(X))
    with pytest.raises(ValueError, match="weights names"):
        views.set_params(views=["coarse"]).fit(X)

"""The default autoencoder learns from any ordinary input, and says so when it has not."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning

from skgearfault import KELMClassifier, SDAETransformer


def factors(n_rows, n_columns, seed=0, freedom=100.0, noise=0.05):
    rng = np.random.default_rng(seed)
    hidden = rng.standard_t(freedom, (n_rows, 4))
    rows = hidden @ rng.normal(size=(4, n_columns)) + noise * rng.normal(size=(n_rows, n_columns))
    return rows, hidden[:, 0] > 0


def explained(model, X):
    errors = model.inverse_transform(model.transform(X)) - X
    return 1 - np.sum(errors**2) / np.sum((X - X.mean(axis=0)) ** 2)


@pytest.mark.filterwarnings("error")
@settings(max_examples=12)
@given(
    n_columns=st.sampled_from([10, 100, 1500]),
    freedom=st.sampled_from([1.5, 3.0, 100.0]),
    decades=st.sampled_from([0, 4]),
    offset=st.sampled_from([0, 1e4]),
    seed=st.integers(0, 9),
)
def test_defaults_keep_up_with_pca_of_the_same_width(n_columns, freedom, decades, offset, seed):
    X, y = factors(700, n_columns, seed, freedom, noise=0.5)
    X = (X + offset) * np.logspace(-decades, decades, n_columns)
    train, test = slice(200), slice(200, None)
    shares, scores = [], []
    for model in (SDAETransformer(max_epochs=10, random_state=0), PCA(min(46, n_columns))):
        codes = model.fit(X[train]).transform(X)
        shares.append(explained(model, X[test]))
        scores.append(KELMClassifier().fit(codes[train], y[train]).score(codes[test], y[test]))
    assert shares[0] > 0.9 * shares[1]
    assert scores[0] > scores[1] - 0.02


@pytest.mark.parametrize("size", [1e2, 1e9])
@pytest.mark.parametrize("place", [np.s_[5], np.s_[5, 3]], ids=["row", "cell"])
def test_one_wild_value_costs_the_other_rows_nothing(place, size):
    X, _ = factors(400, 20)
    X[place] = size
    assert explained(SDAETransformer(random_state=0).fit(X[:300]), X[300:]) > 0.97


@pytest.mark.parametrize(
    ("activation", "low", "high"), [("tanh", -1, 1), ("logistic", 0, 1), ("relu", 0, np.inf)]
)
@pytest.mark.parametrize("descent", [{}, {"optimizer": "sgd", "learning_rate": 1.0}])
def test_each_activation_learns_wide_rows_by_either_optimiser(activation, low, high, descent):
    X, _ = factors(200, 1000)
    model = SDAETransformer(activation=activation, max_epochs=5, random_state=0, **descent).fit(X)
    assert explained(model, X) > 0.9
    assert low <= model.transform(X).min() < model.transform(X).max() <= high


def test_a_narrow_code_follows_a_curved_surface_where_pca_cannot():
    rng = np.random.default_rng(0)
    X = np.sin(rng.uniform(-2, 2, (1200, 2)) @ rng.normal(size=(2, 40)) + rng.uniform(0, 6, 40))
    models = SDAETransformer((32, 2), random_state=0), PCA(2)
    ours, linear = (explained(model.fit(X[:1000]), X[1000:]) for model in models)
    assert ours > 0.8 > 0.6 > linear


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (np.ones((20, 5)), {}, "all alike"),
        (np.random.default_rng(0).normal(size=(400, 2000)), {}, "little in common"),
        (factors(100, 20)[0], {"learning_rate": 100}, "Lower learning_rate"),
    ],
)
def test_a_fit_no_better_than_the_mean_says_why(rows, options, cause):
    with pytest.warns(ConvergenceWarning, match=f"no better than their mean.*{cause}"):
        SDAETransformer(1, max_epochs=3, random_state=0, **options).fit(rows)


def test_rebuilding_only_the_means_has_no_correlation():
    X = np.random.default_rng(0).exponential(size=(100, 30)) ** np.linspace(0.1, 2, 30)
    model = SDAETransformer(4, activation="logistic", scaling="column", max_epochs=1).fit(X)
    model.decoders_[-1][:, :-1] = 0
    assert model.reconstruction_correlation(X) == 0


def test_weights_are_repeats_and_the_order_of_rows_does_not_matter():
    (X, y), counts = factors(90, 12), np.arange(90) % 3
    model = SDAETransformer(5, fine_tune="supervised", max_epochs=3, random_state=0)
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(90), counts))
    weighted = clone(model).fit(X, y, sample_weight=counts).transform(X)
    assert_array_equal(weighted, clone(model).fit(X[rows], y[rows]).transform(X))


def test_a_narrow_code_serves_the_rows_that_weigh_more():
    line = np.linspace(-1, 1, 100)[:, None]
    first, second = line * [1, 1, 0, 0], line * [0, 0, 1, 1]
    for heavy, weights in ((first, [9, 1]), (second, [1, 9])):
        model = SDAETransformer(1, random_state=0)
        model.fit(np.r_[first, second], sample_weight=np.repeat(weights, 100))
        assert explained(model, heavy) > 0.9


def test_partial_fit_learns_a_new_state_from_batches_and_keeps_the_scaling():
    (old, _), (new, _) = factors(100, 30), factors(400, 30, seed=1)
    model = SDAETransformer((16, 10), random_state=0).partial_fit(old)
    before, scale = explained(model, new[300:]), model.scale_.copy()
    for _ in range(30):
        for batch in np.split(np.r_[new[:300], old], 4):
            model.partial_fit(batch)
    assert before < 0.5 < 0.9 < min(explained(model, new[300:]), explained(model, old))
    assert_array_equal(model.scale_, scale)
    assert len(model.loss_curves_["fine-tuning"]) == model.max_epochs + 120
    assert not hasattr(model.set_params(fine_tune="supervised"), "partial_fit")


def test_float32_stays_float32():
    X, _ = factors(60, 12)
    model = SDAETransformer(5, max_epochs=2, random_state=0).fit(X.astype("f4"))
    codes = model.transform(X.astype("f4"))
    assert codes.dtype == model.inverse_transform(codes).dtype == np.float32
    assert_allclose(codes, model.transform(X), atol=1e-5)


def test_torchs_default_device_and_type_change_nothing():
    X, _ = factors(40, 12)
    model = SDAETransformer(5, max_epochs=2, random_state=0)
    expected = model.fit_transform(X)
    torch.set_default_dtype(torch.float64)
    try:
        with torch.device("meta"):
            assert_array_equal(model.fit_transform(X), expected)
    finally:
        torch.set_default_dtype(torch.float32)

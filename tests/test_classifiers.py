import subprocess
import sys

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict, cross_val_score
from sklearn.neighbors import KernelDensity, KNeighborsClassifier

from skgearfault import ELMClassifier, KELMClassifier, KELMClassifierCV, PNNClassifier
from skgearfault.classification import _base, _kelm, _ridge
from skgearfault.classification._algebra import Algebra
from skgearfault.exceptions import LimitError

ALL = [PNNClassifier, KELMClassifier, KELMClassifierCV, ELMClassifier]


def blobs(n=150, seed=0):
    X, y = make_classification(n, 6, n_informative=4, n_classes=3, flip_y=0.1, random_state=seed)
    return X, y, 2.0 * np.eye(3)[y] - 1


@pytest.mark.parametrize("priors", ["empirical", "uniform", [0.7, 0.2, 0.1]])
def test_pnn_is_bayes_rule_on_kernel_densities(priors):
    X, y, _ = blobs()
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    densities = [
        KernelDensity(bandwidth=0.8).fit(X[y == c], sample_weight=weights[y == c]) for c in range(3)
    ]
    prior = {"empirical": np.bincount(y, weights), "uniform": 1}.get(str(priors), priors)
    expected = softmax(
        np.transpose([d.score_samples(X + 0.3) for d in densities]) + np.log(prior), axis=1
    )
    assert_allclose(
        PNNClassifier(0.8, priors=priors).fit(X, y, weights).predict_proba(X + 0.3),
        expected,
        atol=1e-9,
    )


@pytest.mark.parametrize("sigma", [1e-12, 1e-200])
def test_pnn_with_tiny_sigma_is_the_nearest_neighbour(X, y, sigma):
    model = PNNClassifier(sigma).fit(X, y)
    for queries in (X + 100, X + 0.3):
        assert_array_equal(
            model.predict(queries), KNeighborsClassifier(1).fit(X, y).predict(queries)
        )
        assert_allclose(model.predict_proba(queries).sum(axis=1), 1)


@given(gain=st.floats(1e-6, 1e6))
def test_default_widths_follow_the_unit(gain):
    X, y, _ = blobs(60)
    for kind in (PNNClassifier, KELMClassifier):
        expected = kind().fit(X, y).predict_proba(X + 0.2)
        assert_allclose(
            kind().fit(gain * X, y).predict_proba(gain * (X + 0.2)), expected, atol=1e-6
        )


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("n", [300, 700])
def test_kelm_is_kernel_ridge_on_signed_targets(kernel, n):
    X, y, targets = blobs(n)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    ridge = KernelRidge(alpha=0.1, kernel=kernel, gamma=0.2).fit(X, targets, weights)
    model = KELMClassifier(10, kernel=kernel, gamma=0.2).fit(X, y, weights)
    assert_allclose(model.decision_function(X + 0.1), ridge.predict(X + 0.1), atol=1e-8)


def test_callable_precomputed_and_indefinite_kernels():
    X, y, targets = blobs()
    for kernel in (laplacian_kernel, lambda A, B: np.tanh(A @ B.T)):
        gram = kernel(X, X)
        expected = gram @ np.linalg.solve(gram + np.eye(len(X)), targets)
        assert_allclose(
            KELMClassifier(1, kernel=kernel).fit(X, y).decision_function(X), expected, atol=1e-8
        )
        assert_allclose(
            KELMClassifier(1, kernel="precomputed").fit(gram, y).decision_function(gram),
            expected,
            atol=1e-8,
        )
    precomputed = cross_val_score(KELMClassifier(kernel="precomputed"), rbf_kernel(X, gamma=0.1), y)
    assert_allclose(precomputed, cross_val_score(KELMClassifier(gamma=0.1), X, y))


@pytest.mark.parametrize("size", [1, 5])
def test_closed_forms_equal_refits(size):
    X, _, targets = blobs(40)
    groups, weights = np.arange(40) // size, np.random.default_rng(0).uniform(0.2, 1, 40)
    rows = None if size == 1 else list(np.arange(40).reshape(-1, size))
    path = _ridge.held_out_path(
        rbf_kernel(X, gamma=0.1), weights, targets, np.array([0.5, 50]), weights, rows
    )
    for C, scores in zip((0.5, 50), path, strict=True):
        ridge = KernelRidge(alpha=1 / C, kernel="rbf", gamma=0.1)
        refits = cross_val_predict(
            ridge,
            X,
            targets,
            groups=groups,
            cv=LeaveOneGroupOut(),
            params={"sample_weight": weights},
        )
        assert_allclose(scores, refits, atol=1e-9)


@pytest.mark.parametrize("solver", ["exact", "nystroem"])
def test_calibration_sees_true_leave_one_out_scores(monkeypatch, solver):
    (X, y, targets), seen = blobs(40), []
    monkeypatch.setattr(_base, "CALIBRATION_ROWS", 7)
    monkeypatch.setattr(_base, "fit_sharpness", lambda scores, *_: seen.append(scores) or 1.0)
    last = KELMClassifier(10, gamma=0.1).fit(X, y).support_[-7:]
    KELMClassifier(10, gamma=0.1, solver=solver).fit(X, y)
    refits = cross_val_predict(KernelRidge(alpha=0.1, kernel="rbf", gamma=0.1), X, targets, cv=40)
    assert_allclose(seen[1], refits[last], atol=1e-7)


@pytest.mark.parametrize("model", [KELMClassifier(10), ELMClassifier(random_state=0)])
def test_probabilities_are_calibrated_and_agree_with_predict(model):
    X, y, _ = blobs(3000)
    model.fit(X[:600], y[:600])
    chances, predicted = model.predict_proba(X[600:]), model.predict(X[600:])
    assert_allclose(chances.sum(axis=1), 1)
    assert_array_equal(chances.argmax(axis=1), predicted)
    assert chances.max(axis=1).mean() == pytest.approx(np.mean(predicted == y[600:]), abs=0.05)


def test_groups_keep_near_copies_from_flattering_the_choice():
    rng, groups = np.random.default_rng(0), np.arange(150) // 5
    X, y = rng.normal(size=(30, 4))[groups] + 0.01 * rng.normal(size=(150, 4)), groups % 2
    assert KELMClassifierCV().fit(X, y).best_score_ == 1
    model = KELMClassifierCV().fit(X, y, groups=groups)
    refits = cross_val_score(model.best_estimator_, X, y, groups=groups, cv=LeaveOneGroupOut())
    assert model.best_score_ == pytest.approx(refits.mean())
    assert model.best_score_ < 0.8


def test_a_class_with_one_recording_is_tuned_on_blocks(X, y):
    assert KELMClassifierCV().fit(X + 9 * y[:, None], y, groups=y).best_score_ == 1


def test_each_label_of_many_is_its_own_binary_problem():
    X, Y = make_multilabel_classification(80, random_state=0)
    model = KELMClassifier().fit(X, Y)
    assert_allclose(
        model.decision_function(X)[:, 2], KELMClassifier().fit(X, Y[:, 2]).decision_function(X)
    )
    assert_array_equal(model.predict_proba(X) > 0.5, model.predict(X))


def test_low_rank_solver_approaches_the_exact_one(monkeypatch):
    X, y, _ = blobs(900)
    exact = KELMClassifier(1).fit(X, y)
    monkeypatch.setattr(_kelm, "EXACT_ROWS", 500)
    low_rank = KELMClassifier(1, n_components=300).fit(X, y)
    assert low_rank.dual_coef_.shape == (300, 3)
    assert np.mean(low_rank.predict(X) == exact.predict(X)) > 0.98


def test_a_fit_beyond_memory_is_refused():
    with pytest.raises(ValueError, match=r"GiB.*nystroem"):
        KELMClassifier(solver="exact").fit(np.arange(1e6)[:, None], np.arange(10**6) % 2)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_a_fit_beyond_the_address_space_limit_is_refused():
    import resource

    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**30, before[1]))
    try:
        with pytest.raises(LimitError, match=r"33,000 rows.*GiB.*nystroem"):
            KELMClassifier(solver="exact").fit(np.arange(33e3)[:, None], np.arange(33_000) % 2)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def test_elm_is_ridge_on_its_random_layer():
    X, y, targets = blobs()
    model = ELMClassifier(30, C=5, random_state=0).fit(X, y)
    hidden = expit(X @ model.hidden_weights_ + model.hidden_bias_)
    expected = Ridge(1 / 5, fit_intercept=False).fit(hidden, targets).predict(hidden)
    assert_allclose(model.decision_function(X), expected, atol=1e-8)


@pytest.mark.parametrize("kind", [KELMClassifier, KELMClassifierCV])
def test_repeated_rows_with_huge_C_stay_finite(X, y, kind):
    model = kind(1e18 if kind is KELMClassifier else [1e18]).fit(
        np.repeat(X, 5, 0), np.repeat(y, 5)
    )
    assert np.isfinite(model.predict_proba(X)).all()
    assert model.score(X, y) == 1


@pytest.mark.parametrize("kind", [PNNClassifier, KELMClassifier, KELMClassifierCV])
def test_a_far_origin_changes_nothing(X, y, kind):
    assert_array_equal(
        kind().fit(X + 1e9, y).predict(X + 1e9 + 0.25), kind().fit(X, y).predict(X + 0.25)
    )


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize("labels", [np.array(["ok", "chip"]), np.array([3, 10])])
def test_labels_come_back_as_given(X, y, kind, labels):
    model = kind().fit(X + 9 * y[:, None], labels[y])
    assert_array_equal(model.predict(X + 9 * y[:, None]), labels[y])
    likeliest = model.predict_proba(X + 9 * y[:, None]).argmax(axis=1)
    assert_array_equal(model.classes_[likeliest], labels[y])


@pytest.mark.parametrize("kind", ALL)
def test_one_class_is_refused(X, y, kind):
    with pytest.raises(ValueError, match="one class"):
        kind().fit(X, y * 0)


def test_compiled_exponential_is_numpys():
    exponents = np.r_[-np.geomspace(1e-20, 800, 2**15), 1e-9, -np.inf]
    compiled = Algebra().exp(exponents / 2, 2, -700, compiled=True)
    assert_allclose(compiled, np.exp(exponents.clip(-700, 0)), rtol=1e-15)


def test_one_of_two_equal_labels_is_as_probable_as_its_class(X):
    y = (X[:, 0] + X[:, 1] ** 2 > 1).astype(int)
    expected = KELMClassifier().fit(X, y).predict_proba(X)[:, 1]
    assert_allclose(
        KELMClassifier().fit(X, np.c_[y, y]).predict_proba(X)[:, 0], expected, atol=1e-4
    )


def test_scale_follows_the_spread_of_rows_that_vary_little_about_different_means():
    X, y, _ = blobs(300)
    codes = np.linspace(0.1, 0.9, 6) + 1e-4 * X
    model, plain = (
        KELMClassifier().fit(codes[:200], y[:200]),
        KELMClassifier().fit(X[:200], y[:200]),
    )
    assert model.gamma_ == pytest.approx(1 / codes[:200].var(axis=0).sum())
    assert_allclose(model.predict_proba(codes[200:]), plain.predict_proba(X[200:]), atol=1e-6)


def test_scale_of_a_polynomial_kernel_counts_the_offsets(X, y):
    shifted = X + np.arange(3)
    model = KELMClassifier(kernel="poly").fit(shifted, y)
    assert model.gamma_ == pytest.approx(1 / (3 * shifted.var()))


@pytest.mark.parametrize("kind", ALL)
def test_features_whose_squares_leave_float64_are_refused(X, y, kind):
    for gain in (1e200, 1e-200):
        with pytest.raises(ValueError, match="Rescale the features"):
            kind().fit(gain * X, y)
    with pytest.raises(ValueError, match="Rescale the features"):
        kind().fit(X, y).predict(1e200 * X)


@pytest.mark.parametrize("kind", [PNNClassifier, KELMClassifier, KELMClassifierCV])
@pytest.mark.parametrize("gain", [1e-99, 1e99])
def test_extreme_features_inside_the_limits_give_the_usual_answer(X, y, kind, gain):
    model = kind().fit(gain * X, y)
    expected = kind().fit(X, y).predict_proba(X + 0.2)
    assert_allclose(model.predict_proba(gain * (X + 0.2)), expected, atol=1e-6)
    assert np.isfinite(model.predict_proba(1e99 * X)).all()


@pytest.mark.parametrize(
    ("gain", "C", "gamma", "single"),
    [
        (1, 100, "scale", True),
        (1, 1e8, "scale", False),
        (1, 100, 1e3, False),
        (1e25, 100, "scale", False),
    ],
)
def test_float32_rows_are_solved_in_float32_only_where_that_is_safe(gain, C, gamma, single):
    X, y, _ = blobs(600)
    X = (gain * (X + 50)).astype(np.float32)
    scores = [
        KELMClassifier(C, gamma=gamma).fit(A, y).decision_function(X) for A in (X, X.astype(float))
    ]
    gap = np.abs(scores[0] - scores[1]).max()
    assert 1e-6 < gap < 2e-3 if single else gap < 1e-6


def test_distances_and_attributions_agree_with_the_scores():
    X, y, _ = blobs()
    model, queries = KELMClassifier(1).fit(X, y), X[:20] + 0.3
    scores, distances = model.scores_and_distances(queries)
    assert_allclose(scores, model.decision_function(queries))
    assert_allclose(distances, -np.log(rbf_kernel(queries, X, model.gamma_).max(axis=1)))
    contrast = np.array([1, -1, 0])
    lead = (scores - model.decision_function([X.mean(axis=0)])) @ contrast
    parts = model.attribute(queries, np.tile(contrast, (20, 1)))
    assert_allclose(parts.sum(axis=1), lead, atol=0.02)


def test_small_predictions_load_neither_numba_nor_torch():
    script = """
import sys, numpy as np
from skgearfault.classification import KELMClassifier, PNNClassifier
X = np.random.default_rng(0).normal(size=(2000, 3))
for kind in KELMClassifier, PNNClassifier:
    kind().fit(X[:400], X[:400, 0] > 0).predict(X)
assert not {"numba", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("C", [10, 1e7])
def test_float32_queries_score_as_their_float64_copies_do(C):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1200, 5)).astype(np.float32), np.arange(600) % 3
    model = KELMClassifier(C).fit(X[:600], y)
    single, double = (model.decision_function(X[600:].astype(t)) for t in (np.float32, float))
    assert_allclose(single, double, atol=1e-3)
    assert np.array_equal(single, double) == (C > 10)  # large weights would magnify the rounding

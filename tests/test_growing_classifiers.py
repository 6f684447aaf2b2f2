"""KELM and PNN: adding rows, several labels, and probabilities that can be believed."""

from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets
from sklearn.base import clone
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skgearfault import KELMClassifier, PNNClassifier
from skgearfault._training._algebra import TorchAlgebra
from skgearfault.classification import _pnn
from skgearfault.persistence import load_model, save_model

MODELS = [KELMClassifier(), KELMClassifier(class_weight="balanced"), PNNClassifier()]
X, Y = datasets.make_classification(240, 6, n_informative=4, n_classes=3, random_state=0)
PARTS = np.c_[Y > 0, Y < 2].astype(int)


@pytest.mark.parametrize("model", MODELS, ids=repr)
@given(
    cuts=st.lists(st.integers(20, 239), max_size=3, unique=True).map(sorted),
    labels=st.sampled_from([Y, np.array(list("abc"))[Y], PARTS]),
)
def test_partial_fits_equal_one_fit(model, cuts, labels):
    weights, grown = np.arange(240) % 4 / 2, clone(model)
    for rows in np.split(np.arange(240), cuts):
        if weights[rows].any():
            grown.partial_fit(X[rows], labels[rows], sample_weight=weights[rows])
    whole = clone(model).fit(X, labels, weights)
    assert_allclose(grown.predict_proba(X + 0.1), whole.predict_proba(X + 0.1), atol=1e-6)
    assert_array_equal(grown.predict(X + 0.1), whole.predict(X + 0.1))


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_saved_model_takes_recordings_of_one_class_and_of_a_new_class(model, tmp_path):
    with pytest.raises(ValueError, match="Name the others in classes"):
        clone(model).partial_fit(X[Y == 1], Y[Y == 1])
    first = clone(model).partial_fit(X[Y == 1], Y[Y == 1], classes=[1, 2])
    assert set(first.predict(X[Y == 1])) == {1}
    save_model(first.partial_fit(X[Y == 2], Y[Y == 2]), tmp_path / "model")
    grown = load_model(tmp_path / "model").partial_fit(X[Y == 0], Y[Y == 0])
    assert_allclose(grown.predict_proba(X), clone(model).fit(X, Y).predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("model", MODELS[1:], ids=repr)
@pytest.mark.parametrize(
    ("rows", "labels", "options", "cause"),
    [
        (X[:, :5], Y, {}, "5 features"),
        (X, PARTS, {}, "y has 2 column"),
        (X, Y.astype(str), {}, "Mix of label"),
        (X, Y, {"classes": [0, 1]}, r"y holds \[2\]"),
    ],
)
def test_a_refused_batch_leaves_the_model_as_it_was(model, rows, labels, options, cause):
    fitted = clone(model).fit(X, Y)
    expected = fitted.predict_proba(X)
    with pytest.raises(ValueError, match=cause):
        fitted.partial_fit(rows, labels, **options)
    assert_array_equal(fitted.predict_proba(X), expected)


def test_a_model_without_its_rows_or_labels_refuses_to_grow():
    with pytest.raises(ValueError, match="kept only some"):
        KELMClassifier(solver="nystroem").fit(X, Y).set_params(solver="auto").partial_fit(X, Y)
    for method in ("rlmd-pnn", "sdae-kelm"):
        recipe = load_model(Path(__file__).parent / "models" / "v2-tacho" / f"{method}.skops")
        old = recipe.estimator["search"][-1]
        with pytest.raises(ValueError, match="format 1 or 2"):
            old.partial_fit(np.zeros((2, old.n_features_in_)), old.classes_)


@pytest.mark.parametrize("labels", [Y, PARTS])
def test_kelms_log_probabilities_stay_finite_where_probabilities_underflow(labels):
    model = KELMClassifier(kernel="linear").fit(X, labels)
    assert_allclose(np.exp(model.predict_log_proba(X)), model.predict_proba(X))
    assert model.predict_proba(1e6 * X).min() == 0
    assert np.isfinite(model.predict_log_proba(1e6 * X)).all()


@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
def test_kelms_probabilities_do_not_depend_on_the_order_of_rows(kernel):
    rows, y = datasets.make_classification(1200, flip_y=0.1, random_state=0)
    found = []
    for order in (np.arange(1000), np.random.default_rng(0).permutation(1000)):
        inputs = rows @ rows[order].T if kernel == "precomputed" else rows
        model = KELMClassifier(1, kernel=kernel).fit(inputs[order], y[order])
        found.append(model.predict_proba(inputs[1000:]))
    assert_allclose(*found, atol=1e-6)


def test_kelm_on_torch_multiplies_no_float32_whose_precision_a_global_setting_could_cut():
    class Products(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if "matmul" in function.__name__:
                seen.add(args[0].dtype)
            return function(*args, **kwargs or {})

    rows, y = datasets.make_classification(300, random_state=0)
    seen = set()
    with Products():
        KELMClassifier(device="cpu:0").fit(rows.astype("f4"), y).predict(rows.astype("f4"))
    assert seen == {torch.float64}


def test_pnn_blocks_on_a_gpu_follow_the_largest_class(monkeypatch):
    monkeypatch.setattr(_pnn, "MOST_PAIRS", 2**20)
    algebra = TorchAlgebra("cpu")
    algebra.batch = 32
    monkeypatch.setattr(_pnn, "choose_algebra", lambda *_: algebra)
    model = PNNClassifier().fit(np.arange(20_000.0)[:, None], np.arange(20_000) < 10)
    blocks = model._pairs(np.zeros((200, 1)))[2]
    assert 2**19 < max(block[-1].numel() for block in blocks) <= 2**20


def test_each_of_pnns_labels_is_a_two_class_pnn():
    model = PNNClassifier(0.8).fit(X, PARTS)
    alone = [PNNClassifier(0.8).fit(X, part).predict_proba(X + 0.2)[:, 1] for part in PARTS.T]
    assert_allclose(model.predict_proba(X + 0.2), np.transpose(alone), atol=1e-12)
    assert_array_equal(model.predict(X + 0.2), np.transpose(alone) > 0.5)


@pytest.mark.parametrize(
    "data",
    [
        datasets.load_wine(return_X_y=True),
        datasets.load_breast_cancer(return_X_y=True),
        datasets.make_moons(400, noise=0.3, random_state=0),
        datasets.make_classification(600, 40, n_informative=10, n_classes=3, random_state=0),
    ],
    ids=["wine", "cancer", "moons", "40 features"],
)
def test_the_default_pnn_is_about_as_sure_as_it_is_right(data):
    model = make_pipeline(StandardScaler(), PNNClassifier())
    chances = cross_val_predict(model, *data, method="predict_proba")
    accuracy = np.mean(chances.argmax(axis=1) == data[1])
    assert chances.max(axis=1).mean() == pytest.approx(accuracy, abs=0.07)

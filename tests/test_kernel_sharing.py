"""PNN and KELM give the same results a generation at once, and on any device."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import loguniform
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV

from skgearfault import KELMClassifier, PNNClassifier, SSASearchCV
from skgearfault._training._algebra import TorchAlgebra
from skgearfault.classification import _candidates, _kernel, _pnn, _ridge

X, Y = make_classification(400, 6, n_informative=4, n_classes=3, flip_y=0.1, random_state=0)
WEIGHTS = np.random.default_rng(0).integers(0, 9, 300) / 4
KELMS = [{}, {"C": 1e7, "gamma": 0.01}, {"gamma": 30.0}, {"C": 0.1, "gamma": 0.2}]
GENERATIONS = [
    (PNNClassifier(), [{"sigma": 1e-9}, {}, {"sigma": 2.0, "priors": [0.8, 0.2, 0]}]),
    (KELMClassifier(class_weight="balanced"), KELMS),
    (KELMClassifier(kernel="poly"), [{"degree": 2}, {"coef0": -1.0, "gamma": 0.1}]),
]
NO_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
DEVICES = ["cpu:0", pytest.param("cuda", marks=NO_CUDA)]


def count_calls(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(1) or original(*a, **k))
    return calls


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("base", "candidates"), GENERATIONS)
def test_a_generation_equals_fitting_one_by_one(base, candidates, dtype):
    train, test, shared = X[:300].astype(dtype), X[300:].astype(dtype), {}
    for batch in (candidates[:1], candidates[1:]):
        models = base.fit_candidates(batch, train, Y[:300], shared=shared, sample_weight=WEIGHTS)
        for candidate, model in zip(batch, list(models), strict=True):
            alone = clone(base).set_params(**candidate).fit(train, Y[:300], WEIGHTS)
            for rows in (test, train, test[:5], test):
                assert_allclose(
                    model.predict_proba(rows), alone.predict_proba(rows), 0, 1e-12, False
                )
    assert not hasattr(base, "classes_")


@pytest.mark.parametrize(
    ("base", "name", "module"),
    [(PNNClassifier(), "sigma", _pnn), (KELMClassifier(), "gamma", _kernel)],
)
def test_a_search_computes_distances_once_per_fold(monkeypatch, base, name, module):
    calls, counts = count_calls(monkeypatch, module, "lift"), []
    for n_iter in (2, 15):
        space = {name: loguniform(0.05, 2)}
        search = SSASearchCV(base, space, n_iter=n_iter, cv=2, refit=False, random_state=0)
        calls.clear()
        results = search.fit(X[:150], Y[:150]).cv_results_
        counts.append(len(calls))
    assert counts[0] == counts[1] > 0
    grid = GridSearchCV(base, {name: [p[name] for p in results["params"]]}, cv=2)
    expected = grid.fit(X[:150], Y[:150]).cv_results_["mean_test_score"]
    assert_allclose(results["mean_test_score"], expected)


def test_what_cannot_be_shared_is_left_to_the_searcher():
    class Contrary(PNNClassifier):
        def predict(self, X):
            return 2 - super().predict(X)

    assert list(Contrary().fit_candidates([{}], X, Y)) == [None]
    assert list(KELMClassifier().fit_candidates([{"kernel": "linear"}], X, Y)) == [None]
    assert list(KELMClassifier(solver="nystroem").fit_candidates([{}], X, Y)) == [None]


def test_too_many_distances_are_not_kept(monkeypatch):
    monkeypatch.setattr(_candidates, "SHARED_PAIRS", 1000)
    (model,) = PNNClassifier().fit_candidates([{}], X, Y)
    assert_array_equal(model.predict(X), PNNClassifier().fit(X, Y).predict(X))
    assert not model.queries.seen


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-4), (np.float32, 3e-3)])
@pytest.mark.parametrize(("base", "candidates"), GENERATIONS)
def test_tensors_give_the_results_of_arrays(
    monkeypatch, base, candidates, device, dtype, tolerance
):
    monkeypatch.setattr(_ridge, "REFINED_ROWS", 200)
    arrays = X[:300].astype(dtype), Y[:300], WEIGHTS, X[300:].astype(dtype)
    *training, test = (torch.tensor(array, device=device) for array in arrays)
    calls = count_calls(monkeypatch, TorchAlgebra, "put")
    together = base.fit_candidates(candidates, *training[:2], sample_weight=training[2])
    for candidate, model in zip(candidates, together, strict=True):
        alone = clone(base).set_params(**candidate)
        expected = alone.fit(*arrays[:3]).predict_proba(arrays[3])
        for fitted in (model, alone.fit(*training)):
            calls.clear()
            assert_allclose(fitted.predict_proba(test), expected, atol=tolerance)
            assert calls
        assert not any(isinstance(value, torch.Tensor) for value in vars(alone).values())


@pytest.mark.parametrize("device", DEVICES)
def test_a_named_device_does_the_solving_of_plain_arrays(monkeypatch, device):
    calls = count_calls(monkeypatch, TorchAlgebra, "factorise")
    expected = KELMClassifier().fit(X, Y).predict_proba(X)
    assert not calls
    assert_allclose(KELMClassifier(device=device).fit(X, Y).predict_proba(X), expected, atol=1e-8)
    assert calls


@pytest.mark.parametrize("kind", [PNNClassifier, KELMClassifier])
def test_a_missing_device_is_refused_by_fit(kind):
    with pytest.raises(ValueError, match="CUDA devices"):
        kind(device="cuda:99").fit(X, Y)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_a_generation_of_pnns_decides_close_calls_as_one_does(scale):
    patterns, labels = scale * np.array([[-1.0], [-2], [1], [2]]), [0, 0, 1, 1]
    queries = scale * np.array([[-1e-9], [1e-9], [-1e-3], [1e-3], [5]])
    candidates = [{"sigma": scale * sigma} for sigma in (1e-3, 1, 30)]
    for model in PNNClassifier().fit_candidates(candidates, patterns, labels, shared={}):
        assert model.predict(queries).tolist() == [0, 1, 0, 1, 1]

import warnings
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import loguniform, norm, randint, rv_discrete, uniform
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from skgearfault import KELMClassifier, PNNClassifier, SAPSOSearchCV, SDAETransformer, SSASearchCV
from skgearfault.model_selection import PSOSearchCV, PublishedSSASearchCV, QPSOSearchCV
from skgearfault.model_selection._space import SearchSpace

SEARCHERS = [SSASearchCV, SAPSOSearchCV, PSOSearchCV, QPSOSearchCV, PublishedSSASearchCV]
SIGMA = {"sigma": loguniform(1e-3, 10)}
IRIS = load_iris(return_X_y=True)
calls = Counter()


class Bowl(BaseEstimator):
    """Scores best at a = 0.3; fails above ``limit``."""

    def __init__(self, a=0.0, b=None, limit=np.inf, failure="raise"):
        self.a, self.b, self.limit, self.failure = a, b, limit, failure

    def fit(self, X, y=None):
        if self.a > self.limit and self.failure == "raise":
            raise RuntimeError("too large")
        self.rows_ = np.sum(X)
        return self

    def score(self, X, y=None):
        return np.nan if self.a > self.limit else -1 - (self.a - 0.3) ** 2


class Counting(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        calls["fit"] += 1
        return self

    def transform(self, X):
        calls["transform"] += 1
        return X


class Jittered(Counting):
    """Like a target encoder, it gives the training rows other values than `transform` does."""

    def fit_transform(self, X, y=None):
        return X + np.random.default_rng(0).normal(size=X.shape)


class Listener:
    def setup(self, estimator, context): ...
    def teardown(self, estimator, context): ...
    def on_fit_task_begin(self, estimator, context): ...
    def on_fit_task_end(self, estimator, context):
        calls[context.task_name] += 1


class Stopper(Listener):
    def on_fit_task_end(self, estimator, context):
        return context.task_name == "batch" and context.task_id == 1


def bowl_search(kind=SSASearchCV, bowl=None, space=None, **options):
    search = kind(
        bowl or Bowl(), space or {"a": uniform(0, 1)}, **{"cv": 2, "random_state": 0, **options}
    )
    return search.fit(np.zeros((6, 1)))


@pytest.mark.parametrize("kind", SEARCHERS)
def test_budget_is_spent_on_distinct_candidates_and_finds_the_optimum(kind):
    search = bowl_search(kind, n_iter=57)
    assert len(set(search.cv_results_["param_a"])) == len(search.convergence_) == 57
    assert search.best_params_["a"] == pytest.approx(0.3, abs=0.02)
    assert_allclose(
        search.convergence_, np.maximum.accumulate(search.cv_results_["mean_test_score"])
    )


@pytest.mark.parametrize("kind", [SSASearchCV, SAPSOSearchCV])
def test_a_grid_gives_the_results_of_grid_search(kind):
    grid = [
        {"kernel": ["rbf"], "gamma": (0.1, 1)},
        {"kernel": ["linear"], "C": np.array([0.01, 1])},
    ]
    options = {
        "scoring": ["accuracy", "neg_log_loss"],
        "refit": "neg_log_loss",
        "return_train_score": True,
    }
    ours, theirs = (
        k(KELMClassifier(), param_grid=grid, **options).fit(*IRIS) for k in (kind, GridSearchCV)
    )
    frames = [
        pd.DataFrame(s.cv_results_).filter(regex="^(?!.*time|generation)") for s in (ours, theirs)
    ]
    pd.testing.assert_frame_equal(*frames)
    assert (ours.best_params_, ours.best_score_) == (theirs.best_params_, theirs.best_score_)
    assert ours.score(*IRIS) == theirs.score(*IRIS)


def test_a_large_finite_space_is_searched_without_repeats():
    search = bowl_search(SAPSOSearchCV, space={"a": randint(0, 45)}, n_iter=40)
    assert len(set(search.cv_results_["param_a"])) == 40


def test_folds_are_the_same_in_every_generation(X):
    search = SSASearchCV(
        Bowl(), {"a": uniform()}, n_iter=30, cv=KFold(2, shuffle=True), scoring=lambda e, X: e.rows_
    )
    assert len(set(search.fit(X).cv_results_["split0_test_score"])) == 1


@pytest.mark.parametrize("kind", [SSASearchCV, SAPSOSearchCV])
def test_one_seed_gives_one_answer_for_any_n_jobs(kind):
    before = repr(np.random.get_state())  # noqa: NPY002
    one, two = (
        kind(PNNClassifier(), SIGMA, n_iter=25, n_jobs=n, random_state=1).fit(*IRIS) for n in (1, 2)
    )
    kind(PNNClassifier(), SIGMA, n_iter=2).fit(*IRIS)
    assert one.cv_results_["params"] == two.cv_results_["params"]
    assert_array_equal(one.cv_results_["mean_test_score"], two.cv_results_["mean_test_score"])
    assert repr(np.random.get_state()) == before  # noqa: NPY002


@pytest.mark.parametrize(
    ("failure", "error_score"), [("raise", np.nan), ("raise", 0), ("nan", np.nan)]
)
def test_failing_candidates_are_listed_and_rank_last(failure, error_score):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        search = bowl_search(
            bowl=Bowl(limit=0.3, failure=failure), n_iter=80, error_score=error_score
        )
    failed, ranks = search.cv_results_["param_a"] > 0.3, search.cv_results_["rank_test_score"]
    assert len(ranks) == 80
    assert ranks[failed].min() > ranks[~failed].max()
    assert ranks[search.best_index_] == 1
    assert any(w.category is FitFailedWarning for w in caught) == (failure == "raise")


@pytest.mark.parametrize("failure", ["raise", "nan"])
def test_a_search_in_which_all_fail_raises(failure):
    with pytest.raises(ValueError, match=r"All .* failed"):
        bowl_search(bowl=Bowl(limit=-1, failure=failure), n_iter=12)
    with pytest.raises(RuntimeError, match="too large"):
        bowl_search(bowl=Bowl(limit=-1), error_score="raise")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "space",
    [
        {"a": loguniform(10, 1)},
        {"a": loguniform(0, 1)},
        {"a": randint(5, 1)},
        {"aa": [1]},
        {"a": []},
        {"a": 3},
    ],
)
def test_a_bad_space_is_refused_before_fitting(space):
    with pytest.raises(ValueError, match=r"'aa?'"):
        bowl_search(bowl=Bowl(limit=-1), space=space, error_score="raise")


def test_published_sparrows_need_finite_bounds():
    with pytest.raises(ValueError, match="finite"):
        bowl_search(PublishedSSASearchCV, space={"a": norm()})


def test_decoding_is_even_and_reaches_the_ends():
    options = [(8,), (8, 4), None]
    given = {"n": randint(1, 6), "c": loguniform(1e-6, 1e6), "o": options, "t": (randint(1, 3), 7)}
    space = SearchSpace(given, np.random.default_rng(0))
    settings = pd.DataFrame(
        [s for _, s in space.decode(np.linspace(0, 1, 600)[:, None].repeat(5, 1))]
    )
    assert settings["n"].value_counts().to_dict() == dict.fromkeys(range(1, 6), 120)
    assert set(np.histogram(np.log10(settings["c"]), 12, (-6, 6))[0]) == {50}
    assert {id(o) for o in settings["o"]} == {id(o) for o in options}
    assert set(settings["t"]) == {(1, 7), (2, 7)}


def test_a_distribution_with_only_rvs_is_accepted():
    class Draws:
        def rvs(self, random_state):
            return random_state.uniform()

    assert bowl_search(space={"a": Draws()}, n_iter=40).best_params_["a"] == pytest.approx(
        0.3, abs=0.03
    )


@pytest.mark.parametrize("kind", [SSASearchCV, PublishedSSASearchCV])
@pytest.mark.parametrize("n_iter", [2, 100])
@pytest.mark.parametrize(
    ("distribution", "values"),
    [
        (rv_discrete(values=([0.5, 1.5, 2.5], [0.2, 0.3, 0.5])), [0.5, 1.5, 2.5]),
        (rv_discrete(values=([0.1, 0.2, 1.0], [0.2, 0.3, 0.5])), [0.1, 0.2, 1.0]),
        (rv_discrete(values=([1, 10, 100], [0.2, 0.3, 0.5]))(loc=1), [2, 11, 101]),
        (randint(0, 3, loc=0.5), [0.5, 1.5, 2.5]),
    ],
)
def test_a_discrete_distribution_gives_its_own_values(kind, n_iter, distribution, values):
    search = bowl_search(kind, space={"a": distribution}, n_iter=n_iter)
    tried = {repr(setting["a"]) for setting in search.cv_results_["params"]}
    assert tried <= set(map(repr, values))
    assert len(tried) == min(n_iter, 3)


@pytest.mark.filterwarnings("error")
def test_a_grid_past_the_default_budget_says_what_goes_untried():
    grid = {"a": np.linspace(0, 1, 12), "b": list(range(10))}
    with pytest.warns(UserWarning, match="120 points.* 20 go untried") as caught:
        bowl_search(space=grid)
    assert caught[0].filename == __file__
    assert len(bowl_search(space=grid, n_iter=5).convergence_) == 5


def test_stopping_rules():
    assert len(bowl_search(target_score=-1.01).convergence_) == 10
    assert (
        len(bowl_search(SAPSOSearchCV, space={"b": uniform()}, n_iter_no_change=15).convergence_)
        == 20
    )


def test_a_callback_stops_the_search():
    pytest.importorskip("sklearn.callback")
    search = SAPSOSearchCV(Bowl(), {"a": uniform()}, cv=2).set_callbacks(Stopper())
    assert len(search.fit(np.zeros((6, 1))).convergence_) == 20


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_scikit_learns_callbacks_see_every_fit(n_jobs, capsys):
    callback = pytest.importorskip("sklearn.callback")
    calls.clear()
    search = SSASearchCV(PNNClassifier(), SIGMA, n_iter=14, cv=2, n_jobs=n_jobs, verbose=1)
    search.set_callbacks(callback.ProgressBar(), Listener()).fit(*IRIS)
    assert [calls[task] for task in ("fit", "search", "batch", "refit-with-best-params")] == [
        1,
        1,
        3,
        1,
    ]
    assert calls["candidate-split-evaluation"] == (28 if n_jobs == 1 else 0)  # workers count apart
    assert "Fitting 2 folds for each of 10 candidates" in capsys.readouterr().out


@pytest.mark.parametrize("routing", [False, True])
def test_groups_stay_apart_when_nested(routing):
    groups = np.arange(40) // 4
    X = groups[:, None] + 0.01 * np.random.default_rng(0).normal(size=(40, 1))
    search = SSASearchCV(PNNClassifier(), SIGMA, n_iter=6, cv=GroupKFold(3), random_state=0)
    outer = {} if routing else {"groups": groups}
    with config_context(enable_metadata_routing=routing):
        assert search.fit(X, groups % 2, groups=groups).best_score_ < 0.7
        assert (
            cross_val_score(
                search, X, groups % 2, cv=GroupKFold(5), params={"groups": groups}, **outer
            ).mean()
            < 0.7
        )


def test_a_searcher_over_a_transformer_stands_inside_a_pipeline():
    space = {"hidden_layer_sizes": (randint(3, 6), randint(2, 4))}
    search = SAPSOSearchCV(SDAETransformer(max_epochs=3, random_state=0), space, n_iter=2, cv=2)
    pipeline = make_pipeline(search, KELMClassifier()).set_output(transform="pandas").fit(*IRIS)
    codes = pipeline[:-1].transform(IRIS[0])
    assert list(codes) == [
        f"sdaetransformer{k}" for k in range(search.best_params_["hidden_layer_sizes"][1])
    ]


def test_fixed_steps_run_once_per_fold():
    calls.clear()
    pipeline = make_pipeline(Counting(), PNNClassifier())
    SSASearchCV(pipeline, {"pnnclassifier__sigma": uniform()}, n_iter=20, cv=3, refit=False).fit(
        *IRIS
    )
    assert calls == {"fit": 3, "transform": 6}


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "grid",
    [
        {"pnn__sigma": [0.1, 1]},
        {"pca": [PCA(1), "passthrough"]},
        {"scale__with_std": [True, False]},
    ],
)
def test_reusing_steps_keeps_every_score(routing, grid):
    X, y, weights = pd.DataFrame(IRIS[0].round()), IRIS[1], np.random.default_rng(0).random(150)
    with config_context(enable_metadata_routing=routing):
        scale, pnn = StandardScaler(copy=routing), PNNClassifier()
        params = {"scale__sample_weight": weights, "pnn__sample_weight": weights}
        if routing:
            params = {"sample_weight": weights}
            scale.set_fit_request(sample_weight=True)
            pnn.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        code = "passthrough" if routing else Jittered()
        pipeline = Pipeline([("code", code), ("scale", scale), ("pca", PCA(2)), ("pnn", pnn)])
        ours, theirs = (
            k(pipeline, grid, return_train_score=True).fit(X, y, **params)
            for k in (SSASearchCV, GridSearchCV)
        )
    for key in ("mean_test_score", "mean_train_score"):
        assert_allclose(ours.cv_results_[key], theirs.cv_results_[key])

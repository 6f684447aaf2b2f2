import pickle
import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import loguniform, randint, uniform
from sklearn.base import BaseEstimator, clone
from sklearn.datasets import load_wine
from sklearn.exceptions import EfficiencyWarning, FitFailedWarning, NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import scale
from sklearn.utils.validation import check_is_fitted

from skgearfault import KELMClassifier, SAPSOSearchCV, SSASearchCV
from skgearfault.model_selection import QPSOSearchCV, _judge, _loop
from skgearfault.model_selection._race import Race
from skgearfault.persistence import load_model, save_model

ROWS = np.arange(10.0)[:, None]
PLANE = {"a": uniform(), "b": uniform()}
WINE = scale(load_wine().data), load_wine().target
KERNEL = {"C": loguniform(1e-2, 1e4), "gamma": loguniform(1e-4, 10)}


class Hill(BaseEstimator):
    """Each fold has its own height and summit. All fits are logged, and one can be interrupted."""

    log, interrupt_at = [], None

    def __init__(self, a=0.0, b=0.0, limit=np.inf, digits=15):
        self.a, self.b, self.limit, self.digits = a, b, limit, digits

    def fit(self, X, y=None):
        if len(Hill.log) == Hill.interrupt_at:
            Hill.interrupt_at = None
            raise KeyboardInterrupt
        Hill.log.append((self.a, self.b, X.tobytes()))
        if self.a > self.limit:
            raise RuntimeError("too large")
        return self

    def score(self, X, y=None):
        distance = (self.a - 0.3 - 0.01 * X.mean()) ** 2 + (self.b - 0.6) ** 2
        return round(X.mean() - distance, self.digits)


def climb(kind=SAPSOSearchCV, hill=None, space=PLANE, **options):
    Hill.log, Hill.interrupt_at = [], None
    return kind(hill or Hill(), space, **{"random_state": 0, "refit": False, **options})


def untimed(search):
    return pd.DataFrame(search.cv_results_).filter(regex="^(?!.*time)")


@pytest.mark.filterwarnings("error")
@given(
    kind=st.sampled_from([SAPSOSearchCV, SSASearchCV]),
    digits=st.sampled_from([1, 15]),
    population_size=st.sampled_from([4, 10, 30]),
    seed=st.integers(0, 99),
)
def test_a_race_takes_half_the_fits_and_a_finished_candidate_wins(
    kind, digits, population_size, seed
):
    options = {"population_size": population_size, "random_state": seed}
    search = climb(kind, Hill(digits=digits), racing=True, **options).fit(ROWS)
    table = untimed(search)
    met = table.filter(regex=r"^split\d").notna().sum(axis=1)
    assert len(table) == 100
    assert met.sum() == len(Hill.log) <= 250
    assert_array_equal(met, table["n_splits_tested"])
    assert table["rank_test_score"][met == 5].max() < table["rank_test_score"][met < 5].min()
    assert search.best_score_ == table["mean_test_score"].max() == search.convergence_[-1]
    assert np.isfinite(search.cv_results_["mean_fit_time"]).all()
    assert search.best_score_ > 4.5 - 0.05


def test_a_race_corrects_for_hard_folds_and_drops_only_who_cannot_catch_up():
    race = Race(3)
    # The leaders' mean is 2, 2.1, 2.2 or 2.3 above their first fold, and the best is 10.
    firsts, gaps = np.array([7.7, 7, 6, 5, 4]), np.array([2.3, 2.1, 2, 2.2, 2.15])
    race.enter(np.c_[firsts, firsts + gaps, firsts + 2 * gaps], [0] * 5)
    table = np.array([[7.6, 99, 99], [7.7, 10, 12.9], [np.nan, 99, 99]])  # deviation 0.1
    fitness = race.run(3, 0, lambda rows, folds: table[np.ix_(rows, folds)])
    assert_allclose(fitness, [7.6 + 2.15, 10.2, np.nan])


def test_a_race_gives_real_scores_for_groups_and_several_metrics_on_any_workers():
    options = {"scoring": ["accuracy", "neg_log_loss"], "refit": "neg_log_loss"}
    options |= {"cv": GroupKFold(4), "return_train_score": True}
    search = SSASearchCV(
        KELMClassifier(), KERNEL, n_iter=30, racing=True, random_state=0, **options
    )
    groups = np.arange(178) % 12
    ours = untimed(search.fit(*WINE, groups=groups))
    grid = [{name: [value] for name, value in setting.items()} for setting in ours["params"]]
    whole = untimed(GridSearchCV(KELMClassifier(), grid, **options).fit(*WINE, groups=groups))
    splits = ours.filter(regex=r"^split\d")
    assert splits.isna().any().any()
    assert_allclose(splits, whole[splits.columns].where(splits.notna()), atol=1e-7)
    assert search.best_score_ > whole["mean_test_neg_log_loss"].max() - 0.01
    two = untimed(clone(search).set_params(n_jobs=2).fit(*WINE, groups=groups))
    pd.testing.assert_frame_equal(ours, two)
    distributed = pytest.importorskip("distributed")
    local = {"processes": False, "dashboard_address": None, "threads_per_worker": 1}
    with distributed.Client(n_workers=2, **local), parallel_config("dask"):
        spread = untimed(clone(search).set_params(n_jobs=-1).fit(*WINE, groups=groups))
    pd.testing.assert_frame_equal(ours, spread)


def test_a_candidate_that_fails_in_a_race_meets_no_more_folds_and_never_wins():
    with pytest.warns(FitFailedWarning):
        table = untimed(climb(hill=Hill(limit=0.3), racing=True, error_score=99).fit(ROWS))
    failed = table["param_a"] > 0.3
    assert table["n_splits_tested"][failed & (table["generation"] > 2)].max() == 1
    assert table["rank_test_score"][failed].min() > table["rank_test_score"].min() == 1


@given(
    kind=st.sampled_from([SAPSOSearchCV, SSASearchCV, QPSOSearchCV]),
    space=st.sampled_from([PLANE, {"a": randint(0, 9), "b": randint(0, 5)}, {"a": range(35)}]),
    racing=st.booleans(),
    moment=st.integers(0, 50),
)
def test_an_interrupted_search_goes_on_to_the_same_end_without_repeating_a_fit(
    kind, space, racing, moment
):
    options = {"space": space, "n_iter": 40, "racing": racing}
    expected, log = untimed(climb(kind, **options).fit(ROWS)), Hill.log
    search = climb(kind, **options)
    Hill.interrupt_at = moment
    with pytest.raises(KeyboardInterrupt):
        search.fit(ROWS)
    if moment >= 5:
        assert len(search.cv_results_["params"]) >= min(moment // 5, 5 if racing else 40)
        assert search.best_params_ in search.cv_results_["params"]
    resumed = pickle.loads(pickle.dumps(search)).set_params(warm_start=True).fit(ROWS)
    pd.testing.assert_frame_equal(untimed(resumed), expected)
    assert Hill.log == log


@pytest.mark.parametrize("racing", [False, True])
@pytest.mark.parametrize("kind", [SAPSOSearchCV, SSASearchCV, QPSOSearchCV])
def test_a_larger_budget_adds_to_an_unseeded_search_on_the_same_folds(kind, racing):
    options = {"random_state": None, "cv": KFold(5, shuffle=True), "warm_start": True}
    search, earlier = climb(kind, racing=racing, **options), []
    for n_iter in (25, 25, 47, 80):
        results = search.set_params(n_iter=n_iter).fit(ROWS).cv_results_
        assert results["params"][: len(earlier)] == earlier
        earlier = results["params"]
        assert len(earlier) == n_iter
    assert (np.diff(results["generation"]) >= 0).all()  # the swarm flew on, and did not start anew
    assert len(set(Hill.log)) == len(Hill.log)
    assert len({rows for *_, rows in Hill.log}) == 5


def test_a_search_goes_on_from_a_model_file(tmp_path):
    search = SAPSOSearchCV(KELMClassifier(), KERNEL, n_iter=20, racing=True, random_state=0)
    save_model(search.fit(*WINE), tmp_path / "search")
    resumed = load_model(tmp_path / "search").set_params(n_iter=30, warm_start=True).fit(*WINE)
    pd.testing.assert_frame_equal(
        untimed(resumed), untimed(search.set_params(n_iter=30).fit(*WINE))
    )


@pytest.mark.parametrize(
    ("changes", "rows", "cause"),
    [
        ({}, ROWS + (ROWS == 3), "the data"),
        ({"estimator__limit": 2}, ROWS, "the estimator"),
        ({"param_distributions": PLANE | {"a": uniform(0, 2)}}, ROWS, "the search space"),
        ({"cv": 2}, ROWS, "cv"),
    ],
)
def test_a_warm_start_refuses_to_mix_scores_of_different_problems(changes, rows, cause):
    search = climb(n_iter=10, warm_start=True).fit(ROWS)
    with pytest.raises(ValueError, match=f"{cause} changed"):
        search.set_params(**changes).fit(rows)
    assert len(search.cv_results_["params"]) == 10


def test_an_interruption_leaves_no_winner_of_an_earlier_search():
    search = climb(n_iter=10, refit=True).fit(ROWS)
    Hill.interrupt_at = len(Hill.log) + 12
    with pytest.raises(KeyboardInterrupt):
        search.fit(ROWS + 1)
    assert len(search.cv_results_["params"]) == 2
    with pytest.raises(NotFittedError):
        check_is_fitted(search)


@pytest.mark.parametrize(
    ("racing", "limit", "n_fits"), [(False, 62, 65), (False, 1, 5), (True, 27, 27)]
)
def test_max_time_ends_a_search_in_good_order(racing, limit, n_fits, monkeypatch):
    clock = SimpleNamespace(perf_counter=lambda: len(Hill.log))  # a fit takes a second
    for module in (_judge, _loop):
        monkeypatch.setattr(module, "time", clock)
    search = climb(max_time=limit, racing=racing, refit=True).fit(ROWS)
    assert len(Hill.log) == n_fits + 1
    assert np.isfinite(search.cv_results_["mean_test_score"]).sum() == n_fits // 5
    assert search.best_estimator_.a == search.best_params_["a"]
    search.set_params(max_time=None, warm_start=True).fit(ROWS)
    pd.testing.assert_frame_equal(untimed(search), untimed(climb(racing=racing).fit(ROWS)))


def test_verbose_tells_how_far_the_search_is(capsys):
    search = climb(n_iter=20, verbose=1).fit(ROWS)
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].startswith("10 of 20 candidates, 50 fits")
    assert lines[3].startswith(
        f"20 of 20 candidates, 100 fits, best score {search.best_score_:.6g}"
    )


class OutOfMemory(GaussianNB):
    def fit_candidates(self, candidates, X, y=None, *, shared=None):
        raise MemoryError("no room for the batch")


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_batch_that_fails_is_fitted_one_by_one_with_one_warning_that_says_why(n_jobs):
    search = SSASearchCV(OutOfMemory(), {"var_smoothing": uniform()}, n_iter=15, n_jobs=n_jobs)
    with warnings.catch_warnings(record=True, action="always") as caught:
        search.set_params(error_score="raise").fit(*WINE)
    (warning,) = (item for item in caught if item.category is EfficiencyWarning)
    assert "MemoryError: no room for the batch" in str(warning.message)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()

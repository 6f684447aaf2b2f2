"""Everything that this package takes from the private parts of scikit-learn."""

import sys
import time
from abc import abstractmethod
from collections import UserDict
from collections.abc import Callable, Mapping
from importlib import import_module
from itertools import product
from numbers import Integral, Real
from types import ModuleType
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import _fit_context as fit_context
from sklearn.base import clone, is_classifier
from sklearn.metrics._scorer import _BaseScorer, _MultimetricScorer, _PassthroughScorer
from sklearn.model_selection import check_cv
from sklearn.model_selection._search import BaseSearchCV
from sklearn.model_selection._validation import (
    _fit_and_score,
    _insert_error_scores,
    _warn_or_raise_about_fit_failures,
)
from sklearn.utils import _safe_indexing as take_rows
from sklearn.utils import indexable
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _check_feature_names_in as check_input_features
from sklearn.utils.validation import _check_method_params as take_fit_params
from sklearn.utils.validation import _check_sample_weight as check_sample_weight

from skgearfault._blocks import receive, share_with_cluster

__all__ = [
    "COUNT",
    "POSITIVE",
    "BatchSearchCV",
    "Fold",
    "Interval",
    "StrOptions",
    "check_input_features",
    "check_sample_weight",
    "fit_context",
    "import_skops",
    "take_fit_params",
    "take_rows",
    "uses_only_predictions",
]

COUNT = Interval(Integral, 1, None, closed="left")
POSITIVE = Interval(Real, 0, np.inf, closed="neither")

Evaluate = Callable[[list[dict[str, Any]], int], np.ndarray]


class Fold(NamedTuple):
    """What one fit needs, apart from its candidate."""

    estimator: Any
    X: Any
    y: Any
    train: np.ndarray
    test: np.ndarray
    fit_params: dict[str, Any]


def import_skops() -> ModuleType:
    """``skops.io``, without torch.

    On import, skops walks all of scikit-learn, whose torch adapter loads torch: over a second and
    200 MiB that a diagnosis never uses. The walk passes over a module that is marked missing.
    """
    adapter = "sklearn.externals.array_api_compat.torch"
    sys.modules.setdefault(adapter, None)  # type: ignore[arg-type]
    try:
        return import_module("skops.io")
    finally:
        if sys.modules.get(adapter) is None:
            sys.modules.pop(adapter, None)


def uses_only_predictions(scorer: Any) -> bool:
    """Whether a scorer is one of scikit-learn's, which never look inside a model or its input."""
    if isinstance(scorer, _MultimetricScorer):
        return all(map(uses_only_predictions, scorer._scorers.values()))
    return isinstance(scorer, _BaseScorer | _PassthroughScorer)


def _run_fold(folds: Mapping[int, Fold], index: int, **options: Any) -> dict[str, Any]:
    fold = receive(folds)[index]
    return _fit_and_score(
        clone(fold.estimator),
        fold.X,
        fold.y,
        train=fold.train,
        test=fold.test,
        fit_params=fold.fit_params,
        return_times=True,
        **options,
    )


def _pack(folds: list[Fold], n_jobs: int | None) -> list[Any]:
    """What to send with each fold's tasks: a handle to all folds on a cluster, else the fold."""
    # Dask takes a plain dict apart, and would send the data that folds share once per fold.
    handle = share_with_cluster(UserDict(enumerate(folds)), n_jobs)
    return [{index: fold} if handle is None else handle for index, fold in enumerate(folds)]


class BatchSearchCV(BaseSearchCV):
    """scikit-learn's searcher, for searches whose next batch depends on the last.

    Its own ``fit`` splits again for every batch, drops a batch in which every fit fails and
    rebuilds all results each time, so that method alone is replaced.
    """

    @abstractmethod
    def _plan(self) -> Any:
        """Check the search's settings before anything is fitted; the result goes to the hooks."""

    @abstractmethod
    def _prepare(self, plan: Any, folds: list[Fold], scorer: Any, parallel: Parallel) -> list[Fold]:
        """Do whatever the fits of each fold can share."""

    @abstractmethod
    def _search(self, plan: Any, evaluate: Evaluate, should_stop: Callable[[], bool]) -> None:
        """Call ``evaluate(candidates, generation)`` for mean scores, NaN where a fit failed."""

    @fit_context(prefer_skip_nested_validation=False)
    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Search, then refit the best candidate. ``params`` are routed as in ``GridSearchCV``."""
        plan = self._plan()
        scorer, _ = self._get_scorers()
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(take_fit_params(X, params=params))
        weights = params.get("sample_weight")
        task = {"estimator": self, "X": X, "y": y}
        task["metadata"] = None if weights is None else {"sample_weight": weights}
        root = self._init_callback_context(max_subtasks=1 + (self.refit is not False))
        root.call_on_fit_task_begin(**task)

        cv = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        estimator = clone(self.estimator)
        folds = [
            Fold(estimator, X, y, train, test, routed.estimator.fit)
            for train, test in cv.split(X, y, **routed.splitter.split)
        ]
        if not folds:
            raise ValueError("cv gave no splits. If it is a used-up generator, pass a list.")
        self.n_splits_ = len(folds)
        context = root.subcontext(task_name="search", max_subtasks=None)
        context.call_on_fit_task_begin(estimator=self)
        with Parallel(n_jobs=self.n_jobs, pre_dispatch=self.pre_dispatch) as parallel:
            packs = _pack(self._prepare(plan, folds, scorer, parallel), self.n_jobs)
            self._collect(plan, packs, parallel, context, scorer, routed.scorer.score)
        context.call_on_fit_task_end(estimator=self)

        scorer = getattr(scorer, "final_scorer", scorer)  # a fitness that is no score to report
        self.scorer_ = scorer._scorers if isinstance(scorer, _MultimetricScorer) else scorer
        self._choose_best()
        if self.refit:
            self.best_estimator_ = estimator.set_params(**clone(self.best_params_, safe=False))
            context = root.subcontext(task_name="refit-with-best-params")
            with context.propagate_callback_context(self.best_estimator_):
                context.call_on_fit_task_begin(**task)
                start = time.perf_counter()
                self.best_estimator_.fit(*((X,) if y is None else (X, y)), **routed.estimator.fit)
                self.refit_time_ = time.perf_counter() - start
            context.call_on_fit_task_end(**task)
            if hasattr(self.best_estimator_, "feature_names_in_"):
                self.feature_names_in_ = self.best_estimator_.feature_names_in_
        root.call_on_fit_task_end(**task)
        return self

    def _collect(
        self, plan: Any, folds: list[Any], parallel: Any, context: Any, scorer: Any, params: Any
    ) -> None:
        """Run the search and store ``cv_results_``."""
        candidates: list[dict[str, Any]] = []
        generations: list[int] = []
        fits: list[dict[str, Any]] = []
        stop_requests: list[bool] = []

        def evaluate(batch: list[dict[str, Any]], generation: int) -> np.ndarray:
            tasks = list(product(enumerate(batch), enumerate(folds)))
            if self.verbose > 0:
                print(
                    f"Fitting {len(folds)} folds for each of {len(batch)} candidates, "
                    f"totalling {len(tasks)} fits"
                )
            step = context.subcontext(
                task_name="batch", max_subtasks=len(tasks), sequential_subtasks=False
            ).call_on_fit_task_begin(estimator=self)
            # A context drags its whole tree to the worker, so none is sent without a listener.
            listened_to = bool(context._callbacks)
            children = [
                step.subcontext(task_name="candidate-split-evaluation", task_id=i)
                if listened_to
                else None
                for i in range(len(tasks))
            ]
            done = parallel(
                delayed(_run_fold)(
                    fold,
                    j,
                    scorer=scorer,
                    score_params=params,
                    parameters=candidate,
                    split_progress=(j, len(folds)),
                    candidate_progress=(i, len(batch)),
                    verbose=self.verbose,
                    error_score=self.error_score,
                    return_train_score=self.return_train_score,
                    caller=self if listened_to else None,
                    callback_ctx=child,
                )
                for ((i, candidate), (j, fold)), child in zip(tasks, children, strict=True)
            )
            candidates.extend(batch)
            generations.extend([generation] * len(batch))
            fits.extend(done)
            stop_requests.append(step.call_on_fit_task_end(estimator=self))
            return self._steering_scores(done)

        self._search(plan, evaluate, lambda: any(stop_requests))
        _warn_or_raise_about_fit_failures(fits, self.error_score)
        if callable(self.scoring):
            _insert_error_scores(fits, self.error_score)
        self.multimetric_ = isinstance(fits[0]["test_scores"], dict)
        failed = np.isnan(self._steering_scores(fits))
        if failed.all():
            raise ValueError(
                f"All {len(candidates)} candidates failed or scored NaN on some fold. "
                "Set error_score='raise' to see why."
            )
        results = self._format_results(candidates, len(folds), fits, {"generation": generations})
        for name, ranks in results.items():
            if name.startswith("rank_test_"):  # a numeric error_score must not win
                ahead = np.searchsorted(np.sort(ranks[~failed]), ranks)
                ranks[:] = 1 + np.where(failed, (~failed).sum(), ahead)
        self.cv_results_ = results

    def _steering_scores(self, fits: list[dict[str, Any]]) -> np.ndarray:
        """Mean score of each candidate, by the metric that ``refit`` names or else the first."""
        scores = np.full(len(fits), np.nan)
        for i, fit in enumerate(fits):
            if fit["fit_error"] is None:
                score = fit["test_scores"]
                if isinstance(score, dict):
                    self._check_refit_for_multimetric(score)
                    score = score[self.refit if isinstance(self.refit, str) else next(iter(score))]
                scores[i] = score
        return scores.reshape(-1, self.n_splits_).mean(axis=1)

    def _choose_best(self) -> None:
        if self.refit or not self.multimetric_:
            metric = self.refit if self.multimetric_ else "score"
            self.best_index_ = self._select_best_index(self.refit, metric, self.cv_results_)
            self.best_params_ = self.cv_results_["params"][self.best_index_]
            if not callable(self.refit):
                self.best_score_ = self.cv_results_[f"mean_test_{metric}"][self.best_index_]

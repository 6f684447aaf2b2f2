"""scikit-learn's searcher, for searches whose next batch depends on the last."""

import time
from abc import abstractmethod
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import indexable

from skgearfault._compat import count_rows, fit_context, take_fit_params
from skgearfault._compat.search import BaseSearchCV, MultimetricScorer, report_fit_failures
from skgearfault._validation import make_generator
from skgearfault.model_selection._fold import (
    Fold,
    count_fixed_steps,
    fit_fixed_steps,
    row_numbers,
    uses_only_predictions,
)
from skgearfault.model_selection._judge import Judge, Steering
from skgearfault.model_selection._ledger import Ledger, checksum, tabulate
from skgearfault.model_selection._tasks import FoldPool, open_pool

RESULTS = (
    *("cv_results_", "convergence_", "best_index_", "best_params_", "best_score_"),
    *("best_estimator_", "refit_time_"),
)


class _NoCallbacks:
    """Stands for the callback context, which scikit-learn 1.8 does not have."""

    _callbacks = ()

    def subcontext(self, **task: Any) -> Self:
        return self

    def call_on_fit_task_begin(self, **task: Any) -> Self:
        return self

    def call_on_fit_task_end(self, **task: Any) -> bool:
        return False

    def propagate_callback_context(self, estimator: Any) -> AbstractContextManager[None]:
        return nullcontext()


class BatchSearchCV(BaseSearchCV):
    """Evaluates batch after batch of candidates on the same folds.

    scikit-learn's own ``fit`` splits again for every batch, drops a batch in which every fit
    fails and rebuilds all results each time, so that method alone is replaced.
    """

    warm_start: bool
    random_state: Any

    @abstractmethod
    def _given_space(self) -> Any:
        """The search space, as the user wrote it."""

    @abstractmethod
    def _plan(self, rng: np.random.Generator) -> tuple[Any, set[str]]:
        """Check the settings before any fit. Return a plan for `_search`, and what it searches."""

    @abstractmethod
    def _search(self, plan: Any, judge: Judge) -> None:
        """Have the judge conclude batches, until a rule says to stop."""

    @fit_context(prefer_skip_nested_validation=False)
    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Search, then refit the best candidate.

        If the search is interrupted, or a fit raises, ``cv_results_`` and ``best_params_`` hold
        what had finished. With ``warm_start=True``, calling this again goes on from there.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Whatever the estimator takes.
        y : array-like of shape (n_samples, ...), default=None
            The target, if there is one.
        **params
            ``groups`` and other metadata, routed as in ``GridSearchCV``.

        Returns
        -------
        self : object
            The fitted searcher.
        """
        started = time.perf_counter()
        X, y = indexable(X, y)
        ledger, rng = self._open_ledger(X, y, params)
        plan, searched = self._plan(rng)
        scorer, _ = self._get_scorers()
        routed = self._get_routed_params_for_fit(take_fit_params(X, params=params))
        weights = params.get("sample_weight")
        task = {"estimator": self, "X": X, "y": y}
        task["metadata"] = None if weights is None else {"sample_weight": weights}
        root: Any = _NoCallbacks()
        if hasattr(self, "set_callbacks"):
            root = self._init_callback_context(max_subtasks=1 + (self.refit is not False))
        root.call_on_fit_task_begin(**task)

        folds = self._make_folds(X, y, routed, ledger)
        for name in RESULTS:  # of an earlier search
            self.__dict__.pop(name, None)
        self.n_splits_, self._ledger = len(folds), vars(ledger)
        final = getattr(scorer, "final_scorer", scorer)  # for a fitness that is no score to report
        self.scorer_ = final._scorers if isinstance(final, MultimetricScorer) else final
        context = root.subcontext(task_name="search", max_subtasks=None)
        context.call_on_fit_task_begin(estimator=self)
        try:
            with open_pool(self.n_jobs, self.pre_dispatch) as parallel:
                pool = self._make_pool(folds, parallel, scorer, searched)
                self._search(plan, Judge(self, ledger, pool, scorer, context, started))
        except BaseException:
            self._publish(ledger)
            raise
        context.call_on_fit_task_end(estimator=self)

        report_fit_failures(ledger.all_fits(), self.error_score)
        if not self._publish(ledger):
            raise ValueError(
                f"All {len(ledger.listed())} candidates failed or scored NaN on some fold. "
                "Set error_score='raise' to see why."
            )
        if self.refit:
            best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
            self.best_estimator_ = best
            context = root.subcontext(task_name="refit-with-best-params")
            with context.propagate_callback_context(best):
                context.call_on_fit_task_begin(**task)
                start = time.perf_counter()
                best.fit(*((X,) if y is None else (X, y)), **routed.estimator.fit)
                self.refit_time_ = time.perf_counter() - start
            context.call_on_fit_task_end(**task)
            if hasattr(best, "feature_names_in_"):
                self.feature_names_in_ = best.feature_names_in_
        root.call_on_fit_task_end(**task)
        return self

    def _open_ledger(
        self, X: Any, y: Any, params: dict[str, Any]
    ) -> tuple[Ledger, np.random.Generator]:
        """A new ledger or, for a warm start, the last one; and the generator of its proposals."""
        problem = {
            "the data": checksum([X, y, params]),
            "the estimator": checksum(self.estimator),
            "the search space": checksum(self._given_space()),
            "cv": checksum(self.cv),
            "the scoring": checksum([self.scoring, isinstance(self.refit, str) and self.refit]),
            "return_train_score": checksum(self.return_train_score),
        }
        if self.warm_start and hasattr(self, "_ledger"):
            ledger = Ledger(**self._ledger)
            ledger.check_same_problem(problem)
            return ledger, ledger.generator()
        rng = make_generator(self.random_state)
        return Ledger(problem, dict(rng.bit_generator.state)), rng

    def _make_folds(self, X: Any, y: Any, routed: Any, ledger: Ledger) -> list[Fold]:
        if not ledger.splits:  # a warm start keeps them, since a splitter may shuffle anew
            cv, n_rows = (
                check_cv(self.cv, y, classifier=is_classifier(self.estimator)),
                count_rows(X),
            )
            ledger.splits = [
                (row_numbers(train, n_rows), row_numbers(test, n_rows))
                for train, test in cv.split(X, y, **routed.splitter.split)
            ]
        if not ledger.splits:
            raise ValueError("cv gave no splits. If it is a used-up generator, pass a list.")
        estimator, params = clone(self.estimator), (routed.estimator.fit, routed.scorer.score)
        return [Fold(estimator, X, y, *split, *params) for split in ledger.splits]

    def _make_pool(
        self, folds: list[Fold], parallel: Any, scorer: Any, searched: set[str]
    ) -> FoldPool:
        """Workers whose folds have been through the steps that no candidate changes."""
        pool = FoldPool(folds, parallel, self.n_jobs)
        if uses_only_predictions(scorer) and (n := count_fixed_steps(folds[0], searched)):
            prepare = partial(fit_fixed_steps, n_steps=n, score_train=self.return_train_score)
            folds = list(pool.run((j, prepare) for j in range(len(folds))))
            return FoldPool(folds, parallel, self.n_jobs)
        return pool

    def _publish(self, ledger: Ledger) -> bool:
        """Store the results so far; False if no candidate has a score."""
        means = Steering(self, ledger).scores(ledger.listed()).mean(axis=1)
        if np.isnan(means).all():
            return False
        self.convergence_ = np.fmax.accumulate(means)
        self.multimetric_ = any(isinstance(fit["test_scores"], dict) for fit in ledger.all_fits())
        self.cv_results_ = tabulate(self, ledger)
        self._choose_best()
        return True

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "best_estimator_" if self.refit else "cv_results_")

    def _choose_best(self) -> None:
        if self.refit or not self.multimetric_:
            metric = self.refit if self.multimetric_ else "score"
            self.best_index_ = self._select_best_index(self.refit, metric, self.cv_results_)
            self.best_params_ = self.cv_results_["params"][self.best_index_]
            if not callable(self.refit):
                self.best_score_ = self.cv_results_[f"mean_test_{metric}"][self.best_index_]

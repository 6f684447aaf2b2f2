"""Scoring batch after batch of candidates into a ledger, on all folds or in a race."""

import time
import warnings
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import EfficiencyWarning

from skgearfault.model_selection._ledger import Ledger
from skgearfault.model_selection._race import Race
from skgearfault.model_selection._space import Candidate
from skgearfault.model_selection._tasks import Fit, FoldPool, Scoring


class Steering:
    """The metric that steers: the one that ``refit`` names, or else the first to give a number."""

    def __init__(self, search: Any, ledger: Ledger) -> None:
        self.search, self.ledger = search, ledger
        self.metric = search.refit if isinstance(search.refit, str) else None

    def scores(self, keys: Sequence[Hashable]) -> np.ndarray:
        """(n_candidates, n_folds), with NaN for a fit that failed or was not made."""
        folds = range(len(self.ledger.splits))
        scores = [_test_scores(self.ledger.fits[key].get(j)) for key in keys for j in folds]
        named = next((score for score in scores if isinstance(score, dict)), None)
        if named is not None:
            self.search._check_refit_for_multimetric(named)
        for metric in named if named and self.metric is None else [self.metric]:
            values = [score[metric] if isinstance(score, dict) else score for score in scores]
            table = np.reshape(values, (len(keys), len(folds))).astype(float)
            if not np.isnan(table.mean(axis=1)).all():
                self.metric = metric
                break
        return table


def _test_scores(fit: Fit | None) -> Any:
    return np.nan if fit is None or fit["fit_error"] else fit["test_scores"]


class Judge:
    """One run's evaluation of candidates. It makes no fit that the ledger already holds."""

    def __init__(
        self, search: Any, ledger: Ledger, pool: FoldPool, scorer: Any, context: Any, started: float
    ) -> None:
        self.search, self.ledger, self.pool, self.context = search, ledger, pool, context
        self.steering, self.started = Steering(search, ledger), started
        # A context drags its whole tree to the worker, so none is sent without a listener.
        caller = search if context._callbacks else None
        self.scoring = Scoring(
            scorer, search.error_score, search.return_train_score, search.verbose, caller
        )
        self.n_folds, self.n_earlier = len(ledger.splits), len(ledger.fitness)
        self.race = Race(self.n_folds)
        self._enter(list(ledger.fitness))
        self.race.credit = max(self.race.credit, 0)  # an earlier run may not have raced
        self.stop_requested = self.warned = False

    def out_of_time(self) -> bool:
        limit = self.search.max_time
        return limit is not None and time.perf_counter() - self.started >= limit

    def conclude(self, batch: list[Candidate], generation: int) -> bool:
        """Give each candidate its fitness; or none of them, and False, if time runs out."""
        keys = [key for key, _ in batch]
        for key, setting in batch:
            self.ledger.proposals[key] = setting, generation
            self.ledger.fits.setdefault(key, {})
        racing, n_fits = self.search.racing, len(batch) * self.n_folds
        if self.search.verbose > 0:
            bound = "up to " if racing else ""
            print(
                f"Fitting {bound}{self.n_folds} folds for each of {len(batch)} candidates, "
                f"totalling {bound}{n_fits} fits"
            )
        step = self.context.subcontext(
            task_name="batch", max_subtasks=n_fits, sequential_subtasks=False
        ).call_on_fit_task_begin(estimator=self.search)

        def meet(rows: Sequence[int], folds: Sequence[int]) -> np.ndarray | None:
            if not self._fit(keys, [(i, j) for i in rows for j in folds], step):
                return None
            return self.steering.scores([keys[i] for i in rows])[:, folds]

        if racing:
            fitness = self.race.run(len(keys), generation, meet)
        else:
            scores = meet(range(len(keys)), range(self.n_folds))
            fitness = None if scores is None else scores.mean(axis=1)
        self.stop_requested |= bool(step.call_on_fit_task_end(estimator=self.search))
        if fitness is None:
            return False
        self.ledger.fitness.update(zip(keys, fitness.tolist(), strict=True))
        self._enter(keys)
        if self.search.verbose > 0:
            print(self._progress(), flush=True)
        return True

    def _enter(self, keys: list[Hashable]) -> None:
        if self.search.racing and keys:
            n_fits = [len(self.ledger.fits[key]) for key in keys]
            self.race.enter(self.steering.scores(keys), n_fits)

    def _fit(self, keys: list[Hashable], places: list[tuple[int, int]], step: Any) -> bool:
        """Make the fits that are missing at these places; False if time ran out first."""
        fits = [self.ledger.fits[key] for key in keys]
        contexts = {(i, j): self._context(step, i, j) for i, j in places if j not in fits[i]}
        if not contexts:
            return True
        batch = [self.ledger.proposals[key][0] for key in keys]
        for (i, j), fit in self.pool.fit(batch, contexts, self.scoring, self.out_of_time):
            trouble = fit.pop("trouble", None)
            fits[i][j] = fit
            if trouble and not self.warned:
                self.warned = True
                warnings.warn(
                    f"Fitting candidates together failed ({trouble}), so they are fitted one by "
                    "one, which is slower.",
                    EfficiencyWarning,
                    stacklevel=2,
                )
        return all(j in fits[i] for i, j in places)

    def _context(self, step: Any, candidate: int, fold: int) -> Any:
        if self.scoring.caller is None:
            return None
        number = int(candidate * self.n_folds + fold)
        return step.subcontext(task_name="candidate-split-evaluation", task_id=number)

    def _progress(self) -> str:
        n_done, elapsed = len(self.ledger.fitness), time.perf_counter() - self.started
        n_planned = self.ledger.budgets[-1][1]
        left = elapsed * (n_planned - n_done) / (n_done - self.n_earlier)
        if self.search.max_time is not None:
            left = max(0, min(left, self.search.max_time - elapsed))
        best = np.fmax.reduce(list(self.ledger.fitness.values()))
        n_fits = sum(map(len, self.ledger.fits.values()))
        return (
            f"{n_done} of {n_planned} candidates, {n_fits} fits, best score {best:.6g}; "
            f"{elapsed:.0f} s gone, about {left:.0f} s left"
        )

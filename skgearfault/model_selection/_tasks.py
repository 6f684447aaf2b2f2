"""A batch of candidates on every fold, as tasks for joblib."""

from collections import UserDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from skgearfault._blocks import receive, share_with_cluster
from skgearfault._compat.search import fit_and_score
from skgearfault.model_selection._fold import Fold
from skgearfault.model_selection._together import JointFold, Setting, fits_together

Fit = dict[str, Any]  # the scores and times of one candidate on one fold
Place = tuple[int, int]  # a candidate's number in its batch, and a fold
Task = tuple[int, Callable[[Fold], Any]]
KEPT_FOLDS = 10  # keep what they share between generations; leave-one-out would fill the memory


@dataclass(frozen=True)
class Scoring:
    """How each fit is scored and reported. ``caller`` is the searcher, if callbacks listen."""

    scorer: Any
    error_score: Any
    score_train: bool
    verbose: int
    caller: Any


def open_pool(n_jobs: int | None, pre_dispatch: int | str) -> Parallel:
    """Workers that hand over each result as it comes, where the backend can."""
    streams = get_active_backend()[0].supports_return_generator
    return Parallel(n_jobs, pre_dispatch=pre_dispatch, return_as="generator" if streams else "list")


class FoldPool:
    """The workers of one search, and the folds that they were given."""

    def __init__(self, folds: list[Fold], parallel: Parallel, n_jobs: int | None) -> None:
        self.parallel, self.n_workers = parallel, effective_n_jobs(n_jobs)
        # Dask takes a plain dict apart, and would send the data that folds share once per fold.
        handle = share_with_cluster(UserDict(enumerate(folds)), n_jobs)
        self.packs = [{j: fold} if handle is None else handle for j, fold in enumerate(folds)]
        self.together = all(fits_together(fold.estimator) for fold in folds)
        self.kept: dict[int, JointFold] | None = {} if self.n_workers == 1 else None

    def run(self, tasks: Iterable[Task]) -> Iterable[Any]:
        """Call each function on the fold of that number."""
        # The functions hold their arguments: Dask would put a large one on a single worker.
        return self.parallel(delayed(partial(_on_fold, f, j))(self.packs[j]) for j, f in tasks)

    def fit(
        self,
        batch: list[Setting],
        contexts: dict[Place, Any],
        scoring: Scoring,
        out_of_time: Callable[[], bool],
    ) -> Iterator[tuple[Place, Fit]]:
        """Score the candidates at the places that ``contexts`` lists, and yield each result.

        Once out of time, no further candidate is begun. The first always is.
        """
        candidates, folds = (sorted(set(side)) for side in zip(*contexts, strict=True))
        together = self.together and scoring.verbose < 2  # from 2 on, each fit is timed and shown
        n_shares = len(candidates)
        if together:
            n_shares = min(n_shares, max(1, self.n_workers // len(folds)))

        def task(share: list[int], j: int) -> Task:
            work = [(batch[i], contexts[i, j], (i, len(batch))) for i in share]
            return j, partial(_fit_share, work, (j, len(self.packs)), scoring, together, self.kept)

        def tasks() -> Iterator[Task]:
            for number, share in enumerate(np.array_split(candidates, n_shares)):
                if number and out_of_time():
                    return
                for j in folds:
                    if wanted := [i for i in share.tolist() if (i, j) in contexts]:
                        yield task(wanted, j)

        for done in self.run(tasks()):
            yield from done


def _on_fold(function: Callable[[Fold], Any], index: int, folds: Mapping[int, Fold]) -> Any:
    return function(receive(folds)[index])


def _fit_share(
    work: list[tuple[Setting, Any, tuple[int, int]]],
    split_progress: tuple[int, int],
    scoring: Scoring,
    together: bool,
    kept: dict[int, JointFold] | None,
    fold: Fold,
) -> list[tuple[Place, Fit]]:
    """Fit some candidates on one fold: together where the estimator can, and else one by one."""
    shared: list[Fit | None] = [None] * len(work)
    index, trouble = split_progress[0], None
    if together:
        kept = {} if kept is None or index >= KEPT_FOLDS else kept
        if index not in kept:
            kept[index] = JointFold(fold, scoring.scorer, scoring.score_train)
        shared = kept[index].run([setting for setting, _, _ in work])
        trouble = kept[index].trouble
    fits = []
    for fit, (setting, context, candidate_progress) in zip(shared, work, strict=True):
        if fit is None:
            fit = fit_and_score(
                clone(fold.estimator),
                fold.X,
                fold.y,
                train=fold.train,
                test=fold.test,
                parameters=setting,
                fit_params=fold.fit_params,
                score_params=fold.score_params,
                scorer=scoring.scorer,
                error_score=scoring.error_score,
                return_train_score=scoring.score_train,
                return_times=True,
                verbose=scoring.verbose,
                split_progress=split_progress,
                candidate_progress=candidate_progress,
                **({"caller": scoring.caller, "callback_ctx": context} if context else {}),
            )
            if trouble and not fit["fit_error"]:  # a candidate that fails alone shows its own error
                fit["trouble"] = trouble
        elif context:
            context.call_on_fit_task_begin(estimator=scoring.caller)
            context.call_on_fit_task_end(estimator=scoring.caller)
        fits.append(((candidate_progress[0], index), fit))
    return fits

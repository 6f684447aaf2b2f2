"""The link between an ask/tell optimiser and cross-validation."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skgearfault._compat import COUNT, POSITIVE, Interval
from skgearfault.model_selection._judge import Judge
from skgearfault.model_selection._ledger import Ledger
from skgearfault.model_selection._loop import BatchSearchCV
from skgearfault.model_selection._space import Candidate, SearchSpace
from skgearfault.optimize import Optimizer

Plan = tuple[SearchSpace, np.random.Generator]
N_ITER = 100
IDLE_BATCHES = 10  # of nothing but repeats, after which a swarm has collapsed and starts again
IDLE_RESTARTS = 20


def _estimator_has(method: str) -> Callable[[Any], bool]:
    return lambda search: bool(search.refit) and hasattr(search.estimator, method)


class SwarmSearchCV(BatchSearchCV):
    """Base of the searchers: a drop-in for ``RandomizedSearchCV`` and ``GridSearchCV``.

    Every candidate meets the same folds, none is fitted twice, and one that fails ranks last.
    In a ``Pipeline``, the steps before the first searched one are fitted and applied once per
    fold, unless ``scoring`` is a bare callable, which may need the raw rows. An estimator with
    a ``fit_candidates`` method fits each batch of candidates together.
    Over a transformer, the searcher is a transformer.

    Parameters
    ----------
    estimator : estimator
        Any estimator or pipeline.
    param_distributions : dict or list of dicts, default=None
        Each value is a SciPy distribution, a list of options, or a tuple of distributions
        for a parameter that is a tuple.
    param_grid : dict or list of dicts, default=None
        Another name for ``param_distributions``. Give one of the two.
    n_iter : int, default=100
        Number of distinct candidates. A finite space no larger than that is tried in full.
        If the default leaves part of a grid untried, a warning says so.
    population_size : int, default=10
        Members of the swarm, and so the most candidates in one batch.
    target_score : float, default=None
        Stop after the batch in which a mean score reaches this.
    n_iter_no_change : int, default=None
        Stop after the batch in which this many candidates in a row brought no improvement.
    max_time : float, default=None
        Seconds after which no further candidate is begun. The best one is still refitted.
    racing : bool, default=False
        A candidate meets the folds one at a time, and is dropped once it cannot catch the leader.
        On five folds, 100 candidates then take at most half the fits.
    warm_start : bool, default=False
        Go on from the last ``fit``, which was interrupted, ran out of time or had a smaller
        ``n_iter``. No fit is made again. The data, estimator, space, folds and scoring must be
        the same.
    scoring : str, callable, list, tuple or dict, default=None
        By default, the estimator's ``score``. Of several metrics, the one that ``refit`` names
        steers the search, or else the first that gives a number.
    n_jobs : int, default=None
        Fits run at once, on the active joblib backend. The result does not depend on it.
    refit : bool, str or callable, default=True
        Whether to fit the best candidate on all the data; or the metric that decides which is
        best; or a function from ``cv_results_`` to its index.
    cv : int, splitter or iterable of (train, test), default=None
        As in scikit-learn: by default five folds, which ignore ``groups``. For windows of
        recordings, give a `RecordingKFold`.
    verbose : int, default=0
        1 prints the progress after each batch. 2 and above also print each fit, and so fit
        candidates one by one.
    pre_dispatch : int or str, default="2*n_jobs"
        How many tasks joblib prepares ahead.
    random_state : int, RandomState or None, default=None
        Seeds the swarm, but neither the estimator nor ``cv``.
    error_score : float or "raise", default=nan
        The score listed for a fit that fails. Whatever it is, that candidate ranks last.
    return_train_score : bool, default=False
        Whether ``cv_results_`` also holds scores on the training rows.

    Attributes
    ----------
    cv_results_ : dict
        As in ``RandomizedSearchCV``, with each candidate's ``generation``. Candidates that were
        fitted together share their fit time equally. With ``racing``, ``n_splits_tested`` counts
        each one's folds. A dropped candidate has NaN for the others, and for its mean.
    convergence_ : ndarray of shape (n_candidates,)
        Best mean score after each candidate.
    best_estimator_, best_score_, best_params_, best_index_, scorer_, n_splits_, refit_time_
        As in ``RandomizedSearchCV``.
    """

    _parameter_constraints = {
        **BatchSearchCV._parameter_constraints,
        "param_distributions": [Mapping, list, tuple, None],
        "param_grid": [Mapping, list, tuple, None],
        "n_iter": [COUNT],
        "population_size": [Interval(Integral, 2, None, closed="left")],
        "target_score": [Real, None],
        "n_iter_no_change": [COUNT, None],
        "max_time": [POSITIVE, None],
        "racing": ["boolean"],
        "warm_start": ["boolean"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        estimator: Any,
        param_distributions: Any = None,
        *,
        param_grid: Any = None,
        n_iter: int = N_ITER,
        population_size: int = 10,
        target_score: float | None = None,
        n_iter_no_change: int | None = None,
        max_time: float | None = None,
        racing: bool = False,
        warm_start: bool = False,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Any = None,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.param_distributions = param_distributions
        self.param_grid = param_grid
        self.n_iter = n_iter
        self.population_size = population_size
        self.target_score = target_score
        self.n_iter_no_change = n_iter_no_change
        self.max_time = max_time
        self.racing = racing
        self.warm_start = warm_start
        self.random_state = random_state

    @abstractmethod
    def _make_optimizer(self, space: SearchSpace, **settings: Any) -> Optimizer:
        """Build the optimiser; ``settings`` are the arguments of `Optimizer`."""

    def _decode(self, space: SearchSpace, positions: np.ndarray) -> list[Candidate]:
        return space.decode(positions)

    def _given_space(self) -> Any:
        if (self.param_distributions is None) == (self.param_grid is None):
            raise ValueError("Give the search space once, as param_distributions or param_grid.")
        return self.param_distributions if self.param_grid is None else self.param_grid

    def _plan(self, rng: np.random.Generator) -> tuple[Plan, set[str]]:
        space = SearchSpace(self._given_space(), rng)
        for point in (0.0, 1.0):  # a misspelt name is refused before any fit
            for _, setting in space.decode(np.full((1, len(space.axes)), point)):
                clone(self.estimator).set_params(**clone(setting, safe=False))
        # Whoever comes from GridSearchCV expects the whole grid, and has never set n_iter.
        if space.is_grid and self.n_iter == N_ITER and (size := space.size()) > N_ITER:
            warnings.warn(
                f"The grid has {size} points, so with n_iter={N_ITER} at least {size - N_ITER} go "
                f"untried. Set n_iter={size} to try them all.",
                stacklevel=4,
            )
        return (space, rng), space.names

    def _search(self, plan: Plan, judge: Judge) -> None:
        """A warm start proposes the same batches again, and finds them in the ledger."""
        ledger = judge.ledger
        ledger.budgets.append((len(ledger.fitness), int(min(self.n_iter, plan[0].size()))))
        if self._is_done(ledger):
            return
        for generation, batch in self._propose(*plan, ledger):
            new = {key: setting for key, setting in batch if key not in ledger.fitness}
            wanted = list(new.items())[: self.n_iter - len(ledger.fitness)]
            if not wanted:
                continue
            concluded = judge.conclude(wanted, generation)
            if (
                not concluded
                or self._is_done(ledger)
                or judge.stop_requested
                or judge.out_of_time()
            ):
                return

    def _is_done(self, ledger: Ledger) -> bool:
        if not ledger.fitness:
            return False
        best = np.fmax.accumulate(list(ledger.fitness.values()))
        on_target = self.target_score is not None and best[-1] >= self.target_score
        stalled = self.n_iter_no_change and np.sum(best == best[-1]) > self.n_iter_no_change
        return bool(len(best) >= self.n_iter or on_target or stalled)

    def _propose(
        self, space: SearchSpace, rng: np.random.Generator, ledger: Ledger
    ) -> Iterator[tuple[int, list[Candidate]]]:
        """Batches and their generation. The caller concludes each before it asks for the next."""
        if space.size() <= self.n_iter:
            grid = list(space)
            for generation, start in enumerate(range(0, len(grid), self.population_size)):
                yield generation, grid[start : start + self.population_size]
            return
        seen: set[Hashable] = set()
        first_generation = idle_restarts = 0
        while idle_restarts < IDLE_RESTARTS:
            n_before = len(seen)
            optimizer = self._make_optimizer(
                space,
                n_dims=len(space.axes),
                population_size=self.population_size,
                budget=ledger.budget_after(n_before + 1) - n_before,
                random_state=rng,
            )
            idle = 0
            while idle < IDLE_BATCHES:
                batch = self._decode(space, optimizer.ask())
                keys = [key for key, _ in batch]
                idle = idle + 1 if seen.issuperset(keys) else 0
                yield first_generation + optimizer.iteration, batch
                seen.update(keys)
                optimizer.budget = ledger.budget_after(len(seen)) - n_before
                optimizer.tell([-ledger.fitness[key] for key in keys])
            first_generation += optimizer.iteration
            idle_restarts = idle_restarts + 1 if len(seen) == n_before else 0

    @available_if(_estimator_has("transform"))
    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> Any:
        """Search, then transform ``X`` with the best candidate.

        Parameters
        ----------
        X, y, **params
            As in `fit`.

        Returns
        -------
        Xt : array-like of shape (n_samples, n_features_out)
            The best candidate's output.
        """
        return self.fit(X, y, **params).transform(X)

    @available_if(_estimator_has("get_feature_names_out"))
    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Output names of the best candidate.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Handed on to it.

        Returns
        -------
        names : ndarray of str
            One for each column of ``transform``.
        """
        check_is_fitted(self)
        return self.best_estimator_.get_feature_names_out(input_features)

    @available_if(_estimator_has("set_output"))
    def set_output(self, *, transform: str | None = None) -> Any:
        """Choose the container that the searched transformer returns.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, default=None
            None changes nothing.

        Returns
        -------
        self : object
            The searcher.
        """
        self.estimator.set_output(transform=transform)
        if hasattr(self, "best_estimator_"):
            self.best_estimator_.set_output(transform=transform)
        return self

    def get_metadata_routing(self) -> MetadataRouter:
        """The routing of ``GridSearchCV``, for ``fit_transform`` as well as ``fit``.

        Returns
        -------
        routing : MetadataRouter
            Where each piece of metadata goes.
        """
        mappings = {callee: MethodMapping() for callee in ("fit", "score", "split")}
        for callee, mapping in mappings.items():
            mapping.add(caller="fit", callee=callee).add(caller="fit_transform", callee=callee)
        mappings["score"].add(caller="score", callee="score")
        return (
            MetadataRouter(owner=self)
            .add(estimator=self.estimator, method_mapping=mappings["fit"])
            .add(scorer=self._get_scorers()[0], method_mapping=mappings["score"])
            .add(splitter=self.cv, method_mapping=mappings["split"])
        )

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.transformer_tags = inner.transformer_tags
        tags.input_tags.three_d_array = inner.input_tags.three_d_array
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.array_api_support = False
        return tags

"""All that a search has found so far. It outlives an interruption, and `warm_start` reads it."""

import re
import warnings
import zlib
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from skgearfault._compat.search import insert_error_scores
from skgearfault.model_selection._tasks import Fit

SCORE_KEYS = ("test_scores", "train_scores")
TIME_KEYS = ("fit_time", "score_time")


@dataclass
class Ledger:
    """Plain data, by each candidate's key and in the order in which candidates were proposed.

    A candidate is concluded once the swarm has been told its ``fitness``: its mean score, its
    estimate if a race dropped it, or NaN if it failed.
    """

    problem: dict[str, int]  # a checksum of each thing that the scores depend on
    rng_state: dict[str, Any]
    splits: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    budgets: list[tuple[int, int]] = field(default_factory=list)  # concluded before, and n_iter
    proposals: dict[Hashable, tuple[dict[str, Any], int]] = field(default_factory=dict)
    fits: dict[Hashable, dict[int, Fit]] = field(default_factory=dict)  # by fold
    fitness: dict[Hashable, float] = field(default_factory=dict)

    def generator(self) -> np.random.Generator:
        """In the state in which the first run began, so that it proposes the same again."""
        bits = getattr(np.random, self.rng_state["bit_generator"])()
        bits.state = self.rng_state
        return np.random.Generator(bits)

    def budget_after(self, n_candidates: int) -> int:
        """The ``n_iter`` of the run that went on from this many candidates."""
        later = [n_iter for start, n_iter in self.budgets if n_candidates > start]
        return later[-1] if later else self.budgets[0][1]

    def all_fits(self) -> list[Fit]:
        """Of every candidate, on every fold that it met."""
        return [fit for own in self.fits.values() for fit in own.values()]

    def listed(self) -> list[Hashable]:
        """The candidates that are concluded, or have met every fold."""
        n_splits = len(self.splits)
        return [k for k, own in self.fits.items() if k in self.fitness or len(own) == n_splits]

    def check_same_problem(self, problem: dict[str, int]) -> None:
        """Refuse to mix scores with those of another problem."""
        if changed := [name for name in problem if problem[name] != self.problem[name]]:
            raise ValueError(
                f"warm_start=True goes on with the earlier scores, but {' and '.join(changed)} "
                "changed since. Set warm_start=False to search afresh."
            )


def checksum(item: Any) -> int:
    """A number that is the same for equal data, estimators, spaces or scorers, in any process."""
    return zlib.crc32(_describe(item).encode(errors="replace"))


def _describe(item: Any) -> str:
    if isinstance(item, np.ndarray):
        return _describe(item.tolist()) if item.dtype == object else _hash(item)
    if hasattr(item, "to_numpy"):
        return _describe(item.to_numpy())
    if sparse.issparse(item):
        matrix = item.tocsr()
        return _describe([matrix.shape, matrix.indptr, matrix.indices, matrix.data])
    if isinstance(item, dict):
        item = sorted(item.items(), key=repr)
    if isinstance(item, list | tuple):
        plain = set(map(type, item)) <= {bool, int, float, str}
        return repr(list(item) if plain else list(map(_describe, item)))
    if hasattr(item, "get_params") and not isinstance(item, type):
        return type(item).__name__ + _describe(item.get_params(deep=False))
    if hasattr(item, "dist") and hasattr(item, "kwds"):  # a frozen distribution of SciPy's
        return item.dist.name + _describe([item.args, item.kwds])
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(item))


def _hash(array: np.ndarray) -> str:
    content = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return f"{array.dtype}{array.shape}{zlib.crc32(content)}"  # type: ignore[arg-type]


def tabulate(search: Any, ledger: Ledger) -> dict[str, Any]:
    """The listed candidates as ``cv_results_``."""
    keys, n_splits = ledger.listed(), len(ledger.splits)
    rows = [{fold: dict(fit) for fold, fit in ledger.fits[key].items()} for key in keys]
    made = [fit for row in rows for fit in row.values()]
    if callable(search.scoring):
        insert_error_scores(made, search.error_score)
    fits = [row.get(fold) or _missed(row) for row in rows for fold in range(n_splits)]
    settings, generations = zip(*(ledger.proposals[key] for key in keys), strict=True)
    extras = {"generation": list(generations)}
    n_tested = np.array([len(row) for row in rows])
    dropped = n_tested < n_splits
    if search.racing or dropped.any():
        extras["n_splits_tested"] = n_tested.tolist()
    with warnings.catch_warnings():
        if dropped.any():
            warnings.filterwarnings("ignore", "One or more of the .* scores are non-finite")
        results = search._format_results(list(settings), n_splits, fits, extras)
    failed = np.array([any(fit["fit_error"] for fit in row.values()) for row in rows])
    _rank_last(failed, results)
    return results


def _missed(row: dict[int, Fit]) -> Fit:
    """Stands for a fold that a candidate never met, and leaves its mean times as they are."""
    some = next(iter(row.values()))
    fit: Fit = {key: sum(own[key] for own in row.values()) / len(row) for key in TIME_KEYS}
    for key in some.keys() & SCORE_KEYS:
        fit[key] = dict.fromkeys(some[key], np.nan) if isinstance(some[key], dict) else np.nan
    return fit | {"fit_error": None}


def _rank_last(failed: np.ndarray, results: dict[str, Any]) -> None:
    """Put failed and dropped candidates behind the others: a numeric error_score must not win."""
    for name in [name for name in results if name.startswith("rank_test_")]:
        means = results[name.replace("rank", "mean", 1)]
        scored = ~failed & ~np.isnan(means)
        results[name][:] = 1 + scored.sum()
        results[name][scored] = rankdata(-means[scored], method="min")

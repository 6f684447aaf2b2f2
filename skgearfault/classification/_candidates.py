"""Fitting a searcher's whole generation on one fold, with the distances computed once."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import clone

SHARED_PAIRS = 2**23  # the most distances that one fold keeps for training, and for testing


def fit_candidates(
    self: Any,
    candidates: Iterable[dict[str, Any]],
    X: ArrayLike,
    y: ArrayLike,
    *,
    shared: dict[str, Any] | None = None,
    sample_weight: ArrayLike | None = None,
) -> Iterator[Any]:
    """Fit many settings on the same rows, sharing their distances. Our searchers call this.

    Each result equals that of ``clone(self).set_params(**candidate).fit(X, y)``. The
    results also share their distances to any array that they are asked about, which must
    therefore not change meanwhile. They are for scoring, not for storing.

    Parameters
    ----------
    candidates : iterable of dict
        Valid settings. PNN shares across ``sigma`` and ``priors``; an exact KELM across
        ``C``, ``gamma``, ``degree`` and ``coef0``.
    X : array-like of shape (n_rows, n_features)
        Training rows.
    y : array-like of shape (n_rows,)
        Their labels.
    shared : dict, default=None
        Empty at first. Passing it again with the same rows carries the distances over.
    sample_weight : array-like of shape (n_rows,), default=None
        As in ``fit``.

    Yields
    ------
    model : classifier or None
        None for a candidate that can share nothing, and should be fitted the ordinary way.
    """
    # ``_share`` does the common work on a clone, and returns what fits one candidate.
    shared = {} if shared is None else shared
    if not type(self).__module__.startswith("skgearfault."):  # a subclass may predict otherwise
        shared["fit"] = lambda candidate: None
    if "fit" not in shared:
        base = clone(self)
        base._validate_params()
        shared["fit"] = base._share(X, y, sample_weight)
    for candidate in candidates:
        yield shared["fit"](candidate)


def derive(kind: type, base: Any, **changes: Any) -> Any:
    """An object of this kind with the attributes of ``base``, whose arrays it shares."""
    model: Any = object.__new__(kind)
    vars(model).update(vars(base), **changes)
    return model


class QueryMemo:
    """Keeps the distances to the last two arrays seen: a fold's test and training rows."""

    def __init__(self, n_support: int) -> None:
        self.n_support = n_support
        self.seen: list[tuple[Any, Any]] = []
        self.derived: list[tuple[Any, Any]] = []

    def recall(self, X: Any, compute: Callable[[Any], tuple[Any, int, Iterable[Any]]]) -> Any:
        """``compute(X)``, which gives an algebra, the number of rows and blocks of distances."""
        for known, result in self.seen:
            if known is X:
                return result
        algebra, n_rows, blocks = result = compute(X)
        if n_rows * self.n_support <= SHARED_PAIRS:
            result = algebra, n_rows, list(blocks)
            self.seen = [(X, result), *self.seen[:1]]
        return result

    def remember(self, X: Any, compute: Callable[[], Any]) -> Any:
        """Something more about an array whose distances are kept, computed once."""
        for known, result in self.derived:
            if known is X:
                return result
        self.derived = [(X, result := compute()), *self.derived[:1]]
        return result

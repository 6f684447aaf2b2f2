"""Fitting the unsearched front of a pipeline once per fold."""

from copy import deepcopy
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object

from skgearfault._compat import Fold, take_fit_params, take_rows


def count_fixed_steps(estimator: Any, searched: set[str]) -> int:
    """How many leading steps of a pipeline no searched parameter touches."""
    if (
        type(estimator) is not Pipeline  # a subclass may resample rows
        or estimator.transform_input
        or get_tags(estimator).input_tags.pairwise
    ):
        return 0
    names = [name for name, _ in estimator.steps]
    touched = {name.split("__")[0] for name in searched}
    if not touched <= set(names):
        return 0
    count = min((names.index(name) for name in touched), default=0)
    return (
        count
        if any(step not in (None, "passthrough") for _, step in estimator.steps[:count])
        else 0
    )


class _Replay(BaseEstimator):
    """Stands for fitted steps: given row numbers, it returns what they made of those rows."""

    def __init__(self, test: np.ndarray, fitted: Any, on_train: Any, on_test: Any) -> None:
        self.test, self.fitted, self.on_train, self.on_test = test, fitted, on_train, on_test

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, rows: np.ndarray, y: Any = None) -> Self:
        return self

    # Copies, because a later step may work in place.
    def fit_transform(self, rows: np.ndarray, y: Any = None) -> Any:
        return deepcopy(self.fitted)

    def transform(self, rows: np.ndarray) -> Any:
        return deepcopy(self.on_test if np.array_equal(rows, self.test) else self.on_train)


def fit_fixed_steps(fold: Fold, n_steps: int, score_train: bool) -> Fold:
    """Fit and apply the first steps once; return a fold that gives the same scores without them."""
    head, tail = clone(fold.estimator[:n_steps]), fold.estimator[n_steps:]
    head_params = take_fit_params(fold.X, _params_for(head, fold.fit_params), indices=fold.train)
    # A pipeline asks its last step whether it is fitted, which a stateless one may not say.
    head.steps.append((tail.steps[0][0], FunctionTransformer()))
    X_train = take_rows(fold.X, fold.train)
    y_train = None if fold.y is None else take_rows(fold.y, fold.train)
    try:
        fitted = head.fit_transform(X_train, y_train, **head_params)
        on_train = head.transform(take_rows(fold.X, fold.train)) if score_train else None
        on_test = head.transform(take_rows(fold.X, fold.test))
    except Exception:  # each candidate then meets the failure, and error_score decides
        return fold
    replay = _Replay(fold.test, fitted, on_train, on_test)
    return fold._replace(
        estimator=Pipeline([(head.steps[0][0], replay), *tail.steps], verbose=tail.verbose),
        X=np.arange(np.shape(fold.X)[0] if hasattr(fold.X, "shape") else len(fold.X)),
        fit_params=_params_for(tail, fold.fit_params, others=head_params),
    )


def _params_for(part: Pipeline, params: dict[str, Any], others: Any = None) -> dict[str, Any]:
    """The fit parameters that ``part`` asks for, and any that ``others`` leaves unclaimed."""
    if get_config()["enable_metadata_routing"]:
        wanted = get_routing_for_object(part).consumes("fit", params)
    else:
        wanted = {name for name in params if name.split("__")[0] in part.named_steps}
    if others is not None:
        wanted |= params.keys() - others.keys()
    return {name: params[name] for name in wanted}

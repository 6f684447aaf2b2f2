"""Fitting many candidates on a fold together, through an estimator's ``fit_candidates``."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import perf_counter
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import ClassifierMixin, clone
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import process_routing

from skgearfault._compat import take_fit_params, validate_parameter_constraints
from skgearfault._compat.search import BaseScorer, PassthroughScorer, apply_scorer
from skgearfault.model_selection._fold import Fold, Replay, is_plain_pipeline, params_for

Setting = dict[str, Any]


def fits_together(estimator: Any) -> bool:
    """Whether an estimator, or the first step left to fit in a pipeline, can share its fits."""
    if is_plain_pipeline(estimator):
        estimator = next(step for _, step in estimator.steps if not isinstance(step, Replay))
    for cls in type(estimator).__mro__:
        if "fit_candidates" in vars(cls):
            return not get_tags(estimator).input_tags.pairwise
        if "fit" in vars(cls):  # a subclass with a fit of its own, which the hook knows nothing of
            break
    return False


class JointFold:
    """A fold's rows, cut once, and whatever the estimator keeps between generations."""

    def __init__(self, fold: Fold, scorer: Any, score_train: bool) -> None:
        self.shared: dict[str, Any] = {}
        self.step, self.pipeline = fold.estimator, None
        (self.X, self.y), (X_test, y_test) = fold.take(fold.train), fold.take(fold.test)
        self.params = self.step_params = take_fit_params(fold.X, fold.fit_params, fold.train)
        X_train = self.X
        if is_plain_pipeline(fold.estimator):
            self.pipeline = fold.estimator
            if isinstance(replay := self.pipeline[0], Replay):
                self.X, X_train, X_test = replay.fitted, replay.on_train, replay.on_test
                self.pipeline = self.pipeline[1:]
            self.step, self.step_params = (
                self.pipeline[0],
                _first_step_params(self.pipeline, self.params),
            )
        sides = {"test_scores": (X_test, y_test, fold.test)}
        if score_train:
            sides["train_scores"] = X_train, self.y, fold.train
        self.sides = {
            key: (X, y, take_fit_params(fold.X, fold.score_params, rows))
            for key, (X, y, rows) in sides.items()
        }
        self.scorer = scorer
        self.trouble: str | None = None  # the first error of the last `run`
        self.plain = not fold.score_params and np.ndim(y_test) == 1

    def run(self, settings: list[Setting]) -> list[dict[str, Any] | None]:
        """Results in scikit-learn's form; None for a candidate that must be fitted on its own."""
        results: list[dict[str, Any] | None] = [None] * len(settings)
        self.trouble = None
        start, scoring = perf_counter(), 0.0
        for i, model in self._fit(settings):
            before = perf_counter()
            scorer = (self.plain and _quick_scorer(self.scorer, model)) or self.scorer
            with self._noting_errors():  # the model may have put off its fit until now
                scores = {
                    key: apply_scorer(model, X, y, scorer, params, "raise")
                    for key, (X, y, params) in self.sides.items()
                }
                results[i] = {**scores, "score_time": perf_counter() - before, "fit_error": None}
            scoring += perf_counter() - before
        done = [result for result in results if result]
        fitting = perf_counter() - start - scoring
        for result in done:
            result["fit_time"] = fitting / len(done)
        return results

    @contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.trouble = self.trouble or f"{type(error).__name__}: {error}"

    def _fit(self, settings: list[Setting]) -> Iterator[tuple[int, Any]]:
        """The candidates that could be fitted. The others show their errors when fitted alone."""
        parts = {}
        for i, setting in enumerate(settings):
            with suppress(ValueError):
                parts[i] = self._divide(clone(setting, safe=False))
        if not parts:
            return
        with self._noting_errors():
            models = self.step.fit_candidates(
                [own for own, _ in parts.values()],
                self.X,
                self.y,
                shared=self.shared,
                **self.step_params,
            )
            for (i, (_, later)), model in zip(parts.items(), models, strict=True):
                with self._noting_errors():
                    if model is not None:
                        yield i, self._complete(model, later)

    def _divide(self, setting: Setting) -> tuple[Setting, Setting]:
        """A setting's checked values for the shared step, and those for the later steps."""
        own, later = setting, {}
        if self.pipeline is not None:
            prefix = self.pipeline.steps[0][0] + "__"
            own = {k.removeprefix(prefix): v for k, v in setting.items() if k.startswith(prefix)}
            later = {k: v for k, v in setting.items() if not k.startswith(prefix)}
            if not {k.split("__")[0] for k in later} <= {n for n, _ in self.pipeline.steps[1:]}:
                raise ValueError("The candidate replaces the shared step.")
        validate_parameter_constraints(getattr(self.step, "_parameter_constraints", {}), own, "")
        return own, later

    def _complete(self, model: Any, later: Setting) -> Any:
        """A fitted step as the whole fitted estimator."""
        if self.pipeline is None:
            return model
        steps = [(self.pipeline.steps[0][0], model)]
        if len(self.pipeline) > 1:
            rest = clone(self.pipeline[1:]).set_params(**later)
            steps += rest.fit(
                model.transform(self.X), self.y, **params_for(rest, self.params)
            ).steps
        return Pipeline(steps)


def _first_step_params(pipeline: Pipeline, params: dict[str, Any]) -> dict[str, Any]:
    name = pipeline.steps[0][0]
    if params and get_config()["enable_metadata_routing"]:
        routed = process_routing(pipeline, "fit", **params)[name]
        return {**routed.get("fit", {}), **routed.get("fit_transform", {})}
    return {key.split("__", 1)[1]: value for key, value in params_for(pipeline[:1], params).items()}


def _quick_scorer(scorer: Any, model: Any) -> Callable[..., float] | None:
    """Accuracy without scikit-learn's checks of the labels, which cost more than a shared fit."""
    if isinstance(scorer, PassthroughScorer):
        last = model[-1] if isinstance(model, Pipeline) else model
        return _accuracy if getattr(type(last), "score", None) is ClassifierMixin.score else None
    if isinstance(scorer, BaseScorer) and (scorer._sign, scorer._kwargs) == (1, {}):
        known = {accuracy_score: _accuracy, balanced_accuracy_score: _balanced_accuracy}
        return known.get(scorer._score_func) if scorer._response_method == "predict" else None
    return None


def _accuracy(model: Any, X: Any, y: Any) -> float:
    return float(np.mean(model.predict(X) == np.asarray(y)))


def _balanced_accuracy(model: Any, X: Any, y: Any) -> float:
    _, labels, counts = np.unique(np.asarray(y), return_inverse=True, return_counts=True)
    return float(np.mean(np.bincount(labels, model.predict(X) == np.asarray(y)) / counts))

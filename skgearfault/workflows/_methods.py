"""The classifier that a workflow's ``method`` stands for."""

from inspect import isclass, signature
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from skgearfault.datasets import WindowSet
from skgearfault.diagnosis import GearFaultClassifier
from skgearfault.exceptions import DataSetError, RateError, SpeedError
from skgearfault.feature_extraction import WaveformTransformer
from skgearfault.io._rates import same_rate
from skgearfault.kinematics import Machine
from skgearfault.model_selection import takes_speed_channel
from skgearfault.model_selection._needs import parts_of

RECIPES = {"rlmd-pnn": "make_rlmd_ssa_pnn", "sdae-kelm": "make_sapso_sdae_kelm"}
METHODS = ("default", *RECIPES)
NO_CLASSIFIERS = ("regressor", "clusterer", "outlier_detector")
FEWEST_WINDOWS = 8


def find_method(method: Any) -> tuple[str, Any]:
    """A method's name, and what makes it: one of ``METHODS``, an estimator or a factory."""
    if not isinstance(method, str):
        if not (callable(method) or hasattr(method, "fit")):
            raise TypeError(f"method must be a name, an estimator or a factory, got {method!r}.")
        last = method[-1] if isinstance(method, Pipeline) else method
        return getattr(last, "__name__", type(last).__name__), method
    if method.casefold() in METHODS:
        return method.casefold(), method.casefold()
    if ":" not in method:
        raise ValueError(
            f"method must be {', '.join(map(repr, METHODS))} or module:name, got {method!r}."
        )
    try:
        return method, find_method(resolve_name(method))[1]
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise ValueError(f"The method {method} cannot be imported: {error}") from error


def make_method(
    method: Any, data: WindowSet, machine: Machine | None, seed: int, n_jobs: int | None
) -> Any:
    """An unfitted classifier for these windows, from what `find_method` found."""
    labels, counts = np.unique(data.y, return_counts=True)
    if len(labels) < 2:
        raise DataSetError(
            f"Every recording has the label {str(labels[0])!r}; at least two classes are needed. "
            "To learn from healthy recordings alone, use baseline."
        )
    options: dict[str, Any] = {"n_jobs": n_jobs, "random_state": seed}
    if not isinstance(method, str):
        return _fit_to_windows(_build(method, data, seed), data)
    if method == "default":
        machine = None if data.speed_channel is None else machine
        return GearFaultClassifier(
            data.fs, speed_channel=data.speed_channel, machine=machine, **options
        )
    if counts.min() < FEWEST_WINDOWS:
        raise DataSetError(
            f"{labels[counts.argmin()]} has {counts.min()} windows, and {method} needs "
            f"{FEWEST_WINDOWS} of each class to tune on. Record more, or shorten --window."
        )
    from skgearfault import recipes

    return getattr(recipes, RECIPES[method])(**options)


def _build(method: Any, data: WindowSet, seed: int) -> Any:
    """A copy of an estimator; or what a class or factory gives, offered the rate and the seed."""
    if isclass(method) or not hasattr(method, "fit"):
        offered, taken = {"fs": data.fs, "random_state": seed}, signature(method).parameters
        try:
            method = method(**{name: offered[name] for name in offered if name in taken})
        except TypeError as error:
            raise ValueError(
                f"The method can be given only fs and random_state: {error}"
            ) from error
    kind = isinstance(method, BaseEstimator) and get_tags(method).estimator_type
    if not (hasattr(method, "fit") and hasattr(method, "predict")) or kind in NO_CLASSIFIERS:
        raise ValueError(f"The method must be a classifier, but is a {type(method).__name__}.")
    return clone(method)


def _fit_to_windows(estimator: Any, data: WindowSet) -> Any:
    parts = [part for part in parts_of(estimator) if hasattr(part, "fit")]
    for part in parts:
        if (fs := getattr(part, "fs", data.fs)) is None:
            part.set_params(fs=data.fs)
        elif not same_rate(fs, data.fs):
            raise RateError(
                f"{type(part).__name__} has fs={fs:g}, but the recordings are at {data.fs:g} Hz."
            )
    if takes_speed_channel(estimator) and data.speed_channel is None:
        raise SpeedError("The method needs a speed. Give --rpm, --tacho or an index column rpm.")
    if all(map(_needs_rows, parts)):
        return Pipeline([("samples", WaveformTransformer()), ("classify", estimator)])
    return estimator


def _needs_rows(part: Any) -> bool:
    """Whether it is known to take no windows of channels. Others' tags often leave that unsaid."""
    if not type(part).__module__.startswith(("sklearn.", "skgearfault.")):
        return False
    tags = get_tags(part)
    return not (tags.input_tags.three_d_array or tags.no_validation)

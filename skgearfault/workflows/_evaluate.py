"""How well a method does on recordings it has not seen."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from skgearfault.datasets import WindowSet, load_folder
from skgearfault.datasets._sensors import arrange_sensors
from skgearfault.datasets._windows import Progress, no_progress
from skgearfault.diagnosis import sharing_evidence
from skgearfault.exceptions import DataSetError
from skgearfault.kinematics import MachineLike
from skgearfault.model_selection import (
    ConditionSplit,
    Evaluation,
    RecordingKFold,
    SharedRecordingWarning,
    cross_evaluate,
    rank_evaluations,
)
from skgearfault.report import write_report
from skgearfault.workflows._inputs import File, check_destinations, check_reading, choose_machine
from skgearfault.workflows._methods import find_method, make_method

Data = File | WindowSet


def evaluate(
    data: Data,
    *,
    method: Any = "default",
    target: str = "label",
    test_on: str | None = None,
    machine: MachineLike | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    report: File | None = None,
    progress: Progress = no_progress,
    **reading: Any,
) -> Any:
    """Score a method on held-out recordings, or rank several on the same folds.

    Parameters
    ----------
    data : path-like or WindowSet
        A folder, as `load_folder` takes it.
    method : str, estimator or callable; or a list or dict of them, default="default"
        "default", "rlmd-pnn" or "sdae-kelm"; any classifier or pipeline; a class or function
        that makes one, and is given ``fs`` and ``random_state`` if it takes them; or
        ``"module:name"`` for one of those.
    target : str, default="label"
        The column of the index that holds the label.
    test_on : str, default=None
        A column of the index, each value of which is held out in turn. By default, five folds
        of whole recordings.
    machine : Machine, path-like or str, default=None
        The geometry, from which the default method also learns where speed is known.
    seed : int, default=0
        Fixes the randomness.
    n_jobs : int, default=None
        Cores to use; -1 for all.
    report : path-like, default=None
        An HTML file to write.
    progress, **reading
        As in `load_folder`.

    Returns
    -------
    Evaluation or DataFrame
        For a list or dict of methods, the ranking of `rank_evaluations`.

    Examples
    --------
    >>> from skgearfault.datasets import make_gearbox_windows
    >>> data = make_gearbox_windows(n_windows=2, n_recordings=1, random_state=0)
    >>> evaluate(data, method="sklearn.dummy:DummyClassifier", test_on="speed").n_recordings
    18
    """
    check_destinations(report, inputs=[data, machine])
    several = isinstance(method, list | tuple | Mapping)
    methods = _name_methods(method if several else [method])
    geometry, windows = choose_machine(machine, None), load(data, target, progress, reading)
    geometry = geometry and arrange_sensors(geometry, windows.wiring)
    estimators = {k: make_method(v, windows, geometry, seed, n_jobs) for k, v in methods.items()}
    with sharing_evidence():
        scores = {k: held_out(v, windows, test_on, 5, progress) for k, v in estimators.items()}
    ranking = rank_evaluations(scores) if several else None
    best = next(iter(scores)) if ranking is None else ranking.index[0]
    if report is not None:
        title = "Comparison of methods" if several else f"Evaluation of the {best} method"
        write_report(report, title, evaluation=scores[best], ranking=ranking)
    return scores[best] if ranking is None else ranking


def _name_methods(methods: Any) -> dict[str, Any]:
    if isinstance(methods, Mapping):
        return {name: find_method(method)[1] for name, method in methods.items()}
    found = [find_method(method) for method in methods]
    names = [name for name, _ in found]
    return {
        name if names.count(name) == 1 else f"{name} {k}": method
        for k, (name, method) in enumerate(found, 1)
    }


def load(data: Data, target: str, progress: Progress, reading: dict[str, Any]) -> WindowSet:
    """The windows of a folder, with speed where it is known, and with labels as text."""
    check_reading(data, reading)
    if not isinstance(data, WindowSet):
        reading = {"with_speed": True} | reading
        return load_folder(data, target=target, progress=progress, **reading)
    y = data.y if target == "label" else _column(data, target, "learn").to_numpy()
    return replace(data, y=y.astype(str))


def held_out(
    estimator: Any, data: WindowSet, test_on: str | None, n_splits: int, progress: Progress
) -> Evaluation:
    """Cross-validate by a condition, or else by recording."""
    cv: Any = RecordingKFold(n_splits)
    if test_on is not None:
        cv = ConditionSplit(_column(data, test_on, "test on"))
    # The split's own description says so where a recording has to serve both sides.
    with warnings.catch_warnings(action="ignore", category=SharedRecordingWarning):
        return cross_evaluate(estimator, data, cv, progress=progress)


def _column(data: WindowSet, wanted: str, purpose: str) -> Any:
    if (name := wanted.strip().casefold()) not in data.conditions:
        known = ", ".join(data.conditions) or "none"
        raise DataSetError(f"The index has no condition {wanted!r} to {purpose}. It has: {known}.")
    if (unknown := data.conditions[name].isna() | (data.conditions[name] == "")).any():
        raise DataSetError(f"The index gives no {name} for {data.groups[unknown][0]}.")
    return data.conditions[name]

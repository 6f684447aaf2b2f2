"""How well a method does on recordings it has not seen."""

import warnings
from os import PathLike
from typing import Any

from skgearfault._validation import check_choice
from skgearfault.datasets import WindowSet, load_folder
from skgearfault.datasets._windows import Progress, no_progress
from skgearfault.diagnosis import Evaluation, cross_evaluate
from skgearfault.model_selection import ConditionSplit, RecordingKFold, SharedRecordingWarning
from skgearfault.report import check_report_path, write_report
from skgearfault.workflows._methods import METHODS, make_method

Data = str | PathLike[str] | WindowSet


def evaluate(
    data: Data,
    *,
    method: str = "default",
    test_on: str | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    report: str | PathLike[str] | None = None,
    progress: Progress = no_progress,
    **reading: Any,
) -> Evaluation:
    """Score a method on held-out recordings.

    Parameters
    ----------
    data : path-like or WindowSet
        A folder, as `load_folder` takes it.
    method : {"default", "rlmd-pnn", "sdae-kelm"}, default="default"
    test_on : str, default=None
        A column of the index, each value of which is held out in turn. By default, five folds
        of whole recordings.
    seed : int, default=0
    n_jobs : int, default=None
    report : path-like, default=None
        An HTML file to write.
    progress, **reading
        As in `load_folder`.
    """
    if report is not None:
        check_report_path(report)
    windows = load(data, method, progress, reading)
    result = held_out(make_method(method, windows, seed, n_jobs), windows, test_on, 5, progress)
    if report is not None:
        write_report(report, f"Evaluation of the {method} method", evaluation=result)
    return result


def load(data: Data, method: str, progress: Progress, reading: dict[str, Any]) -> WindowSet:
    """The windows of a folder, with speed where it is known."""
    check_choice(method, "method", METHODS)
    if isinstance(data, WindowSet):
        return data
    return load_folder(data, progress=progress, **{"with_speed": True, **reading})


def held_out(
    estimator: Any, data: WindowSet, test_on: str | None, n_splits: int, progress: Progress
) -> Evaluation:
    """Cross-validate by a condition, or else by recording."""
    cv: Any = RecordingKFold(n_splits)
    if test_on is not None:
        name = test_on.strip().casefold()
        if name not in data.conditions:
            known = ", ".join(data.conditions) or "none"
            raise ValueError(f"The index has no condition {test_on!r} to test on. It has: {known}.")
        if (unknown := data.conditions[name].isna() | (data.conditions[name] == "")).any():
            raise ValueError(f"The index gives no {name} for {data.groups[unknown][0]}.")
        cv = ConditionSplit(data.conditions[name])
    # The split's own description says so where a recording has to serve both sides.
    with warnings.catch_warnings(action="ignore", category=SharedRecordingWarning):
        return cross_evaluate(estimator, data, cv, progress=progress)

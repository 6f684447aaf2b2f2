"""From labelled recordings to a model."""

import re
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from skgearfault.datasets import WindowSet
from skgearfault.datasets._sensors import arrange_sensors
from skgearfault.datasets._windows import Progress, no_progress, take_windows
from skgearfault.diagnosis import GearFaultClassifier, sharing_evidence
from skgearfault.exceptions import DataSetError
from skgearfault.kinematics import MachineLike
from skgearfault.model_selection import SharedRecordingWarning, fit_with_groups, select_input
from skgearfault.model_selection._needs import parts_of
from skgearfault.persistence import save_model
from skgearfault.persistence._files import check_storable
from skgearfault.report import write_report
from skgearfault.verdicts import Baseline, Model
from skgearfault.workflows._evaluate import Data, held_out, load
from skgearfault.workflows._inputs import File, check_destinations, choose_machine
from skgearfault.workflows._methods import find_method, make_method

HEALTHY = re.compile(
    r"healthy?|normal|ok|good|baseline|no[ _-]?fault|intact|正常|健康", re.IGNORECASE
)


def train(
    data: Data,
    output: File | None = None,
    *,
    method: Any = "default",
    target: str = "label",
    test_on: str | None = None,
    healthy: str | int | None = None,
    machine: MachineLike | None = None,
    gearbox: MachineLike | None = None,
    overwrite: bool = False,
    seed: int = 0,
    n_jobs: int | None = None,
    report: File | None = None,
    progress: Progress = no_progress,
    **reading: Any,
) -> Model:
    """Score a method on three folds of recordings, then train it on them all.

    Where a class is healthy, the model also learns a baseline from it.

    Parameters
    ----------
    data : path-like or WindowSet
        A folder, as `load_folder` takes it.
    output : path-like, default=None
        The model file to write.
    method, target, test_on
        As in `evaluate`, for one method.
    healthy : str, default=None
        The label of the sound machine. By default one such as "healthy" or "normal", or the one
        whose ``faults`` cell in the index is empty.
    machine, gearbox : Machine, path-like or str, default=None
        The geometry, under either name. Verdicts then name damaged parts, and are checked
        against them.
    overwrite : bool, default=False
        Replace ``output`` if it exists.
    seed, n_jobs, report, progress, **reading
        As in `evaluate`.

    Returns
    -------
    Model
        Its ``held_out`` is the score, and its classes are the labels as text.

    Examples
    --------
    >>> from skgearfault.datasets import Fault, make_gearbox_windows
    >>> classes = {"healthy": [], "broken": [Fault("broken")]}
    >>> model = train(make_gearbox_windows(classes=classes, n_windows=2, random_state=0))
    >>> model.classes, model.healthy
    (['broken', 'healthy'], 'healthy')
    """
    check_destinations(report, output, overwrite, inputs=[data, machine])
    (name, method), machine = find_method(method), choose_machine(machine, gearbox)
    windows = load(data, target, progress, reading)
    machine = machine and arrange_sensors(machine, windows.wiring)
    healthy = _find_healthy(windows, healthy)
    estimator = make_method(method, windows, machine, seed, n_jobs)
    if output is not None and not isinstance(method, str):
        check_storable(estimator)
    if machine is not None and windows.speed_channel is None:
        warnings.warn(
            "The recordings have no speed, so nothing is learned of the machine's parts. "
            "Give --rpm, --tacho or an index column rpm.",
            stacklevel=2,
        )
    tested = estimator
    if test_on is None and method == "default":
        # Noisy copies serve only windows noisier than training, and these folds are all alike.
        tested = clone(estimator).set_params(augment=False)
    classifiers = [estimator]
    if not isinstance(estimator, GearFaultClassifier):  # something must know the unfamiliar
        classifiers.append(GearFaultClassifier(windows.fs, n_jobs=n_jobs, random_state=seed))
    with (
        sharing_evidence(),
        warnings.catch_warnings(action="ignore", category=SharedRecordingWarning),
    ):
        score = held_out(tested, windows, test_on, 3, progress)
        for part in progress(classifiers, "Training"):
            fit_with_groups(part, select_input(part, windows), windows.y, windows.groups)
    estimator, general = [*map(_finish, classifiers), None][:2]
    score = replace(score, notes=[*score.notes, _describe_left_out(classifiers[-1])])
    baseline = None
    if healthy is not None:
        baseline = Baseline.learn(
            take_windows(windows, np.flatnonzero(windows.y == healthy)),
            machine,
            seed=seed,
            insist=True,
        )
        score = replace(score, notes=[*score.notes, *baseline.notes])
    model = Model.from_fitted(
        windows,
        estimator,
        method=name,
        general=general,
        held_out=score,
        healthy=healthy,
        machine=machine,
        baseline=baseline,
    )
    if output is not None:
        save_model(model, output, overwrite=overwrite)
    if report is not None:
        write_report(report, f"Model trained by the {name} method", evaluation=score)
    return model


def _describe_left_out(classifier: GearFaultClassifier) -> str:
    if (shares := classifier.left_out_) is None:
        return (
            "It takes three states, with several recordings, to test a name against one left out. "
            "A fault that was never trained may take a trained fault's name."
        )
    return (
        f"With each state left out in turn, {shares['untrained']:.0%} of its recordings earned "
        f"another's name. At that bar, {shares['kept']:.0%} of held-out recordings earn their own; "
        "the others are unfamiliar, with the nearest state as closest."
    )


def _finish(estimator: Any) -> Any:
    """Keep only a search's winner. Diagnosis shares out files, so no part starts threads."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    if type(estimator) is Pipeline:
        estimator.steps = [(name, _finish(step)) for name, step in estimator.steps]
    for part in parts_of(estimator):
        if getattr(part, "n_jobs", None) is not None:
            part.n_jobs = None
    return estimator


def _find_healthy(data: WindowSet, named: str | int | None) -> str | None:
    labels = np.unique(data.y).tolist()
    if named is not None:
        if not (found := [label for label in labels if label.casefold() == str(named).casefold()]):
            raise DataSetError(
                f"No recording has the label {named!r}. Choose from: {', '.join(labels)}."
            )
        return found[0]
    found = [label for label in labels if HEALTHY.fullmatch(label)]
    if not found and "faults" in data.conditions:
        found = np.unique(data.y[data.conditions["faults"] == ""]).tolist()
    return found[0] if len(found) == 1 else None

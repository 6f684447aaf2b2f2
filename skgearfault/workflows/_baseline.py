"""From healthy recordings to a model that watches for change."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from skgearfault._atomic import fingerprint, unchanged_since
from skgearfault.datasets import WindowSet, load_folder
from skgearfault.datasets._sensors import arrange_sensors
from skgearfault.datasets._windows import Progress, no_progress
from skgearfault.exceptions import DataSetError, MachineError, SpeedError
from skgearfault.kinematics import Machine, MachineLike, as_machine
from skgearfault.persistence import save_model
from skgearfault.verdicts import Baseline, Model
from skgearfault.verdicts._modes import FEWEST_RECORDINGS
from skgearfault.workflows._inputs import File, check_destinations, check_reading, open_model


def baseline(
    data: File | WindowSet,
    output: File | None = None,
    *,
    machine: MachineLike | None = None,
    add_to: Model | File | None = None,
    conditions: Sequence[str] | None = None,
    insist: bool = False,
    overwrite: bool = False,
    trusted: Iterable[Any] = (),
    seed: int = 0,
    progress: Progress = no_progress,
    **reading: Any,
) -> Model:
    """Learn what is normal for a machine, so that `diagnose` and `trend` can tell a change.

    Parameters
    ----------
    data : path-like or WindowSet
        Three or more recordings of the sound machine; one is enough with ``add_to``. A folder
        needs no index and no labels, but an ``index.csv`` can give rate, speed and load.
    output : path-like, default=None
        The model file to write.
    machine : Machine, path-like or str, default=None
        The geometry. The model then names the part whose evidence has risen. It needs speeds.
    add_to : Model or path-like, default=None
        An earlier model to extend; its recordings are not needed. It may be ``output``.
    conditions : sequence of str, default=None
        As in `Baseline.learn`.
    insist : bool, default=False
        Learn recordings that show damage, or that have changed. They are otherwise refused.
    overwrite : bool, default=False
        Replace ``output`` if it exists.
    trusted : iterable, default=()
        As in `load_model`, for ``add_to``.
    seed : int, default=0
        Chooses the windows to learn from, where there are many.
    progress : callable, default shows nothing
        As in `load_folder`.
    **reading
        Options of `load_folder`, such as ``fs``, ``rpm``, ``channels``, ``tacho`` and ``window``.

    Returns
    -------
    Model
        Its ``baseline.notes`` point out any recording that is unlike the others.

    Examples
    --------
    >>> from skgearfault.datasets import make_gearbox_windows
    >>> model = baseline(make_gearbox_windows(classes={"healthy": []}, random_state=0))
    >>> model.baseline.n_recordings
    6
    """
    check_reading(data, reading)
    check_destinations(None, output, overwrite, inputs=[data, machine])
    machine = None if machine is None else as_machine(machine)
    earlier = None if output is None or add_to is None else fingerprint(Path(output))
    if add_to is not None:
        old = open_model(add_to, trusted)
        model = _extend(old, data, machine, progress, reading, conditions=conditions, insist=insist)
    else:
        windows = _read(data, progress, reading)
        if (count := len(set(windows.groups))) < FEWEST_RECORDINGS:
            raise DataSetError(
                f"A baseline needs {FEWEST_RECORDINGS} recordings or more, to see how healthy ones "
                f"vary, but got {count}. Record again, at other times."
            )
        if machine is not None and machine.parts and windows.speed_channel is None:
            raise SpeedError(
                "A machine's lines need each recording's speed. Give --rpm or --tacho, or an rpm "
                "column in index.csv."
            )
        machine = machine and arrange_sensors(machine, windows.wiring)
        learned = Baseline.learn(windows, machine, conditions=conditions, seed=seed, insist=insist)
        learned = replace(learned, notes=[*learned.notes, *windows.notes])
        model = Model.from_fitted(windows, machine=machine, baseline=learned)
    if output is not None:
        with unchanged_since(Path(output), earlier):
            save_model(model, output, overwrite=overwrite)
    return model


def _read(
    data: File | WindowSet, progress: Progress, reading: dict[str, Any], **fixed: Any
) -> WindowSet:
    if not isinstance(data, WindowSet):
        options = {"target": None, "with_speed": True, **fixed}
        data = load_folder(data, progress=progress, **options | _given(reading))
    labels = np.unique(data.conditions.get("label", data.y).astype(str))
    if len(labels := labels[labels != ""]) > 1:
        raise DataSetError(
            f"A baseline takes healthy recordings alone, but these are labelled "
            f"{', '.join(labels[:5])}. Keep only the healthy ones, or use train."
        )
    return data


def _given(reading: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in reading.items() if value is not None}


def _extend(
    model: Model,
    data: File | WindowSet,
    machine: Machine | None,
    progress: Progress,
    reading: dict[str, Any],
    **adding: Any,
) -> Model:
    if model.baseline is None:
        raise DataSetError("That model has no baseline to add to. Make one with baseline.")
    if machine is not None and arrange_sensors(machine, model.wiring) != model.machine:
        raise MachineError("The baseline was made with another machine, or none. Make a new one.")
    if reading.get("window") not in (None, model.window):
        raise ValueError(f"The baseline's windows have {model.window} samples. Leave out window.")
    fixed = {"wiring": model.wiring, "target_fs": model.fs, "window": model.window}
    windows = _read(data, progress, reading, **fixed)
    grown = model.baseline.add(windows, **adding)
    fresh = Model.from_fitted(windows, machine=model.machine, baseline=grown)
    # Reports keep one healthy spectrum for each speed, to within a tenth.
    normal = {round(10 * np.log(at[0] or 1)): at for at in [*fresh.normal, *model.normal]}
    return replace(
        model,
        baseline=replace(grown, notes=[*grown.notes, *windows.notes]),
        normal=list(normal.values()),
        never_hiss=np.logical_and(model.never_hiss, fresh.never_hiss).tolist(),
        rpm_range=grown.rpm_range if model.estimator is None else model.rpm_range,
    )

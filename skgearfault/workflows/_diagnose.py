"""From new recordings to verdicts."""

from collections import UserList
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs

from skgearfault._blocks import receive, share_with_cluster
from skgearfault._validation import check_positive
from skgearfault.datasets import Block, open_recording
from skgearfault.datasets._files._listing import find_recordings
from skgearfault.datasets._sensors import arrange_sensors
from skgearfault.datasets._windows import Progress, no_progress
from skgearfault.exceptions import SpeedError
from skgearfault.io import Selector
from skgearfault.kinematics import Machine, MachineLike
from skgearfault.verdicts import Model, Verdict
from skgearfault.workflows._inputs import File, check_destinations, choose_machine, open_model

FILE_ERRORS = (ValueError, OSError, ImportError, MemoryError)  # which cost one file, not the job
FILES_PER_PROCESS = {False: 128, True: 24}  # without a machine and with one


def diagnose(
    model: Model | File,
    files: File | Iterable[File],
    *,
    fs: float | None = None,
    rpm: float | None = None,
    channels: Sequence[Selector] | None = None,
    tacho: Selector | None = None,
    pulses_per_rev: int | None = None,
    machine: MachineLike | None = None,
    gearbox: MachineLike | None = None,
    trusted: Iterable[Any] = (),
    n_jobs: int | None = None,
    report: File | None = None,
    progress: Progress = no_progress,
) -> list[Verdict]:
    """One verdict for each file, in order. A bad file gets the status "error" and stops nothing.

    Parameters
    ----------
    model : Model or path-like
        From `train` or `baseline`.
    files : path-like or iterable of path-like
        Recordings, or folders of them. A file that its folder's index leaves out is judged too.
    fs, rpm : float, default=None
        For files that state neither, and that no ``index.csv`` beside them lists.
        A higher rate than the model's is converted; a lower one is refused.
    channels, tacho, pulses_per_rev : default as in training
        Giving ``rpm`` or ``channels`` without ``tacho`` means that the files have no tachometer.
    machine, gearbox : Machine, path-like or str, default as in training
        The geometry, under either name. A file then needs a speed.
    trusted : iterable, default=()
        As in `load_model`.
    n_jobs : int, default=None
        Files judged at once: on threads, in processes if there are many, or on the active
        joblib backend.
    report : path-like, default=None
        An HTML file to write. The verdicts then carry their evidence.
    progress : callable, default shows nothing
        As in `load_folder`.

    Returns
    -------
    list of Verdict
        In the order of ``files``.

    Examples
    --------
    >>> from skgearfault.datasets import make_gearbox_windows
    >>> from skgearfault.workflows import baseline
    >>> model = baseline(make_gearbox_windows(classes={"healthy": []}, random_state=0))
    >>> diagnose(model, "missing.wav")[0].status
    'error'
    """
    given = [files] if isinstance(files, str | PathLike) else list(files)
    check_destinations(report, inputs=[model, machine, *given])
    paths, model = find_recordings(given), open_model(model, trusted)
    verdicts = list(
        stream_verdicts(
            model,
            paths,
            machine=choose_machine(machine, gearbox),
            with_evidence=report is not None,
            n_jobs=n_jobs,
            progress=progress,
            fs=fs,
            rpm=rpm,
            channels=channels,
            tacho=tacho,
            pulses_per_rev=pulses_per_rev,
        )
    )
    if report is not None:
        from skgearfault.report import write_report

        name = model.machine and model.machine.name
        title = f"Diagnosis of {name}" if name else "Gearbox diagnosis"
        write_report(report, title, verdicts=verdicts, evaluation=model.held_out)
    return verdicts


def stream_verdicts(
    model: Model,
    paths: Sequence[str],
    *,
    rows: Iterable[Mapping[str, Any] | None] | None = None,
    machine: Machine | None = None,
    with_evidence: bool = False,
    n_jobs: int | None = None,
    progress: Progress = no_progress,
    **reading: Any,
) -> Iterator[Verdict]:
    """Yield each file's verdict. ``rows`` are theirs of an index; see `open_recording`."""
    if reading.get("rpm") is not None:
        check_positive(reading["rpm"], "rpm")
    if (channels := reading.get("channels")) is not None and len(channels) != len(model.sensors):
        raise ValueError(f"The model needs {len(model.sensors)} channel(s), got {len(channels)}.")
    machine = machine and arrange_sensors(machine, model.wiring)
    if machine is not None and machine != model.machine:
        model = replace(model, machine=machine, gear_orders=machine.orders, class_evidence={})
    # A tachometer that shows nothing is no error where the model can do without one.
    reading = {"strict_speed": model.uses_speed} | reading
    shared = share_with_cluster(UserList([model]), n_jobs) or [model]
    needs_speed = bool(machine and machine.parts)
    tasks = (
        delayed(_judge_file)(shared, path, needs_speed, with_evidence, row=row, **reading)
        for path, row in zip(paths, rows or [None] * len(paths), strict=True)
    )
    # Much of a verdict holds the interpreter's lock, but a process takes a second to start.
    n_processes = len(paths) // (FILES_PER_PROCESS[model.machine is not None])
    prefer = "processes" if n_processes > 1 else "threads"
    if n_processes > 1 and isinstance(shared, list):
        n_jobs = min(effective_n_jobs(n_jobs), n_processes)
    results = Parallel(n_jobs if len(paths) > 1 else 1, prefer=prefer, return_as="generator")
    for _, verdict in zip(progress(paths, "Diagnosing"), results(tasks), strict=True):
        yield verdict


def _judge_file(
    shared: Sequence[Model], path: str, needs_speed: bool, with_evidence: bool, **reading: Any
) -> Verdict:
    (model,) = receive(shared)

    def checked(block: Block) -> Block:
        if needs_speed and block.shaft_hz is None:
            raise SpeedError(f"{path}: A machine's lines need a speed. Give --rpm or --tacho.")
        return block

    try:
        blocks = open_recording(
            path, model.wiring, target_fs=model.fs, window=model.window, **reading
        )
        return model.judge(path, map(checked, blocks), with_evidence=with_evidence)
    except FILE_ERRORS as error:
        return Verdict(path, message=str(error) or f"{path}: There is not enough memory for it.")

"""From recordings in time order to a trend."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

import pandas as pd

from skgearfault._validation import check_count
from skgearfault.datasets._files._history import Snapshot, list_history
from skgearfault.datasets._windows import Progress, no_progress
from skgearfault.exceptions import ModelFileError
from skgearfault.io import Selector
from skgearfault.verdicts import Model, Trend, Verdict
from skgearfault.workflows._diagnose import stream_verdicts
from skgearfault.workflows._inputs import File, check_destinations, open_model


def trend(
    model: Model | File,
    files: File | Iterable[File],
    *,
    persistence: int = 3,
    fs: float | None = None,
    rpm: float | None = None,
    channels: Sequence[Selector] | None = None,
    tacho: Selector | None = None,
    pulses_per_rev: int | None = None,
    trusted: Iterable[Any] = (),
    n_jobs: int | None = None,
    report: File | None = None,
    progress: Progress = no_progress,
) -> Trend:
    """Follow a machine through time: how much it has changed, since when, and where.

    Files are read one by one, so time grows with their number and memory hardly at all. A bad
    file is marked "error" and stops nothing.

    Parameters
    ----------
    model : Model or path-like
        From `baseline`, or from `train` with a healthy class.
    files : path-like or iterable of path-like
        Folders and files of one machine. They are put in order by the index's ``time``, or else
        by the dates or numbers in the names. Where neither tells, the order given holds.
    persistence : int, default=3
        Changed snapshots that it takes to raise the alarm; see `Trend.from_verdicts`.
    fs, rpm, channels, tacho, pulses_per_rev, trusted, n_jobs : default as in `diagnose`
        As in `diagnose`.
    report : path-like, default=None
        An HTML file to write, which plots the trend.
    progress : callable, default shows nothing
        As in `load_folder`.

    Returns
    -------
    Trend

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import numpy as np
    >>> from skgearfault.datasets import Fault, simulate_life
    >>> from skgearfault.workflows import baseline
    >>> life = simulate_life("19:47", [Fault("broken")], n_snapshots=16, random_state=0)
    >>> folder = pathlib.Path(tempfile.mkdtemp())
    >>> for k, snapshot in enumerate(life):
    ...     np.save(folder / f"{k}.npy", snapshot.vibration)
    ...     if k == 7:
    ...         model = baseline(folder, fs=20_000, rpm=1500, machine="19:47")
    >>> found = trend(model, folder, rpm=1500)
    >>> found.points[7].alarm, found.in_alarm, found.part
    (False, True, 'stage 1 driving gear')
    """
    given = [files] if isinstance(files, str | PathLike) else list(files)
    check_count(persistence, "persistence")
    check_destinations(report, inputs=[model, *given])
    model = open_model(model, trusted)
    if model.baseline is None:
        raise ModelFileError(
            "This model has no baseline to compare with: it has no healthy class, or was saved "
            "before models kept one. Make one with baseline, or train again with --healthy."
        )
    history = list_history(given)
    running = list(filter(_needs_reading, history))
    judge = partial(
        stream_verdicts,
        replace(model, estimator=None, general=None),  # a trend needs no classifier
        fs=fs,
        rpm=rpm,
        channels=channels,
        tacho=tacho,
        pulses_per_rev=pulses_per_rev,
        strict_speed=False,  # the tachometer of a stopped machine shows nothing
    )
    paths, rows = [own.path for own in running], [own.row for own in running]
    judged = judge(paths, rows=rows, n_jobs=n_jobs, progress=progress)
    found = Trend.from_verdicts(_with_times(history, judged), persistence=persistence)
    if report is not None:
        from skgearfault.report import write_report

        name = model.machine and model.machine.name
        title, evidence = f"Trend of {name}" if name else "Trend", None
        measured = [k for k, point in enumerate(found.points) if point.change is not None]
        if measured:
            last = history[measured[-1]]
            (verdict,) = judge([last.path], rows=[last.row], with_evidence=True)
            evidence = verdict.evidence
        write_report(report, title, trend=found, sensors=model.sensors, evidence=evidence)
    return found


def _needs_reading(snapshot: Snapshot) -> bool:
    stopped = snapshot.row is not None and snapshot.row.get("rpm") == 0
    return not (snapshot.problem or stopped)


def _with_times(history: list[Snapshot], judged: Iterator[Verdict]) -> Iterator[Verdict]:
    """Each snapshot's verdict with its time. ``judged`` are those of the files that were read."""
    for snapshot in history:
        if _needs_reading(snapshot):
            verdict = next(judged)
        elif snapshot.problem:
            verdict = Verdict(snapshot.path, message=snapshot.problem)
        else:
            verdict = Verdict(snapshot.path, rpm=0.0)
        time = snapshot.row["time"] if snapshot.row else verdict.time
        yield replace(verdict, time=time.isoformat() if isinstance(time, pd.Timestamp) else time)
    next(judged, None)  # lets the progress bar and the workers finish

"""From recordings in time order to a trend."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from skgearfault._validation import check_count
from skgearfault.datasets._files._history import Snapshot, list_history
from skgearfault.datasets._windows import Progress, no_progress
from skgearfault.exceptions import ModelFileError
from skgearfault.io import Selector
from skgearfault.verdicts import Evidence, Model, Trend, Verdict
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
    reading: dict[str, Any] = {
        "fs": fs,
        "rpm": rpm,
        "channels": channels,
        "tacho": tacho,
        "pulses_per_rev": pulses_per_rev,
    }
    found = follow(model, history, persistence, n_jobs=n_jobs, progress=progress, **reading)
    if report is not None:
        from skgearfault.report import write_report

        name = model.machine and model.machine.name
        title = f"Trend of {name}" if name else "Trend"
        evidence = last_evidence(model, history, found, **reading)
        write_report(report, title, trend=found, sensors=model.sensors, evidence=evidence)
    return found


def follow(model: Model, history: list[Snapshot], persistence: int, **options: Any) -> Trend:
    """The trend of listed snapshots. ``options`` are those of `stream_verdicts`."""
    judged = _judge(model, [snapshot for snapshot in history if snapshot.needs_reading], **options)
    return Trend.from_verdicts(_with_times(history, judged), persistence=persistence)


def last_evidence(
    model: Model, history: list[Snapshot], found: Trend, **reading: Any
) -> Evidence | None:
    """The curves of the last snapshot whose change was measured."""
    measured = [k for k, point in enumerate(found.points) if point.change is not None]
    if not measured:
        return None
    (verdict,) = _judge(model, [history[measured[-1]]], with_evidence=True, **reading)
    return verdict.evidence


def _judge(model: Model, snapshots: list[Snapshot], **options: Any) -> Iterator[Verdict]:
    return stream_verdicts(
        replace(model, estimator=None, general=None),  # a trend needs no classifier
        [snapshot.path for snapshot in snapshots],
        rows=[snapshot.row for snapshot in snapshots],
        strict_speed=False,  # the tachometer of a stopped machine shows nothing
        **options,
    )


def _with_times(history: list[Snapshot], judged: Iterator[Verdict]) -> Iterator[Verdict]:
    """Each snapshot's verdict with its time. ``judged`` are those of the files that were read."""
    for snapshot in history:
        if snapshot.needs_reading:
            verdict = next(judged)
        elif snapshot.problem:
            verdict = Verdict(snapshot.path, message=snapshot.problem)
        else:
            verdict = Verdict(snapshot.path, rpm=0.0)
        yield replace(verdict, time=snapshot.time) if snapshot.row else verdict  # type: ignore[arg-type]
    next(judged, None)  # lets the progress bar and the workers finish

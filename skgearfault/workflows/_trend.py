"""From recordings in time order to a trend."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from skgearfault._validation import check_count
from skgearfault.datasets import list_recordings
from skgearfault.datasets._files._listing import find_recordings
from skgearfault.datasets._windows import Progress, no_progress
from skgearfault.exceptions import DataSetError, ModelFileError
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
        A folder, which is put in order by its index's ``time`` or else by the dates or numbers in
        the names. Files of one such folder follow its order, and other files the order given.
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
    if (baseline := model.baseline) is None:
        raise ModelFileError(
            "This model has no baseline to compare with: it has no healthy class, or was saved "
            "before models kept one. Make one with baseline, or train again with --healthy."
        )
    paths, rows = _put_in_order(given)
    running = [k for k, row in enumerate(rows) if not row or row.get("rpm") != 0]
    judged = stream_verdicts(
        replace(model, estimator=None, general=None),  # a trend hears no classifier
        [paths[k] for k in running],
        rows=[rows[k] for k in running],
        n_jobs=n_jobs,
        progress=progress,
        fs=fs,
        rpm=rpm,
        channels=channels,
        tacho=tacho,
        pulses_per_rev=pulses_per_rev,
        strict_speed=False,  # the tachometer of a stopped machine shows nothing
    )
    found = Trend.from_verdicts(_in_time(paths, rows, judged), baseline, persistence)
    if report is not None:
        from skgearfault.report import write_report

        name = model.machine and model.machine.name
        write_report(
            report, f"Trend of {name}" if name else "Trend", trend=found, sensors=model.sensors
        )
    return found


def _put_in_order(given: list[File]) -> tuple[list[str], list[Any]]:
    """The recordings in time order, and each one's row of its folder's listing, or None."""
    if len(given) == 1 and Path(given[0]).is_dir():
        rows = list_recordings(given[0], by_time=True).to_dict("records")
        return [str(Path(given[0], row["file"])) for row in rows], rows
    if not (paths := find_recordings(given)):
        raise DataSetError("No recordings were given to follow.")
    # A shell puts 10.wav before 2.wav, so the folder's own order holds where it has one.
    if len({Path(path).parent for path in paths}) == 1:
        named = {Path(path).name: path for path in paths}
        try:
            table = list_recordings(Path(paths[0]).parent, by_time=True, only=list(named))
        except DataSetError:
            if len(paths) > 1 and paths == sorted(paths):  # the alphabet's order, not the user's
                raise
        else:
            if len(rows := table.to_dict("records")) == len(paths):
                return [named[row["file"]] for row in rows], rows
    return paths, [None] * len(paths)


def _in_time(paths: list[str], rows: list[Any], judged: Iterator[Verdict]) -> Iterator[Verdict]:
    """Each file's verdict with its time, where the index's zero speeds have none yet."""
    for path, row in zip(paths, rows, strict=True):
        verdict = Verdict(path, rpm=0.0) if row and row.get("rpm") == 0 else next(judged)
        time = row["time"] if row else verdict.time
        yield replace(verdict, time=time.isoformat() if isinstance(time, pd.Timestamp) else time)
    next(judged, None)  # lets the progress bar and the workers finish

"""From a plant's folders to one list of what to see first."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from skgearfault._validation import check_count, check_positive
from skgearfault.datasets._windows import Progress, no_progress
from skgearfault.exceptions import DataSetError
from skgearfault.io import Selector
from skgearfault.verdicts._route import RouteEntry, mark_overdue, urgency
from skgearfault.workflows._inputs import File, check_destinations
from skgearfault.workflows._visit import HEALTHY, Visit

MAX_PICTURED = 20  # machines whose evidence a report draws
FEWEST_FOR_PROCESSES = 8  # a process takes about as long to start as that many machines


def route(
    plant: File,
    *,
    persistence: int = 3,
    fs: float | None = None,
    rpm: float | None = None,
    channels: Sequence[Selector] | None = None,
    tacho: Selector | None = None,
    pulses_per_rev: int | None = None,
    trusted: Iterable[Any] = (),
    seed: int = 0,
    n_jobs: int | None = None,
    report: File | None = None,
    progress: Progress = no_progress,
) -> list[RouteEntry]:
    """Judge every machine of a plant by all that its folder allows. Nothing there is changed.

    A bad file costs only its own machine, which gets at least "recheck". So does a machine whose
    last recording is long overdue beside the others'.

    Parameters
    ----------
    plant : path-like
        One folder for each machine. It holds the recordings, and any of ``machine.toml``,
        ``model.skops``, ``index.csv`` and a sub-folder ``healthy``.
    persistence : int, default=3
        As in `trend`.
    fs, rpm, channels, tacho, pulses_per_rev, trusted : default as in `diagnose`
        For every machine alike. An ``index.csv`` gives a machine its own rate and speed.
    seed : int, default=0
        As in `baseline`.
    n_jobs : int, default=None
        Machines judged at once, on the active joblib backend.
    report : path-like, default=None
        An HTML file to write.
    progress : callable, default shows nothing
        As in `load_folder`.

    Returns
    -------
    list of RouteEntry
        The most pressing first.

    Examples
    --------
    >>> import tempfile
    >>> import numpy as np
    >>> plant, t = Path(tempfile.mkdtemp()), np.arange(8000) / 4000
    >>> for name, mm_s in {"fan": 1, "pump": 20}.items():
    ...     (plant / name).mkdir()
    ...     x = mm_s * np.sin(155 * t) + np.random.default_rng(0).normal(0, 0.2, len(t))
    ...     np.savetxt(plant / name / "a.csv", x, header="velocity (mm/s)")
    >>> [(entry.machine, entry.zone, entry.action) for entry in route(plant, fs=4000)]
    [('pump', 'D', 'urgent'), ('fan', 'A', 'none')]
    """
    check_count(persistence, "persistence")
    check_destinations(report)
    reading = {
        "fs": fs and check_positive(fs, "fs"),
        "rpm": rpm and check_positive(rpm, "rpm"),
        "channels": channels,
        "tacho": tacho,
        "pulses_per_rev": pulses_per_rev,
    }
    reading = {name: value for name, value in reading.items() if value is not None}
    folders = _list_machines(Path(plant))
    visit = Visit(reading, persistence, list(trusted), seed, pictured=report is not None)
    prefer = "processes" if len(folders) >= FEWEST_FOR_PROCESSES else "threads"
    tasks = (delayed(visit.make_entry)(folder) for folder in folders)
    results = Parallel(n_jobs, prefer=prefer, return_as="generator")(tasks)
    entries: list[RouteEntry] = []
    pictured: list[RouteEntry] = []
    for _, entry in zip(progress(folders, "Machines"), results, strict=True):
        entries.append(replace(entry, trend=None, evidence=None))
        if entry.trend or entry.evidence:
            pictured = sorted([*pictured, entry], key=urgency)[:MAX_PICTURED]
    kept = {entry.machine: entry for entry in pictured}
    entries = sorted(mark_overdue([kept.get(e.machine, e) for e in entries]), key=urgency)
    if report is not None:
        from skgearfault.report import write_report

        write_report(report, f"Route of {folders[0].parent.name}", route=entries)
    return entries


def _list_machines(plant: Path) -> list[Path]:
    """By absolute paths, as a worker may have another working folder."""
    if not plant.is_dir():
        raise DataSetError(f"{plant}: No such folder.")
    folders = [path for path in sorted(plant.resolve().iterdir()) if path.is_dir()]
    folders = [path for path in folders if not path.name.startswith((".", "__MACOSX"))]
    if all(path.name.casefold() == HEALTHY for path in folders):
        raise DataSetError(
            f"{plant}: It needs one folder for each machine. For a single machine, use trend."
        )
    return folders

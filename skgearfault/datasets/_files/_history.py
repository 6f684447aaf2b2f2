"""Recordings of one machine, from folders and single files, in their order of time."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from skgearfault._atomic import File
from skgearfault.datasets._files._listing import find_index, list_folder, look_up
from skgearfault.datasets._files._times import (
    name_before_date,
    sort_by_time,
    time_columns,
    times_of_names,
)
from skgearfault.exceptions import DataSetError
from skgearfault.kinematics._units import find_unit

UNLISTED = "It is not listed in index.csv, so its time is unknown. Add a row for it."
_MACHINE_COLUMN = re.compile(
    r"(machine|asset|equipment|unit|rig|gearbox|turbine|pump|serial|tag|point)"
    r"([ _-]?(id|name|no|nr|number)\.?)?"
)


class Snapshot(NamedTuple):
    """A recording, with its row of the listing. ``problem`` says why it has no place in time."""

    path: str
    row: dict[str, Any] | None
    problem: str = ""

    @property
    def time(self) -> str | float | None:
        time = self.row["time"] if self.row else None
        return time.isoformat() if isinstance(time, pd.Timestamp) else time

    @property
    def needs_reading(self) -> bool:
        stopped = self.row is not None and self.row.get("rpm") == 0
        return not (self.problem or stopped)


class _Stretch(NamedTuple):
    """The snapshots of one folder, in order. ``stated`` is whether an index gives their times."""

    folder: Path
    snapshots: list[Snapshot]
    stated: bool = False


def list_history(given: Sequence[File], without: str | None = None) -> list[Snapshot]:
    """Every recording of these folders and files, but for the sub-folder named ``without``.

    Those that have no place in time come last.
    """
    if not given:
        raise DataSetError("No recordings were given to follow.")
    present = [path for path in given if os.path.exists(path)]  # noqa: PTH110, as it never raises
    stretches = [_list_stretch(folder, files, without) for folder, files in _group(present).items()]
    everything = [snapshot for stretch in stretches for snapshot in stretch.snapshots]
    _refuse_several_machines(everything)
    if len(stretches) > 1:
        everything = _merge(stretches, [str(path) for path in present])
    _refuse_parallel_series(stretches)
    for path in sorted(set(given).difference(present), key=str):
        everything.append(Snapshot(str(path), None, f"{path}: No such file or folder."))
    return sorted(everything, key=lambda snapshot: bool(snapshot.problem))


def _group(given: Sequence[File]) -> dict[Path, list[str] | None]:
    """The files that were named in each folder; None where the whole folder was."""
    groups: dict[Path, list[str] | None] = {}
    for path in given:
        if Path(path).is_dir():
            groups[Path(path)] = None
        elif (files := groups.setdefault(Path(path).parent, [])) is not None:
            files.append(str(path))
    return {folder: files and list(dict.fromkeys(files)) for folder, files in groups.items()}


def _list_stretch(folder: Path, files: list[str] | None, without: str | None) -> _Stretch:
    index = find_index(folder)
    if files is None:
        table = list_folder(folder)
        table = table[[name.casefold().split("/")[0] != without for name in table["file"]]]
        if table.empty:
            raise DataSetError(f"{folder}: It holds no recordings outside {without}.")
        paths = {name: str(folder / name) for name in table["file"]}
    else:
        paths = {Path(path).name: path for path in files}
    if files is not None or not index:  # an index further up may speak for them
        table = pd.DataFrame([{"file": name} | look_up(folder / name) for name in paths])
    table.index = list(paths)
    stated = time_columns(table)
    unlisted = table.drop(columns="file").isna().all(axis=1) & bool(stated)
    lost = [paths[name] for name in table.index[unlisted]]
    try:
        table = sort_by_time(table[~unlisted], index or folder)
    except DataSetError:
        # A shell puts 10.wav before 2.wav, so the alphabet's order is not the user's.
        if files is None or stated or (len(files) > 1 and files == sorted(files)):
            raise
        return _Stretch(folder, [Snapshot(path, None) for path in files])
    snapshots = [Snapshot(paths[row["file"]], row) for row in table.to_dict("records")]
    snapshots += [Snapshot(path, None, f"{path}: {UNLISTED}") for path in lost]
    return _Stretch(folder, snapshots, bool(stated))


def _times(snapshots: Sequence[Snapshot]) -> list[Any]:
    return [snapshot.row and snapshot.row["time"] for snapshot in snapshots if not snapshot.problem]


def _merge(stretches: list[_Stretch], given: list[str]) -> list[Snapshot]:
    """Several folders: by their dates, by stated times that do not overlap, or else as given."""
    snapshots = [snapshot for stretch in stretches for snapshot in stretch.snapshots]
    placed = [snapshot for snapshot in snapshots if not snapshot.problem]
    if not any(stretch.stated for stretch in stretches):
        placed = _dated_by_paths(placed)
    times = _times(placed)
    by_time = all(isinstance(time, pd.Timestamp) for time in times)
    if all(stretch.stated for stretch in stretches) and all(isinstance(t, float) for t in times):
        spans = sorted((min(own), max(own)) for own in (_times(s.snapshots) for s in stretches))
        by_time = all(earlier[1] < later[0] for earlier, later in pairwise(spans))
    if by_time:
        ordered = [placed[k] for k in sorted(range(len(placed)), key=times.__getitem__)]
        return ordered + [snapshot for snapshot in snapshots if snapshot.problem]
    if given == sorted(given):  # as a shell would give them
        try:
            order = times_of_names(pd.Series([s.folder.as_posix() + "/" for s in stretches]))
            stretches = [stretches[k] for k in order.sort_values(kind="stable").index]
        except DataSetError:
            warnings.warn(
                f"No time tells whether {stretches[0].folder} or {stretches[1].folder} came first, "
                "so the folders are followed in the order given.",
                stacklevel=4,
            )
    return [snapshot for stretch in stretches for snapshot in stretch.snapshots]


def _dated_by_paths(snapshots: list[Snapshot]) -> list[Snapshot]:
    """With times from their whole paths, if those hold dates: a folder may be named for its day."""
    paths = pd.Series([snapshot.path for snapshot in snapshots])
    with suppress(DataSetError):
        if (times := times_of_names(paths)).dtype.kind == "M":
            pairs = zip(snapshots, times, strict=True)
            return [s._replace(row=(s.row or {}) | {"time": time}) for s, time in pairs]
    return snapshots


def _refuse_parallel_series(stretches: Sequence[_Stretch]) -> None:
    """Two folders, or two kinds of name, with the same times are likely to be two machines."""
    series: dict[pd.Timestamp, Path] = {}
    clashes: Counter[tuple[Path, Path]] = Counter()
    for stretch in stretches:
        for _, row, _ in stretch.snapshots:
            if row and isinstance(row["time"], pd.Timestamp):
                prefix = "" if stretch.stated else name_before_date(row["file"]) or ""
                own = stretch.folder / prefix
                if (first := series.setdefault(row["time"], own)) != own:
                    clashes[first, own] += 1
    for (first, second), count in clashes.most_common(1):
        if count > 1:
            raise DataSetError(
                f"{first}* and {second}* have the same times, as two machines would. Follow each "
                "on its own; or if they are one, list them in one index.csv with a 'time' column."
            )


def _refuse_several_machines(snapshots: Sequence[Snapshot]) -> None:
    """Sound snapshots of one machine would cancel the alarm of another."""
    table = pd.DataFrame([snapshot.row for snapshot in snapshots if snapshot.row])
    for column in filter(_MACHINE_COLUMN.fullmatch, table.columns):
        cells = table[column].dropna().unique()
        names = [f"{cell:g}" if isinstance(cell, float) else cell for cell in cells if cell != ""]
        if len(names) > 1 and not all(map(find_unit, names)):  # "unit" may be that of measure
            raise DataSetError(
                f"The index's column {column!r} names several machines: {', '.join(names[:5])}. "
                "A trend follows one. Give each machine a folder and a baseline of its own."
            )

"""Which recordings a folder holds, and what its index says of them."""

# Unlike its like in pathlib, os.path never raises on an overlong or barred name.
# ruff: noqa: PTH100, PTH110, PTH112, PTH113, PTH118, PTH208

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any
from unicodedata import normalize

import pandas as pd

from skgearfault._atomic import File
from skgearfault.datasets._files._times import EXTENSION, sort_by_time
from skgearfault.exceptions import DataSetError
from skgearfault.io import read_index
from skgearfault.io._cells import natural_order

_NO_RECORDING = re.compile(
    r"(\.|~\$|__MACOSX|readme|licen[cs]e|notes?\.).*|thumbs\.db|desktop\.ini|index\.csv"
    r"|.*\.(md|pdf|png|jpe?g|svg|html?|docx?|ya?ml|toml|py|m|ipynb|skops|model|tdms_index)",
    re.IGNORECASE,
)
_SAMPLES = re.compile(rb"\[(?:[\s\[]*+[-+\d.eE]++[\s\]]*+,){64}")
# Tried by name, since searching a large folder for each of its files takes quadratic time.
_INDEX_NAMES = [f"{stem}.{end}" for stem in ("index", "Index", "INDEX") for end in ("csv", "CSV")]


def list_recordings(
    folder: File,
    *,
    target: str | None = None,
    by_time: bool = False,
    only: Collection[str] | None = None,
) -> pd.DataFrame:
    """The recordings of a folder: those in its ``index.csv``, or else all that it holds.

    Hidden files, documents, pictures, models and machine files are no recordings.

    Parameters
    ----------
    folder : path-like
        Where the recordings lie.
    target : str, default=None
        A column that every recording must have. Without an index only "label" is known: the
        name of the sub-folder.
    by_time : bool, default=False
        Sort by ``time``, which comes from the index or else from the files' names. It is then a
        column of timestamps, or of numbers where only those are given.
    only : collection of str, default=None
        Leave out the files that are not among these names.

    Returns
    -------
    DataFrame
        One row for each recording: ``file``, relative to the folder, and the index's other
        columns, named in lower case. ``attrs["unlisted"]`` names the folder's files that are
        of the same kind, but that its index leaves out.

    Raises
    ------
    DataSetError
        If there is no recording, the index is wrong, or the order in time is unclear.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> folder = pathlib.Path(tempfile.mkdtemp())
    >>> for name in ("2004.02.13.09.00.00", "2004.02.12.10.32.39", "machine.toml"):
    ...     (folder / name).touch()
    >>> list_recordings(folder, by_time=True)["time"].dt.day.tolist()
    [12, 13]
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise DataSetError(f"{folder}: No such folder.")
    index = find_index(folder)
    table = _list_index(index, target) if index else _list_files(folder, target)
    unlisted = _find_unlisted(folder, table["file"]) if index else []
    if only is not None:
        table = table[table["file"].isin(only)]
    if by_time and len(table):
        table = sort_by_time(table, index or folder)
    table = table.reset_index(drop=True)
    table.attrs["unlisted"] = unlisted
    return table


def list_folder(folder: File) -> pd.DataFrame:
    """As `list_recordings`, with an empty row for each recording that the index leaves out."""
    table = list_recordings(folder)
    if unlisted := table.attrs.pop("unlisted"):
        return pd.concat([table, pd.DataFrame({"file": unlisted})], ignore_index=True)
    return table


def _find_unlisted(folder: Path, listed: Iterable[str]) -> list[str]:
    """Files with the ending of a listed one, so that a log or a spreadsheet is not among them."""
    known = {os.path.normpath(os.path.join(folder, name)) for name in listed}
    endings = set(map(_ending, known))
    return [
        name
        for name in _walk(folder)
        if _ending(name) in endings and os.path.normpath(os.path.join(folder, name)) not in known
    ]


def _ending(name: str) -> str:
    found = EXTENSION.search(name)
    return found[0].casefold() if found else ""


def _walk(folder: Path) -> list[str]:
    """Every file in or below a folder that may be a recording, in the order of their numbers."""
    found = [*folder.glob("*"), *folder.glob("*/**/*")]
    files = [path.relative_to(folder) for path in found if path.is_file()]
    names = [path.as_posix() for path in files if not any(map(_NO_RECORDING.fullmatch, path.parts))]
    if not all(map(_is_json, names)):  # beside other recordings, JSON may only describe them
        names = [name for name in names if not _is_json(name) or _lists_samples(folder / name)]
    return sorted(names, key=natural_order)


def _is_json(name: str) -> bool:
    return name.casefold().endswith(".json")


def _lists_samples(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_SAMPLES.search(file.read(2**16)))


def _list_index(index: Path, target: str | None) -> pd.DataFrame:
    table = read_index(index, required=["file", *([target] if target else [])])
    listings: dict[Path, dict[str, list[str]]] = {}
    names = [_locate(index.parent, name, listings) for name in table["file"]]
    if None in names:
        line = table.index[names.index(None)]
        raise DataSetError(
            f"{index}: line {line}: There is no file {table['file'][line]!r} in {index.parent}."
        )
    table["file"] = names
    if (repeats := table["file"].duplicated()).any():
        line = repeats.idxmax()
        raise DataSetError(f"{index}: line {line}: {table['file'][line]} is listed twice.")
    return table


def _list_files(folder: Path, target: str | None) -> pd.DataFrame:
    files = [name for name in _walk(folder) if "/" in name or not target]
    if target and (not files or target.casefold() != "label"):
        other = ", or one sub-folder of recordings for each label" * (target.casefold() == "label")
        raise DataSetError(
            f"{folder}: It needs an index.csv with the columns 'file' and {target!r}{other}."
        )
    if not files:
        raise DataSetError(f"{folder}: It holds no recordings.")
    table = pd.DataFrame({"file": files})
    return table.assign(label=[name.split("/")[0] for name in files]) if target else table


def find_recordings(paths: File | Iterable[File]) -> list[str]:
    """These paths, with each folder replaced by its recordings, listed in its index or not."""
    found: list[str] = []
    for path in [paths] if isinstance(paths, str | PathLike) else paths:
        if os.path.isdir(path):
            found += [str(Path(path, name)) for name in list_folder(path)["file"]]
        else:
            found.append(str(path))
    return found


def input_files(paths: Iterable[File | None]) -> Iterator[File]:
    """Every file that reading these paths may open, indexes included, so that none is replaced."""
    for path in filter(None, paths):
        with suppress(DataSetError):  # reported when the folder is read
            yield from find_recordings(path)
        folders = [Path(path)] if os.path.isdir(path) else Path(path).absolute().parents[:3]
        yield from filter(None, map(find_index, folders))


def look_up(path: Path) -> dict[str, Any]:
    """The filled cells of a file's row in an index beside it, or up to two folders above."""
    path = Path(os.path.abspath(path))
    for folder in path.parents[:3]:
        if index := find_index(folder):
            status = index.stat()
            name = path.relative_to(folder).as_posix()
            rows = _rows_by_file(index, status.st_mtime_ns, status.st_size).get(_plain(name), [])
            rows = [row for row in rows if row["file"] == name] or rows
            if len(rows) > 1:
                raise DataSetError(f"{index}: {name} is listed twice.")
            if rows:
                return filled_cells(rows[0])
    return {}


def filled_cells(row: dict[str, Any]) -> dict[str, Any]:
    """What a row of the index says of its file."""
    return {k: v for k, v in row.items() if k != "file" and v != "" and not pd.isna(v)}


@lru_cache(maxsize=16)
def _rows_by_file(index: Path, modified: int, size: int) -> dict[str, list[dict[str, Any]]]:
    """An index is read once for all its files, and again when it changes."""
    rows = defaultdict(list)
    for row in read_index(index, required=()).to_dict("records"):
        whole = os.path.join(index.parent, row["file"].replace("\\", "/"))
        name = Path(os.path.relpath(whole, index.parent)).as_posix()
        rows[_plain(name)].append({**row, "file": name})
    return dict(rows)


def _plain(name: str) -> str:
    """A name without what systems spell differently: letter case, accents and kinds of space."""
    return normalize("NFKC", name).casefold()


def find_index(folder: Path) -> Path | None:
    return next((folder / name for name in _INDEX_NAMES if os.path.isfile(folder / name)), None)


def _locate(folder: Path, name: str, listings: dict[Path, dict[str, list[str]]]) -> str | None:
    """The file's name as it is on disk, whatever slashes and letter case the index uses."""
    found = Path()
    for part in Path(name.replace("\\", "/")).parts:
        if not os.path.exists((parent := folder / found) / part):
            if parent not in listings:
                listings[parent] = defaultdict(list)
                for sibling in os.listdir(parent) if parent.is_dir() else ():
                    listings[parent][_plain(sibling)].append(sibling)
            if len(alike := listings[parent][_plain(part)]) != 1:
                return None
            (part,) = alike
        found /= part
    return found.as_posix()

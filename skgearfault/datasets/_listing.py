"""Which recordings a folder holds."""

import re
from functools import lru_cache
from pathlib import Path

import pandas as pd

from skgearfault._validation import naming
from skgearfault.io import read_index

_NO_RECORDING = re.compile(
    r"(\.|~\$|__MACOSX|readme|licen[cs]e|notes?\.).*|thumbs\.db|desktop\.ini"
    r"|.*\.(md|pdf|png|jpe?g|html?|docx?|json|ya?ml|py|m|skops|tdms_index)",
    re.IGNORECASE,
)


def list_recordings(folder: Path) -> pd.DataFrame:
    """The index of a folder, or one made from its sub-folders; ``file`` is relative to it."""
    if not folder.is_dir():
        raise ValueError(f"{folder}: No such folder.")
    if index := _find_index(folder):
        table = read_index(index)
        for line, name in table["file"].items():
            with naming(f"{index}: line {line}"):
                table.loc[line, "file"] = _locate(folder, name)
        if (repeats := table["file"].duplicated()).any():
            line = repeats.idxmax()
            raise ValueError(f"{index}: line {line}: {table['file'][line]} is listed twice.")
        return table.reset_index(drop=True)
    files = [path.relative_to(folder) for path in folder.glob("*/**/*") if path.is_file()]
    files = [path for path in files if not any(map(_NO_RECORDING.fullmatch, path.parts))]
    if not files:
        raise ValueError(
            f"{folder}: It needs an index.csv with the columns 'file' and 'label', "
            "or one sub-folder of recordings for each label."
        )
    files.sort(key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), str(path)))
    return pd.DataFrame(
        {"file": [f.as_posix() for f in files], "label": [f.parts[0] for f in files]}
    )


def look_up(path: Path) -> dict[str, float]:
    """The ``fs`` and ``rpm`` that an index beside a file, or one folder up, gives for it."""
    for folder in path.absolute().parents[:2]:
        if folder.is_dir() and (index := _find_index(folder)):
            name = path.absolute().relative_to(folder).as_posix().casefold()
            if (own := _settings_by_file(index, index.stat().st_mtime_ns).get(name)) is not None:
                return dict(own)
    return {}


@lru_cache(maxsize=16)
def _settings_by_file(index: Path, modified: int) -> dict[str, dict[str, float]]:
    """An index is read once for all its files, and again when its ``modified`` time changes."""
    try:
        table = read_index(index)
    except ValueError:  # not an index of ours, so it says nothing
        return {}
    names = table["file"].str.replace("\\", "/").str.removeprefix("./").str.casefold()
    settings = table.filter(["fs", "rpm"])
    return {
        names[line]: settings.loc[line].dropna().to_dict()
        for line in names.drop_duplicates(keep=False).index
    }


def _find_index(folder: Path) -> Path | None:
    return next(folder.glob("[Ii][Nn][Dd][Ee][Xx].[Cc][Ss][Vv]"), None)


def _locate(folder: Path, name: str) -> str:
    """The file's name as it is on disk, whatever slashes and letter case the index uses."""
    found = Path()
    for part in Path(name.replace("\\", "/")).parts:
        if not (folder / found / part).exists():
            siblings = (folder / found).iterdir() if (folder / found).is_dir() else ()
            alike = [path.name for path in siblings if path.name.casefold() == part.casefold()]
            if len(alike) != 1:
                raise ValueError(f"There is no file {name!r} in {folder}.")
            (part,) = alike
        found /= part
    return found.as_posix()

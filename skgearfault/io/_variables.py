"""Files of named variables: MATLAB, NumPy archives, JSON and HDF5."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from skgearfault._limits import MAX_JSON_BYTES, MAX_MATLAB_DEPTH, MAX_MATLAB_ITEMS
from skgearfault.exceptions import LimitError, RecordingError
from skgearfault.io._arrays import SHORTEST_SIGNAL, Variable, collect
from skgearfault.io._cells import natural_order
from skgearfault.io._recording import Trace, check_size
from skgearfault.io._time_axis import TIME_NAME

_LABEL = re.compile(r"(?i)name|axis|channel|direction")


def read_matlab(path: Path, stated_hz: float | None) -> list[Trace]:
    """Every long numeric array, named by its path through the structs."""
    from scipy.io import matlab

    with path.open("rb") as file:
        if matlab.matfile_version(file)[0] >= 2:
            return read_hdf5(path, stated_hz)
        with suppress(TypeError):  # it stumbles on an object, such as a string or a datetime
            for _, shape, _ in matlab.whosmat(file):
                check_size(shape)
        return collect(_walk(matlab.loadmat(file, simplify_cells=True), "", 0), stated_hz)


def read_hdf5(path: Path, stated_hz: float | None) -> list[Trace]:
    """Every long numeric data set. Attributes count as variables beside it."""
    import h5py

    with path.open("rb") as file, h5py.File(file, "r") as root:
        return collect(_walk(root, "", 0), stated_hz)


def read_npz(path: Path, stated_hz: float | None) -> list[Trace]:
    """The arrays of a NumPy archive, which is never unpickled."""
    with ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                version = np.lib.format.read_magic(member)
                first = np.lib.format.read_array_header_1_0
                read = first if version == (1, 0) else np.lib.format.read_array_header_2_0
                check_size(read(member)[0])
    arrays = {}
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        for name in archive:
            with suppress(ValueError):  # pickled objects
                arrays[name] = archive[name]
    return collect(_walk(arrays, "", 0), stated_hz)


def read_json(path: Path, stated_hz: float | None) -> list[Trace]:
    """Every long list of numbers or of records, in one document or in one for each line."""
    if path.stat().st_size > MAX_JSON_BYTES:
        raise LimitError(f"The limit for JSON is {MAX_JSON_BYTES / 2**20:g} MiB. Use Parquet.")
    content = path.read_bytes()
    text = content.decode(json.detect_encoding(content), "replace").strip()
    try:
        listed = "[" + re.sub(r"(?<=})(?=\r?\n{)", ",", text) + "]"
        tree = json.loads(listed, object_hook=_in_order)
    except json.JSONDecodeError as error:
        raise RecordingError(f"It is not valid JSON: {error.msg} on line {error.lineno}.") from None
    return collect(_walk(_as_arrays(tree[0] if len(tree) == 1 else tree), "", 0), stated_hz)


def _in_order(node: dict[str, Any]) -> dict[str, Any]:
    """JSON's keys have no order, so channels are numbered in that of their names."""
    return {key: node[key] for key in sorted(node, key=natural_order)}


def _as_arrays(node: Any) -> Any:
    """Lists of numbers as arrays, in which null is NaN; records, or columns, as a table."""
    if isinstance(node, dict):
        if len(node) >= SHORTEST_SIGNAL and all(map(str.isdecimal, node)):  # as pandas writes it
            return _as_arrays(list(node.values()))
        node = {key: _as_arrays(value) for key, value in node.items()}
        long = {k: v for k, v in node.items() if _is_column(v)}
        if (
            any(isinstance(v, list) for v in long.values())
            and len(set(map(len, long.values()))) == 1
        ):
            return {k: v for k, v in node.items() if k not in long} | {"data": pd.DataFrame(long)}
        return node
    if not isinstance(node, list) or not node:
        return node
    if all(isinstance(item, dict) for item in node):
        listed = any(isinstance(value, list) for value in node[0].values())
        timed = any(map(TIME_NAME.search, node[0])) and not any(map(_LABEL.fullmatch, node[0]))
        is_table = timed and len(node) > 1 if listed else len(node) >= SHORTEST_SIGNAL
        return pd.json_normalize(node) if is_table else [_as_arrays(item) for item in node]
    try:
        return np.array(node, float)
    except (ValueError, TypeError):
        is_number = [isinstance(item, int | float) for item in node]
        if np.mean(is_number) > 0.5:  # a damaged sample must not hide its whole channel
            return np.array(
                [x if known else np.nan for x, known in zip(node, is_number, strict=True)]
            )
        if len(node) >= SHORTEST_SIGNAL and all(isinstance(row, list) for row in node):
            return _untidy_rows(node)
        return [_as_arrays(item) for item in node]


def _is_column(node: Any) -> bool:
    is_text = isinstance(node, list) and all(isinstance(item, str) for item in node)
    return (is_text or getattr(node, "ndim", 0) == 1) and len(node) >= SHORTEST_SIGNAL


def _untidy_rows(rows: list[list[Any]]) -> pd.DataFrame:
    """Rows that are not all numbers, such as those that lead with a time in words."""
    table = pd.DataFrame(rows)
    return table.rename(columns={0: "time"}) if isinstance(rows[0][0], str) else table


def _walk(node: Any, name: str, depth: int) -> Iterator[tuple[str, Variable]]:
    """Each node's dotted name, with its value if that is numbers, a table or text."""
    if depth > MAX_MATLAB_DEPTH:
        raise LimitError(f"Its structs nest deeper than the limit of {MAX_MATLAB_DEPTH} levels.")
    stated = {key: node.attrs[key] for key in getattr(node, "attrs", ()) if "MATLAB" not in key}
    node = _unwrap(node)
    if hasattr(node, "_fieldnames"):
        node = {field: getattr(node, field) for field in node._fieldnames}
    children: Any = ()
    if isinstance(node, Mapping):
        labels = (_unwrap(node[key]) for key in node if _LABEL.fullmatch(key))
        label = next((label for label in labels if isinstance(label, str)), "")
        if label and ("Name" in node or name.endswith(")")) and name:
            name = (re.sub(r"\(\d+\)$", "", name) + f".{label}").lstrip(".")
        keys = [key for key in node if not key.startswith(("__", "#"))]
        children = ((f"{name}.{key}".lstrip("."), node[key]) for key in keys)
    elif (value := _plain(node)) is not None:
        yield name, value
    elif isinstance(node, list) or (isinstance(node, np.ndarray) and node.dtype == object):
        items = node if isinstance(node, list) else node.ravel()
        children = ((f"{name}({number})", item) for number, item in enumerate(items, 1))
    yield name, None
    for key, attribute in stated.items():
        yield f"{name}.{key}".lstrip("."), _plain(attribute)
    for child_name, child in children:
        yield from _walk(child, child_name, depth + 1)


def _plain(node: Any) -> Variable:
    """Numbers as an array, records as a table, and text as a list of words; else None."""
    if isinstance(node, pd.DataFrame):
        return node
    if isinstance(node, list) or (isinstance(node, np.ndarray) and node.dtype == object):
        words = node if isinstance(node, list) else node.ravel().tolist()
        return words if words and all(isinstance(word, str) for word in words) else None
    if not isinstance(node, np.ndarray | np.generic | int | float | str | bytes):
        return None
    array = np.asarray(node)
    if array.dtype.kind in "US":
        return [w.decode(errors="replace") if isinstance(w, bytes) else str(w) for w in array.flat]
    if array.dtype.names and all(array.dtype[field].kind in "fiuS" for field in array.dtype.names):
        return pd.DataFrame(array.ravel()) if array.size >= SHORTEST_SIGNAL else None
    return np.squeeze(array) if array.dtype.kind in "fiu" else None


def _unwrap(node: Any) -> Any:
    """An HDF5 node as MATLAB's classic reader would give it; anything else unchanged."""
    if not hasattr(node, "file"):
        return node
    if isinstance(node, Mapping):
        from h5py import ExternalLink, check_ref_dtype

        group: Any = node
        own = [key for key in node if not isinstance(group.get(key, getlink=True), ExternalLink)]
        fields = {key: node[key] for key in own if not key.startswith("#")}
        # A struct array keeps each field as a list of references, with no class of its own.
        listed = [hasattr(f, "dtype") and check_ref_dtype(f.dtype) for f in fields.values()]
        if fields and all(listed) and not any("MATLAB_class" in f.attrs for f in fields.values()):
            rows = zip(*map(_unwrap, fields.values()), strict=True)
            return [dict(zip(fields, row, strict=True)) for row in rows]
        return fields
    if getattr(node, "shape", None) is None or node.attrs.get("MATLAB_empty") or node.external:
        return None
    check_size(node.shape)
    if node.dtype == object:
        items = np.ravel(node[()])[: MAX_MATLAB_ITEMS + 1].tolist()
        return [i.decode(errors="replace") if isinstance(i, bytes) else node.file[i] for i in items]
    if node.attrs.get("MATLAB_class") in (b"char", "char"):
        return node[()].astype("<u2").tobytes().decode("utf-16-le", "replace")
    return np.transpose(node[()])

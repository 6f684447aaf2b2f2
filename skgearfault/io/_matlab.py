"""MATLAB files, classic and v7.3."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from skgearfault._limits import MAX_MATLAB_DEPTH, MAX_MATLAB_ITEMS
from skgearfault.io._arrays import check_size, split_matrix
from skgearfault.io._recording import Trace
from skgearfault.io._time_axis import is_axis, read_rate

SHORTEST_SIGNAL = 32  # shorter arrays are settings
# A bare "rate" or "frequency" is often the shaft's.
_RATE_NAME = re.compile(r"fs|sr|srate|f_s|sampl(e|ing)_?(rate|freq(uency)?)(_?hz)?", re.IGNORECASE)


def read_matlab(path: Path) -> list[Trace]:
    """Every long numeric array, named by its path through the structs."""
    from scipy.io import matlab

    with path.open("rb") as file:
        if matlab.matfile_version(file)[0] < 2:
            for _, shape, _ in matlab.whosmat(file):
                check_size(shape)
            return _collect(_walk(matlab.loadmat(file, simplify_cells=True), "", 0))
        import h5py

        with h5py.File(file, "r") as root:
            return _collect(_walk(root, "", 0))


def _walk(node: Any, name: str, depth: int) -> Iterator[tuple[str, np.ndarray | None]]:
    """Each node's dotted name, with its array if it is numeric."""
    if depth > MAX_MATLAB_DEPTH:
        raise ValueError(f"Its structs nest deeper than the limit of {MAX_MATLAB_DEPTH} levels.")
    node = _unwrap(node)
    if hasattr(node, "_fieldnames"):
        node = {field: getattr(node, field) for field in node._fieldnames}
    children: Any = ()
    if isinstance(node, Mapping):
        if name and isinstance(label := _unwrap(node.get("Name")), str) and label:
            name = re.sub(r"\(\d+\)$", "", name) + f".{label}"
        keys = [key for key in node if not key.startswith(("__", "#"))]
        children = ((f"{name}.{key}" if name else key, node[key]) for key in keys)
    elif isinstance(node, list) or (isinstance(node, np.ndarray) and node.dtype == object):
        items = node if isinstance(node, list) else node.ravel()
        children = ((f"{name}({number})", item) for number, item in enumerate(items, 1))
    numeric = isinstance(node, np.ndarray | np.number | int | float)
    yield name, np.squeeze(node) if numeric and np.asarray(node).dtype.kind in "fiu" else None
    for child_name, child in children:
        yield from _walk(child, child_name, depth + 1)


def _unwrap(node: Any) -> Any:
    """An HDF5 node as the classic reader would give it; anything else unchanged."""
    if not hasattr(node, "attrs"):
        return node
    if isinstance(node, Mapping):
        # A struct array keeps each field as a list of references, with no class of its own.
        fields = {key: node[key] for key in node if not key.startswith("#")}
        listed = [getattr(f, "dtype", None) == np.dtype(object) for f in fields.values()]
        if fields and all(listed) and not any("MATLAB_class" in f.attrs for f in fields.values()):
            rows = zip(*map(_unwrap, fields.values()), strict=True)
            return [dict(zip(fields, row, strict=True)) for row in rows]
        return fields
    check_size(node.shape)
    kind = node.attrs.get("MATLAB_class", b"")
    if node.dtype == object:
        return [node.file[reference] for reference in node[()].ravel()[: MAX_MATLAB_ITEMS + 1]]
    if kind in (b"char", "char"):
        return node[()].astype("<u2").tobytes().decode("utf-16-le", "replace")
    return None if node.attrs.get("MATLAB_empty") else np.transpose(node[()])


def _collect(nodes: Iterator[tuple[str, np.ndarray | None]]) -> list[Trace]:
    traces, clocks, rates = [], [], {}
    for count, (name, array) in enumerate(nodes):
        if count > MAX_MATLAB_ITEMS:
            raise ValueError(f"It holds more than the limit of {MAX_MATLAB_ITEMS} variables.")
        if array is None:
            continue
        parent, _, leaf = name.rpartition(".")
        if array.size == 1 and _RATE_NAME.fullmatch(leaf):
            rates[name] = parent, float(array)
        elif array.ndim == 1 and len(array) >= SHORTEST_SIGNAL and is_axis(Trace(leaf, array)):
            clocks.append((name, Trace(leaf, array)))
        elif array.ndim in (1, 2) and max(array.shape) >= SHORTEST_SIGNAL:
            traces += split_matrix(array, name)
    for trace in traces:
        # A rate speaks for the struct that it stands in; the nearest one wins.
        own = {k: v for k, v in rates.items() if not v[0] or trace.table.startswith(f"{v[0]}.")}
        own = own or rates
        nearest = max((len(parent) for parent, _ in own.values()), default=0)
        trace.rates |= {f"variable {k}": v for k, (p, v) in own.items() if len(p) == nearest}
        for name, clock in clocks:
            if len(clock.values) == len(trace.values):
                rate = read_rate(clock, "", lambda row, name=name: f"{name}({row + 1})")  # type: ignore[misc]
                trace.rates |= {f"variable {name}": rate} if rate else {}
    return traces

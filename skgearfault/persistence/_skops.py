"""skops, which wrote format 1, and in format 2 stores what is neither ours nor plain."""

import io
import json
import sys
from collections.abc import Callable, Collection
from importlib import import_module
from types import ModuleType
from typing import Any
from zipfile import ZipFile

from skgearfault._validation import check_archive_size
from skgearfault.persistence._tags import find_tag

PACKAGE = "skgearfault"
# Holders of plain data inside scikit-learn's ensembles, which skops does not list as its own.
HARMLESS = (
    "sklearn.utils._bunch.Bunch",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
)


def dump(item: Any) -> tuple[bytes, list[str]]:
    """An archive that knows our classes by their tags, and the names in it that need trust."""
    content = _rename(_import_skops().dumps(item), _to_tag)
    found = set(_import_skops().get_untrusted_types(data=content)) - set(HARMLESS)
    return content, [name for name in found if name.rpartition(".")[0] != PACKAGE]


def load(content: bytes, trusted: Collection[str], find: Callable[[str], Any] = find_tag) -> Any:
    """Open an archive. ``find`` gives today's class for each name of ours, wherever that was."""
    check_archive_size(io.BytesIO(content))
    names = [*trusted, *HARMLESS]

    def relocate(module: str, name: str) -> tuple[str, str]:
        if (found := find(name)) is None:
            return module, name
        names.append(f"{found.__module__}.{found.__name__}")
        return found.__module__, found.__name__

    return _import_skops().loads(_rename(content, relocate), trusted=names)


def _to_tag(module: str, name: str) -> tuple[str, str]:
    return PACKAGE if find_tag(name) else module, name


def _rename(content: bytes, rename: Callable[[str, str], tuple[str, str]]) -> bytes:
    def visit(node: dict[str, Any]) -> dict[str, Any]:
        if "__loader__" in node and node["__module__"].partition(".")[0] == PACKAGE:
            node["__module__"], node["__class__"] = rename(node["__module__"], node["__class__"])
        return node

    renamed = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as old, ZipFile(renamed, "w") as new:
        for name in old.namelist():
            member = old.read(name)
            if name == "schema.json":
                member = json.dumps(json.loads(member, object_hook=visit)).encode()
            new.writestr(name, member)
    return renamed.getvalue()


def _import_skops() -> ModuleType:
    """``skops.io``, without torch.

    On import, skops walks all of scikit-learn, whose torch adapter loads torch: over a second and
    200 MiB that a diagnosis never uses. The walk passes over a module that is marked missing.
    """
    adapter = "sklearn.externals.array_api_compat.torch"
    sys.modules.setdefault(adapter, None)  # type: ignore[arg-type]
    try:
        return import_module("skops.io")
    finally:
        if sys.modules.get(adapter) is None:
            sys.modules.pop(adapter, None)

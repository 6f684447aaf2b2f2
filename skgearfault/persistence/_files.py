"""Writing and opening model files."""

import io
import json
from collections.abc import Collection, Iterable
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np

from skgearfault import __version__
from skgearfault._atomic import write_atomically
from skgearfault._limits import MAX_UNPACKED_BYTES
from skgearfault._validation import check_archive_size, check_count, naming
from skgearfault.exceptions import LimitError, ModelFileError, UntrustedTypeError
from skgearfault.persistence import _skops
from skgearfault.persistence._decode import Decoder
from skgearfault.persistence._tags import name_of, needs_trust

FORMAT_VERSION = 4
DESCRIPTION = "skgearfault.json"
FOREIGN = "foreign.skops"


def save_model(model: Any, path: str | PathLike[str], *, overwrite: bool = False) -> None:
    """Write a model to one file, whole or not at all.

    Parameters
    ----------
    model : Model or estimator
        What `train` or `baseline` returns, or any estimator or pipeline, fitted or not.
    path : path-like
        The file to write.
    overwrite : bool, default=False
        Replace a file that exists.

    Raises
    ------
    ModelFileError
        If the file could not be opened again, as when the model holds a lambda.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from skgearfault import PNNClassifier
    >>> with TemporaryDirectory() as folder:
    ...     save_model(PNNClassifier().fit([[0], [1]], ["a", "b"]), f"{folder}/pnn.skops")
    ...     print(load_model(f"{folder}/pnn.skops").predict([[0.9]]))
    ['b']
    """
    with naming(path):
        content = pack(model)
    write_atomically(Path(path), content, overwrite=overwrite)


def load_model(path: str | PathLike[str], *, trusted: Iterable[Any] = ()) -> Any:
    """Open a model file of this or any earlier release.

    Parameters
    ----------
    path : path-like
        A file that `save_model`, `train` or `baseline` wrote.
    trusted : iterable of class, function or str, default=()
        What the file may hold besides our classes and scikit-learn's estimators, each given as
        itself, as ``"module.name"`` or as ``"module:name"``. Their code runs, so name only what
        you know.

    Returns
    -------
    Model or estimator
        What was saved.

    Raises
    ------
    UntrustedTypeError
        Listing what the file holds beyond ``trusted``. Nothing of it has been imported.
    ModelFileError
        If the file is damaged, foreign or from a newer release.

    Examples
    --------
    >>> load_model("missing.skops")
    Traceback (most recent call last):
    skgearfault.exceptions.ModelFileError: missing.skops: No such file.
    """
    listed = [trusted] if isinstance(trusted, str) else trusted
    names = {name for item in listed for name in _spellings(item)}
    with naming(path):
        if not Path(path).is_file():
            raise ModelFileError("No such file.")
        try:
            check_archive_size(Path(path))
            return _unpack(Path(path).read_bytes(), names)
        except (ModelFileError, LimitError):
            raise
        except Exception as error:  # a damaged archive can fail anywhere, in any way
            raise ModelFileError(
                f"It is damaged, or not a skgearfault model ({_cause(error)})."
            ) from error


def check_storable(model: Any) -> None:
    """Refuse what no model file can hold, before time goes into fitting it.

    Parameters
    ----------
    model : Model or estimator
        Fitted or not.

    Examples
    --------
    >>> from skgearfault import KELMClassifier
    >>> check_storable(KELMClassifier())
    """
    pack(model)


def pack(model: Any) -> bytes:
    """The content of a model file, which has been opened once to be sure that it can be."""
    from skgearfault.persistence._encode import Encoder

    encoder, archive = Encoder(), io.BytesIO()
    try:
        tree = encoder.encode(model)
        if sum(array.nbytes for _, array in encoder.arrays.values()) > MAX_UNPACKED_BYTES - 2**24:
            raise LimitError(f"The model is past the limit of {MAX_UNPACKED_BYTES / 2**30:g} GiB.")
        foreign, names = _skops.dump(encoder.foreign) if encoder.foreign else (b"", [])
        names = sorted({*names, *filter(needs_trust, encoder.names)})
        description = {
            "format_version": FORMAT_VERSION,
            "written_by": f"skgearfault {__version__}",
            "needs_trust": names,
            "model": tree,
        }
        members = {DESCRIPTION: json.dumps(description).encode()}
        members |= {FOREIGN: foreign} if foreign else {}
        for number, array in encoder.arrays.values():
            np.save(saved := io.BytesIO(), array, allow_pickle=False)
            members[f"{number}.npy"] = saved.getvalue()
        with ZipFile(archive, "w") as zipped:
            for name, member in members.items():  # undated, so that equal models give equal files
                zipped.writestr(ZipInfo(name), member, ZIP_DEFLATED, 1)
        _unpack(archive.getvalue(), names)
    except LimitError:
        raise
    except Exception as error:  # foreign classes fail in their own ways
        raise ModelFileError(f"A model file cannot hold this model ({_cause(error)}).") from error
    return archive.getvalue()


def _unpack(content: bytes, trusted: Collection[str]) -> Any:
    with ZipFile(io.BytesIO(content)) as members:
        if DESCRIPTION not in members.namelist():
            raise ModelFileError("It is not a skgearfault model. Make one with skgearfault train.")
        description = json.loads(members.read(DESCRIPTION))
        if (found := check_count(description["format_version"], "format_version")) > FORMAT_VERSION:
            raise ModelFileError(
                f"It has format version {found}, newer than the {FORMAT_VERSION} that this "
                "release reads. Upgrade skgearfault."
            )
        if found == 1:
            from skgearfault.persistence._format1 import migrate

            return migrate(content, description)
        if unnamed := sorted(set(description["needs_trust"]) - set(trusted)):
            raise UntrustedTypeError(
                f"It holds {', '.join(unnamed)}, whose code would run. If you trust the file, "
                "name each with --trust, or in trusted=."
            )

        @cache
        def read_array(number: int) -> np.ndarray:
            return np.load(io.BytesIO(members.read(f"{number}.npy")), allow_pickle=False)

        has_foreign = FOREIGN in members.namelist()
        foreign = _skops.load(members.read(FOREIGN), trusted) if has_foreign else []
        return Decoder(read_array, foreign, trusted, found).decode(description["model"])


def _spellings(item: Any) -> list[str]:
    if isinstance(item, str):
        return [item.replace(":", ".")]
    return [name_of(item), f"{item.__module__}.{item.__qualname__}"]


def _cause(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:200]

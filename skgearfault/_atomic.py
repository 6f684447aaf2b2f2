"""Checking a job's destinations before it starts, and writing a file whole or not at all."""

# Unlike its like in pathlib, os.path never raises on an overlong or barred name.
# ruff: noqa: PTH110, PTH116

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from os import PathLike
from pathlib import Path
from tempfile import gettempdir
from uuid import uuid4

from skgearfault.exceptions import OutputError

File = str | PathLike[str]


def check_outputs(outputs: Iterable[tuple[File | None, bool]], inputs: Iterable[File] = ()) -> None:
    """Refuse destinations that would fail, or would destroy each other or an input.

    Each output is a path, or None, and whether it may replace an earlier file. ``inputs`` is
    gone through only if an output exists.
    """
    seen: dict[object, File] = {}
    wanted = [(Path(path), overwrite) for path, overwrite in outputs if path is not None]
    for path, _ in wanted:
        if (identity := _identity(path)) in seen:
            raise OutputError(
                f"Two outputs, {seen[identity]} and {path}, are one file. Rename one."
            )
        seen[identity] = path
    for source in inputs if any(os.path.exists(path) for path, _ in wanted) else ():
        if (identity := _identity(source)) in seen:
            raise OutputError(
                f"{seen[identity]} would replace the input {source}. Choose another name."
            )
    for path, overwrite in wanted:
        check_writable(path, overwrite=overwrite)


def _identity(path: File) -> object:
    """What all the names of one file share, links included."""
    if os.path.exists(path) and (status := os.stat(path)).st_ino:  # some drives report none
        return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))


def check_writable(path: Path, *, overwrite: bool) -> None:
    """Refuse one destination that will fail, by trying: permissions do not tell everything."""
    target = Path(os.path.realpath(path))
    if os.path.exists(target) and not target.is_file():
        raise OutputError(f"{path} is a folder or a device. Name a file.")
    if os.path.exists(target) and not overwrite:
        raise OutputError(f"{path} exists. Choose another name, or replace it with --overwrite.")
    try:
        # Not `TemporaryFile`, which on Windows tries a barred folder two billion times.
        trial = _partial(target)
        try:
            trial.write_bytes(b"\0")
        finally:
            trial.unlink(missing_ok=True)
        if os.path.lexists(target):
            target.open("r+b").close()
        else:
            target.touch(exist_ok=False)
            target.unlink()
    except OSError as error:
        raise OutputError(
            f"{path} cannot be written ({error.strerror}). Is its folder missing or read-only?"
        ) from error


def _partial(target: Path) -> Path:
    return target.with_name(f".{uuid4().hex}.part")


def write_atomically(path: Path, content: bytes, *, overwrite: bool) -> None:
    """A crash or a full disk leaves any earlier file as it was. Its mode and symlinks are kept."""
    check_writable(path, overwrite=overwrite)
    target = Path(os.path.realpath(path))
    partial = _partial(target)
    try:
        with partial.open("xb") as file:
            if target.exists():  # before the content, which may be private
                shutil.copymode(target, partial)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def fingerprint(path: Path) -> bytes | None:
    """A digest of a file's content; None if there is no such file."""
    return sha256(path.read_bytes()).digest() if path.is_file() else None


@contextmanager
def unchanged_since(path: Path, earlier: bytes | None) -> Iterator[None]:
    """Hold a lock on a file whose `fingerprint` was ``earlier``; refuse if it no longer is."""
    if earlier is None:
        yield
        return
    from filelock import FileLock

    name = sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:32]
    with FileLock(Path(gettempdir(), f"skgearfault-{name}.lock")):
        if fingerprint(path) != earlier:
            raise OutputError(
                f"Another run has changed {path} meanwhile, so nothing was saved. Run this again."
            )
        yield

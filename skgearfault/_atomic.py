"""Writing a file whole or not at all."""

import os
from pathlib import Path
from uuid import uuid4


def check_writable(path: Path, *, overwrite: bool) -> None:
    """Refuse a destination that will fail. Call it before long work, too."""
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file.")
    if path.exists() and not overwrite:
        raise ValueError(f"{path} exists. Choose another name, or replace it with --overwrite.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise ValueError(f"{path} cannot be written: its folder is missing or read-only.")


def write_atomically(path: Path, content: bytes, *, overwrite: bool) -> None:
    """A crash or a full disk leaves any earlier file as it was."""
    partial = path.with_name(f".{uuid4().hex}.part")
    check_writable(path, overwrite=overwrite)
    try:
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)

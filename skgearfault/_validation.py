"""Checks shared by the public functions. Kernels behind them trust their input."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from numbers import Integral, Real
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO
from zipfile import ZipFile

import numpy as np
import psutil
from numpy.typing import ArrayLike

from skgearfault._limits import MAX_UNPACKED_BYTES
from skgearfault.exceptions import GearFaultError, LimitError

_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_CGROUP_VERSIONS = [
    ("", "max", "current", "(?:in)?active_file"),
    ("memory", "limit_in_bytes", "usage_in_bytes", "total_(?:in)?active_file"),
]


def check_finite(x: np.ndarray, name: str = "x") -> None:
    """Refuse NaN and infinity, giving the position of the first."""
    if x.dtype.kind != "f":
        return
    with np.errstate(over="ignore", invalid="ignore"):
        # The usual case, without a mask as large as x; einsum is twice as quick as sum.
        if np.isfinite(np.einsum(x, range(x.ndim), [])):
            return
    finite = np.isfinite(x)
    if not finite.all():
        place = np.unravel_index(finite.argmin(), x.shape)
        value = "NaN" if np.isnan(x[place]) else "infinity"
        raise ValueError(
            f"{name}[{', '.join(map(str, place))}] is {value}. Repair or leave out that signal."
        )


def check_signal(
    x: ArrayLike, *, min_length: int = 1, single: bool = False, name: str = "x"
) -> np.ndarray:
    """Return finite float64 signals, time last; exactly one of them if ``single``."""
    if np.iscomplexobj(x):
        raise ValueError(f"{name} is complex, but a vibration signal is real.")
    signal = np.asarray(x, dtype=np.float64)
    if signal.ndim == 0 or signal.shape[-1] < min_length:
        raise ValueError(
            f"{name} has shape {signal.shape}, but needs at least {min_length} samples along "
            "its last axis, which is time. If the signal is a column, transpose it."
        )
    if single and signal.ndim != 1:
        raise ValueError(f"{name} has shape {signal.shape}, but must be one signal, (n_times,).")
    check_finite(signal, name)
    return signal


def check_positive(value: Any, name: str) -> float:
    """Return a finite number above zero."""
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number above zero, got {value!r}.")
    return float(value)


def check_non_negative(value: Any, name: str) -> float:
    """Return a finite number, zero or above."""
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number, zero or above, got {value!r}.")
    return float(value)


def check_share(value: Any, name: str) -> float:
    """Return a number from 0 to 1."""
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name} must be a number from 0 to 1, got {value!r}.")
    return float(value)


def check_speed(shaft_hz: ArrayLike, fs: float, n_times: int) -> np.ndarray:
    """Revolutions per sample at each sample, from one speed or one for each sample."""
    speed = check_signal(np.atleast_1d(shaft_hz), single=True, name="shaft_hz")
    if len(speed) not in (1, n_times):
        raise ValueError(
            f"shaft_hz must be one number or one for each of the {n_times} samples, "
            f"got {len(speed)}."
        )
    if speed.min() <= 0 or speed.max() >= check_positive(fs, "fs") / 2:
        raise ValueError(
            f"shaft_hz must stay above zero and below half the sampling rate ({fs / 2:g} Hz), but "
            f"runs from {speed.min():g} to {speed.max():g}. It is in hertz: divide rpm by 60."
        )
    return np.broadcast_to(speed / fs, n_times)


def check_count(value: Any, name: str, low: int = 1, high: int | None = None) -> int:
    """Return a whole number from ``low`` to ``high``."""
    if not isinstance(value, Integral) or value < low or (high is not None and int(value) > high):
        allowed = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise ValueError(f"{name} must be a whole number {allowed}, got {value!r}.")
    return int(value)


def check_choice(value: Any, name: str, choices: Any) -> None:
    """Refuse a value that is not among ``choices``."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}.")


def check_memory(n_bytes: float, job: str, advice: str) -> None:
    """Refuse a job that needs more memory than is free, before anything is allocated."""
    if n_bytes > 2**28 and n_bytes > (free := free_memory()):
        raise LimitError(
            f"{job} needs {n_bytes / 2**30:.1f} GiB of memory, but {free / 2**30:.1f} GiB "
            f"is free. {advice}"
        )


def free_memory() -> float:
    """Bytes that this process may still take: of the machine, its ulimit and its container."""
    process, room = psutil.Process(), [float(psutil.virtual_memory().available)]
    if psutil.LINUX:
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                room.append(limit - taken)
        room += _cgroup_room()
    return max(0.0, min(room))


def _cgroup_room() -> Iterator[int]:
    """What each control group around this process has left, counting its file cache as free."""
    own = re.findall(r"^\d+:(?:memory)?:(.*)", _read_or_nothing(_OWN_CGROUPS), re.MULTILINE)
    for group in {level for name in own for level in (Path(name), *Path(name).parents)}:
        for root, limit_file, use_file, cache_key in _CGROUP_VERSIONS:
            folder = _CGROUPS / root / group.relative_to("/")
            limit, used, stat = (
                _read_or_nothing(folder / f"memory.{name}")
                for name in (limit_file, use_file, "stat")
            )
            if limit.isdigit() and used.isdigit():
                cache = re.findall(rf"^{cache_key} (\d+)", stat, re.MULTILINE)
                yield int(limit) - int(used) + sum(map(int, cache))


def _read_or_nothing(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional package, or say how to get it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs the optional package {module}. In the skgearfault folder, run: "
            f'pip install ".[{extra}]"'
        ) from error


def make_generator(random_state: Any) -> np.random.Generator:
    """A generator from a seed, a generator or a ``RandomState``. None leaves global state alone."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    return np.random.default_rng(random_state)


def check_archive_size(path: Path | BinaryIO) -> None:
    """Refuse a zip archive that unpacks past the limit, before unpacking it."""
    with ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise LimitError(
            f"It unpacks to {size / 2**30:.1f} GiB, and the limit is "
            f"{MAX_UNPACKED_BYTES / 2**30:g} GiB."
        )


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a file's name, or another place, before any ``ValueError``, and keep our type."""
    try:
        yield
    except ValueError as error:
        kind = type(error) if isinstance(error, GearFaultError) else GearFaultError
        raise kind(f"{place}: {error}") from error

"""Labelled windows, and how a recording becomes windows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from skgearfault.datasets._wiring import Wiring
from skgearfault.exceptions import RecordingError

Progress = Callable[[Sequence[Any], str], Iterable[Any]]


def no_progress(items: Sequence[Any], description: str) -> Iterable[Any]:
    """The ``progress`` argument that shows nothing."""
    return items


@dataclass(frozen=True)
class WindowSet:
    """Windows, with what is known about each.

    Parameters
    ----------
    X : ndarray of shape (n_windows, n_channels, n_times)
        The samples.
    y : ndarray of shape (n_windows,)
        The labels.
    groups : ndarray of shape (n_windows,)
        The recording that each window came from.
    conditions : DataFrame
        One row for each window: speed, load and whatever else the index gives.
    fs : float
        Sampling rate in hertz.
    speed_channel : -1 or None
        -1 if the last channel of ``X`` holds shaft speed in hertz.
    wiring : Wiring or None
        The channels read from each file; None if the windows are simulated.
    notes : list of str
        Whatever was decided or converted on the way.
    starts : ndarray of shape (n_windows,) or None
        The sample of its recording at which each window begins, if that is known.

    Examples
    --------
    >>> from skgearfault.datasets import make_gearbox_windows
    >>> data = make_gearbox_windows(random_state=0)
    >>> len(data.X) == len(data.y) == len(data.groups)
    True
    """

    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    conditions: pd.DataFrame
    fs: float
    speed_channel: int | None = None
    wiring: Wiring | None = None
    notes: list[str] = field(default_factory=list)
    starts: np.ndarray | None = None

    @property
    def vibration(self) -> np.ndarray:
        """``X`` without a speed channel."""
        return self.X if self.speed_channel is None else self.X[:, :-1]

    def input_for(self, estimator: Any) -> np.ndarray:
        """``X`` if the estimator has a ``speed_channel``, or else the vibration alone.

        Parameters
        ----------
        estimator : estimator
            For a pipeline or a searcher, use `skgearfault.model_selection.select_input`.

        Returns
        -------
        ndarray of shape (n_windows, n_channels, n_times)
        """
        return self.vibration if getattr(estimator, "speed_channel", None) is None else self.X


def cut_windows(signals: np.ndarray, window: int, overlap: float = 0.0) -> np.ndarray:
    """Cut signals into windows, without copying. Samples past the last window are left out.

    Parameters
    ----------
    signals : ndarray of shape (n_channels, n_samples)
        One recording.
    window : int
        Samples in a window.
    overlap : float, default=0
        Fraction that successive windows share.

    Returns
    -------
    ndarray of shape (n_windows, n_channels, window)
        A read-only view.

    Examples
    --------
    >>> cut_windows(np.zeros((2, 1000)), 400, overlap=0.5).shape
    (4, 2, 400)
    """
    if signals.shape[1] < window:
        raise RecordingError(
            f"It has {signals.shape[1]} samples, fewer than one window of {window}."
        )
    hop = hop_length(window, overlap)
    return sliding_window_view(signals, window, axis=1)[:, ::hop].swapaxes(0, 1)


def hop_length(window: int, overlap: float) -> int:
    """Samples from the start of one window to that of the next."""
    return max(1, round(window * (1 - overlap)))


def split_recordings(data: WindowSet) -> dict[str, np.ndarray]:
    """The rows of each recording, in the order of appearance."""
    rows = pd.Series(data.groups).groupby(data.groups, sort=False).indices
    return {str(name): rows[name] for name in pd.unique(data.groups)}


def take_windows(data: WindowSet, rows: np.ndarray) -> WindowSet:
    """Only these windows."""
    starts = _known_starts(data)
    return replace(
        data,
        X=data.X[rows],
        y=data.y[rows],
        groups=data.groups[rows],
        conditions=data.conditions.iloc[rows].reset_index(drop=True),
        starts=None if starts is None else starts[rows],
    )


def recorded_samples(data: WindowSet, rows: np.ndarray, longest_s: float) -> np.ndarray:
    """The start of the recording that these rows were cut from, with each sample once."""
    window, starts = data.X.shape[-1], _known_starts(data)
    most = max(1, int(longest_s * data.fs / window))
    if starts is None:
        return join_windows(data.X[rows[:most]])
    rows = rows[starts[rows] - starts[rows[0]] <= (most - 1) * window]
    return join_windows(data.X[rows], starts[rows])


def _known_starts(data: WindowSet) -> np.ndarray | None:
    """A set that was made from another by `dataclasses.replace` may hold the other's."""
    return data.starts if data.starts is not None and len(data.starts) == len(data.X) else None


def join_windows(windows: np.ndarray, starts: np.ndarray | None = None) -> np.ndarray:
    """Consecutive windows as (n_channels, n_times). A bare array's overlap is read from it."""
    if starts is None:
        starts = _find_hop(windows) * np.arange(len(windows))
    heads = [window[:, :hop] for window, hop in zip(windows, np.diff(starts), strict=False)]
    return np.hstack([*heads, windows[-1]])


def _find_hop(windows: np.ndarray) -> int:
    first, second = windows[0, 0], windows[min(1, len(windows) - 1), 0]
    hops = np.flatnonzero(first[1:-16] == second[0]) + 1
    return next(
        (int(hop) for hop in hops if np.array_equal(first[hop:], second[:-hop])), len(first)
    )

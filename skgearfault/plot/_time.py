"""Figures over time: of one recording, and of a machine's life."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from numpy.typing import ArrayLike

from skgearfault._validation import check_choice
from skgearfault.plot._axes import ABOVE, add_legend, make_axes, use_log_scale

SHADES = ("C7", "C4", "C9", "C8", "C5", "C6")  # no red or green, which would pass for verdicts

QUANTITIES = {"change": "Change", "level_db": "dB over normal", "velocity_rms_mm_s": "RMS (mm/s)"}


def plot_waveform(
    seconds: ArrayLike, low: ArrayLike, high: ArrayLike, *, ax: Axes | None = None
) -> Axes:
    """A long signal, as the band between its least and greatest value in each short stretch.

    Parameters
    ----------
    seconds : array-like of shape (n_stretches,)
        The start of each stretch.
    low, high : array-like of shape (n_stretches,)
        Its extremes.
    ax : Axes, default=None
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
        Those drawn on.

    Examples
    --------
    >>> ax = plot_waveform([0, 0.1, 0.2], [-1, -3, -1], [1, 3, 1])
    """
    ax = make_axes(ax, "Time (s)", "Vibration")
    ax.fill_between(seconds, low, high, color="C0", linewidth=0.4)
    ax.margins(x=0)
    return ax


def plot_timeline(
    seconds: ArrayLike,
    values: ArrayLike,
    *,
    states: Sequence[Mapping[str, Any]] = (),
    threshold: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A value for each window of a recording, over the states that it passes through.

    Parameters
    ----------
    seconds : array-like of shape (n_windows,)
        The start of each window.
    values : array-like of shape (n_windows,)
        Such as level or change.
    states : sequence of dict, default=()
        Each ``state`` and its ``start_s``, as in a mixed `Verdict`.
    threshold : float, default=None
        Drawn as a dashed line.
    ax : Axes, default=None
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
        Those drawn on.

    Examples
    --------
    >>> ax = plot_timeline([0, 0.5, 1], [0.4, 0.5, 3], threshold=1)
    """
    ax, starts = make_axes(ax, "Time (s)", ""), np.asarray(seconds)
    edges = np.append(starts, starts[-1] + (np.diff(starts).min() if len(starts) > 1 else 1))
    ax.stairs(values, edges, baseline=None, color="C0", linewidth=1.2, zorder=3)
    if threshold is not None:
        ax.axhline(threshold, color="C3", linestyle="--", linewidth=1)
    spans: dict[str, Any] = {}
    ends = [state["start_s"] for state in states[1:]] + [edges[-1]]
    for state, end in zip(states, ends, strict=False):
        number = [*spans, state["state"]].index(state["state"])
        spans[state["state"]] = ax.axvspan(
            state["start_s"], end, color=SHADES[number % len(SHADES)], alpha=0.2, linewidth=0
        )
    if spans:
        add_legend(ax, spans, **ABOVE)
    ax.set(xlim=edges[[0, -1]], ylim=(0, 1.15 * max(np.max(values), threshold or 0) or 1))
    return ax


def plot_trend(
    trend: Any,
    quantity: str = "change",
    *,
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A machine's change over time, with its alarms and their onset; or each sensor's level.

    Parameters
    ----------
    trend : Trend
        What the `trend` workflow returns.
    quantity : {"change", "level_db", "velocity_rms_mm_s"}, default="change"
        What to draw.
    names : sequence of str, default=None
        The sensors' names.
    ax : Axes, default=None
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
        Those drawn on.

    Examples
    --------
    >>> from skgearfault.verdicts import Trend, TrendPoint
    >>> ax = plot_trend(Trend([TrendPoint("a.wav", 0, 0.5), TrendPoint("b.wav", 1, 2.0)]))
    """
    check_choice(quantity, "quantity", QUANTITIES)
    times: Any = [point.time for point in trend.points]
    label = "Time" if all(isinstance(time, str) for time in times) else "Snapshot"
    if label == "Time":
        times = pd.to_datetime(times, format="ISO8601", utc=True).tz_localize(None).to_numpy()
    else:
        times = np.arange(len(times)) if None in times else np.array(times)
    measured = np.array([point.change is not None for point in trend.points])
    points, marks = list(compress(trend.points, measured)), {}
    ax = make_axes(ax, label, QUANTITIES[quantity])
    values = np.array([getattr(point, quantity) for point in points], float)
    lines = ax.plot(times[measured], values, linewidth=0.9)
    if quantity == "change":
        ax.axhline(1, color="C3", linestyle="--", linewidth=1)
        use_log_scale(ax)
        if (alarms := np.array([point.alarm for point in points], bool)).any():
            (marks["alarm"],) = ax.plot(times[measured][alarms], values[alarms], ".C3", ms=4)
    else:
        marks = {names[k] if names else f"channel {k}": line for k, line in enumerate(lines)}
    if trend.onset is not None:
        onset = times[trend.points.index(trend.onset)]
        marks["onset"] = ax.axvline(onset, color="0.3", linestyle=":", linewidth=1.2)
    if label == "Time":
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    if marks:
        add_legend(ax, marks, **ABOVE | {"ncols": 6})
    return ax

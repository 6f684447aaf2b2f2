"""What is said of each machine of a plant, and the order in which to see them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from skgearfault.verdicts._actions import Signs, choose_action, rank
from skgearfault.verdicts._trend import Trend
from skgearfault.verdicts._verdict import Evidence

MISSED_ROUNDS = 3
LEAST_OVERDUE_DAYS = 2.0
USUAL_ROUND_DAYS = 30.0  # where no machine has two dated recordings


@dataclass(frozen=True)
class RouteEntry:
    """One machine of a plant.

    Attributes
    ----------
    machine : str
        The name of its folder.
    action : {"urgent", "inspect", "recheck", "watch", "none"}
        What to do.
    message : str
        The same in a sentence with its reason, and then what else was seen.
    time : str, float or None
        Of its last recording.
    change : float or None
        The last distance from healthy that was measured, where 1 is the threshold.
    zone : {"A", "B", "C", "D"} or None
        The worst sensor's zone of velocity in that recording.
    findings : list of dict
        Its damaged parts, as rows of `find_faults`.
    basis : {"model", "baseline", "recording"}
        What it was judged by: its model file, its healthy recordings, or geometry and zone alone.
    n_recordings : int
        Those judged, without the healthy ones.
    history : list of float or None
        The last changes in time order; without a baseline, the last velocities in mm/s.
    interval_days : float or None
        The usual time between its recordings.
    trend, evidence : Trend, Evidence or None
        For a report, of the most pressing machines.
    """

    machine: str
    action: str = "none"
    message: str = ""
    time: str | float | None = None
    change: float | None = None
    zone: str | None = None
    findings: list[dict[str, Any]] = field(default_factory=list)
    basis: str = "recording"
    n_recordings: int = 0
    history: list[float | None] = field(default_factory=list, repr=False)
    interval_days: float | None = field(default=None, repr=False)
    trend: Trend | None = field(default=None, repr=False, compare=False)
    evidence: Evidence | None = field(default=None, repr=False, compare=False)

    def as_row(self) -> dict[str, Any]:
        """The attributes from ``machine`` to ``n_recordings``.

        Returns
        -------
        dict
            Plain values, ready for JSON.
        """
        return {item.name: getattr(self, item.name) for item in fields(self) if item.repr}


def urgency(entry: RouteEntry) -> tuple[Any, ...]:
    """A key that sorts by action, then by zone, by named damage and by change."""
    zone = max("ABCD".find(entry.zone or "A"), 1)  # A and B are both sound
    return rank(entry.action), -zone, not entry.findings, -(entry.change or 0), entry.machine


def add_doubt(entry: RouteEntry, doubt: str, detail: str = "") -> RouteEntry:
    """The entry with a check that could not run. A more pressing action stands."""
    action, advice = choose_action(Signs(doubts=[doubt]))
    if rank(entry.action) <= rank(action):
        return replace(entry, message=f"{entry.message} Also, {doubt}. {detail}".strip())
    return replace(entry, action=action, message=f"{advice} {detail}".strip())


def usual_interval(times: Sequence[Any]) -> float | None:
    """In days, and on the long side, since a round may take several recordings at once."""
    gaps = np.diff([day for day in map(_day, times) if day is not None])
    return float(np.quantile(gaps, 0.8, method="higher")) if len(gaps) else None


def mark_overdue(entries: Sequence[RouteEntry]) -> list[RouteEntry]:
    """Doubt each machine that has missed several rounds, by the median date of the others."""
    days = [_day(entry.time) for entry in entries]
    dated = sorted(day for day in days if day is not None)
    if len(dated) < 2:
        return list(entries)
    intervals = [entry.interval_days for entry in entries if entry.interval_days]
    usual, marked = np.median(intervals or [USUAL_ROUND_DAYS]), []
    for entry, day in zip(entries, days, strict=True):
        behind = 0 if day is None else dated[(len(dated) + 1) // 2] - day
        if behind > max(MISSED_ROUNDS * (entry.interval_days or usual), LEAST_OVERDUE_DAYS):
            doubt = f"its last recording is overdue, {behind:,.0f} days older than the others'"
            entry = add_doubt(entry, doubt)
        marked.append(entry)
    return marked


def _day(time: Any) -> float | None:
    """Days since 1970. A bare number counts hours or snapshots, and is no date."""
    moment = pd.to_datetime(time, errors="coerce") if isinstance(time, str) else pd.NaT
    return None if pd.isna(moment) else moment.timestamp() / 86_400

"""From verdicts in time order to an alarm, its onset and its cause."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from skgearfault._validation import check_count
from skgearfault.verdicts._actions import LARGE_CHANGE, Signs, choose_action, rank
from skgearfault.verdicts._change import name_sensor
from skgearfault.verdicts._verdict import Verdict

if TYPE_CHECKING:
    from skgearfault.verdicts._baseline import Baseline

N_EARLY = 9  # snapshots that name the part and the sensor; later, damage spreads
UNJUDGED = ("stopped", "outside", "no_signal", "error")
WORTH_SAYING = {
    "clipped": "A sensor was clipped in {}.",
    "quieter": "The machine was only quieter in {}.",
    "stopped": "The machine was stopped in {}.",
    "outside": "The speed or load was outside the baseline in {}.",
    "no_signal": "A sensor was dead in {}.",
    "error": "{} could not be judged.",
}


@dataclass(frozen=True, slots=True)
class TrendPoint:
    """One snapshot of a `Trend`.

    Attributes
    ----------
    file : str
        The recording.
    time : str, float or None
        When it was taken: a date in ISO 8601, or the number that the index or its name gives.
    change : float or None
        Distance from healthy, where 1 is the threshold; None if it could not be measured.
    alarm : bool
        Whether the alarm is on. It depends on this snapshot and earlier ones alone.
    findings : list of dict
        Parts whose evidence has risen over the baseline, the strongest first.
    state : str
        "normal"; "alarm"; "stray", changed but not (yet) for long enough; "quieter", as in
        running in; "clipped", which is an alarm at once; or, leaving the alarm to the next
        snapshot, "stopped", "outside" (the baseline's conditions), "no_signal" or "error".
    sensor : int or None
        The vibration channel that has changed most, counted from 0.
    sensors : list of float
        The change of each sensor.
    level_db : list of float
        The level of each over normal, in decibels.
    rpm : float or None
        Speed of the input shaft.
    message : str
        What was seen.
    action : {"urgent", "inspect", "recheck", "watch", "none"}
        What to do. A snapshot that could not be judged never lowers it.
    advice : str
        The same in a sentence, with its reason.
    velocity_rms_mm_s : list of float or None
        Of each sensor whose unit is known.
    zone : {"A", "B", "C", "D"} or None
        The worst sensor's zone of velocity.
    """

    file: str
    time: str | float | None = None
    change: float | None = None
    alarm: bool = False
    findings: list[dict[str, Any]] = field(default_factory=list)
    state: str = "normal"
    sensor: int | None = None
    sensors: list[float] = field(default_factory=list)
    level_db: list[float] = field(default_factory=list)
    rpm: float | None = None
    message: str = ""
    action: str = "recheck"
    advice: str = ""
    velocity_rms_mm_s: list[float | None] = field(default_factory=list)
    zone: str | None = None

    def as_row(self) -> dict[str, Any]:
        """The attributes by name.

        Returns
        -------
        dict
            Plain values, ready for JSON.
        """
        return asdict(self)


def _point(verdict: Verdict) -> TrendPoint:
    """A snapshot on its own, where any harmful change is as yet a stray."""
    point = TrendPoint(verdict.file, verdict.time, rpm=verdict.rpm, message=verdict.message)
    point = replace(point, velocity_rms_mm_s=verdict.velocity_rms_mm_s, zone=verdict.zone)
    slow = verdict.detail is not None and "speed" in verdict.detail.outside_names
    silent = not (verdict.turning or verdict.findings or slow) and all(verdict.level)
    if silent or verdict.rpm == 0:
        return replace(point, state="stopped", message="The machine is stopped.")
    if (found := verdict.detail) is None or verdict.status == "no_signal":
        return replace(point, state=verdict.status)
    if verdict.status == "clipped":
        state = "clipped"
    elif not found.changed:
        state = "normal"
    elif found.outside and not found.findings:
        state = "outside"
    else:
        state = "quieter" if found.quieter else "stray"
    return replace(
        point,
        change=found.change,
        # Clipping makes harmonics, which would pass for wear.
        findings=[row for row in found.findings if state != "clipped" or row["strength"] >= 1],
        state=state,
        sensor=found.sensor,
        sensors=found.sensors.tolist(),
        level_db=found.level_db.tolist(),
    )


def _act(point: TrendPoint, verdict: Verdict, before: TrendPoint | None) -> TrendPoint:
    """The point with its action. What could not be judged carries a more pressing one on."""
    signs = replace(verdict.signs or Signs(doubts=["it could not be judged"]), lasting=point.alarm)
    if point.state == "stopped":
        if before is not None and verdict.rpm == 0:
            return replace(point, action=before.action, advice=before.advice)
        signs = Signs(doubts=["it seems stopped, so nothing was judged"])
    action, advice = choose_action(signs)
    blind = point.state in (*UNJUDGED, "quieter")
    if before is not None and blind and rank(before.action) < rank(action):
        action, advice = before.action, before.advice
    return replace(point, action=action, advice=advice)


def _confirmed(points: Sequence[TrendPoint]) -> Iterator[tuple[str, str]]:
    """Leading findings that are plain, or that one of the two snapshots before had too.

    Over many snapshots, a faint finding that stands alone is bound to turn up by chance.
    """
    before: list[Any] = [None, None]
    for point in points:
        named = next(((row["part"], row["fault"]) for row in point.findings), None)
        if named and (named in before or point.findings[0]["strength"] >= 1):
            yield named
        before = [before[1], named]


def _commonest(values: Iterable[Any]) -> Any:
    return next(iter(Counter(list(values)[:N_EARLY]).most_common(1)), (None,))[0]


@dataclass(frozen=True)
class Trend:
    """A machine's change over time. It says nothing of remaining life.

    Attributes
    ----------
    points : list of TrendPoint
        The snapshots, in time order.
    onset : TrendPoint or None
        The first of the changed snapshots that led to the latest alarm; None without an alarm.
    in_alarm : bool
        Whether the alarm was on when the machine was last judged.
    sensor : int or None
        The vibration channel that changed most in the first snapshots from the onset.
    part, fault : str or None
        What the first findings from the onset named most often; None if they named nothing.
        A faint finding counts only if it repeats.
    """

    points: list[TrendPoint] = field(repr=False)
    onset: TrendPoint | None = None
    in_alarm: bool = False
    sensor: int | None = None
    part: str | None = None
    fault: str | None = None

    @classmethod
    def from_verdicts(
        cls, verdicts: Iterable[Verdict], baseline: "Baseline | None" = None, persistence: int = 3
    ) -> Self:
        """Follow verdicts through time, keeping only a few numbers of each.

        A count goes up by one for each changed snapshot, or by one and a half if its change is
        over 2, and down by one for each normal snapshot. The alarm comes on when the count reaches
        ``persistence``, or at once for an urgent change, and goes off when it is back at zero.

        Parameters
        ----------
        verdicts : iterable of Verdict
            In time order.
        baseline : Baseline, default=None
            Ignored: the verdicts hold all that is needed of it.
        persistence : int, default=3
            Changed snapshots that it takes to raise the alarm.

        Returns
        -------
        Trend
        """
        check_count(persistence, "persistence")
        points: list[TrendPoint] = []
        count, start, latched, alarm, episode = 0.0, 0, False, False, slice(0, 0)
        for k, verdict in enumerate(verdicts):
            point = _point(verdict)
            if point.state not in UNJUDGED:
                clipped, harmful = point.state == "clipped", point.state in ("stray", "clipped")
                start = start if count else k
                step = 1.5 if clipped or (point.change or 0) > LARGE_CHANGE else 1
                count = float(np.clip(count + (step if harmful else -1), 0, persistence))
                latched = count == persistence or (latched and count > 0)
                if alarm := latched or clipped or (harmful and verdict.action == "urgent"):
                    point = replace(point, alarm=True, state="clipped" if clipped else "alarm")
                    episode = slice(start, k + 1)
            points.append(_act(point, verdict, points[-1] if points else None))
        if not (during := points[episode]):
            return cls(points)
        named = list(_confirmed(during))
        part, fault = _commonest(named) or (None, None)
        if part:  # a fault that has grown shows which of two like parts it is on
            part = _commonest(p for p, f in named if f == fault and p in part.split(" or ")) or part
        sensor = _commonest(point.sensor for point in during if (point.change or 0) > 1)
        return cls(points, during[0], alarm, sensor, part, fault)

    @property
    def action(self) -> str:
        """What to do now: the action of the last snapshot."""
        return self.points[-1].action if self.points else "recheck"

    def as_rows(self) -> list[dict[str, Any]]:
        """The snapshots as plain values.

        Returns
        -------
        list of dict
            One for each, in time order, ready for JSON or a DataFrame.
        """
        return [point.as_row() for point in self.points]

    def summary(self, names: Sequence[str] | None = None) -> str:
        """The trend in a few sentences.

        Parameters
        ----------
        names : sequence of str, default=None
            The sensors' names; by default "channel 0" and so on.

        Returns
        -------
        str
        """
        judged = [point for point in self.points if point.state not in UNJUDGED]
        if self.onset is None:
            said = [f"No alarm in {_snapshots(len(judged))}." if judged else "Nothing was judged."]
        else:
            state = "The alarm is on" if self.in_alarm else "An alarm came and went"
            sensor = None if self.sensor is None else name_sensor(self.sensor, names)
            where = f", and showed first on {sensor}" if sensor else ""
            said = [f"{state}. The change began {_when(self.onset)}{where}."]
            if self.part:
                said.append(f"The evidence points to the {self.part} ({self.fault}).")
            if self.onset.change and judged[-1].change and judged[-1] is not self.onset:
                said.append(
                    f"The change was {self.onset.change:.1f} times the threshold at first, and is "
                    f"now {judged[-1].change:.1f}."
                )
        if judged and judged[-1].state == "stray":
            said.append("The last snapshot has changed: record again to confirm it.")
        counts = Counter(point.state for point in self.points)
        said += [
            sentence.format(_snapshots(counts[state]))
            for state, sentence in WORTH_SAYING.items()
            if counts[state]
        ]
        advice = [point.advice for point in self.points[-1:] if point.advice]
        return " ".join(advice + said)


def _snapshots(count: int) -> str:
    return "1 snapshot" if count == 1 else f"{count:,} snapshots"


def _when(point: TrendPoint) -> str:
    """By its date if it has one; a bare number would not say what it counts."""
    try:
        moment = datetime.fromisoformat(point.time)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return f"with the snapshot {Path(point.file).name}"
    clock = f" at {moment:%H:%M:%S}".removesuffix(":00")
    return f"on {moment:%Y-%m-%d}{clock}".removesuffix(" at 00:00")

"""The baseline's check: what a machine's healthy recordings are like."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from skgearfault.datasets import WindowSet
from skgearfault.datasets._windows import join_windows, recorded_samples, split_recordings
from skgearfault.diagnosis import HealthMonitor
from skgearfault.exceptions import ChannelError, DataSetError, RateError, SpeedError
from skgearfault.io._rates import same_rate
from skgearfault.kinematics import Machine, MachineLike, as_machine
from skgearfault.verdicts._change import Change
from skgearfault.verdicts._conditions import choose_conditions, find_outside, note_conditions
from skgearfault.verdicts._defect_baseline import (
    LONGEST_S,
    Survey,
    examine,
    find_damage,
    find_risen,
    learn_evidence,
    survey,
)
from skgearfault.verdicts._modes import FEWEST_RECORDINGS, learn_modes, name_mode
from skgearfault.verdicts._outliers import OUTLYING, find_outliers
from skgearfault.verdicts._pooling import Measurement, pool_blocks
from skgearfault.verdicts._shaft_lines import learn_lines, measure_growth

INSIST = (
    "Nothing was learned. Leave those out, or state their load or mode in the index; if you know "
    "them to be sound, insist with --insist."
)
MOST_WINDOWS = 16  # of a recording, in which the shaft's lines are measured
FALSE_ALARMS = 0.02  # a verdict on a recording is acted on sooner than a window's score


@dataclass(frozen=True)
class Baseline:
    """What is normal for one machine. Make it with `learn`.

    Attributes
    ----------
    monitor : HealthMonitor
        Fitted on the healthy windows.
    lowest_level : ndarray of shape (n_sensors,)
        The least RMS of each sensor among them.
    machine : Machine or None
        The geometry, if parts are watched.
    n_recordings : int
        Recordings learned so far.
    rpms : list of float
        Their speeds, to within 1%; empty if speed was unknown.
    conditions : dict of str to list
        For each operating condition, the least and greatest number seen, then any words.
    evidence : dict of str to ndarray
        Each part's evidence in healthy recordings; empty without a machine.
    odd : dict of str to float
        The recordings, of those last given, that were unlike the others, and their change.
    notes : list of str
        What was done about those, and whatever else limits this baseline.
    modes : dict of str to HealthMonitor
        One for each stated condition, but for speed, that had three recordings or more.
    shaft_lines : dict of str to ndarray
        The first harmonics of the shaft in healthy recordings; empty if speed was unknown.

    Examples
    --------
    >>> from skgearfault.datasets import make_gearbox_windows
    >>> data = make_gearbox_windows(classes={"healthy": []}, calibrated=True, random_state=0)
    >>> baseline = Baseline.learn(data)
    >>> baseline.compare(data.X[:6]).changed, baseline.compare(20 * data.X[:6]).changed
    (False, True)
    """

    monitor: HealthMonitor
    lowest_level: np.ndarray
    machine: Machine | None = None
    n_recordings: int = 0
    rpms: list[float] = field(default_factory=list)
    conditions: dict[str, list[Any]] = field(default_factory=dict)
    evidence: dict[str, np.ndarray] = field(default_factory=dict, repr=False)
    odd: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    modes: dict[str, HealthMonitor] = field(default_factory=dict, repr=False)
    shaft_lines: dict[str, np.ndarray] = field(default_factory=dict, repr=False)

    @classmethod
    def learn(
        cls,
        data: WindowSet,
        machine: MachineLike | None = None,
        *,
        conditions: Sequence[str] | None = None,
        seed: int = 0,
        insist: bool = False,
    ) -> Self:
        """Learn from healthy windows, leaving out recordings that are unlike the others.

        Parameters
        ----------
        data : WindowSet
            Healthy windows alone, at their recorded level, from three recordings or more.
        machine : Machine, path-like or str, default=None
            With it and a speed channel, each part's normal evidence is learned too.
        conditions : sequence of str, default=None
            The columns of ``data.conditions`` that say how the machine was run. By default those
            named for speed, load, torque, power, current, pressure, flow, feed, throttle, duty,
            mode or direction.
        seed : int, default=0
            Chooses the windows to learn from, where there are many.
        insist : bool, default=False
            Learn what would be refused: recordings of which most show a part's damage, or of
            which too many are unlike the rest for those to be left out.

        Returns
        -------
        Baseline
        """
        notes, columns = [], choose_conditions(data.conditions, conditions)
        if machine is not None and data.speed_channel is None:
            if as_machine(machine).parts:
                notes.append("No part can be named, since the recordings have no speed.")
            machine = None
        machine = None if machine is None else as_machine(machine)
        monitor = HealthMonitor(
            data.fs,
            speed_channel=data.speed_channel,
            machine=machine,
            false_alarm_rate=FALSE_ALARMS,
            random_state=seed,
        )
        recordings = split_recordings(data)
        odd = find_outliers(monitor, data, recordings, columns)
        surveyed = survey({}, data, recordings, machine) if machine else {}
        if machine:
            # A broken tooth barely moves the monitor's signs, and once learned would be normal.
            excess, shown = find_damage(surveyed, machine)
            odd |= {
                name: value for name, value in excess.items() if value > odd.get(name, OUTLYING)
            }
            if shown and not insist:
                damage = f"damage of the {shown[0].part} ({shown[0].fault})"
                raise DataSetError(f"Most of the recordings show {damage}. {INSIST}")
            notes += [
                f"Most of the recordings already show the lines of the {defect.part} "
                f"({defect.fault}). These now count as normal, and only their growth is a change."
                for defect in shown
            ]
        spare = min(len(recordings) - FEWEST_RECORDINGS, (len(recordings) - 1) // 2)
        if len(odd) > max(spare, 0) and not insist:
            raise DataSetError(f"The others are unlike {_listed(odd)}. {INSIST}")
        for name, change in odd.items():
            fate = "still counts as healthy. If it is not, remove it and start again"
            if len(odd) <= spare:
                fate = "is left out. If it is sound, add it with --add-to and --insist"
                del recordings[name]
            notes.append(f"{name} is unlike the other recordings (change {change:.1f}) and {fate}.")
        if len(recordings) < FEWEST_RECORDINGS:
            notes.append("With fewer than three healthy recordings, their variation is a guess.")
        empty = cls(
            monitor, np.full(data.vibration.shape[1], np.inf), machine, odd=odd, notes=notes
        )
        return empty._absorb(data, recordings, columns, surveyed)

    def add(
        self, data: WindowSet, *, conditions: Sequence[str] | None = None, insist: bool = False
    ) -> Self:
        """A baseline that knows these healthy recordings too. The old ones are not needed.

        Parameters
        ----------
        data : WindowSet
            Healthy windows, cut and read as the first were.
        conditions : sequence of str, default=None
            As in `learn`; those of the baseline stay.
        insist : bool, default=False
            Learn even recordings that show a part's damage, or that have changed under
            conditions which the baseline knows.

        Returns
        -------
        Baseline
            A new one; this one is left as it is.
        """
        if not same_rate(data.fs, self.fs):
            raise RateError(f"The baseline is at {self.fs:g} Hz, not {data.fs:g} Hz.")
        if self.rpms and data.speed_channel is None:
            raise SpeedError("The baseline knows speeds, so added recordings need theirs too.")
        recordings = split_recordings(data)
        odd: dict[str, float] = {}
        for name, rows in recordings.items():
            found = self.compare(data.X[rows], data.conditions.iloc[rows[0]].to_dict())
            if found.findings or (found.changed and not (found.outside or found.quieter)):
                odd[name] = found.change
        if odd and not insist:
            raise DataSetError(f"The baseline finds damage or a change in {_listed(odd)}. {INSIST}")
        notes = [
            f"{k} was unlike the baseline (change {v:.1f}) and now counts as healthy."
            for k, v in odd.items()
        ]
        columns = choose_conditions(data.conditions, conditions)
        machine = self.machine
        surveyed = survey(self.evidence, data, recordings, machine) if machine else {}
        return replace(self, odd=odd, notes=notes)._absorb(data, recordings, columns, surveyed)

    def _absorb(
        self,
        data: WindowSet,
        recordings: dict[str, np.ndarray],
        columns: list[str],
        surveyed: Survey,
    ) -> Self:
        kept = np.concatenate(list(recordings.values()))
        X = data.vibration if self.monitor.speed_channel is None else data.X
        X = X if np.array_equal(kept, np.arange(len(X))) else X[kept]
        n_sensors, rpms = len(self.lowest_level), self.rpms
        levels = [
            data.X[rows[0], :n_sensors].std(axis=-1, dtype=float) for rows in recordings.values()
        ]
        shaft_lines = self.shaft_lines
        if self.monitor.speed_channel is not None:
            samples = (
                recorded_samples(data, rows[:MOST_WINDOWS], LONGEST_S)
                for rows in recordings.values()
            )
            shaft_lines = learn_lines(shaft_lines, samples, self.fs)
            rpms = [
                *rpms,
                *(60 * data.X[rows, -1].mean(dtype=float) for rows in recordings.values()),
            ]
            rpms = sorted({round(100 * np.log(rpm)): float(rpm) for rpm in rpms}.values())
        figures = [found for name, found in surveyed.items() if name in recordings]
        seen = note_conditions(
            {name: [] for name in columns} | self.conditions, data.conditions.iloc[kept]
        )
        monitor = copy(self.monitor).partial_fit(X, groups=data.groups[kept])
        return replace(
            self,
            evidence=learn_evidence(self.evidence, figures),
            monitor=monitor,
            modes=learn_modes(
                self.modes, monitor, X, data, recordings, seen, self.n_recordings == 0
            ),
            lowest_level=np.min([self.lowest_level, *levels], axis=0),
            n_recordings=self.n_recordings + len(recordings),
            rpms=rpms,
            conditions=seen,
            shaft_lines=shaft_lines,
        )

    @property
    def fs(self) -> float:
        """The sampling rate, in hertz."""
        assert self.monitor.fs is not None
        return self.monitor.fs

    @property
    def rpm_range(self) -> tuple[float, float] | None:
        """The lowest and highest speed learned, if speed was known."""
        return (self.rpms[0], self.rpms[-1]) if self.rpms else None

    def summary(self) -> dict[str, Any]:
        """What the baseline covers.

        Returns
        -------
        dict
            ``recordings``, ``window`` (in samples), ``fs``, ``rpm_range``, ``conditions``,
            ``signs``, ``odd`` and ``notes``, ready for JSON.
        """
        return {
            "recordings": self.n_recordings,
            "window": int(self.monitor.window_shape_[1]),
            "fs": self.fs,
            "rpm_range": self.rpm_range,
            "conditions": self.conditions,
            "signs": list(self.monitor.normals_),
            "odd": self.odd,
            "notes": self.notes,
        }

    def compare(
        self,
        windows: np.ndarray | Iterable[np.ndarray],
        conditions: Mapping[str, Any] | None = None,
    ) -> Change:
        """How far one recording has changed, and where.

        Parameters
        ----------
        windows : ndarray of shape (n_windows, n_channels, n_times), or an iterable of such blocks
            Its consecutive windows. A last channel of shaft speed, in hertz, is optional.
        conditions : mapping, default=None
            Its row of the index. Keys that are no condition of the baseline are passed over.

        Returns
        -------
        Change
        """
        blocks = [windows] if isinstance(windows, np.ndarray) else windows
        return self.conclude(
            [self.measure(block, None, conditions) for block in blocks], conditions
        )

    def measure(
        self, windows: np.ndarray, evidence: Any = None, conditions: Mapping[str, Any] | None = None
    ) -> Measurement:
        """The first half of `compare`, for one block of a recording.

        Parameters
        ----------
        windows : ndarray of shape (n_windows, n_channels, n_times)
            Consecutive windows, with or without a last channel of speed.
        evidence : object, default=None
            What `signal.fault_evidence` gave for this block and machine, if it is at hand.
        conditions : mapping, default=None
            As in `compare`.

        Returns
        -------
        object
            A small result for `conclude`.
        """
        n_sensors = len(self.lowest_level)
        if windows.ndim != 3 or windows.shape[1] - n_sensors not in (0, 1):
            raise ChannelError(
                f"The baseline needs windows of {n_sensors} vibration channel(s), and perhaps one "
                f"of speed, but their shape is {windows.shape}."
            )
        rpm = 60 * windows[:, n_sensors:].mean(axis=-1, dtype=float).ravel()
        if not self.rpms:
            windows = windows[:, :n_sensors]
        elif not len(rpm):
            windows = np.pad(windows, [(0, 0), (0, 1), (0, 0)], constant_values=self.rpms[0] / 60)
        signs = self._monitor_for(conditions).assess(windows, known_speed=bool(len(rpm)))
        changes = {name: change for name, (change, _) in signs.items()}
        differences = {name: left.sum(axis=0) for name, (_, left) in signs.items()}
        findings = []
        if self.machine is not None and len(rpm):
            duration_s = windows[:, 0].size / self.fs
            if evidence is None:
                recording = join_windows(windows)
                evidence = examine(recording, self.fs, self.machine)
                duration_s = recording.shape[1] / self.fs
            findings = find_risen(self.evidence, evidence, duration_s, self.machine)
        growth = None
        if self.shaft_lines and len(rpm):
            growth = measure_growth(self.shaft_lines, join_windows(windows[:MOST_WINDOWS]), self.fs)
        return Measurement(changes, differences, rpm, findings, growth)

    def conclude(
        self, measured: Sequence[Measurement], conditions: Mapping[str, Any] | None = None
    ) -> Change:
        """The second half of `compare`.

        Parameters
        ----------
        measured : sequence
            What `measure` gave for each block of one recording; at least one.
        conditions : mapping, default=None
            As in `compare`.

        Returns
        -------
        Change
        """
        rpm = np.concatenate([block.rpm for block in measured])
        typical = float(np.median(rpm)) if len(rpm) else None
        outside = find_outside(self.rpms, self.conditions, typical, conditions or {})
        return pool_blocks(measured, self._monitor_for(conditions), outside)

    def _monitor_for(self, conditions: Mapping[str, Any] | None) -> HealthMonitor:
        return self.modes.get(name_mode(self.conditions, conditions or {}), self.monitor)


def _listed(odd: Mapping[str, float]) -> str:
    first, *rest = odd
    return f"{first} and {len(rest)} more" if rest else first

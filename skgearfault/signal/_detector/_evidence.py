"""The evidence for every defect of a machine, in rows and in words."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from skgearfault._limits import MAX_CHANNELS
from skgearfault._validation import check_memory, check_signal, check_speed
from skgearfault.exceptions import ChannelError
from skgearfault.kinematics import Machine, MachineLike, as_machine

from ._lines import LINE
from ._notes import ENOUGH_REPEATS, describe_limits, describe_strays, describe_tie, doubt_speed
from ._scores import N_SIZES, Score, examine
from ._speed import Speed
from ._stretch import prepare

Row = dict[str, Any]
# A long recording is examined in stretches of at least so many turns of shaft 1, and repeats of
# its slowest fault. Longer ones would only resolve the wander of the speed.
STRETCH_TURNS = 250
STRETCH_REPEATS = 30
BYTES_PER_SAMPLE = 120  # at the peak, for each channel of one stretch
LONGEST_STRETCH = 2**22  # samples; a stretch lasts up to twice its least length
UNMEASURED = Score(0.0, np.empty(0), 0, np.empty(0), 0.0, np.empty(0), np.zeros(1), 1.0)


@dataclass(frozen=True)
class FaultEvidence:
    """What one recording shows of each defect of a machine. `fault_evidence` makes it.

    Attributes
    ----------
    rows : list of dict
        One for each of ``machine.defects``, in that order, whether it is found or not. The keys
        are the columns of `diagnosis.find_faults`, and the values plain numbers, text and lists.
    findings : list of dict
        The rows of the faults found, strongest first. Where several parts explain the same
        lines, one row names them all, joined by "or".
    unexplained : list of dict
        Strong families of impacts that no shaft, mesh, mains or finding accounts for. Each has
        its ``order`` and ``hertz``, and the keys of a row from ``strength`` on.
    notes : list of str
        What could not be told, and why.
    size : ndarray of shape (n_defects, n_channels, 4)
        Measures that rise with a defect and make no allowance for a sound machine's flaws, to
        hold against a baseline; NaN where the recording cannot show one. For a tooth, the peak
        of the synchronous average over the signal's size, as recorded and in three whitened
        bands; for eccentricity, the depth of modulation of two mesh harmonics; for wear, higher
        mesh harmonics over the first; for a bearing, the score of its lines in bands of four
        widths.
    shaft_hz : float
        The mean speed of shaft 1, corrected where the vibration shows it.
    judged : ndarray of bool, shape (n_defects,)
        Whether each defect would have been named, had it been plain. It is not if the recording
        is too short or too slowly sampled for it, or if the speed is in doubt. Wear never is.
    curves : dict
        The spectra that `spectrum` returns, by part and fault.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=20_000)
    >>> evidence = fault_evidence(x, 10_000, 25, "20:60")
    >>> evidence.findings, evidence.strength.shape
    ([], (5,))
    """

    rows: list[Row]
    findings: list[Row]
    unexplained: list[Row]
    notes: list[str]
    size: ndarray = field(repr=False)
    shaft_hz: float
    judged: ndarray = field(repr=False)
    curves: dict[tuple[str, str], tuple[float, ndarray]] = field(repr=False)

    @property
    def strength(self) -> ndarray:
        """The strength in each of `rows`; a fault is found from 1."""
        return np.array([row["strength"] for row in self.rows])

    def spectrum(self, row: Row) -> tuple[ndarray, ndarray]:
        """The spectrum in which a row's lines were sought.

        Parameters
        ----------
        row : dict
            One of `rows`, `findings` or `unexplained`. Its "spectrum" says which kind.

        Returns
        -------
        orders : ndarray of shape (n_orders,)
            Multiples of `shaft_hz`.
        height : ndarray of shape (n_orders,)
            Amplitude over the noise floor.
        """
        named = curve_name(row)
        first = named[0].split(" or ")[0], named[1].split(" or ")[0]
        step, power = self.curves.get(named) or self.curves[first]
        return step * np.arange(len(power)), np.sqrt(power)


def curve_name(row: Row) -> tuple[str, str]:
    """A row's key in `FaultEvidence.curves`."""
    return (row["part"], row["fault"]) if "part" in row else ("unexplained", str(row["order"]))


def fault_evidence(
    x: ArrayLike,
    fs: float,
    shaft_hz: ArrayLike,
    machine: MachineLike | None = None,
    *,
    unexplained: bool = True,
) -> FaultEvidence:
    """Measure what one recording shows of every gear and bearing, below threshold too.

    `diagnosis.find_faults` describes the method, and gives the findings as a table.

    Parameters
    ----------
    x : array-like of shape (n_times,) or (n_channels, n_times)
        Vibration, best as acceleration, in any unit.
    fs : float
        Sampling rate in hertz.
    shaft_hz : float or array-like of shape (n_times,)
        Speed of shaft 1 in hertz. It may be off by up to 8%.
    machine : Machine, str or path, default=None
        The geometry, or anything that `kinematics.as_machine` takes. Without it there are no
        rows, and only ``unexplained`` tells anything.
    unexplained : bool, default=True
        Whether to seek families of impacts that fit no part.

    Returns
    -------
    FaultEvidence
        A row for each defect, the findings, and what could not be told.

    Examples
    --------
    >>> from skgearfault.datasets import Fault, simulate
    >>> run = simulate("23:59", [Fault("broken", 1)], duration_s=4, random_state=0)
    >>> evidence = fault_evidence(run.vibration, run.fs, 25, "23:59")
    >>> [(row["part"], row["fault"]) for row in evidence.findings]
    [('stage 1 driven gear', 'tooth')]
    """
    machine = Machine() if machine is None else as_machine(machine)
    signal, defects = np.atleast_2d(check_signal(x, min_length=2)), machine.defects
    _check_channels(signal.shape, machine)
    pace = check_speed(shaft_hz, fs, signal.shape[-1])
    slowest = min((defect.order for defect in defects), default=1)
    mean_pace = float(pace.mean())
    least = min(max(STRETCH_TURNS, STRETCH_REPEATS / slowest) / mean_pace, LONGEST_STRETCH)
    cuts = np.linspace(0, len(pace), max(1, int(len(pace) / least)) + 1, dtype=int)
    check_memory(
        BYTES_PER_SAMPLE * len(signal) * cuts[1],
        f"Examining {len(signal)} channel(s)",
        "Examine fewer channels at a time.",
    )
    whole = len(cuts) == 2
    seen = [
        _see(signal[:, a:b], fs, pace[a:b], machine, whole, unexplained) for a, b in pairwise(cuts)
    ]
    # A fault must show in half the stretches, so a longer recording has no more false alarms.
    chosen = [
        _median(seen, [one.scores[k].strength if k in one.scores else 0 for one in seen])
        for k in range(len(defects))
    ]
    rows: list[Row] = []
    curves, ties = {}, {}
    judged = np.zeros(len(defects), bool)
    for k, (defect, one) in enumerate(zip(defects, chosen, strict=True)):
        score = one.scores.get(k, UNMEASURED)
        kind = "order" if defect.fault in ("eccentricity", "wear") else "envelope"
        named = {"part": defect.part, "fault": defect.fault}
        rows.append(named | _describe(score, kind, defect.order, one.duration_s))
        curves[defect[:2]] = 1 / score.per_order, score.heights
        enough = defect.order * one.shaft_hz * one.duration_s >= ENOUGH_REPEATS
        judged[k] = k in one.scores and enough and not one.doubt and defect.fault != "wear"
        if judged[k] and score.strength >= 1:
            ties[k] = sorted([k, *score.rivals])

    typical = _median(seen, [bool(one.doubt) for one in seen])
    findings: list[Row] = []
    notes = [*typical.notes, *filter(None, [typical.doubt])]
    groups: list[list[int]] = []
    for k in sorted(ties, key=lambda k: (-len(ties[k]), -rows[k]["strength"])):
        if not any(k in group for group in groups):
            groups.append(ties[k])
            part = " or ".join(dict.fromkeys(defects[j].part for j in ties[k]))
            fault = " or ".join(dict.fromkeys(defects[j].fault for j in ties[k]))
            findings.append(rows[k] | {"part": part, "fault": fault})
            curves[part, fault] = curves[defects[k][:2]]
    findings.sort(key=lambda row: -row["strength"])
    notes += [describe_tie([defects[k] for k in group]) for group in groups if len(group) > 1]

    strays = []
    one = _median(seen, [one.strays[0].strength if one.strays else 0 for one in seen])
    for score in one.strays:
        row = _describe(score, "envelope", score.order, one.duration_s)
        strays.append(row | {"hertz": round(score.order * one.shaft_hz, 3)})
        curves[curve_name(row)] = 1 / score.per_order, score.heights
    if strays and defects:
        notes.append(describe_strays([row["order"] for row in strays]))

    size = np.median([one.size for one in seen], axis=0) if seen[1:] else seen[0].size
    speed = sum(one.shaft_hz for one in seen) / len(seen)
    return FaultEvidence(rows, findings, strays, notes, size, speed, judged, curves)


class _Seen(NamedTuple):
    """What is kept of a stretch."""

    scores: dict[int, Score]
    strays: list[Score]
    size: ndarray
    shaft_hz: float
    duration_s: float
    doubt: str
    notes: list[str]


def _see(
    x: ndarray, fs: float, pace: ndarray, machine: Machine, whole: bool, with_strays: bool
) -> _Seen:
    size = np.full((len(machine.defects), len(x), N_SIZES), np.nan)
    if (stretch := prepare(x, fs, pace, machine)) is None:
        why = "too short" if np.ptp(x, axis=-1).any() else "constant"
        note = f"The signal is {why}, so it shows nothing of any part."
        return _Seen({}, [], size, fs * float(pace.mean()), len(pace) / fs, "", [note])
    scores, strays = examine(stretch, machine, with_strays)
    if stretch.speed.far_off and not machine.stages and not _accuses(scores):
        # Without gears, the harmonics of another speed may be a belt's or a neighbour's.
        as_given = stretch._replace(turns=stretch.given_turns, speed=Speed(1.0, 0.0))
        if _accuses((second := examine(as_given, machine, with_strays))[0]):
            stretch, (scores, strays) = as_given, second
    for k, score in scores.items():
        size[k, :, : score.size.shape[1]] = score.size
    notes = describe_limits(stretch, machine, scores, whole)
    speed, doubt = stretch.turns / stretch.duration_s, doubt_speed(stretch, machine)
    return _Seen(scores, strays, size, speed, stretch.duration_s, doubt, notes)


def _accuses(scores: dict[int, Score]) -> bool:
    return any(score.strength >= 1 for score in scores.values())


def _median(seen: list[_Seen], values: list[Any]) -> _Seen:
    return seen[sorted(range(len(seen)), key=values.__getitem__)[len(seen) // 2]]


def _check_channels(shape: tuple[int, ...], machine: Machine) -> None:
    if len(shape) > 2 or not 0 < shape[0] <= min(MAX_CHANNELS, shape[1]):
        raise ValueError(
            f"x has shape {shape}, but must be (n_times,) or (n_channels, n_times) with at most "
            f"{MAX_CHANNELS} channels. If its channels are columns, transpose it."
        )
    for bearing in machine.bearings:
        if (bearing.channel or 0) >= shape[0]:
            raise ChannelError(
                f"The machine puts {bearing.part} at channel {bearing.channel}, but there are "
                f"only {shape[0]} vibration channel(s), counted from 0."
            )


def _describe(score: Score, spectrum: str, order: float, duration_s: float) -> Row:
    """The part of a row that tells where a score's lines are, and how high."""
    points = np.rint(score.lines * score.per_order).astype(np.intp)
    inside = (points > 0) & (points < len(score.heights))
    nearby = score.heights.take(points[inside, None] + np.arange(-1, 2), mode="clip")
    heights = np.maximum(nearby.max(axis=1), 1, dtype=float)
    orders, seen = score.lines[inside].round(4), heights >= LINE
    decibels = (10 * np.log10(heights)).round(1)
    return {
        "strength": round(score.strength, 4),
        "channel": score.channel,
        "band_hz": [round(edge / duration_s, 1) for edge in score.band.tolist()],
        "spectrum": spectrum,
        "order": round(float(order), 4),
        "found_order": round(float(score.order), 4) if seen.any() else None,
        "lines_expected": orders.tolist(),
        "lines_found": orders[seen].tolist(),
        "heights_db": decibels[seen].tolist(),
        "height_db": float(decibels.max(initial=0)),
    }

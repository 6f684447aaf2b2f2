"""The rules by which a verdict is withheld. `RULES`, at the end, lists them in order.

The classifier proposes a state, or without one the baseline does. Each rule gives a sentence if it
objects. The first that objects sets the status, and the others of that status add their sentences.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from skgearfault.diagnosis._presence import PLAINLY
from skgearfault.diagnosis._speeds import FAR, OUTSIDE, range_novelty
from skgearfault.verdicts._checks import Results
from skgearfault.verdicts._geometry_check import name_finding, named_defects

SURE_ENOUGH = (0.5, 0.9)  # for a typical recording, and for one that is barely familiar
MOST_STATES = 4  # later states that a message names


@dataclass(frozen=True)
class Case:
    """A recording's results, with what was known beforehand that the rules hold them against."""

    results: Results
    proposal: str | None  # None if the classifier names no class
    states: list[dict[str, Any]]
    healthy: str | None
    sensor_names: list[str]
    trained_rpm: tuple[float, float] | None  # of the classifier
    class_evidence: np.ndarray | None  # the least and most that the proposed class showed

    @property
    def may_be_healthy(self) -> bool:
        """Whether a classifier says healthy, or names nothing."""
        return self.results.classes is not None and self.proposal in (None, self.healthy)


def dead_sensor(case: Case) -> str:
    channel = _failed_channel(case, "no_signal")
    return channel and f"Channel {channel} carries no signal. Check the sensor and its cable."


def clipped_sensor(case: Case) -> str:
    channel = _failed_channel(case, "clipped")
    return channel and f"Channel {channel} is clipped. Lower the gain and record again."


def _failed_channel(case: Case, wanted: str) -> str:
    sensors = case.results.sensors
    if not sensors.failed:
        return ""
    (status, channel), _ = Counter(sensors.faults).most_common(1)[0]
    return channel if status == wanted else ""


def changes_state(case: Case) -> str:
    if len(case.states) < 2:
        return ""
    first, *later = case.states
    steps = [f"then {state['state']} from {state['start_s']:.1f} s" for state in later]
    if len(steps) > MOST_STATES:
        steps[MOST_STATES:] = [f"and {len(steps) - MOST_STATES} more changes"]
    return f"It changes state: {first['state']} at first, {', '.join(steps)}."


def fits_no_class(case: Case) -> str:
    classes = case.results.classes
    if classes is None or case.proposal is not None:
        return ""
    (best, _), *others = classes.ranking
    if classes.mostly_familiar:
        return f"The classifier cannot tell {best} from {others[0][0]}."
    return f"It fits no trained class; the nearest is {best}."


def name_not_earned(case: Case) -> str:
    """Another check may vouch for the name: a baseline for health, or the geometry for a fault."""
    classes = case.results.classes
    if classes is None or case.proposal is None or np.median(classes.unlikeness) <= 1:
        return ""
    if case.proposal == case.healthy and case.results.change is not None:
        return ""
    if geometry_agrees(case.results, case.class_evidence):
        return ""
    return "But a state that was never trained could be as near to it."


def not_sure_enough(case: Case) -> str:
    classes = case.results.classes
    if classes is None or not classes.calibrated or case.proposal is None:
        return ""
    _, probability = classes.ranking[0]
    if probability >= np.interp(np.median(classes.strangeness), (0, 1), SURE_ENOUGH):
        return ""
    return f"But it is only {probability:.0%} sure, and the recording is unlike most of training."


def healthy_but_changed(case: Case) -> str:
    change = case.results.change
    if not case.may_be_healthy or change is None or not change.changed:
        return ""
    return f"The baseline says it is not healthy as before. {change.describe(case.sensor_names)}"


def healthy_but_damaged(case: Case) -> str:
    return describe_findings(case.results) if case.may_be_healthy else ""


def shows_other_lines(case: Case) -> str:
    geometry = case.results.geometry
    if case.may_be_healthy or geometry is None or case.class_evidence is None:
        return ""
    _, most = case.class_evidence
    found = {k for row in case.results.findings for k in named_defects(row, geometry.defects)}
    excessive = [k for k in found if geometry.strength[k] > max(1, PLAINLY * most[k])]
    if not excessive:
        return ""
    strongest = max(excessive, key=lambda k: geometry.strength[k])
    if most[strongest] >= 1 and most[strongest] == most.max():  # the same fault, grown
        return ""
    defect = name_finding(geometry.defects[strongest]._asdict())
    return (
        f"But it shows the lines of the {defect}, which the training recordings of "
        f"{case.proposal} did not."
    )


def lacks_its_lines(case: Case) -> str:
    geometry = case.results.geometry
    if case.may_be_healthy or geometry is None or case.class_evidence is None:
        return ""
    least, _ = case.class_evidence
    missing = (least > PLAINLY) & (geometry.strength < 1)
    if not missing.any():
        return ""
    defect = name_finding(geometry.defects[missing.argmax()]._asdict())
    return (
        f"But it lacks the lines of the {defect}, which every training recording of "
        f"{case.proposal} showed."
    )


def far_from_trained_speeds(case: Case) -> str:
    return describe_speed(case) if _speed_novelty(case) > FAR else ""


def changed_at_a_new_condition(case: Case) -> str:
    change = case.results.change
    if case.results.classes is not None or change is None:
        return ""
    explained = change.changed and change.outside and not change.findings
    return "So the change need not be damage." if explained else ""


def healthy_but_for_bursts(case: Case) -> str:
    """Leaving out the loudest windows as clipped must not make a recording healthy."""
    sensors = case.results.sensors
    clipped = [channel for status, channel in sensors.faults if status == "clipped"]
    if case.proposal != case.healthy or len(clipped) < 2:
        return ""
    loud = np.any(sensors.levels > 2 * np.median(sensors.levels, axis=0), axis=1)
    if loud.sum() < 2:
        return ""
    return (
        f"Channel {clipped[0]} is driven into clipping in {len(clipped)} windows. The rest are "
        f"like {case.proposal}. Find out what made it so loud."
    )


def geometry_agrees(results: Results, class_evidence: np.ndarray | None) -> bool:
    """Whether the classifier is sure, and the one damaged part is the mark of that class."""
    classes, geometry = results.classes, results.geometry
    if classes is None or geometry is None or class_evidence is None or not geometry.findings:
        return False
    least, _ = class_evidence
    marked = all(
        least[named_defects(row, geometry.defects)].max() >= 1 for row in geometry.findings
    )
    return marked and classes.ranking[0][1] >= SURE_ENOUGH[1]


def describe_findings(results: Results) -> str:
    """A sentence, if any part shows damage."""
    if not results.findings:
        return ""
    return f"It shows the lines of the {name_finding(results.findings[0])}."


def describe_speed(case: Case) -> str:
    """A sentence, if the speed lies outside those of the classifier's training."""
    novelty = _speed_novelty(case)
    if novelty <= OUTSIDE or case.trained_rpm is None:
        return ""
    speed = f"Its speed, {case.results.rpm:.0f} rpm,"
    trained = " to ".join(dict.fromkeys(f"{rpm:.0f}" for rpm in case.trained_rpm))
    if novelty <= FAR:
        return f"{speed} is outside the {trained} rpm of training."
    return (
        f"{speed} is far from the {trained} rpm of training. "
        "Check --rpm, which is not in hertz, and --pulses-per-rev."
    )


def _speed_novelty(case: Case) -> float:
    if case.results.rpm is None or case.trained_rpm is None:
        return 0.0
    return float(range_novelty(case.trained_rpm, case.results.rpm))


# A row is a status and the rules that give it.
RULES: list[tuple[str, list[Callable[[Case], str]]]] = [
    ("no_signal", [dead_sensor]),
    ("clipped", [clipped_sensor]),
    ("mixed", [changes_state]),
    (
        "unfamiliar",
        [
            fits_no_class,
            name_not_earned,
            not_sure_enough,
            healthy_but_changed,
            healthy_but_damaged,
            shows_other_lines,
            lacks_its_lines,
            far_from_trained_speeds,
            changed_at_a_new_condition,
        ],
    ),
    ("clipped", [healthy_but_for_bursts]),
]


def apply_rules(case: Case) -> tuple[str, list[str]]:
    """The status, and the objections that led to it."""
    for status, rules in RULES:
        if objections := [sentence for rule in rules if (sentence := rule(case))]:
            return status, objections
    return "ok", []

"""From the results of the checks, through the rules, to a verdict in words."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from skgearfault.kinematics import Machine
from skgearfault.verdicts._actions import Signs, choose_action
from skgearfault.verdicts._change import Change
from skgearfault.verdicts._checks import Results
from skgearfault.verdicts._rules import (
    Case,
    apply_rules,
    describe_findings,
    describe_speed,
    geometry_agrees,
)
from skgearfault.verdicts._states import find_states, worst_change
from skgearfault.verdicts._verdict import Verdict
from skgearfault.verdicts._zones import find_zone

LEVEL_DB = 6.0  # a shift in level that counts as a reason
UNCHECKED = "The model has no baseline, so the level went unchecked. Train it again to get one."
DOUBTS = {
    "no_signal": "a sensor gives no signal",
    "clipped": "a sensor is clipped",
    "mixed": "its state changes during the recording",
    "unfamiliar": "it is in no state that the model knows",
}


def decide(
    name: str,
    results: Results,
    *,
    healthy: str | None,
    sensor_names: list[str],
    trained_rpm: tuple[float, float] | None,
    class_evidence: Mapping[str, np.ndarray],
    machine: Machine | None,
) -> Verdict:
    """The verdict on one recording."""
    proposal = _propose(results, class_evidence)
    case = Case(
        results=results,
        proposal=proposal,
        states=[] if results.sensors.failed else find_states(results, healthy),
        healthy=healthy,
        sensor_names=sensor_names,
        trained_rpm=trained_rpm,
        class_evidence=class_evidence.get(proposal or ""),
    )
    status, sentences = apply_rules(case)
    verdict = replace(_measurements(name, results), status=status)
    if status == "ok":
        confidence, agreement = _support(case)
        verdict = replace(verdict, verdict=proposal, confidence=confidence, agreement=agreement)
        sentences = _remarks(case)
    elif status == "mixed":
        verdict = replace(verdict, states=case.states, change=worst_change(results, case.states))
    elif status == "unfamiliar":
        reason, explanation = _likely_reason(case)
        verdict = replace(verdict, reason=reason)
        sentences = [*_what_was_seen(case), *sentences, *explanation]
    zone, assumed = find_zone(results.velocities, machine)
    grown = results.change.grown if results.change else []
    signs = _signs(case, verdict, zone)
    action, advice = choose_action(signs)
    return replace(
        verdict,
        sound=None if healthy is None else verdict.verdict == healthy,
        message=" ".join(dict.fromkeys(filter(None, [*sentences, *grown, *assumed]))),
        action=action,
        advice=advice,
        zone=zone,
        signs=signs,
    )


def _signs(case: Case, verdict: Verdict, zone: str | None) -> Signs:
    results, change = case.results, case.results.change
    doubts = [*filter(None, [DOUBTS.get(verdict.status)]), *results.doubts]
    fault = None
    if case.healthy is None:
        doubts.append("the model was not told which state is sound")
    elif results.classes is not None and verdict.verdict != case.healthy:
        fault = verdict.verdict
    if change is None or verdict.status == "no_signal":
        doubts = doubts or ["its level was compared with nothing"]
        return Signs(zone, results.findings, trained_fault=fault, doubts=doubts)
    doubts += [f"its {name} is outside the baseline" for name in change.outside_names]
    if change.quieter:
        doubts.append("it is quieter than normal, as after a change of gain or unit, or running in")
    excused = change.quieter or (change.outside and not change.findings)
    return Signs(
        zone,
        results.findings,
        trained_fault=fault,
        change=0.0 if excused else verdict.change or 0.0,
        # A new speed can make any machine far louder, but a new load cannot.
        louder_db=0.0 if "speed" in change.outside_names else float(change.level_db.max()),
        harmonic_grown=bool(change.grown),
        doubts=doubts,
    )


def _propose(results: Results, class_evidence: Mapping[str, np.ndarray]) -> str | None:
    if results.classes is not None:
        best, _ = results.classes.ranking[0]
        return best if geometry_agrees(results, class_evidence.get(best)) else results.classes.label
    if results.change is None:
        return None
    return "changed" if results.change.changed or results.findings else "healthy"


def _measurements(name: str, results: Results) -> Verdict:
    """What a verdict reports whatever its status."""
    sensors, classes, change = results.sensors, results.classes, results.change
    probabilities, closest = {}, None
    if classes is not None and not sensors.failed:
        means, closest = dict(classes.ranking), classes.ranking[0][0]
        probabilities = {label: means[label] for label in classes.classes}
    return Verdict(
        name,
        n_windows=len(sensors.times),
        probabilities=probabilities,
        closest=closest,
        change=change.change if change else None,
        findings=results.findings,
        rpm=results.rpm,
        level=np.sqrt(np.mean(sensors.levels**2, axis=0)).tolist(),
        level_db=change.level_db.tolist() if change else None,
        detail=change,
        velocity_rms_mm_s=results.velocities,
        turning=results.turning,
    )


def _support(case: Case) -> tuple[float, float]:
    """The confidence in the proposal, and the share of windows that agree with it."""
    results = case.results
    if results.classes is not None:
        return results.classes.ranking[0][1], results.classes.agreement
    if results.window_changes is None:
        return 1.0, 1.0
    share = float(np.mean((results.window_changes > 1) == (case.proposal == "changed")))
    if results.findings and share < 0.5:
        share = 1.0  # a finding is of the whole recording, and no window speaks against it
    return share, share


def _what_was_seen(case: Case) -> list[str]:
    """The proposal, in the words of the check that made it."""
    change = case.results.change
    if case.results.classes is None and change is not None:
        return [
            change.describe(case.sensor_names),
            describe_findings(case.results),
            *change.outside,
        ]
    return [] if case.proposal is None else [f"The classifier says {case.proposal}."]


def _remarks(case: Case) -> list[str]:
    """What is worth saying beside a verdict that stands."""
    classes, change = case.results.classes, case.results.change
    remarks = []
    if classes is None and change is not None and (case.proposal == "changed" or change.outside):
        remarks += _what_was_seen(case)
    if n_lost := len(case.results.sensors.faults):
        remarks.append(f"{n_lost} dead or clipped windows were left out.")
    remarks.append(describe_speed(case))
    if change is None and case.proposal == case.healthy:
        remarks.append(UNCHECKED)
    return remarks


def _likely_reason(case: Case) -> tuple[str | None, list[str]]:
    """What, other than a new fault, may have made a recording unfamiliar; and that in words."""
    change, classes = case.results.change, case.results.classes
    change = change if change is not None and change.changed else None
    if on_speed := describe_speed(case):
        return "speed", [on_speed]
    if change is not None and change.outside:
        return "speed" if "speed" in change.outside_names else "load", change.outside
    doubt = _commonest_doubt(classes.doubts if classes else [])
    if doubt == "noise":
        return "noise", ["It is noisier than the training recordings. Check cables and earthing."]
    if (sensor := _only_odd_sensor(change, doubt)) is not None:
        return "sensor", [
            f"Only {case.sensor_names[sensor]} differs. Check that sensor and its mounting, "
            "then the parts near it."
        ]
    if change is not None and np.all(np.abs(change.level_db) > LEVEL_DB):
        return "level", [
            f"Every sensor is {'louder' if change.level_db.mean() > 0 else 'quieter'}. "
            "If the gain and unit are unchanged, that is the machine's doing."
        ]
    if case.proposal is None and not case.results.findings:
        return None, ["This may be a new fault, or another machine or mounting."]
    return None, []


def _commonest_doubt(doubts: list[str]) -> str:
    """The classifier's reason for at least half of the windows that it doubts."""
    return next((doubt for doubt, n in Counter(doubts).most_common(1) if 2 * n >= len(doubts)), "")


def _only_odd_sensor(change: Change | None, doubt: str) -> int | None:
    """The one sensor that differs, by the baseline or else by the classifier."""
    if change is not None and len(change.sensors) > 1:
        alone = np.sum(change.sensors > 1) == 1
        if alone and abs(change.level_db[change.sensor]) > LEVEL_DB:
            return change.sensor
    kind, _, number = doubt.partition(" ")
    return int(number) if kind == "sensor" else None

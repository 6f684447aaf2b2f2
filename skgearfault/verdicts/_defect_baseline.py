"""Each part's evidence in healthy recordings, and the parts whose evidence has risen above it.

The healthy evidence is a dict of arrays with one row for each recording.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from skgearfault import signal
from skgearfault._blocks import spread_evenly
from skgearfault.datasets import WindowSet
from skgearfault.datasets._windows import recorded_samples
from skgearfault.diagnosis._reference import calibrate, excess, prior_variance
from skgearfault.kinematics import Defect, Machine
from skgearfault.verdicts._geometry_check import named_defects

if TYPE_CHECKING:
    from skgearfault.signal import FaultEvidence

Healthy = dict[str, np.ndarray]
Survey = dict[str, dict[str, Any]]  # the figures of each recording, by its name

MAX_RECORDINGS, LONGEST_S = 24, 30.0
# Of one figure, or 3.5 deviations. Of all together, one sound recording in fifty raises one.
FALSE_ALARM_RATE = 2.326e-4
SPREAD = (0.03, 0.2)  # of a log figure, as `prior_variance` takes it
SPEED_REACH = 0.1  # in log speed: how far a recording says what is normal
FAINT = 0.1  # differences among strengths far under this mean nothing
PLAIN = 1.5  # a fault found outright stands if it is this much stronger than in any healthy one


def examine(x: np.ndarray, fs: float, machine: Machine) -> "FaultEvidence":
    """The evidence in a recording whose last channel is its speed."""
    return signal.fault_evidence(x[:-1], fs, x[-1], machine, unexplained=False)


def survey(
    old: Healthy, data: WindowSet, recordings: dict[str, np.ndarray], machine: Machine
) -> Survey:
    """The figures of as many recordings, spread over speed, as there is room for beside ``old``."""
    room = max(MAX_RECORDINGS - len(old.get("speed", ())), MAX_RECORDINGS // 3)
    by_speed = sorted(recordings, key=lambda name: data.X[recordings[name][0], -1, 0])
    found = {}
    for k in spread_evenly(len(by_speed), room):
        x = recorded_samples(data, recordings[by_speed[k]], LONGEST_S)
        found[by_speed[k]] = _figures(examine(x, data.fs, machine), x.shape[-1] / data.fs)
    return found


def find_damage(surveyed: Survey, machine: Machine) -> tuple[dict[str, float], list[Defect]]:
    """How far each recording's evidence passes the others', and the faults that most show."""
    strength = np.exp([figures["strength"] for figures in surveyed.values()]) - FAINT
    usual = np.median(strength, axis=0)
    surplus = (strength / np.maximum(PLAIN * usual, 1)).max(axis=1, initial=0)
    shown = [defect for defect, value in zip(machine.defects, usual, strict=True) if value >= 1]
    return dict(zip(surveyed, surplus.tolist(), strict=True)), shown


def learn_evidence(old: Healthy, found: list[dict[str, Any]]) -> Healthy:
    """``old``, thinned evenly over speed, with the figures of these recordings added."""
    if not found:
        return old
    new = {name: np.array([figures[name] for figures in found], np.float32) for name in found[0]}
    if not old:
        return new
    kept = old["speed"].argsort()[spread_evenly(len(old["speed"]), MAX_RECORDINGS - len(found))]
    return {name: np.concatenate([old[name][kept], new[name]]) for name in new}


def _figures(evidence: "FaultEvidence", duration_s: float) -> dict[str, Any]:
    return {
        "size": np.log(evidence.size + 1e-6),
        "strength": np.log(evidence.strength + FAINT),
        "speed": np.log(evidence.shaft_hz + 1e-6),
        "duration": np.log(duration_s),
    }


def _expected(values: np.ndarray, nearness: np.ndarray) -> np.ndarray:
    """Weighted means over the recordings that have a value; NaN where none has."""
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.tensordot(nearness, np.nan_to_num(values), 1) / np.tensordot(nearness, known, 1)


def _rise(
    healthy: Healthy, figures: dict[str, Any], name: str, kinds: np.ndarray, others: np.ndarray
) -> np.ndarray:
    """How far a figure is above normal, where 1 is the threshold; 0 if it is lower or unknown.

    What each defect's ``others`` have gained too, as under another load, does not count.
    """
    values, speeds = healthy[name], healthy["speed"].astype(float)
    nearness = np.exp(-np.abs(np.append(speeds, figures["speed"])[:, None] - speeds) / SPEED_REACH)
    np.fill_diagonal(nearness, 0)
    expected = _expected(values, nearness)
    variance = _expected((values - expected[:-1]) ** 2, np.ones(len(values)))
    # A few recordings give a rough variance, so figures of one kind share theirs in part.
    alike = kinds.ravel()[:, None] == np.unique(kinds)
    pooled = alike @ np.nan_to_num(_expected(variance.ravel(), alike.T.astype(float)))
    reference = calibrate(
        expected[-1],
        variance,
        FALSE_ALARM_RATE,
        pooled=pooled.reshape(kinds.shape),
        prior=prior_variance(*SPREAD, len(values)),
    )
    common = np.nan_to_num(_expected(figures[name] - expected[-1], others)).clip(0)
    return np.nan_to_num(excess(reference, figures[name] - common)).clip(0)


def find_risen(
    healthy: Healthy, evidence: "FaultEvidence", duration_s: float, machine: Machine
) -> list[dict[str, Any]]:
    """Rows of the evidence that stand above the healthy, each with its ``rise``, greatest first.

    A defect must rise both in size and in strength: any noise raises the one, and chance the
    other. Of those that only the baseline shows, the greatest alone is named, since one fault
    lifts the evidence of others a little.
    """
    defects, figures = machine.defects, _figures(evidence, duration_s)
    if not defects:
        return []
    # Noise lifts a gear's figures in a shorter recording, and a bearing's score in a longer one.
    longer = (figures["duration"] - np.median(healthy["duration"])) / 2
    excuse = np.array([max(-longer if defect.mesh else longer, 0) for defect in defects])
    figures["size"] = figures["size"] - excuse[:, None, None]
    own = np.broadcast_to(np.arange(len(defects))[:, None, None], figures["size"].shape)
    kinds = np.array([defect.fault if defect.mesh else "bearing" for defect in defects])
    orders = np.array([defect.order for defect in defects])
    others = 1.0 * (kinds[:, None] == kinds) * ~np.isclose(orders[:, None], orders)
    size = _rise(healthy, figures, "size", own, others).max(axis=(1, 2))
    rise = np.sqrt(size * _rise(healthy, figures, "strength", kinds, others))
    highest = np.exp(healthy["strength"].max(axis=0)) - FAINT
    plain = np.maximum(rise, evidence.strength / np.maximum(PLAIN * highest, 1))
    risen = []
    for row in evidence.findings:
        named = named_defects(row, defects)
        risen.append(row | {"rise": round(float(plain[named].max(initial=0)), 4)})
    risen = sorted((row for row in risen if row["rise"] > 1), key=lambda row: -row["strength"])
    if risen or rise[best := int(rise.argmax())] <= 1:
        return risen
    # Gears on one shaft strike at one rate, and so faint a fault does not show which it is.
    mates = [
        d.part
        for d in defects
        if d.fault == defects[best].fault and np.isclose(d.order, defects[best].order)
    ]
    return [evidence.rows[best] | {"part": " or ".join(mates), "rise": round(float(rise[best]), 4)}]

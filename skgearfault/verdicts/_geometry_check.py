"""The geometry's check: which parts' lines a recording shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from skgearfault import signal
from skgearfault.datasets import Block
from skgearfault.datasets._sensors import keep_sensors
from skgearfault.kinematics import Defect, Machine

if TYPE_CHECKING:
    from skgearfault.signal import FaultEvidence

Finding = dict[str, Any]  # a row of `find_faults`
NO_PARTS_WITHOUT_SPEED = "its parts cannot be checked without a speed"


@dataclass(frozen=True)
class GeometryResult:
    """The strength of each of the machine's defects, where 1 accuses it, and those found."""

    defects: Sequence[Defect]
    strength: np.ndarray
    findings: list[Finding]
    judged: np.ndarray  # whether the recording could show each defect

    @classmethod
    def of(cls, evidence: "FaultEvidence", machine: Machine) -> Self:
        return cls(machine.defects, evidence.strength, evidence.findings, evidence.judged)

    @classmethod
    def join(cls, blocks: Sequence[Self]) -> Self:
        strengths = np.sort([block.strength for block in blocks], axis=0)
        return cls(
            blocks[0].defects,
            strengths[len(blocks) // 2],
            lasting_findings([block.findings for block in blocks]),
            np.any([block.judged for block in blocks], axis=0),
        )

    @property
    def judged_parts(self) -> set[str]:
        return {defect.part for defect, seen in zip(self.defects, self.judged, strict=True) if seen}


def unseen_parts(result: GeometryResult | None, machine: Machine) -> list[str]:
    """A doubt, if the recording cannot show some part of the machine."""
    unseen = [part for part in machine.parts if not (result and part in result.judged_parts)]
    return [f"this recording cannot show the {', '.join(unseen)}"] if unseen else []


def examine_parts(block: Block, machine: Machine, rows: Sequence[int]) -> "FaultEvidence":
    """The evidence in some rows of a block whose speed is known. Channels count among those."""
    assert block.shaft_hz is not None
    vibration = block.vibration
    if len(rows) < len(vibration):
        vibration = vibration[rows]
        machine = keep_sensors(machine, rows, [block.channels[row] for row in rows])
    return signal.fault_evidence(vibration, block.fs, block.shaft_hz, machine)


def lasting_findings(blocks: Sequence[list[Finding]], key: str = "strength") -> list[Finding]:
    """Those of the median block, by the greatest ``key`` in each.

    So damage must show in half the blocks, and a long recording has no more false alarms than a
    short one.
    """
    ranked = sorted(blocks, key=lambda findings: max((row[key] for row in findings), default=0))
    return ranked[len(ranked) // 2]


def named_defects(finding: Finding, defects: Sequence[Defect]) -> list[int]:
    """The numbers of the defects in a finding, which names all that it cannot tell apart."""
    parts, faults = finding["part"].split(" or "), finding["fault"].split(" or ")
    return [k for k, d in enumerate(defects) if d.part in parts and d.fault in faults]


def describe_condition(
    result: GeometryResult | None, machine: Machine | None, unexplained: Sequence[Finding]
) -> str:
    """One sentence on a machine of which nothing but the geometry is known."""
    not_judged = "The machine's condition was not judged"
    if unexplained and not (result and result.findings):
        return f"Damage is likely: {name_unexplained(unexplained)}, which no known part explains."
    if machine is None or not machine.parts:
        return f"{not_judged}: that needs its gears or bearings (--machine), or a baseline."
    if result is None:
        return f"{not_judged}: no sensor has a signal."
    if result.findings:
        return f"Damage found: {'; '.join(map(name_finding, result.findings))}."
    if not result.judged_parts:
        return f"{not_judged}: this recording cannot show its parts. The notes say why."
    if unseen := unseen_parts(result, machine):
        return f"No damage found, but {unseen[0]}."
    return "No damage found. A mild fault may show only against a healthy baseline."


def name_unexplained(rows: Sequence[Finding]) -> str:
    rates = (f"order {row['order']:.4g} ({row['hertz']:.4g} Hz)" for row in rows)
    return f"impacts repeat at {' and at '.join(rates)}"


def name_finding(finding: Finding) -> str:
    return f"{finding['part']} ({finding['fault']})"

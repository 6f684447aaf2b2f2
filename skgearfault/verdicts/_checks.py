"""Running a model's checks on each block of a recording, and joining what they find."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from skgearfault.datasets import Block
from skgearfault.feature_extraction._window_spectra import sharing_spectra
from skgearfault.kinematics import Machine
from skgearfault.verdicts._change import Change
from skgearfault.verdicts._class_check import ClassCheck, ClassResult
from skgearfault.verdicts._geometry_check import (
    NO_PARTS_WITHOUT_SPEED,
    Finding,
    GeometryResult,
    examine_parts,
    unseen_parts,
)
from skgearfault.verdicts._pooling import Measurement
from skgearfault.verdicts._sensor_check import (
    BAD_SHARE,
    SensorResult,
    check_sensors,
    has_machine_tones,
)
from skgearfault.verdicts._zones import block_velocities

if TYPE_CHECKING:
    from skgearfault.signal import FaultEvidence
    from skgearfault.verdicts._baseline import Baseline

STILL = 0.25  # of the lowest healthy level


@dataclass(frozen=True)
class BlockResults:
    """What each check makes of one block; None where it could not run. No samples are kept."""

    sensors: SensorResult
    classes: ClassResult | None
    geometry: GeometryResult | None
    measurement: Measurement | None
    rpm: float | None
    conditions: dict[str, Any]
    notes: list[str]
    velocities: np.ndarray  # in mm/s; NaN where unknown
    doubts: list[str]  # checks that could not run
    turning: bool


@dataclass(frozen=True)
class Results:
    """What each check makes of a whole recording."""

    sensors: SensorResult
    classes: ClassResult | None
    geometry: GeometryResult | None
    change: Change | None
    findings: list[Finding]
    rpm: float | None
    velocities: list[float | None]
    doubts: list[str]
    turning: bool

    @cached_property
    def times(self) -> np.ndarray:
        """The start of each usable window, in seconds."""
        return self.sensors.times[self.sensors.usable]

    @cached_property
    def window_changes(self) -> np.ndarray | None:
        """The change of each usable window; None if the baseline measured clipped ones too."""
        if self.change is None or len(self.change.windows) != len(self.times):
            return None
        return self.change.windows


@dataclass(frozen=True)
class Checks:
    """The checks that a model can run. The sensors' is always among them."""

    window: int
    never_hiss: Sequence[bool]
    classifier: ClassCheck | None
    machine: Machine | None
    baseline: "Baseline | None"
    healthy: str | None

    def run(self, block: Block) -> tuple[BlockResults, "FaultEvidence | None"]:
        """Every check of one block, and the spectra behind the geometry's for a report."""
        sensors = check_sensors(block, self.window, self.never_hiss)
        windows = block.windows(self.window)
        usable = windows if sensors.usable.all() else windows[sensors.usable]
        notes = list(block.notes)

        evidence = geometry = None
        if self.machine is not None and block.shaft_hz is not None and sensors.alive.all():
            evidence = examine_parts(block, self.machine, range(len(block.vibration)))
            geometry = GeometryResult.of(evidence, self.machine)
            if self.baseline is None:
                notes += evidence.notes

        classes = measurement = None
        with sharing_spectra():
            if self.classifier is not None and len(usable):
                classes = self.classifier.run(usable)
            # A clipped recording gets no verdict, but how far it has changed is worth knowing.
            compared = usable if sensors.usable.mean() > 1 - BAD_SHARE else windows[sensors.alive]
            if self.baseline is not None and len(compared):
                own_evidence = evidence if self._baseline_knows_machine else None
                measurement = self.baseline.measure(compared, own_evidence, block.conditions)
        if classes is not None:
            classes = replace(
                classes, doubts=self._find_doubts(block, usable, classes, measurement)
            )

        rpm = None if block.shaft_hz is None else 60 * float(block.shaft_hz.mean())
        doubts = self._skipped(block, geometry)
        try:
            velocities = block_velocities(block, self.machine, rpm)
        except ValueError as error:
            velocities = np.full(len(block.vibration), np.nan)
            doubts.append("it is too short to show the velocity")
            notes.append(str(error))
        results = BlockResults(
            sensors=sensors,
            classes=classes,
            geometry=geometry,
            measurement=measurement,
            rpm=rpm,
            conditions=block.conditions,
            notes=notes,
            velocities=velocities,
            doubts=doubts,
            turning=self._turning(block),
        )
        return results, evidence

    def join(self, blocks: Sequence[BlockResults]) -> Results:
        """The results of a recording, from those of its blocks."""
        classes = [block.classes for block in blocks if block.classes is not None]
        geometries = [block.geometry for block in blocks if block.geometry is not None]
        measurements = [block.measurement for block in blocks if block.measurement is not None]
        speeds = [block.rpm for block in blocks if block.rpm is not None]
        geometry = GeometryResult.join(geometries) if geometries else None
        velocities = np.fmax.reduce([block.velocities for block in blocks])
        change = None
        if self.baseline is not None and measurements:
            change = self.baseline.conclude(measurements, blocks[0].conditions)
        return Results(
            sensors=SensorResult.join([block.sensors for block in blocks]),
            classes=ClassResult.join(classes) if classes else None,
            geometry=geometry,
            change=change,
            findings=self._gather_findings(geometry, change),
            rpm=float(np.mean(speeds)) if speeds else None,
            velocities=[None if np.isnan(velocity) else float(velocity) for velocity in velocities],
            doubts=[doubt for doubt in blocks[0].doubts if all(doubt in b.doubts for b in blocks)],
            turning=any(block.turning for block in blocks),
        )

    def _skipped(self, block: Block, geometry: GeometryResult | None) -> list[str]:
        """Why the geometry's check could not run, if the model has one."""
        if self.machine is None or not self.machine.parts:
            return []
        if block.shaft_hz is None:
            return [NO_PARTS_WITHOUT_SPEED]
        return [] if geometry is None else unseen_parts(geometry, self.machine)

    def _turning(self, block: Block) -> bool:
        """Whether the machine is about as loud as ever, or has a tone that is not the mains'."""
        if self.baseline is None:
            return True
        if np.any(block.vibration.std(axis=-1) >= STILL * self.baseline.lowest_level):
            return True
        return any(has_machine_tones(x, block.fs) for x in block.vibration)

    @property
    def _baseline_knows_machine(self) -> bool:
        return self.baseline is not None and self.baseline.machine == self.machine

    def _gather_findings(
        self, geometry: GeometryResult | None, change: Change | None
    ) -> list[Finding]:
        """A baseline knows which lines its machine shows when sound, so it overrules geometry."""
        rows = list(change.findings) if change else []
        if geometry is not None and not self._baseline_knows_machine:
            rows += geometry.findings
        distinct: dict[tuple[str, str], Finding] = {}
        for row in rows:
            distinct.setdefault((row["part"], row["fault"]), row)
        return list(distinct.values())

    def _find_doubts(
        self,
        block: Block,
        windows: np.ndarray,
        classes: ClassResult,
        measurement: Measurement | None,
    ) -> list[str]:
        """The classifier's reasons, only where it is at a loss or the baseline will object."""
        assert self.classifier is not None
        if not classes.mostly_familiar:
            return self.classifier.doubts(windows[~classes.familiar])
        if self.baseline is None or measurement is None or classes.ranking[0][0] != self.healthy:
            return []
        changed = self.baseline.conclude([measurement], block.conditions).changed
        return self.classifier.doubts(windows) if changed else []

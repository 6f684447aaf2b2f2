"""One machine of a plant, through whichever of the other workflows its folder allows."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from joblib import parallel_config

from skgearfault.datasets._files._history import Snapshot, list_history
from skgearfault.kinematics import Machine
from skgearfault.verdicts import Model
from skgearfault.verdicts._actions import rank
from skgearfault.verdicts._route import RouteEntry, add_doubt, usual_interval
from skgearfault.workflows._baseline import baseline
from skgearfault.workflows._diagnose import FILE_ERRORS, stream_verdicts
from skgearfault.workflows._inputs import open_model
from skgearfault.workflows._inspect import inspect_file
from skgearfault.workflows._trend import follow, last_evidence

HEALTHY, MACHINE_FILE, MODEL_FILE = "healthy", "machine.toml", "model.skops"
N_SHOWN = 60  # of the last snapshots, in a machine's history
Doubts = dict[str, str]  # what could not be checked, and the first error that says why


@contextmanager
def _or_doubt(doubts: Doubts, doubt: str) -> Iterator[None]:
    try:
        yield
    except FILE_ERRORS as error:
        doubts.setdefault(doubt, str(error))


@dataclass(frozen=True)
class Visit:
    """The options of `route`, which are the same for every machine."""

    reading: dict[str, Any]
    persistence: int
    trusted: list[Any]
    seed: int
    pictured: bool

    def make_entry(self, folder: Path) -> RouteEntry:
        """What is to be said of the machine in this folder, whatever is wrong with its files."""
        entry, doubts = RouteEntry(folder.name), Doubts()
        # Tasks that waited on tasks of their own would fill a cluster, and never end.
        with parallel_config("sequential"), _or_doubt(doubts, "its recordings cannot be listed"):
            entry = self._judge(entry, folder, doubts)
        for doubt, error in doubts.items():
            entry = add_doubt(entry, doubt, error)
        return replace(entry, message=entry.message.replace(f"{folder.parent}{os.sep}", ""))

    def _judge(self, entry: RouteEntry, folder: Path, doubts: Doubts) -> RouteEntry:
        held = {path.name.casefold(): path for path in folder.iterdir()}
        history = list_history([folder], without=HEALTHY)
        times = [snapshot.time for snapshot in history if not snapshot.problem]
        entry = replace(entry, n_recordings=len(history), interval_days=usual_interval(times))
        entry = replace(entry, time=times[-1] if times else None)
        machine = model = None
        if MACHINE_FILE in held:
            with _or_doubt(doubts, "its machine file is faulty"):
                machine = Machine.from_toml(held[MACHINE_FILE])
        if MODEL_FILE in held:
            with _or_doubt(doubts, "its model cannot be opened"):
                model, basis = open_model(held[MODEL_FILE], self.trusted), "model"
        if model is None and HEALTHY in held:
            with _or_doubt(doubts, "no baseline could be learned"):
                model = baseline(held[HEALTHY], machine=machine, seed=self.seed, **self.reading)
                machine, basis = None, "baseline"
        if model is None:
            return self._inspect(entry, history, machine, doubts)
        entry = replace(entry, basis=basis)
        if model.baseline is not None:
            entry = self._follow(entry, history, model, doubts)
        if model.estimator is not None or machine not in (None, model.machine):
            with _or_doubt(doubts, "its machine file does not fit its model"):
                entry = self._diagnose(entry, history, model, machine, doubts)
        return entry

    def _follow(
        self, entry: RouteEntry, history: list[Snapshot], model: Model, doubts: Doubts
    ) -> RouteEntry:
        found = follow(model, history, self.persistence, **self.reading)
        for point in found.points:
            if point.state == "error":
                doubts.setdefault("a file could not be judged", point.message)
        last = next((p for p in reversed(found.points) if p.change is not None), found.points[-1])
        if self.pictured and found.action != "none":
            evidence = last_evidence(model, history, found, **self.reading)
            entry = replace(entry, trend=found, evidence=evidence)
        return replace(
            entry,
            action=found.action,
            message=found.summary(model.sensors),
            change=last.change,
            zone=last.zone,
            findings=last.findings,
            history=[point.change for point in found.points[-N_SHOWN:]],
        )

    def _diagnose(
        self,
        entry: RouteEntry,
        history: list[Snapshot],
        model: Model,
        machine: Machine | None,
        doubts: Doubts,
    ) -> RouteEntry:
        """What a trend leaves out: the classifier's word, and geometry that the model lacks."""
        for last in (snapshot for snapshot in reversed(history) if snapshot.needs_reading):
            options = {"machine": machine, "with_evidence": self.pictured, **self.reading}
            (verdict,) = stream_verdicts(model, [last.path], rows=[last.row], **options)
            if verdict.status != "error":
                break
            doubts.setdefault("a file could not be judged", verdict.message)
        else:
            doubts.setdefault("no recording could be judged", "")
            return entry
        entry = replace(entry, findings=entry.findings or verdict.findings, zone=verdict.zone)
        if not entry.message or rank(verdict.action) < rank(entry.action):
            message = f"{verdict.advice} {verdict.message}".strip()
            evidence = None if verdict.action == "none" else verdict.evidence
            entry = replace(entry, action=verdict.action, message=message, evidence=evidence)
        if model.estimator is None or verdict.verdict is None:
            return entry
        return replace(entry, message=f"{entry.message} The classifier says {verdict.verdict}.")

    def _inspect(
        self, entry: RouteEntry, history: list[Snapshot], machine: Machine | None, doubts: Doubts
    ) -> RouteEntry:
        """The last recording that can be read decides; the others give the velocity's course."""
        found, velocities = None, list[float | None]()
        for snapshot in history:
            if snapshot.problem:
                doubts.setdefault("a file could not be judged", snapshot.problem)
        for snapshot in (snapshot for snapshot in reversed(history) if snapshot.needs_reading):
            with _or_doubt(doubts, "a file could not be judged"):
                own, evidence = inspect_file(
                    snapshot.path,
                    machine,
                    pictured=self.pictured and found is None,
                    needs_speed=False,
                    with_parts=found is None,
                    **self.reading,
                )
                velocities.append(max(filter(None, own.velocity_rms_mm_s), default=None))
                if found is None:
                    found = own
                    entry = replace(entry, evidence=None if own.action == "none" else evidence)
        if found is None:
            doubts.setdefault("no recording could be judged", "")
            return entry
        return replace(
            entry,
            action=found.action,
            message=f"{found.advice} {found.summary}",
            zone=found.zone,
            findings=found.findings or [],
            history=velocities[:N_SHOWN][::-1],
        )

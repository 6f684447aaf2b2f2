"""The three situations, from recordings to verdicts, on a simulated gearbox."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import soundfile

from skgearfault._curves._evidence import gather_evidence
from skgearfault.datasets import (
    DEMO_GEARBOX,
    Fault,
    load_recording,
    make_gearbox_windows,
    simulate_life,
)
from skgearfault.datasets._windows import Progress, no_progress
from skgearfault.kinematics import Bearing, Machine, MountedBearing
from skgearfault.model_selection import Evaluation, score_predictions
from skgearfault.report import write_report
from skgearfault.signal import fault_evidence
from skgearfault.verdicts import Evidence, RouteEntry, Trend, Verdict
from skgearfault.workflows._baseline import baseline
from skgearfault.workflows._inputs import File, check_destinations
from skgearfault.workflows._inspect import Inspection, inspect
from skgearfault.workflows._route import route
from skgearfault.workflows._train import train
from skgearfault.workflows._trend import trend

MACHINE = Machine(DEMO_GEARBOX.stages, [MountedBearing("input", Bearing(9, 7.94, 39.04))])
TRAINING_HZ, TEST_HZ = (20.0, 24.0, 32.0), 28.0
N_SNAPSHOTS, N_HEALTHY, FS = 40, 12, 20_000
FIRST_DAY = np.datetime64("2026-03-01")
NOTE = "Simulated data: this shows the workflow, not the accuracy on a real gearbox."


@dataclass(frozen=True)
class Demo:
    """What `demo` found. It unpacks as ``evaluation, verdicts``.

    Attributes
    ----------
    evaluation : Evaluation
        The classifier's score at a speed that it was not trained on.
    verdicts : list of Verdict
        One for each state at that speed.
    inspection : Inspection
        Of one recording of a damaged bearing, with the geometry alone.
    trend : Trend
        Of that bearing's life, against its first snapshots.
    route : list of RouteEntry
        That machine in a plant, beside a sound one, an overdue one and one with a dead sensor.
    """

    evaluation: Evaluation
    verdicts: list[Verdict]
    inspection: Inspection
    trend: Trend
    route: list[RouteEntry]

    def __iter__(self) -> Iterator[Any]:
        return iter((self.evaluation, self.verdicts))

    def __getitem__(self, index: int) -> Any:
        return tuple(self)[index]


def demo(
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    report: File | None = None,
    progress: Progress = no_progress,
) -> Demo:
    """Diagnose a simulated gearbox by its geometry, by a baseline, and from labelled faults.

    Parameters
    ----------
    seed : int, default=0
        Fixes the simulation.
    n_jobs, report, progress
        As in `evaluate`.

    Returns
    -------
    Demo
        The results of all three, and of a small plant.

    Examples
    --------
    >>> score, verdicts = demo(report="demo.html")  # doctest: +SKIP
    """
    check_destinations(report)
    rng = np.random.default_rng(seed)
    score, verdicts = _learn_faults(rng, seed, n_jobs, report is not None, progress)
    with TemporaryDirectory() as scratch:
        conveyor = Path(scratch, "Conveyor 3")
        found, evidence, history = _follow_a_life(conveyor, rng, n_jobs, progress)
        _add_machines(conveyor)
        entries = route(scratch, rpm=60 * TEST_HZ, n_jobs=n_jobs, progress=progress)
    if report is not None:
        write_report(
            report,
            "Three ways to diagnose a simulated gearbox",
            notes=[NOTE],
            inspection=found,
            evidence=evidence,
            trend=history,
            verdicts=verdicts,
            evaluation=score,
            route=entries,
        )
    return Demo(score, verdicts, found, history, entries)


def _follow_a_life(
    folder: Path, rng: np.random.Generator, n_jobs: int | None, progress: Progress
) -> tuple[Inspection, Evidence, Trend]:
    fault, rpm = Fault("outer race", "input bearing"), 60 * TEST_HZ
    sizes: dict[str, Any] = {"n_snapshots": N_SNAPSHOTS, "fs": FS, "shaft_hz": TEST_HZ}
    healthy, whole = folder / "healthy", folder / "snapshots"
    for day, snapshot in enumerate(simulate_life(MACHINE, [fault], random_state=rng, **sizes)):
        for place in [whole, healthy][: 1 + (day < N_HEALTHY)]:
            place.mkdir(parents=True, exist_ok=True)
            soundfile.write(
                last := place / f"{FIRST_DAY + day}.wav", snapshot.vibration.T, FS, "FLOAT"
            )
    model = baseline(healthy, folder / "model.skops", machine=MACHINE, rpm=rpm, progress=progress)
    history = trend(model, whole, rpm=rpm, n_jobs=n_jobs, progress=progress)
    points = {point.file: replace(point, file=Path(point.file).name) for point in history.points}
    onset = history.onset and points[history.onset.file]
    block = load_recording(last, rpm=rpm).prepare()
    parts = fault_evidence(block.vibration, FS, TEST_HZ, MACHINE)
    return (
        replace(inspect(last, rpm=rpm, machine=MACHINE), file=last.name),
        gather_evidence(block, MACHINE, parts),
        replace(history, points=list(points.values()), onset=onset),
    )


def _add_machines(conveyor: Path) -> None:
    """Machines beside the conveyor, made of snapshots from before its damage."""
    sound = sorted((conveyor / "snapshots").iterdir())[N_HEALTHY : N_HEALTHY + 5]
    last_day = FIRST_DAY + N_SNAPSHOTS - 1
    for name, days_late in {"Fan 1": 0, "Mixer 2": 21, "Pump 4": 0}.items():
        shutil.copytree(conveyor / "healthy", conveyor.with_name(name) / "healthy")
        for age, source in enumerate(reversed(sound)):
            shutil.copy(source, conveyor.with_name(name) / f"{last_day - days_late - age}.wav")
    soundfile.write(conveyor.with_name("Pump 4") / f"{last_day}.wav", np.zeros(FS), FS)


def _learn_faults(
    rng: np.random.Generator, seed: int, n_jobs: int | None, pictured: bool, progress: Progress
) -> tuple[Evaluation, list[Verdict]]:
    """Train at three speeds, and test at a fourth."""
    options: dict[str, Any] = {"with_speed": True, "calibrated": True, "random_state": rng}
    known = make_gearbox_windows(MACHINE, speeds_hz=TRAINING_HZ, **options)
    new = make_gearbox_windows(MACHINE, speeds_hz=[TEST_HZ], n_recordings=1, **options)
    model = train(known, machine=MACHINE, seed=seed, n_jobs=n_jobs, progress=progress)
    speeds = ", ".join(f"{hertz:g}" for hertz in TRAINING_HZ)
    split = f"simulated; trained at {speeds} Hz, tested on new recordings at {TEST_HZ:g} Hz"
    score = score_predictions(new.y, model.estimator.predict(new.X), new.groups, split, [NOTE])
    return score, [
        model.judge(f"simulated {label}", [new.X[new.y == label]], with_evidence=pictured)
        for label in dict.fromkeys(new.y)
    ]

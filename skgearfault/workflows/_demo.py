"""The whole path, from recordings to verdicts, on a simulated gearbox."""

from os import PathLike

import numpy as np

from skgearfault.datasets._presets import DEMO_GEARBOX, make_gearbox_windows
from skgearfault.datasets._windows import Progress, no_progress
from skgearfault.diagnosis import Evaluation, Verdict, score_predictions
from skgearfault.report import check_report_path, write_report
from skgearfault.workflows._train import train

TRAINING_HZ, TEST_HZ = (20.0, 24.0, 32.0), 28.0


def demo(
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    report: str | PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> tuple[Evaluation, list[Verdict]]:
    """Simulate a gearbox in six states, train at three speeds and test at a fourth.

    Returns the score at the new speed, and a verdict for each recording there.
    """
    if report is not None:
        check_report_path(report)
    rng = np.random.default_rng(seed)
    known = make_gearbox_windows(speeds_hz=TRAINING_HZ, with_speed=True, random_state=rng)
    new = make_gearbox_windows(
        speeds_hz=[TEST_HZ], n_recordings=1, n_windows=12, with_speed=True, random_state=rng
    )
    model = train(known, gearbox=DEMO_GEARBOX, seed=seed, n_jobs=n_jobs, progress=progress)
    speeds = ", ".join(f"{hertz:g}" for hertz in TRAINING_HZ)
    split = f"simulated; trained at {speeds} Hz, tested on new recordings at {TEST_HZ:g} Hz"
    note = "Simulated data: this shows the workflow, not the accuracy on a real gearbox."
    score = score_predictions(new.y, model.estimator.predict(new.X), new.groups, split, [note])
    verdicts = [
        model.judge(f"simulated {label}", [new.X[new.y == label]], with_evidence=report is not None)
        for label in dict.fromkeys(new.y)
    ]
    if report is not None:
        write_report(
            report, "Diagnosis of a simulated gearbox", verdicts=verdicts, evaluation=score
        )
    return score, verdicts

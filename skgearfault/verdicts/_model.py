"""What is known of a machine, and the path of a new recording from its blocks to a verdict."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from skgearfault._curves._drivers import strongest_bands
from skgearfault._curves._evidence import Curves, Evidence, gather_evidence
from skgearfault._curves._selection import CurveSelection
from skgearfault._limits import MAX_WINDOW
from skgearfault._validation import check_count, check_positive, naming
from skgearfault.datasets import Block, WindowSet, Wiring
from skgearfault.datasets._sensors import sensor_names
from skgearfault.diagnosis import GearFaultClassifier, sharing_evidence
from skgearfault.io._recording import list_channels
from skgearfault.kinematics import Machine
from skgearfault.model_selection import Evaluation, takes_speed_channel
from skgearfault.verdicts._checks import BlockResults, Checks, Results
from skgearfault.verdicts._class_check import ClassCheck
from skgearfault.verdicts._decision import decide
from skgearfault.verdicts._learning import learn_facts
from skgearfault.verdicts._sensor_check import window_status
from skgearfault.verdicts._verdict import Verdict

if TYPE_CHECKING:
    from skgearfault.verdicts._baseline import Baseline

NO_SPEED = "No speed was given (--rpm), so it was judged without one."
N_EXPLAINED = 4  # windows of a block whose bands a report names


@dataclass(frozen=True)
class Model:
    """What `train` and `baseline` make, and a model file holds.

    Attributes
    ----------
    method : str
        The method's name, or "baseline".
    estimator : estimator or None
        The fitted classifier; None if only healthy recordings were learned.
    general : GearFaultClassifier or None
        One that needs no speed. It judges familiarity where ``estimator`` has no measure of it.
    fs : float
        The sampling rate, in hertz.
    window : int
        Samples in a window.
    wiring : Wiring
        How the training files were read.
    held_out : Evaluation or None
        The classifier's score on recordings it was not trained on.
    healthy : str or None
        The label of the healthy state.
    gear_orders : dict of str to float
        The lines to mark in reports, in orders.
    never_hiss : list of bool
        For each channel, whether no training window was white noise. If so, such a window
        means a dead sensor.
    machine : Machine or None
        The geometry, with its sensors in the order of ``wiring``.
    baseline : Baseline or None
        What is normal for the healthy machine.
    normal : list of (float or None, dict)
        The healthy spectra of each sensor at a few speeds, each with its rpm.
    rpm_range : (float, float) or None
        The lowest and highest speed in training.
    class_evidence : dict of str to ndarray of shape (2, n_defects)
        The least and greatest evidence of each of the machine's defects, over the training
        recordings of each class.
    """

    method: str
    estimator: Any
    general: GearFaultClassifier | None
    fs: float
    window: int
    wiring: Wiring
    held_out: Evaluation | None
    healthy: str | None = None
    gear_orders: dict[str, float] = field(default_factory=dict, repr=False)
    never_hiss: list[bool] = field(default_factory=list)
    machine: Machine | None = None
    baseline: "Baseline | None" = None
    normal: list[tuple[float | None, Curves]] = field(default_factory=list, repr=False)
    rpm_range: tuple[float, float] | None = None
    class_evidence: dict[str, np.ndarray] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        check_positive(self.fs, "fs")
        check_count(self.window, "window", 2, MAX_WINDOW)
        if self.estimator is None and self.baseline is None:
            raise ValueError("A model needs a classifier or a baseline, and this has neither.")

    @classmethod
    def from_fitted(
        cls,
        data: WindowSet,
        estimator: Any = None,
        *,
        method: str = "baseline",
        general: GearFaultClassifier | None = None,
        held_out: Evaluation | None = None,
        healthy: str | None = None,
        machine: Machine | None = None,
        baseline: "Baseline | None" = None,
    ) -> Self:
        """Join a fitted classifier and baseline, and learn what else a verdict needs.

        Parameters
        ----------
        data : WindowSet
            What they were fitted on. Without an ``estimator``, all of it is healthy.
        estimator, method, general, held_out, healthy, machine, baseline
            The attributes of those names.

        Returns
        -------
        Model
            Ready to `judge`.
        """
        rows = np.full(len(data.y), True) if estimator is None else data.y == healthy
        return cls(
            method,
            estimator,
            general,
            held_out=held_out,
            healthy="healthy" if estimator is None else healthy,
            machine=machine,
            baseline=baseline,
            **learn_facts(data, rows, machine, by_class=estimator is not None),
        )

    @property
    def classes(self) -> list[str]:
        """The labels that the classifier can give."""
        return [] if self.estimator is None else list(map(str, self.estimator.classes_))

    @property
    def sensors(self) -> list[str]:
        """The name of each vibration channel."""
        return sensor_names(self.wiring.channels, self.machine)

    @property
    def uses_speed(self) -> bool:
        """Whether a known shaft speed improves the verdict."""
        watched = self.baseline is not None and self.baseline.rpm_range is not None
        return watched or self.machine is not None or takes_speed_channel(self.estimator)

    def sensor_status(self, x: np.ndarray, channel: int) -> str:
        """The state of one sensor in one window.

        Parameters
        ----------
        x : ndarray of shape (n_times,)
            The samples as recorded.
        channel : int
            Which of the model's vibration channels they are from.

        Returns
        -------
        str
            "ok", "no_signal" or "clipped".
        """
        return window_status(x, channel, self.never_hiss)

    def assess(self, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The classifier's word on each window.

        Parameters
        ----------
        windows : ndarray of shape (n_windows, n_channels, n_times)
            With or without a last channel of speed.

        Returns
        -------
        probabilities : ndarray of shape (n_windows, n_classes)
            Zeros and ones, if the classifier gives no probabilities.
        familiar : ndarray of shape (n_windows,)
            Whether the window is like those of training.
        """
        result = self._classifier.run(windows)
        return result.probabilities, result.familiar & (result.unlikeness <= 1)

    def judge(
        self, name: str, blocks: Iterable[Block | np.ndarray], *, with_evidence: bool = False
    ) -> Verdict:
        """Run every check on one recording, and apply the rules to what they find.

        Parameters
        ----------
        name : str
            What to call the recording.
        blocks : iterable of Block or of ndarray
            Its consecutive parts: from `open_recording`, or windows shaped as in `assess`.
        with_evidence : bool, default=False
            Keep the curves that a report draws.

        Returns
        -------
        Verdict
            Its status is "ok" only if no check contradicts it.
        """
        classifier = None if self.estimator is None else self._classifier
        checks = Checks(
            self.window, self.never_hiss, classifier, self.machine, self.baseline, self.healthy
        )
        checked, curves = [], CurveSelection()
        for block in _as_blocks(blocks, len(self.wiring.channels), self.fs):
            with naming(name), sharing_evidence():
                found, parts = checks.run(block)
                checked.append(found)
                if with_evidence:
                    curves.add(self._draw(block, found, parts), parts)
        results = checks.join(checked)
        verdict = decide(
            name,
            results,
            healthy=self.healthy,
            sensor_names=self.sensors,
            trained_rpm=None if classifier is None else self.rpm_range,
            class_evidence=self.class_evidence,
            machine=self.machine,
        )
        notes = [note for block in checked for note in block.notes]
        if self.uses_speed and any(block.rpm is None for block in checked):
            notes.append(NO_SPEED)
        time = checked[0].conditions.get("time")
        return replace(
            verdict,
            message=" ".join([verdict.message, *dict.fromkeys(notes)]).strip(),
            time=None if time is None else str(time),
            evidence=self._beside_healthy(curves, results) if with_evidence else None,
        )

    @property
    def _classifier(self) -> ClassCheck:
        return ClassCheck(self.estimator, self.general, len(self.wiring.channels))

    def _draw(self, block: Block, found: BlockResults, parts: Any) -> Evidence:
        """The curves of one block, with the bands that drove the default classifier."""
        evidence = gather_evidence(block, self.machine, parts, window=self.window)
        if self.method != "default" or found.classes is None or not found.classes.familiar.any():
            return evidence
        windows = block.windows(self.window)[np.flatnonzero(found.sensors.usable)[:N_EXPLAINED]]
        return replace(evidence, drivers=strongest_bands(*self._classifier.route(windows)))

    def _beside_healthy(self, curves: CurveSelection, results: Results) -> Evidence:
        evidence, changes = curves.join(results.findings), results.window_changes
        reference, label = self._healthy_curves(evidence.rpm or 0, results.sensors.levels)
        lines = evidence.lines
        if evidence.rpm and self.gear_orders:
            lines = {name: order * evidence.rpm / 60 for name, order in self.gear_orders.items()}
        return replace(
            evidence,
            reference=reference,
            reference_label=label,
            lines=lines,
            sensors=self.sensors,
            change=None if changes is None else np.array([results.times, changes]),
        )

    def _healthy_curves(self, rpm: float, levels: np.ndarray) -> tuple[Curves, str | None]:
        """The spectra to draw beside a recording of this speed and these levels, and their name."""
        if not self.normal:
            return {}, self.healthy
        nearest, curves = min(self.normal, key=lambda entry: abs((entry[0] or 0) - rpm))
        return curves, f"{self.healthy} at {nearest:.0f} rpm" if nearest else self.healthy


def _as_blocks(parts: Iterable[Block | np.ndarray], n_sensors: int, fs: float) -> Iterator[Block]:
    """Arrays of windows, with or without a last channel of speed, become as if read from a file."""
    channels, units, start_s = tuple(list_channels([""] * n_sensors)), ("",) * n_sensors, 0.0
    for part in parts:
        if isinstance(part, Block):
            yield part
            continue
        samples = np.hstack(list(part))
        vibration = samples[:n_sensors]
        speed = samples[-1] if len(samples) > n_sensors else None
        yield Block(vibration, fs, speed, vibration, fs, channels, units, start_s, {}, ())
        start_s += samples.shape[1] / fs

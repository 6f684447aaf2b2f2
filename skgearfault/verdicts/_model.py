"""A machine's witnesses, with everything needed to put a new recording before them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from skgearfault._limits import MAX_WINDOW
from skgearfault._validation import check_count, check_positive, naming
from skgearfault.datasets import Block, WindowSet, Wiring
from skgearfault.diagnosis import GearFaultClassifier, sharing_evidence
from skgearfault.exceptions import SpeedError
from skgearfault.kinematics import Machine
from skgearfault.model_selection import Evaluation, takes_speed_channel
from skgearfault.signal import sensor_status
from skgearfault.signal._sensor import is_hiss
from skgearfault.verdicts._evidence import Curves, sensor_names
from skgearfault.verdicts._hearing import as_block, hear
from skgearfault.verdicts._learning import learn_facts
from skgearfault.verdicts._verdict import Verdict
from skgearfault.verdicts._weighing import weigh

if TYPE_CHECKING:
    from skgearfault.verdicts._baseline import Baseline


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
    reference : dict
        In a model from format 1, the healthy spectra over their RMS, pooled over the sensors, by
        unit: "Hz" and "orders".
    gear_orders : dict of str to float
        The lines to mark in reports, in orders.
    never_hiss : list of bool
        For each channel, whether no training window was white noise. If so, such a window
        means a dead sensor.
    machine : Machine or None
        The geometry.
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
    reference: dict[str, Curves] = field(default_factory=dict, repr=False)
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
        """Join fitted witnesses, and learn from their data what else a verdict needs.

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
        status = sensor_status(x)
        hiss = status == "ok" and any(self.never_hiss[channel : channel + 1]) and is_hiss(x)
        return "no_signal" if hiss else status

    def route(self, windows: np.ndarray) -> tuple[GearFaultClassifier, np.ndarray]:
        """The classifier that judges familiarity, and these windows as it takes them.

        Parameters
        ----------
        windows : ndarray of shape (n_windows, n_channels, n_times)
            With or without a last channel of speed.

        Returns
        -------
        classifier : GearFaultClassifier
        X : ndarray of shape (n_windows, n_channels, n_times)
        """
        own, vibration = self.estimator, windows[:, : len(self.wiring.channels)]
        if not isinstance(own, GearFaultClassifier):
            assert self.general is not None
            return self.general, vibration
        if own.speed_channel is None:
            return own, vibration
        if windows.shape != vibration.shape:
            return own, windows
        return (
            (own, own.with_speed(vibration)) if self.general is None else (self.general, vibration)
        )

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
        probabilities, strangeness = self._consult(windows)
        return probabilities, strangeness <= 1

    def _consult(self, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities, and strangeness: 0 for a typical window, and 1 at the threshold."""
        classifier, X = self.route(windows)
        probabilities, familiarity = classifier.assess(X)
        if not isinstance(own := self.estimator, GearFaultClassifier):
            if takes_speed_channel(own):
                if windows.shape == X.shape:
                    raise SpeedError("The model's classifier needs a speed. Give --rpm or --tacho.")
                X = windows
            if hasattr(own, "predict_proba"):
                probabilities = own.predict_proba(X)
            else:
                probabilities = (own.predict(X)[:, np.newaxis] == own.classes_).astype(float)
        return probabilities, familiarity / classifier.threshold_

    def judge(
        self, name: str, blocks: Iterable[Block | np.ndarray], *, with_evidence: bool = False
    ) -> Verdict:
        """Hear every witness on one recording, and weigh what they say.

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
            Its status is "ok" only if no witness contradicts it.
        """
        hearings, start_s = [], 0.0
        for part in blocks:
            if isinstance(part, np.ndarray):
                part = as_block(part, len(self.wiring.channels), self.fs, start_s)
                start_s += part.vibration.shape[1] / self.fs
            with naming(name), sharing_evidence():
                hearings.append(hear(self, part, with_evidence))
        return weigh(self, name, hearings)

"""The classifier's check: which trained state a recording is, if any."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from skgearfault.diagnosis import GearFaultClassifier
from skgearfault.exceptions import SpeedError
from skgearfault.model_selection import takes_speed_channel

N_DOUBTED = 8  # windows of a block that are searched for why they are unfamiliar


@dataclass(frozen=True)
class ClassResult:
    """The classifier's word on each usable window."""

    classes: list[str]
    probabilities: np.ndarray  # (n_windows, n_classes)
    strangeness: np.ndarray  # 0 for a typical window; past 1, it is unfamiliar
    unlikeness: np.ndarray  # the same, to the named class: past 1, an untrained one may be as near
    calibrated: bool  # whether the probabilities were set on held-out recordings
    doubts: list[str] = field(default_factory=list)  # as `GearFaultClassifier.doubts` gives them

    @classmethod
    def join(cls, blocks: Sequence[Self]) -> Self:
        return cls(
            blocks[0].classes,
            np.concatenate([block.probabilities for block in blocks]),
            np.concatenate([block.strangeness for block in blocks]),
            np.concatenate([block.unlikeness for block in blocks]),
            blocks[0].calibrated,
            [doubt for block in blocks for doubt in block.doubts],
        )

    @cached_property
    def familiar(self) -> np.ndarray:
        return self.strangeness <= 1

    @cached_property
    def mostly_familiar(self) -> bool:
        return bool(self.familiar.mean() >= 0.5)

    @cached_property
    def ranking(self) -> list[tuple[str, float]]:
        """Each class with its mean probability, the likeliest first."""
        mean = self.probabilities.mean(axis=0, dtype=float)
        return [(self.classes[k], float(mean[k])) for k in np.argsort(-mean, kind="stable")]

    @property
    def label(self) -> str | None:
        """The best class, if most windows are familiar and it is likelier than not."""
        best, probability = self.ranking[0]
        return best if self.mostly_familiar and probability >= 0.5 else None

    @property
    def agreement(self) -> float:
        """The share of windows that name the best class."""
        best = self.classes.index(self.ranking[0][0])
        return float(np.mean(self.probabilities.argmax(axis=1) == best))


@dataclass(frozen=True)
class ClassCheck:
    """Any classifier, with a ``general`` one that tells familiarity where it cannot."""

    estimator: Any
    general: GearFaultClassifier | None
    n_sensors: int

    def run(self, windows: np.ndarray) -> ClassResult:
        """Score windows, with or without a last channel of speed."""
        judge_of_familiarity, X = self.route(windows)
        probabilities, tests = judge_of_familiarity.assess(X, by_test=True)
        strangeness, unlikeness = tests.T / judge_of_familiarity.threshold_
        calibrated = isinstance(self.estimator, GearFaultClassifier)
        return ClassResult(
            classes=[str(label) for label in self.estimator.classes_],
            probabilities=probabilities if calibrated else self._foreign_probabilities(windows),
            strangeness=strangeness,
            unlikeness=unlikeness,
            calibrated=calibrated,
        )

    def route(self, windows: np.ndarray) -> tuple[GearFaultClassifier, np.ndarray]:
        """The classifier that judges familiarity, and these windows as it takes them."""
        own, vibration = self.estimator, windows[:, : self.n_sensors]
        if isinstance(own, GearFaultClassifier):
            if own.speed_channel is None:
                return own, vibration
            if windows.shape[1] > self.n_sensors:
                return own, windows
            if self.general is None:
                return own, own.with_speed(vibration)
        assert self.general is not None
        return self.general, vibration

    def doubts(self, windows: np.ndarray) -> list[str]:
        """Why the first few of these windows differ from training."""
        classifier, X = self.route(windows[:N_DOUBTED])
        return classifier.doubts(X).tolist()

    def _foreign_probabilities(self, windows: np.ndarray) -> np.ndarray:
        """Zeros and ones, if the classifier gives no probabilities."""
        if not takes_speed_channel(self.estimator):
            windows = windows[:, : self.n_sensors]
        elif windows.shape[1] == self.n_sensors:
            raise SpeedError("The model's classifier needs a speed. Give --rpm or --tacho.")
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(windows)
        named = self.estimator.predict(windows)[:, np.newaxis] == self.estimator.classes_
        return named.astype(float)

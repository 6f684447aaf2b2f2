"""Held-out scores of any classifier, as plain data."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from skgearfault.datasets import WindowSet
from skgearfault.datasets._windows import Progress, no_progress


@dataclass(frozen=True)
class Evaluation:
    """Scores from 0 to 1, and the split that gave them.

    Attributes
    ----------
    balanced_accuracy : float
        Mean recall of the classes, over windows.
    recording_accuracy : float
        Share of recordings whose windows mostly name their class.
    recording_interval : (float, float)
        Wilson's 95% interval for that share. Windows of one recording are not independent,
        so recordings are what it counts.
    split : str
    confusion : list of list of int
        Windows by true class (rows) and predicted class, in the order of ``classes``.
    per_class : list of dict
        ``label``, ``recall``, ``precision``, ``windows`` and ``recordings``.
    """

    balanced_accuracy: float
    recording_accuracy: float
    recording_interval: tuple[float, float]
    split: str
    n_windows: int
    n_recordings: int
    classes: list[str]
    confusion: list[list[int]]
    per_class: list[dict[str, Any]]
    notes: list[str] = field(default_factory=list)

    def summary(self) -> str:
        """The scores in one sentence."""
        low, high = self.recording_interval
        return (
            f"Balanced accuracy {self.balanced_accuracy:.1%} over {self.n_windows} windows; "
            f"{self.recording_accuracy:.1%} of {self.n_recordings} recordings right "
            f"(95% interval {low:.0%} to {high:.0%})."
        )


def fit_with_groups(estimator: Any, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None) -> Any:
    """Fit a classifier or a recipe, telling it each window's recording if it can use that."""
    if "search" in getattr(estimator, "named_steps", {}):
        routed = get_config()["enable_metadata_routing"]
        return estimator.fit(X, y, **{"groups" if routed else "search__groups": groups})
    return estimator.fit(
        X, y, **({"groups": groups} if has_fit_parameter(estimator, "groups") else {})
    )


def cross_evaluate(
    estimator: Any, data: WindowSet, cv: Any, *, progress: Progress = no_progress
) -> Evaluation:
    """Fit a fresh copy of ``estimator`` in each fold, and score the pooled predictions.

    ``cv`` is a `RecordingKFold` or a `ConditionSplit`. The estimator gets the speed channel only
    if it has a ``speed_channel``.
    """
    X = data.input_for(estimator)
    tested, predicted, unseen = [], [], set()
    for train, test in progress(list(cv.split(X, data.y, data.groups)), "Testing"):
        model = fit_with_groups(clone(estimator), X[train], data.y[train], data.groups[train])
        tested.append(test)
        predicted.append(model.predict(X[test]))
        unseen |= set(data.y[test]) - set(data.y[train])
    notes = [
        f"A fold tests {label} without training on it, and must fail." for label in sorted(unseen)
    ]
    rows, split = np.concatenate(tested), cv.describe(X, data.y, data.groups)
    return score_predictions(
        data.y[rows], np.concatenate(predicted), data.groups[rows], split, data.notes + notes
    )


def score_predictions(
    y: np.ndarray,
    predicted: np.ndarray,
    groups: np.ndarray,
    split: str,
    notes: list[str] | None = None,
) -> Evaluation:
    """Window and recording scores of predictions made under ``split``."""
    classes, codes = np.unique([y, predicted], return_inverse=True)
    truth, guess = codes.reshape(2, -1)
    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, (truth, guess), 1)
    votes = pd.crosstab([groups, truth], guess)
    labels = votes.index.get_level_values(1)
    share, n, z = float(np.mean(votes.idxmax(axis=1) == labels)), len(votes), 1.96
    middle = (share + z**2 / (2 * n)) / (1 + z**2 / n)
    reach = z * (share * (1 - share) / n + z**2 / (4 * n**2)) ** 0.5 / (1 + z**2 / n)
    per_class = [
        {
            "label": str(label),
            "recall": float(confusion[k, k] / confusion[k].sum()),
            "precision": float(confusion[k, k] / max(1, confusion[:, k].sum())),
            "windows": int(confusion[k].sum()),
            "recordings": int(np.sum(labels == k)),
        }
        for k, label in enumerate(classes)
        if confusion[k].any()
    ]
    return Evaluation(
        balanced_accuracy=float(np.mean([row["recall"] for row in per_class])),  # type: ignore[arg-type]
        recording_accuracy=share,
        recording_interval=(max(0.0, middle - reach), min(1.0, middle + reach)),
        split=split,
        n_windows=len(truth),
        n_recordings=n,
        classes=list(map(str, classes)),
        confusion=confusion.tolist(),
        per_class=per_class,
        notes=notes or [],
    )

"""Among recordings that should all be healthy, those that are unlike the others."""

from collections.abc import Sequence

import numpy as np
from sklearn.base import clone

from skgearfault.datasets import WindowSet
from skgearfault.diagnosis import HealthMonitor
from skgearfault.verdicts._conditions import find_outside, note_conditions

OUTLYING = 1.5  # one healthy recording in fifty may pass 1
N_FOLDS, N_WINDOWS = 4, 3


def find_outliers(
    monitor: HealthMonitor,
    data: WindowSet,
    recordings: dict[str, np.ndarray],
    columns: Sequence[str],
) -> dict[str, float]:
    """The change of each recording that others, which cover its conditions, find far off."""
    if len(recordings) < 3:
        return {}
    samples = [rows[:: -(-len(rows) // N_WINDOWS)] for rows in recordings.values()]
    known = data.speed_channel is not None
    rpms = [60 * float(data.X[rows, -1].mean()) for rows in samples] if known else []
    names, odd = list(recordings), {}
    folds = np.arange(len(samples)) % N_FOLDS
    for fold in np.unique(folds):
        others = np.flatnonzero(folds != fold)
        rows = np.concatenate([samples[k] for k in others])
        fitted = clone(monitor).fit(data.X[rows], groups=data.groups[rows])
        seen = note_conditions({column: [] for column in columns}, data.conditions.iloc[rows])
        for k in np.flatnonzero(folds == fold):
            change = -float(np.median(fitted.score_samples(data.X[samples[k]])))
            if change > OUTLYING and not find_outside(
                [rpms[other] for other in others if known],
                seen,
                rpms[k] if known else None,
                data.conditions.iloc[samples[k][0]].to_dict(),
            ):
                odd[names[k]] = change
    return odd

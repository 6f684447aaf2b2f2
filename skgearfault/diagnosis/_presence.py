"""Evidence of faults as a view for the classifier."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import sha256
from typing import Any

import numpy as np

from skgearfault._blocks import spread_evenly

PLAINLY = 2.0  # times the strength that accuses a part, or that is usual
PROBED_WINDOWS = 4
HALF_PRESENT = 0.5  # of the strength that accuses a part; one window shows less than a recording

_shared: ContextVar[dict[Any, Any] | None] = ContextVar("evidence", default=None)


@contextmanager
def sharing_evidence() -> Iterator[None]:
    """Within this context, classifiers with a ``machine`` examine each window only once.

    The evidence in a window depends on nothing that is fitted, so folds can share it without
    leakage. It is most of the cost of such a classifier. Other threads and processes do not share.

    Yields
    ------
    None

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> from skgearfault import GearFaultClassifier
    >>> from skgearfault.datasets import DEMO_GEARBOX, make_gearbox_windows
    >>> data = make_gearbox_windows(speeds_hz=[25], n_windows=1, with_speed=True, random_state=0)
    >>> model = GearFaultClassifier(data.fs, speed_channel=-1, machine=DEMO_GEARBOX)
    >>> with sharing_evidence():
    ...     scores = cross_val_score(model, data.X, data.y, cv=2)
    """
    token = _shared.set({})
    try:
        yield
    finally:
        _shared.reset(token)


def presence(transformer: Any, windows: np.ndarray) -> np.ndarray:
    """Whether each kind of fault shows, from 0 to 1: a faint fault and a gross one look alike."""
    odds = (_strengths(transformer, windows) / HALF_PRESENT) ** 4
    return (odds / (1 + odds)).astype(np.float32)[:, None]


def shows_plain_damage(transformer: Any, windows: np.ndarray, states: np.ndarray) -> bool:
    """Whether a few windows of some state show a fault plainly.

    Fainter evidence tells less than the other views do, and takes several times as long.
    """
    for state in np.unique(states):
        rows = np.flatnonzero(states == state)
        probed = windows[rows[spread_evenly(len(rows), PROBED_WINDOWS)]]
        if np.median(_strengths(transformer, probed), axis=0).max() >= PLAINLY:
            return True
    return False


def _strengths(transformer: Any, windows: np.ndarray) -> np.ndarray:
    if (shared := _shared.get()) is None:
        return np.expm1(np.asarray(transformer.transform(windows)))
    setting = transformer.fs, transformer.machine_, transformer.speed_channel, windows.shape[1:]
    known = shared.setdefault(setting, {})
    keys = [sha256(window.tobytes()).digest() for window in windows]
    if new := [row for row, key in enumerate(keys) if key not in known]:
        found = np.asarray(transformer.transform(windows[new]))
        known.update(zip([keys[row] for row in new], found, strict=True))
    return np.expm1([known[key] for key in keys])

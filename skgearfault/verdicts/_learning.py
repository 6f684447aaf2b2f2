"""What a model learns of its recordings besides its classifier and baseline."""

from typing import Any

import numpy as np
import pandas as pd

from skgearfault._blocks import spread_evenly
from skgearfault._curves._evidence import LONGEST_S, Curves, spectra
from skgearfault.datasets import WindowSet, Wiring
from skgearfault.datasets._sensors import sensor_scales
from skgearfault.datasets._windows import recorded_samples
from skgearfault.io._recording import list_channels
from skgearfault.kinematics import Machine
from skgearfault.signal._sensor import is_hiss
from skgearfault.verdicts._defect_baseline import examine

MAX_SPEEDS, MAX_WINDOWS = 8, 16  # of the healthy spectra
MAX_RECORDINGS = 8  # of a class, searched for damaged parts


def learn_facts(
    data: WindowSet, healthy: np.ndarray, machine: Machine | None, by_class: bool
) -> dict[str, Any]:
    """Attributes of a `Model`. ``healthy`` marks the windows of the sound machine."""
    vibration = data.vibration
    rpm = None if data.speed_channel is None else 60 * data.X[:, -1].mean(axis=1, dtype=float)
    searched = by_class and rpm is not None
    return {
        "fs": data.fs,
        "window": data.X.shape[-1],
        "wiring": data.wiring or Wiring(list_channels([""] * vibration.shape[1])),
        "never_hiss": [not any(map(is_hiss, x)) for x in vibration.swapaxes(0, 1)],
        "gear_orders": machine.orders if machine else {},
        "normal": _healthy_spectra(data, np.flatnonzero(healthy), rpm, machine),
        "rpm_range": None if rpm is None else (float(rpm.min()), float(rpm.max())),
        "class_evidence": _class_evidence(data, machine) if machine and searched else {},
    }


def _spread(items: Any, most: int) -> list[Any]:
    return [items[k] for k in spread_evenly(len(items), most)]


def _healthy_spectra(
    data: WindowSet, rows: np.ndarray, rpm: np.ndarray | None, machine: Machine | None
) -> list[tuple[float | None, Curves]]:
    """Lines move with speed, so each few percent of speed has spectra of its own."""
    steps = np.zeros(len(rows)) if rpm is None else np.round(np.log(rpm[rows]) / 0.04)
    scales, found = sensor_scales(machine, data.vibration.shape[1])[:, None], []
    for step in _spread(np.unique(steps), MAX_SPEEDS):
        own = _spread(rows[steps == step], MAX_WINDOWS)
        curves = spectra(data.vibration[own] * scales, data.fs, data.X.shape[-1])
        found.append((None if rpm is None else float(rpm[own].mean()), curves))
    return found


def _class_evidence(data: WindowSet, machine: Machine) -> dict[str, np.ndarray]:
    """The least and greatest strength of each defect, over the recordings of each class."""
    found = {}
    for label, rows in pd.Series(np.arange(len(data.y))).groupby(data.y):
        recordings = [own.to_numpy() for _, own in rows.groupby(data.groups[rows])]
        strengths = [
            examine(recorded_samples(data, own, LONGEST_S), data.fs, machine).strength
            for own in _spread(recordings, MAX_RECORDINGS)
        ]
        found[str(label)] = np.array([np.min(strengths, axis=0), np.max(strengths, axis=0)])
    return found

"""What each witness makes of one block of a recording."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from skgearfault import signal
from skgearfault.datasets import Block
from skgearfault.io._recording import list_channels
from skgearfault.signal._sensor import is_hum
from skgearfault.verdicts._evidence import Evidence, gather_evidence, strongest_bands

if TYPE_CHECKING:
    from skgearfault.verdicts._model import Model

N_DOUBTED = 8
HUM_S = 4.0  # of a block; a window may be too short to tell hum by


@dataclass(frozen=True)
class Hearing:
    """Small results of one block, so that a long recording is never held whole.

    ``faults`` has a (status, channel) pair for each window that is dead or clipped. ``times``,
    ``probabilities`` and ``strangeness`` (past 1, unfamiliar) are of the other windows, and
    ``levels`` of all.
    """

    times: np.ndarray
    probabilities: np.ndarray
    strangeness: np.ndarray
    faults: list[tuple[str, str]]
    levels: np.ndarray
    doubts: list[str]  # why some of the unfamiliar windows are so
    rpm: float | None
    measured: Any  # by the baseline
    parts: Any  # the evidence of each defect of the machine
    conditions: dict[str, Any]
    notes: tuple[str, ...]
    evidence: Evidence | None


def as_block(windows: np.ndarray, n_channels: int, fs: float, start_s: float = 0.0) -> Block:
    """Consecutive windows, with or without a last channel of speed, as if read from a file."""
    samples = np.hstack(list(windows))
    x, speed = samples[:n_channels], samples[-1] if len(samples) > n_channels else None
    channels = tuple(list_channels([""] * n_channels))
    return Block(x, fs, speed, x, fs, channels, ("",) * n_channels, start_s, {}, ())


def hear(model: "Model", block: Block, with_evidence: bool) -> Hearing:
    """Put one block before each witness that the model has."""
    windows, n_channels = block.windows(model.window), len(block.vibration)
    # Sensors are checked as recorded, before any filter can round off a clipped peak.
    states = np.array(
        [
            [model.sensor_status(x, k) for k, x in enumerate(window)]
            for window in block.raw_windows(model.window)
        ]
    )
    humming = [is_hum(x[: int(HUM_S * block.raw_fs)], block.raw_fs) for x in block.raw]
    states = np.where(humming, "no_signal", states)
    sound, alive = (states == "ok").all(axis=1), (states != "no_signal").all(axis=1)
    worst = (states != "ok").argmax(axis=1)
    faults = [
        (str(states[k, worst[k]]), str(block.channels[worst[k]])) for k in np.flatnonzero(~sound)
    ]
    probabilities, strangeness = np.empty((0, len(model.classes))), np.empty(0)
    if sound.any() and model.estimator is not None:
        probabilities, strangeness = model._consult(windows[sound])
    familiar = strangeness <= 1
    # A clipped recording gets no verdict, but how far it has changed is still worth knowing.
    compared = windows[sound if sound.mean() > 0.75 else alive]
    measured = parts = evidence = None
    if alive.all() and model.machine is not None and block.shaft_hz is not None:
        parts = signal.fault_evidence(block.vibration, block.fs, block.shaft_hz, model.machine)
    if len(compared) and model.baseline is not None:
        same = model.machine == model.baseline.machine
        measured = model.baseline.measure(compared, parts if same else None)
    if with_evidence:
        evidence = gather_evidence(block, model.machine, parts, window=model.window)
        if familiar.any() and model.method == "default":
            evidence = replace(evidence, drivers=strongest_bands(*model.route(windows[sound][:4])))
    notes = (*block.notes, *(() if parts is None or model.baseline else parts.notes))
    if block.shaft_hz is None and (model.uses_speed or model.machine is not None):
        notes += ("No speed was given (--rpm), so it was judged without one.",)
    return Hearing(
        times=block.start_s + np.flatnonzero(sound) * model.window / block.fs,
        probabilities=probabilities,
        strangeness=strangeness,
        faults=faults,
        levels=windows[:, :n_channels].std(axis=-1, dtype=float),
        doubts=_doubts(model, windows, np.flatnonzero(sound), probabilities, familiar, measured),
        rpm=None if block.shaft_hz is None else 60 * float(block.shaft_hz.mean()),
        measured=measured,
        parts=parts,
        conditions=block.conditions,
        notes=notes,
        evidence=evidence,
    )


def _doubts(
    model: "Model",
    windows: np.ndarray,
    rows: np.ndarray,
    probabilities: np.ndarray,
    familiar: np.ndarray,
    measured: Any,
) -> list[str]:
    """The classifier's reasons, where it is at a loss or the baseline will contradict it."""
    if not len(familiar):
        return []
    if familiar.mean() < 0.5:
        rows = rows[~familiar]
    elif (
        model.classes[probabilities.mean(axis=0).argmax()] != model.healthy
        or model.baseline is None
        or not model.baseline.conclude([measured]).changed
    ):
        return []
    classifier, X = model.route(windows[rows[:N_DOUBTED]])
    return list(map(str, classifier.doubts(X)))

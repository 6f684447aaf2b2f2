"""The first check: in which windows every sensor works."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from skgearfault.datasets import Block, cut_windows
from skgearfault.signal import sensor_status, strongest_lines
from skgearfault.signal._sensor import MAINS_HZ, is_hiss, is_hum

BAD_SHARE = 0.25  # of windows; with fewer, the rest of the recording is judged
HUM_S = 4.0  # of a block; a window may be too short to tell hum by


@dataclass(frozen=True)
class SensorResult:
    """Each window's start in seconds, and each sensor's status and RMS in it."""

    channels: list[str]
    times: np.ndarray
    status: np.ndarray  # (n_windows, n_sensors) of "ok", "no_signal" or "clipped"
    levels: np.ndarray  # (n_windows, n_sensors)

    @classmethod
    def join(cls, blocks: Sequence[Self]) -> Self:
        return cls(
            blocks[0].channels,
            np.concatenate([block.times for block in blocks]),
            np.concatenate([block.status for block in blocks]),
            np.concatenate([block.levels for block in blocks]),
        )

    @cached_property
    def usable(self) -> np.ndarray:
        """Whether each window is free of any sensor's fault."""
        return np.all(self.status == "ok", axis=1)

    @cached_property
    def alive(self) -> np.ndarray:
        """Whether every sensor has a signal in each window, clipped or not."""
        return np.all(self.status != "no_signal", axis=1)

    @cached_property
    def failed(self) -> bool:
        """Whether too many windows are lost for the rest to speak for the recording."""
        return bool(np.mean(~self.usable) >= BAD_SHARE)

    @cached_property
    def faults(self) -> list[tuple[str, str]]:
        """The status and name of the first faulty channel in each window that has one."""
        faulty = self.status[~self.usable]
        first = np.argmax(faulty != "ok", axis=1)
        return [(str(row[k]), self.channels[k]) for row, k in zip(faulty, first, strict=True)]


def window_status(x: np.ndarray, sensor: int, never_hiss: Sequence[bool]) -> str:
    """White noise is a dead sensor only on a channel that never showed any in training."""
    status = sensor_status(x)
    strict = sensor < len(never_hiss) and never_hiss[sensor]
    return "no_signal" if status == "ok" and strict and is_hiss(x) else status


def has_machine_tones(x: np.ndarray, fs: float) -> bool:
    """Whether a channel's strongest line, if it has one, lies off the harmonics of the mains."""
    return any(
        np.abs(hertz - MAINS_HZ * np.rint(hertz / MAINS_HZ)).min() > fs / len(x) + 0.002 * hertz
        for hertz in strongest_lines(x, fs, 1)[0]
    )


def check_sensors(block: Block, window: int, never_hiss: Sequence[bool]) -> SensorResult:
    """Sensors are checked as recorded, before any filter can round off a clipped peak."""
    recorded = block.raw_windows(window)
    status = np.full(recorded.shape[:2], "no_signal")
    for sensor, samples in enumerate(block.raw):
        if not is_hum(samples[: int(HUM_S * block.raw_fs)], block.raw_fs):
            status[:, sensor] = [window_status(x, sensor, never_hiss) for x in recorded[:, sensor]]
    return SensorResult(
        channels=[str(channel) for channel in block.channels],
        times=block.start_s + np.arange(len(recorded)) * window / block.fs,
        status=status,
        levels=cut_windows(block.vibration, window).std(axis=-1, dtype=float),
    )

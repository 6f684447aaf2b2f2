"""Noisy copies of training windows, for the default classifier and the recipes."""

import numpy as np

NOISE_WINDOWS = 6  # the length of the stretch of noise from which one call's copies are cut


def make_noisy(
    windows: np.ndarray, snr_db: np.ndarray, speed_channel: int | None, rng: np.random.Generator
) -> np.ndarray:
    """Add white noise to the vibration channels, keeping their level. ``windows`` is used up."""
    copies = windows if windows.dtype.kind == "f" else windows.astype(float)
    noise_share = 1 / (1 + 10 ** (snr_db[:, None] / 10)).astype(copies.dtype)
    skipped: list[int] | int = [] if speed_channel is None else speed_channel
    for channel in np.delete(range(windows.shape[1]), skipped):
        x = copies[:, channel]
        size = _deviation(x) * np.sqrt(noise_share)
        x *= np.sqrt(1 - noise_share)
        # Drawing noise costs as much as describing it, so the copies cut theirs from one stretch.
        stretch = rng.standard_normal(NOISE_WINDOWS * x.shape[1], np.float32)
        cuts = np.lib.stride_tricks.sliding_window_view(stretch, x.shape[1])
        x += size * cuts[rng.integers(len(cuts), size=len(x))]
    return copies


def _deviation(x: np.ndarray) -> np.ndarray:
    """Of each row, as a column. Scaling first keeps the squares from overflowing or vanishing."""
    peak = np.maximum(x.max(axis=1), -x.min(axis=1)).clip(np.finfo(x.dtype).tiny)[:, None]
    unit = x / peak
    unit -= unit.mean(axis=1, keepdims=True)
    return peak * np.sqrt(np.vecdot(unit, unit)[:, None] / x.shape[1])

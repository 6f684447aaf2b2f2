"""A recording as it was read, and as it is made ready for analysis."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skgearfault._validation import naming
from skgearfault.datasets._windows import cut_windows
from skgearfault.datasets._wiring import Wiring, unit_factors
from skgearfault.exceptions import ChannelError, RateError, SpeedError
from skgearfault.io import Channel, Recording
from skgearfault.io._rates import same_rate
from skgearfault.signal import change_rate, sensor_status, tachometer_speed
from skgearfault.signal._sensor import limit_band
from skgearfault.signal._speed_reading import looks_like_speed


@dataclass(frozen=True)
class Block:
    """A recording, or a part of one, with its rate and speed settled.

    Parameters
    ----------
    vibration : ndarray of shape (n_channels, n_samples)
        At the wanted rate, and in the wanted units.
    fs : float
        Its rate in hertz.
    shaft_hz : ndarray of shape (n_samples,) or None
        From the tachometer, or else as stated.
    raw : ndarray of shape (n_channels, n_raw_samples)
        The same channels as recorded: a filter would round off a clipped peak.
    raw_fs : float
        Their rate in hertz.
    channels : tuple of Channel
        The name and number of each row.
    units : tuple of str
        Of ``vibration``; "" where the file states none.
    start_s : float
        Seconds from the start of the file.
    conditions : dict
        The filled cells of the file's row in the index, but for ``file`` and ``fs``.
    notes : tuple of str
        What was assumed or converted.

    Examples
    --------
    >>> x = np.zeros((1, 400))
    >>> Block(x, 100.0, None, x, 100.0, (), ("g",), 0.0, {}, ()).windows(128).shape
    (3, 1, 128)
    """

    vibration: np.ndarray
    fs: float
    shaft_hz: np.ndarray | None
    raw: np.ndarray
    raw_fs: float
    channels: tuple[Channel, ...]
    units: tuple[str, ...]
    start_s: float
    conditions: dict[str, Any]
    notes: tuple[str, ...]

    def windows(self, window: int, overlap: float = 0.0) -> np.ndarray:
        """Windows of the vibration, with shaft speed as a last channel if it is known.

        Parameters
        ----------
        window : int
            Samples in a window.
        overlap : float, default=0
            Fraction that successive windows share.

        Returns
        -------
        ndarray of shape (n_windows, n_channels [+ 1], window)
        """
        signals = self.vibration
        if self.shaft_hz is not None:
            signals = np.vstack([signals, self.shaft_hz], dtype=signals.dtype)
        return cut_windows(signals, window, overlap)

    def raw_windows(self, window: int) -> np.ndarray:
        """The samples as recorded behind each of `windows`, without overlap.

        Parameters
        ----------
        window : int
            Samples in a window, at the rate ``fs``.

        Returns
        -------
        ndarray of shape (n_windows, n_channels, n_raw_times)
        """
        n_windows = len(cut_windows(self.vibration, window))
        stride = window * self.raw.shape[1] / self.vibration.shape[1]
        starts = (stride * np.arange(n_windows)).astype(int)
        return np.stack([self.raw[:, start : start + int(stride)] for start in starts])


@dataclass(frozen=True)
class Reading:
    """A file as `load_recording` found it. Its rate may be unknown.

    Parameters
    ----------
    file : str
        Its path.
    recording : Recording
        Every channel that was read, vibration or not.
    wiring : Wiring
        For reading later files alike.
    rows : tuple of int
        The rows of ``recording.data`` that are vibration.
    tacho_row : int or None
        The row that gives the speed.
    rpm : float or None
        As given, or as the index states.
    start : int
        Samples of the file that come before these.
    conditions : dict
        As in `Block`.
    others : dict of Channel to str
        What the channels that do not look like vibration seem to hold, in words.
    notes : tuple of str
        What was assumed or left out.

    Examples
    --------
    >>> import tempfile
    >>> from skgearfault.datasets import load_recording
    >>> np.save(path := tempfile.mkdtemp() + "/a.npy", np.random.default_rng(0).normal(size=800))
    >>> reading = load_recording(path)
    >>> reading.rows, reading.recording.fs
    ((0,), None)
    """

    file: str
    recording: Recording
    wiring: Wiring
    rows: tuple[int, ...]
    tacho_row: int | None
    rpm: float | None
    start: int
    conditions: dict[str, Any]
    others: dict[Channel, str]
    notes: tuple[str, ...]

    def prepare(self, target_fs: float | None = None, *, strict_speed: bool = True) -> Block:
        """The vibration at one rate and in the wiring's units, with the speed at each sample.

        Parameters
        ----------
        target_fs : float, default=None
            The rate wanted, in hertz; by default the file's. A lower one is refused.
        strict_speed : bool, default=True
            Whether a tachometer that gives no speed is an error. If not, or if no sensor is
            sound either, the speed is None and a note says why.

        Returns
        -------
        Block
        """
        recording, rows, notes = self.recording, list(self.rows), list(self.notes)
        with naming(self.file):
            if not rows:
                raise ChannelError("No channel looks like vibration. Choose with --channels.")
            own_fs = require_rate(recording)
            fs = target_fs or own_fs
            if recording.fs_given:
                notes.append(f"The rate, {own_fs:g} Hz, is from {recording.fs_source}.")
            # The usual rows are the first ones, which need no copy.
            leading = rows == list(range(len(rows)))
            vibration = raw = recording.data[: len(rows)] if leading else recording.data[rows]
            if not same_rate(own_fs, fs):
                if own_fs < fs:
                    raise RateError(
                        f"Its rate of {own_fs:g} Hz lacks part of the band that the model learned "
                        f"at {fs:g} Hz. Record at that rate or higher, or train at this one."
                    )
                vibration = change_rate(raw, own_fs, fs)
                notes.append(f"It was converted from {own_fs:g} Hz to {fs:g} Hz.")
            if self.wiring.band_limited:
                vibration = limit_band(vibration)
            units = [recording.units[row] for row in rows]
            for k, factor in enumerate(factors := unit_factors(recording, rows, self.wiring)):
                if factor != 1:
                    notes.append(f"It was converted from {units[k]} to {self.wiring.units[k]}.")
                    units[k] = self.wiring.units[k]
            if set(factors) != {1}:
                vibration = vibration * np.array(factors, vibration.dtype)[:, np.newaxis]
            try:
                shaft_hz = self._speed(own_fs, vibration.shape[1])
            except SpeedError as error:
                if strict_speed and all(sensor_status(x, own_fs) == "ok" for x in raw):
                    raise
                shaft_hz = None
                notes.append(str(error))
        channels = tuple(recording.channels[row] for row in rows)
        start_s, said = self.start / own_fs, tuple(dict.fromkeys(notes))
        return Block(
            vibration,
            fs,
            shaft_hz,
            raw,
            own_fs,
            channels,
            (*units,),
            start_s,
            self.conditions,
            said,
        )

    def _speed(self, fs: float, n_samples: int) -> np.ndarray | None:
        if self.tacho_row is None:
            return None if self.rpm is None else np.broadcast_to(self.rpm / 60, n_samples)
        per_rev = self.wiring.pulses_per_rev
        recording, row = self.recording, self.tacho_row
        unit = f"{recording.channels[row].name} ({recording.units[row]})".removesuffix(" ()")
        speed = tachometer_speed(recording.data[row], fs, per_rev, unit=unit)
        if self.rpm is not None and not 0.8 * speed.min() < self.rpm / 60 < 1.25 * speed.max():
            raise SpeedError(
                f"The tachometer gives {60 * speed.mean():.0f} rpm, but {self.rpm:g} rpm is "
                f"stated. Is --pulses-per-rev {per_rev} right?"
            )
        if self.rpm is None and _is_mains_hum(recording.data[row], speed * per_rev, fs):
            raise SpeedError(
                f"The tachometer channel is a {per_rev * speed.mean():.0f} Hz sine, as mains hum "
                "is. Is it plugged in? If the shaft gives that sine, confirm its speed with --rpm."
            )
        if len(speed) == n_samples:
            return speed
        return speed[np.arange(n_samples) * len(speed) // n_samples]


def _is_mains_hum(x: np.ndarray, pulse_hz: np.ndarray, fs: float) -> bool:
    """Whether what was counted as pulses is mostly a sine at the frequency of the mains."""
    if np.abs(np.median(pulse_hz[::16]) / np.array([50, 60]) - 1).min() > 0.004:
        return False
    locked = np.mean((x - x.mean()) * np.exp(2j * np.pi * np.cumsum(pulse_hz) / fs))
    return bool(2 * abs(locked) ** 2 > 0.5 * x.var() > 0) and not looks_like_speed(x)


def require_rate(recording: Recording) -> float:
    """The sampling rate, which is never guessed."""
    if recording.fs is None:
        why = "".join(f" {note}" for note in recording.notes)
        raise RateError(f"Nothing states its sampling rate.{why} Give it in hertz with --fs.")
    return recording.fs

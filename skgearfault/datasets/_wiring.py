"""Which channels of a file are vibration, and in which units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from skgearfault.exceptions import ChannelError
from skgearfault.io import Channel, Recording, Selector
from skgearfault.io._recording import find_channels
from skgearfault.io._time_axis import PULSE_NAME
from skgearfault.kinematics._units import find_unit
from skgearfault.signal._speed_reading import looks_like_speed

_CLIMATE_NAME = re.compile(r"temperat|(?<![a-z])te?mp(?![a-z])|humid|温度|°[CF]|deg ?[CF]\b", re.I)
_STEP_NAME = re.compile(r"^(dt|Δt|(delta|elapsed)[ _]?t(ime)?|interval|period)(?![a-z])", re.I)


@dataclass(frozen=True)
class Wiring:
    """How the files of a data set are read, so that later files can be read alike.

    Parameters
    ----------
    channels : sequence of int, str or Channel
        The vibration channels.
    tacho : int, str or Channel, default=None
        The channel that gives the speed.
    pulses_per_rev : int, default=1
        Of that channel, in one turn of the shaft.
    fs : float, default=None
        The rate, in hertz, of files that state none.
    band_limited : bool, default=False
        Set where rates were mixed: every recording then passes the same low-pass, so that none
        shows what its rate was.
    units : sequence of str, default=()
        Of each vibration channel, "" where unknown. Later files are converted to them.
    names, places : sequence, default=()
        Each vibration channel's name in the first file, and its number there, not counting a
        tachometer. They say which of a machine's sensors it is.

    Examples
    --------
    >>> Wiring([0, 1], tacho=2, pulses_per_rev=10).selectors
    [0, 1, 2]
    """

    channels: Sequence[Selector]
    tacho: Selector | None = None
    pulses_per_rev: int = 1
    fs: float | None = None
    band_limited: bool = False
    units: Sequence[str] = ()
    names: Sequence[str] = field(default=(), compare=False)
    places: Sequence[int] = field(default=(), compare=False)

    @property
    def selectors(self) -> list[Selector]:
        """What to read: the vibration channels, then any tachometer."""
        return [*self.channels, *([] if self.tacho is None else [self.tacho])]


def without_tacho(wiring: Wiring, held: Sequence[Channel]) -> Wiring:
    """The wiring for a file that holds these channels and lacks the tachometer; else unchanged."""
    tacho = wiring.tacho
    if isinstance(tacho, Channel):
        if len(held) != tacho.out_of - 1 or (tacho.name and tacho.name in [c.name for c in held]):
            return wiring
        channels = [
            Channel(c.name, c.number - (c.number > tacho.number), len(held))
            if isinstance(c, Channel)
            else c
            for c in wiring.channels
        ]
        return replace(wiring, channels=channels, tacho=None)
    try:
        find_channels([channel.name for channel in held], wiring.selectors[len(wiring.channels) :])
    except ChannelError:
        return without_tacho(replace(wiring, tacho=Channel("", len(held), len(held) + 1)), held)
    return wiring


def other_quantity(channel: Channel, unit: str, values: np.ndarray) -> str | None:
    """What a channel holds, in words, if that is no vibration."""
    steps = np.diff(values[: 2**14])
    steps = -steps if np.mean(steps < 0) > 0.7 else steps  # a count may run down
    if _CLIMATE_NAME.search(f"{channel.name} {unit}"):
        return "a temperature or humidity"
    if _STEP_NAME.search(channel.name) and values[: 2**14].min() >= 0:
        return "the time between samples"
    if not (PULSE_NAME.search(channel.name) or unit.casefold() == "rpm"):
        if (
            len(steps) >= 8
            and np.mean(steps > 0) > 0.7
            and np.mean(steps == np.median(steps)) > 0.7
        ):
            return "a counter"
        if not looks_like_speed(values):
            rises = np.sum(steps > 0) >= 8 and np.mean(steps < 0) < 0.01
            return "a clock or a counter" if rises else None
    return "a tachometer or a speed"


def unit_factors(recording: Recording, rows: Sequence[int], wiring: Wiring) -> list[float]:
    """What brings each of these rows to the wiring's unit; 1 where either unit is unknown."""
    factors = [1.0] * len(rows)
    for k, (row, wanted) in enumerate(zip(rows, wiring.units, strict=False)):
        own, theirs = find_unit(recording.units[row]), find_unit(wanted)
        if own and theirs:
            if own.quantity != theirs.quantity:
                raise ChannelError(
                    f"Channel {recording.channels[row]} is {own.quantity} in "
                    f"{recording.units[row]}, where {theirs.quantity} in {wanted} was expected. "
                    f"Export it in {wanted}."
                )
            factors[k] = own.size / theirs.size
    return factors

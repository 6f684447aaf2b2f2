"""What readers produce, and how channels are found in it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from skgearfault._limits import MAX_VALUES
from skgearfault.exceptions import ChannelError, LimitError, RecordingError
from skgearfault.io._rates import Rate


class Channel(NamedTuple):
    """A channel as one file held it. Pass it as a selector to find its like in another file.

    Parameters
    ----------
    name : str
        "" if it has none.
    number : int
        Counted from 0.
    out_of : int
        The number of channels in that file.

    Examples
    --------
    >>> print(Channel("input", 0, 3))
    0 (input)
    """

    name: str
    number: int
    out_of: int

    @property
    def stem(self) -> str:
        """The name without a unit, a run's number or punctuation, which differ between files."""
        return re.sub(r"[(\[].*|[\W_]|\d{3,}", "", self.name.casefold())

    def __str__(self) -> str:
        return f"{self.number} ({self.name})" if self.name else str(self.number)


Selector = int | str | Channel


@dataclass(frozen=True)
class Recording:
    """The chosen channels of one file.

    Parameters
    ----------
    data : ndarray of shape (n_channels, n_samples)
        Finite floats. Time and sample counters are no channels.
    channels : tuple of Channel
        The name and number of each row.
    fs : float or None
        Sampling rate in hertz; None if nothing states it.
    fs_source : str or None
        Where the rate came from, in words.
    fs_given : bool, default=False
        Whether it came from the caller.
    units : tuple of str, default=()
        One for each channel, "" where the file states none.
    notes : tuple of str, default=()
        What was assumed or left out.

    Examples
    --------
    >>> Recording(np.zeros((1, 800)), (Channel("", 0, 1),), 8000.0, "the file").fs
    8000.0
    """

    data: np.ndarray
    channels: tuple[Channel, ...]
    fs: float | None
    fs_source: str | None
    fs_given: bool = False
    units: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass
class Trace:
    """One candidate channel. Its faults count only if it is chosen."""

    name: str
    values: np.ndarray
    unit: str = ""
    rates: tuple[Rate, ...] = ()
    # Channels of one table or matrix belong together; between two of those the user chooses.
    table: str = ""
    start_s: float | None = None
    is_sparse: bool = False  # a slow or unused column, which is not read unless it is chosen
    fault: RecordingError | None = None
    notes: list[str] = field(default_factory=list)
    damage: str = ""  # what the file holds where the first value is not finite
    labels: list[str] | None = None  # of a column of text, whose values number them

    def check(self, label: object, offset: int = 0) -> None:
        """Refuse values that are not finite, naming the first."""
        if not (finite := np.isfinite(self.values)).all():
            row = int(finite.argmin())
            found = (
                self.damage or f"Channel {label} is {self.values[row]} at sample {offset + row}."
            )
            raise RecordingError(f"{found} Repair or cut the recording.")
        if self.fault:
            raise self.fault


def check_size(shape: Sequence[int]) -> None:
    """Refuse an array past the limit, before it is loaded."""
    if math.prod(shape) > MAX_VALUES:
        raise LimitError(
            f"It holds {math.prod(shape):,} values, and the limit is {MAX_VALUES:,}. "
            "Split the recording."
        )


def list_channels(names: Sequence[str]) -> list[Channel]:
    """The channels of a file with these names.

    Parameters
    ----------
    names : sequence of str
        "" for a channel without one.

    Returns
    -------
    list of Channel

    Examples
    --------
    >>> list_channels(["input"])
    [Channel(name='input', number=0, out_of=1)]
    """
    return [Channel(name, number, len(names)) for number, name in enumerate(names)]


def find_channels(names: Sequence[str], wanted: Sequence[Selector]) -> list[Channel]:
    """Resolve numbers, names, unique parts of names, and channels of another file.

    Parameters
    ----------
    names : sequence of str
        Of a file's channels.
    wanted : sequence of int, str or Channel
        What to find.

    Returns
    -------
    list of Channel

    Examples
    --------
    >>> find_channels(["X097_DE_time", "X097_FE_time"], ["fe"])[0].number
    1
    """
    channels = list_channels(names)
    found = [_find_channel(channels, selector) for selector in wanted]
    if len(set(found)) < len(found):
        raise ChannelError(f"A channel is chosen twice among {', '.join(map(str, found))}.")
    return found


def _find_channel(channels: list[Channel], selector: Selector) -> Channel:
    listing = ", ".join(map(str, channels))
    if isinstance(selector, str | Channel):
        text = (selector if isinstance(selector, str) else selector.name).strip().casefold()
        matches = [c for c in channels if text and c.name.casefold() == text]
        if isinstance(selector, Channel) and len(matches) != 1:
            if len(channels) != selector.out_of:
                raise ChannelError(
                    f"It has {len(channels)} channel(s) ({listing}), where {selector.out_of} "
                    f"were expected, so channel {selector} is unclear. Choose with --channels."
                )
            alike = [c for c in channels if c.stem == selector.stem != ""]
            return alike[0] if len(alike) == 1 else channels[selector.number]
        matches = matches or [c for c in channels if text and text in c.name.casefold()]
    else:
        matches = [c for c in channels if c.number == selector]
    if len(matches) != 1:
        trouble = "Several channels match" if matches else "No channel matches"
        raise ChannelError(f"{trouble} {selector!r}. Choose from: {listing}.")
    return matches[0]

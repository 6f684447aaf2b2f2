"""How one recording differs from a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

WORDING = {
    "level": "the level of {sensor} has changed",
    "bands": "{sensor} is louder at {band}",
    "spectrum": "the spectrum of {sensor} has another shape, most of all at {band}",
    "paths": "{sensor} no longer moves with its neighbour as it did, most of all at {band}",
    "envelope": "the rhythm of impacts at {sensor} has changed, most of all at {band}",
    "impacts": "the spikiness of {sensor} has changed, most of all at {band}",
    "shaft": "the shaft's harmonics have changed at {sensor}, most of all at {band}",
    "parts": "the lines of a part have risen at {band}, heard at {sensor}",
}


@dataclass(frozen=True)
class Change:
    """What a `Baseline` says of one recording.

    Attributes
    ----------
    change : float
        Distance from healthy, where 1 is the threshold: the median of ``windows``, or the
        greatest ``rise`` among the findings if that is more.
    windows : ndarray of shape (n_windows,)
        The change of each window.
    sign : str
        The strongest of the signs that `HealthMonitor` lists.
    sensor : int
        The vibration channel that has changed most, counted from 0.
    sensors : ndarray of shape (n_sensors,)
        The change of each.
    band : (float, float, str)
        Where that sign has changed most: low, high, and "Hz" or "orders".
    level_db : ndarray of shape (n_sensors,)
        Level over what is normal at this speed, in decibels.
    quieter : bool
        Whether it has changed only by getting quieter, as a machine does in running in.
    outside : list of str
        A sentence for each operating condition that the baseline does not cover. The change may
        then be that condition's doing.
    outside_names : list of str
        Those conditions: "speed", or columns of the index.
    findings : list of dict
        Parts whose evidence has risen, strongest first: rows of `find_faults` with a ``rise``,
        where 1 is the most that healthy recordings allow. Unbalance comes last.
    grown : list of str
        A sentence for each higher harmonic of the shaft that has grown. It accuses nothing.
    """

    change: float
    windows: np.ndarray = field(repr=False)
    sign: str
    sensor: int
    sensors: np.ndarray
    band: tuple[float, float, str]
    level_db: np.ndarray
    quieter: bool = False
    outside: list[str] = field(default_factory=list)
    outside_names: list[str] = field(default_factory=list)
    findings: list[dict[str, Any]] = field(default_factory=list)
    grown: list[str] = field(default_factory=list)

    @property
    def changed(self) -> bool:
        """Whether the change is past the threshold."""
        return self.change > 1

    def describe(self, names: Sequence[str] | None = None) -> str:
        """What has changed, where, and how much.

        Parameters
        ----------
        names : sequence of str, default=None
            The sensors' names; by default "channel 0" and so on.

        Returns
        -------
        str
            One sentence.
        """
        if not self.changed:
            return f"It is like the baseline (change {self.change:.2f}; the threshold is 1)."
        low, high, unit = self.band
        ends = [f"{end:.0f}" if end >= 100 else f"{end:.3g}" for end in dict.fromkeys([low, high])]
        what = WORDING["level" if self.quieter else self.sign].format(
            sensor=name_sensor(self.sensor, names), band=f"{' to '.join(ends)} {unit}"
        )
        level = self.level_db[self.sensor]
        return (
            f"It has changed by {self.change:.1f} times the threshold: {what}, and overall it is "
            f"{abs(level):.1f} dB {'louder' if level > 0 else 'quieter'} than normal."
        )


def name_sensor(sensor: int, names: Sequence[str] | None) -> str:
    """A sensor's name, or else its number."""
    return f"channel {sensor}" if names is None else str(names[sensor])

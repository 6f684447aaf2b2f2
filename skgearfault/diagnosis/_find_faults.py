"""Name damaged parts from one recording and the machine's geometry."""

import pandas as pd
from numpy.typing import ArrayLike

from skgearfault.kinematics import MachineLike
from skgearfault.signal import fault_evidence

COLUMNS = [
    *("part", "fault", "strength", "channel", "band_hz", "spectrum", "order", "found_order"),
    *("lines_expected", "lines_found", "heights_db", "height_db"),
]
SOUND = pd.DataFrame(columns=COLUMNS)  # copied in a tenth of the time that it takes to make


def find_faults(x: ArrayLike, fs: float, shaft_hz: ArrayLike, machine: MachineLike) -> pd.DataFrame:
    """Name the damaged parts of a machine from one recording, with no training.

    The speed, and any slow drift of it, is first fitted to the vibration. A few measures that mean
    the same on any machine are then taken of each defect, and a learned decision weighs them.

    - A bearing fault is a family of harmonics in the envelope spectrum of some band, within the
      slip of a real bearing. It must be clear of the noise, and deeper than a sound bearing's.
    - A damaged tooth is one angle that outweighs the rest of the gear's synchronous average.
    - Eccentricity is a smooth swell of the mesh tones once in each turn of the gear.

    Wear is never named: it shows only against a baseline.

    Parameters
    ----------
    x : array-like of shape (n_times,) or (n_channels, n_times)
        Vibration, best as acceleration, in any unit.
    fs : float
        Sampling rate in hertz.
    shaft_hz : float or array-like of shape (n_times,)
        Speed of shaft 1 in hertz. It may be off by up to 8%, and drift slowly by a few per cent.
        If it varies more, give it for each sample, as `signal.tachometer_speed` does.
    machine : Machine, str or path
        The geometry, or anything that `kinematics.as_machine` takes.

    Returns
    -------
    pandas.DataFrame
        One row for each fault found, strongest first; none for a sound machine.
        ``attrs["notes"]`` says in words what the recording could not tell, and
        ``attrs["shaft_hz"]`` is the speed that was found. Orders count turns of shaft 1. The
        columns are:

        - ``part``, such as "input bearing"; parts that cannot be told apart are joined by "or";
        - ``fault``: "outer race", "inner race", "ball", "cage", "tooth" or "eccentricity";
        - ``strength``: the evidence over its threshold, so at least 1. It is no measure of size;
        - ``channel``, ``band_hz`` and ``spectrum`` ("envelope" or "order"): where it shows;
        - ``order`` and ``found_order``: its rate by geometry, and as found;
        - ``lines_expected`` and ``lines_found``: orders of its harmonics and sidebands;
        - ``heights_db`` of the lines found, over the noise floor, and ``height_db``, the highest.

    See Also
    --------
    skgearfault.signal.fault_evidence : The same for every part, with the spectra behind it.

    Examples
    --------
    >>> from skgearfault.datasets import Fault, simulate
    >>> from skgearfault.kinematics import Bearing, Machine, MountedBearing
    >>> machine = Machine([(23, 59)], [MountedBearing("input", Bearing(9, 7.94, 39.04))])
    >>> faults = [Fault("outer race", "input bearing")]
    >>> run = simulate(machine, faults, duration_s=4, random_state=0)
    >>> find_faults(run.vibration, run.fs, 25, machine)[["part", "fault"]]
                part       fault
    0  input bearing  outer race
    """
    evidence = fault_evidence(x, fs, shaft_hz, machine)
    table = pd.DataFrame(evidence.findings, columns=COLUMNS) if evidence.findings else SOUND.copy()
    table.attrs = {"notes": evidence.notes, "shaft_hz": evidence.shaft_hz}
    return table

"""Labelled sets of simulated recordings."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from skgearfault._validation import check_count, make_generator
from skgearfault.datasets._simulator._faults import Fault
from skgearfault.datasets._simulator._simulate import simulate
from skgearfault.datasets._windows import WindowSet, cut_windows
from skgearfault.kinematics import GearTrain, MachineLike, Planetary

DEMO_GEARBOX = GearTrain([(23, 59), (17, 41)])
DEMO_CLASSES = {
    "healthy": [],
    "chipped pinion": [Fault("chip", 0)],
    "broken wheel": [Fault("broken", 1)],
    "worn teeth": [Fault("wear", 0, 0.6)],
    "eccentric pinion": [Fault("eccentricity", 0, 0.7)],
    "bearing outer race": [Fault("outer_race", 0)],
}


def make_gearbox_windows(
    gearbox: MachineLike = DEMO_GEARBOX,
    classes: Mapping[str, Sequence[Fault]] = DEMO_CLASSES,
    *,
    speeds_hz: Sequence[float] = (20.0, 25.0, 30.0),
    loads: Sequence[float] = (1.0,),
    n_recordings: int = 2,
    n_windows: int = 6,
    window: int = 8192,
    fs: float = 20_000.0,
    with_speed: bool = False,
    random_state: Any = None,
    **options: Any,
) -> WindowSet:
    """Simulate labelled windows: some recordings of each class at each speed and load.

    Parameters
    ----------
    gearbox : Machine, GearTrain, Planetary, str or path, default=GearTrain([(23, 59), (17, 41)])
        The machine. All classes are of one build of it, so only their faults tell them apart.
    classes : mapping of str to sequence of Fault
        The faults of each label; by default a healthy class and five faulty ones.
    speeds_hz : sequence of float, default=(20, 25, 30)
        Speeds of the input shaft.
    loads : sequence of float, default=(1,)
        Loads, relative to the rated one.
    n_recordings : int, default=2
        Recordings of each class at each speed and load.
    n_windows : int, default=6
        Windows in each recording.
    window : int, default=8192
        Samples in each window.
    fs : float, default=20000
        Sampling rate in hertz.
    with_speed : bool, default=False
        Whether a last channel holds the shaft speed in hertz.
    random_state : int, Generator or None, default=None
        Seeds the whole set.
    **options
        Further arguments of `simulate`, such as ``snr_db`` and ``n_channels``.

    Returns
    -------
    WindowSet
        Windows, labels and recordings. Its conditions are ``speed``, in hertz, and ``load``.

    Examples
    --------
    >>> data = make_gearbox_windows(speeds_hz=[25], n_windows=2, random_state=0)
    >>> data.X.shape, len(set(data.groups))
    ((24, 1, 8192), 12)
    """
    rng, windows, rows = make_generator(random_state), [], []
    duration_s = check_count(n_windows, "n_windows") * check_count(window, "window") / fs
    takes = range(1, check_count(n_recordings, "n_recordings") + 1)
    for label, speed, load, take in product(classes, speeds_hz, loads, takes):
        settings = {"fs": fs, "duration_s": duration_s, "shaft_hz": speed, "load": load, **options}
        run = simulate(gearbox, classes[label], random_state=rng, **settings)
        signals = np.vstack([run.vibration, run.shaft_hz]) if with_speed else run.vibration
        windows.append(cut_windows(signals, window))
        rows += [
            (label, f"{label}, {speed:g} Hz, load {load:g}, take {take}", speed, load)
        ] * n_windows
    table = pd.DataFrame(rows, columns=["label", "recording", "speed", "load"])
    y, groups = (table.pop(column).to_numpy(dtype=str) for column in ("label", "recording"))
    speed_channel = -1 if with_speed else None
    return WindowSet(
        np.concatenate(windows), y, groups, table, fs, speed_channel, notes=["Simulated."]
    )


def make_sdae_kelm_study(n_recordings: int = 1, **options: Any) -> WindowSet:
    """A simulated stand-in for the SDAE-KELM study's private data.

    Five classes of a fixed-axis reducer at 1200 r/min; each recording is 150 windows of 800
    samples at 20 kHz. The tooth counts and severities are ours.

    Parameters
    ----------
    n_recordings : int, default=1
        Recordings of each class; the study has one.
    **options
        Arguments of `make_gearbox_windows` and `simulate`. ``untidiness`` is 0 unless given.

    Returns
    -------
    WindowSet
        Windows, labels and recordings.

    Examples
    --------
    >>> make_sdae_kelm_study(n_windows=2, random_state=0).X.shape
    (10, 1, 800)
    """
    classes = {
        "normal": [],
        "2 mm crack": [Fault("crack", 0, 0.4)],
        "5 mm crack": [Fault("crack", 0, 1.0)],
        "2 mm break": [Fault("broken", 0, 0.4)],
        "5 mm break": [Fault("broken", 0, 1.0)],
    }
    study: dict[str, Any] = {"speeds_hz": [20.0], "n_windows": 150, "window": 800, "fs": 20_000.0}
    study |= {"untidiness": 0, **options}
    return make_gearbox_windows(
        GearTrain([(18, 81), (16, 83)]), classes, n_recordings=n_recordings, **study
    )


def make_rlmd_pnn_study(n_recordings: int = 3, **options: Any) -> WindowSet:
    """A simulated stand-in for the RLMD-PNN study's private data.

    Five classes of a planetary gearbox at 1500 r/min; each recording is 30 windows of 2048
    samples at 20,480 Hz. The tooth counts and severities are ours.

    Parameters
    ----------
    n_recordings : int, default=3
        Recordings of each class; the study has three.
    **options
        Arguments of `make_gearbox_windows` and `simulate`. ``untidiness`` is 0 unless given.

    Returns
    -------
    WindowSet
        Windows, labels and recordings.

    Examples
    --------
    >>> make_rlmd_pnn_study(n_windows=2, random_state=0).X.shape
    (30, 1, 2048)
    """
    broken, wear = Fault("broken", "sun"), Fault("wear", "sun", 0.6)
    classes = {
        "normal": [],
        "broken tooth": [broken],
        "wear": [wear],
        "broken tooth, wear": [broken, wear],
        "broken tooth, missing ball": [broken, Fault("missing_ball", "sun")],
    }
    study: dict[str, Any] = {"speeds_hz": [25.0], "n_windows": 30, "window": 2048, "fs": 20_480.0}
    study |= {"untidiness": 0, **options}
    return make_gearbox_windows(
        Planetary(28, 36, 100, 4), classes, n_recordings=n_recordings, **study
    )

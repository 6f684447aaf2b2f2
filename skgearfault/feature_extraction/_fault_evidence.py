"""Evidence of faults as features that mean the same on any machine."""

from os import PathLike

import numpy as np

from skgearfault.feature_extraction._gear import ShaftTransformer
from skgearfault.kinematics import GearTrain, Machine, MachineLike, Planetary, as_machine
from skgearfault.signal import fault_evidence

FAULTS = ("outer race", "inner race", "ball", "cage", "tooth", "eccentricity", "wear")


class FaultEvidenceTransformer(ShaftTransformer):
    """The strength of each kind of fault, as features that mean the same on any machine.

    Each column is ``log(1 + strength)`` of one kind of fault, in the part and channel that show
    it most; see `diagnosis.find_faults`. It is 0 where the machine has no such part, or where the
    window holds fewer than three of its repeats. Nothing is learned in `fit`, so a classifier
    trained on the features of one machine can be given those of another.

    Parameters
    ----------
    fs : float
        Sampling rate in hertz.
    machine : Machine, str or path
        The geometry, or anything that `kinematics.as_machine` takes.
    speed_channel : int, default=-1
        The channel that holds shaft speed in hertz. It locates orders and is never a feature.
    shaft_hz : float, default=None
        One speed for all windows; every channel is then vibration.
    n_jobs : int, default=None
        Threads; -1 uses every core.

    Attributes
    ----------
    machine_ : Machine
        The machine as read in `fit`.

    Examples
    --------
    >>> from skgearfault.datasets import Fault, simulate
    >>> run = simulate("23:59", [Fault("broken", 0)], duration_s=2, random_state=0)
    >>> evidence = FaultEvidenceTransformer(run.fs, "23:59", shaft_hz=25)
    >>> features = evidence.fit_transform(run.vibration)
    >>> evidence.get_feature_names_out()[features.argmax()]
    'tooth'
    """

    _parameter_constraints = {
        **ShaftTransformer._parameter_constraints,
        "machine": [Machine, GearTrain, Planetary, str, PathLike],
    }

    def __init__(
        self,
        fs: float,
        machine: MachineLike,
        *,
        speed_channel: int = -1,
        shaft_hz: float | None = None,
        n_jobs: int | None = None,
    ):
        self.fs = fs
        self.machine = machine
        self.speed_channel = speed_channel
        self.shaft_hz = shaft_hz
        self.n_jobs = n_jobs

    def _learn(self, X: np.ndarray) -> None:
        self._split(X)
        self.machine_ = as_machine(self.machine)

    def _describe(self, x: np.ndarray, shaft_hz: np.ndarray) -> np.ndarray:
        kinds = [FAULTS.index(defect.fault) for defect in self.machine_.defects]
        features = np.zeros((len(x), len(FAULTS)))
        for row, window in zip(features, x, strict=True):
            found = fault_evidence(window, self.fs, shaft_hz, self.machine_, unexplained=False)
            np.maximum.at(row, kinds, found.strength)
        return np.log1p(features)[:, None]

    def _channels(self) -> list[int]:
        return [0]  # the channels are pooled

    def _names(self) -> list[str]:
        return [fault.replace(" ", "_") for fault in FAULTS]

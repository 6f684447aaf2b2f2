"""A `Model` of format 1, which kept the shape of its healthy spectra and not their level."""

from dataclasses import dataclass, field

import numpy as np

from skgearfault._curves._evidence import Curves
from skgearfault.datasets._sensors import sensor_scales
from skgearfault.verdicts import Model


@dataclass(frozen=True)
class Format1Model(Model):
    """``reference`` has the healthy spectra over their RMS, by unit: "Hz" and "orders"."""

    reference: dict[str, Curves] = field(default_factory=dict, repr=False)

    def _healthy_curves(self, rpm: float, levels: np.ndarray) -> tuple[Curves, str | None]:
        if "Hz" not in self.reference:
            return super()._healthy_curves(rpm, levels)
        rms = np.sqrt(np.mean(levels**2, axis=0)) * sensor_scales(self.machine, levels.shape[1])
        hertz, shape = self.reference["Hz"]["spectrum"]
        spectrum = np.vstack([hertz, np.outer(rms, shape / np.sqrt(2))])
        return {"spectrum": spectrum}, f"{self.healthy} (shape only)"

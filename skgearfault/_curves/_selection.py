"""One recording's curves, from those of its blocks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from skgearfault._curves._evidence import N_POINTS, Curves, Evidence, mark_findings

OVER_TIME = ("low", "high", "level")


class CurveSelection:
    """Keeps the spectra of the block that shows most damage, or else of the last block."""

    def __init__(self) -> None:
        self._over_time: list[Curves] = []
        self._strength = 0.0

    def add(self, evidence: Evidence, parts: Any) -> None:
        """Take a block's curves, and what `fault_evidence` found in it, if it was asked."""
        self._over_time.append({name: evidence.curves[name] for name in OVER_TIME})
        strength = max([1.0, *(() if parts is None else parts.strength)])
        if strength >= self._strength:
            self._strength, self._shown, self._parts = strength, evidence, parts

    def join(self, findings: Sequence[dict[str, Any]]) -> Evidence:
        """Those spectra with the findings marked, and the waveform of the whole recording."""
        marked = [] if self._parts is None else mark_findings(self._parts, findings)
        low, high, level = (np.hstack([own[k] for own in self._over_time]) for k in OVER_TIME)
        starts = np.arange(0, low.shape[1], -(-low.shape[1] // N_POINTS))
        whole = {
            "low": np.minimum.reduceat(low, starts, axis=1),
            "high": np.vstack([high[0, starts], np.maximum.reduceat(high[1:], starts, axis=1)]),
            "level": level,
        }
        return replace(self._shown, curves=self._shown.curves | whole, marked=marked)

"""How unusual a score is, against those of held-out recordings.

The monitor's indicators, the classifier's familiarity and the rise of a part's evidence all set
their thresholds here. Each brings a score that is close to normally distributed.
"""

from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri


class Reference(TypedDict):
    """A score's ``usual`` value, and the ``margin`` above it at which the threshold lies."""

    usual: np.ndarray
    margin: np.ndarray


def calibrate(
    usual: ArrayLike,
    variance: np.ndarray,
    false_alarm_rate: float,
    *,
    pooled: np.ndarray | float | None = None,
    prior: float = 0.0,
) -> Reference:
    """The threshold that a share ``false_alarm_rate`` of normal scores passes.

    ``variance`` is that of held-out scores. Few recordings give a rough one, so it is averaged
    with the ``pooled`` variance of like scores, and a ``prior`` is added.
    """
    if pooled is not None:
        variance = (variance + pooled) / 2
    margin = -ndtri(false_alarm_rate) * np.sqrt(variance + prior)
    return Reference(usual=np.asarray(usual), margin=margin)


def prior_variance(least: float, unsure: float, n_recordings: int) -> float:
    """A floor of ``least``, and a part that shrinks: few recordings understate the variation."""
    return least**2 + (unsure / max(n_recordings - 1, 1)) ** 2


def excess(reference: Reference, scores: np.ndarray) -> np.ndarray:
    """0 for the usual score, and 1 at the threshold."""
    return (scores - reference["usual"]) / reference["margin"]

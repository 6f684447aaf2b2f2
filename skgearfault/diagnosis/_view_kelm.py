"""A KELM on several views at once."""

from typing import TypedDict

import numpy as np

from skgearfault.classification import KELMClassifier
from skgearfault.diagnosis._examples import Examples, Views, flat

GAMMA = 0.25  # over the mean squared distance from the centre: a wide kernel extrapolates
C = 30.0
# A few values carry the class in these views, so each is scaled by this power of its
# variance between the states over that within them.
SELECTIVITY = {
    **dict.fromkeys(["locking_ripple", "impacts", "moments"], 0.25),
    **dict.fromkeys(["orders", "peaks", "order_ripple", "envelope", "beats", "band_beats"], 0.5),
}
# Where training shows no evidence of any fault, what little varies must not be magnified.
LEAST_VARIANCE = {"evidence": 0.05}


class MultiViewKELM(TypedDict):
    """``kelm`` scores the views in ``scales``, each times its scale, side by side."""

    scales: dict[str, np.ndarray]
    kelm: KELMClassifier
    weight: float


def unit_scale(prototypes: Examples, name: str) -> np.ndarray:
    """The factors that give a view a total variance of 1. Its values keep their common unit."""
    between, within = prototypes.variances(name)
    scale = (between / (within + 1e-6)) ** SELECTIVITY.get(name, 0)
    variance = float((between + within) @ scale**2)
    return scale / max(variance, LEAST_VARIANCE.get(name, 1e-6)) ** 0.5


def fit_view_kelm(
    prototypes: Examples, shares: dict[str, float], weight: float = 1.0
) -> MultiViewKELM:
    """Train on prototypes. Each view's share of the squared distance is in ``shares``."""
    scales = {name: unit_scale(prototypes, name) * share**0.5 for name, share in shares.items()}
    targets = prototypes.targets[prototypes.states]
    labels = (targets > 0).astype(int) if prototypes.multilabel else targets.argmax(axis=1)
    weights = prototypes.weights / prototypes.weights.mean()
    kelm = KELMClassifier(C, gamma=GAMMA).fit(join(scales, prototypes.views), labels, weights)
    return MultiViewKELM(scales=scales, kelm=kelm, weight=weight)


def join(scales: dict[str, np.ndarray], views: Views) -> np.ndarray:
    """The rows that a KELM takes."""
    return np.hstack([flat(views[name]) * scale for name, scale in scales.items()])


def score_views(members: list[MultiViewKELM], views: Views) -> tuple[np.ndarray, np.ndarray]:
    """The KELMs' joint scores, and each one's log squared distance to its nearest row."""
    answers = [e["kelm"].scores_and_distances(join(e["scales"], views)) for e in members]
    scores, distances = zip(*answers, strict=True)
    joint = np.tensordot([member["weight"] for member in members], scores, 1)
    return joint, np.log(np.maximum(distances, 1e-6))


def attribute(members: list[MultiViewKELM], views: Views, contrasts: np.ndarray) -> Views:
    """Each value's part in ``scores @ contrast``, shaped as the views are."""
    found: Views = {}
    for member in members:
        scales = member["scales"]
        parts = member["weight"] * member["kelm"].attribute(join(scales, views), contrasts)
        ends = np.cumsum([len(scale) for scale in scales.values()])
        for name, own in zip(scales, np.split(parts, ends[:-1], axis=1), strict=True):
            found[name] = found.get(name, 0) + own.reshape(views[name].shape)
    return found

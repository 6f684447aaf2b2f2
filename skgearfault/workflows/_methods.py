"""The methods that the workflows offer, by name."""

from typing import Any

from skgearfault._validation import check_choice
from skgearfault.datasets import WindowSet
from skgearfault.diagnosis import GearFaultClassifier

METHODS = ("default", "rlmd-pnn", "sdae-kelm")


def make_method(method: str, data: WindowSet, seed: int, n_jobs: int | None) -> Any:
    """An unfitted classifier for these windows."""
    check_choice(method, "method", METHODS)
    if len(set(data.y)) < 2:
        raise ValueError(
            f"Every recording has the label {str(data.y[0])!r}; at least two classes are needed."
        )
    options = {"n_jobs": n_jobs, "random_state": seed}
    if method == "default":
        return GearFaultClassifier(data.fs, speed_channel=data.speed_channel, **options)  # type: ignore[arg-type]
    from skgearfault import recipes

    make: Any = recipes.make_rlmd_ssa_pnn if method == "rlmd-pnn" else recipes.make_sapso_sdae_kelm
    return make(**options)

"""Entropies of a decomposition, classified by a PNN."""

from typing import Any

from scipy.stats import loguniform
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from skgearfault.classification import PNNClassifier
from skgearfault.feature_extraction import (
    DiscriminantTransformer,
    EMDPermEntropyTransformer,
    NoiseAugmenter,
    RLMDPermEntropyTransformer,
    SeparationScaler,
)
from skgearfault.model_selection import PublishedSSASearchCV, SSASearchCV
from skgearfault.recipes._fitness import search_step, weighted_pipeline

DELAYS = (1, 2, 3, 4, 6, 8, 12, 16)


def make_rlmd_ssa_pnn(
    *,
    as_published: bool = False,
    n_iter: int = 40,
    n_jobs: int | None = None,
    random_state: Any = None,
) -> Pipeline:
    """RLMD-SSA-PNN: entropies of the product functions, and a PNN tuned by sparrow search.

    Parameters
    ----------
    as_published : bool, default=False
        True gives the study's one entropy per PF and its form of the sparrow search. The
        default trains on some noisy copies. It describes five PFs by entropy and persistence at
        eight delays, energy, envelope, instantaneous frequency and ordinal agreement, and lets
        the PNN measure distance along the discriminant directions. Both tune on held-out
        recordings, where the study includes its test error.
    n_iter : int, default=40
        Smoothing factors to try.
    n_jobs : int, default=None
        Threads for the decomposition.
    random_state : int, RandomState or None, default=None
        Seeds the search and the noise.

    Returns
    -------
    recipe : Pipeline
        Over raw windows. ``fit(X, y, search__groups=groups)`` names their recordings.
        ``y`` holds classes, or a 0 or 1 for each fault.

    References
    ----------
    The study of compound gearbox faults by RLMD and SSA-PNN in Mathematical Problems in
    Engineering, 2021, article 3716033.

    Examples
    --------
    >>> list(make_rlmd_ssa_pnn().named_steps)
    ['noise', 'features', 'search']
    """
    front: list[tuple[str, Any]]
    steps: list[tuple[str, Any]] = [("scale", StandardScaler())]
    if as_published:
        front = [("features", RLMDPermEntropyTransformer(n_jobs=n_jobs))]
        steps.append(("pnn", PNNClassifier()))
    else:
        features = RLMDPermEntropyTransformer(
            5,
            order=3,
            delay=DELAYS,
            energy=True,
            persistence=True,
            envelope=True,
            frequency=True,
            envelope_spectrum=True,
            agreement=128,
            n_jobs=n_jobs,
        )
        front = [("noise", NoiseAugmenter(random_state=random_state)), ("features", features)]
        steps.append(("separate", SeparationScaler()))
        steps.append(("project", DiscriminantTransformer(shrinkage=0.6)))
        steps.append(("pnn", PNNClassifier(priors="uniform")))
    search = search_step(
        PublishedSSASearchCV if as_published else SSASearchCV,
        Pipeline(steps),
        {"pnn__sigma": loguniform(1e-3, 10)},
        n_iter=n_iter,
        random_state=random_state,
    )
    return weighted_pipeline([*front, search])


def make_eemd_pnn(
    *, n_trials: int = 100, n_jobs: int | None = None, random_state: Any = None
) -> Pipeline:
    """EEMD-PNN, a baseline of the RLMD-PNN study: four IMFs' entropies and an untuned PNN.

    Parameters
    ----------
    n_trials : int, default=100
        Noisy copies of each window to decompose.
    n_jobs : int, default=None
        Threads for the decomposition.
    random_state : int, RandomState or None, default=None
        Draws that noise.

    Returns
    -------
    recipe : Pipeline
        Over raw windows. Fitting it needs the ``emd`` extra.

    References
    ----------
    The study of compound gearbox faults by RLMD and SSA-PNN in Mathematical Problems in
    Engineering, 2021, article 3716033.

    Examples
    --------
    >>> list(make_eemd_pnn().named_steps)
    ['features', 'scale', 'pnn']
    """
    features = EMDPermEntropyTransformer(
        n_trials=n_trials, n_jobs=n_jobs, random_state=random_state
    )
    return Pipeline([("features", features), ("scale", StandardScaler()), ("pnn", PNNClassifier())])

"""Entropies of a decomposition, classified by a PNN."""

from typing import Any

from scipy.stats import loguniform
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from skgearfault.classification import PNNClassifier
from skgearfault.feature_extraction import EMDPermEntropyTransformer, RLMDPermEntropyTransformer
from skgearfault.model_selection import PublishedSSASearchCV, SSASearchCV
from skgearfault.recipes._fitness import search_step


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
        default takes five PFs, adds three coarser scales and their energy, and lets the PNN measure
        distance along the discriminant directions. Both tune on held-out recordings, where the
        study includes its test error.
    n_iter : int, default=40
        Smoothing factors to try.
    n_jobs : int, default=None
        Threads for the decomposition.
    random_state : int, RandomState or None, default=None

    Examples
    --------
    >>> list(make_rlmd_ssa_pnn().named_steps)
    ['features', 'search']
    """
    steps: list[tuple[str, Any]] = [("scale", StandardScaler())]
    if as_published:
        features = RLMDPermEntropyTransformer(n_jobs=n_jobs)
        steps.append(("pnn", PNNClassifier()))
    else:
        features = RLMDPermEntropyTransformer(
            5, order=4, scales=(1, 2, 4, 8), energy=True, n_jobs=n_jobs
        )
        steps.append(("project", LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.1)))
        steps.append(("pnn", PNNClassifier(priors="uniform")))
    search = search_step(
        PublishedSSASearchCV if as_published else SSASearchCV,
        Pipeline(steps),
        {"pnn__sigma": loguniform(1e-3, 10)},
        n_iter=n_iter,
        random_state=random_state,
    )
    return Pipeline([("features", features), search])


def make_eemd_pnn(
    *, n_trials: int = 100, n_jobs: int | None = None, random_state: Any = None
) -> Pipeline:
    """EEMD-PNN, a baseline of the RLMD-PNN study: four IMFs' entropies and an untuned PNN."""
    features = EMDPermEntropyTransformer(
        n_trials=n_trials, n_jobs=n_jobs, random_state=random_state
    )
    return Pipeline([("features", features), ("scale", StandardScaler()), ("pnn", PNNClassifier())])

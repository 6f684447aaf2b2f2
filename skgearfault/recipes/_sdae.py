"""Codes of a denoising autoencoder, classified by a KELM."""

from inspect import signature
from typing import Any

from scipy.stats import loguniform, randint, uniform
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler

from skgearfault._validation import check_choice, make_generator
from skgearfault.classification import KELMClassifier
from skgearfault.feature_extraction import (
    CappedPCA,
    FFTTransformer,
    LogSpectrumTransformer,
    NoiseAugmenter,
    SDAETransformer,
    SeparationScaler,
    StatisticsTransformer,
    ViewTransformer,
    WaveformTransformer,
)
from skgearfault.model_selection import PSOSearchCV, RecordingKFold, SAPSOSearchCV, SwarmSearchCV
from skgearfault.recipes._fitness import search_step, weighted_pipeline

# The range of each layer's width. The study's choices lie inside the last three.
WIDTHS = {
    "views": [(40, 63)],
    "log_spectrum": [(40, 63)],
    "time": [(56, 100), (44, 70), (30, 56)],
    "fft": [(44, 76), (34, 54), (24, 42)],
    "features": [(12, 22), (8, 14), (4, 10)],
}
# Principal components of each input. Those of "time" and "fft" are the study's.
COMPONENTS = {"views": 95, "time": 112, "fft": 78}
# Resonances and the paths between sensors outlast a change of load; beats, a change of bearing.
VIEW_WEIGHTS = {
    "coarse": 0.75,
    "medium": 1,
    "ripple": 2,
    "coherence": 2,
    "locking_ripple": 5,
    "beats": 2,
    "moments": 0.25,
}


def make_sapso_sdae_kelm(
    input: str | None = None,
    *,
    as_published: bool = False,
    fitness: str | None = None,
    n_iter: int = 30,
    target_score: float | None = None,
    device: str = "cpu",
    n_jobs: int | None = -1,
    random_state: Any = None,
) -> Pipeline:
    """SAPSO-SDAE-KELM: a swarm tunes the autoencoder's widths, rate, noise and epochs.

    Parameters
    ----------
    input : {"views", "log_spectrum", "time", "fft", "features"}, default="views"
        "views" are spectra, coherence and the rhythm of impacts, from `ViewTransformer`, with
        some noisy copies in training. "log_spectrum" includes the coherence of neighbouring
        channels. The others are the study's, and with ``as_published`` the default is "time".
        "time" and "fft" are scaled to [0, 1] and reduced to 112 and 78 principal components;
        "features" are 23 statistics. Windows start at arbitrary phases, so "time" is near chance
        on real recordings.
    as_published : bool, default=False
        True gives the study's input, logistic units, plain gradient descent, hundreds of epochs
        and fitness. The default trains tanh units by Adam, and fine-tunes them with the labels.
    fitness : {"classification", "reconstruction"}, default="classification"
        `HeldOutFitness`, or negative RMSE, the default with ``as_published``. Reconstruction
        favours the widest, least noisy network rather than the most discriminative.
    n_iter : int, default=30
        Candidates, each trained on two folds, or with ``as_published`` on three.
    target_score : float, default=None
        Stop once the fitness reaches this, such as 0.99, or -0.01 for the study's RMSE.
    device : str, default="cpu"
        Where the networks train: "cuda", "cuda:1" and so on, or "auto".
    n_jobs : int, default=-1
        Threads for the features and, with ``device="cpu"``, processes for the search. Any other
        device is fed by one process.
    random_state : int, RandomState or None, default=None
        Seeds the swarm, the networks and the noise.

    Returns
    -------
    recipe : Pipeline
        Unfitted, over raw windows. ``y`` holds classes, -1 included, or a 0 or 1 for each fault.

    References
    ----------
    Gearbox Fault Diagnosis Based on Optimized Stacked Denoising Auto Encoder and Kernel Extreme
    Learning Machine. Processes, 11(7), 1936, 2023. doi:10.3390/pr11071936.

    Examples
    --------
    >>> list(make_sapso_sdae_kelm(as_published=True).named_steps)
    ['features', 'scale', 'pca', 'search', 'kelm']
    """
    input = input or ("time" if as_published else "views")
    fitness = fitness or ("reconstruction" if as_published else "classification")
    check_choice(input, "input", WIDTHS)
    check_choice(fitness, "fitness", ["classification", "reconstruction"])
    # Every candidate starts from the same seed, so that only its settings differ.
    seed = int(make_generator(random_state).integers(2**31))
    front, learned = _input_steps(input, n_jobs, seed)
    sdae, space = _network(input, as_published)
    sdae.set_params(device=device, random_state=seed)
    kelm = KELMClassifier() if as_published else KELMClassifier(10, class_weight="balanced")
    options = {
        "cv": RecordingKFold(3 if as_published else 2),
        "n_iter": n_iter,
        "target_score": target_score,
        "n_jobs": n_jobs if device == "cpu" else None,
        "random_state": random_state,
    }
    if fitness == "reconstruction":
        search = search_step(SAPSOSearchCV, sdae, space, scoring=None, **options)
        return weighted_pipeline([*front, *learned, search, ("kelm", kelm)])
    if not as_published:
        sdae.set_params(fine_tune="supervised", label_weight=0.1, unlabelled=None)
    model = Pipeline([*learned, ("sdae", sdae), ("kelm", kelm)])
    space = {f"sdae__{name}": values for name, values in space.items()}
    return weighted_pipeline([*front, search_step(SAPSOSearchCV, model, space, **options)])


def _input_steps(input: str, n_jobs: int | None, seed: int) -> tuple[list[Any], list[Any]]:
    """The steps before the network: those that learn no labels, and those that follow them."""
    features: Any = {
        "views": ViewTransformer(weights=dict(VIEW_WEIGHTS)),
        "log_spectrum": LogSpectrumTransformer(256, floor=0.2, denoise=True, coherence=1.5),
        "time": WaveformTransformer(),
        "fft": FFTTransformer(),
        "features": StatisticsTransformer(),
    }[input]
    features.set_params(n_jobs=n_jobs)
    if input not in COMPONENTS:
        return [("features", features)], []
    pca = "pca", CappedPCA(COMPONENTS[input], random_state=seed)
    if input == "views":
        noise = NoiseAugmenter(random_state=seed)
        return [("noise", noise), ("features", features)], [("separate", SeparationScaler()), pca]
    return [("features", features), ("scale", MinMaxScaler()), pca], []


def _network(input: str, as_published: bool) -> tuple[SDAETransformer, dict[str, Any]]:
    """The autoencoder, and the ranges of its settings."""
    widths = tuple(randint(low, high + 1) for low, high in WIDTHS[input])
    # The statistics alone have columns in different units.
    scaling = "column" if input == "features" else "shared"
    if as_published:
        return SDAETransformer(activation="logistic", scaling=scaling, optimizer="sgd"), {
            "hidden_layer_sizes": widths,
            "learning_rate": uniform(0.1, 0.9),
            "noise_level": uniform(0.05, 0.35),
            "max_epochs": randint(100, 601),
        }
    return SDAETransformer(scaling=scaling, batch_size=64), {
        "hidden_layer_sizes": widths,
        "learning_rate": loguniform(4e-3, 2e-2),
        "noise_level": uniform(0.3, 0.3),
        "max_epochs": randint(14, 25),
    }


def make_pso_sdae_kelm(input: str | None = None, **options: Any) -> Pipeline:
    """PSO-SDAE-KELM: `make_sapso_sdae_kelm` under a plain particle swarm.

    Parameters
    ----------
    input : {"views", "log_spectrum", "time", "fft", "features"}, default="views"
        As in `make_sapso_sdae_kelm`.
    **options
        Its other arguments.

    Returns
    -------
    recipe : Pipeline
        Unfitted, over raw windows.

    Examples
    --------
    >>> type(make_pso_sdae_kelm()["search"]).__name__
    'PSOSearchCV'
    """
    recipe = make_sapso_sdae_kelm(input, **options)
    common = signature(SwarmSearchCV).parameters
    return recipe.set_params(
        search=PSOSearchCV(**{k: getattr(recipe["search"], k) for k in common})
    )

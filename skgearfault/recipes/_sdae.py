"""Codes of a denoising autoencoder, classified by a KELM."""

from typing import Any

from scipy.stats import loguniform, randint, uniform
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler

from skgearfault._validation import check_choice, make_generator
from skgearfault.classification import KELMClassifier
from skgearfault.feature_extraction import (
    FFTTransformer,
    LogSpectrumTransformer,
    SDAETransformer,
    StatisticsTransformer,
    WaveformTransformer,
)
from skgearfault.model_selection import PSOSearchCV, SAPSOSearchCV
from skgearfault.recipes._fitness import search_step

# The range of each layer's width. The study's choices lie inside the last three.
WIDTHS = {
    "log_spectrum": [(96, 192), (80, 160)],
    "time": [(56, 100), (44, 70), (30, 56)],
    "fft": [(44, 76), (34, 54), (24, 42)],
    "features": [(12, 22), (8, 14), (4, 10)],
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
    input : {"log_spectrum", "time", "fft", "features"}, default="log_spectrum"
        With ``as_published`` the default is "time". "time" and "fft" are scaled to [0, 1] and
        reduced by PCA to 95% of their variance; "features" are the study's 23 statistics.
        Windows start at arbitrary phases, so "time" is near chance on real recordings.
    as_published : bool, default=False
        True gives the study's input, scaling, plain gradient descent, hundreds of epochs and
        fitness. The default trains by Adam.
    fitness : {"classification", "reconstruction"}, default="classification"
        `HeldOutFitness`, or negative RMSE, the default with ``as_published``. Reconstruction
        favours the widest, least noisy network rather than the most discriminative.
    n_iter : int, default=30
        Candidates, each trained on three folds.
    target_score : float, default=None
        Stop once the fitness reaches this, such as 0.99, or -0.01 for the study's RMSE.
    device : str, default="cpu"
    n_jobs : int, default=-1
        Threads for the features, and processes for the search. One small network cannot keep
        several cores busy, so by default each core trains its own.
    random_state : int, RandomState or None, default=None

    Examples
    --------
    >>> list(make_sapso_sdae_kelm(as_published=True).named_steps)
    ['features', 'scale', 'pca', 'search', 'kelm']
    """
    input = input or ("time" if as_published else "log_spectrum")
    fitness = fitness or ("reconstruction" if as_published else "classification")
    check_choice(input, "input", WIDTHS)
    check_choice(fitness, "fitness", ["classification", "reconstruction"])
    features = {
        "log_spectrum": LogSpectrumTransformer(256, floor=0.05, denoise=True),
        "time": WaveformTransformer(),
        "fft": FFTTransformer(),
        "features": StatisticsTransformer(),
    }[input].set_params(n_jobs=n_jobs)
    front = [("features", features)]
    if input in ("time", "fft"):
        front += [("scale", MinMaxScaler()), ("pca", PCA(0.95))]
    # Every candidate starts from the same seed, so that only its settings differ.
    seed = int(make_generator(random_state).integers(2**31))
    sdae = SDAETransformer(
        optimizer="sgd" if as_published else "adam", device=device, random_state=seed
    )
    if input == "log_spectrum":
        sdae.set_params(scaling="shared")
    space = {
        "hidden_layer_sizes": tuple(randint(low, high + 1) for low, high in WIDTHS[input]),
        "learning_rate": uniform(0.1, 0.9) if as_published else loguniform(2e-3, 1e-2),
        "noise_level": uniform(0.05, 0.35) if as_published else uniform(0.01, 0.19),
        "max_epochs": randint(100, 601) if as_published else randint(20, 71),
    }
    kelm = ("kelm", KELMClassifier(class_weight=None if as_published else "balanced"))
    search = {
        "n_iter": n_iter,
        "target_score": target_score,
        "n_jobs": n_jobs,
        "random_state": random_state,
    }
    if fitness == "reconstruction":
        step = search_step(SAPSOSearchCV, sdae, space, scoring=None, **search)
        return Pipeline([*front, step, kelm])
    space = {f"sdae__{name}": values for name, values in space.items()}
    model = Pipeline([("sdae", sdae), kelm])
    return Pipeline([*front, search_step(SAPSOSearchCV, model, space, **search)])


def make_pso_sdae_kelm(input: str | None = None, **options: Any) -> Pipeline:
    """PSO-SDAE-KELM: `make_sapso_sdae_kelm`, with its arguments, under a plain particle swarm."""
    recipe = make_sapso_sdae_kelm(input, **options)
    return recipe.set_params(search=PSOSearchCV(**recipe["search"].get_params(deep=False)))

"""The experiments of the SDAE-KELM study."""

from functools import partial

import numpy as np
from scipy.stats import randint
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler

from skgearfault import (
    GearFaultClassifier,
    KELMClassifier,
    KELMClassifierCV,
    SDAETransformer,
    recipes,
)
from skgearfault.feature_extraction import CappedPCA
from skgearfault.model_selection import fit_with_groups
from skgearfault.model_selection._needs import parts_of
from skgearfault.signal import add_noise, amplitude_spectrum

from study_parts.setting import attempt

SNRS_DB = (10, -5, -10, -15, -20)
COMPARED = ("SAPSO-SDAE-KELM", "PSO-SDAE-KELM", "CNN-SSA-ELM", "QPSO-KELM")
OURS = ("SAPSO-SDAE-KELM, our default", "GearFaultClassifier")
INPUTS = {"time": "SAPSO-SDAE-KELM", "fft": "FFT input", "features": "23 statistics as input"}
UNCUT = "SAPSO-SDAE-KELM, all epochs"  # shows what the budget's cut of the epochs costs
METHODS = (*COMPARED, UNCUT, *OURS, INPUTS["fft"], INPUTS["features"])
DEPTHS = (2, 3, 4, 5)


def build(name, setting, fs):
    seed, share = setting.seed, setting.budget.epoch_share * (3 if name == UNCUT else 1)
    if name == "GearFaultClassifier":
        return GearFaultClassifier(fs, random_state=seed)
    if name == "QPSO-KELM":
        return recipes.make_qpso_kelm(random_state=seed)
    if name == "CNN-SSA-ELM":
        recipe = recipes.make_cnn_ssa_elm(random_state=seed)
        return recipe.set_params(search__estimator__cnn__max_epochs=max(1, round(30 * share)))
    make = recipes.make_pso_sdae_kelm if name == "PSO-SDAE-KELM" else recipes.make_sapso_sdae_kelm
    kind = next((kind for kind, label in INPUTS.items() if label == name), None)
    recipe = make(kind, as_published=name not in OURS, n_jobs=1, random_state=seed)
    space = recipe["search"].param_distributions
    (key,) = (key for key in space if key.endswith("max_epochs"))
    space[key] = randint(
        *(round(share * end) + extra for extra, end in enumerate(space[key].support()))
    )
    return recipe


def explained(model):
    """How much of its training rows the model's autoencoder rebuilds, if it has one."""
    networks = [part for part in parts_of(model) if isinstance(part, SDAETransformer)]
    return {"explained": networks[0].explained_variance_ratio_} if networks else {}


def method(name, setting):
    """Tune and test one method; with the first seed, train its choice again at each noise level."""
    X, y, groups, fs = setting.windows()
    train, test = setting.divide(y, groups)
    recipe = setting.shrink(build(name, setting, fs), y[train], groups[train])
    model, found = attempt(
        partial(fit_with_groups, recipe, X[train], y[train], groups[train]), X[test], y[test]
    )
    if isinstance(model, Pipeline):
        found["convergence"] = model["search"].convergence_
        model = Pipeline(
            [(f"best_{k}", getattr(step, "best_estimator_", step)) for k, step in model.steps]
        )
        found |= explained(model)
    if name in INPUTS.values():
        found["codes"] = model[:-1].transform(X[test])
        found["losses"] = model["best_search"].loss_curves_
    for snr_db in SNRS_DB if name in (*COMPARED, *OURS) and setting.seed == 0 else ():
        noisy = add_noise(X, snr_db, [setting.seed, 1])
        refit = partial(fit_with_groups, clone(model), noisy[train], y[train], groups[train])
        refitted, scores = attempt(refit, noisy[test], y[test])
        found[f"{snr_db} dB"] = scores | explained(refitted)
    return found


def fixed_sdae(setting, depth=3):
    """The settings that the study reports for its time input."""
    epochs = round(600 * setting.budget.epoch_share)
    options = {"optimizer": "sgd", "learning_rate": 0.6, "noise_level": 0.3, "max_epochs": epochs}
    options |= {"activation": "logistic", "scaling": "shared", "random_state": setting.seed}
    return SDAETransformer((69, 55, 46, 38, 30)[:depth], **options)


def reduce(rows, width=112):
    return make_pipeline(MinMaxScaler(), CappedPCA(width, svd_solver="full")).fit(rows)


def run_fixed(setting, rows, fitted_on, width=112, depth=3, tune=False):
    """The fixed SDAE and a default KELM; with ``tune``, also one that chooses its C and gamma."""
    _, y, groups, _ = setting.windows()
    train, test = setting.divide(y, groups)
    reduced = reduce(rows[fitted_on], width).transform(rows)
    sdae = fixed_sdae(setting, depth).fit(reduced[train])
    codes = sdae.transform(reduced)
    found = attempt(partial(KELMClassifier().fit, codes[train], y[train]), codes[test], y[test])[1]
    if tune:  # on the training rows alone, held out in the way that the test rows are
        held = groups[train] if setting.split == "held out" else None
        fit = partial(KELMClassifierCV().fit, codes[train], y[train], held)
        found = attempt(fit, codes[test], y[test])[1] | {"untuned": found["accuracy"]}
    return found | {
        "explained": sdae.explained_variance_ratio_,
        "rmse": -sdae.score(reduced[test]),
        "pearson": sdae.reconstruction_correlation(reduced[test]),
    }


def depths(setting):
    X, y, groups, _ = setting.windows()
    train = setting.divide(y, groups)[0]
    found = {str(d): run_fixed(setting, X[:, 0], train, depth=d, tune=True) for d in DEPTHS}
    return found | {"variance": reduce(X[train, 0], 400)[-1].explained_variance_ratio_.cumsum()}


def leaks(setting):
    """LEAKY ON PURPOSE: two of the study's steps, each beside its sound counterpart."""
    X, y, groups, _ = setting.windows()
    train = setting.divide(y, groups)[0]
    slices = np.empty((len(X), X.shape[-1] // 2))
    for group in np.unique(groups):
        slices[groups == group] = amplitude_spectrum(X[groups == group].ravel())[1].reshape(
            -1, slices.shape[1]
        )
    run = partial(run_fixed, setting)
    return {
        "PCA before the split (leaky)": run(X[:, 0], fitted_on=slice(None)),
        "PCA inside the split": run(X[:, 0], fitted_on=train),
        "Slices of a recording's spectrum (leaky)": run(slices, fitted_on=train, width=78),
        "Each window's spectrum": run(amplitude_spectrum(X[:, 0])[1], fitted_on=train, width=78),
    }


EXPERIMENTS = {
    **{name: partial(method, name) for name in METHODS},
    "depths": depths,
    "leaks": leaks,
}

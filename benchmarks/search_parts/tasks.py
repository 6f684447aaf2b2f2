"""Estimators, spaces and five folds. No setting of our searchers was chosen on these tasks."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import welch
from scipy.stats import loguniform, randint, uniform
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import SGDRegressor
from sklearn.metrics import make_scorer
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from skgearfault import KELMClassifier, PNNClassifier
from skgearfault.datasets import load_folder

N_ROWS, N_FOLDS = 250, 5


class Weigh(TransformerMixin, BaseEstimator):
    """Multiplies equal runs of columns by a weight each."""

    def __init__(self, weights=(1,)):
        self.weights = weights

    def fit(self, X, y=None):
        self.factors_ = np.repeat(self.weights, X.shape[1] // len(self.weights))
        return self

    def transform(self, X):
        return X * self.factors_


def weighted(model, n_weights, **space):
    space = {f"model__{name}": values for name, values in space.items()}
    space["weigh__weights"] = (loguniform(0.03, 3),) * n_weights
    return Pipeline([("weigh", Weigh()), ("model", model)]), space


def minus_log_loss(y, chances):
    return np.log(chances[np.arange(len(y)), y].clip(1e-15)).mean()


def minus_squares(y, predicted):
    return -np.mean((y - predicted) ** 2)


def minus_errors(y, predicted):
    return -np.mean(y != predicted)


KERNEL = {"C": loguniform(1e-2, 1e6), "gamma": loguniform(1e-6, 10)}
TREE = {
    "max_depth": randint(2, 13),
    "min_samples_leaf": randint(1, 31),
    "max_features": uniform(0.1, 0.9),
    "ccp_alpha": loguniform(1e-5, 0.1),
}
DESCENT = {
    "alpha": loguniform(1e-6, 1),
    "l1_ratio": uniform(),
    "eta0": loguniform(1e-4, 1),
    "power_t": uniform(),
    "epsilon": loguniform(1e-2, 10),
}
SGD = SGDRegressor("huber", penalty="elasticnet", max_iter=10, tol=None, random_state=0)
SUPPORT = {"C": loguniform(1e-2, 1e3), "gamma": loguniform(1e-4, 10), "epsilon": uniform()}
LOG_LOSS = make_scorer(minus_log_loss, response_method="predict_proba")
SQUARES, ERRORS = make_scorer(minus_squares), make_scorer(minus_errors)
TASKS = {
    "KELM, helical": (KELMClassifier(), KERNEL, LOG_LOSS),
    "SVR, diabetes": (SVR(), SUPPORT, SQUARES),
    "tree, Friedman": (DecisionTreeRegressor(random_state=0), TREE, SQUARES),
    "SGD, diabetes": (SGD, DESCENT, SQUARES),
    "KELM with band weights, cwru": (*weighted(KELMClassifier(), 4, **KERNEL), LOG_LOSS),
    "PNN with band weights, helical": (*weighted(PNNClassifier(1.0), 8), LOG_LOSS),
    "kernel ridge with weights, Friedman": (
        *weighted(KernelRidge(kernel="rbf", gamma=0.1), 10, alpha=loguniform(1e-6, 10)),
        SQUARES,
    ),
    "SVC's accuracy, helical": (SVC(max_iter=10_000), KERNEL, ERRORS),
    "tree's accuracy, cwru": (DecisionTreeClassifier(random_state=0), TREE, ERRORS),
    "PNN's accuracy with band weights, helical": (*weighted(PNNClassifier(1.0), 8), ERRORS),
}


@cache
def band_levels(data, name):
    """Log power in 16 bands of each channel of short windows, their labels and recordings."""
    folder, channels = {"helical": ("phm09_helical", [0, 1]), "cwru": ("cwru", [0])}[name]
    windows = load_folder(Path(data, folder), channels=channels, window=512, with_speed=False)
    power = welch(windows.vibration, nperseg=128)[1][..., 1:]
    bands = power.reshape(*power.shape[:2], 16, -1).sum(axis=-1)
    levels = np.log(bands / bands.sum(axis=-1, keepdims=True)).reshape(len(bands), -1)
    return levels, pd.factorize(windows.y)[0], pd.factorize(windows.groups)[0]


def draw(task, data, seed):
    """Rows, targets and folds, which keep each recording on one side."""
    rng, source = np.random.default_rng(seed), task.split(", ")[1]
    if source in ("helical", "cwru"):
        X, y, groups = band_levels(data, source)
    else:
        X, y = load_diabetes(return_X_y=True)
        if source == "Friedman":
            X, y = make_friedman1(N_ROWS, noise=1, random_state=seed)
        y, groups = scale(y), np.arange(len(y))
    rows = rng.choice(len(X), N_ROWS, replace=False)
    X, y, groups = scale(X[rows]), y[rows], groups[rows]
    while True:
        splitter = GroupKFold(N_FOLDS, shuffle=True, random_state=int(rng.integers(2**31)))
        folds = list(splitter.split(X, y, groups))
        if y.dtype.kind == "f" or all(set(y[train]) == set(y) for train, _ in folds):
            return X, y, folds

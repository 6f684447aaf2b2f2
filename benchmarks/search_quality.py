"""Regret of each search method after 100 candidates.

    python benchmarks/search_quality.py DATA [--seeds 8] [--fresh]

Every method scores candidates on the same split: 300 rows to train, up to 800 to validate.
Regret is the distance to the best validation score that any run found. It measures the
optimiser, and is no estimate of accuracy on new recordings.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import loguniform, randint, uniform
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skgearfault import KELMClassifier, SAPSOSearchCV, SSASearchCV

from common import RESULTS, remember, table

BUDGET = 100
KERNEL = {"C": loguniform(1e-2, 1e6), "gamma": loguniform(1e-6, 10)}
MODELS = {
    "KELM": (KELMClassifier(), KERNEL, "accuracy"),
    "SVM": (SVC(max_iter=20_000), KERNEL, "accuracy"),
    "polynomial KELM": (
        KELMClassifier(kernel="poly"),
        {**KERNEL, "coef0": loguniform(1e-2, 10), "degree": randint(2, 6)},
        "accuracy",
    ),
    "boosting": (
        HistGradientBoostingClassifier(max_bins=16, random_state=0),
        {
            "learning_rate": loguniform(0.01, 1),
            "max_iter": randint(2, 16),
            "max_leaf_nodes": randint(2, 17),
            "min_samples_leaf": randint(2, 61),
            "l2_regularization": loguniform(1e-3, 100),
            "max_features": uniform(0.05, 0.95),
        },
        "neg_log_loss",
    ),
}
DATASETS = ("planetary", "digits", "breast cancer")


def load(name, data):
    if name == "planetary":
        frame = pd.read_csv(Path(data, "planetary_features.csv"))
        X, y = frame.filter(regex=r"^f\d").to_numpy(), pd.factorize(frame["label"])[0]
    else:
        X, y = (load_digits if name == "digits" else load_breast_cancer)(return_X_y=True)
    rows = np.random.default_rng(0).permutation(len(X))[:1100]
    X, y = StandardScaler().fit(X[rows[:300]]).transform(X[rows]), y[rows]
    return X, y, [(np.arange(300), np.arange(300, len(X)))]


def run_tpe(model, space, scoring, X, y, cv, seed):
    import optuna

    def suggest(trial, name, distribution):
        low, high = distribution.support()
        if distribution.dist.name == "randint":
            return trial.suggest_int(name, int(low), int(high))
        return trial.suggest_float(name, low, high, log=distribution.dist.name == "loguniform")

    def objective(trial):
        candidate = clone(model).set_params(**{k: suggest(trial, k, d) for k, d in space.items()})
        return cross_val_score(candidate, X, y, cv=cv, scoring=scoring)[0]

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials=BUDGET)
    return study.best_value


def run(method, model_name, dataset, data, seed):
    (model, space, scoring), (X, y, cv) = MODELS[model_name], load(dataset, data)
    options = {"scoring": scoring, "cv": cv, "refit": False}
    if method == "TPE":
        return run_tpe(model, space, scoring, X, y, cv, seed)
    if method == "grid":  # the finest even grid within the budget
        n = int(BUDGET ** (1 / len(space)) + 1e-9)
        grid = {name: d.ppf((np.arange(n) + 0.5) / n) for name, d in space.items()}
        grid = {k: v.astype(int) if hasattr(space[k], "pmf") else v for k, v in grid.items()}
        return GridSearchCV(model, grid, **options).fit(X, y).best_score_
    searcher = {"random": RandomizedSearchCV, "SAPSO": SAPSOSearchCV, "SSA": SSASearchCV}[method]
    return searcher(model, space, n_iter=BUDGET, random_state=seed, **options).fit(X, y).best_score_


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--fresh", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # extreme candidates do not converge, as intended
    methods, rows, shares = ("random", "grid", "TPE", "SAPSO", "SSA"), [], []
    for model_name, (_, space, scoring) in MODELS.items():
        for dataset in DATASETS:
            found = [
                [
                    remember(
                        RESULTS / "search",
                        f"{method}-{model_name}-{dataset}-{seed}",
                        partial(run, method, model_name, dataset, args.data, seed),
                        args.fresh,
                    )
                    for seed in range(1 if method == "grid" else args.seeds)
                ]
                for method in methods
            ]
            best = max(map(max, found))
            regret = np.array([100 * (best - np.median(scores)) for scores in found])
            unit = "accuracy" if scoring == "accuracy" else "log loss"
            rows.append(
                [f"{model_name}, {dataset}", len(space), unit, *(f"{r:.2f}" for r in regret)]
            )
            if regret[0] > 1e-9:
                shares.append(regret / regret[0])
    rows.append(
        ["Median share of random search's", "", "", *(f"{s:.2f}" for s in np.median(shares, 0))]
    )
    print(table(["Task", "Parameters", "Score x 100", *methods], rows))


if __name__ == "__main__":
    main()

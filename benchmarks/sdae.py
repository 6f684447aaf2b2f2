"""The autoencoder beside PCA, and what its pretraining adds when labels are few.

    python benchmarks/sdae.py DATA inputs    # the default SDAE and PCA of the same width
    python benchmarks/sdae.py DATA labels    # 2, 5 and 10 labelled windows per class

Finished tasks are kept in benchmarks/results, so a run resumes; --fresh computes them again.
"""

import argparse
import math
from functools import partial

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold

from skgearfault import KELMClassifier, SDAETransformer
from skgearfault.feature_extraction import (
    FFTTransformer,
    LogSpectrumTransformer,
    StatisticsTransformer,
)
from skgearfault.recipes import make_sapso_sdae_kelm
from skgearfault.signal import standardize

from common import RESULTS, TASKS, load_set, remember, table

N_LABELS, N_DRAWS = (2, 5, 10), 5
N_STEPS = 120  # of each stage, however many rows it sees


def real_inputs(data):
    """Yield (name, X, y, groups), with whole recordings as groups."""
    for rig in ("spur", "helical", "rotor"):
        windows = load_set(data, rig)
        X, rest = standardize(windows.vibration), (windows.y, windows.groups)
        if rig == "spur":
            yield "spur: statistics", StatisticsTransformer().fit_transform(X), *rest
            yield "spur: log spectra", LogSpectrumTransformer(4096).fit_transform(X), *rest
        yield f"{rig}: amplitude spectra", FFTTransformer().fit_transform(X[..., :2048]), *rest
        if rig != "rotor":
            yield f"{rig}: power spectra", np.exp(LogSpectrumTransformer().fit_transform(X)), *rest


def other_inputs():
    """Yield (name, X, y). All but the first two are simulated."""
    yield "digits", *datasets.load_digits(return_X_y=True)
    yield "breast cancer, unscaled", *datasets.load_breast_cancer(return_X_y=True)
    yield "simulated classes", *datasets.make_classification(900, 10, random_state=1)
    rng = np.random.default_rng(1)

    def factors(n_rows, n_columns, freedom=1000):
        hidden = rng.standard_t(freedom, (n_rows, 8))
        rows = hidden @ rng.normal(size=(8, n_columns)) + rng.normal(size=(n_rows, n_columns))
        return rows, hidden[:, 0] > 0

    yield "simulated factors, t with 1.5 degrees", *factors(900, 300, 1.5)
    X, y = factors(900, 300)
    yield "simulated factors, log-normal", np.exp(X / 2), y
    yield "simulated factors, eight decades of units", X * np.logspace(-4, 4, 300), y
    yield "simulated factors, wide", *factors(600, 50_000)


def beside_pca(X, y, groups):
    """Held-out explained variance and KELM's accuracy in percent, for PCA and then the SDAE."""
    found = []
    for train, test in GroupKFold(3).split(X, y, groups):
        for model in (PCA(min(46, X.shape[1]), random_state=0), SDAETransformer(random_state=0)):
            codes = model.fit(X[train]).transform(X)
            error = np.sum((model.inverse_transform(codes[test]) - X[test]) ** 2)
            explained = 1 - error / np.sum((X[test] - X[train].mean(axis=0)) ** 2)
            predicted = KELMClassifier().fit(codes[train], y[train]).predict(codes[test])
            found.append([explained, balanced_accuracy_score(y[test], predicted)])
    return 100 * np.reshape(found, (3, 2, 2)).mean(axis=0).T


def inputs(data, fresh):
    rows = []
    others = ((name, X, y, np.arange(len(y))) for name, X, y in other_inputs())
    for source in (real_inputs(data), others):
        for name, X, y, groups in source:
            compute = partial(beside_pca, X, y, groups)
            (pca, sdae), accuracies = remember(RESULTS / "sdae", f"input {name}", compute, fresh)
            shares = [f"{pca:.1f}", f"{sdae:.1f} ({sdae / pca:.0%})"]
            rows.append([name, f"{X.shape[1]:,}", *shares, *(f"{a:.1f}" for a in accuracies)])
    header = ["Input", "Columns", "Explained: PCA", "SDAE", "KELM on PCA", "On the SDAE"]
    return table(header, rows)


def few_label_predictions(model, X, y, queries):
    """Yield (method, predictions) for several random choices of the labelled training rows."""
    sdae, kelm = clone(model["sdae"]), clone(model["kelm"])
    sdae.set_params(hidden_layer_sizes=55, noise_level=0.45, learning_rate=0.007, unlabelled=-1)
    classes, labels = np.unique(y, return_inverse=True)
    for n, draw in ((n, draw) for n in N_LABELS for draw in range(N_DRAWS)):
        rng = np.random.default_rng([n, draw])
        own = [rng.choice(np.flatnonzero(y == c), n, replace=False) for c in classes]
        known, everything = np.concatenate(own), np.arange(len(X))
        given = np.where(np.isin(everything, known), labels, -1)
        yield f"{n}: KELM alone", kelm.fit(X[known], y[known]).predict(queries)
        for name, rows in (("SDAE on the labelled rows", known), ("SDAE on all rows", everything)):
            epochs = round(N_STEPS / math.ceil(len(rows) / sdae.batch_size))
            sdae.set_params(max_epochs=epochs, random_state=draw)
            kelm.fit(sdae.fit(X[rows], given[rows]).transform(X[known]), y[known])
            yield f"{n}: {name}", kelm.predict(sdae.transform(queries))


def score_few_labels(task, data):
    """Each method's balanced accuracy in percent, averaged over the task's folds."""
    recipe, scores = make_sapso_sdae_kelm("log_spectrum", n_jobs=1), {}
    for _, X, y, _, X_test, y_test in task.folds(data, 0, with_speed=False):
        features = recipe["features"]
        rows, queries = features.fit_transform(X), features.transform(X_test)
        for method, found in few_label_predictions(recipe["search"].estimator, rows, y, queries):
            scores.setdefault(method, []).append(100 * balanced_accuracy_score(y_test, found))
    return {method: np.mean(values) for method, values in scores.items()}


def labels(data, fresh):
    found = [
        remember(RESULTS / "sdae", f"labels {name}", partial(score_few_labels, task, data), fresh)
        for name, task in TASKS.items()
    ]
    means = pd.DataFrame(found).mean()
    return table(["", "Mean of the tasks"], [[k, f"{v:.1f}"] for k, v in means.items()])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("experiment", choices=["inputs", "labels"])
    parser.add_argument("--fresh", action="store_true")
    args = parser.parse_args()
    print({"inputs": inputs, "labels": labels}[args.experiment](args.data, args.fresh))


if __name__ == "__main__":
    main()

"""Our core routines beside their fastest peers. Each yields (work, peer, their time, ours)."""

import tempfile
import time
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.stats import loguniform
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.neighbors import KernelDensity
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import skgearfault as gf
from skgearfault.feature_extraction import LogSpectrumTransformer
from skgearfault.signal import permutation_entropy, rlmd

from common import best_time, load_set


def once(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def each(function, rows):
    for row in rows:
        function(row)


def short_windows(data, n):
    """``n`` real windows of 2048 samples, spread over the recordings, and their classes."""
    spur = load_set(data, "spur")
    rows = np.linspace(0, 8 * len(spur.y) - 1, n, dtype=int)
    return spur.X[:, 1].reshape(-1, 2048)[rows].astype(float), spur.y.repeat(8)[rows]


def spectra(data, n, width):
    X, y = short_windows(data, n)
    return StandardScaler().fit_transform(LogSpectrumTransformer(2 * width).fit_transform(X)), y


def decomposition(data):
    import emd
    from pysdkit import RLMD

    X = short_windows(data, 200)[0]
    X /= X.std(axis=1, keepdims=True)
    ours = best_time(partial(each, partial(rlmd, max_components=4), X)) / len(X)
    work = "RLMD, 4 components of 2048 points"
    yield (
        work,
        "PySDKit",
        once(lambda: [RLMD(max_imfs=4).fit_transform(x) for x in X[::40]]) / 5,
        ours,
    )
    yield (
        work,
        "emd's sift",
        best_time(partial(each, partial(emd.sift.sift, max_imfs=4), X)) / len(X),
        ours,
    )
    one, two = (gf.RLMDPermEntropyTransformer(4, n_jobs=n).fit(X) for n in (1, 2))
    many = np.tile(X, (8, 1))
    yield (
        "RLMD entropies of 1600 windows, two threads",
        "one thread",
        *(best_time(partial(t.transform, many)) for t in (one, two)),
    )
    long = load_set(data, "spur").X[:62, 1].ravel()[: 10**6].astype(float)
    pieces = long.reshape(100, -1)
    yield (
        "RLMD of 1,000,000 points",
        "100 pieces of it",
        best_time(lambda: [rlmd(x, 4) for x in pieces]),
        best_time(lambda: rlmd(long, 4)),
    )


def entropy(data):
    import antropy

    X = short_windows(data, 200)[0]
    for order in (3, 4, 5, 6):
        batches = [X] if order < 5 else X  # antropy takes a matrix at orders 3 and 4 only
        theirs = best_time(lambda b=batches, m=order: [antropy.perm_entropy(x, m) for x in b])
        yield (
            f"Entropy of order {order}, 200 windows",
            "antropy",
            theirs,
            best_time(partial(permutation_entropy, X, order)),
        )


def pnn(data):
    for width in (4, 46):
        X, y = spectra(data, 5000, width)
        known, labels = (
            X[::5].repeat(2, axis=0) + np.tile([[0], [0.01]], (1000, 1)),
            y[::5].repeat(2),
        )
        densities = [KernelDensity(bandwidth=0.5).fit(known[labels == c]) for c in np.unique(y)]
        theirs = best_time(lambda X=X, own=densities: [d.score_samples(X) for d in own])
        ours = best_time(partial(gf.PNNClassifier(0.5).fit(known, labels).predict, X))
        yield f"PNN predict, 5000 x 2000 rows, {width} columns", "KernelDensity", theirs, ours


def kelm(data):
    X, y = spectra(data, 600, 46)
    ridge, targets = KernelRidge(kernel="rbf"), 2.0 * (y[:, None] == np.unique(y)) - 1
    gammas, Cs = np.geomspace(1e-4, 1, 10), np.geomspace(1e-2, 1e6, 20)
    theirs = once(partial(GridSearchCV(ridge, {"gamma": gammas, "alpha": 1 / Cs}).fit, X, targets))
    yield (
        "KELMClassifierCV, 10 gammas x 20 Cs, 600 rows",
        "GridSearchCV(KernelRidge)",
        theirs,
        best_time(partial(gf.KELMClassifierCV(Cs, gammas=gammas).fit, X, y)),
    )


def sdae(data):
    import skorch
    import torch
    from torch import nn

    X = MinMaxScaler().fit_transform(spectra(data, 600, 112)[0]).astype(np.float32)
    epochs, losses = 100, {}

    class Masking(nn.Module):
        def forward(self, x):
            return x * (torch.rand_like(x) >= 0.1)

    def network():
        torch.manual_seed(0)
        layers = [nn.Linear(*shape) for shape in pairwise((112, 69, 112))]
        for layer in layers:
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
        return nn.Sequential(Masking(), layers[0], nn.Sigmoid(), layers[1], nn.Sigmoid())

    def plain():
        net, rows = network(), torch.from_numpy(X)
        adam = torch.optim.Adam(net.parameters(), lr=0.005)
        for _ in range(epochs):
            for batch in rows[torch.randperm(600)].split(32):
                adam.zero_grad()
                (nn.functional.mse_loss(net(batch), batch) * 56).backward()
                adam.step()
        losses["plain"] = nn.functional.mse_loss(net[1:](rows), rows).item() ** 0.5

    def stock():
        options = {
            "optimizer": torch.optim.Adam,
            "lr": 0.005,
            "batch_size": 32,
            "max_epochs": epochs,
        }
        skorch.NeuralNetRegressor(
            network(), train_split=None, iterator_train__shuffle=True, verbose=0, **options
        ).fit(X, X)

    model = gf.SDAETransformer(
        69,
        activation="logistic",
        scaling="column",
        max_epochs=epochs,
        fine_tune=False,
        random_state=0,
    )
    ours, looped = best_time(partial(model.fit, X)) / epochs, best_time(plain) / epochs
    work = "SDAE epoch, 600 x 112 to 69"
    yield work, "stock skorch", best_time(stock) / epochs, ours
    yield (
        f"{work} (RMSE {-model.score(X):.4f})",
        f"plain PyTorch (RMSE {losses['plain']:.4f})",
        looped,
        ours,
    )


def search(data):
    X, y = short_windows(data, 240)
    rows = np.random.default_rng(0).permutation(len(y))
    steps = [
        ("rlmd", gf.RLMDPermEntropyTransformer(4)),
        ("scale", StandardScaler()),
        ("pnn", gf.PNNClassifier()),
    ]

    def run(searcher, model, X, name="pnn__sigma"):
        found = searcher(model, {name: loguniform(1e-3, 10)}, n_iter=100, cv=3, random_state=0)
        return partial(found.fit, X[rows], y[rows])

    work, ours = (
        "RLMD, scaler, PNN: 100 candidates",
        best_time(run(gf.SSASearchCV, Pipeline(steps), X)),
    )
    yield work, "RandomizedSearchCV", once(run(RandomizedSearchCV, Pipeline(steps), X)), ours
    with tempfile.TemporaryDirectory() as folder:
        yield (
            work,
            "the same with memory=",
            once(run(RandomizedSearchCV, Pipeline(steps, memory=folder), X)),
            ours,
        )


MEASUREMENTS = [decomposition, entropy, pnn, kelm, sdae, search]

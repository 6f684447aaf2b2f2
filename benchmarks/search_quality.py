"""How close each search method comes to the best setting with 500 fits on five folds.

    python benchmarks/search_quality.py DATA [--seeds 16] [--jobs -1] [--fresh]

A seed draws a task's rows and folds, and every method scores its candidates on those. The loss
measures the optimiser, and is no estimate of accuracy on new recordings.
"""

import argparse
import warnings
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import wilcoxon

from skgearfault import SAPSOSearchCV, SSASearchCV

from common import RESULTS, remember, table
from search_parts import peers
from search_parts.tasks import N_FOLDS, TASKS, draw

N_FITS = 500
N_CANDIDATES = N_FITS // N_FOLDS
RACED_CANDIDATES = 260  # about what the fits allow; whatever comes after them does not count
SEARCHERS = {"SAPSO": SAPSOSearchCV, "SSA": SSASearchCV}
PEERS = ["random", *peers.PRUNERS]
RACERS = [f"{name}, racing" for name in SEARCHERS]
SHORT_RACES = [f"{name}, racing {N_CANDIDATES}" for name in SEARCHERS]


def run_ours(method, model, space, scorer, X, y, folds, seed):
    """The least mean loss within the fits allowed, and the fits spent."""
    options = {"scoring": scorer, "cv": folds, "refit": False, "random_state": seed}
    if "racing" in method:
        options["racing"] = True
    n_iter = RACED_CANDIDATES if method in RACERS else N_CANDIDATES
    search = SEARCHERS[method.split(",")[0]](model, space, n_iter=n_iter, **options)
    results = search.fit(X, y).cv_results_
    spent = np.cumsum(results.get("n_splits_tested", [N_FOLDS] * n_iter))
    allowed = spent <= N_FITS
    return -np.nanmax(results["mean_test_score"][allowed]), spent[allowed][-1]


def least_loss(method, task, data, seed):
    warnings.simplefilter("ignore")  # extreme candidates do not converge, as intended
    problem = *TASKS[task], *draw(task, data, seed)
    if method not in PEERS:
        return run_ours(method, *problem, seed)
    axes, losses = peers.axes_of(problem[1]), peers.fold_losses(*problem)
    if method == "random":
        return peers.run_random(axes, losses, N_CANDIDATES, seed), N_FITS
    return peers.run_tpe(method, axes, losses, N_FITS, N_FOLDS, seed), N_FITS


def outcome(ours, theirs):
    """A win or a loss if Wilcoxon's signed-rank test over the seeds says so at 5%, else a tie."""
    gains = theirs - ours
    if not gains.any() or wilcoxon(gains).pvalue >= 0.05:
        return "tie"
    return "win" if wilcoxon(gains, alternative="greater").pvalue < 0.5 else "loss"


def report(losses, fits):
    """Both frames have a row for each task and seed, and a column for each method."""
    regrets = (
        (100 * (losses.div(losses.min(axis=1), axis=0) - 1)).groupby("task", sort=False).mean()
    )
    sizes = {task: len(peers.axes_of(space)) for task, (_, space, _) in TASKS.items()}
    rows = [[task, sizes[task], *(f"{r:.1f}" for r in row)] for task, row in regrets.iterrows()]
    rows.append(["**Mean**", "", *(f"**{r:.1f}**" for r in regrets.mean())])
    rows.append(["Median", "", *(f"{r:.1f}" for r in regrets.median())])
    rows.append(["Fits: mean", "", *(f"{n:.0f}" for n in fits.mean())])
    rows.append(["Fits: most", "", *(f"{n:.0f}" for n in fits.max())])
    print(table(["Task", "Parameters", *losses], rows))

    def tally(ours, theirs):
        found = [outcome(losses.loc[task, ours], losses.loc[task, theirs]) for task in TASKS]
        return ", ".join(str(found.count(word)) for word in ("win", "tie", "loss"))

    rivals = [name for name in losses if name in (*PEERS, *SEARCHERS)]
    rows = [
        [ours, *(tally(ours, rival) for rival in rivals)] for ours in losses if ours not in PEERS
    ]
    print(table(["Wins, ties, losses against", *rivals], rows))


def main():
    methods = [*PEERS, *SEARCHERS, *RACERS, *SHORT_RACES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--seeds", type=int, default=16)
    parser.add_argument("--methods", nargs="+", default=methods, choices=methods)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--fresh", action="store_true")
    args = parser.parse_args()
    runs = pd.MultiIndex.from_product([range(args.seeds), TASKS], names=["seed", "task"])
    found = Parallel(args.jobs)(
        delayed(remember)(
            RESULTS / "search",
            f"{method}-{task}-{seed}",
            partial(least_loss, method, task, args.data, seed),
            args.fresh,
        )
        for (seed, task), method in product(runs, args.methods)
    )
    columns = np.reshape(found, (len(runs), -1, 2)).transpose(2, 0, 1)
    report(*(pd.DataFrame(part, runs.swaplevel(), args.methods) for part in columns))


if __name__ == "__main__":
    main()

"""Balanced accuracy at conditions not trained on: our methods, the peers and the ablation.

    python benchmarks/accuracy.py DATA [METHOD ...] [--seeds 3] [--fresh]

A seed sets both the added noise and the model. Finished cells are kept in benchmarks/results,
so a run resumes; --fresh computes them again.
"""

import argparse
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline

from skgearfault import GearFaultClassifier
from skgearfault.diagnosis import fit_with_groups
from skgearfault.model_selection import SharedRecordingWarning
from skgearfault.recipes import make_rlmd_ssa_pnn, make_sapso_sdae_kelm

from ablation import ablate
from common import RESULTS, SECOND_OPINIONS, TASKS, remember, table
from peers import PEERS


def untuned(seed, *steps):
    """The default SDAE-KELM recipe's own steps, without the search."""
    recipe = make_sapso_sdae_kelm(random_state=seed)
    return make_pipeline(recipe["features"], *(recipe["search"].estimator[step] for step in steps))


METHODS = {
    "gearfault": lambda fs, seed: GearFaultClassifier(fs, speed_channel=-1, random_state=seed),
    "gearfault_no_speed": lambda fs, seed: GearFaultClassifier(fs, random_state=seed),
    "sdae_kelm": lambda fs, seed: make_sapso_sdae_kelm(random_state=seed),
    "sdae_kelm_untuned": lambda fs, seed: untuned(seed, "sdae", "kelm"),
    "spectrum_kelm": lambda fs, seed: untuned(seed, "kelm"),
    "rlmd_pnn": lambda fs, seed: make_rlmd_ssa_pnn(random_state=seed),
    **PEERS,
}
SLOW = ("sdae_kelm", "minirocket", "cnn")  # these skip the second opinions


def calibration_error(confidence, right):
    """Expected calibration error of the top class, in ten even bins."""
    bins = np.minimum(10 * confidence, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(right)


def measure(name, task, data, seed):
    folds = task.folds(data, seed, with_speed=name in ("gearfault", "ablation"))
    if name == "ablation":
        return pd.DataFrame([ablate(*fold, seed) for fold in folds]).mean().to_dict()
    scores, confidence, right = [], [], []
    for fs, X, y, groups, X_test, y_test in folds:
        model = METHODS[name](fs, seed)
        model = model.fit(X, y) if name in PEERS else fit_with_groups(model, X, y, groups)
        predicted = model.predict(X_test)
        scores.append(100 * balanced_accuracy_score(y_test, predicted))
        if name == "gearfault":
            confidence += list(model.predict_proba(X_test).max(axis=1))
            right += list(predicted == y_test)
    calibration = {"calibration": calibration_error(np.array(confidence), right)} if right else {}
    return {"accuracy": np.mean(scores), **calibration}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("methods", nargs="*", default=[*METHODS, "ablation"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--fresh", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore", SharedRecordingWarning)  # of the inner, tuning split
    tasks, cells = TASKS | SECOND_OPINIONS, []
    for name in args.methods:
        for seed in range(args.seeds):
            for task in TASKS if name in SLOW else tasks:
                compute = partial(measure, name, tasks[task], args.data, seed)
                found = remember(RESULTS / "accuracy", f"{name}-{task}-{seed}", compute, args.fresh)
                cells += [(name if k == "accuracy" else k, task, seed, v) for k, v in found.items()]
    frame, rows = pd.DataFrame(cells, columns=["row", "task", "seed", "value"]), []
    for name, own in frame.groupby("row", sort=False):
        by_seed = own.pivot(index="seed", columns="task", values="value")
        digits, overall = 3 if name == "calibration" else 1, by_seed[list(TASKS)].mean(axis=1)
        means = [f"{by_seed[t].mean():.{digits}f}" if t in by_seed else "" for t in tasks]
        mean = f"{overall.mean():.{digits}f}" + f" ± {overall.std():.{digits}f}" * (args.seeds > 1)
        rows.append([name, *means[: len(TASKS)], f"**{mean}**", *means[len(TASKS) :]])
    print(table(["", *TASKS, "mean", *SECOND_OPINIONS], rows))


if __name__ == "__main__":
    main()

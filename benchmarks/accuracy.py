"""Balanced accuracy at conditions not trained on: the default classifier and its peers.

    python benchmarks/accuracy.py DATA [METHOD ...] [--seeds 3] [--tasks TASK ...] [--fresh]

A seed sets both the added noise and the model. Finished cells are kept in benchmarks/results,
so a run resumes; --fresh computes them again. The methods welch_svm, minirocket,
noisy_minirocket, cnn and ablation run only when named.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

from skgearfault import GearFaultClassifier
from skgearfault.diagnosis import sharing_evidence

from ablation import ablate
from common import RESULTS, ROTOR_TASKS, SECOND_OPINIONS, SETS, TASKS, remember, table
from peers import PEERS

OURS = ("gearfault", "gearfault_no_speed", "gearfault_machine")
USUAL = (*OURS, "coherent_svm", "noisy_welch_svm")
EVERY_TASK = TASKS | ROTOR_TASKS | SECOND_OPINIONS
COSTLY = ("gearfault_machine", "minirocket", "noisy_minirocket", "cnn")


def calibration_error(confidence, right):
    """Expected calibration error of the top class, in ten even bins."""
    bins = np.minimum(10 * confidence, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(right)


def measure(name, task, data, seed):
    with_speed = name not in (*PEERS, "gearfault_no_speed")
    folds = task.folds(data, seed, with_speed)
    if name == "ablation":
        return pd.DataFrame([ablate(*fold, seed) for fold in folds]).mean().to_dict()
    options = {"speed_channel": -1 if with_speed else None, "random_state": seed}
    if name == "gearfault_machine":
        options["machine"] = Path(data, SETS[task.data][0], "machine.toml")
    scores, windows = [], []
    for fs, X, y, groups, X_test, y_test in folds:
        if name in PEERS:
            predicted = PEERS[name](fs, seed).fit(X, y).predict(X_test)
        else:
            model = GearFaultClassifier(fs, **options).fit(X, y, groups)
            chances, familiarity = model.assess(X_test)
            predicted = model.classes_[chances.argmax(axis=1)]
            windows.append(
                [chances.max(axis=1), predicted == y_test, familiarity - model.threshold_]
            )
        scores.append(100 * balanced_accuracy_score(y_test, predicted))
    if name != "gearfault":
        return {name: np.mean(scores)}
    confidence, right, margin = np.hstack(windows)
    familiar = margin >= 0
    return {
        name: np.mean(scores),
        "familiar": 100 * familiar.mean(),
        "right if familiar": 100 * right[familiar].mean(),
        "calibration": calibration_error(confidence[familiar], right[familiar]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("methods", nargs="*", default=USUAL)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--tasks", nargs="+", choices=list(EVERY_TASK))
    parser.add_argument("--fresh", action="store_true")
    args = parser.parse_args()
    tasks, cells = EVERY_TASK, []
    for name in args.methods:
        for seed in range(args.seeds):
            for task in args.tasks or (TASKS if name in COSTLY else tasks):
                compute = partial(measure, name, tasks[task], args.data, seed)
                found = remember(RESULTS / "accuracy", f"{name}-{task}-{seed}", compute, args.fresh)
                cells += [(column, task, value) for column, value in found.items()]
    frame = pd.DataFrame(cells, columns=["column", "task", "value"])
    frame = frame.pivot_table("value", "task", "column", sort=False)
    rows = []
    for group in [args.tasks] if args.tasks else (TASKS, ROTOR_TASKS):
        own = frame.reindex(list(group))
        rows += [own, own.mean().to_frame(f"**Mean of {len(group)}**").T]
    rows += [] if args.tasks else [frame.reindex(list(SECOND_OPINIONS))]
    frame = pd.concat(rows).dropna(how="all")
    text = frame.apply(lambda c: c.map(("{:.3f}" if c.name == "calibration" else "{:.1f}").format))
    print(table(["", *frame], text.replace("nan", "").reset_index().to_numpy()))


if __name__ == "__main__":
    with sharing_evidence():
        main()

"""Unfamiliar faults, compound faults and gear indicators, on the spur gearbox.

python benchmarks/reliability.py DATA [--fresh]
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, roc_auc_score

from skgearfault import GearFaultClassifier
from skgearfault.io import read_index, read_recording
from skgearfault.signal import gear_indicators, tachometer_speed

from common import RESULTS, load_set, remember, table


def fit(data, y, rows):
    model = GearFaultClassifier(data.fs, speed_channel=-1, random_state=0)
    return model.fit(data.X[rows], y[rows], groups=data.groups[rows])


def unfamiliar(data, state, speed):
    """Train without one state and one speed; test every state at that speed."""
    test = (data.conditions["speed"] == speed).to_numpy()
    model = fit(data, data.y, ~test & (data.y != state))
    familiarity, new = model.score_samples(data.X[test]), data.y[test] == state
    flagged = (
        pd.Series(familiarity < model.threshold_).groupby([new, data.groups[test]]).mean() > 0.5
    )
    return roc_auc_score(new, -familiarity), flagged[False].mean(), flagged[True].mean()


def compound(data):
    """Mean per-part F1 at held-out speeds, and for combinations never trained on."""
    parts = data.conditions["faults"].str.get_dummies("+").to_numpy()

    def pooled(values):
        predicted = np.empty_like(parts)
        for value in np.unique(values):
            predicted[values == value] = fit(data, parts, values != value).predict(
                data.X[values == value]
            )
        return predicted

    at_new_speed, of_new_state = pooled(data.conditions["speed"].to_numpy()), pooled(data.y)
    # A part that only one state has cannot be learned while that state is held out.
    shared = pd.DataFrame(parts).groupby(data.y).max().sum().to_numpy() > 1
    return [
        f1_score(parts, at_new_speed, average="macro"),
        f1_score(parts[:, shared], of_new_state[:, shared], average="macro"),
    ]


def indicators(folder):
    """Each indicator of the 80-tooth gear, healthy against the states in which it is broken."""
    index, rows = read_index(folder / "index.csv"), []
    for name, faults in zip(index["file"], index["faults"], strict=True):
        if not faults or "gear80_broken" in faults:
            recording = read_recording(folder / name)
            speed = tachometer_speed(recording.data[2], recording.fs, 10)
            values = gear_indicators(recording.data[1], recording.fs, speed, 80, ratio=0.2)
            rows.append({"broken": bool(faults), **values})
    frame = pd.DataFrame(rows).drop(columns="residual_variance")
    broken = frame.pop("broken")
    return [
        [
            name,
            *(f"{m:.3g}" for m in values.groupby(broken).median()),
            f"{roc_auc_score(broken, values):.2f}",
        ]
        for name, values in frame.items()
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--fresh", action="store_true")
    args = parser.parse_args()
    data, keep = (
        load_set(args.data, "spur"),
        partial(remember, RESULTS / "reliability", fresh=args.fresh),
    )
    print(
        table(
            ["Indicator", "Healthy", "Broken", "AUROC"], indicators(Path(args.data, "phm09_spur"))
        )
    )
    cases = [
        (state, speed) for state in np.unique(data.y) for speed in data.conditions["speed"].unique()
    ]
    found = [
        keep(f"{state}-{speed}", partial(unfamiliar, data, state, speed)) for state, speed in cases
    ]
    names = [
        "AUROC of a new state's windows",
        "Known-state recordings called unfamiliar",
        "New-state recordings called unfamiliar",
        "Mean per-part F1, speed held out",
        "Mean per-part F1, combination held out",
    ]
    values = [*np.mean(found, axis=0), *keep("compound", partial(compound, data))]
    print(
        table(["Measure", "Value"], [[n, f"{v:.3f}"] for n, v in zip(names, values, strict=True)])
    )


if __name__ == "__main__":
    main()

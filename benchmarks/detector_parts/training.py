"""From examples to the table of one decision."""

import warnings
from functools import partial
from unittest import mock

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from skgearfault.signal._detector import _decision

from common import RESULTS

N_MEMBERS, N_HIDDEN = 8, 8
ALPHA = 0.05
LEAN = {"bearing": 0.8, "eccentricity": 0.5}  # few candidates are faults
REAL_SHARE = 0.35  # of the weight, spread evenly over the rigs


def weigh(examples):
    """Each rig counts alike, however many recordings it has."""
    real, weights = examples["source"] == "real", np.ones(len(examples["y"]))
    rigs = np.unique(examples["rig"][real])
    for rig in rigs:
        own = real & (examples["rig"] == rig)
        weights[own] = min(REAL_SHARE / (1 - REAL_SHARE) * (~real).sum() / len(rigs) / own.sum(), 8)
    return weights


def learn(examples, without=None, lean=0.0):
    """Several small networks as one, whose output is their mean log odds plus ``lean``."""
    examples = {name: values[examples["rig"] != without] for name, values in examples.items()}
    X, y, weights = examples["X"].astype(float), examples["y"], weigh(examples)
    mean, scale = X.mean(axis=0), X.std(axis=0) + 1e-6
    rows, offset = [], lean
    for seed in range(N_MEMBERS):
        network = MLPClassifier(
            (N_HIDDEN,),
            solver="lbfgs",
            alpha=ALPHA * len(y) ** 0.5,
            max_iter=120,
            random_state=seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(((X - mean) / scale).astype(np.float32), y, sample_weight=weights)
        first = network.coefs_[0].T / scale
        rows.append(
            np.c_[first, network.intercepts_[0] - first @ mean, network.coefs_[1] / N_MEMBERS]
        )
        offset += network.intercepts_[1][0] / N_MEMBERS
    constant = [*np.zeros(X.shape[1]), 1, offset]
    return np.vstack([*rows, constant])


def weights_without(rig):
    return RESULTS / "detector" / f"without_{rig}.json" if rig else _decision.WEIGHTS


def left_out(rig):
    """Within this context the detector is one that has not learned from a rig."""
    if not (path := weights_without(rig)).exists():
        raise SystemExit(f"{path} is missing. Run benchmarks/learn_detector.py first.")
    tables = _decision.read_tables(path)
    return mock.patch.object(_decision, "networks", partial(dict, tables))

"""Which windows train, with what weight, in which fold, and with what added noise."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from skgearfault import model_selection  # lazy: predicting needs none of it
from skgearfault.diagnosis._examples import Examples

N_FOLDS = 4
LONGEST_RUN = 32  # windows of one recording in one prototype
RUN_WITHOUT_GROUPS = 8
TOO_FEW_FOR_ORDER = 16
NOISY_COPIES_DB = ((3.0, 15.0), (-8.0, 3.0))
NOISY_COPIES = (64, 2048)  # in each range: an eighth of the windows, but between these numbers


def distinct_rows(
    windows: np.ndarray, labels: np.ndarray, groups: Any, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that count, and their weights. Repeats join, or they would leak across folds."""
    recordings, weights = _codes(groups, len(windows)), weights.copy()
    seen: dict[tuple[bytes, int, bytes], int] = {}
    probes = windows[:, :, :: max(1, windows.shape[-1] // 64)]
    for row in np.flatnonzero(weights).tolist():
        key = labels[row].tobytes(), recordings[row], probes[row].tobytes()
        first = seen.setdefault(key, row)
        if first != row and np.array_equal(windows[first], windows[row]):
            weights[first], weights[row] = weights[first] + weights[row], 0
    rows = np.flatnonzero(weights)
    if groups is None and len(rows) <= TOO_FEW_FOR_ORDER:  # then their order must not matter
        rows = rows[np.argsort(windows[rows, 0, 0] - windows[rows, 0, -1], kind="stable")]
    return rows, weights[rows]


def plan_examples(
    targets: np.ndarray,
    weights: np.ndarray,
    groups: Any,
    speed_of: Callable[[np.ndarray], np.ndarray],
    multilabel: bool,
) -> Examples:
    """Examples without their views yet, in which every state weighs the same.

    Folds are whole recordings, each from its own range of speed where speeds differ.
    """
    table, states = np.unique(targets, axis=0, return_inverse=True)
    weights = weights * len(states) / len(table) / np.bincount(states, weights)[states]
    recordings, order = _codes(groups, len(states)), np.arange(len(states))
    if groups is not None:
        speeds = speed_of(np.unique(recordings, return_index=True)[1])[recordings]
        order = np.lexsort([recordings, np.round(np.log(speeds / np.median(speeds)) / 0.1)])
    folds, sources = np.full(len(states), -1), np.empty_like(states)
    if len(states) > len(table):
        with warnings.catch_warnings(
            action="ignore", category=model_selection.SharedRecordingWarning
        ):
            splits = model_selection.RecordingKFold(N_FOLDS).split(
                order, states[order], recordings[order]
            )
            for fold, (_, test) in enumerate(splits):
                folds[order[test]] = fold
    folds[pd.Series(folds).groupby(states).transform("nunique") == 1] = -1  # or none would train
    places = pd.Series(order).groupby([states[order], recordings[order]]).cumcount().to_numpy()
    runs = places // (RUN_WITHOUT_GROUPS if groups is None else LONGEST_RUN)
    sources[order] = pd.factorize(recordings[order] * len(states) + runs)[0]
    return Examples({}, states, weights, folds, sources, table, multilabel)


def has_lone_recording(states: np.ndarray, groups: Any) -> bool:
    """Whether some state is known to come from a single recording."""
    recordings = pd.Series(_codes(groups, len(states)))
    return groups is not None and bool(recordings.groupby(states).nunique().min() < 2)


def plan_copies(
    examples: Examples, rng: np.random.Generator
) -> tuple[Examples, np.ndarray, np.ndarray]:
    """The noisy examples without their views, with the row and the ratio in decibels of each."""
    n_cells = len(examples.targets) * max(1, len(examples.held_out_folds()))
    most = max(2, -(-int(np.clip(len(examples.states) // 8, *NOISY_COPIES)) // n_cells))
    chosen = [examples.spaced(most, phase) for phase in (0.0, 0.5)]
    ratios = [rng.uniform(*db, len(own)) for db, own in zip(NOISY_COPIES_DB, chosen, strict=True)]
    rows = np.concatenate(chosen)
    copies = replace(examples, views={}).take(rows)
    sources = copies.sources + (np.arange(len(rows)) >= len(chosen[0])) * len(examples.states)
    totals = np.bincount(copies.states, copies.weights)
    weights = copies.weights * totals.mean() / totals[copies.states]
    return replace(copies, sources=sources, weights=weights), rows, np.concatenate(ratios)


def _codes(groups: Any, n_rows: int) -> np.ndarray:
    if groups is None:
        return np.zeros(n_rows, int)
    return pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]

"""Where a recording changes state."""

from typing import Any

import numpy as np

from skgearfault.verdicts._checks import Results
from skgearfault.verdicts._class_check import ClassResult


def find_states(results: Results, healthy: str | None) -> list[dict[str, Any]]:
    """Each state that lasts, with its start; none in one window. A state can be unfamiliar."""
    changes = results.window_changes
    if len(results.times) < 2:
        return []
    if results.classes is not None:
        names = [*results.classes.classes, "unfamiliar"]
        costs = _class_costs(results.classes, changes, healthy)
    elif changes is not None:
        names, costs = ["healthy", "changed"], _change_costs(changes)
    else:
        return []
    path, times = lasting_states(costs), results.times
    starts = np.flatnonzero(np.diff(path, prepend=-1))
    return [{"state": names[path[k]], "start_s": round(float(times[k]), 3)} for k in starts]


def worst_change(results: Results, states: list[dict[str, Any]]) -> float | None:
    """The change of the worst state, which a long sound stretch must not hide."""
    if results.change is None:
        return None
    if results.window_changes is None:
        return results.change.change
    starts = results.times.round(3).searchsorted([state["start_s"] for state in states[1:]])
    stretches = [stretch for stretch in np.split(results.window_changes, starts) if len(stretch)]
    return max(results.change.change, *(float(np.median(stretch)) for stretch in stretches))


def _change_costs(changes: np.ndarray) -> np.ndarray:
    """Of "healthy" and of "changed". Windows near the threshold speak for neither."""
    lean = np.log2(changes.clip(0.5, 2))
    return np.column_stack([lean.clip(0) * _plainness(changes), (-lean).clip(0)])


def _class_costs(
    result: ClassResult, changes: np.ndarray | None, healthy: str | None
) -> np.ndarray:
    """Of each class, and of "unfamiliar"."""
    probabilities = result.probabilities
    strange = np.where(result.familiar, 0.0, 0.5)
    is_healthy = np.array([label == healthy for label in result.classes])
    if changes is not None:  # a window that is named healthy but has changed is strange too
        named_healthy = is_healthy[probabilities.argmax(axis=1)]
        strange = np.maximum(strange, np.log2(changes.clip(1, 2)) * named_healthy)
    costs = 1 - probabilities / probabilities.max(axis=1, keepdims=True)
    # What class an unfamiliar window is nearest to means little.
    costs = np.where(strange[:, None] > 0, np.maximum(strange[:, None], costs / 2), costs)
    if changes is not None:
        costs[:, is_healthy] *= _plainness(changes)[:, None]
    return np.column_stack([costs, np.where(strange > 0, 0.0, 0.5)])


def _plainness(changes: np.ndarray) -> np.ndarray:
    """How many times each window counts against health. One knock alone counts once."""
    padded = np.pad(changes, 1)
    neighbour = np.maximum(padded[:-2], padded[2:])
    return np.minimum(changes, neighbour).clip(2, 8) - 1


def lasting_states(costs: np.ndarray) -> np.ndarray:
    """The state of each window, with flickers smoothed away by Viterbi's method.

    ``costs`` is (n_windows, n_states): from 0 where a window shows a state, to 1 where it speaks
    against it. A switch costs more in a longer recording, which has more room for chance runs.
    """
    switch = 1 + np.log2(len(costs)) / 2
    totals, sources = costs[0].astype(float), np.empty(costs.shape, int)
    for k in range(1, len(costs)):
        best = int(totals.argmin())
        stays = totals <= totals[best] + switch
        sources[k] = np.where(stays, np.arange(costs.shape[1]), best)
        totals = np.where(stays, totals, totals[best] + switch) + costs[k]
    path = np.full(len(costs), totals.argmin())
    for k in range(len(costs) - 1, 0, -1):
        path[k - 1] = sources[k, path[k]]
    return path

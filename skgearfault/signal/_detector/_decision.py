"""The learned decisions: from a candidate's measures to the strength of the case for a fault.

Each is a network with one hidden layer. ``benchmarks/learn_detector.py`` writes their weights.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
from numpy import ndarray

WEIGHTS = Path(__file__).with_name("weights.json")
LOG_ODDS_SCALE = 1.5  # so that a sound part has a strength of about a quarter


def read_tables(path: Path) -> dict[str, ndarray]:
    """Each decision's table: a row for each hidden unit, of weights, bias and output weight."""
    return {name: np.array(rows) for name, rows in json.loads(path.read_text()).items()}


@cache
def networks() -> dict[str, ndarray]:
    return read_tables(WEIGHTS)


def log_odds(table: ndarray, measures: ndarray) -> ndarray:
    return np.maximum(measures @ table[:, :-2].T + table[:, -2], 0) @ table[:, -1]


def strength_of(decision: str, measures: ndarray, excused: ndarray | bool = False) -> ndarray:
    """Above 0 for each row of measures, and 1 at the threshold, which none ``excused`` reaches."""
    odds = log_odds(networks()[decision], measures) / LOG_ODDS_SCALE
    return np.logaddexp(0, np.where(excused, np.minimum(odds, -1), odds)) / np.log(2)

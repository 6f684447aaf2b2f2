"""Why a window got its class, and why it is unfamiliar."""

import numpy as np
import pandas as pd

from skgearfault.diagnosis._examples import squared_distances

N_BANDS = 32  # fine views are summed into as many bands as the coarse one has, to compare
ODD_SENSOR = 6.0  # times the squared distance of the next strangest


def lead_contrasts(scores: np.ndarray, multilabel: bool) -> np.ndarray:
    """The weights that turn each row of scores into the lead of the prediction."""
    if multilabel:
        return 2.0 * (scores > 0) - 1
    named = np.eye(scores.shape[1])[scores.argmax(axis=1)]
    return named - (1 - named) / (named.shape[1] - 1)


def tabulate_bands(
    windows: np.ndarray, name: str, contributions: np.ndarray, edges: np.ndarray, unit: str
) -> pd.DataFrame:
    """One row for each window and band. ``edges`` may have a row for each window."""
    n_bins = contributions.shape[1]
    n_bands = min(n_bins, N_BANDS)
    cuts = np.arange(n_bands + 1) * n_bins // n_bands
    edges = np.broadcast_to(edges, (len(windows), n_bins + 1))[:, cuts]
    columns = {
        "window": np.repeat(windows, n_bands),
        "view": name,
        "low": edges[:, :-1].ravel(),
        "high": edges[:, 1:].ravel(),
        "unit": unit,
        "contribution": np.add.reduceat(contributions, cuts[:-1], axis=1).ravel(),
    }
    return pd.DataFrame(columns)


def odd_sensor(outlines: np.ndarray, trained: np.ndarray) -> np.ndarray:
    """The one channel whose coarse spectrum is unlike all of training, or -1."""
    if outlines.shape[1] < 2:
        return np.full(len(outlines), -1)
    pairs = zip(outlines.swapaxes(0, 1), trained.swapaxes(0, 1), strict=True)
    # A channel is measured against how much it varies in training.
    distances = np.column_stack(
        [squared_distances(new, old).min(axis=1) / (old.var(0).sum() + 1e-6) for new, old in pairs]
    )
    second, first = np.sort(distances, axis=1)[:, -2:].T
    return np.where((first > ODD_SENSOR * second) & (first > 1), distances.argmax(axis=1), -1)

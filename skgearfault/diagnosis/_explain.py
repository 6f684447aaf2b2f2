"""Contributions of a view's bands as a table, in hertz or orders."""

import numpy as np
import pandas as pd

from skgearfault.diagnosis._views import Block

N_BANDS = 32  # fine views are summed into as many bands as the coarse one has, to compare


def tabulate_bands(
    name: str,
    axis: str,
    contributions: np.ndarray,
    block: Block,
    fs: float | None,
    turn_rate: np.ndarray | None,
) -> pd.DataFrame:
    """One row for each window and band. With ``turn_rate``, per sample, orders become hertz."""
    n_windows, n_bins = contributions.shape
    n_bands = min(n_bins, N_BANDS)
    cuts = np.arange(n_bands + 1) * n_bins // n_bands
    grid = {"orders": block.order_edges, "envelope": block.envelope_edges}.get(axis)
    low, high = (0.0, 0.5) if grid is None else grid[[0, -1]]
    edges, unit = np.tile(low + (high - low) * cuts / n_bins, (n_windows, 1)), "orders"
    if grid is None or turn_rate is not None:
        edges = edges * (1 if grid is None else turn_rate) * (fs or 1)
        unit = "Hz" if fs else "cycles per sample"
    columns = {
        "window": np.repeat(np.arange(n_windows), n_bands),
        "view": name,
        "low": edges[:, :-1].ravel(),
        "high": edges[:, 1:].ravel(),
        "unit": unit,
        "contribution": np.add.reduceat(contributions, cuts[:-1], axis=1).ravel(),
    }
    return pd.DataFrame(columns)

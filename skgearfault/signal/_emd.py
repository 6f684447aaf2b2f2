"""Empirical mode decomposition, from the EMD-signal package."""

import numpy as np

from skgearfault._validation import import_extra


def intrinsic_modes(
    x: np.ndarray, n_modes: int, n_trials: int = 0, noise_level: float = 0.2, seed: int = 0
) -> np.ndarray:
    """The first IMFs of a standardised signal, as (n_modes, n_times); a missing one is zero.

    Some of the package's thresholds are absolute, hence the standardising. With ``n_trials``,
    the IMFs of noisy copies are averaged here: the package's own ensemble counts a trial's
    residue among its modes.
    """
    sifter = import_extra("PyEMD", "emd").EMD()
    modes = np.zeros((n_modes, len(x)))
    if len(x) < 5 or not x.any():
        return modes
    rng = np.random.default_rng(seed)
    for _ in range(max(1, n_trials)):
        with np.errstate(all="ignore"):
            sifter.emd(
                x + noise_level * rng.normal(size=len(x)) if n_trials else x, max_imf=n_modes
            )
        found = sifter.get_imfs_and_residue()[0][:n_modes]
        modes[: len(found)] += found
    return modes / max(1, n_trials)

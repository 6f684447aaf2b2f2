"""The published methods and their baselines, as ordinary pipelines over raw windows.

A recipe's searcher is the step named ``search``. Tell it each window's recording with
``fit(X, y, search__groups=groups)``, or with ``groups=groups`` under metadata routing.
"""

from skgearfault.recipes._baselines import make_cnn_ssa_elm, make_emd_bp, make_qpso_kelm
from skgearfault.recipes._fitness import HeldOutFitness
from skgearfault.recipes._pnn import make_eemd_pnn, make_rlmd_ssa_pnn
from skgearfault.recipes._sdae import make_pso_sdae_kelm, make_sapso_sdae_kelm

__all__ = [
    "HeldOutFitness",
    "make_cnn_ssa_elm",
    "make_eemd_pnn",
    "make_emd_bp",
    "make_pso_sdae_kelm",
    "make_qpso_kelm",
    "make_rlmd_ssa_pnn",
    "make_sapso_sdae_kelm",
]

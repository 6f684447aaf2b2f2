from ._folder import load_folder
from ._windows import WindowSet, Wiring
from ._faults import Fault
from ._simulate import Simulation, simulate
from ._presets import make_gearbox_windows, make_rlmd_pnn_study, make_sdae_kelm_study

__all__ = ['Fault', 'Simulation', 'WindowSet', 'Wiring', 'load_folder', 'make_gearbox_windows', 'make_rlmd_pnn_study', 'make_sdae_kelm_study', 'simulate']

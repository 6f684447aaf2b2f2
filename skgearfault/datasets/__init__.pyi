from ._faults import Fault
from ._folder import load_folder
from ._presets import make_gearbox_windows, make_rlmd_pnn_study, make_sdae_kelm_study
from ._simulate import Simulation, simulate
from ._windows import WindowSet, Wiring

__all__ = [
    "Fault",
    "Simulation",
    "WindowSet",
    "Wiring",
    "load_folder",
    "make_gearbox_windows",
    "make_rlmd_pnn_study",
    "make_sdae_kelm_study",
    "simulate",
]

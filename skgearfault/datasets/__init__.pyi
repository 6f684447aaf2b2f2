from ._files._folder import load_folder
from ._files._listing import list_recordings
from ._files._open import load_recording, open_recording
from ._files._reading import Block, Reading
from ._simulator._faults import Fault
from ._simulator._life import Life, simulate_life
from ._simulator._presets import (
    DEMO_CLASSES,
    DEMO_GEARBOX,
    make_gearbox_windows,
    make_rlmd_pnn_study,
    make_sdae_kelm_study,
)
from ._simulator._simulate import Simulation, simulate
from ._windows import WindowSet, cut_windows
from ._wiring import Wiring

__all__ = [
    "DEMO_CLASSES",
    "DEMO_GEARBOX",
    "Block",
    "Fault",
    "Life",
    "Reading",
    "Simulation",
    "WindowSet",
    "Wiring",
    "cut_windows",
    "list_recordings",
    "load_folder",
    "load_recording",
    "make_gearbox_windows",
    "make_rlmd_pnn_study",
    "make_sdae_kelm_study",
    "open_recording",
    "simulate",
    "simulate_life",
]

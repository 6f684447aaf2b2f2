from ._folder import load_folder
from ._windows import WindowSet, Wiring

__all__ = ['WindowSet', 'Wiring', 'load_folder']

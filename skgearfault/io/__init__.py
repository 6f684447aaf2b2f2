"""One file to one `Recording`."""

from skgearfault.io._index import read_index
from skgearfault.io._read import read_recording
from skgearfault.io._recording import Channel, Recording, Selector

__all__ = [
    "Channel",
    "Recording",
    "Selector",
    "read_index",
    "read_recording",
]

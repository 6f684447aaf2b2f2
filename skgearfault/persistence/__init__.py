"""Model files: tags, plain values and arrays in a zip archive, and never a pickle."""

from skgearfault.persistence._files import FORMAT_VERSION, load_model, save_model
from skgearfault.persistence._tags import TRUSTED

__all__ = ["FORMAT_VERSION", "TRUSTED", "load_model", "save_model"]

"""The encoding of a text file."""

from math import inf

from charset_normalizer import from_bytes

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def find_encoding(sample: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252. A byte-order mark is left for the caller to drop."""
    # The library's own ranking takes some UTF-8 for Windows-1252, so the strictest that fits wins.
    fits = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=inf)
    names = [name for fit in fits for name in fit.could_be_from_charset]
    return min(names, key=_ENCODINGS.index, default="utf_8")

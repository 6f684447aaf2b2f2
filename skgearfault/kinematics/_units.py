"""The units in which vibration is stated, in a recording or in a machine file."""

import re
from typing import NamedTuple
from unicodedata import normalize


class Unit(NamedTuple):
    """What a unit measures, and its size in SI units."""

    quantity: str
    size: float


_METRES = {"m": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "in": 0.0254, "ft": 0.3048, "mil": 2.54e-5}
_PER_TIME = {
    "displacement": [""],
    "velocity": ["/s", "/sec", "s-1"],
    "acceleration": ["/s2", "/sec2", "/s/s", "/ss", "s-2"],
}
_UNITS = {
    **{
        length + per: Unit(quantity, float(size))
        for length, size in _METRES.items()
        for quantity, spellings in _PER_TIME.items()
        for per in spellings
    },
    "g": Unit("acceleration", 9.80665),
    "mg": Unit("acceleration", 9.80665e-3),
    "ug": Unit("acceleration", 9.80665e-6),
    "ips": Unit("velocity", 0.0254),
    **dict.fromkeys(["v", "volt", "volts"], Unit("voltage", 1.0)),
    "mv": Unit("voltage", 1e-3),
    "uv": Unit("voltage", 1e-6),
}


def find_unit(text: str) -> Unit | None:
    """The unit of this spelling, whatever its letter case and spacing; None if it is unknown."""
    plain = normalize("NFKC", text).casefold().replace("μ", "u").replace("−", "-")
    return _UNITS.get(re.sub(r"[\s^*·]", "", plain))

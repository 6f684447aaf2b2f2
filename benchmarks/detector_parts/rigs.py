"""The public rigs whose state is known, and their recordings."""

from functools import cache
from typing import NamedTuple

import pandas as pd

from skgearfault.io import read_recording
from skgearfault.kinematics import Machine

INNER, OUTER, TOOTH = "inner race", "outer race", "tooth"


class Set(NamedTuple):
    rig: str  # sets from one physical rig are left out together
    channels: list[int]  # those that are scored
    others: list[int]  # further sensors, of which the sound recordings are learned from too
    states: dict[str | None, str]  # the recordings that have each fault, or none


def _labels(**states):
    names = {"inner": INNER, "outer": OUTER, "tooth": TOOTH, "sound": None}
    return {names[state]: f"label in {labels.split()}" for state, labels in states.items()}


SETS = {
    "cwru": Set("cwru", [0], [], {INNER: "location == 'inner'", OUTER: "location == 'outer'"}),
    "mfpt": Set("mfpt", [0], [], _labels(inner="inner", outer="outer", sound="normal")),
    "ims": Set("ims", [0], [1, 2, 3], {OUTER: "550 <= snapshot <= 960", None: "snapshot <= 500"}),
    "adi_rotor": Set(
        "adi",
        [0],
        [1, 2],
        _labels(inner="inner", outer="outer", sound="healthy unbalance bent misaligned"),
    ),
    "phm09_spur": Set("phm", [0, 1], [], _labels(sound="spur1")),
    "phm09_helical": Set("phm", [0, 1], [], _labels(sound="helical1")),
    "femto": Set("femto", [0], [], {None: "life < 0.15"}),
    "skrauba_belt": Set("skrauba", [0, 1, 2], [], _labels(sound="healthy")),
    "broken_tooth": Set("broken_tooth", [0, 1, 2, 3], [], _labels(sound="healthy")),
    "hou_gearbox": Set("hou", [0], [], _labels(tooth="faulty", sound="healthy")),
    "zamanian": Set("zamanian", [0], [], _labels(sound="healthy")),
}
FIELD_ORDERS = {"intermediate_speed": 3.705, "planet": 4.716}  # of mfpt_field's units


@cache
def machine_of(data, name):
    path = data / name / "machine.toml"
    return Machine.from_toml(path) if path.exists() else Machine()


@cache
def listed(data, name, query):
    return list(pd.read_csv(data / name / "index.csv").query(query).itertuples())


def read(data, name, row, channels):
    """The samples, their rate and the shaft's speed."""
    x = read_recording(data / name / row.file, channels=channels, fs=row.fs).data
    return x, float(row.fs), row.rpm / 60

"""What a recording cannot tell of a machine, in words."""

import math
from collections.abc import Iterable

import numpy as np

from skgearfault.kinematics import Defect, Machine

from ._scores import Score
from ._stretch import Stretch

ENOUGH_REPEATS = 10  # of a fault in the record, for its part to be judged


def doubt_speed(stretch: Stretch, machine: Machine) -> str:
    """A sentence, if the speed is in such doubt that no part may be named."""
    given, found = 60 * np.array([stretch.given_turns, stretch.turns]) / stretch.duration_s
    check = "Check the speed, the sampling rate" + (" and the teeth" if machine.stages else "")
    if stretch.speed.confirmed and stretch.speed.far_off:
        return (
            f"The shaft seems to turn at {found:.0f} rpm, not the {given:.0f} given, so no part "
            f"is named. {check}."
        )
    if machine.stages and not stretch.speed.confirmed and stretch.turns >= ENOUGH_REPEATS:
        return (
            f"No shaft or mesh harmonics stand out within 8% of {given:.0f} rpm, so no part is "
            f"named. {check}; if the speed varies, use a tachometer."
        )
    return ""


def describe_limits(
    stretch: Stretch, machine: Machine, scores: dict[int, Score], whole: bool
) -> list[str]:
    """Sentences on the defects that a stretch, which may be the ``whole``, cannot show."""
    defects = {k: defect for k, defect in enumerate(machine.defects) if defect.fault != "wear"}
    duration_s, notes = stretch.duration_s, []
    if slow := [d for d in defects.values() if d.order * stretch.turns < ENOUGH_REPEATS]:
        needed = 1.05 * duration_s * ENOUGH_REPEATS / min(d.order for d in slow) / stretch.turns
        notes.append(
            f"At {duration_s:.3g} s the recording is too short to judge {_listed(slow)}. "
            f"Record at least {math.ceil(10 * needed) / 10:g} s."
            if whole
            else f"The {duration_s:.3g} s that are examined at once are too short to judge "
            f"{_listed(slow)}. Lower the sampling rate."
        )
    blind = [d for k, d in defects.items() if k not in scores and d not in slow]
    if fast := [defect for defect in blind if defect.fault != "eccentricity"]:
        fs = 2 * (stretch.spectrum.shape[-1] - 1) / duration_s
        notes.append(f"A sampling rate of {fs:g} Hz is too low to judge {_listed(fast)}.")
    return notes


def describe_tie(alike: list[Defect]) -> str:
    """A sentence on defects that one finding names together."""
    note = f"T{_listed(alike)[1:]} cannot be told apart: the lines found fit each."
    if not alike[0].mesh and len({defect.part for defect in alike}) > 1:
        note += " A sensor at each bearing, given as its channel, would tell."
    return note


def describe_strays(orders: list[float]) -> str:
    return (
        f"Impacts repeat at order {' and '.join(f'{order:.4g}' for order in orders)}, which fits "
        "no part. Check the speed, the sampling rate and the bearings in the machine file."
    )


def _listed(defects: Iterable[Defect]) -> str:
    faults: dict[str, list[str]] = {}
    for defect in defects:
        faults.setdefault(defect.part, []).append(defect.fault)
    *first, last = (f"the {part} ({', '.join(kinds)})" for part, kinds in faults.items())
    return f"{', '.join(first)} and {last}" if first else last

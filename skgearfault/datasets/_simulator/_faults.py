"""Faults of a simulated machine, and the rates at which they act. No signal is made here."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skgearfault._validation import check_choice
from skgearfault.kinematics import Bearing, BearingOrders, Gear, Machine, Planetary

# A local fault's share of a tooth: how deeply it dents the mesh, and how hard it strikes.
LOCAL_FAULTS = {"crack": (0.6, 0.25), "chip": (0.3, 0.6), "broken": (1.0, 1.0)}
GEAR_FAULTS = (*LOCAL_FAULTS, "wear", "eccentricity")
BEARING_FAULTS = ("outer_race", "inner_race", "ball", "cage", "missing_ball")
AS_IN_FINDINGS = {"tooth": "broken", "outer race": "outer_race", "inner race": "inner_race"}
DEFAULT_BEARING = Bearing(9, 7.94, 39.04)


@dataclass(frozen=True)
class Fault:
    """One fault of a simulated machine.

    Parameters
    ----------
    kind : str
        Of a gear: "crack", "chip", "broken", "wear" or "eccentricity". Of a bearing:
        "outer_race", "inner_race", "ball", or "cage" (also called "missing_ball"). The words of
        `find_faults` serve too; its "tooth" is a broken one.
    part : str or int, default=0
        One of the machine's ``parts``, such as "stage 2 sun" or "input bearing". A number counts
        gears from 0, so that 0 drives stage 1; for a bearing fault it counts the machine's
        bearings, if it has any. "sun", "planet" and "ring" mean the first planetary stage.
        A bearing fault that names a gear is on that gear's shaft.
    severity : float, default=1
        From 0, which changes nothing, to 1. The disturbance grows in proportion.

    Examples
    --------
    >>> Fault("outer race", "input bearing", severity=0.5).kind
    'outer_race'
    """

    kind: str
    part: int | str = 0
    severity: float = 1.0

    def __post_init__(self) -> None:
        check_choice(self.kind, "kind", [*GEAR_FAULTS, *BEARING_FAULTS, *AS_IN_FINDINGS])
        object.__setattr__(self, "kind", AS_IN_FINDINGS.get(self.kind, self.kind))
        if not 0 <= self.severity <= 1:
            raise ValueError(f"severity must be from 0 to 1, got {self.severity}.")


class Seat(NamedTuple):
    """A bearing, the order of the shaft under it, and the channel nearest to it."""

    orders: BearingOrders
    turns: float
    channel: int | None = None

    def rates(self, kind: str, slip: float) -> tuple[float, float]:
        """The orders at which a fault strikes and passes the load zone, if the cage lags so."""
        outer, inner, ball, cage = vars(self.orders).values()
        if None in (outer, inner, ball, cage):
            raise ValueError("To simulate a bearing's fault, give all four of its orders.")
        cage *= 1 - slip
        strikes, zone = {
            "outer_race": (outer * (1 - slip), 0.0),
            "inner_race": (inner + slip * outer, 1.0),
            "ball": (ball * (1 - slip), cage),
        }.get(kind, (cage, 0.0))
        return strikes * self.turns, zone * self.turns


def _named_gears(machine: Machine) -> dict[int | str, Gear]:
    gears: dict[int | str, Gear] = {gear.name: gear for gear in machine.gears}
    for number, gear in enumerate(machine.gears):
        gears[number] = gear
        if gear.role in ("sun", "planet", "ring"):
            gears.setdefault(gear.role, gear)
    return gears


def find_gear(machine: Machine, fault: Fault) -> Gear:
    """The gear that has a fault. Wear may name a whole stage."""
    gears = _named_gears(machine)
    if not gears:
        raise ValueError(f"{fault.kind!r} is a fault of a gear, but the machine has no stages.")
    if fault.kind == "wear":
        gears |= {f"stage {gear.stage} gears": gear for gear in machine.gears}
    check_choice(fault.part, "A gear fault's part", gears)
    return gears[fault.part]


def find_seat(machine: Machine, fault: Fault, spare: Bearing) -> Seat:
    """The bearing that has a fault; ``spare`` stands under any gear that is named instead."""
    seats: dict[int | str, Seat] = {}
    for number, bearing in enumerate(machine.bearings):
        seat = Seat(bearing.orders, machine.shafts[bearing.shaft - 1], bearing.channel)
        seats |= dict.fromkeys([bearing.part, bearing.name, number], seat)
    for name, gear in _named_gears(machine).items():
        if isinstance(name, str) or not machine.bearings:
            seats.setdefault(name, Seat(spare.orders, own_speed(machine, gear) or gear.turns))
    seats.setdefault(0, Seat(spare.orders, 1.0))
    check_choice(fault.part, "A bearing fault's part", seats)
    return seats[fault.part]


def own_speed(machine: Machine, gear: Gear) -> float:
    """The order at which a gear turns in the housing; 0 for a planet or a fixed member."""
    stage = machine.stages[gear.stage - 1]
    if isinstance(stage, Planetary):
        return machine.shafts[gear.stage - 1] * stage.orders.get(gear.role, 0.0)
    return gear.turns


def planet_angles(stage: Planetary) -> np.ndarray:
    """Where the planets sit, in turns: as evenly as the teeth allow."""
    slots = stage.sun + stage.ring
    return np.round(np.arange(stage.n_planets) * slots / stage.n_planets) / slots

"""Stages, bearings and sensors joined into one machine."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

from skgearfault._validation import check_choice, check_positive
from skgearfault.exceptions import MachineError

from ._elements import GearTrain, Planetary, check_teeth, labelled
from ._parts import Defect, Gear, MountedBearing, Sensor
from ._toml import blaming, read_entries

if TYPE_CHECKING:
    import pandas as pd

ISO_LIMITS = {  # of ISO 20816-3, in mm/s
    (1, "rigid"): (2.3, 4.5, 7.1),
    (1, "flexible"): (3.5, 7.1, 11.0),
    (2, "rigid"): (1.4, 2.8, 4.5),
    (2, "flexible"): (2.3, 4.5, 7.1),
}


@dataclass(frozen=True)
class Machine:
    """A machine's gear stages, bearings and sensors, each optional.

    Shaft 1 turns at the given speed, and stage k joins shaft k to shaft k + 1.

    Parameters
    ----------
    stages : sequence of (int, int) or Planetary, default=()
        From the input on: teeth of the driving and the driven gear, or a planetary stage.
    bearings : sequence of MountedBearing, default=()
        Its rolling bearings.
    sensors : sequence of Sensor, default=()
        Its vibration channels, in their order.
    name : str, default=""
        What to call it in reports.
    iso_group : {1, 2}, default=None
        Its group in ISO 20816-3: 1 is over 300 kW, and 2 is 15 to 300 kW.
    support : {"rigid", "flexible"}, default=None
        Its support in that standard. Where this or the group is unknown, the more lenient holds.
    velocity_limits : (float, float, float), default=None
        A maker's own boundaries between the zones A to D, in mm/s.

    Raises
    ------
    MachineError
        If an entry is wrong. The message names it.

    Examples
    --------
    >>> from skgearfault.kinematics import Bearing, MountedBearing, Planetary
    >>> bearing = MountedBearing("input", Bearing(8, 0.3125, 1.319))
    >>> machine = Machine([(24, 96), Planetary(20, 30, 80)], [bearing])
    >>> machine.shafts
    (1.0, 0.25, 0.05)
    >>> machine.parts[-2:]
    ('stage 2 ring', 'input bearing')
    """

    stages: Sequence[tuple[int, int] | Planetary] = ()
    bearings: Sequence[MountedBearing] = ()
    sensors: Sequence[Sensor] = ()
    name: str = ""
    iso_group: int | None = None
    support: str | None = None
    velocity_limits: Sequence[float] | None = None

    def __post_init__(self) -> None:
        with blaming():
            check_choice(self.iso_group, "iso_group", [1, 2, None])
            check_choice(self.support, "support", ["rigid", "flexible", None])
            if self.velocity_limits is not None:
                limits = tuple(check_positive(v, "velocity_limits") for v in self.velocity_limits)
                if len(limits) != 3 or sorted(set(limits)) != list(limits):
                    raise ValueError(f"velocity_limits must be 3 rising numbers, got {limits}.")
                vars(self).update(velocity_limits=limits)
            stages = tuple(
                stage if isinstance(stage, Planetary) else check_teeth(stage, number)
                for number, stage in enumerate(self.stages, 1)
            )
        vars(self).update(stages=stages, bearings=tuple(self.bearings), sensors=tuple(self.sensors))
        for entries, kind in [(self.bearings, MountedBearing), (self.sensors, Sensor)]:
            if wrong := [entry for entry in entries if not isinstance(entry, kind)]:
                raise MachineError(f"Expected a {kind.__name__}, got {wrong[0]!r}.")
        for bearing in self.bearings:
            if bearing.shaft > len(stages) + 1:
                raise MachineError(
                    f"Bearing {bearing.name!r} is on shaft {bearing.shaft}, but the last shaft is "
                    f"{len(stages) + 1}. Stage k joins shaft k to shaft k + 1."
                )
            if self.sensors and (bearing.channel or 0) >= len(self.sensors):
                raise MachineError(
                    f"Bearing {bearing.name!r} has channel {bearing.channel}, but the channels "
                    f"listed are 0 to {len(self.sensors) - 1}."
                )
        for names in (self.parts, [sensor.name for sensor in self.sensors]):
            if twice := [name for name, count in Counter(names).items() if count > 1]:
                raise MachineError(f"Two entries are named {twice[0]!r}. Rename one.")

    @classmethod
    def from_toml(cls, path: str | PathLike[str]) -> "Machine":
        """Read a machine file of ``[[stage]]``, ``[[bearing]]`` and ``[[channel]]`` tables.

        Parameters
        ----------
        path : str or path
            The TOML file.

        Returns
        -------
        Machine
            The machine that it describes.
        """
        with blaming(path):
            return cls(**read_entries(path))

    @classmethod
    def from_teeth(cls, teeth: str) -> "Machine":
        """Read the short form, which has gears only.

        Parameters
        ----------
        teeth : str
            Stages joined by commas, each ``driving:driven`` or ``sun:planet:ring:planets``,
            as in ``"32:96,20:40:100:3"``. Three planets may be left unsaid.

        Returns
        -------
        Machine
            The machine that it describes.
        """
        stages: list = []
        for number, text in enumerate(teeth.split(","), 1):
            counts: list = [int(count) for count in re.findall(r"\d+", text)]
            if len(counts) not in (2, 3, 4) or re.search(r"\d\.\d|(^|[:\s])-\d", text):
                raise MachineError(
                    f"Stage {number} is {text.strip()!r}. Write stages as 32:96,48:80, and a "
                    "planetary one as sun:planet:ring:planets."
                )
            with blaming(f"Stage {number}"):
                stages.append(counts if len(counts) == 2 else Planetary(*counts))
        return cls(stages)

    @property
    def shafts(self) -> tuple[float, ...]:
        """The speed of each shaft in orders, shaft 1 first."""
        speeds = [1.0]
        for stage in self.stages:
            if isinstance(stage, Planetary):
                speeds.append(speeds[-1] * stage.orders[stage.output])
            else:
                speeds.append(speeds[-1] * stage[0] / stage[1])
        return tuple(speeds)

    @property
    def gears(self) -> tuple[Gear, ...]:
        """Every `Gear`, from the input on."""
        gears = []
        for k, (stage, speed) in enumerate(zip(self.stages, self.shafts, strict=False), 1):
            if isinstance(stage, Planetary):
                lines = {name: speed * order for name, order in stage.orders.items()}
                mesh, carrier = lines["mesh"], lines.get("carrier", 0.0)
                for role in ("sun", "planet", "ring"):
                    teeth = getattr(stage, role)
                    rates = mesh, lines[f"{role} fault"], mesh / teeth, carrier
                    gears.append(Gear(f"stage {k} {role}", k, role, teeth, *rates))
            else:
                mesh = speed * stage[0]
                for role, teeth in zip(("driving", "driven"), stage, strict=True):
                    turns = mesh / teeth
                    gears.append(Gear(f"stage {k} {role} gear", k, role, teeth, mesh, turns, turns))
        return tuple(gears)

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of the gears, then of the bearings."""
        return (*(gear.name for gear in self.gears), *(bearing.part for bearing in self.bearings))

    @property
    def defects(self) -> tuple[Defect, ...]:
        """Every `Defect` that can be looked for. Wear belongs to a mesh: "stage 1 gears"."""
        gears, shafts = self.gears, self.shafts
        found = [Defect(g.name, "tooth", g.strikes, g.carrier, g.mesh) for g in gears]
        found += [Defect(g.name, "eccentricity", g.turns, 0.0, g.mesh) for g in gears]
        meshes = {gear.stage: gear.mesh for gear in gears}
        found += [Defect(f"stage {k} gears", "wear", mesh, 0.0, mesh) for k, mesh in meshes.items()]
        for bearing in self.bearings:
            speed, orders = shafts[bearing.shaft - 1], bearing.orders
            for fault, order, sideband in [
                ("outer race", orders.outer, 0.0),
                ("inner race", orders.inner, 1.0),
                ("ball", orders.ball, orders.cage or 0.0),
                ("cage", orders.cage, 0.0),
            ]:
                if order is not None:
                    rates = speed * order, speed * sideband, 0.0
                    found.append(Defect(bearing.part, fault, *rates, bearing.channel))
        return tuple(found)

    @property
    def orders(self) -> dict[str, float]:
        """The lines worth marking on a spectrum, by name: shafts, meshes, sidebands, faults."""
        lines = {f"shaft {k}": speed for k, speed in enumerate(self.shafts, 1)}
        for gear in self.gears:
            mesh = f"mesh {gear.stage}"
            lines |= {mesh: gear.mesh} | {f"{mesh}, {k}×": k * gear.mesh for k in (2, 3)}
            if gear.role in ("driving", "driven"):
                side = f"shaft {gear.stage + (gear.role == 'driven')}"
            else:
                lines[side := f"{gear.name} fault"] = gear.strikes
            lines[f"{mesh} - 1 x {side}"] = abs(gear.mesh - gear.strikes)
            lines[f"{mesh} + 1 x {side}"] = gear.mesh + gear.strikes
        return lines | {f"{d.part} {d.fault}": d.order for d in self.defects if not d.mesh}

    def zone(self, velocity_mm_s: float) -> str:
        """The zone of a velocity, from "A" for a new machine to "D", which causes damage.

        Parameters
        ----------
        velocity_mm_s : float
            RMS velocity from 10 to 1000 Hz.

        Returns
        -------
        str
            One letter.
        """
        limits = self.velocity_limits or ISO_LIMITS[self.iso_group or 1, self.support or "flexible"]
        return "ABCD"[sum(velocity_mm_s > limit for limit in limits)]

    def frequencies(self, shaft_hz: float = 1.0) -> "pd.Series":
        """The lines of `orders` at a speed.

        Parameters
        ----------
        shaft_hz : float, default=1
            Speed of shaft 1, in hertz.

        Returns
        -------
        pandas.Series
            Frequencies in hertz, by name.
        """
        return labelled(self.orders, shaft_hz)


MachineLike: TypeAlias = Machine | GearTrain | Planetary | str | PathLike[str]


def as_machine(machine: MachineLike) -> Machine:
    """Make a `Machine` of any description of one.

    Parameters
    ----------
    machine : Machine, GearTrain, Planetary, str or path
        A machine, its gears alone, the path of its TOML file, or teeth such as ``"32:96,48:80"``.

    Returns
    -------
    Machine
        The machine described.

    Examples
    --------
    >>> as_machine("32:96,48:80") == as_machine(GearTrain([(32, 96), (48, 80)]))
    True
    """
    if isinstance(machine, Machine):
        return machine
    if isinstance(machine, GearTrain):
        return Machine(machine.stages)
    if isinstance(machine, Planetary):
        return Machine([machine])
    if isinstance(machine, str) and re.fullmatch(r"[\d\s,]+:[\d\s:,]+", machine):
        return Machine.from_teeth(machine)
    if isinstance(machine, str | PathLike):
        return Machine.from_toml(machine)
    raise MachineError(f"machine must be a Machine or the path of its TOML file, got {machine!r}.")

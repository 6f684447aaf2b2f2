"""The parts of a machine, each in its place."""

from dataclasses import dataclass
from typing import NamedTuple

from skgearfault._validation import check_count, check_positive

from ._elements import Bearing, BearingOrders
from ._units import Unit, find_unit


def check_name(name: object) -> None:
    """Refuse a name that is not text, or is blank."""
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"name must be some text, got {name!r}.")


@dataclass(frozen=True)
class MountedBearing:
    """A bearing in its place in a machine.

    Parameters
    ----------
    name : str
        What to call it. Findings add the word "bearing" where the name lacks it.
    orders : Bearing or BearingOrders
        Its dimensions or its defect frequencies; kept as `BearingOrders`.
    shaft : int, default=1
        The shaft that it carries, counted from 1.
    channel : int, default=None
        The vibration channel nearest to it, counted from 0. It tells apart bearings whose
        frequencies are the same.

    Examples
    --------
    >>> MountedBearing("input", Bearing(8, 0.3125, 1.319)).part
    'input bearing'
    """

    name: str
    orders: BearingOrders
    shaft: int = 1
    channel: int | None = None

    def __init__(
        self,
        name: str,
        orders: Bearing | BearingOrders,
        shaft: int = 1,
        channel: int | None = None,
    ) -> None:
        check_name(name)
        if not isinstance(orders, Bearing | BearingOrders):
            raise ValueError(f"orders must be a Bearing or BearingOrders, got {orders!r}.")
        vars(self).update(
            name=name,
            orders=orders.orders if isinstance(orders, Bearing) else orders,
            shaft=check_count(shaft, "shaft"),
            channel=None if channel is None else check_count(channel, "channel", 0),
        )

    @property
    def part(self) -> str:
        """Its name in findings."""
        return self.name if "bearing" in self.name.lower() else f"{self.name} bearing"


@dataclass(frozen=True)
class Sensor:
    """What is known of one vibration channel.

    Parameters
    ----------
    name : str
        What to call it.
    unit : str, default=None
        The unit of the samples, once divided by ``sensitivity``: "g", "mg", "ips", or a length
        from "um" to "ft", alone, per second or per second squared. None if unknown.
    sensitivity : float, default=1
        The recorded value of one ``unit``: 0.1 for a file in volts from a 100 mV/g sensor.

    Examples
    --------
    >>> sensor = Sensor("input side", "g", sensitivity=0.1)
    >>> sensor.quantity, round(sensor.to_si, 4)
    ('acceleration', 98.0665)
    """

    name: str
    unit: str | None = None
    sensitivity: float = 1.0

    def __post_init__(self) -> None:
        check_name(self.name)
        object.__setattr__(self, "sensitivity", check_positive(self.sensitivity, "sensitivity"))
        if self.unit is not None:
            object.__setattr__(self, "unit", str(self.unit).replace("²", "^2").replace("s2", "s^2"))
            if self._unit is None or self._unit.quantity == "voltage":
                raise ValueError(
                    "unit must be one of acceleration, velocity or displacement, such as 'g', "
                    f"'m/s^2', 'mm/s', 'ips' or 'um', got {self.unit!r}."
                )
        elif self.sensitivity != 1:
            raise ValueError('A sensitivity needs its unit, such as unit = "g".')

    @property
    def _unit(self) -> Unit | None:
        return find_unit(self.unit or "")

    @property
    def quantity(self) -> str | None:
        """What it measures: "acceleration", "velocity" or "displacement"; None without a unit."""
        return None if self._unit is None else self._unit.quantity

    @property
    def to_si(self) -> float | None:
        """The factor from recorded values to m/s², m/s or m; None if the unit is unknown."""
        return None if self._unit is None else self._unit.size / self.sensitivity


class Gear(NamedTuple):
    """One gear of a `Machine`. Rates are orders of the input shaft.

    Attributes
    ----------
    name : str
        Its name in findings, such as "stage 1 driven gear" or "stage 2 sun".
    stage : int
        Its stage, counted from 1.
    role : {"driving", "driven", "sun", "planet", "ring"}
        Its place in the stage.
    teeth : int
        Its tooth count.
    mesh : float
        The rate at which teeth mesh in its stage.
    strikes : float
        How often one of its teeth meshes.
    turns : float
        Its rotation as the mesh sees it: relative to the carrier in a planetary stage.
    carrier : float
        Speed of its stage's carrier; 0 on fixed axes.

    Examples
    --------
    >>> from skgearfault.kinematics import Machine
    >>> gear = Machine([(20, 80)]).gears[1]
    >>> gear.name, gear.strikes
    ('stage 1 driven gear', 0.25)
    """

    name: str
    stage: int
    role: str
    teeth: int
    mesh: float
    strikes: float
    turns: float
    carrier: float = 0.0


class Defect(NamedTuple):
    """One way in which one part of a `Machine` can fail. Rates are orders of the input shaft.

    Attributes
    ----------
    part : str
        The name of a gear or bearing.
    fault : str
        Of a bearing: "outer race", "inner race", "ball" or "cage". Of a gear: "tooth" (a
        cracked, chipped or broken one), "eccentricity" or "wear".
    order : float
        The rate at which the fault repeats; for wear, that of the mesh.
    sideband : float
        The rate at which it moves through the load or past the sensor; 0 if it stays put.
    mesh : float
        The mesh of a gear's stage; 0 for a bearing.
    channel : int or None
        The channel nearest to the part, if known.

    Examples
    --------
    >>> from skgearfault.kinematics import Machine
    >>> Machine([(20, 80)]).defects[0][:3]
    ('stage 1 driving gear', 'tooth', 1.0)
    """

    part: str
    fault: str
    order: float
    sideband: float = 0.0
    mesh: float = 0.0
    channel: int | None = None

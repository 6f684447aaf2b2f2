"""The machine file. Every complaint names the table and the key."""

import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

from skgearfault._encoding import find_encoding
from skgearfault.exceptions import MachineError

from ._elements import Bearing, BearingOrders, Planetary, check_teeth
from ._parts import MountedBearing, Sensor

MAX_BYTES = 2**20
Table = dict[str, Any]
# The keys of each table, with the types of their values.
NUMBER = (int, float)
PLAIN = {"name": str, "iso_group": int, "support": str, "velocity_limits": list}
TOP = PLAIN | {"stage": list, "bearing": list, "channel": list}
PLANETARY = dict.fromkeys(["sun", "planet", "ring", "planets"], int) | {"driven": str, "fixed": str}
DIMENSIONS = {"balls": int} | dict.fromkeys(
    ["ball_diameter", "pitch_diameter", "contact_angle_deg"], NUMBER
)
BEARING = {"name": str, "shaft": int, "channel": (int, str), "orders": dict} | DIMENSIONS
ORDERS = dict.fromkeys(["outer", "inner", "ball", "cage"], NUMBER)
CHANNEL = {"name": str, "unit": str, "sensitivity": NUMBER}
IN_WORDS = {
    str: "text in quotes",
    int: "a whole number",
    NUMBER: "a number",
    (int, str): "a channel's number or name",
    list: "a list",
    dict: "a table",
}


@contextmanager
def blaming(place: object = None) -> Iterator[None]:
    """Turn any ``ValueError`` into a ``MachineError`` that names the place."""
    try:
        yield
    except ValueError as error:
        raise MachineError(str(error) if place is None else f"{place}: {error}") from error


def read_entries(path: str | PathLike[str]) -> Table:
    """The arguments of the `Machine` that a file describes."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise MachineError(f"The machine file cannot be read: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise MachineError("It is over 1 MiB, so it is no machine file.")
    try:
        top = tomllib.loads(content.decode(find_encoding(content)).lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise MachineError(f"It is not TOML: {error}.") from error
    for kind in ("stage", "bearing", "channel"):
        tables = top.get(kind, [])
        if not isinstance(tables, list) or not all(isinstance(t, dict) for t in tables):
            raise MachineError(f"Head each {kind} with [[{kind}]], in double brackets.")
    _check_keys(top, TOP)

    def each(kind: str, read: Callable[[Table, int], Any]) -> list:
        entries = []
        for number, table in enumerate(top.get(kind, []), 1):
            name = f" ({table['name']!r})" if "name" in table else ""
            with blaming(f"[[{kind}]] {number}{name}"):
                entries.append(read(table, number))
        return entries

    stages, sensors = each("stage", _stage), each("channel", _sensor)
    names = [sensor.name for sensor in sensors]
    bearings = each("bearing", lambda table, number: _bearing(table, number, names, bool(stages)))
    plain = {key: top[key] for key in PLAIN if key in top}
    if "support" in plain:
        plain["support"] = plain["support"].strip().casefold()
    if not (stages or bearings or sensors or plain.keys() - {"name"}):
        raise MachineError("It describes nothing. Add a [[stage]], [[bearing]] or [[channel]].")
    return {"stages": stages, "bearings": bearings, "sensors": sensors} | plain


def _check_keys(table: Table, types: Table, required: tuple[str, ...] = ()) -> None:
    for key, value in table.items():
        if key not in types:
            guess = "".join(
                f" Did you mean {k!r}?" for k in get_close_matches(key.lower(), types, 1)
            )
            raise MachineError(f"{key!r} is unknown.{guess} The keys are {', '.join(types)}.")
        if isinstance(value, bool) or not isinstance(value, types[key]):
            raise MachineError(f"{key} must be {IN_WORDS[types[key]]}, got {value!r}.")
    if missing := [key for key in required if key not in table]:
        raise MachineError(f"It lacks {', '.join(missing)}.")


def _stage(table: Table, number: int) -> tuple[int, int] | Planetary:
    _check_keys(table, {"teeth": list} | PLANETARY)
    if ("teeth" in table) == bool(table.keys() & PLANETARY.keys()):
        raise MachineError("Give either teeth = [driving, driven], or sun, planet, ring, planets.")
    if "teeth" in table:
        if any(isinstance(count, bool) for count in table["teeth"]):
            raise MachineError(f"teeth must be whole numbers, got {table['teeth']}.")
        return check_teeth(table["teeth"], number)
    # The fault rates of sun and ring are multiples of the number of planets: it is never guessed.
    _check_keys(table, PLANETARY, ("sun", "planet", "ring", "planets"))
    if table["planets"] < 1:
        raise MachineError(f"planets must be at least 1, got {table['planets']}.")
    return Planetary(**{"n_planets" if key == "planets" else key: table[key] for key in table})


def _sensor(table: Table, number: int) -> Sensor:
    _check_keys(table, CHANNEL)
    return Sensor(
        table.get("name", f"channel {number - 1}"), table.get("unit"), table.get("sensitivity", 1)
    )


def _check_ball(orders: BearingOrders) -> None:
    """Many catalogues list the ball's spin, but a flaw on it strikes both races in each spin."""
    if not (orders.inner and orders.outer and orders.ball):
        return
    ratio = (orders.inner - orders.outer) / (orders.inner + orders.outer)  # of the diameters
    if 0.38 < orders.ball * ratio / (1 - ratio**2) < 0.53:
        raise MachineError(
            f"ball is {orders.ball:g}, which looks like the ball's spin. Give twice that, "
            f"{2 * orders.ball:g}; or, for a contact angle near 60°, give the dimensions."
        )


def _bearing(table: Table, number: int, channels: list[str], geared: bool) -> MountedBearing:
    _check_keys(table, BEARING, ("shaft",) if geared else ())
    geometry: Bearing | BearingOrders
    if ("orders" in table) == bool(table.keys() & DIMENSIONS.keys()):
        raise MachineError("Give either balls, ball_diameter and pitch_diameter, or orders.")
    if "orders" in table:
        with blaming("orders"):
            _check_keys(table["orders"], ORDERS)
            geometry = BearingOrders(**table["orders"])
            _check_ball(geometry)
    else:
        _check_keys(table, BEARING, ("balls", "ball_diameter", "pitch_diameter"))
        geometry = Bearing(*(table.get(key, 0) for key in DIMENSIONS))
    if isinstance(channel := table.get("channel"), str):
        if channel not in channels:
            raise MachineError(f"channel is {channel!r}, but no [[channel]] has that name.")
        channel = channels.index(channel)
    name = table.get("name", f"bearing {number}")
    return MountedBearing(name, geometry, table.get("shaft", 1), channel)

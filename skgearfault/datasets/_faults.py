"""What each fault does to a gearbox, in orders of the input shaft. No signal is made here."""

from dataclasses import dataclass, field

import numpy as np

from skgearfault._validation import check_choice
from skgearfault.kinematics import Bearing, GearTrain, Planetary

# A local fault's share of a tooth: how deeply it dents the mesh, and how hard it strikes.
LOCAL_FAULTS = {"crack": (0.6, 0.25), "chip": (0.3, 0.6), "broken": (1.0, 1.0)}
GEAR_FAULTS = (*LOCAL_FAULTS, "wear", "eccentricity")
# The line at which a bearing fault strikes, and the one at which it passes the load zone.
BEARING_FAULTS = {
    "outer_race": ("outer race", None),
    "inner_race": ("inner race", "shaft"),
    "ball": ("ball fault", "cage"),
    "missing_ball": ("cage", None),
}
DEFAULT_BEARING = Bearing(9, 7.94, 39.04)


@dataclass(frozen=True)
class Fault:
    """One fault of a simulated gearbox.

    Parameters
    ----------
    kind : str
        Of a gear: "crack", "chip", "broken", "wear" or "eccentricity".
        Of a bearing: "outer_race", "inner_race", "ball" or "missing_ball".
    part : int or str, default=0
        In a `GearTrain`, gears count from 0 in the order listed: 0 drives stage 1 and 1 is
        driven by it. In a `Planetary` stage, "sun" (or 0), "planet" or "ring".
        A bearing fault is on that gear's shaft.
    severity : float, default=1
        From 0, which changes nothing, to 1.
    """

    kind: str
    part: int | str = 0
    severity: float = 1.0

    def __post_init__(self) -> None:
        check_choice(self.kind, "kind", [*GEAR_FAULTS, *BEARING_FAULTS])
        if not 0 <= self.severity <= 1:
            raise ValueError(f"severity must be from 0 to 1, got {self.severity}.")


@dataclass(frozen=True)
class Gear:
    """``strikes`` is how often one tooth meshes; ``turns`` is the rotation under its bearing."""

    mesh: int
    teeth: int
    strikes: float
    turns: float


@dataclass
class Mesh:
    """One mesh: its order, and the gears' own rates, which always modulate it a little."""

    order: float
    wobbles: list[float]
    wear: float = 0.0
    eccentricities: list[tuple[float, float]] = field(default_factory=list)  # (order, depth)


def lay_out(gearbox: GearTrain | Planetary) -> tuple[list[Mesh], dict[int | str, Gear]]:
    """The meshes of a healthy gearbox, and its gears by the names that `Fault` uses."""
    lines = gearbox.frequencies()
    gears: dict[int | str, Gear] = {}
    if isinstance(gearbox, GearTrain):
        meshes = []
        for k, stage in enumerate(gearbox.stages):
            shafts = [lines[f"shaft {k + 1}"], lines[f"shaft {k + 2}"]]
            meshes.append(Mesh(lines[f"mesh {k + 1}"], shafts))
            gears |= {2 * k + i: Gear(k, stage[i], shafts[i], shafts[i]) for i in (0, 1)}
        return meshes, gears
    for part in ("sun", "planet", "ring"):
        teeth = getattr(gearbox, part)
        turns = lines.get(part) or lines["mesh"] / teeth
        gears[part] = Gear(0, teeth, lines[f"{part} fault"], turns)
    gears[0] = gears["sun"]
    return [Mesh(lines["mesh"], [lines["mesh"] / gearbox.sun, lines["planet fault"]])], gears


def planet_angles(gearbox: Planetary) -> np.ndarray:
    """Where the planets sit, in turns: as evenly as the teeth allow."""
    slots = gearbox.sun + gearbox.ring
    return np.round(np.arange(gearbox.n_planets) * slots / gearbox.n_planets) / slots

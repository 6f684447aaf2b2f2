"""The frequencies at which gears and bearings show their faults.

Each ``frequencies`` method returns a labelled ``pandas.Series`` in hertz. With the default
``shaft_hz=1`` the values are orders of the input shaft.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from skgearfault._validation import check_choice, check_count, check_positive

__all__ = ["Bearing", "GearTrain", "Planetary"]


def _labelled(orders: dict[str, float], shaft_hz: float) -> pd.Series:
    return pd.Series(orders, name="hertz", dtype=float) * check_positive(shaft_hz, "shaft_hz")


@dataclass(frozen=True)
class GearTrain:
    """Gears on fixed axes. Shaft 1 is the input, and stage k joins shaft k to shaft k + 1.

    Parameters
    ----------
    stages : sequence of (int, int)
        Teeth of the driving and the driven gear of each stage.

    Examples
    --------
    >>> GearTrain([(8, 42)]).frequencies(20, n_sidebands=0).round(4).to_dict()
    {'shaft 1': 20.0, 'shaft 2': 3.8095, 'mesh 1': 160.0, 'hunting tooth 1': 0.9524, \
'assembly phase 1': 80.0}
    """

    stages: Sequence[tuple[int, int]]

    def __post_init__(self) -> None:
        if not self.stages or any(not hasattr(s, "__len__") or len(s) != 2 for s in self.stages):
            raise ValueError(
                f"stages must list (driving, driven) teeth, as in [(32, 96)], got {self.stages!r}."
            )
        for number, stage in enumerate(self.stages, 1):
            for teeth in stage:
                check_count(teeth, f"A tooth count of stage {number}")

    def frequencies(self, shaft_hz: float = 1.0, *, n_sidebands: int = 1) -> pd.Series:
        """Shafts, and each stage's mesh, sidebands, hunting-tooth and assembly-phase frequency."""
        lines = {"shaft 1": 1.0}
        for k, (driving, driven) in enumerate(self.stages, 1):
            mesh, common = lines[f"shaft {k}"] * driving, math.gcd(driving, driven)
            lines[f"shaft {k + 1}"] = mesh / driven
            lines[f"mesh {k}"] = mesh
            lines[f"hunting tooth {k}"] = mesh * common / (driving * driven)
            lines[f"assembly phase {k}"] = mesh / common
            for shaft in (f"shaft {k}", f"shaft {k + 1}"):
                for n in range(1, check_count(n_sidebands, "n_sidebands", 0) + 1):
                    lines[f"mesh {k} - {n} x {shaft}"] = abs(mesh - n * lines[shaft])
                    lines[f"mesh {k} + {n} x {shaft}"] = mesh + n * lines[shaft]
        return _labelled(lines, shaft_hz)


@dataclass(frozen=True)
class Planetary:
    """One planetary stage.

    Parameters
    ----------
    sun, planet, ring : int
        Tooth counts. The ring has ``sun + 2 * planet`` teeth, give or take 4 for profile shift.
    n_planets : int, default=3
    driven, fixed : {"sun", "carrier", "ring"}, default="sun" and "ring"
        The member that turns at ``shaft_hz``, and the one that stands still.

    Examples
    --------
    >>> Planetary(20, 40, 100).frequencies(30)[["carrier", "mesh", "sun fault"]].round(9).tolist()
    [5.0, 500.0, 75.0]
    """

    sun: int
    planet: int
    ring: int
    n_planets: int = 3
    driven: str = "sun"
    fixed: str = "ring"

    def __post_init__(self) -> None:
        for name in ("sun", "planet", "ring", "n_planets"):
            check_count(getattr(self, name), name)
        members = ["sun", "carrier", "ring"]
        check_choice(self.fixed, "fixed", members)
        check_choice(self.driven, "driven", [m for m in members if m != self.fixed])
        if abs(self.ring - self.sun - 2 * self.planet) > 4:
            raise ValueError(
                f"A ring of {self.ring} teeth cannot hold a sun of {self.sun} and planets of "
                f"{self.planet}: it needs about {self.sun + 2 * self.planet}."
            )
        room = (self.sun + self.planet) * math.sin(math.pi / self.n_planets)
        if self.n_planets > 1 and room <= self.planet + 2:
            raise ValueError(
                f"{self.n_planets} planets of {self.planet} teeth would collide round a sun of "
                f"{self.sun}."
            )

    def frequencies(self, shaft_hz: float = 1.0) -> pd.Series:
        """Member speeds, mesh, planet pass, and the rate at which one bad tooth strikes.

        "planet fault" is for one flank; a tooth damaged on both strikes twice as often.
        """
        # Willis: the speeds, weighted so, sum to zero.
        weights = {"sun": self.sun, "ring": self.ring, "carrier": -self.sun - self.ring}
        (free,) = weights.keys() - {self.driven, self.fixed}
        speeds = {self.driven: 1.0, self.fixed: 0.0, free: -weights[self.driven] / weights[free]}
        mesh = self.sun * abs(speeds["sun"] - speeds["carrier"])
        lines = {member: abs(speeds[member]) for member in weights if member != self.fixed}
        lines |= {
            "mesh": mesh,
            "planet pass": self.n_planets * abs(speeds["carrier"]),
            "sun fault": self.n_planets * mesh / self.sun,
            "planet fault": mesh / self.planet,
            "ring fault": self.n_planets * mesh / self.ring,
        }
        return _labelled(lines, shaft_hz)


@dataclass(frozen=True)
class Bearing:
    """A rolling bearing whose inner race turns with the shaft. Diameters share any one unit.

    Examples
    --------
    >>> Bearing(9, 0.3126, 1.537).frequencies()[["outer race", "inner race"]].round(3).tolist()
    [3.585, 5.415]
    """

    n_balls: int
    ball_diameter: float
    pitch_diameter: float
    contact_angle_deg: float = 0.0

    def __post_init__(self) -> None:
        room = math.sin(math.pi / check_count(self.n_balls, "n_balls", 3))
        room *= check_positive(self.pitch_diameter, "pitch_diameter")
        if check_positive(self.ball_diameter, "ball_diameter") > room * (1 + 1e-9):
            raise ValueError(
                f"{self.n_balls} balls of diameter {self.ball_diameter} do not fit on a pitch "
                f"diameter of {self.pitch_diameter}."
            )
        if not 0 <= self.contact_angle_deg <= 90:
            raise ValueError(f"contact_angle_deg must be 0 to 90, got {self.contact_angle_deg}.")

    def frequencies(self, shaft_hz: float = 1.0) -> pd.Series:
        """Cage (FTF), outer race (BPFO), inner race (BPFI), ball spin (BSF) and twice that."""
        size = self.ball_diameter / self.pitch_diameter
        slip = size * math.cos(math.radians(self.contact_angle_deg))
        cage, spin = (1 - slip) / 2, (1 - slip**2) / (2 * size)
        lines = {
            "cage": cage,
            "outer race": self.n_balls * cage,
            "inner race": self.n_balls * (1 - cage),
            "ball spin": spin,
            "ball fault": 2 * spin,
        }
        return _labelled(lines, shaft_hz)

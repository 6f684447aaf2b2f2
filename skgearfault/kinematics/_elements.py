"""Gear stages and bearings, each on its own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from skgearfault._validation import check_choice, check_count, check_positive

if TYPE_CHECKING:
    import pandas as pd

LEAST_FILL = 0.1  # of a pitch circle by its balls; inches beside millimetres give under 0.04


def labelled(orders: dict[str, float], shaft_hz: float) -> "pd.Series":
    """Orders as a series in hertz."""
    import pandas as pd  # slow to import, and a diagnosis needs no table of frequencies

    return pd.Series(orders, name="hertz", dtype=float) * check_positive(shaft_hz, "shaft_hz")


def check_teeth(stage: Sequence[int], number: int) -> tuple[int, int]:
    """The driving and the driven teeth of a fixed-axis stage."""
    if not hasattr(stage, "__len__") or len(stage) != 2:
        raise ValueError(
            f"Stage {number} must list (driving, driven) teeth, as in (32, 96), got {stage!r}."
        )
    driving, driven = (check_count(teeth, f"A tooth count of stage {number}") for teeth in stage)
    return driving, driven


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
        if not self.stages:
            raise ValueError("stages must list (driving, driven) teeth, as in [(32, 96)].")
        for number, stage in enumerate(self.stages, 1):
            check_teeth(stage, number)

    def frequencies(self, shaft_hz: float = 1.0, *, n_sidebands: int = 1) -> "pd.Series":
        """Shafts, and each stage's mesh, sidebands, hunting-tooth and assembly-phase frequency.

        Parameters
        ----------
        shaft_hz : float, default=1
            Speed of shaft 1, in hertz.
        n_sidebands : int, default=1
            Sidebands of each shaft to list on either side of a mesh.

        Returns
        -------
        pandas.Series
            Frequencies in hertz, by name.
        """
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
        return labelled(lines, shaft_hz)


@dataclass(frozen=True)
class Planetary:
    """One planetary stage.

    Parameters
    ----------
    sun, planet, ring : int
        Tooth counts. The ring has ``sun + 2 * planet`` teeth, give or take 4 for profile shift.
    n_planets : int, default=3
        Number of planets.
    driven, fixed : {"sun", "carrier", "ring"}, default="sun" and "ring"
        The member that turns at ``shaft_hz``, and the one that stands still. The third is the
        stage's output.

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
            object.__setattr__(self, name, check_count(getattr(self, name), name))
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

    @property
    def output(self) -> str:
        """The member that is neither driven nor fixed."""
        (free,) = {"sun", "carrier", "ring"} - {self.driven, self.fixed}
        return free

    @property
    def orders(self) -> dict[str, float]:
        """The lines of `frequencies`, in turns of the driven member."""
        # Willis: the speeds, weighted so, sum to zero.
        weights = {"sun": self.sun, "ring": self.ring, "carrier": -self.sun - self.ring}
        speeds = {self.driven: 1.0, self.fixed: 0.0}
        speeds[self.output] = -weights[self.driven] / weights[self.output]
        mesh = self.sun * abs(speeds["sun"] - speeds["carrier"])
        return {member: abs(speeds[member]) for member in weights if member != self.fixed} | {
            "mesh": mesh,
            "planet pass": self.n_planets * abs(speeds["carrier"]),
            "sun fault": self.n_planets * mesh / self.sun,
            "planet fault": mesh / self.planet,
            "ring fault": self.n_planets * mesh / self.ring,
        }

    def frequencies(self, shaft_hz: float = 1.0) -> "pd.Series":
        """Member speeds, mesh, planet pass, and the rate at which one bad tooth strikes.

        "planet fault" is for one flank; a tooth damaged on both strikes twice as often.

        Parameters
        ----------
        shaft_hz : float, default=1
            Speed of the driven member, in hertz.

        Returns
        -------
        pandas.Series
            Frequencies in hertz, by name.
        """
        return labelled(self.orders, shaft_hz)


@dataclass(frozen=True)
class BearingOrders:
    """A rolling bearing as a catalogue gives it, in turns of its own shaft.

    Any of the four may be left out. That fault is then not sought by name.

    Parameters
    ----------
    outer, inner : float, default=None
        How often a ball passes one point of the outer race (BPFO) and of the inner race (BPFI).
    ball : float, default=None
        Twice the ball spin (BSF): a flaw on a ball meets both races in each of its turns.
    cage : float, default=None
        Speed of the cage (FTF).

    Examples
    --------
    >>> BearingOrders(outer=3.052, inner=4.948, ball=3.984, cage=0.382).outer
    3.052
    """

    outer: float | None = None
    inner: float | None = None
    ball: float | None = None
    cage: float | None = None

    def __post_init__(self) -> None:
        given = {name: value for name, value in vars(self).items() if value is not None}
        if not given:
            raise ValueError("Give at least one of outer, inner, ball and cage.")
        for name, value in given.items():
            object.__setattr__(self, name, check_positive(value, name))
        if self.outer and self.inner and self.outer > self.inner:
            raise ValueError(
                f"outer ({self.outer:g}) cannot exceed inner ({self.inner:g}). Are they swapped?"
            )
        if self.cage and self.cage >= 1:
            raise ValueError(
                f"cage is {self.cage:g}, but a cage turns slower than its shaft. Give orders, "
                "not hertz: divide each frequency by the shaft's."
            )


@dataclass(frozen=True)
class Bearing:
    """A rolling bearing whose inner race turns with the shaft.

    Parameters
    ----------
    n_balls : int
        Balls or rollers in one row.
    ball_diameter, pitch_diameter : float
        Diameter of a ball, and of the circle through the balls' centres, in any one unit.
    contact_angle_deg : float, default=0
        Angle of the load line from the radial plane, in degrees.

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
        room = math.sin(math.pi / check_count(self.n_balls, "The number of balls", 3))
        room *= check_positive(self.pitch_diameter, "pitch_diameter")
        if check_positive(self.ball_diameter, "ball_diameter") > room * (1 + 1e-9):
            raise ValueError(
                f"{self.n_balls} balls of diameter {self.ball_diameter} do not fit on a pitch "
                f"diameter of {self.pitch_diameter}."
            )
        if self.ball_diameter < LEAST_FILL * room:
            raise ValueError(
                f"{self.n_balls} balls of diameter {self.ball_diameter} would fill only "
                f"{self.ball_diameter / room:.0%} of a pitch circle of {self.pitch_diameter}. "
                "Give both diameters in the same unit."
            )
        if not 0 <= self.contact_angle_deg <= 90:
            raise ValueError(f"contact_angle_deg must be 0 to 90, got {self.contact_angle_deg}.")

    @property
    def orders(self) -> BearingOrders:
        """The defect frequencies, in turns of the bearing's shaft."""
        size = self.ball_diameter / self.pitch_diameter
        slip = size * math.cos(math.radians(self.contact_angle_deg))
        cage = (1 - slip) / 2
        return BearingOrders(
            self.n_balls * cage, self.n_balls * (1 - cage), (1 - slip**2) / size, cage
        )

    def frequencies(self, shaft_hz: float = 1.0) -> "pd.Series":
        """Cage (FTF), outer race (BPFO), inner race (BPFI), ball spin (BSF) and twice that.

        Parameters
        ----------
        shaft_hz : float, default=1
            Speed of the bearing's shaft, in hertz.

        Returns
        -------
        pandas.Series
            Frequencies in hertz, by name.
        """
        outer, inner, ball, cage = vars(self.orders).values()
        lines = {
            "cage": cage,
            "outer race": outer,
            "inner race": inner,
            "ball spin": ball / 2,
            "ball fault": ball,
        }
        return labelled(lines, shaft_hz)

"""What a sound gearbox does that a perfect one would not.

The sizes follow the healthy gearboxes of the PHM 2009 data challenge, which
``benchmarks/gear_signals.py`` sets beside these.
"""

from functools import partial

import numpy as np

from skgearfault.datasets._simulator._faults import planet_angles
from skgearfault.datasets._simulator._forces import IMPACT, LATER_STAGE, Shaft
from skgearfault.kinematics import Gear, Machine, Planetary

N_SHAFT_HARMONICS = 10
TOOTH_IMPACT = 0.007  # of a typical sound tooth, as a share of a broken one's
TOOTH_SCATTER = 0.7  # deviation of its logarithm from tooth to tooth
RUBBING = 0.39  # power of the teeth's errors by which friction noise follows them
KNOCK = 0.07  # of teeth that cross their backlash, as a share of a broken tooth's impact


def _errors(build: np.random.Generator, teeth: int) -> np.ndarray:
    """Of each tooth of a gear. A sound one is within its tolerance."""
    return np.exp(TOOTH_SCATTER * build.normal(size=teeth).clip(-2, 2))


class Untidiness:
    """The flaws of one assembly of a machine, as they show in one recording.

    What belongs to the assembly is drawn from its own generator, always in the same order, so
    it is the same in every recording. The shaft's generator varies it from one to the next.
    """

    def __init__(self, machine: Machine, assembly: int, amount: float, shaft: Shaft, load: float):
        self.machine, self.amount, self.shaft, self.load = machine, amount, shaft, load
        self.clock = Shaft(np.arange(len(shaft.turns)), 1.0, shaft.fs, shaft.rng)  # a turn a sample
        build = np.random.default_rng([assembly, *(gear.teeth for gear in machine.gears)])
        self.mains_hz = float(build.choice([50, 60]))
        self.slip = min(amount, 1) * build.uniform(0.002, 0.015) * shaft.rng.lognormal(0, 0.1)
        self.tones = 1 / (1 + 3 * amount)  # the mesh no longer stands so far above the rest
        runout = self._runout(build)
        self.force = self._shaft_harmonics(build)
        taps, grip = self._tooth_errors(build)
        self.roughness = runout * grip
        self.roughness /= np.sqrt(np.mean(self.roughness**2))  # friction is uneven, not greater
        self.impacts = taps + self._backlash(build) + self._rattle(build, runout)
        self.pickup = self._hum(build) + self._drive_whine(build)

    def _size(self, build: np.random.Generator, typical: float, scatter: float = 0.4) -> float:
        today = self.shaft.rng.lognormal(0, 0.2)
        return (
            self.amount
            * typical
            * float(np.exp(scatter * np.clip(build.normal(), -1.5, 1.5)))
            * today
        )

    def _tone(self, hertz: float) -> np.ndarray:
        """A tone that does not follow the shaft; nothing past the anti-alias filter."""
        pace = hertz / self.shaft.fs
        return self.clock.wave(pace) * self.clock.resolves(pace)

    def _runout(self, build: np.random.Generator) -> np.ndarray:
        """Runout squeezes the teeth once and twice a turn, and a motor twice a mains cycle."""
        level = self._size(build, 0.02, 0.8) * self._tone(2 * self.mains_hz)
        for order in self.machine.shafts:
            for harmonic in (1, 2):
                wave = self.shaft.wave(harmonic * order, build.random())
                level += self._size(build, 0.2 / harmonic) * wave
        return np.exp(level)

    def _shaft_harmonics(self, build: np.random.Generator) -> np.ndarray:
        """Unbalance, misalignment and play."""
        force = np.zeros(len(self.shaft.turns), np.float32)
        for number, order in enumerate(self.machine.shafts):
            for harmonic in range(1, N_SHAFT_HARMONICS + 1):
                size, start = self._size(build, 0.022 * LATER_STAGE**number, 0.7), build.random()
                if self.shaft.resolves(harmonic * order):
                    force += size * self.shaft.wave(harmonic * order, start)
        return force

    def _tooth_errors(self, build: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of teeth meets with a tap and then rubs, by the product of their errors."""
        impacts, grip = np.zeros((2, len(self.shaft.turns)), np.float32)
        for number, stage in enumerate(self.machine.stages, 1):
            gears = [gear for gear in self.machine.gears if gear.stage == number]
            size = self._size(build, TOOTH_IMPACT, 0.3) * IMPACT * self.shaft.fs * self.load**0.5
            errors = [_errors(build, gear.teeth) for gear in gears]
            places = planet_angles(stage) if isinstance(stage, Planetary) else [0.0]
            meshed = (self.shaft.turns * gears[0].mesh).astype(int)
            pairs, rubbing = np.arange(meshed[0], meshed[-1] + 1) / gears[0].mesh, 0.0
            for place in places:
                if isinstance(stage, Planetary):  # the planets share a sun and a ring only
                    errors[1] = _errors(build, stage.planet)
                taps = partial(self._taps, gears, errors, place)
                impacts += size * self.shaft.strikes(gears[0].mesh, 0.0, taps, 0.02)
                rubbing += np.log(taps(pairs)) / len(places) ** 0.5
            grip += (rubbing - np.mean(rubbing))[meshed - meshed[0]]
        return impacts, np.exp(grip * np.float32(RUBBING * self.amount**0.5))

    @staticmethod
    def _taps(
        gears: list[Gear], errors: list[np.ndarray], place: float, turns: np.ndarray
    ) -> np.ndarray:
        """The taps at one planet, which stands ``place`` turns round the carrier."""
        count, taps = np.rint(turns * gears[0].mesh), np.ones(len(turns))
        for gear, error in zip(gears, errors, strict=True):
            ahead = {"sun": -place, "ring": place}.get(gear.role, 0.0) * gear.teeth
            taps *= error[np.rint(count + ahead).astype(int) % gear.teeth]
        if len(gears) == 2:
            return taps
        # A third gear's errors multiply in, so the power keeps the scatter that of a pair.
        nearness = np.exp(np.cos(2 * np.pi * (gears[0].carrier * turns + place)) - 1)
        return taps ** np.sqrt(2 / 3) * nearness

    def _backlash(self, build: np.random.Generator) -> np.ndarray:
        """Once in each turn of a geared shaft its teeth part and knock, at about one angle."""
        impacts = np.zeros(len(self.shaft.turns), np.float32)
        for order in self.machine.shafts if self.machine.stages else ():
            size = self._size(build, 2 * KNOCK) * IMPACT * self.shaft.fs
            start, jitter = build.random(), build.uniform(0.001, 0.006)
            impacts += size * self.shaft.strikes(order, start, self._uneven, jitter)
        return impacts

    def _uneven(self, turns: np.ndarray) -> np.ndarray:
        return self.shaft.rng.lognormal(0, 0.25, len(turns))

    def _rattle(self, build: np.random.Generator, runout: np.ndarray) -> np.ndarray:
        """Knocks at random, most often where runout unloads the teeth, and at light load."""
        rng, turns = self.shaft.rng, self.shaft.turns
        per_turn = self._size(build, 0.4, 0.6) * bool(self.machine.stages) / self.load**0.5
        when = rng.uniform(turns[0], turns[-1], rng.poisson(min(2 * per_turn, 50) * np.ptp(turns)))
        places = np.searchsorted(turns, when)
        places = places[rng.random(len(places)) < 0.5 * runout[places]]
        sizes = rng.choice([-1, 1], len(places)) * rng.lognormal(0, 0.5, len(places))
        impacts = np.zeros(len(turns), np.float32)
        impacts[places] = KNOCK * IMPACT * self.shaft.fs * sizes
        return impacts

    def _hum(self, build: np.random.Generator) -> np.ndarray:
        """The mains and its harmonics, picked up by the cable."""
        hertz, size = self.mains_hz * self.shaft.rng.normal(1, 3e-4), self._size(build, 0.005, 1)
        return np.sum([size / k * self._tone(k * hertz) for k in (1, 2, 3, 5)], axis=0)

    def _drive_whine(self, build: np.random.Generator) -> np.ndarray:
        """An inverter's switching tone, with sidebands at twice the motor's supply frequency."""
        supply = build.choice([1, 2]) * (1 + build.uniform(0.005, 0.02) * min(self.load, 2))
        carrier = self._size(build, 0.04, 0.7) * self._tone(build.uniform(3000, 9000))
        return carrier * (1 + self.shaft.wave(2 * supply))

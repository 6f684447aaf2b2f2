"""Each defect's score in one stretch. The strongest fault takes its lines away from the rest."""

from dataclasses import dataclass, field

import numpy as np
from numpy import ndarray

from skgearfault.kinematics import Defect, Gear, Machine

from ._decision import strength_of
from ._envelopes import PADDING
from ._families import BLUR, Families, Lines
from ._gears import Gears
from ._lines import power_of
from ._stretch import Stretch

N_SIZES = 4
FEWEST_REPEATS = 3  # of a fault in the record, for anything to be measured
ALIKE = 0.85  # a rival this close, on the same lines, cannot be ruled out
MOST_STRAYS = 4


@dataclass
class Score:
    """What a stretch shows of one defect, or of a family of lines that fits none."""

    strength: float
    size: ndarray  # (n_channels, at most N_SIZES)
    channel: int
    band: ndarray  # in bins
    order: float  # as found
    lines: ndarray  # the orders of its harmonics and sidebands
    heights: ndarray  # the spectrum in which they were sought
    per_order: float  # points of that spectrum
    rivals: list[int] = field(default_factory=list)  # defects that would explain it as well


def examine(
    stretch: Stretch, machine: Machine, with_strays: bool = True
) -> tuple[dict[int, Score], list[Score]]:
    """The scores of those of ``machine.defects`` that can be measured, and the stray families."""
    scores, lines = {}, Lines(stretch, machine)
    if machine.stages:
        gears = Gears(stretch, machine)
        scores = _score_teeth(gears, machine.gears) | _score_meshes(gears, machine.gears)
    scores |= _score_bearings(lines, machine.defects)
    return scores, _score_strays(lines) if with_strays else []


def rates_to_seek(stretch: Stretch, defects: tuple[Defect, ...]) -> list[tuple[int, Defect]]:
    """The numbered bearing defects that a stretch can show. A roller may show at its spin too."""
    sought = [(k, defect) for k, defect in enumerate(defects) if not defect.mesh]
    sought += [(k, d._replace(order=d.order / 2)) for k, d in sought if d.fault == "ball"]
    fastest = stretch.envelopes.heights.shape[-1] / PADDING / 2.5
    return [(k, d) for k, d in sought if FEWEST_REPEATS <= d.order * stretch.turns < fastest]


def _family_score(lines: Lines, found: Families, k: int, strength: float) -> Score:
    envelopes, per_order = lines.stretch.envelopes, lines.per_order
    channel, band = divmod(int(found.row[k]), len(envelopes.edges))
    orders, heights = np.array(sorted({*found.lines[k].tolist()})), envelopes.heights[found.row[k]]
    points = np.rint(found.lines[k, :3, None]).astype(np.intp) + np.arange(-2, 3)
    weights = heights.take(points, mode="clip").astype(float) ** 4 + 1e-12
    order = (weights * points / np.arange(1, 4)[:, None]).sum() / weights.sum() / per_order
    where = envelopes.edges[band], order, orders / per_order, heights.copy()
    return Score(float(strength), found.size[k], channel, *where, per_order)


def _score_bearings(lines: Lines, defects: tuple[Defect, ...]) -> dict[int, Score]:
    scores: dict[int, Score] = {}
    sought = rates_to_seek(lines.stretch, defects)
    while sought:
        found = lines.search([defect for _, defect in sought])
        strengths = strength_of("bearing", found.measures, found.knocks)
        numbers = np.array([number for number, _ in sought])
        strongest = {int(numbers[k]): k for k in strengths.argsort()}
        scores |= {n: _family_score(lines, found, k, strengths[k]) for n, k in strongest.items()}
        if strengths.max() < 1:
            break
        # A fault's sidebands can pass for another fault, but its own lines are the deepest.
        place = found.place[first := np.where(strengths >= 1, found.depth, 0).argmax()]
        same = np.abs(found.place - place) <= max(1, 2 * BLUR * place)
        fits = np.where(same & (strengths >= max(1, ALIKE * strengths[first])), found.fit, 0)
        best, alike = int(numbers[fits.argmax()]), set(numbers[fits >= ALIKE * fits.max()].tolist())
        scores[best].rivals = sorted(alike - {best})
        # Any flaw can be modulated by its shaft and by its cage.
        lines.remove(place, [d.sideband for d in defects if d.part == defects[best].part])
        sought = [(number, defect) for number, defect in sought if number not in alike]
    return scores


def _score_strays(lines: Lines) -> list[Score]:
    strays: list[Score] = []
    while len(strays) < MOST_STRAYS and (found := lines.strays()) is not None:
        strengths = strength_of("stray", found.measures, found.knocks)
        if strengths[best := int(strengths.argmax())] < 1:
            break
        strays.append(_family_score(lines, found, best, strengths[best]))
        sideband = (found.lines[best, 7] - found.place[best]) / lines.per_order
        lines.remove(found.place[best], [1, sideband])
    return strays


def _score_teeth(gears: Gears, parts: tuple[Gear, ...]) -> dict[int, Score]:
    envelopes, turns, fastest = gears.stretch.envelopes, gears.turns, gears.n_bins / 16
    left = [k for k, g in enumerate(parts) if FEWEST_REPEATS <= g.strikes * turns < fastest]
    scores: dict[int, Score] = {}
    explained: list[float] = []
    while left:
        averages = gears.averages([parts[k] for k in left], explained)
        for k, average in zip(left, averages, strict=True):
            strengths = strength_of("tooth", average.measures, ~average.recurs) * gears.live
            channel, rate = int(strengths.argmax()), parts[k].strikes
            whole_band = envelopes.heights[len(envelopes.edges) * (channel + 1) - 1].copy()
            where = average.band[channel], rate, rate * np.arange(1, 7), whole_band, PADDING * turns
            scores[k] = Score(float(strengths[channel]), average.size, channel, *where)
        if scores[best := max(left, key=lambda k: scores[k].strength)].strength < 1:
            break
        explained.append(parts[best].strikes)
        alike = [k for k in left if abs(parts[k].strikes - explained[-1]) * turns < 0.5]
        left = [k for k in left if k not in alike]
        scores[best].rivals = [k for k in alike if k != best]  # gears on one shaft strike alike
    return scores


def _score_meshes(gears: Gears, parts: tuple[Gear, ...]) -> dict[int, Score]:
    """Eccentricity of each gear, then wear of each stage, numbered as a machine's defects are."""
    stretch, scores = gears.stretch, {}
    top = int(5 * max(gear.mesh for gear in parts) * stretch.turns)
    heights = power_of(stretch.spectrum[:, :top]) / stretch.floor[:, :top]

    def score(strengths: ndarray, size: ndarray, order: float, lines: ndarray) -> Score:
        channel, band = int(strengths.argmax()), np.array([0, gears.n_bins - 1])
        where = band, order, lines.ravel(), heights[channel], stretch.turns
        return Score(float(strengths[channel]), size, channel, *where)

    for k, gear in enumerate(parts, len(parts)):
        if gear.turns * stretch.turns >= FEWEST_REPEATS and gears.shows_runout(gear):
            measures, depths = gears.runout(gear)
            sidebands = gear.mesh * np.array([[1], [2]]) + gear.turns * np.array([-1, 1])
            strengths = strength_of("eccentricity", measures) * gears.live
            scores[k] = score(strengths, depths, gear.turns, sidebands)
    for k, gear in enumerate({gear.stage: gear for gear in parts}.values(), 2 * len(parts)):
        if (count := len(gears.harmonics(gear))) > 1:
            # The path to the sensor sets this share as much as the teeth do, so it stays under 1.
            ratios = gears.wear(gear)
            total = np.square(ratios).sum(axis=1)
            size, lines = np.c_[np.sqrt(total), ratios], gear.mesh * np.arange(1, count + 1)
            scores[k] = score(np.minimum(total / (1 + total), 0.999), size, gear.mesh, lines)
    return scores

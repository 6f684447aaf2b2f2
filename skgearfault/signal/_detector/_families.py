"""Families of lines in envelope spectra, as a flaw in a bearing gives them, and their measures."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy import fft

from skgearfault.kinematics import Defect, Machine

from ._envelopes import PADDING, envelope_spectra
from ._lines import LINE, mains_bins, near, peaks_of, widen
from ._speed import CONFIRMED, TOLERANCE
from ._stretch import Stretch

NOISE = 3.0  # the height that noise passes at one point in ten of a widened spectrum
SLIP = 0.01  # deviation of a real bearing's rates from those of pure rolling
BLUR = 0.0015  # relative half-width over which a line is gathered, since rolling elements slip
PEAKS_OF_NOISE = 0.26  # their mean over all points
# The lines of a family: six harmonics, and a sideband on either side of the first three.
HARMONICS = np.array([1, 2, 3, 4, 5, 6, 1, 1, 2, 2, 3, 3])
SIDES = np.array([0, 0, 0, 0, 0, 0, -1, 1, -1, 1, -1, 1])
WORTH = np.where(SIDES, 0.5, 1).astype(np.float32)
AROUND = np.geomspace(0.4, 6.5, 512)
SLOWEST_STRAY = 1.5  # orders; a slower family may be of a shaft that nobody mentioned
N_TALLEST = 4
# Shares of a family's rate at which one that is 2 to 5 times slower would have lines too.
SLOWER = np.array([[k / m for k in range(1, 4 * m) if k % m][-4:] for m in (2, 3, 4, 5)])


class Families(NamedTuple):
    """One for each defect sought, in the band that shows it best. Places are points."""

    row: ndarray
    place: ndarray
    lines: ndarray  # the places of its lines, (n_candidates, 12)
    fit: ndarray  # the summed log heights of those
    size: ndarray  # the same in the best band of four widths, (n_candidates, n_channels, 4)
    depth: ndarray  # of modulation, between that of the whole band and that of the deepest
    knocks: ndarray  # whether its lines are merely some of a shaft's
    measures: ndarray  # (n_candidates, n_measures); none depends on the machine


class Lines:
    """The peaks of a stretch's envelope spectra, from which those explained can be taken out."""

    def __init__(self, stretch: Stretch, machine: Machine):
        self.stretch, self.per_order = stretch, PADDING * stretch.turns
        peaks = peaks_of(stretch.envelopes.heights)
        peaks[:, : 2 * PADDING] = 0  # a slow change of level
        self.n_bands, self.n_points = len(stretch.envelopes.edges), peaks.shape[-1]
        hum = PADDING * mains_bins(stretch.duration_s, np.arange(2, 22, 2))  # twice in a cycle
        explained = self._near(hum, 5e-4) & (stretch.duration_s > 0.3)
        # Only gears pin the shafts down. Without them, their harmonics may be a bearing's own.
        if machine.stages and stretch.speed.confirmed:
            spacings = [s for s in gear_rates(machine) * self.per_order if s >= 5 * PADDING]
            harmonics = np.concatenate([[], *(np.arange(s, self.n_points, s) for s in spacings)])
            explained |= self._near(harmonics, 1e-4 if stretch.tracked else 1e-3)
        peaks[:, explained] = 0
        self.tops, self.logs = peaks.max(axis=0), _gather(peaks)

    def _near(self, places: ndarray, spread: float, points: float = 0.5 * PADDING) -> ndarray:
        return near(places, points + spread * places, self.n_points)

    def remove(self, place: float, sidebands: Sequence[float]) -> None:
        """Take out a family with its sidebands, in orders, so that no line accuses twice."""
        sides = np.outer(np.arange(-5, 6), [0, *sidebands]).ravel() * self.per_order
        lines = np.abs(np.arange(0, self.n_points + place, place)[:, None] + sides)
        kept = ~self._near(lines, 2.5 * BLUR, PADDING)
        self.tops *= kept
        self.logs *= kept

    def _at(self, places: ndarray) -> ndarray:
        return np.minimum(np.abs(places) + 0.5, self.n_points - 1).astype(np.intp)

    def search(self, defects: Sequence[Defect], reach: float = 0.0) -> Families:
        """Each defect's best family within ``reach``, or else as far as speed and slip allow."""
        speed, found = self.stretch.speed, []
        trust = speed.margin if speed.confirmed else 0.0
        reach = reach or (4 * SLIP if trust > 4 * CONFIRMED else TOLERANCE + 2 * SLIP)
        for defect in defects:
            place, side = defect.order * self.per_order, defect.sideband * self.per_order
            step = max(1 / (3 * place), BLUR / 1.5)
            slips = step * np.arange(-1 - int(reach / step), 2 + int(reach / step))
            n_lines = len(HARMONICS) if side else 6
            lines = HARMONICS[:n_lines, None] * place * np.exp(slips)
            points = self._at(lines + side * SIDES[:n_lines, None])
            penalty = np.minimum(0.5 * (slips / SLIP) ** 2, max(trust, 0.01)).astype(np.float32)
            first = (defect.channel or 0) * self.n_bands
            own = self.logs if defect.channel is None else self.logs[first : first + self.n_bands]
            scores = WORTH[:n_lines] @ own.take(points, axis=1) - penalty
            row, best = divmod(scores.argmax(), len(slips))
            found.append((first + row, lines[0, best]))
        return self._describe(defects, *map(np.array, zip(*found, strict=True)))

    def strays(self) -> Families | None:
        """Candidates for a family of any rate: the tallest lines, as its first three harmonics."""
        slowest = int(SLOWEST_STRAY * self.per_order)
        tops = np.flatnonzero(self.tops[slowest:] > 3 * LINE) + slowest
        places = np.outer(tops[self.tops[tops].argsort()[-N_TALLEST:]], [1, 1 / 2, 1 / 3]).ravel()
        if not len(places := places[places >= slowest]):
            return None
        sides = np.arange(0.3 * self.per_order, 1.3 * self.per_order)
        pairs = self._at(places[:, None, None] * HARMONICS[6:] + sides[:, None] * SIDES[6:])
        heights = np.log1p(self.logs.max(axis=0)[pairs])
        sides = sides[(heights[..., ::2] * heights[..., 1::2]).sum(axis=2).argmax(axis=1)]
        rates = np.c_[places, sides] / self.per_order
        found = self.search([Defect("", "", *own) for own in rates], BLUR)
        # A resonance that outlasts the impacts is narrow and loud, and whitening hides its lines.
        plain = self.plain[found.row // self.n_bands]
        own = np.take_along_axis(plain, self._at(found.lines[:, :2]).clip(0, len(plain.T) - 1), 1)
        lead = np.maximum(own[:, 0] - plain[:, slowest // 3 :].max(axis=1), -3)
        orders, speed = found.place / self.per_order, self.stretch.speed
        on_shaft = np.exp(-np.abs(orders - orders.round()) * self.stretch.turns)
        trust = np.c_[on_shaft, 0 * orders + min(np.log1p(speed.margin), 3)] * speed.confirmed
        return found._replace(measures=np.c_[found.measures, trust, np.log1p(own), lead])

    @cached_property
    def plain(self) -> ndarray:
        """As `logs`, for the envelope of each channel's loudest resonance, not whitened."""
        stretch, width = self.stretch, int(np.ptp(self.stretch.envelopes.edges[0]))
        starts = (stretch.floor.argmax(axis=1) - width // 2).clip(0, stretch.floor.shape[1] - width)
        bands = np.take_along_axis(stretch.spectrum, starts[:, None] + np.arange(width), axis=1)
        envelopes = np.abs(fft.ifft(bands, fft.next_fast_len(2 * width, real=True)))[:, None]
        spectra = envelope_spectra(envelopes, stretch.envelopes.edges[:1], self.n_points / PADDING)
        return _gather(peaks_of(spectra.heights))

    def _describe(self, defects: Sequence[Defect], rows: ndarray, places: ndarray) -> Families:
        """The measures of families at about these places, one for each defect."""
        stretch, per_order, row = self.stretch, self.per_order, rows[:, None]
        orders, sides = np.array([(d.order, d.sideband) for d in defects]).T
        lines = places[:, None] * HARMONICS + per_order * sides[:, None] * SIDES
        points = self._at(lines)
        logs = self.logs[row, points] * ((SIDES == 0) | (sides[:, None] > 0))
        fit = logs @ WORTH
        # Depths of modulation, (n_rows, n_candidates, 6).
        every_band = self.logs[:, own := points[:, :6]]
        depths = np.sqrt(NOISE * np.expm1(every_band) * stretch.envelopes.floor[:, own])
        n_bands, each = self.n_bands, np.arange(len(rows))
        depth = np.sort(depths[rows, each], axis=1)
        whole = depths[rows // n_bands * n_bands + n_bands - 1, each].sum(axis=1) + 0.01
        deepest = np.sort(depths, axis=2)[..., -2].max(axis=0) + 0.01
        # How full the spectrum is of other lines, from a little under the family's first line on.
        crowd = self.logs[row, self._at(places[:, None] * AROUND)]
        slower = self.logs[row[..., None], self._at(places[:, None, None] * SLOWER)].mean(axis=2)
        by_shaft = self.logs[row, self._at(places[:, None] * HARMONICS[6:] + per_order * SIDES[6:])]
        rivals = np.where(np.abs(np.log(places / places[:, None])) > SLIP, fit, 0).max(axis=1)
        found, confirmed = places / per_order, stretch.speed.confirmed
        slip = np.abs(np.log(found / orders))
        # A shaft that knocks gives all its harmonics alike, and a flaw in step with it does not.
        contrast = logs[:, :3].mean(axis=1) - by_shaft.mean(axis=1)
        knocks = (np.abs(found - found.round()) * stretch.turns < 1) & (contrast < 0.5)
        # An inverter whines at twice its output frequency, which leads the motor by its slip.
        whine = np.abs(found[:, None] / [2, 4] - 1.012).min(axis=1) < 0.015
        measures = [
            np.log1p(fit),
            *np.log1p(logs[:, :4].T),
            np.log1p(logs[:, 4:6].mean(axis=1)),
            np.log1p(logs[:, 6:].mean(axis=1)),
            np.log1p(by_shaft.mean(axis=1)),
            np.log(depth[:, -1] + 0.01),
            np.log(depth[:, -2] + 0.01),
            np.log(depth[:, :-2].sum(axis=1) + 0.01),
            np.log(whole),
            np.log(deepest),
            0.5 * np.log(stretch.envelopes.floor[rows, own[:, 0]]).clip(-12, 0),
            np.log1p(slower[:, 0]),
            np.log1p(slower[:, 1:].max(axis=1)),
            np.log(crowd.mean(axis=1) + 0.03),
            np.log1p(rivals),
            np.minimum(slip, 0.06) / SLIP * confirmed,
            np.full(len(rows), stretch.tracked),
            whine * confirmed,
            *([d.fault == fault for d in defects] for fault in ("inner race", "ball", "cage")),
        ]
        fits = every_band.sum(axis=-1).T.reshape(len(rows), -1, n_bands)
        size = np.maximum.reduceat(fits, stretch.envelopes.levels, axis=-1)[..., :-5:-1] + 1
        table = np.array(measures, np.float32).T
        return Families(rows, places, lines, fit + 1, size, np.sqrt(whole * deepest), knocks, table)


@lru_cache(maxsize=16)
def gear_rates(machine: Machine) -> ndarray:
    """The orders at which sound gears repeat: each alone, and any two in their common period."""
    own = {*machine.shafts, *(gear.strikes for gear in machine.gears)}
    common = {a / Fraction(a / b).limit_denominator(10_000).numerator for a in own for b in own}
    return np.unique(np.round([*common], 12))


def _gather(peaks: ndarray) -> ndarray:
    """The log of the height near each point over that of noise, and 0 under it."""
    heights = widen(peaks)
    # From ``low`` on a line spreads over several points, and over twice as many an octave higher.
    low, width, n = int(2 / BLUR), 6, peaks.shape[-1]
    first = low - width  # the point at which the first of the sums starts
    sums = peaks[:, first:] - np.float32(PEAKS_OF_NOISE)
    sums = sums[:, :-2] + sums[:, 1:-1] + sums[:, 2:]
    while low + width < n:
        sums = sums[:, : -width // 2] + sums[:, width // 2 :]
        own = sums[:, low - width // 2 - first :][:, :low] * np.float32((1 + 0.2 * width) ** -0.5)
        octave = heights[:, low : low + own.shape[-1]]
        np.maximum(octave, own, out=octave)
        sums, first = sums[:, 2 * low - 2 * width - first :], 2 * low - 2 * width
        low, width = 2 * low, 2 * width
    heights[:, -1] = 0  # read for every place past the end
    return np.log(np.maximum(heights * np.float32(1 / NOISE), 1, out=heights), out=heights)

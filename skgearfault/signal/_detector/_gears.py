"""Measures of a gear: its synchronous average, and the modulation of its mesh tones.

The stretch is at steady speed, so a synchronous average is the spectrum at a gear's harmonics.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy import fft

from skgearfault.kinematics import Gear, Machine

from ._lines import LINE, between_bins, power_of
from ._speed import mesh_tones
from ._stretch import Stretch

# Shares of the Nyquist frequency. The first is also taken as recorded, and the others whitened.
BANDS = np.array([(0, 1), (0, 1 / 8), (1 / 16, 1 / 4), (1 / 8, 1 / 2), (1 / 4, 3 / 4), (1 / 2, 1)])
TINY = 1e-12


class Average(NamedTuple):
    """What each channel's synchronous average shows of one damaged tooth."""

    measures: ndarray  # (n_channels, n_measures)
    recurs: ndarray  # whether the impact comes in every turn
    band: ndarray  # where it rings, in bins
    size: ndarray  # its crest over the signal's size, (n_channels, 4)


class Gears:
    """The gears of a machine, as one stretch shows them."""

    def __init__(self, stretch: Stretch, machine: Machine):
        self.stretch, self.turns, self.tones = stretch, stretch.turns, mesh_tones(machine)
        self.all_tones = np.concatenate([orders for mesh in self.tones for orders in mesh])
        self.n_bins = stretch.spectrum.shape[-1]
        self.live = stretch.spectrum[:, 1:9].any(axis=1)

    def _read(self, orders: ndarray) -> tuple[ndarray, ndarray]:
        """The spectrum at these orders, and the power of the noise there."""
        bins = self.turns * orders
        floor = self.stretch.floor.take(bins.astype(np.intp), axis=-1, mode="clip")
        return between_bins(self.stretch.spectrum, bins), floor

    def _on(self, orders: ndarray, others: ndarray) -> ndarray:
        return (np.abs(orders[..., None] - others) * self.turns < 1).any(axis=-1)

    def averages(self, gears: list[Gear], explained: list[float]) -> list[Average]:
        """Each gear's average. One impact shows in all of related rate, but most in its own."""
        distinct = {round(gear.strikes, 9): gear for gear in gears}
        by_rate = {rate: self._average(gear, explained) for rate, gear in distinct.items()}
        found = [by_rate[round(gear.strikes, 9)] for gear in gears]
        sizes = np.array([average.size[:, :2] for average in found]) + TINY
        shares = np.log(sizes / sizes.max(axis=0)).clip(-2)
        return [
            average._replace(measures=np.c_[average.measures, share])
            for average, share in zip(found, shares, strict=True)
        ]

    def _average(self, gear: Gear, explained: list[float]) -> Average:
        """The average without mesh tones, runout, or the harmonics of rates already explained."""
        repeats, teeth = self.turns * gear.strikes, gear.mesh / gear.strikes
        orders = gear.strikes * np.arange(int(self.n_bins / repeats))
        kept = (orders > gear.mesh / 4) & ~self._on(orders, self.all_tones)
        for rate in [gear.mesh, *explained]:
            kept &= np.abs(orders / rate - np.rint(orders / rate)) * rate * self.turns >= 1
        harmonics, floor = self._read(orders)
        harmonics *= kept
        # No harmonic may outweigh many, or a few tones would beat like an impact.
        gain = np.maximum(floor, power_of(harmonics) / (30 * repeats)) ** -0.5
        shares = np.arange(len(orders)) / len(orders)
        inside = (shares >= BANDS[:, :1]) & (shares < BANDS[:, 1:])
        parts = np.concatenate([(gain * harmonics)[:, None] * inside, harmonics[:, None]], axis=1)
        n_steps = fft.next_fast_len(max(32, int(2 * teeth)))
        fine = fft.next_fast_len(3 * len(orders) // (2 * n_steps) + 1)
        energy = power_of(fft.ifft(parts, n_steps * fine, norm="forward")) + np.float32(TINY)
        steps = energy.reshape(*parts.shape[:2], n_steps, fine)
        crests, profile = steps.max(axis=-1), steps.mean(axis=-1)
        profile += np.roll(profile, 1, axis=-1)  # one tooth wide
        crest, usual = crests.max(axis=-1), np.sort(profile)[..., n_steps // 2]
        counts = (inside & kept).sum(axis=1) + 1
        raw = np.sqrt(2 * crest[:, -1] / self.n_bins)  # the peak over the signal's RMS
        size = np.sqrt(crest[:, :-1] / (counts * repeats))
        prominence = np.log(profile.max(axis=-1) / usual)
        channel, band = np.arange(len(floor)), prominence[:, :-1].argmax(axis=1)
        # Sound gears knock too, and as sharply, but one knock does not outweigh the whole turn.
        bulk = np.log(profile.mean(axis=-1) / usual)
        away = np.abs(np.arange(n_steps) - profile.argmax(axis=-1)[..., None]) / n_steps
        away = np.minimum(away, 1 - away)
        if gear.role == "planet":  # it may strike with both flanks
            away = np.minimum(away, 0.5 - away)
        lead = np.log(crest / (crests * (away > min(2.5 / teeth, 0.2))).max(axis=-1))
        # So sharpness counts only on a gear whose other teeth are quiet beside the noise.
        quiet = np.clip(-2 - 1.25 * np.log(usual[:, 0] / (2 * counts[0] * repeats)), 0, 1)
        measures = [
            quiet,
            quiet * prominence[channel, band],
            *(quiet * lead[channel, k] for k in (0, band, -1)),
            *(bulk[channel, k] for k in (0, band, -1)),
            np.log(raw + 0.02),
            np.log(size[:, 0] + 0.1),
            np.log1p(crest[channel, band] / counts[band]),  # over the noise
        ]
        angle = energy[channel, band].argmax(axis=1) / energy.shape[-1]
        sizes = np.c_[raw, size[:, 0], size[:, 3], size[:, 5]]
        # With every second turn inverted, a tooth's impacts cancel, and a lone knock does not.
        between = self._read(orders + gear.strikes / 2)[0] * kept * gain * inside[band]
        alone = np.vecdot(np.exp(-2j * np.pi * angle[:, None] * np.arange(len(orders))), between)
        recurs = power_of(alone) < crest[channel, band] / 4
        return Average(np.transpose(measures), recurs, BANDS[band] * self.n_bins, sizes)

    def harmonics(self, gear: Gear) -> list[ndarray]:
        """The orders of each harmonic of a gear's mesh that lies under the Nyquist frequency."""
        return [o for o in self.tones[gear.stage - 1] if o.max() * self.turns < 0.9 * self.n_bins]

    def _sidebands(self, orders: ndarray, rates: ndarray) -> tuple[ndarray, ndarray]:
        """Complex sidebands over their tone, (n_channels, *rates.shape), and the tone's height."""
        wanted = rates[..., None] + orders
        tones, floor = self._read(orders)
        sides, side_floor = self._read(np.abs(wanted))
        # Over the floor, since the noise has come by much the same path as the tones.
        tones, sides = tones / np.sqrt(floor), sides / np.sqrt(side_floor)
        height = power_of(tones).sum(axis=-1) + TINY
        sides *= ~self._on(wanted, self.all_tones)
        return np.einsum("c...t,ct->c...", sides, tones.conj() / height[:, None]), height

    def shows_runout(self, gear: Gear) -> bool:
        """Not if sound planets that pass the sensor give the same sidebands."""
        passing = gear.carrier * round(gear.turns / gear.carrier) if gear.carrier else 0
        return bool(self.harmonics(gear)) and abs(gear.turns - passing) * self.turns >= 2

    def runout(self, gear: Gear) -> tuple[ndarray, ndarray]:
        """Measures of a smooth swell of the mesh tones once a turn, and its depth in two of them.

        Both are for each channel. Runout gives a first sideband on either side, and no others.
        """
        rates = gear.turns * np.outer([-1, 1], np.arange(1, 7))
        depths, measures = np.full((len(self.stretch.floor), 2), np.nan), []
        for k, orders in enumerate((2 * self.harmonics(gear))[:2]):
            sides, height = self._sidebands(orders, rates)
            first, swell = np.abs(sides[..., 0]), np.abs(sides[:, 0, 0] + sides[:, 1, 0].conj())
            depths[:, k] = np.where(height > 4 * LINE, first.sum(axis=1), np.nan)
            rest = np.sqrt(power_of(sides[..., 2:]).mean(axis=(1, 2)))
            amounts = (
                first.min(axis=1),
                first.max(axis=1),
                swell,
                np.abs(sides[..., 1]).mean(axis=1),
                rest,
            )
            measures += [*np.log(np.clip(amounts, 0.003, 1)), np.log(height.clip(1, 1e4))]
        return np.transpose(measures), depths

    def wear(self, gear: Gear) -> ndarray:
        """The amplitude of each higher harmonic of the mesh over the first, for each channel."""
        power = np.array([power_of(self._read(o)[0]).sum(axis=-1) for o in self.harmonics(gear)])
        return np.sqrt(power[1:] / (power[:1] + 1e-30)).T

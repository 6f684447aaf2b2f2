"""Faults, and the habits of sound machines, drawn at random to lay over any recording.

Rates are in cycles per record. Nothing here is fitted to a rig: the ranges are meant to be wide.
"""

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def resonances(rng, n_bins, lowest=0.05, highest=0.95):
    """The response of a housing with a few modes."""
    share, response = np.linspace(0, 1, n_bins), np.zeros(n_bins, complex)
    for _ in range(rng.integers(1, 6)):
        mode, damping = log_uniform(rng, lowest, highest), log_uniform(rng, 0.015, 0.15)
        width = 2j * damping * mode * share
        response += rng.normal() * width / (mode**2 - share**2 + width)
    return response


def coloured(rng, n):
    """Noise through a housing, over the sensor's own."""
    noise = fft.rfft(rng.normal(size=n))
    return fft.irfft(noise * (resonances(rng, len(noise)) + log_uniform(rng, 0.02, 1)), n)


def impulses(rng, n, rate, *, slipping, zone=0.0, alternate=0.0):
    """A train whose sizes scatter, follow a load zone at the rate ``zone``, and may alternate."""
    counts = np.arange(-1, rate + 1) + rng.random()
    times = counts + slipping * rng.normal(0, log_uniform(rng, 0.0005, 0.02), len(counts))
    times += slipping * rng.normal(0, log_uniform(rng, 0.0002, 0.008), len(counts)).cumsum()
    sizes = rng.lognormal(0, rng.uniform(0.05, 0.6 if slipping else 0.3), len(counts))
    sizes[::2] *= 1 - alternate
    if zone:
        # The load, and the path to the sensor, may have several lobes.
        angles = 2 * np.pi * (np.outer(zone * times / rate, [1, 2, 3]) + rng.random(3))
        lobes = log_uniform(rng, 0.3, 2.5) * rng.dirichlet([1.5, 0.7, 0.3])
        sizes *= np.exp((np.cos(angles) - 1) @ lobes)
    train, inside = np.zeros(n), (times >= 0) & (times < rate)
    np.add.at(train, (times[inside] * n / rate).astype(int), sizes[inside])
    return train


def one_sharp_mode(rng, n_bins, rate):
    """The response of a mode that still rings when the next impact comes."""
    offset = np.arange(n_bins) - rng.uniform(0.1, 0.9) * n_bins
    return 1 / (1 + 1j * offset / (rate * log_uniform(rng, 0.2, 2)))


def tooth_contacts(rng, n, mesh, teeth, worst):
    """Impacts of a mesh whose teeth all differ, and one by ``worst`` times its gear's others."""
    counts = np.arange(int(mesh))
    rough, rattle = log_uniform(rng, 0.2, 2), log_uniform(rng, 0.1, 2)
    errors = rattle * rng.normal(size=len(counts))
    for count, share in zip(teeth, worst, strict=True):
        flaws = rng.normal(size=count)
        flaws[rng.integers(count)] = share * np.sqrt(count)
        errors += flaws[counts % count]
    train = np.zeros(n)
    np.add.at(train, (counts * n / mesh).astype(int), 1 + rough * errors)
    return train / np.hypot(1, rough)


def add_ringing(rng, x, train, over_db, response=None):
    """``x`` with the train rung through a housing, ``over_db`` above ``x`` in its best band."""
    rung = fft.rfft(train)
    rung *= resonances(rng, len(rung)) if response is None else response
    own, added = (uniform_filter1d(np.abs(s) ** 2, len(rung) // 10) for s in (fft.rfft(x), rung))
    best = (added / (own + 0.003 * own.mean())).max()
    return x + fft.irfft(rung, len(x)) * 10 ** (over_db / 20) / np.sqrt(best + 1e-30)


def modulate(rng, x, rate, depth, zone=0.0, most_decay=0.6):
    """``x`` swelling smoothly at a rate, in some part of its spectrum."""
    angle = 2 * np.pi * np.linspace(0, 1, len(x), endpoint=False)
    decay = rng.uniform(0.1, most_decay)
    swell = sum(decay**k * np.cos((k + 1) * rate * angle + rng.uniform(0, 7)) for k in range(6))
    swell *= 1 + bool(zone) * rng.random() * np.cos(zone * angle)
    spectrum = fft.rfft(x)
    away = np.abs(np.linspace(0, 1, len(spectrum)) - rng.random())
    return x + depth * swell * fft.irfft(spectrum * (away < log_uniform(rng, 0.08, 1)), len(x))


def add_shaft_tones(rng, x, turns):
    """Unbalance, misalignment and play, from plain to buried."""
    angle = 2 * np.pi * turns * np.linspace(0, 1, len(x), endpoint=False, dtype=np.float32)
    size = x.std() * log_uniform(rng, 1, 60) / np.sqrt(len(x))
    for k in range(1, min(rng.integers(2, 25), int(0.4 * len(x) / turns))):
        x = x + size * rng.lognormal(0, 1) * np.cos(k * angle + np.float32(rng.uniform(0, 7)))
    return x


def add_habits(rng, x, turns, duration_s):
    """What a machine with sound bearings may do as well: rub, knock, pass blades and hum."""
    n = len(x)
    if rng.random() < 0.35:
        train = impulses(rng, n, turns, slipping=False)
        for _ in range(rng.integers(3)):
            train += rng.random() * impulses(rng, n, turns, slipping=False)
        train *= rng.choice([-1, 1], n) if rng.random() < 0.5 else 1
        x = add_ringing(rng, x, train, rng.uniform(-12, 8))
    if rng.random() < 0.25:
        x = add_ringing(
            rng, x, rng.normal(size=n) * (rng.random(n) < turns / n), rng.uniform(-9, 3)
        )
    for rate, chance in [(turns, 0.4), (turns * rng.integers(2, 13), 0.2)]:
        if rng.random() < chance:
            x = modulate(rng, x, rate, log_uniform(rng, 0.05, 0.4), most_decay=0.4)
    return add_drive(rng, x, turns, duration_s) if rng.random() < 0.35 else x


def add_drive(rng, x, turns, duration_s):
    """Magnetic forces peak twice in a cycle of the mains, or of an inverter's output."""
    hum = rng.choice([100, 120]) * duration_s
    whine = turns * rng.choice([2, 4]) * (1 + log_uniform(rng, 0.001, 0.025))
    return modulate(rng, x, rng.choice([hum, whine]), log_uniform(rng, 0.1, 0.7), most_decay=0.75)

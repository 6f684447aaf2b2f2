"""Recordings whose truth is known: real, real with a simulated fault laid over, and simulated."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from skgearfault.datasets import Fault, simulate
from skgearfault.kinematics import Bearing, Defect, Machine, MountedBearing
from skgearfault.signal._detector._stretch import prepare

from detector_parts import overlays
from detector_parts.overlays import log_uniform
from detector_parts.rigs import FIELD_ORDERS, SETS, listed, machine_of, read
from random_machines import KINDS, draw_machine


class Case(NamedTuple):
    rig: str  # "" if no real recording is in it
    source: str
    x: np.ndarray
    fs: float
    shaft_hz: float  # as a user might state it
    machine: Machine
    faults: dict[Defect, float]  # the rate of each, in hertz


def draw_bearing(rng, shaft=1):
    balls = int(rng.choice([7, 8, 8, 9, 9, 10, 11, 12, 13, 14, 16, 18, 22]))
    sizes = rng.uniform(0.45, 0.9, 1 if rng.random() < 0.6 else 12) * np.sin(np.pi / balls)
    outer = balls * (1 - sizes) / 2  # often close to a harmonic of the shaft
    size = sizes[np.abs(outer - outer.round()).argmin()]
    return MountedBearing(f"shaft {shaft}", Bearing(balls, size, 1.0), shaft)


def with_drawn_bearings(rng, machine):
    shafts = range(1, len(machine.shafts) + 1)
    return Machine(machine.stages, [draw_bearing(rng, shaft) for shaft in shafts])


def _stated(rng, shaft_hz):
    return shaft_hz * rng.uniform(0.94, 1.06)


def _draw_recording(rng, data, name, fault):
    """Some part of one recording, by one sensor."""
    known = SETS[name]
    rows = listed(data, name, known.states[fault])
    channel = rng.choice(known.channels + ([] if fault else known.others))
    x, fs, shaft_hz = read(data, name, rows[rng.integers(len(rows))], [int(channel)])
    turns = shaft_hz * x.shape[1] / fs
    n = int(x.shape[1] * min(1, max(rng.uniform(0.3, 1.7), 20 / turns), 400 / turns))
    start = rng.integers(x.shape[1] - n + 1)
    return x[0, start : start + n] - x.mean(), fs, shaft_hz


def real(rng, data, name):
    """A recording with its own geometry, or with bearings that it does not have."""
    states = list(SETS[name].states)
    fault = states[rng.integers(len(states))] if None not in states or rng.random() < 0.6 else None
    x, fs, shaft_hz = _draw_recording(rng, data, name, fault)
    machine = machine_of(data, name)
    defects = [defect for defect in machine.defects if defect.fault == fault][:1]
    if not machine.bearings or rng.random() < (0.2 if fault else 0.5):
        machine = with_drawn_bearings(rng, machine)
    faults = {defect: defect.order * shaft_hz for defect in defects}
    return Case(SETS[name].rig, "real", x, fs, _stated(rng, shaft_hz), machine, faults)


def _damage_bearings(rng, x, turns, duration_s, machine):
    """``x`` with flaws in up to two places, or with the faint lines of a sound bearing."""
    defects, faults = [defect for defect in machine.defects if not defect.mesh], {}
    odds = np.array([{"ball": 0.6, "cage": 0.4}.get(defect.fault, 1) for defect in defects])
    chosen = rng.choice(len(defects), 2, replace=False, p=odds / odds.sum())
    n_faults = rng.choice(3, p=[0.4, 0.53, 0.07])
    for number, defect in enumerate(defects[k] for k in chosen):
        rate, zone = defect.order * turns * rng.normal(1, 0.007), defect.sideband * turns
        harmonic = turns * round(rate / turns)
        in_step = abs(harmonic / rate - 1) < 0.02 and not machine.stages and rng.random() < 0.4
        if in_step:  # a lightly loaded cage can lock on to the shaft
            rate = harmonic
        if not zone and rng.random() < 0.3:  # unbalance turns the load
            zone = turns
        alternate = max(rng.uniform(-1, 1), 0) * (defect.fault == "ball")
        train = overlays.impulses(
            rng, len(x), rate, slipping=not in_step, zone=zone, alternate=alternate
        )
        if number < n_faults:
            sharp = overlays.one_sharp_mode(rng, len(x) // 2 + 1, rate)
            x = overlays.add_ringing(
                rng, x, train, rng.uniform(-3, 15), sharp if rng.random() < 0.12 else None
            )
            faults[defect] = rate / duration_s
        elif rng.random() < 0.5 or machine.stages:
            x = overlays.modulate(rng, x, rate, log_uniform(rng, 0.02, 0.2), zone)
        else:
            x = overlays.add_ringing(rng, x, train, rng.uniform(-15, -7))
    return x, faults


def overlaid(rng, data, name):
    """A real sound recording with a simulated fault."""
    x, fs, shaft_hz = _draw_recording(rng, data, name, None)
    machine = with_drawn_bearings(rng, machine_of(data, name))
    stretch = prepare(x[None], fs, np.broadcast_to(shaft_hz / fs, len(x)), machine)
    x, turns = fft.irfft(stretch.spectrum[0]), stretch.turns  # steady, so a fault keeps in step
    shaft_hz = turns / stretch.duration_s
    if machine.stages and rng.random() < 0.5:
        x, faults = _damage_tooth(rng, x, turns, shaft_hz, machine)
    else:
        x, faults = _damage_bearings(rng, x, turns, stretch.duration_s, machine)
    return Case(SETS[name].rig, "overlaid", x, fs, _stated(rng, shaft_hz), machine, faults)


def _damage_tooth(rng, x, turns, shaft_hz, machine):
    """``x`` with an impact that peaks at 2 to 12 times its RMS, and rings high or low."""
    defect = machine.defects[rng.integers(len(machine.gears))]
    train = overlays.impulses(rng, len(x), defect.order * turns, slipping=False)
    lowest = min(0.3, defect.mesh * turns / len(x))  # half the mesh frequency
    rung = fft.irfft(fft.rfft(train) * overlays.resonances(rng, len(x) // 2 + 1, lowest), len(x))
    peak = np.abs(rung).max() / train.max()
    return x + rung / peak * x.std() * log_uniform(rng, 2, 12), {defect: defect.order * shaft_hz}


def rotor(rng):
    """A simulated machine with one bearing and no gears."""
    machine, shaft_hz = Machine(bearings=[draw_bearing(rng)]), log_uniform(rng, 3, 70)
    turns = log_uniform(rng, 15, 300)
    n = 2 * fft.next_fast_len(int(min(turns * log_uniform(rng, 200, 3000), 150_000) / 2), real=True)
    duration_s = turns / shaft_hz
    x = overlays.add_habits(rng, overlays.coloured(rng, n), turns, duration_s)
    x, faults = _damage_bearings(rng, x, turns, duration_s, machine)
    if rng.random() < 0.8:
        x = overlays.add_shaft_tones(rng, x, turns)
    if rng.random() < 0.25:  # a belt, or the machine next to it
        x = overlays.add_shaft_tones(rng, x, turns * log_uniform(rng, 0.6, 1.6))
    if rng.random() < 0.1:  # a catalogue can be wrong
        machine = with_drawn_bearings(rng, machine)
    return Case("", "rotor", x, n / duration_s, _stated(rng, shaft_hz), machine, faults)


def gearbox(rng):
    """A gearbox from `simulate`, sound or with one fault."""
    machine, shaft_hz, fs = (
        draw_machine(rng),
        rng.uniform(15, 55),
        rng.choice([12_800, 20_000, 25_600]),
    )
    turns = np.clip(log_uniform(rng, 15, 60) / min(machine.shafts), 30, 1500)
    faults, named = [], []
    if rng.random() < 0.75:
        kind = str(rng.choice(list(KINDS)))
        defects = [defect for defect in machine.defects if defect.fault == KINDS[kind]]
        named = [defects[rng.integers(len(defects))]]
        faults = [Fault(kind, named[0].part, rng.uniform(0.3, 1))]
    run = simulate(
        machine,
        faults,
        fs=fs,
        duration_s=min(turns / shaft_hz, 400_000 / fs),
        shaft_hz=shaft_hz,
        load=log_uniform(rng, 0.6, 1.5),
        snr_db=rng.uniform(-5, 25),
        untidiness=rng.uniform(0.3, 2.2),
        assembly=int(rng.integers(10**6, 10**7)),
        random_state=rng,
    )
    x, rates = run.vibration[0], {defect: defect.order * shaft_hz for defect in named}
    if rng.random() < 0.3:
        x = overlays.add_drive(rng, x, shaft_hz * len(x) / fs, len(x) / fs)
    if not faults and rng.random() < 0.2:
        stretch = prepare(x[None], fs, run.shaft_hz / fs, machine)
        x, shaft_hz = fft.irfft(stretch.spectrum[0]), stretch.turns / stretch.duration_s
        x, rates = _damage_tooth(rng, x, stretch.turns, shaft_hz, machine)
    return Case("", "gearbox", x, fs, _stated(rng, shaft_hz), machine, rates)


def rough_gearbox(rng):
    """A gearbox whose every tooth knocks, as real ones do: one tooth is damaged if far louder."""
    pairs = [
        (z := int(rng.integers(15, 40)), int(z * rng.uniform(1.3, 5)))
        for _ in range(rng.integers(1, 3))
    ]
    machine, shaft_hz = with_drawn_bearings(rng, Machine(pairs)), log_uniform(rng, 10, 60)
    turns = min(log_uniform(rng, 12, 60) / min(machine.shafts), 300)
    n = 2 * fft.next_fast_len(int(min(turns * log_uniform(rng, 400, 2500), 150_000) / 2), real=True)
    # The worst tooth of a sound gear has at most about the energy of all its others.
    worst, faults = rng.uniform(0, 1.2, len(machine.gears)), {}
    if rng.random() < 0.4:
        broken = rng.integers(len(worst))
        worst[broken] = log_uniform(rng, 2, 8)
        faults[machine.defects[broken]] = machine.defects[broken].order * shaft_hz
    x, angle = overlays.coloured(rng, n), 2 * np.pi * turns * np.arange(n) / n
    for k, teeth in enumerate(pairs):
        mesh = machine.gears[2 * k].mesh
        train = overlays.tooth_contacts(rng, n, mesh * turns, teeth, worst[2 * k : 2 * k + 2])
        lowest = min(0.3, mesh * turns / n)  # half the mesh frequency
        housing = overlays.resonances(
            rng, n // 2 + 1, lowest, min(0.95, lowest * rng.choice([4, 4, 15, 60, 100]))
        )
        x = overlays.add_ringing(rng, x, train, rng.uniform(3, 20), housing)
        x += x.std() * sum(log_uniform(rng, 0.03, 0.7) * np.cos(h * mesh * angle) for h in (1, 2))
    if not faults:
        x, faults = _damage_bearings(rng, x, turns, turns / shaft_hz, machine)
    if rng.random() < 0.4:
        x = overlays.add_drive(rng, x, turns, turns / shaft_hz)
    return Case("", "gearbox", x, n * shaft_hz / turns, _stated(rng, shaft_hz), machine, faults)


def field(rng, data):
    """Part of a recording from the field, whose fault is known by its order alone."""
    name, order = list(FIELD_ORDERS.items())[rng.integers(len(FIELD_ORDERS))]
    [row] = listed(data, "mfpt_field", f"unit == '{name}'")
    [x], fs, shaft_hz = read(data, "mfpt_field", row, [0])
    start = rng.integers(len(x) // 4)
    x = x[start : start + int(len(x) * rng.uniform(0.6, 1))]
    faults = {Defect("", "", order, 0): order * shaft_hz}
    return Case("mfpt_field", "real", x, fs, _stated(rng, shaft_hz), Machine(), faults)


def plan(data):
    """The maker of each case, and its arguments after the generator."""
    jobs = [(rotor,)] * 3000 + [(gearbox,)] * 2000
    for name, known in SETS.items():
        count = sum(len(listed(data, name, query)) for query in known.states.values())
        if name != "femto":  # its snapshots last three turns
            jobs += [(real, data, name)] * min(40 + 12 * count, 400)
            jobs += [(overlaid, data, name)] * 120 * (None in known.states)
    return jobs + [(rough_gearbox,)] * 1500 + [(field, data)] * 60


def make_case(number, maker, *arguments):
    case = maker(np.random.default_rng([2027, number]), *arguments)
    return case._replace(x=case.x.astype(np.float32))

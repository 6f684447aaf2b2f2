"""Speed from pulses and the simulator against real gearboxes; and their timing."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.signal import welch
from scipy.stats import kurtosis

from skgearfault import signal
from skgearfault.datasets import Fault, load_recording, simulate
from skgearfault.kinematics import Machine
from skgearfault.signal._spectra import hann

from common import best_time, seconds, table

MESH_ORDERS = np.array([16, 32, 48, 64, 96])
MARKS = 10


def recordings(folder, label=None):
    """Yield the index row, vibration, pulses and rate of the PHM 2009 recordings."""
    for row in pd.read_csv(folder / "index.csv").itertuples():
        if label in (None, row.label):
            recording = load_recording(folder / row.file).recording
            yield row, signal.center(recording.data[:2]), recording.data[2], recording.fs


def crossings(pulses):
    level = (pulses.min() + pulses.max()) / 2
    at = np.flatnonzero((pulses[:-1] < level) & (pulses[1:] >= level))
    return at + (level - pulses[at]) / (pulses[at + 1] - pulses[at])


def kept_mesh(folder):
    """The average's mesh harmonics over their amplitude against an angle joining the pulses."""
    found = []
    for _, x, pulses, fs in recordings(folder):
        edges = crossings(pulses)
        edges = edges[: (len(edges) - 1) // MARKS * MARKS + 1]
        span, turns = np.arange(int(edges[0]), int(edges[-1]) + 3), np.arange(len(edges)) / MARKS
        speed = signal.tachometer_speed(pulses, fs, MARKS).astype(np.float32)
        average = signal.synchronous_average(x[:, span], fs, speed[span])
        lines = np.abs(np.fft.rfft(average)) / average.shape[-1]
        floor = np.median(lines[:, MESH_ORDERS[:, None] + np.arange(-8, 9)], axis=-1)
        locked = [
            np.abs(x[:, span] @ np.exp(2j * np.pi * np.outer(angle, MESH_ORDERS))) / len(span)
            for angle in (np.interp(span, edges[::k], turns[::k]) for k in (MARKS, 1))
        ]
        found.append([lines[:, MESH_ORDERS], floor, *locked])
    ours, floor, *locked = np.concatenate(found, axis=1)
    rows = []
    for name, reference in zip(["One mark in each turn", "Every mark"], locked, strict=True):
        kept, clear = ours / reference, reference > 3 * floor
        summed = (ours.sum(axis=0) / reference.sum(axis=0)).min()
        shares = [np.mean(kept[clear] >= 0.95), np.mean(kept >= 0.95)]
        rows.append([name, *(f"{value:.1%}" for value in (summed, *shares))])
    header = [
        "Worst harmonic, all files summed",
        "Clear lines keeping 95%",
        "All lines keeping 95%",
    ]
    return table(["Reference angle", *header], rows)


def untidiness(x, fs, shaft_hz, machine):
    """Measures of one healthy channel. Envelope lines are relative to the envelope's mean."""
    x = signal.standardize(x)
    level = signal.envelope(x, fs, (2000, 7000))
    orders, (direct, envelope) = signal.order_spectrum(
        [x, level / level.mean()], fs, shaft_hz, max_order=40
    )

    def line(spectrum, order):
        return spectrum[np.abs(orders - order) < 0.012].max()

    idler = [k * machine.shafts[1] for k in range(10, 31) if k % 3]
    hertz, amplitude = signal.amplitude_spectrum(2 * x * hann(len(x)), fs)
    return {
        "Kurtosis": kurtosis(x, fisher=False),
        "Envelope: strongest line": envelope[orders > 0.1].max(),
        "Envelope: input shaft, harmonics 4 to 10": np.mean(
            [line(envelope, k) for k in range(4, 11)]
        ),
        "Envelope: idler shaft, harmonics 10 to 30": np.mean([line(envelope, k) for k in idler]),
        "Envelope: floor at orders 4 to 6": np.median(envelope[np.abs(orders - 5) < 1]),
        "Stronger mesh tone over RMS": max(line(direct, gear.mesh) for gear in machine.gears),
        "Mains hum over RMS": amplitude[np.abs(np.abs(hertz - 55) - 5) < 0.2].max(),
    }


def simulator_beside_rigs(data):
    """Each real healthy channel, and a simulated one of its geometry and speed."""
    amounts = {"Simulated": 1, "`untidiness=2`": 2, "`untidiness=0`": 0}
    found = {name: [] for name in ["Real", *amounts]}
    for kind in ("spur", "helical"):
        machine = Machine.from_toml(data / f"phm09_{kind}" / "machine.toml")
        for row, channels, pulses, fs in recordings(data / f"phm09_{kind}", f"{kind}1"):
            speed = signal.tachometer_speed(pulses, fs, MARKS)
            for x in channels:
                found["Real"].append(untidiness(x, fs, speed, machine))
                seed, load = len(found["Real"]), {"high": 1, "low": 0.5}[row.load]
                options = {"fs": fs, "duration_s": 4, "shaft_hz": row.rpm / 60, "load": load}
                for name, amount in amounts.items():
                    run = simulate(
                        machine, untidiness=amount, assembly=seed, random_state=seed, **options
                    )
                    found[name].append(untidiness(run.vibration[0], fs, run.shaft_hz, machine))
    columns = [pd.DataFrame(rows).quantile([0.5, 0.1, 0.9]) for rows in found.values()]
    rows = [
        [name, *("{:.2g} ({:.2g} to {:.2g})".format(*column[name]) for column in columns)]
        for name in columns[0]
    ]
    return table(["Measure", *found], rows)


def spline_speed(pulses, fs):
    edges = crossings(pulses)
    return fs * CubicSpline(edges, np.arange(len(edges)) / MARKS)(np.arange(len(pulses)), 1)


def welch_velocity(x, fs):
    hertz, density = welch(x, fs, nperseg=min(len(x), int(2 * fs)))
    inside = (hertz >= 10) & (hertz <= 1000)
    return np.sqrt(np.sum(density[inside] / (2 * np.pi * hertz[inside]) ** 2) * hertz[1])


def timing():
    rows, fs = [], 25_600
    for duration_s in (1, 100):
        options = {"fs": fs, "duration_s": duration_s, "pulses_per_rev": MARKS, "random_state": 0}
        make = partial(simulate, "23:59,17:41", [Fault("chip")], **options)
        run = make()
        x, pulses = run.vibration[0], run.tacho
        for name, ours, peer in [
            (
                "tachometer_speed",
                partial(signal.tachometer_speed, pulses, fs, MARKS),
                partial(spline_speed, pulses, fs),
            ),
            ("velocity_rms", partial(signal.velocity_rms, x, fs), partial(welch_velocity, x, fs)),
            ("simulate", make, None),
        ]:
            times = [seconds(best_time(f, budget_s=1)) if f else "" for f in (ours, peer)]
            rows.append([f"`{name}`", f"{duration_s} s", *times])
    return table(["Function", "Signal", "Ours", "SciPy"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="without it, only timings are taken")
    data = parser.parse_args().data
    print(
        *([kept_mesh(data / "phm09_spur"), simulator_beside_rigs(data)] if data else [timing()]),
        sep="\n",
    )

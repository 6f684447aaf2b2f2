"""Watching a machine from healthy recordings: the tables of docs/detection.md.

    python benchmarks/monitoring.py TABLE... [--data FOLDER]

``gears``, ``scale`` and ``memory`` are simulated; the others need the public recordings in FOLDER.
"""

import argparse
import shutil
import tempfile
import time
import tracemalloc
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from monitoring_peers import Mahalanobis, Neighbours, Reconstruction
from sklearn.metrics import roc_auc_score

from skgearfault import HealthMonitor
from skgearfault.datasets import Fault, WindowSet, cut_windows, load_folder, simulate, simulate_life
from skgearfault.diagnosis import find_faults
from skgearfault.signal import standardize
from skgearfault.verdicts import Baseline
from skgearfault.workflows import baseline, diagnose, trend

from common import best_time, seconds, table
from random_machines import FS, KINDS, draw_machine

# Folder, healthy label and window.
SETS = {
    "spur": ("phm09_spur", "spur1", 16384),
    "helical": ("phm09_helical", "helical1", 16384),
    "tooth": ("broken_tooth", "healthy", 4096),
    "rotor": ("adi_rotor", "healthy", 8192),
}
HELD_OUT = {
    "speed": [
        (name, channels, "speed")
        for name, every in {"spur": (0, 1), "helical": (0, 1), "rotor": (0, 1, 2)}.items()
        for channels in (every, (0,))
    ],
    "load": [("spur", (0, 1), "load"), ("helical", (0, 1), "load"), ("tooth", (0,), "load >= 50")],
}
DETECTORS = {
    "`HealthMonitor`": partial(HealthMonitor, speed_channel=-1, random_state=0),
    "Mahalanobis": Mahalanobis,
    "Nearest neighbours": Neighbours,
    "SDAE reconstruction": Reconstruction,
}


@cache
def load(data, name, channels):
    folder, healthy, window = SETS[name]
    found = load_folder(Path(data, folder), channels=channels, window=window, with_speed=True)
    return found, found.y == healthy


def take(windows, rows):
    parts = {name: getattr(windows, name)[rows] for name in ("X", "y", "groups", "conditions")}
    return replace(windows, **parts)


def detect(data, make, name, channels, condition):
    """AUROC over windows; faulty and healthy recordings flagged. Level is taken out first."""
    windows, sound = load(data, name, channels)
    X = np.hstack([standardize(windows.vibration), windows.X[:, -1:]])
    values, areas = windows.conditions.eval(condition).to_numpy(), []
    flagged = np.zeros(len(X), bool)
    for value in np.unique(values):
        test = values == value
        model = make(windows.fs).fit(X[sound & ~test], groups=windows.groups[sound & ~test])
        margins = model.decision_function(X[test])
        areas.append(roc_auc_score(sound[test], margins))
        flagged[test] = margins < 0
    share = (
        (pd.Series(flagged).groupby([sound, windows.groups]).mean() > 0.5).groupby(level=0).mean()
    )
    return 100 * np.array([np.mean(areas), share[False], share[True]])


def detection(data):
    rows = []
    for name, make in DETECTORS.items():
        speed, load = ([detect(data, make, *task) for task in tasks] for tasks in HELD_OUT.values())
        figures = [*np.mean(speed, axis=0), *np.mean(load, axis=0)]
        rows.append([name, *(f"{figure:.1f}" for figure in figures)])
    measures = "AUROC", "detected", "false alarms"
    return table(["Detector", *(f"New {k}: {name}" for k in HELD_OUT for name in measures)], rows)


def lives(data):
    """Learn the first quarter of each life, and follow all of it."""
    rows = []
    for folder in (Path(data, "ims"), Path(data, "femto")):
        for unit, index in pd.read_csv(folder / "index.csv").groupby("unit"):
            with tempfile.TemporaryDirectory() as early:
                for file in index["file"][index["life"] < 0.25]:
                    shutil.copy(folder / file, early)
                rpm = float(index["rpm"].iloc[0])
                model = baseline(early, rpm=rpm, machine=folder / "machine.toml")
            found = trend(model, [folder / file for file in index["file"]])
            alarms = index["life"][[point.alarm for point in found.points]]
            onset = index["life"].iloc[found.points.index(found.onset)]
            urgent = np.array([point.action == "urgent" for point in found.points])
            shares = [
                f"{100 * life:.1f}" for life in (alarms.min(), onset, index["life"][urgent].min())
            ]
            at_end = found.in_alarm and urgent[index["life"] > 0.99].all()
            rows.append([unit, *shares, at_end, found.sensor, found.fault or "none"])
    header = ["First alarm, % of life", "Onset of the last", "First urgent", "Urgent at the end"]
    return table(["Bearing", *header, "Sensor", "Finding"], rows)


def actions(data):
    """What is said of unbalance, of other faults, and of sound machines."""

    def listed(name, query="fs > 0"):
        index = pd.read_csv(Path(data, name, "index.csv")).query(query)
        return index.assign(file=[Path(data, name, file).resolve() for file in index["file"]])

    def judge(healthy, new, **options):
        with tempfile.TemporaryDirectory() as folder:
            healthy.drop(columns="load", errors="ignore").to_csv(
                Path(folder, "index.csv"), index=False
            )
            return diagnose(baseline(folder, **options), new["file"])

    belt, rotor = listed("skrauba_belt"), listed("adi_rotor", "label == 'healthy'")
    cases = {
        "Unbalance": judge(rotor, listed("adi_rotor", "label == 'unbalance' and severity >= 2")),
        "Other faults": judge(rotor, listed("adi_rotor", "label not in ['unbalance', 'healthy']")),
        "Belt drive": [v for k in belt.index for v in judge(belt.drop(k), belt.loc[[k]])],
        "Another load": [],
    }
    for name in ("spur", "helical"):
        sound = listed(SETS[name][0], f"label == '{name}1'")
        for _, own in sound.groupby("load"):
            cases["Another load"] += judge(own, sound.drop(own.index), channels=[0, 1])
    rows = [
        [
            name,
            len(found),
            sum(bool(v.findings) for v in found),
            dict(Counter(v.action for v in found)),
        ]
        for name, found in cases.items()
    ]
    return table(["Case", "Recordings", "Unbalance named", "Actions"], rows)


def least_severity(names_it):
    """By bisection, to within 6%; 1 if even that is too little."""
    low, high = 0.03, 1.0
    for _ in range(6):
        middle = np.sqrt(low * high)
        low, high = (low, middle) if names_it(middle) else (middle, high)
    return high


def gear_case(seed, kind):
    """The severities that one random gear needs alone and with a baseline; and false findings."""
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    machine, hertz = draw_machine(rng), rng.uniform(20, 50)
    part = rng.choice([defect.part for defect in machine.defects if defect.fault == KINDS[kind]])
    duration_s = max(4, 40 / (hertz * min(machine.shafts)))

    @cache
    def record(take, severity=0.0):
        faults, own = [Fault(kind, str(part), severity)], np.random.default_rng([seed, take])
        run = simulate(
            machine,
            faults,
            duration_s=duration_s,
            shaft_hz=hertz,
            load=own.uniform(0.8, 1),
            assembly=seed,
            calibrated=True,
            random_state=own,
        )
        return cut_windows(np.vstack([run.vibration, np.full_like(run.shaft_hz, hertz)]), 8192)

    def right(rows):
        return any(
            part in row["part"].split(" or ") and row["fault"] == KINDS[kind] for row in rows[:1]
        )

    def alone(X):
        return find_faults(X[:, 0].ravel(), FS, hertz, machine).to_dict("records")

    X = np.concatenate([record(take) for take in range(8)])
    groups = np.repeat(np.arange(8), len(X) // 8)
    healthy = WindowSet(X, np.full(len(X), ""), groups, pd.DataFrame(index=groups), FS, -1)
    learned = Baseline.learn(healthy, machine, insist=True)
    finders = alone, lambda X: learned.compare(X).findings
    needed = [least_severity(lambda s, f=find: right(f(record(8, s)))) for find in finders]
    return *needed, *(np.mean([bool(find(record(k))) for k in range(9, 13)]) for find in finders)


def gears(data):
    rows = []
    for kind in ("broken", "chip", "crack", "eccentricity"):
        cases = np.array([gear_case(seed, kind) for seed in range(10)])
        alone, helped = np.exp(np.log(cases[:, :2]).mean(axis=0))
        false = [f"{100 * share:.1f}" for share in cases[:, 2:].mean(axis=0)]
        rows.append([kind, f"{alone:.2f}", f"{helped:.2f}", f"{alone / helped:.1f}", *false])
    header = ["Alone", "With a baseline", "Ratio", "False findings alone", "With a baseline"]
    return table(["Fault", *header], rows)


def teeth(data):
    """Real broken teeth, against healthy recordings of the other speeds or loads."""
    rows = []
    for name, channels, condition, labels in [
        ("tooth", (0, 1, 2, 3), "load % 20", ["healthy", "broken"]),
        ("spur", (0, 1), "speed", ["spur1", "spur2", "spur4", "spur5", "spur6"]),
        ("helical", (0, 1), "speed", ["helical1", "helical2", "helical3", "helical5"]),
    ]:
        (windows, sound), machine = (
            load(data, name, channels),
            Path(data, SETS[name][0], "machine.toml"),
        )
        values, found = windows.conditions.eval(condition).to_numpy(), []
        for value in np.unique(values):
            learned = Baseline.learn(take(windows, sound & (values != value)), machine)
            for file in np.unique(windows.groups[(values == value) & np.isin(windows.y, labels)]):
                X, label = (part[windows.groups == file] for part in (windows.X, windows.y))
                x, change = np.hstack(list(X)), learned.compare(X)
                alone = find_faults(x[:-1], windows.fs, x[-1], machine).to_dict("records")
                named = [
                    next((r["part"] for r in rows if r["fault"] == "tooth"), None)
                    for rows in (alone, change.findings)
                ]
                found.append([label[0], change.changed, *named])
        for label, own in pd.DataFrame(found).groupby(0):
            named = [
                ", ".join(f"{k} ({n})" for k, n in own[c].value_counts().items()) for c in (2, 3)
            ]
            rows.append([label, len(own), own[1].sum(), *(text or "none" for text in named)])
    return table(["State", "Recordings", "Changed", "Tooth named alone", "With a baseline"], rows)


def speed(data):
    """Fit on the healthy recordings and score all the windows of a set."""
    rows = []
    for name, channels in [("spur", (0, 1)), ("helical", (0, 1)), ("spur", (0,)), ("tooth", (0,))]:
        windows, sound = load(data, name, channels)
        X = windows.X.astype(float)
        healthy, groups = X[sound], windows.groups[sound]

        def run(make, fs=windows.fs, X=X, healthy=healthy, groups=groups):
            make(fs).fit(healthy, groups=groups).decision_function(X)

        ours, peer = (best_time(partial(run, make)) for make in list(DETECTORS.values())[:2])
        size = f"{name}: {len(X)} × {len(channels)} × {X.shape[-1]}"
        rows.append([size, seconds(ours), seconds(peer), f"{peer / ours:.1f}"])
    return table(["Windows × sensors × samples", "`HealthMonitor`", "Mahalanobis", "Ratio"], rows)


@contextmanager
def long_life():
    """A model and 10,000 files of 0.13 s. To save time, each snapshot is written ten times."""
    options = {"n_snapshots": 1000, "duration_s": 0.128, "n_channels": 2, "random_state": 0}
    life = simulate_life("23:59", [Fault("broken")], **options)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{k}.npy") for k in range(10 * len(life))]
        for k, snapshot in enumerate(life):
            np.save(files[10 * k], snapshot.vibration.T.astype(np.float32))
            if k == 49:
                model = baseline(folder, fs=FS)
        for k, file in enumerate(files):
            if k % 10:
                shutil.copy(files[k - 1], file)
        yield model, files


def scale(data):
    from distributed import Client

    def follow(count, n_jobs=None):
        start = time.perf_counter()
        assert trend(model, files[:: len(files) // count], n_jobs=n_jobs).in_alarm
        return seconds(time.perf_counter() - start)

    with long_life() as (model, files):
        rows = [["One thread", follow(1000), follow(10_000)]]
        cluster = Client(n_workers=2, threads_per_worker=1, dashboard_address=None)
        with cluster, joblib.parallel_config("dask"):
            trend(model, files[:20], n_jobs=-1)  # the workers import the package
            rows.append(["Dask, two workers", follow(1000, -1), follow(10_000, -1)])
    return table(["Where", "1,000 snapshots", "10,000"], rows)


def memory(data):
    """The most that a trend allocates at once."""
    rows = []
    with long_life() as (model, files):
        for count in (1000, 10_000):
            tracemalloc.start()
            trend(model, files[:count])
            rows.append([f"{count:,}", f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB"])
            tracemalloc.stop()
    return table(["Snapshots", "Peak"], rows)


def sizes(data):
    """Model files of baselines, each with its machine."""
    rows = []
    for name, channels in [("spur", (0,)), ("spur", (0, 1)), ("tooth", (0, 1, 2, 3))]:
        windows, sound = load(data, name, channels)
        with tempfile.TemporaryDirectory() as folder:
            machine, path = Path(data, SETS[name][0], "machine.toml"), Path(folder, "model.skops")
            baseline(take(windows, sound), path, machine=machine)
            rows.append([name, len(channels), f"{path.stat().st_size / 1e3:.0f} kB"])
    return table(["Set", "Sensors", "File"], rows)


if __name__ == "__main__":
    tables = {
        f.__name__: f
        for f in (detection, lives, actions, gears, teeth, speed, scale, memory, sizes)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=tables)
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    for chosen in arguments.tables:
        print(tables[chosen](arguments.data), flush=True)

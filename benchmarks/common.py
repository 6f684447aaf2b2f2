"""What the benchmarks share: timing, tables, resumable results and the real-data tasks."""

import json
import os
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from skgearfault.datasets import DEMO_CLASSES, load_folder, make_gearbox_windows
from skgearfault.model_selection import ConditionSplit
from skgearfault.signal import add_noise, standardize

RESULTS = Path(__file__).parent / "results"


def best_time(function, repeats=5, budget_s=3.0):
    """Shortest of several runs in seconds, after a first that may compile; fewer if slow."""
    times = []
    while len(times) <= repeats and (len(times) < 2 or sum(times) < budget_s):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times[1:])


def seconds(value):
    """A duration with three significant digits."""
    if value >= 1:
        return f"{value:.3g} s"
    return f"{value * 1e3:.3g} ms" if value >= 1e-3 else f"{value * 1e6:.3g} µs"


def table(header, rows):
    """A Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"


def remember(folder, key, compute, fresh=False):
    """The stored result for ``key``, computing and storing it first if need be."""
    path = Path(folder, "".join(c if c.isalnum() or c in "-+." else "_" for c in key) + ".json")
    if fresh or not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}.part")
        partial.write_text(json.dumps(compute(), default=lambda array: array.tolist()))
        partial.replace(path)
    return json.loads(path.read_text())


SETS = {
    "spur": ("phm09_spur", [0, 1], 16384),
    "spur, one sensor": ("phm09_spur", [1], 16384),
    "helical": ("phm09_helical", [0, 1], 16384),
    "helical, one sensor": ("phm09_helical", [1], 16384),
    "helical, short": ("phm09_helical", [0, 1], 4096),
    "mfpt": ("mfpt", [0], 8192),
    "tooth": ("broken_tooth", [1], 4096),
    "cwru": ("cwru", [0], 4096),
    "rotor": ("adi_rotor", [0, 1, 2], 8192),
    "rotor, one sensor": ("adi_rotor", [0], 8192),
}


@cache
def load_set(data, name):
    """A public set, or a simulated one with mild faults, with shaft speed as its last channel."""
    if name == "simulated":
        mild = {
            k: [replace(f, severity=0.7 * f.severity) for f in v] for k, v in DEMO_CLASSES.items()
        }
        conditions = {"speeds_hz": (20, 24, 28, 32), "loads": (0.6, 1), "n_recordings": 1}
        return make_gearbox_windows(
            classes=mild, snr_db=10, with_speed=True, random_state=1, **conditions
        )
    folder, channels, window = SETS[name]
    return load_folder(Path(data, folder), channels=channels, window=window, with_speed=True)


@dataclass(frozen=True)
class Task:
    """Train and test at different values of ``condition``, an expression over the index."""

    data: str
    condition: str
    train_on_one: bool = False
    train_snr_db: float = np.inf
    test_snr_db: float = np.inf
    target: str | None = None

    def folds(self, data, seed, with_speed):
        """Yield (fs, X_train, y_train, groups, X_test, y_test). Level never reaches a model."""
        windows = load_set(data, self.data)
        y = windows.conditions[self.target].to_numpy(str) if self.target else windows.y
        rng = np.random.default_rng(seed)
        sides = []
        for snr_db in (self.train_snr_db, self.test_snr_db):
            X = standardize(add_noise(windows.vibration, snr_db, rng))
            sides.append(np.hstack([X, windows.X[:, -1:]]) if with_speed else X)
        cv = ConditionSplit(windows.conditions.eval(self.condition), train_on_one=self.train_on_one)
        for train, test in cv.split(y, y, windows.groups):
            yield (
                windows.fs,
                sides[0][train],
                y[train],
                windows.groups[train],
                sides[1][test],
                y[test],
            )


TASKS = {
    "spur-speed": Task("spur", "speed"),
    "spur-range": Task("spur", "speed >= 40"),
    "spur-load": Task("spur", "load"),
    "spur-noise": Task("spur", "speed % 10", train_snr_db=-10, test_snr_db=-10),
    "spur-noisy-test": Task("spur", "speed % 10", test_snr_db=0),
    "tooth-noise": Task("tooth", "load >= 50", train_snr_db=-10, test_snr_db=-10),
    "cwru-load": Task("cwru", "load", train_on_one=True),
    "cwru-size": Task("cwru", "size", target="location"),
}
TASKS |= {
    name.replace("spur", "helical"): replace(task, data="helical")
    for name, task in TASKS.items()
    if task.data == "spur"
}
ROTOR_TASKS = {
    "rotor-speed": Task("rotor", "speed"),
    "rotor-load": Task("rotor", "load"),
    "rotor-noise": Task("rotor", "speed % 1200", train_snr_db=-10, test_snr_db=-10),
    "rotor-noisy-test": Task("rotor", "speed % 1200", test_snr_db=0),
    "rotor-speed-one-sensor": Task("rotor, one sensor", "speed"),
    "rotor-load-one-sensor": Task("rotor, one sensor", "load"),
}
SECOND_OPINIONS = {
    "spur-load-one-sensor": Task("spur, one sensor", "load"),
    "helical-load-one-sensor": Task("helical, one sensor", "load"),
    "helical-load-short": Task("helical, short", "load"),
    "simulated-range": Task("simulated", "speed >= 26"),
}

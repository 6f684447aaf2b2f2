"""Whole processes, from start to exit. Each row is (job, seconds, peak memory, remark)."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from skgearfault.datasets import Fault, simulate
from skgearfault.kinematics import GearTrain

ONE_FILE, WIRING = "spur2_40hz_low.wav", ["--channels", "0,1", "--tacho", 2, "--pulses-per-rev", 10]
ROWS = """
import numpy as np, skgearfault as gf
from sklearn.datasets import make_classification
X, y = make_classification({n} + 5000, 46, n_informative=12, n_classes=8, random_state=0)
"""
PEAK = """
import resource
from sklearn.kernel_ridge import KernelRidge
model, y = {model}
model.fit(X[:700], y[:700])
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
model.fit(X[:4000], y[:4000])
after = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(f"the fit adds {{(after - before) / 1024:.0f}} MiB")
"""
SOLVE = """
model = gf.KELMClassifier(solver="{solver}").fit(X[5000:], y[5000:])
print(f"accuracy {{model.score(X[:5000], y[:5000]):.3f}}")
"""
MANY_WINDOWS = """
import numpy as np, skgearfault as gf
X = np.random.default_rng(0).standard_normal((50_000, 2, 4096), "f4")
groups = np.arange(50_000) // 100
gf.GearFaultClassifier(n_jobs=-1).fit(X, groups % 8, groups)
print(f"of which input {X.nbytes / 2**20:.0f} MiB")
"""
COMPILE = """
import numpy as np
from skgearfault.signal import order_spectrum, permutation_entropy, rlmd
x = np.sin(np.arange(1000.0))
rlmd(x), permutation_entropy(x), order_spectrum(x, 100, 1)
"""
# A child's peak memory starts at its parent's, so a small process stands between.
LAUNCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print("\\n", time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run(job, *args, remark=str.strip, repeats=1, **environment):
    command = [sys.executable, "-c", LAUNCH, sys.executable, *map(str, args)]
    options = {
        "env": os.environ | environment,
        "stdout": subprocess.PIPE,
        "text": True,
        "check": True,
    }
    runs = [subprocess.run(command, **options).stdout.rsplit(maxsplit=2) for _ in range(repeats)]
    *output, duration, kilobytes = min(runs, key=lambda parts: float(parts[-2]))
    return [
        job,
        f"{float(duration):.2f} s",
        f"{int(kilobytes) / 1024:.0f} MiB",
        remark("".join(output)),
    ]


def command(job, *args, remark=lambda output: "", **options):
    return run(job, "-m", "skgearfault", *args, remark=remark, **options)


def accuracy(output):
    return f"balanced accuracy {json.loads(output)['balanced_accuracy']:.3f}"


def write_long_recording(folder):
    """A simulated training folder at 25.6 kHz, and one hour of the same machine."""
    for seed in range(7):
        faults = [Fault("chip")] * (seed % 2)
        x = simulate(
            GearTrain([(23, 59)]), faults, fs=25_600, duration_s=10, n_channels=2, random_state=seed
        ).vibration
        path = folder / (f"long/{seed % 2}/{seed}.wav" if seed < 6 else "hour.wav")
        path.parent.mkdir(parents=True, exist_ok=True)
        with soundfile.SoundFile(path, "w", 25_600, 2) as file:
            for _ in range(1 if seed < 6 else 360):
                file.write(x.T / np.abs(x).max())


def commands(data):
    spur = Path(data, "phm09_spur")
    one, machine = spur / ONE_FILE, ["--machine", spur / "machine.toml"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield run("import skgearfault", "-c", "import skgearfault", repeats=5)
        yield command("--help", "--help", repeats=5)
        yield run("Compiling every kernel, once", "-c", COMPILE, NUMBA_CACHE_DIR=f"{name}/cache")
        yield run("Loading them from the cache", "-c", COMPILE, NUMBA_CACHE_DIR=f"{name}/cache")
        yield command(
            "demo, first run", "demo", "--report", folder / "r.html", NUMBA_CACHE_DIR=f"{name}/new"
        )
        yield command("inspect, 4 s of WAV", "inspect", one, repeats=3)
        yield command("inspect --machine, the same", "inspect", one, *WIRING, *machine, repeats=3)
        for method in ("default", "rlmd-pnn"):
            options = [
                "--method",
                method,
                "--channels",
                "0,1",
                "--window",
                16384,
                "--test-on",
                "speed",
                "--json",
            ]
            yield command(
                f"evaluate {method}, 80 files, each speed held out",
                "evaluate",
                spur,
                *options,
                remark=accuracy,
            )
        yield command("train, 80 files", "train", spur, "-o", folder / "plain", *WIRING)
        yield command(
            "train --machine, 80 files", "train", spur, "-o", folder / "m", *WIRING, *machine
        )
        yield command("diagnose with that model, 1 file", "diagnose", folder / "m", one, repeats=3)
        yield command("diagnose with that model, 80 files", "diagnose", folder / "m", spur)
        yield command(
            "the same with --report", "diagnose", folder / "m", spur, "--report", folder / "r.html"
        )
        bearings = ["train", Path(data, "cwru"), "--target", "location"]
        yield command("train, 36 bearing files", *bearings, "-o", folder / "b")
        geometry = ["--machine", Path(data, "cwru", "machine.toml")]
        yield command("train --machine, the same", *bearings, "-o", folder / "c", *geometry)
        write_long_recording(folder)
        yield command("train, 6 simulated files", "train", folder / "long", "-o", folder / "n")
        yield command(
            "diagnose, one hour of 2 channels at 25.6 kHz",
            "diagnose",
            folder / "n",
            folder / "hour.wav",
        )


def beside(data, checkout):
    """Train on the spur files and diagnose one, here and in another checkout, on one thread."""
    spur, here = Path(data, "phm09_spur").resolve(), Path(__file__).parents[2]
    with tempfile.TemporaryDirectory() as name:
        for label, root in {"this checkout": here, "the other": Path(checkout)}.items():
            model = Path(name, label)
            alone = {
                "PYTHONPATH": str(root.resolve()),
                "PYTHONSAFEPATH": "1",
                "OMP_NUM_THREADS": "1",
            }
            arguments = [spur, "-o", model, *WIRING, "--jobs", 1, "--json"]
            row = command(
                f"train, 80 files: {label}", "train", *arguments, remark=accuracy, **alone
            )
            yield [*row[:-1], f"{row[-1]}, a file of {model.stat().st_size / 1e6:.1f} MB"]
            job = f"diagnose, 1 file: {label}"
            yield command(job, "diagnose", model, spur / ONE_FILE, repeats=5, **alone)


def large_fits(data):
    models = {
        "KELM": "gf.KELMClassifier(), y",
        "KernelRidge": 'KernelRidge(kernel="rbf"), np.eye(8)[y]',
    }
    for name, model in models.items():
        yield run(f"{name}, 4,000 synthetic rows", "-c", (ROWS + PEAK).format(n=4000, model=model))
    for n, solver in ((10_000, "exact"), (10_000, "nystroem"), (200_000, "nystroem")):
        yield run(
            f"KELM, {solver}, {n:,} synthetic rows", "-c", (ROWS + SOLVE).format(n=n, solver=solver)
        )
    yield run("GearFaultClassifier, 50,000 windows of 2 x 4096", "-c", MANY_WINDOWS)

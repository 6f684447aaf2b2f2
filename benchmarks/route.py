"""Time `route` on simulated plants of 20 and 200 machines, beside one `trend` for each machine.

    python benchmarks/route.py

Each machine has a stored baseline with its geometry, and 12 recordings of 1 s from two sensors.
Every fifth has a bearing that fails. Each command is a fresh process, and writes its report.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import soundfile

from skgearfault import workflows
from skgearfault.datasets import Fault, simulate
from skgearfault.kinematics import Bearing, Machine, MountedBearing

from common import seconds, table

FS, RPM, N_TIMED_TRENDS = 20_000, 1500, 10
MACHINE = Machine([(19, 47)], [MountedBearing("input", Bearing(9, 7.94, 39.04))])


def record(folder, n_damaged, seed):
    folder.mkdir()
    for day in range(1, 13):
        faults = [Fault("outer_race")] if day > 12 - n_damaged else []
        options = {"fs": FS, "n_channels": 2, "calibrated": True, "random_state": seed + day}
        run = simulate(MACHINE, faults, duration_s=1, **options)
        soundfile.write(folder / f"2026-03-{day:02}.wav", run.vibration.T, FS, "FLOAT")
    return folder


def run(*arguments):
    """The time that a command takes, and the most memory that it and its workers hold, in MB."""
    command = [sys.executable, "-m", "skgearfault", *map(str, arguments), "--rpm", str(RPM)]
    start, most = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                most = max(most, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
        assert process.wait() == 0
    return time.perf_counter() - start, most / 1e6


def main(scratch):
    kinds = [record(scratch / "failing", 4, 100), record(scratch / "sound", 0, 200)]
    model = scratch / "model.skops"
    workflows.baseline(record(scratch / "healthy", 0, 0), model, machine=MACHINE, rpm=RPM)
    rows, page = [], scratch / "report.html"
    for count in (20, 200):
        plant = scratch / f"plant of {count}"
        for number in range(count):
            folder = shutil.copytree(kinds[number % 5 > 0], plant / f"machine {number:03}")
            shutil.copy(model, folder)
        if count == 20:
            folders = sorted(plant.iterdir())[:N_TIMED_TRENDS]
            trends = [run("trend", model, folder, "--report", page)[0] for folder in folders]
            each = sum(trends) / len(trends)
        took, memory = run("route", plant, "--report", page)
        size = f"{page.stat().st_size / 1e6:.1f} MB"
        rows.append([count, seconds(took), f"{count * each / took:.1f}x", f"{memory:.0f} MB", size])
    print(table(["Machines", "route", "Beside one trend for each", "Memory", "Page"], rows))
    print(f"One trend takes {seconds(each)}, the mean of {N_TIMED_TRENDS}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))

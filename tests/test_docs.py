"""Runs the Python examples and the skgearfault commands of the README and the manual."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.io import savemat

from skgearfault import _limits
from skgearfault.datasets import Fault, simulate

ROOT = Path(__file__).parents[1]
MACHINE = """
stage = [{ teeth = [23, 59] }, { teeth = [17, 41] }]
bearing = [{ name = "input", shaft = 1, balls = 9, ball_diameter = 7.94, pitch_diameter = 39.04 }]
"""


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [
        shlex.split(line[line.index("skgearfault ") :], comments=True)
        for line in lines
        if "skgearfault " in line
    ]


PAGES = [
    p
    for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if blocks(p, "python") or commands(p)
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The files that the examples speak of, simulated."""
    root, rng, index = (
        tmp_path_factory.mktemp("docs"),
        np.random.default_rng(0),
        ["file,label,rpm,speed"],
    )

    def record(faults, hertz, fs, pulses=4):
        options = {"fs": fs, "duration_s": 0.6, "n_channels": 2, "pulses_per_rev": pulses}
        run = simulate(root / "machine.toml", faults, shaft_hz=hertz, random_state=rng, **options)
        return np.c_[run.vibration.T, run.tacho]

    def place(name):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        return root / name

    def save_csv(name, samples):
        timed = np.c_[np.arange(len(samples)) / 20_000, samples]
        np.savetxt(place(name), timed, "%.5f", ",", header="time,input,output,tacho", comments="")

    place("machine.toml").write_text(MACHINE)
    for label, faults in {"healthy": [], "chipped": [Fault("chip")]}.items():
        for hertz in (20, 25, 30):
            save_csv(f"recordings/{label}_{hertz}.csv", record(faults, hertz, 20_000))
            index.append(f"{label}_{hertz}.csv,{label},{60 * hertz},{hertz}")
            np.savetxt(
                place(f"PHM09/{label}/spur 1_{hertz}hz_High_1.txt"),
                record(faults, hertz, 200_000 / 3, 10),
                "%.6f",
            )
            np.savetxt(
                place(f"OpenEI/{label}/h30hz{hertz}.txt"),
                record(faults, hertz, 12_800),
                "%.5f",
                "\t",
                "\t\n",
            )
            drive, fan, _ = record(faults, hertz, 12_000).T
            savemat(
                place(f"CWRU/{label}/{hertz}.mat"),
                {f"X{hertz}_DE_time": drive, f"X{hertz}_FE_time": fan},
            )
    for day in range(10):
        samples = record([Fault("outer_race", "input bearing")] * (day > 5), 25, 20_000)[:, :2]
        for name in ["snapshots", "healthy"][: 1 + (day < 5)]:
            soundfile.write(place(f"{name}/2026-03-1{day}.wav"), samples, 20_000, "FLOAT")
    for name, place_in_plant in {"snapshots": "pump", "healthy": "pump/healthy"}.items():
        shutil.copytree(root / name, root / "plant" / place_in_plant)
    place("recordings/index.csv").write_text("\n".join(index))
    save_csv("new.csv", record([Fault("chip")], 27, 20_000))
    return root


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, folder, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    (script := folder / f"example_{page.stem}.py").write_text(
        "\n".join(blocks(page, "python")), "utf-8"
    )
    for arguments in [[script], *(["-m", *command] for command in commands(page))]:
        done = subprocess.run(
            [sys.executable, *arguments], cwd=folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr


def test_every_limit_is_documented():
    page = (ROOT / "docs" / "limits.md").read_text("utf-8")
    for name, value in vars(_limits).items():
        if name.startswith("MAX_"):
            spellings = (
                [f"{value / 2**30:g} GiB", f"{value / 2**20:g} MiB"]
                if "BYTES" in name
                else [f"{value:,}"]
            )
            assert any(f"| {spelling}" in page for spelling in spellings), name

"""Writes tests/models/machine-vN: two models with a machine, recordings, and their verdicts.

Run it with a release, before a change to how verdicts are made. Older folders must never change.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from skgearfault import workflows
from skgearfault.datasets import Fault, simulate
from skgearfault.kinematics import Bearing, Machine, MountedBearing, Sensor
from skgearfault.persistence import FORMAT_VERSION

FS = 8000
BEARING = MountedBearing("input", Bearing(9, 7.94, 39.04))
MACHINE = Machine([(23, 59)], [BEARING], [Sensor("near", "g", 0.1), Sensor("far", "g", 0.1)])
STATES = {"healthy": [], "broken": [Fault("broken")], "outer": [Fault("outer race")]}


def record(faults, hertz, seed):
    options = {"fs": FS, "duration_s": 2.1, "n_channels": 2, "calibrated": True}
    return simulate(MACHINE, faults, shaft_hz=hertz, random_state=seed, **options).vibration


def write_folder(folder, recordings):
    """``recordings`` gives the label, speed in hertz and samples of each file."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = ["file,label,rpm"]
    for name, (label, hertz, x) in recordings.items():
        soundfile.write(folder / name, x.T / 200, FS, "PCM_16")
        lines.append(f"{name},{label},{60 * hertz}")
    (folder / "index.csv").write_text("\n".join(lines) + "\n")
    return folder


if __name__ == "__main__":
    folder = Path(__file__).parent / "models" / f"machine-v{FORMAT_VERSION}"
    folder.mkdir()
    known = {
        f"{label}{hertz}.wav": (label, hertz, record(faults, hertz, 100 * k + hertz))
        for k, (label, faults) in enumerate(STATES.items())
        for hertz in (22, 24, 26, 28)
    }
    healthy = {name: entry for name, entry in known.items() if entry[0] == "healthy"}
    with tempfile.TemporaryDirectory() as scratch:
        known, healthy = (
            write_folder(Path(scratch, "a"), known),
            write_folder(Path(scratch, "b"), healthy),
        )
        workflows.train(known, folder / "classifier.skops", machine=MACHINE)
        workflows.baseline(healthy, folder / "baseline.skops", machine=MACHINE)
    new = {label: record(faults, 25, 7) for label, faults in STATES.items()}
    new |= {"inner": record([Fault("inner race")], 25, 8), "loud": 4 * new["healthy"]}
    new["mixed"] = np.hstack([new["healthy"], new["broken"]])
    write_folder(folder / "new", {f"simulated_{k}.wav": (k, 25, x) for k, x in new.items()})
    verdicts = {
        path.stem: [
            verdict.as_row() | {"file": Path(verdict.file).name}
            for verdict in workflows.diagnose(path, folder / "new")
        ]
        for path in sorted(folder.glob("*.skops"))
    }
    (folder / "verdicts.json").write_text(json.dumps(verdicts))

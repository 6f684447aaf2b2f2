"""Writes tests/models/vN for a new format version. Older folders must never change."""

import json
from pathlib import Path

import numpy as np

from skgearfault import workflows
from skgearfault.datasets import Fault, make_gearbox_windows
from skgearfault.datasets._presets import DEMO_GEARBOX
from skgearfault.persistence import FORMAT_VERSION

if __name__ == "__main__":
    folder = Path(__file__).parent / "models" / f"v{FORMAT_VERSION}"
    folder.mkdir(parents=True)
    classes = {"healthy": [], "断齿": [Fault("broken")]}
    sizes = {"fs": 4000, "window": 1024, "n_windows": 4, "speeds_hz": [25], "n_recordings": 2}
    data = make_gearbox_windows(classes=classes, with_speed=True, random_state=0, **sizes)
    windows = (
        make_gearbox_windows(classes=classes, with_speed=True, random_state=1, **sizes)
        .X[::2]
        .astype("f4")
    )
    np.save(folder / "simulated_windows.npy", windows)
    expected = {}
    for method in ("default", "rlmd-pnn", "sdae-kelm"):
        model = workflows.train(
            data, folder / f"{method}.skops", method=method, gearbox=DEMO_GEARBOX
        )
        expected[method] = [model.assess(X)[0].tolist() for X in (windows, windows[:, :1])]
    (folder / "probabilities.json").write_text(json.dumps(expected))

"""Time the SDAE-KELM recipe on 600 windows, here and in other checkouts, side by side.

    git worktree add ../before HEAD~1
    python benchmarks/sdae_speed.py DATA ../before [--jobs -1 1]

Each fit has a fresh process, so its time includes importing torch and starting any workers.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from common import seconds, table

FIT = """
import json, sys, time
import numpy as np
from skgearfault.datasets import load_folder
from skgearfault.recipes import make_sapso_sdae_kelm
data = load_folder(sys.argv[1], channels=[0, 1], window=16384)
rows = np.linspace(0, len(data.y) - 1, 600, dtype=int)
recipe = make_sapso_sdae_kelm(n_jobs=int(sys.argv[2]), random_state=0)
start = time.perf_counter()
recipe.fit(data.X[rows], data.y[rows], search__groups=data.groups[rows])
search, elapsed = recipe["search"], time.perf_counter() - start
print(json.dumps([elapsed, len(search.cv_results_["params"]), search.n_splits_]))
"""


def time_fit(checkout, data, n_jobs):
    """Seconds, candidates and folds of one fit with the package of this checkout."""
    command = [sys.executable, "-c", FIT, (data / "phm09_spur").resolve(), str(n_jobs)]
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    return json.loads(subprocess.check_output(command, cwd=checkout, env=environment))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("others", type=Path, nargs="*", help="checkouts to compare with")
    parser.add_argument("--jobs", type=int, nargs="+", default=[-1], help="values of n_jobs")
    args = parser.parse_args()
    checkouts = {"this": Path(__file__).parents[1]} | {path.name: path for path in args.others}
    rows = []
    for n_jobs in args.jobs:
        found = {name: time_fit(path, args.data, n_jobs) for name, path in checkouts.items()}
        for name, (time, *counts) in found.items():
            rows.append([name, n_jobs, *counts, seconds(time), f"{time / found['this'][0]:.1f}"])
    print(table(["Checkout", "n_jobs", "Candidates", "Folds", "Fit", "Relative"], rows))


if __name__ == "__main__":
    main()

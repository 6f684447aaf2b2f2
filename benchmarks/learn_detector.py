"""Learns the decisions of `find_faults`, and writes their weights into the package.

    python benchmarks/learn_detector.py --data FOLDER

FOLDER holds the public sets. Each decision is also learned without each rig in turn, and those
weights go to benchmarks/results, from where parts.py judges the rig that was left out.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from detector_parts.cases import make_case, plan
from detector_parts.examples import examples
from detector_parts.rigs import SETS
from detector_parts.training import LEAN, learn, weights_without


def examine(number, job):
    case = make_case(number, *job)
    return [
        (decision, {"X": X, "y": y, "rig": [case.rig] * len(y), "source": [case.source] * len(y)})
        for decision, X, y in examples(case, number)
        if len(y)
    ]


def gather(data, parallel):
    """For each decision, the columns of its examples."""
    parts = {}
    for found in parallel(delayed(examine)(*job) for job in enumerate(plan(data))):
        for decision, columns in found:
            parts.setdefault(decision, []).append(columns)
    return {
        decision: {name: np.concatenate([part[name] for part in own]) for name in own[0]}
        for decision, own in sorted(parts.items())
    }


def write(path, tables):
    """One line for each hidden unit."""
    blocks = [
        f'"{name}": [\n' + ",\n".join(json.dumps(row) for row in table.round(4).tolist()) + "\n]"
        for name, table in tables.items()
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("{\n" + ",\n".join(blocks) + "\n}\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder of public sets")
    parallel = Parallel(-1, max_nbytes=None)
    known = gather(parser.parse_args().data.resolve(), parallel)
    for name, columns in known.items():
        print(f"{name}: {len(columns['y'])} candidates, {columns['y'].sum()} of them faults")
    for rig in [None, *sorted({"mfpt_field", *(own.rig for own in SETS.values())})]:
        tables = parallel(delayed(learn)(known[name], rig, LEAN.get(name, 0)) for name in known)
        write(weights_without(rig), dict(zip(known, tables, strict=True)))


if __name__ == "__main__":
    main()

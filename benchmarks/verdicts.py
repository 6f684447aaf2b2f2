"""How often a whole verdict is right, silent or confidently wrong, on real recordings.

    python benchmarks/verdicts.py DATA [conditions] [untrained] [sizes] [rigs] [--machine]

Each model is made by `train` from some recordings of a set, and `diagnose` judges the others.
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import pandas as pd

from skgearfault import workflows

from common import table

GEARBOXES = {"spur": "phm09_spur", "helical": "phm09_helical"}
WIRING = {"channels": [0, 1], "tacho": 2, "pulses_per_rev": 10}


def train_on(folder, rows, **options):
    with tempfile.TemporaryDirectory() as scratch:
        listed = rows.assign(file=[folder.resolve() / name for name in rows.file])
        listed.to_csv(Path(scratch, "index.csv"), index=False)
        return workflows.train(scratch, **options)


def hold_out(folder, column, kept=(), **options):
    """The index with each recording's verdict, from a model that lacked its value of ``column``."""
    index, judged = pd.read_csv(folder / "index.csv"), []
    for value in index[column].drop_duplicates()[lambda values: ~values.isin(kept)]:
        test = index[index[column] == value]
        model = train_on(folder, index.drop(test.index), **options)
        verdicts = workflows.diagnose(model, [folder / name for name in test.file])
        found = pd.DataFrame([verdict.as_row() for verdict in verdicts], test.index)
        judged.append(found.assign(label=test.label))
    return pd.concat(judged)


def gearbox_options(data, name, with_machine):
    machine = data / GEARBOXES[name] / "machine.toml" if with_machine else None
    return WIRING | {"healthy": f"{name}1", "machine": machine}


def counts(name, *masks):
    return [name, len(masks[0]), *(f"{mask.sum()} ({mask.mean():.0%})" for mask in masks)]


def conditions(data, with_machine):
    rows = []
    for column, (name, folder) in product(["speed", "load"], GEARBOXES.items()):
        found = hold_out(data / folder, column, **gearbox_options(data, name, with_machine))
        ok, right = found.status == "ok", found.verdict == found.label
        rows.append(
            counts(
                f"Each {column} of {name}", right, ok & ~right, ~ok, found.closest == found.label
            )
        )
    header = ["Held out", "Recordings", "ok and right", "ok and wrong", "No verdict"]
    return [*header, "closest is right"], rows


def untrained(data, with_machine):
    rows = []
    for name, folder in GEARBOXES.items():
        options = gearbox_options(data, name, with_machine)
        found = hold_out(data / folder, "label", [f"{name}1"], **options)
        ok = found.status == "ok"
        rows.append(counts(name, found.sound, ok & ~found.sound, ~ok))
    header = ["Each faulty state held out", "Recordings", "Called healthy", "Called another fault"]
    return [*header, "No verdict"], rows


def sizes(data, with_machine):
    folder, rows = data / "cwru", []
    options = {"target": "location", "machine": folder / "machine.toml"}
    index = pd.read_csv(folder / "index.csv")
    for name, pick in {
        "Two sizes": lambda s: index["size"] != s,
        "One size": lambda s: index["size"] == s,
    }.items():
        judged = []
        for size in index["size"].unique():
            model, test = train_on(folder, index[pick(size)], **options), index[~pick(size)]
            test = test[test.location != "ball"]
            verdicts = workflows.diagnose(model, [folder / file for file in test.file])
            judged += zip(test.location, verdicts, strict=True)
        found = pd.DataFrame(
            [
                v.verdict == race,
                v.verdict not in (None, race),
                v.verdict is None,
                [row["fault"] for row in v.findings[:1]] == [f"{race} race"],
            ]
            for race, v in judged
        )
        rows.append(counts(name, *(found[k] for k in found)))
    header = ["Race faults of CWRU, trained on", "Verdicts", "ok and right", "ok and wrong"]
    return [*header, "No verdict", "Right finding"], rows


def rigs(data, with_machine):
    model = workflows.train(data / "cwru", target="location")
    statuses = pd.Series(
        verdict.status
        for channel in range(4)
        for verdict in workflows.diagnose(model, data / "broken_tooth", channels=[channel])
    )
    row = counts("Each sensor of broken_tooth, to a CWRU model", statuses == "ok", statuses != "ok")
    return ["Another rig", "Verdicts", "Given a class", "No verdict"], [row]


PARTS = {part.__name__: part for part in (conditions, untrained, sizes, rigs)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--machine", action="store_true", help="give the gearboxes' geometry too")
    args = parser.parse_args()
    for part in args.parts:
        print(table(*PARTS[part](args.data, args.machine)), flush=True)

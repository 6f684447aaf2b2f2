"""Time and memory of everything public, beside the fastest peer or a stated floor.

    python benchmarks/speed.py DATA [ratios] [survey] [commands] [large] [--only NAME]
    python benchmarks/speed.py DATA beside --checkout FOLDER

Ratios and the survey use one thread on both sides, and leave compilation out. Commands and
large fits use every core. Run it on an idle machine. Needs the peers dependency group.
"""

import argparse
import warnings
from functools import partial

from threadpoolctl import threadpool_limits

from common import seconds, table
from speed_parts import processes, ratios, survey


def print_ratios(data, only):
    import torch

    torch.set_num_threads(1)
    rows = [
        [
            work,
            peer,
            seconds(theirs),
            seconds(ours),
            f"{theirs / ours:.{0 if theirs > 30 * ours else 2}f}x",
        ]
        for measure in ratios.MEASUREMENTS
        if only in measure.__name__
        for work, peer, theirs, ours in measure(data)
    ]
    print(table(["Work", "Compared with", "Its time", "Ours", "Speed-up"], rows), flush=True)


def print_survey(only):
    for title, inputs, cases in survey.GROUPS:
        if any(only.lower() in name.lower() for name in cases):
            print(
                table([title, "Compared with", *inputs], survey.survey(inputs, cases, only)),
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("parts", nargs="*", default=["ratios", "survey", "commands", "large"])
    parser.add_argument("--only", default="", help="ratios and survey rows whose name holds this")
    parser.add_argument("--checkout", help="another version of the package, for `beside`")
    args = parser.parse_args()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        if "ratios" in args.parts:
            print_ratios(args.data, args.only)
        if "survey" in args.parts:
            print_survey(args.only)
    beside = partial(processes.beside, checkout=args.checkout)
    parts = {"commands": processes.commands, "large": processes.large_fits, "beside": beside}
    for part, jobs in parts.items():
        if part in args.parts:
            print(table(["Job", "Time", "Peak memory", ""], jobs(args.data)), flush=True)


if __name__ == "__main__":
    main()

"""The commands."""

import atexit
import gc
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

import click

from skgearfault import workflows
from skgearfault.cli import _output as show
from skgearfault.cli import _tables as tables
from skgearfault.cli._options import GEOMETRY, LEARNING, READING, RUNNING, WRITING, given, shared

NOT_SOUND = 3  # 1 is an error, and 2 a wrong use of the command

Methods = tuple[list[str], ...]


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="skgearfault")
def cli() -> None:
    """Diagnose gearbox faults from vibration recordings."""


@cli.command()
@shared("--seed", *RUNNING)
def demo(as_json: bool, report: str | None, **options: Any) -> None:
    """Show every way of diagnosing on simulated gearboxes, and write a report."""
    report = report or "skgearfault-demo.html"
    found = workflows.demo(report=report, progress=show.progress, **options)
    if as_json:
        rows = {
            "verdicts": [verdict.as_row() for verdict in found.verdicts],
            "findings": found.inspection.findings,
            "trend": found.trend.as_rows(),
            "route": [entry.as_row() for entry in found.route],
        }
        return show.as_json(_score(found.evaluation) | rows)
    show.say("1. One recording and the geometry: which part shows damage?")
    show.say(found.inspection.summary, "", "2. Healthy recordings: has it changed, and since when?")
    show.say(found.trend.summary(), "", "3. Labelled faults: which known state is it?")
    tables.verdicts(found.verdicts)
    score = found.evaluation
    show.say(*score.notes, f"Split: {score.split}.", score.summary(), "")
    show.say("4. A whole plant: what to see first?")
    tables.route(found.route)
    show.say(f"Report: {report}")


@cli.command()
@click.argument("file")
@shared(*GEOMETRY, *READING, "--report", "--strict", "--json")
def inspect(file: str, as_json: bool, strict: bool, **options: Any) -> None:
    """Describe one recording; with a machine, name its damaged parts."""
    found = workflows.inspect(file, **given(options))
    show.as_json(asdict(found)) if as_json else tables.inspection(found)
    _finish([], strict and _pressing([found]))


@cli.command()
@click.argument("healthy")
@click.option("--add-to", metavar="MODEL", help="Add the recordings to this model's baseline.")
@click.option(
    "--condition",
    "conditions",
    multiple=True,
    metavar="COLUMN",
    help="An index column that says how the machine was run; by default such as load.",
)
@click.option("--insist", is_flag=True, help="Learn recordings that show damage or a change.")
@shared(*WRITING, *GEOMETRY, *READING, "--window", "--trust", "--seed", "--json")
def baseline(healthy: str, output: str, as_json: bool, **options: Any) -> None:
    """Learn a machine from a folder of healthy recordings, and save the model."""
    options["conditions"] = options["conditions"] or None
    model = workflows.baseline(healthy, output, progress=show.progress, **_one_machine(options))
    assert model.baseline is not None
    learned = model.baseline.summary()
    if as_json:
        return show.as_json({"model": output, **learned})
    show.say(
        *learned["notes"],
        f"Saved {output}: {learned['recordings']} healthy recordings, "
        f"windows of {model.window} samples.",
    )


@cli.command()
@click.argument("data")
@shared(*LEARNING, *RUNNING)
def evaluate(data: str, methods: Methods, as_json: bool, **options: Any) -> None:
    """Score a method on recordings it has not seen. Repeat --method to rank several.

    DATA is a folder with an index.csv (columns file and label; optionally fs, rpm and
    conditions such as load), or with one sub-folder for each label.
    """
    names = list(chain(*methods)) or ["default"]
    method = names if len(names) > 1 else names[0]
    found = workflows.evaluate(data, method=method, progress=show.progress, **_one_machine(options))
    if len(names) == 1:
        return show.as_json(_score(found)) if as_json else tables.evaluation(found)
    best = _score(found.attrs["evaluations"][found.index[0]])
    ranking = found.reset_index().to_dict("records")
    return show.as_json(best | {"ranking": ranking}) if as_json else tables.ranking(found)


@cli.command()
@click.argument("data")
@click.option("--healthy", metavar="LABEL", help="The label of the sound machine.")
@shared(*WRITING, *LEARNING, *RUNNING)
def train(data: str, output: str, methods: Methods, as_json: bool, **options: Any) -> None:
    """Train a model on a folder, as evaluate takes it, and save it."""
    method, *others = list(chain(*methods)) or ["default"]
    if others:
        raise click.UsageError("train takes one --method; evaluate compares several.")
    model = workflows.train(data, output, method=method, progress=show.progress, **given(options))
    if as_json:
        facts = {"model": output, "fs": model.fs, "window": model.window, "healthy": model.healthy}
        return show.as_json(facts | _score(model.held_out))
    tables.evaluation(model.held_out)
    if model.healthy is None:
        show.say("No class is known to be healthy, so no baseline was learned. See --healthy.")
    show.say(f"Saved {output}: {len(model.classes)} classes, windows of {model.window} samples.")


@cli.command()
@click.argument("model")
@click.argument("files", nargs=-1, required=True)
@shared(*GEOMETRY, *READING, "--trust", "--strict", *RUNNING, "--csv")
def diagnose(
    model: str, files: tuple[str, ...], as_json: bool, as_csv: bool, strict: bool, **options: Any
) -> None:
    """Give a verdict on each recording, or each in a folder.

    The model remembers how its files were read.
    """
    print_rows = _choose_format(as_json, as_csv)
    verdicts = workflows.diagnose(model, files, progress=show.progress, **given(options))
    (print_rows or tables.verdicts)(verdicts)
    errors = [verdict.message for verdict in verdicts if verdict.status == "error"]
    _finish(errors, strict and (_pressing(verdicts) or not all(v.sound for v in verdicts)))


@cli.command()
@click.argument("model")
@click.argument("files", nargs=-1, required=True)
@shared("--persistence", *READING, "--trust", "--strict", *RUNNING, "--csv")
def trend(
    model: str, files: tuple[str, ...], as_json: bool, as_csv: bool, strict: bool, **options: Any
) -> None:
    """Follow a folder of recordings through time: change, alarm, onset and part."""
    print_rows = _choose_format(as_json, as_csv)
    found = workflows.trend(model, files, progress=show.progress, **given(options))
    print_rows(found.points) if print_rows else tables.trend(found)
    errors = [point.message for point in found.points if point.state == "error"]
    _finish(errors, strict and (found.in_alarm or _pressing([found])))


@cli.command()
@click.argument("plant")
@shared("--persistence", *READING, "--trust", "--seed", "--strict", *RUNNING, "--csv")
def route(plant: str, as_json: bool, as_csv: bool, strict: bool, **options: Any) -> None:
    """List the machines of a plant, the most pressing first.

    PLANT has one folder for each machine. That holds its recordings, and any of machine.toml,
    model.skops and a sub-folder healthy.
    """
    print_rows = _choose_format(as_json, as_csv)
    entries = workflows.route(plant, progress=show.progress, **given(options))
    (print_rows or tables.route)(entries)
    _finish([], strict and _pressing(entries))


def _pressing(results: Sequence[Any]) -> bool:
    from skgearfault.verdicts._actions import PRESSING

    return any(result.action in PRESSING for result in results)


def _one_machine(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were set, for a workflow that knows the geometry as ``machine`` alone."""
    if (teeth := options.pop("gearbox")) and options["machine"]:
        raise click.UsageError("Give the geometry once: with --machine or with --teeth.")
    return given(options | {"machine": options["machine"] or teeth})


def _score(evaluation: Any) -> dict[str, Any]:
    return {name: value for name, value in asdict(evaluation).items() if name != "predictions"}


def _choose_format(as_json: bool, as_csv: bool) -> Callable[[Any], None] | None:
    if as_json and as_csv:
        raise ValueError("Choose one of --json and --csv.")
    return show.as_csv if as_csv else show.rows_as_json if as_json else None


def _finish(errors: list[str], unsound: bool) -> None:
    for message in errors:
        show.complain(message)
    sys.exit(1 if errors else NOT_SOUND if unsound else 0)


def main(args: list[str] | None = None) -> None:
    """Run a command. A user's mistake gives one line on standard error, and a non-zero exit."""
    if args is None:  # the process is ours, and collecting among its imports would cost a fifth
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        # Leaving by an exception lets joblib stop its workers.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        with warnings.catch_warnings():
            warnings.showwarning = show.warning
            cli.main(args, "skgearfault", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.Abort:
        sys.exit(130)
    except click.ClickException as error:
        show.complain(f"{error.format_message()} See --help.")
        sys.exit(2)
    except (ValueError, OSError, ImportError, MemoryError) as error:
        show.complain(str(error) or "There is not enough memory. Use fewer or shorter recordings.")
        sys.exit(1)

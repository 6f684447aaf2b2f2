"""The commands."""

import sys
import warnings
from dataclasses import asdict
from typing import Any

import click

from skgearfault import workflows
from skgearfault.cli import _output as show
from skgearfault.cli._options import LEARNING, READING, given, shared


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="skgearfault")
def cli() -> None:
    """Diagnose gearbox faults from vibration recordings."""


@cli.command()
@shared("--seed", "--jobs", "--report", "--json")
def demo(as_json: bool, report: str | None, **options: Any) -> None:
    """Train and test on a simulated gearbox, and write a report."""
    report = report or "skgearfault-demo.html"
    score, verdicts = workflows.demo(report=report, progress=show.progress, **options)
    if as_json:
        return show.as_json({**asdict(score), "verdicts": [v.as_row() for v in verdicts]})
    show.verdicts(verdicts)
    show.evaluation(score)
    click.echo(f"Report: {report}")


@cli.command()
@click.argument("file")
@shared(*READING, "--teeth", "--report", "--json")
def inspect(file: str, as_json: bool, **options: Any) -> None:
    """Show the rate and channels of one recording."""
    found = workflows.inspect(file, **given(options))
    return show.as_json(asdict(found)) if as_json else show.inspection(found)


@cli.command()
@click.argument("data")
@shared(*LEARNING)
def evaluate(data: str, as_json: bool, **options: Any) -> None:
    """Score a method on recordings it has not seen.

    DATA is a folder with an index.csv (columns file and label; optionally fs, rpm and
    conditions such as load), or with one sub-folder for each label.
    """
    score = workflows.evaluate(data, progress=show.progress, **given(options))
    return show.as_json(asdict(score)) if as_json else show.evaluation(score)


@cli.command()
@click.argument("data")
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--overwrite", is_flag=True, help="Replace MODEL if it exists.")
@click.option("--healthy", metavar="LABEL", help="The state that reports compare with.")
@shared("--teeth", *LEARNING)
def train(data: str, output: str, as_json: bool, **options: Any) -> None:
    """Train a model on a folder, as evaluate takes it, and save it."""
    model = workflows.train(data, output, progress=show.progress, **given(options))
    if as_json:
        return show.as_json(
            {"model": output, "fs": model.fs, "window": model.window, **asdict(model.held_out)}
        )
    show.evaluation(model.held_out)
    click.echo(f"Saved {output}: {len(model.classes)} classes, windows of {model.window} samples.")


@cli.command()
@click.argument("model")
@click.argument("files", nargs=-1, required=True)
@shared(*READING, "--teeth", "--jobs", "--report", "--json")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV alone.")
def diagnose(
    model: str, files: tuple[str, ...], as_json: bool, as_csv: bool, **options: Any
) -> None:
    """Give a verdict on each recording. The model remembers how its files were read."""
    if as_json and as_csv:
        raise ValueError("Choose one of --json and --csv.")
    verdicts = workflows.diagnose(model, files, progress=show.progress, **given(options))
    if as_json:
        show.as_json([verdict.as_row() for verdict in verdicts])
    else:
        (show.as_csv if as_csv else show.verdicts)(verdicts)
    errors = [verdict.message for verdict in verdicts if verdict.status == "error"]
    for message in errors:
        show.complain(message)
    sys.exit(1 if errors else 0)


def main(args: list[str] | None = None) -> None:
    """Run a command. A user's mistake gives one line on standard error, and a non-zero exit."""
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

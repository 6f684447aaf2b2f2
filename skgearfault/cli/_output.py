"""Results on standard output; progress and complaints on standard error."""

import json
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Any

import click


def complain(message: str, kind: str = "Error") -> None:
    click.echo(f"{kind}: {' '.join(message.split())}", err=True)


def warning(message: Any, *details: Any, **more: Any) -> None:
    complain(str(message), "Warning")


def progress(items: Sequence[Any], description: str) -> Iterable[Any]:
    """A bar on a terminal. In a log, a line every few seconds, so that quick work stays quiet."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(items, description, console=Console(stderr=True), transient=True)
        return
    shown = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - shown > 2:
            click.echo(f"{description}: {done} of {len(items)}", err=True)
            shown = time.monotonic()


def as_json(result: Any) -> None:
    click.echo(json.dumps(result, ensure_ascii=False, indent=2))


def as_csv(results: Sequence[Any]) -> None:
    from skgearfault.report import verdicts_to_csv

    text = verdicts_to_csv(results)
    # Excel reads anything but ASCII wrongly unless a byte-order mark leads.
    click.echo(text if text.isascii() else f"\ufeff{text}", nl=False)


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]], n_text: int = 1) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text  # keeps a label such as "[red]" from being read as markup

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for number, name in enumerate(header):
        table.add_column(
            Text(name), justify="left" if number < n_text else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 1000).print(table, "")


def inspection(found: Any) -> None:
    if found.fs is None:
        click.echo(
            f"{found.n_samples:,} samples. Nothing states the sampling rate: give it with --fs."
        )
    else:
        seconds = found.n_samples / found.fs
        click.echo(
            f"{found.n_samples:,} samples, {seconds:.3g} s at {found.fs:g} Hz "
            f"(from {found.fs_source})."
        )
    if found.rpm is not None:
        click.echo(f"Shaft speed: {found.rpm:.1f} rpm.")
    levels = (
        [f"{value:.4g}" for value in column] for column in (found.mean, found.std, found.peak)
    )
    rows = zip(found.numbers, found.names, found.status, *levels, strict=True)
    _table(["Channel", "Name", "Status", "Mean", "Std", "Peak"], rows, 3)


def evaluation(score: Any) -> None:
    rows = (
        [
            row["label"],
            f"{row['recall']:.1%}",
            f"{row['precision']:.1%}",
            row["windows"],
            row["recordings"],
        ]
        for row in score.per_class
    )
    _table(["Class", "Recall", "Precision", "Windows", "Recordings"], rows)
    click.echo("Confusion matrix: windows by true class (rows) and predicted class (columns)")
    numbered = list(enumerate(zip(score.classes, score.confusion, strict=True), 1))
    _table(
        ["", *(str(k) for k, _ in numbered)], ([f"{k} {name}", *row] for k, (name, row) in numbered)
    )
    for line in [*score.notes, f"Split: {score.split}.", score.summary()]:
        click.echo(line)


def verdicts(results: Sequence[Any]) -> None:
    rows = (
        [v.file, v.verdict, v.status, f"{v.confidence:.0%}", f"{v.agreement:.0%} of {v.n_windows}"]
        if v.status == "ok"
        else [v.file, "-", v.status, "", ""]
        for v in results
    )
    _table(["File", "Verdict", "Status", "Confidence", "Agreement"], rows, 3)
    for verdict in results:
        if verdict.message and verdict.status != "error":
            click.echo(f"{verdict.file}: {verdict.message}")

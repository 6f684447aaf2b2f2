"""The HTML report."""

from collections import Counter
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from skgearfault._atomic import check_writable, write_atomically
from skgearfault.exceptions import OutputError
from skgearfault.report._summary import TONES, Summary, name_findings, summarise
from skgearfault.verdicts import Evidence, Verdict
from skgearfault.verdicts._actions import rank

MAX_PICTURED = 6  # recordings; the table lists them all
MAX_SNAPSHOTS = 500  # rows of a trend's table; its plots show them all


def check_report_path(path: str | PathLike[str]) -> None:
    """Refuse a place where no report can be written.

    A report replaces an earlier one, so its name must not be that of a recording or a model.

    Parameters
    ----------
    path : path-like
        It must end in ``.html``.

    Examples
    --------
    >>> check_report_path("run.wav")
    Traceback (most recent call last):
    skgearfault.exceptions.OutputError: run.wav: The name of a report must end in .html.
    """
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise OutputError(f"{path}: The name of a report must end in .html.")
    check_writable(Path(path), overwrite=True)


def write_report(
    path: str | PathLike[str],
    title: str,
    *,
    verdicts: Sequence[Verdict] = (),
    evaluation: Any = None,
    notes: Sequence[str] = (),
    evidence: Evidence | None = None,
    inspection: Any = None,
    trend: Any = None,
    sensors: Sequence[str] | None = None,
    ranking: Any = None,
    route: Sequence[Any] = (),
) -> None:
    """Write results as one file that needs no network. Each argument given adds a section.

    Parameters
    ----------
    path : path-like
        The HTML file, which replaces an earlier one.
    title : str
        Its heading.
    verdicts : sequence of Verdict, default=()
        Several make a sortable table. Up to six are pictured, the most urgent first.
    evaluation : Evaluation, default=None
        A held-out score.
    notes : sequence of str, default=()
        Sentences for the top of the page.
    evidence : Evidence, default=None
        The curves of a recording without a verdict; beside a ``trend`` alone, of its last one.
    inspection : Inspection, default=None
        Facts and findings of that recording.
    trend : Trend, default=None
        Change over time.
    sensors : sequence of str, default=None
        The names of the trend's sensors.
    ranking : DataFrame, default=None
        Methods, as `compare` ranks them.
    route : sequence of RouteEntry, default=()
        The machines of a plant, in their order.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     write_report(f"{folder}/a.html", "Conveyor 3", verdicts=[Verdict("a.wav")])
    ...     print("<h1>Conveyor 3</h1>" in Path(folder, "a.html").read_text("utf-8"))
    True
    """
    import jinja2

    from skgearfault.report import _figures

    check_report_path(path)
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("skgearfault.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"percent": "{:.0%}".format, "figure": _figures.plain, "parts": name_findings}
    pages.globals |= {"draw": _figures, "rank": rank, "tones": TONES}
    rows = [(verdict, summarise(verdict)) for verdict in verdicts]
    by_urgency = sorted(rows, key=lambda row: (rank(row[0].action), -(row[0].change or 0)))
    page = pages.get_template("report.html").render(
        title=title,
        rows=rows,
        pictured=_choose_pictured(by_urgency),
        tally=Counter((s.tone, s.state) for _, s in by_urgency),
        evaluation=evaluation,
        notes=notes,
        evidence=evidence,
        inspection=inspection,
        trend=trend,
        sensors=sensors,
        max_snapshots=MAX_SNAPSHOTS,
        ranking=ranking,
        route=route,
    )
    write_atomically(Path(path), page.encode(errors="replace"), overwrite=True)


def _choose_pictured(rows: list[tuple[Verdict, Summary]]) -> list[tuple[Verdict, Summary]]:
    """The first of each kind of verdict, which says more than several of the worst."""
    if len(rows) <= MAX_PICTURED:
        return rows
    kinds: dict[tuple[str, str], tuple[Verdict, Summary]] = {}
    for verdict, summary in rows:
        kinds.setdefault((summary.state, summary.part), (verdict, summary))
    return list(kinds.values())[:MAX_PICTURED]

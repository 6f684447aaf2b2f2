"""The HTML report."""

import base64
import io
import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from skgearfault._atomic import check_writable, write_atomically
from skgearfault.diagnosis import Evaluation, Evidence, Verdict

MAX_PICTURED = 50  # recordings; the table lists them all


def check_report_path(path: str | PathLike[str]) -> None:
    """A report replaces an earlier one, so its name must not be that of a recording or model."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{path}: The name of a report must end in .html.")
    check_writable(Path(path), overwrite=True)


def write_report(
    path: str | PathLike[str],
    title: str,
    *,
    verdicts: Sequence[Verdict] = (),
    evaluation: Evaluation | None = None,
    notes: Sequence[str] = (),
    evidence: Evidence | None = None,
) -> None:
    """Write verdicts, their evidence and a held-out score as one file that needs no network.

    ``evidence`` is for a recording without a verdict.
    """
    import jinja2

    check_report_path(path)
    loader = jinja2.PackageLoader("skgearfault.report", ".")
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    pages.filters |= {"percent": "{:.0%}".format, "picture": _picture}
    backed = [verdict for verdict in verdicts if verdict.evidence]
    # Where not all can be pictured, those that are not healthy come first.
    backed.sort(key=lambda v: v.verdict is not None and v.verdict == v.evidence.reference_label)  # type: ignore[union-attr]
    page = pages.get_template("report.html").render(
        title=title,
        verdicts=verdicts,
        pictured=backed[:MAX_PICTURED],
        n_unpictured=len(backed[MAX_PICTURED:]),
        evaluation=evaluation,
        notes=notes,
        evidence=evidence,
    )
    write_atomically(Path(path), page.encode(errors="replace"), overwrite=True)


def _picture(evidence: Evidence, name: str) -> str:
    """One spectrum as an SVG data address. Its text stays text, for the browser's own fonts."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    from skgearfault.plot import plot_spectrum

    figure, reference = (
        Figure(figsize=(6.4, 2.9), layout="constrained"),
        evidence.reference.get(name),
    )
    meshes = name == "spectrum"
    lines = {k: v for k, v in evidence.lines.items() if ("mesh" in k) == meshes}
    plot_spectrum(
        *evidence.curves[name],
        lines=lines,
        reference=None if reference is None else (reference[0], reference[1]),
        labels=("this recording", f"{evidence.reference_label} (reference)"),
        unit=evidence.unit,
        log=meshes,
        ax=figure.add_subplot(),
    ).set_ylabel("Amplitude / RMS")
    image = io.BytesIO()
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()

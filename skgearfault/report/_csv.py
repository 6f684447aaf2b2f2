"""Verdicts for a spreadsheet."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from skgearfault.report._summary import name_findings
from skgearfault.verdicts import Verdict

# Lists and mappings, and the name that their columns share.
SPREAD = {
    "level": "level",
    "level_db": "level_db",
    "sensors": "change",
    "velocity_rms_mm_s": "velocity_rms_mm_s",
    "probabilities": "probability",
}


def verdicts_to_csv(verdicts: Sequence[Verdict]) -> str:
    """One line for each verdict, with a column for each sensor's level and each class.

    Parameters
    ----------
    verdicts : sequence of Verdict
        Or the points of a `Trend`, or the entries of a route.

    Returns
    -------
    str
        Text that a spreadsheet would run as a formula has a leading apostrophe.

    Examples
    --------
    >>> verdicts_to_csv([Verdict("=a.wav")]).splitlines()[1][:9]
    '"\\'=a.wav"'
    """
    rows = [_flatten(verdict.as_row()) for verdict in verdicts]
    header = list(
        dict.fromkeys(key for row in rows or [_flatten(Verdict("").as_row())] for key in row)
    )
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(header)
    writer.writerows([_defuse(row.get(key)) for key in header] for row in rows)
    return text.getvalue()


def _flatten(row: dict[str, Any]) -> dict[str, Any]:
    row["findings"] = name_findings(row["findings"])
    if "states" in row:
        row["states"] = "; ".join(f"{s['state']} from {s['start_s']:g} s" for s in row["states"])
    for key, name in SPREAD.items():
        values = row.pop(key, None) or {}
        items = values.items() if isinstance(values, dict) else enumerate(values)
        row |= {f"{name}_{part}": value for part, value in items}
    return row


def _defuse(cell: Any) -> Any:
    runs = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if runs else cell

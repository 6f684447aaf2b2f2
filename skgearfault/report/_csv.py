"""Verdicts for a spreadsheet."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from skgearfault.diagnosis import Verdict


def verdicts_to_csv(verdicts: Sequence[Verdict]) -> str:
    """One line for each verdict. Text that a spreadsheet would run gets a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(Verdict("").as_row())
    writer.writerows(map(_defuse, verdict.as_row().values()) for verdict in verdicts)
    return text.getvalue()


def _defuse(cell: Any) -> Any:
    runs = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if runs else cell

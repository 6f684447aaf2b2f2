"""Plain results as one self-contained HTML file, as CSV, or in a few words."""

from skgearfault.report._csv import verdicts_to_csv
from skgearfault.report._html import write_report
from skgearfault.report._summary import Summary, summarise

__all__ = [
    "Summary",
    "summarise",
    "verdicts_to_csv",
    "write_report",
]

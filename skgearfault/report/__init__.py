"""Plain results as one self-contained HTML file, or as CSV."""

from skgearfault.report._csv import verdicts_to_csv
from skgearfault.report._html import check_report_path, write_report

__all__ = ["check_report_path", "verdicts_to_csv", "write_report"]

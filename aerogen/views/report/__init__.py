"""A study's report: one HTML file that needs no network and no scripts."""

from aerogen.views.report.page import write_report

__all__ = ["write_report"]

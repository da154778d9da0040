"""`crosscam report`: one HTML file that needs nothing else."""

from pipeline.reports.report.page import report

__all__ = ["report"]

"""Writes a replay as one self-contained HTML page."""

from shared_core.analysis.report.figures import choose, figures_of
from shared_core.analysis.report.page import chart_library, write_page

__all__ = ["chart_library", "choose", "figures_of", "write_page"]

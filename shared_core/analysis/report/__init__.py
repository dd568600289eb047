"""A replay as one web page that needs nothing else."""

from shared_core.analysis.report.figures import choose, figures_of
from shared_core.analysis.report.page import chart_library, write_page

__all__ = ["chart_library", "choose", "figures_of", "write_page"]

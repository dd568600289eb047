"""A replay as one web page that needs nothing else."""

from shared_core.report.figures import choose, figures_of
from shared_core.report.page import chart_library, write_page

__all__ = ["chart_library", "choose", "figures_of", "write_page"]

"""A dot plot with a row for each data set, a panel for each measure and a marker for each memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

_OURS = {"marker": "o", "color": "#0b57a4", "s": 70, "zorder": 3}
_THEIRS = (("x", "#c8551b"), ("+", "#555555"), ("s", "#1b9e77"), ("^", "#8e5aa8"), ("v", "#b8860b"))
_NUDGE = 0.13
"""Of a row's height. Peers stand off the row's line by steps of this, so that equal figures stay visible."""


@dataclass(frozen=True)
class Panel:
    title: str
    values: Mapping[str, Mapping[str, float]]
    """By row, and then by memory."""
    is_ratio: bool = False
    """Otherwise the values are shares."""


@dataclass(frozen=True, kw_only=True)
class Chart:
    title: str
    panels: Sequence[Panel]
    ours: str

    def save(self, path: Path) -> None:
        from matplotlib.figure import Figure

        rows = list(self.panels[0].values)
        figure = Figure(figsize=(11, 1.5 + 0.42 * len(rows)), dpi=130, layout="constrained")
        (panes,) = figure.subplots(1, len(self.panels), sharey=True, squeeze=False)
        legend = {}
        for axes, panel in zip(panes, self.panels, strict=True):
            for name, (nudge, style) in self._styles().items():
                points = [
                    (row[name], n + nudge) for n, row in enumerate(panel.values.values()) if name in row
                ]
                if points:
                    legend[name.replace("`", "")] = axes.scatter(*zip(*points, strict=True), **style)
            _frame(axes, panel, rows)
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=3, frameon=False)
        path.parent.mkdir(exist_ok=True)
        figure.savefig(path)

    def _styles(self) -> dict[str, tuple[float, dict[str, Any]]]:
        names = dict.fromkeys(name for panel in self.panels for row in panel.values.values() for name in row)
        peers = [name for name in names if name != self.ours]
        styles: dict[str, tuple[float, dict[str, Any]]] = {self.ours: (0, _OURS)}
        for n, (name, (marker, colour)) in enumerate(zip(peers, cycle(_THEIRS))):
            styles[name] = _NUDGE * (n - (len(peers) - 1) / 2), {"marker": marker, "color": colour, "s": 26}
        return styles


def _frame(axes: Any, panel: Panel, rows: Sequence[str]) -> None:
    from matplotlib.ticker import PercentFormatter

    axes.set_title(panel.title, loc="left", fontsize=10.5)
    axes.set_yticks(range(len(rows)), rows)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    for n in range(0, len(rows), 2):
        axes.axhspan(n - 0.5, n + 0.5, color="#f2f2f2", zorder=0)
    if panel.is_ratio:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}×")
        axes.xaxis.set_minor_formatter("")
    else:
        axes.set_xlim(-0.04, 1.04)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_axisbelow(True)
    axes.grid(axis="x", color="#d9d9d9")
    axes.tick_params(left=False)
    axes.spines[["top", "right", "left"]].set_visible(False)

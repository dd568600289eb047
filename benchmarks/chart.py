"""A line chart of shares against budget."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

_OURS = ("#0b3c7a", "#1f77c4", "#1b9e77", "#5f8fa8")
_THEIRS = ("#c8551b", "#555555", "#8e5aa8")
_LABEL_GAP = 0.05


@dataclass(frozen=True, kw_only=True)
class Chart:
    title: str
    budgets: Sequence[int]
    ours: Mapping[str, Sequence[float]]
    theirs: Mapping[str, Sequence[float]]
    """Drawn dashed."""

    def save(self, path: Path) -> None:
        from matplotlib.figure import Figure
        from matplotlib.ticker import PercentFormatter

        figure = Figure(figsize=(8, 4.4), dpi=150, layout="constrained")
        axes = figure.subplots()
        ends = []
        for lines, colours, style in ((self.ours, _OURS, "o-"), (self.theirs, _THEIRS, ".--")):
            for (shares, name), colour in zip(_distinct(lines), cycle(colours)):
                axes.plot(self.budgets, shares, style, color=colour, markersize=5)
                ends.append((shares[-1], name, colour))
        height = 1 + _LABEL_GAP
        for share, name, colour in sorted(ends, reverse=True):
            height = min(share, height - _LABEL_GAP)
            axes.text(1, height, name, color=colour, va="baseline", transform=axes.get_yaxis_transform())
        axes.set_xscale("log")
        axes.minorticks_off()
        axes.set_xticks(self.budgets, [f"{budget:,}" for budget in self.budgets])
        axes.set(xlabel="Budget, in tokens", ylim=(0, 1))
        axes.set_title(self.title, loc="left", pad=12)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y", color="#e6e6e6")
        axes.spines[["top", "right"]].set_visible(False)
        path.parent.mkdir(exist_ok=True)
        figure.savefig(path)


def _distinct(lines: Mapping[str, Sequence[float]]) -> list[tuple[tuple[float, ...], str]]:
    """Best first. Lines that coincide share a label, because one would hide the other."""
    names: dict[tuple[float, ...], list[str]] = {}
    for name, shares in lines.items():
        names.setdefault(tuple(shares), []).append(name.replace("`", ""))
    return [(shares, " and\n".join(names[shares])) for shares in sorted(names, reverse=True)]

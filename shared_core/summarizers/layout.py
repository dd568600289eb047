"""A summary's items as the one message that is sent."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from shared_core.messages import ORIGIN, Message, evolve
from shared_core.records import SummaryItem
from shared_core.text.fence import fenced

TAG = "summary"
NOTE = "Quoted from earlier turns."
_LINE = 180
"""Characters. Further from its label than this, a value is easily misread."""
_BLANK = Message("user", "", metadata={ORIGIN: "summary"})


def render(items: Sequence[SummaryItem]) -> Message | None:
    """The summary message, or None for no items."""
    return framed(body(items)) if items else None


def framed(text: str) -> Message:
    return evolve(_BLANK, content=fenced(TAG, NOTE, text))


def body(items: Sequence[SummaryItem]) -> str:
    """A model's prose, then sentences by speaker, then values by label."""
    lines = [item.text for item in items if item.kind == "prose"]
    said = (item for item in items if item.kind not in ("prose", "value"))
    for speaker, run in groupby(said, lambda item: item.label):
        text = " ".join([item.text for item in run])
        lines.append(f"{speaker}: {text}" if speaker else text)
    lines.extend(_value_lines(item for item in items if item.kind == "value"))
    return "\n".join(lines)


def _value_lines(items: Iterable[SummaryItem]) -> Iterator[str]:
    by_label: dict[str, list[str]] = {}
    for item in items:
        by_label.setdefault(item.label or "value", []).append(item.text)
    for label, texts in by_label.items():
        first, *others = dict.fromkeys(texts)
        line = f"{label}: {first}"
        for text in others:
            if len(line) + len(text) > _LINE:
                yield line
                line = f"{label}: {text}"
            else:
                line += f", {text}"
        yield line

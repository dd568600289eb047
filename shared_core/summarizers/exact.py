"""The exact values of messages as summary items, scored by how likely each is to be needed again."""

from collections import Counter
from collections.abc import Iterable, Sequence

from shared_core.messages import Message
from shared_core.records import SummaryItem
from shared_core.text.secrets import redact
from shared_core.text.values import Value, may_have_values, values_in

_BY_KIND = {"id": 3.0, "place": 2.7, "date": 2.7, "setting": 2.6, "amount": 1.4, "time": 0.3, "detail": 0.2}
_BY_SOURCE = {"user": 0.5, "call": 0.3, "assistant": 0.2}
_MOST = 400
"""Of one text."""
_FEW = 8
"""More values than this under one label are a listing, of which few are ever used."""
_PROSE = 40_000
"""Characters read at each end of a text that is not JSON."""


def with_values(items: Sequence[SummaryItem], messages: Iterable[Message]) -> list[SummaryItem]:
    """`items` and the values of `messages`. A repeated value is one item, as recent as its last use."""
    values = {_identity(item.label, item.text): item for item in items if item.kind == "value"}
    before = ""
    for message in messages:
        seq = message.seq or 0
        text = message.text
        for value, score in (
            _scored(message, text, before) if message.tool_calls or may_have_values(text) else ()
        ):
            key, label, last = _identity(value.label, value.text), value.label, seq
            if old := values.get(key):
                if not value.keyed:
                    label = old.label
                score, last = max(score, old.score), max(seq, old.last)
            first = min(seq, old.first) if old else seq
            values[key] = SummaryItem(
                value.text, "value", first, last, label, score, old.tokens if old else 0
            )
        before = text if message.role == "assistant" else ""
    return [item for item in items if item.kind != "value"] + list(values.values())


def _identity(label: str, text: str) -> tuple[str, str]:
    """An id is the same under any label; `30` or `true` is not."""
    distinctive = len(text) >= 5 and not (text.isalpha() and text.islower())
    return ("" if distinctive else label, text)


def _scored(message: Message, text: str, before: str) -> list[tuple[Value, float]]:
    scored = _scored_text(text, message.role, before)
    for call in message.tool_calls:
        scored += _scored_text(call.arguments, "call", before)
    return scored


def _scored_text(text: str, source: str, before: str) -> list[tuple[Value, float]]:
    if len(text) > 2 * _PROSE and not text.lstrip().startswith(("{", "[")):
        text = redact(text)
        text = f"{text[:_PROSE].rpartition(' ')[0]}\n{text[-_PROSE:].partition(' ')[2]}"
    if not (found := values_in(text, before)):
        return []
    if (safe := redact(text)) != text:
        found = values_in(safe, before)
    found = list(dict.fromkeys(found))
    under = Counter(value.label for value in found)
    # One record's status or time is a fact; a column of them, cut off from its rows, is not.
    found = [v for v in found if v.kind not in ("detail", "time") or under[v.label] == 1]
    bonus = _BY_SOURCE.get(source, 0.0)
    return [
        (value, _BY_KIND[value.kind] + bonus - min(1.0, max(0, under[value.label] - _FEW) / 30))
        for value in found[:_MOST]
    ]

"""What a summarizing model is shown before each piece of the history: the task and the ledger."""

from collections.abc import Sequence

from shared_core.counters import TokenCounter
from shared_core.records import SummaryItem
from shared_core.summarizers.base import SummaryRequest
from shared_core.summarizers.layout import body
from shared_core.summarizers.selection import best
from shared_core.summarizers.transcript import flattened
from shared_core.text.fence import fenced
from shared_core.text.go_ahead import is_empty_talk
from shared_core.text.shrink import shrink

_LEDGER_KINDS = ("request", "plan", "call", "read", "value")
_LEDGER_NOTE = "This stays beside the notes, so they need not repeat it."
_LONGEST_TASK = 1000
_SHORTEST_TASK = 6


def briefing(
    request: SummaryRequest, beside: Sequence[SummaryItem], tokens: int, counter: TokenCounter
) -> str:
    """The task, and as much of the ledger in `beside` as fits with it in about `tokens`."""
    task = _task(request, min(tokens * 2 // 3, _LONGEST_TASK), counter)
    shown = request.task.seq if request.task and task else None
    ledger = [
        item
        for item in beside
        if item.kind in _LEDGER_KINDS and not item.expires and (item.kind, item.last) != ("request", shown)
    ]
    ledger = best(ledger, tokens - counter.text(task + _block("ledger", _LEDGER_NOTE, "")), counter)
    return task + (_block("ledger", _LEDGER_NOTE, body(ledger)) if ledger else "")


def _task(request: SummaryRequest, tokens: int, counter: TokenCounter) -> str:
    """The open task, or else the newest request among the messages that leave."""
    asked = (m for m in reversed(request.messages) if m.role == "user" and not is_empty_talk(m.text))
    message = request.task or next(asked, None)
    if message is None:
        return ""
    tag = "open_task" if request.task else "latest_request"
    room = tokens - counter.text(_block(tag, "", ""))
    if room < _SHORTEST_TASK:
        return ""
    day, text = flattened(message)
    return _block(tag, "", shrink(f"{day} {text}".lstrip(), room, counter.text, "…"))


def _block(tag: str, note: str, text: str) -> str:
    return f"{fenced(tag, note, text)}\n\n"

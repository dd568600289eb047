"""Bringing the summary up to date, whatever the summarizer does."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from shared_core.engine.budget import Limits, most_held
from shared_core.engine.log import Log
from shared_core.engine.modes.task.board import board_at
from shared_core.engine.modes.task.summaries import by_task
from shared_core.engine.view import View
from shared_core.errors import CtxwinError, warn
from shared_core.messages import Message
from shared_core.options.rules.summaries import divide
from shared_core.policies.tasks.board import Board
from shared_core.records import SummaryItem
from shared_core.summarizers import ExtractiveSummarizer, SummaryError, SummaryRequest
from shared_core.summarizers.selection import rendered
from shared_core.text.secrets import redact
from shared_core.text.sentences import sentences

_BUILT_IN = ExtractiveSummarizer()
_LEAST_STORED = 200
_LEAST_FOR_A_MODEL = 40
_MOST_OWED = 500


class Summary(NamedTuple):
    items: tuple[SummaryItem, ...] = ()
    shown: int = 0
    """The most tokens of it that a prompt holds."""
    cap: int = 0
    owed: tuple[int, ...] = ()
    """The first and last message that only the built-in summarizer has read, because the user's failed."""


def summarise(
    log: Log,
    view: View,
    evicted: Sequence[Message],
    limits: Limits,
    cut: Sequence[Message] = (),
    *,
    board: Board | None = None,
) -> Summary:
    """The summary of `view` once `evicted` have left it and `cut` are shortened."""
    if not log.settings.policy.by_task:
        return _as_one(log, view, evicted, limits, cut)
    board = board or board_at(log, view, view.head.seq)
    items = by_task(log, board, view, evicted, cut, limits, lambda *part: _as_one(log, *part).items)
    block = rendered([item for item in items if item.kind == "protected"], log.settings.counter)
    return Summary(items, limits.summary + (block.tokens if block else 0))


def _as_one(
    log: Log, view: View, evicted: Sequence[Message], limits: Limits, cut: Sequence[Message]
) -> Summary:
    rules, counter = log.settings.rules, log.settings.counter
    request = SummaryRequest(
        previous=view.items, messages=evicted, cut=cut, tokens=limits.summary, counter=counter
    )
    if rules is None:
        return _by_summarizer(log, view, request)
    previous, messages, protected, others = divide(
        rules, request, most_held(limits.room).sentences, log.now()
    )
    request = replace(
        request,
        previous=previous,
        messages=messages,
        cut=[message for message in cut if not rules.expiry(message)],
        tokens=max(0, limits.summary - sum(item.tokens + 2 for item in others)),
    )
    summary, ruled = _by_summarizer(log, view, request), {item.text for item in (*protected, *others)}
    ruled.update(part for item in protected for part in sentences(item.text))
    items = [*(item for item in summary.items if item.text not in ruled), *protected, *others]
    block = rendered(protected, counter)
    shown = limits.summary + (block.tokens if block else 0)
    return summary._replace(items=tuple(sorted(items, key=lambda item: item.first)), shown=shown)


def without_model(log: Log) -> Log:
    """`log`, or one like it whose summaries call no model."""
    if isinstance(log.settings.summarizer, ExtractiveSummarizer):
        return log
    return Log(log.store, log.key, replace(log.settings, summarizer=_BUILT_IN))


def _by_summarizer(log: Log, view: View, request: SummaryRequest) -> Summary:
    settings, evicted, shown = log.settings, request.messages, request.tokens
    held, owed = view.state.get("summary_cap", 0), tuple(view.state.get("owed", ()))
    if not settings.policy.summarizes:
        return Summary()
    if not evicted and not request.cut:
        return Summary(request.previous, shown, held, owed)
    # A request that is short of room must not cost the stored summary anything.
    steady = settings.policy.summary_room(settings.budget - view.systems.fixed, view.tool_work)
    cap = max(shown, min(held, steady), 0 if shown >= _LEAST_FOR_A_MODEL else _LEAST_STORED)
    request = request if cap == shown else replace(request, tokens=cap)
    share = settings.policy.summary_share
    if isinstance(settings.summarizer, ExtractiveSummarizer):
        return Summary(_at_share(settings.summarizer, share).summarize(request), shown, cap)
    if shown < _LEAST_FOR_A_MODEL or not evicted:
        return Summary(_BUILT_IN.summarize(request), shown, cap, owed)
    messages = {m.seq: m for m in (*_owed_messages(log, view, owed), *evicted)}
    try:
        retry = replace(request, messages=sorted(messages.values(), key=lambda m: m.seq or 0))
        retry = _within_share(retry, share) if share else retry
        return Summary(_checked(settings.summarizer.summarize(retry)), shown, cap)
    except Exception as error:
        # Another error's text may quote the conversation.
        cause = str(error).rstrip(".") if isinstance(error, CtxwinError) else type(error).__name__
        warn(f"The summarizer failed ({cause}). The built-in summary stands in until the next compaction.")
    last = max(evicted[-1].seq or 0, *owed[1:], 0)
    first = max(min([evicted[0].seq or 0, *owed[:1]]), last - _MOST_OWED)
    return Summary(_BUILT_IN.summarize(request), shown, cap, (first, last))


def _at_share(summarizer: ExtractiveSummarizer, share: float | None) -> ExtractiveSummarizer:
    """A ratio that the user gave the summarizer moves in proportion."""
    if share is None or share == _BUILT_IN.ratio:
        return summarizer
    return replace(summarizer, ratio=min(1.0, summarizer.ratio * share / _BUILT_IN.ratio))


def _within_share(request: SummaryRequest, share: float) -> SummaryRequest:
    """A model knows no ratio, so it is given room for the summary so far and `share` of what is new."""
    old = rendered(request.previous, request.counter)
    new = int(share * sum(map(request.counter.message, request.messages)))
    return replace(request, tokens=min(request.tokens, max(_LEAST_STORED, (old.tokens if old else 0) + new)))


def _owed_messages(log: Log, view: View, owed: Sequence[int]) -> list[Message]:
    if not owed:
        return []
    here = {entry.seq for entry in view.entries}
    messages = [entry.message for entry in log.store.read(log.key, *owed) if entry.seq not in here]
    rules = log.settings.rules
    return [m for m in messages if not rules.expiry(m) and rules.ratio(m) is None] if rules else messages


def _checked(items: Sequence[SummaryItem]) -> tuple[SummaryItem, ...]:
    items = tuple(items or ())
    if not items or not all(isinstance(item, SummaryItem) for item in items):
        raise SummaryError("it returned no list of SummaryItem")
    return tuple(replace(item, text=redact(item.text)) for item in items)

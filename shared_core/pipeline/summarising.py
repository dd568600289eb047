"""Bringing the summary up to date, whatever the summarizer does."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from shared_core.errors import CtxwinError, warn
from shared_core.messages import Message
from shared_core.pipeline.log import Log
from shared_core.pipeline.view import View
from shared_core.records import SummaryItem
from shared_core.summarizers import ExtractiveSummarizer, SummaryError, SummaryRequest
from shared_core.text.secrets import redact

_BUILT_IN = ExtractiveSummarizer()
_LEAST_STORED = 200
_LEAST_FOR_A_MODEL = 40
_MOST_OWED = 500


class Summary(NamedTuple):
    items: tuple[SummaryItem, ...]
    cap: int = 0
    owed: tuple[int, ...] = ()
    """The first and last message that only the built-in summarizer has read, because the user's failed."""


def summarise(
    log: Log, view: View, evicted: Sequence[Message], tokens: int, cut: Sequence[Message] = ()
) -> Summary:
    """The summary of `view` once `evicted` have left it and `cut` are shortened. `tokens` will be shown."""
    settings, owed = log.settings, tuple(view.state.get("owed", ()))
    held = view.state.get("summary_cap", 0)
    if not evicted and not cut:
        return Summary(view.items, held, owed)
    # A request that is short of room must not cost the stored summary anything.
    steady = settings.policy.summary_room(settings.budget - view.systems.fixed, view.tool_work)
    cap = max(tokens, min(held, steady), 0 if tokens >= _LEAST_FOR_A_MODEL else _LEAST_STORED)
    request = SummaryRequest(
        previous=view.items, messages=evicted, cut=cut, tokens=cap, counter=settings.counter
    )
    if isinstance(settings.summarizer, ExtractiveSummarizer):
        return Summary(settings.summarizer.summarize(request), cap)
    if tokens < _LEAST_FOR_A_MODEL or not evicted:
        return Summary(tuple(_BUILT_IN.summarize(request)), cap, owed)
    messages = {m.seq: m for m in (*_owed_messages(log, view, owed), *evicted)}
    try:
        retry = replace(request, messages=sorted(messages.values(), key=lambda m: m.seq or 0))
        return Summary(_checked(settings.summarizer.summarize(retry)), cap)
    except Exception as error:
        # Another error's text may quote the conversation.
        cause = str(error).rstrip(".") if isinstance(error, CtxwinError) else type(error).__name__
        warn(f"The summarizer failed ({cause}). The built-in summary stands in until the next compaction.")
    last = max(evicted[-1].seq or 0, *owed[1:], 0)
    first = max(min([evicted[0].seq or 0, *owed[:1]]), last - _MOST_OWED)
    return Summary(tuple(_BUILT_IN.summarize(request)), cap, (first, last))


def stand_in(
    log: Log, view: View, tokens: int, *, evicted: Sequence[Message] = (), cut: Sequence[Message] = ()
) -> tuple[SummaryItem, ...]:
    """A summary for one prompt only. It calls no model."""
    own, counter = log.settings.summarizer, log.settings.counter
    summarizer = own if isinstance(own, ExtractiveSummarizer) else _BUILT_IN
    request = SummaryRequest(previous=view.items, messages=evicted, cut=cut, tokens=tokens, counter=counter)
    return tuple(summarizer.summarize(request))


def _owed_messages(log: Log, view: View, owed: Sequence[int]) -> list[Message]:
    if not owed:
        return []
    here = {entry.seq for entry in view.entries}
    return [entry.message for entry in log.store.read(log.key, *owed) if entry.seq not in here]


def _checked(items: Sequence[SummaryItem]) -> tuple[SummaryItem, ...]:
    items = tuple(items or ())
    if not items or not all(isinstance(item, SummaryItem) for item in items):
        raise SummaryError("it returned no list of SummaryItem")
    return tuple(replace(item, text=redact(item.text)) for item in items)

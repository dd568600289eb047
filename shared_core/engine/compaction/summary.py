"""Updates a summary with evicted messages, and falls back on the built-in summarizer if a model fails."""

from collections.abc import Sequence
from dataclasses import replace

from shared_core.engine.budget import Limits, most_held, summary_cap
from shared_core.engine.log_reader import LogReader
from shared_core.engine.mode import Summary
from shared_core.engine.view import View, task_step
from shared_core.errors import CtxwinError, warn
from shared_core.messages import Message
from shared_core.options.rules.summaries import divide, without_expiring
from shared_core.records import SummaryItem
from shared_core.summarizers import ExtractiveSummarizer, LLMSummarizer, SummaryError, SummaryRequest
from shared_core.summarizers.base import carried_over
from shared_core.summarizers.selection import rendered
from shared_core.text.secrets import redact
from shared_core.text.sentences import sentences

_BUILT_IN = ExtractiveSummarizer()
_LEAST_STORED = 200
_LEAST_FOR_A_MODEL = 40
_MOST_OWED = 500


def without_model(log: LogReader) -> LogReader:
    """A reader of `log` that uses the built-in summarizer, and so calls no model."""
    return (
        log if isinstance(log.settings.summarizer, ExtractiveSummarizer) else log.under(summarizer=_BUILT_IN)
    )


def newest_shown(log: LogReader, view: View) -> int:
    """The number of the message that states the current task, if a custom summarizer sees it; or 0.

    Its words may enter the summary, so the checkpoint must cover it for `forget` to remove them.
    """
    settings = log.settings
    shown = settings.policy.summarizes and not isinstance(settings.summarizer, ExtractiveSummarizer)
    task = task_step(view.steps) if shown and view.tool_work else None
    return task.entries[0].seq if task else 0


def summarise(
    log: LogReader, view: View, evicted: Sequence[Message], limits: Limits, cut: Sequence[Message] = ()
) -> Summary:
    """Update the summary of `view` with the messages that are `evicted`, and those `cut` short."""
    rules, counter = log.settings.rules, log.settings.counter
    task = task_step(view.steps) if view.tool_work else None
    request = SummaryRequest(
        previous=view.items,
        messages=evicted,
        cut=cut,
        task=task.entries[0].message if task else None,
        tool_work=view.tool_work,
        effects={**log.annotated, **log.settings.tool_effects},
        tokens=limits.summary,
        counter=counter,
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
        cut=without_expiring(rules, cut),
        task=request.task if request.task and not rules.expiry(request.task) else None,
        tokens=max(0, limits.summary - sum(item.tokens + 2 for item in others)),
    )
    summary, ruled = _by_summarizer(log, view, request), {item.text for item in (*protected, *others)}
    ruled.update(part for item in protected for part in sentences(item.text))
    items = [*(item for item in summary.items if item.text not in ruled), *protected, *others]
    block = rendered(protected, counter)
    shown = limits.summary + (block.tokens if block else 0)
    return summary._replace(items=tuple(sorted(items, key=lambda item: item.first)), shown=shown)


def _by_summarizer(log: LogReader, view: View, request: SummaryRequest) -> Summary:
    settings, evicted, shown = log.settings, request.messages, request.tokens
    held, owed = view.state.get("summary_cap", 0), tuple(view.state.get("owed", ()))
    if not settings.policy.summarizes:
        return Summary()
    if not evicted and not request.cut:
        return Summary(request.previous, shown, held, owed)
    # A request that is short of room must not cost the stored summary anything.
    room = settings.budget - view.systems.fixed
    steady = summary_cap(settings.policy, room, view.tool_work, settings.least_summary)
    cap = max(shown, min(held, steady), 0 if shown >= _LEAST_FOR_A_MODEL else _LEAST_STORED)
    request = request if cap == shown else replace(request, tokens=cap)
    share = settings.policy.summary_share
    if isinstance(settings.summarizer, ExtractiveSummarizer):
        items = _at_share(settings.summarizer, share).summarize(request)
        return Summary(_with_whole_notes(items, request), shown, cap)
    if not evicted and isinstance(settings.summarizer, LLMSummarizer):
        return Summary(settings.summarizer.summarize(request), shown, cap, owed)  # It calls no model.
    if shown < _LEAST_FOR_A_MODEL or not evicted:
        return Summary(_with_whole_notes(_BUILT_IN.summarize(request), request), shown, cap, owed)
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
    return Summary(_with_whole_notes(_BUILT_IN.summarize(request), request), shown, cap, (first, last))


def _with_whole_notes(items: tuple[SummaryItem, ...], request: SummaryRequest) -> tuple[SummaryItem, ...]:
    """A prompt may show a model's notes cut, but they are stored whole for when the model is back."""
    notes = [item for item in carried_over(request) if item.kind == "prose"]
    return (*notes, *(item for item in items if item.kind != "prose")) if notes else items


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


def _owed_messages(log: LogReader, view: View, owed: Sequence[int]) -> list[Message]:
    if not owed:
        return []
    here = {entry.seq for entry in view.entries}
    messages = [entry.message for entry in log.store.read(log.key, *owed) if entry.seq not in here]
    rules = log.settings.rules
    return [m for m in without_expiring(rules, messages) if rules.ratio(m) is None] if rules else messages


def _checked(items: Sequence[SummaryItem]) -> tuple[SummaryItem, ...]:
    items = tuple(items or ())
    if not items or not all(isinstance(item, SummaryItem) for item in items):
        raise SummaryError("it returned no list of SummaryItem")
    return tuple(replace(item, text=redact(item.text)) for item in items)

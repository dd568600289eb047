"""The part of a summary that the rules decide, and that no summarizer sees."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from shared_core.errors import warn
from shared_core.messages import Message, aware
from shared_core.options.rules.rulebook import Rulebook
from shared_core.records import SummaryItem
from shared_core.summarizers import ExtractiveSummarizer, SummaryRequest
from shared_core.summarizers.selection import best, fitted, room_in
from shared_core.text.speech import speaker

_USUAL = ExtractiveSummarizer()
_MOST_EXPIRING = 20
_EXPIRING_TOKENS = 100
_GENTLE = 4.0
"""Added to the score of what a rule wants kept at more than the usual ratio."""


class Division(NamedTuple):
    previous: tuple[SummaryItem, ...]
    messages: list[Message]
    """`previous` and `messages` are what the summarizer is given."""
    protected: tuple[SummaryItem, ...]
    others: list[SummaryItem]
    """Items from messages that will expire, or that have a summary ratio of their own."""


def divide(rules: Rulebook, request: SummaryRequest, protected_tokens: int, now: datetime) -> Division:
    counter, now = request.counter, aware(now)
    protected = {item.text: item for item in request.previous if item.kind == "protected"}
    others = [item for item in request.previous if item.expires and item.kind != "protected"]
    previous = tuple(item for item in request.previous if not item.expires and item.kind != "protected")
    messages, expiring = [], []
    by_ratio: dict[float, list[Message]] = {}
    for step in _steps(request.messages):
        # A call without its result would read as unfinished, so the two go together.
        expiry = min(filter(None, map(rules.expiry, step)), default=None)
        ratio = max((own for own in map(rules.ratio, step) if own is not None), default=None)
        if expiry and expiry <= now:
            continue
        for message, text in ((m, text) for m in step for text in rules.protected(m)):
            old, seq = protected.get(text), message.seq or 0
            if not (old and expiry and not old.expires):
                protected[text] = SummaryItem(
                    text, "protected", seq, seq, speaker(message), expires=expiry, time=message.created_at
                )
        if expiry:
            expiring.append((step, expiry))
        elif ratio is None or ratio > _USUAL.ratio:
            messages += step
        if ratio and not expiry:
            by_ratio.setdefault(ratio, []).extend(step)
    if request.tokens:
        for step, expiry in expiring[-_MOST_EXPIRING:]:
            others += (replace(i, expires=expiry) for i in _extract(_USUAL, step, _EXPIRING_TOKENS, request))
        for ratio, group in by_ratio.items():
            gentle = ratio > _USUAL.ratio  # Then the summarizer reads them too, and has their calls.
            found = _extract(ExtractiveSummarizer(ratio), group, request.tokens, request)
            others += (
                replace(i, score=i.score + _GENTLE * gentle) for i in found if not (gentle and i.calls)
            )
    others = best(
        [i for i in others if i.text not in protected], room_in(request.tokens, counter) // 2, counter
    )
    kept = fitted(list(protected.values()), protected_tokens, counter)
    if yielded := len(protected) - len(kept):
        warn(
            f"Protected sentences outgrew their share of {protected_tokens:,} tokens, so the oldest "
            f"{yielded:,} left the prompt. They stay in the log. Raise max_tokens to keep more."
        )
    return Division(previous, messages, kept, others)


def without_expiring(rules: Rulebook, messages: Sequence[Message]) -> list[Message]:
    return [message for step in _steps(messages) if not any(map(rules.expiry, step)) for message in step]


def _steps(messages: Sequence[Message]) -> list[list[Message]]:
    steps: list[list[Message]] = []
    for message in messages:
        if steps and message.role in ("tool", "function"):
            steps[-1].append(message)
        else:
            steps.append([message])
    return steps


def _extract(
    summarizer: ExtractiveSummarizer, messages: Sequence[Message], tokens: int, request: SummaryRequest
) -> list[SummaryItem]:
    own = replace(request, previous=(), messages=messages, cut=(), tokens=tokens)
    return [item for item in summarizer.summarize(own) if item.kind != "tally"]

"""The part of a summary that the rules decide, and that no summarizer sees."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from shared_core.counters.base import TokenCounter
from shared_core.errors import warn
from shared_core.messages import Message, aware
from shared_core.options.rules.rulebook import Rulebook
from shared_core.records import SummaryItem
from shared_core.summarizers import ExtractiveSummarizer, SummaryRequest
from shared_core.summarizers.extraction import speaker
from shared_core.summarizers.selection import best, fitted, room_in

_USUAL = ExtractiveSummarizer()
_MOST_EXPIRING = 20
_EXPIRING_TOKENS = 80


class Division(NamedTuple):
    previous: tuple[SummaryItem, ...]
    messages: list[Message]
    """These two are for the summarizer."""
    protected: tuple[SummaryItem, ...]
    others: list[SummaryItem]
    """From messages that will expire, or that have a ratio of their own."""


def divide(rules: Rulebook, request: SummaryRequest, protected_tokens: int, now: datetime) -> Division:
    counter, now = request.counter, aware(now)
    protected = {item.text: item for item in request.previous if item.kind == "protected"}
    others = [item for item in request.previous if item.expires and item.kind != "protected"]
    previous = tuple(item for item in request.previous if not item.expires and item.kind != "protected")
    messages, expiring = [], []
    by_ratio: dict[float, list[Message]] = {}
    for message in request.messages:
        expiry, ratio, seq = rules.expiry(message), rules.ratio(message), message.seq or 0
        if expiry and expiry <= now:
            continue
        for text in rules.protected(message):
            old = protected.get(text)
            if not (old and expiry and not old.expires):
                protected[text] = SummaryItem(text, "protected", seq, seq, speaker(message), expires=expiry)
        if expiry:
            expiring.append((message, expiry))
        elif ratio is None or ratio > _USUAL.ratio:
            messages.append(message)
        if ratio and not expiry:
            by_ratio.setdefault(ratio, []).append(message)
    if request.tokens:
        for message, expiry in expiring[-_MOST_EXPIRING:]:
            others += (
                replace(i, expires=expiry) for i in _extract(_USUAL, [message], _EXPIRING_TOKENS, counter)
            )
        for ratio, group in by_ratio.items():
            shift = 2.5 if ratio > _USUAL.ratio else 0.0
            found = _extract(ExtractiveSummarizer(ratio), group, request.tokens, counter)
            others += (replace(item, score=item.score + shift) for item in found)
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


def _extract(
    summarizer: ExtractiveSummarizer, messages: Sequence[Message], tokens: int, counter: TokenCounter
) -> list[SummaryItem]:
    request = SummaryRequest(previous=(), messages=messages, tokens=tokens, counter=counter)
    return [item for item in summarizer.summarize(request) if item.kind != "tally"]

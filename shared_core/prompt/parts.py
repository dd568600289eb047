"""Adjusts a `Prompt` and its ledger for a request to which a host added its own text."""

from collections.abc import Sequence
from dataclasses import replace

from shared_core.counters.base import TokenCounter
from shared_core.messages import Message
from shared_core.prompt.prompt import Line, Prompt
from shared_core.prompt.rows import ABSENT
from shared_core.recall import Recalled
from shared_core.records import Head

_ADDED = "what the host adds, such as its template and retrieved text"
_CROWDED_OUT = "no room beside the host's own text"
_FROM_THE_LOG = ("summary", "recalled", "index", "notes", "placeholder")


def in_request(prompt: Prompt, tokens: int, budget: int) -> Prompt:
    """`prompt` as part of a request of `tokens` in all."""

    def lines() -> list[Line]:
        own = [line for line in prompt.ledger() if line.fate not in ("margin", "free")]
        added = tokens - sum(line.tokens for line in own)
        return [*own, Line("request", added, _ADDED), Line("free", budget - tokens, "unused")]

    return replace(prompt, tokens=tokens, budget=budget, _ledger=lines)


def with_cut(prompt: Prompt, tokens: int) -> Prompt:
    """`prompt`, with a note if the host's own text lost `tokens` before it was counted."""
    if not tokens:
        return prompt
    line = Line("shortened", 0, f"the host's own text, such as what it retrieved, lost {tokens:,} tokens")
    return replace(prompt, _ledger=lambda: [line, *prompt.ledger()])


def without_history(prompt: Prompt, start: int, stop: int) -> Prompt:
    """`prompt` without its unpinned messages from `start` to `stop`. Pass the result to `in_request`."""
    messages = tuple(m for n, m in enumerate(prompt.messages) if m.pinned or not start <= n < stop)
    kept = {message.seq for message in messages}

    def is_gone(line: Line) -> bool:
        return line.fate in _FROM_THE_LOG or (line.fate != "system" and _none_in(line.seqs, kept))

    def lines() -> list[Line]:
        return [
            Line("left out", 0, _CROWDED_OUT, line.seqs) if line.fate in ABSENT or is_gone(line) else line
            for line in prompt.ledger()
            if line.seqs or not is_gone(line)
        ]

    return replace(prompt, messages=messages, _ledger=lines, _block=None)


def without_log(
    system: Sequence[Message],
    question: Sequence[Message],
    head: Head,
    counter: TokenCounter,
    budget: int,
    why: str,
) -> Prompt:
    """A prompt of only `system` and `question`, with the whole log left out. It may be over `budget`."""
    lines = [Line("system", counter.message(m), "the system prompt", role=m.role) for m in system]
    if head.messages:
        lines.append(Line("left out", 0, why, range(1, head.seq + 1)))
    lines += [Line("pending", counter.message(m), "sent last, not stored", role=m.role) for m in question]
    lines.append(Line("request", counter.request(), "the request's framing"))
    tokens = sum(line.tokens for line in lines)
    lines.append(Line("free", budget - tokens, "unused"))
    return Prompt((*system, *question), tokens, budget, None, lines.copy, None, head.epoch)


def made_from(first: Prompt, again: Prompt) -> Prompt:
    """`again`, a refitted version of `first`, with the record of what `first` recalled if that stayed."""
    block = first._block
    stayed = block and any(block.message.text in message.text for message in again.messages)
    return replace(again, _block=block if stayed else None, _epoch=first._epoch)


def block_alone(block: Recalled | None, budget: int) -> Prompt:
    """A prompt that holds only the recalled `block`."""
    tokens = block.tokens if block else 0
    lines = [Line("recalled", tokens, "relevant to the question"), Line("free", budget - tokens, "unused")]
    return Prompt((block.message,) if block else (), tokens, budget, None, lines.copy, block)


def _none_in(seqs: Sequence[int], kept: set[int | None]) -> bool:
    return bool(seqs) and kept.isdisjoint(seqs)

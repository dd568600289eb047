"""`Prompt`: the messages to send to the model, and an account of how they were chosen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from shared_core.messages import Message
from shared_core.prompt.notebook import drawn
from shared_core.providers.anthropic import to_anthropic
from shared_core.providers.cache_breakpoints import breakpoints
from shared_core.providers.openai import to_openai
from shared_core.recall import Recalled
from shared_core.records import Compaction


@dataclass(frozen=True)
class Line:
    """One entry of `Prompt.ledger()`: a part of the prompt or of the log, its tokens and the reason."""

    fate: str
    """Sent: `system`, `index`, `summary`, `notes`, `kept`, `shortened`, `reshaped`, `pending`, `recalled`,
    `placeholder`, `request` or `correction`.
    Not sent: `summarised`, `left out`, `margin` or `free`."""
    tokens: int
    """The tokens that this part takes. Those of all lines sum to the budget."""
    reason: str
    """Why it was sent, changed or left out."""
    seqs: Sequence[int] = ()
    """The numbers of the stored messages that the line is about."""
    role: str = ""
    """The role of the message, if the line is about one message."""


@dataclass(frozen=True)
class Prompt:
    """The messages for one request, fitted to the budget.

    Send them with `to_openai()` or `to_anthropic()`. `explain()` says what was left out, and why.
    """

    messages: tuple[Message, ...]
    """The messages to send, in order."""
    tokens: int
    """The tokens that the request is expected to be billed: messages, tools and framing, with no margin."""
    budget: int
    """The most tokens that the request was allowed."""
    compacted: Compaction | None
    """The compaction that building this prompt caused, or None."""
    _ledger: Callable[[], list[Line]] = field(repr=False, compare=False)
    _block: Recalled | None = field(default=None, repr=False, compare=False)
    _epoch: int = field(default=0, repr=False, compare=False)
    """That of the log which it was built from."""

    def to_openai(self) -> list[dict[str, Any]]:
        """The `messages` of a Chat Completions request."""
        return to_openai(self.messages)

    def to_anthropic(self, cache: bool = False) -> dict[str, Any]:
        """The `messages` and any `system` of a Messages API request, as keywords.

        With `cache`, breakpoints mark the system prompt and the end of what the next request will repeat.
        """
        return to_anthropic(self.messages, breakpoints(self.messages) if cache else ())

    def ledger(self) -> list[Line]:
        """Where each token of the budget went, and what became of each stored message."""
        return self._ledger()

    def explain(self) -> str:
        """A printable table of where the tokens went and why messages were left out, with no message text."""
        rows = [("tokens", "what", "messages", "why"), *_folded(self.ledger())]
        wide = [max(len(row[n]) for row in rows) for n in range(3)]
        table = (f"{a:>{wide[0]}}  {b:<{wide[1]}}  {c:<{wide[2]}}  {why}" for a, b, c, why in rows)
        title = f"{len(self.messages)} messages, {self.tokens:,} of {self.budget:,} tokens"
        return "\n".join([title, *table])

    def _repr_html_(self) -> str:
        return drawn(self, "Prompt")


def _folded(lines: Sequence[Line]) -> Iterator[tuple[str, str, str, str]]:
    """A row for each run of lines with the same fate and reason."""
    for (fate, reason), same in groupby(lines, lambda line: (line.fate, line.reason)):
        run = list(same)
        tokens = sum(line.tokens for line in run)
        yield f"{tokens:,}" if tokens else "-", fate, _spans([line.seqs for line in run]), reason


def _spans(groups: Sequence[Sequence[int]], most: int = 3) -> str:
    spans: list[list[int]] = []
    for seqs in groups:
        for first, last in [(seqs[0], seqs[-1])] if isinstance(seqs, range) else zip(seqs, seqs, strict=True):
            if spans and first == spans[-1][1] + 1:
                spans[-1][1] = last
            else:
                spans.append([first, last])
    shown = [str(first) if first == last else f"{first}-{last}" for first, last in spans[:most]]
    return ", ".join(shown + ["..."] * (len(spans) > most))

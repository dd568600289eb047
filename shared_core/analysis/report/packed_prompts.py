"""Thousands of prompts in little space: whatever repeats is stored once, and referred to by its number."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from shared_core.counters.base import TokenCounter
from shared_core.messages import ORIGIN, Message
from shared_core.prompt import Prompt
from shared_core.prompt.rows import Row, legible, rows_of, words_of

Change = int | list[int]
"""A row's number, or the `[start, length]` of rows to copy from the prompt before."""


class Pool:
    """Stores each distinct string and table row of a page once, and gives it a number."""

    def __init__(self) -> None:
        self._strings: dict[str, int] = {}
        self._rows: dict[Hashable, int] = {}
        # Cached by `id(message)`. The message is kept too, so that its id cannot be reused.
        self._texts: dict[int, tuple[Message, tuple[int, ...]]] = {}

    def text(self, message: Message) -> tuple[int, ...]:
        """The string number of each line of `message`. Summaries and recalled blocks share many lines."""
        if message.metadata.get(ORIGIN) in ("summary", "recalled") or message.seq is None:
            return self._pieces(message)
        if id(message) not in self._texts:
            self._texts[id(message)] = (message, self._pieces(message))
        return self._texts[id(message)][1]

    def stored(self, messages: Sequence[Message], counter: TokenCounter) -> list[Hashable]:
        """The role, names, tokens and text of each of a conversation's messages."""
        return [
            (message.role, self._string(names), counter.message(message), self.text(message))
            for message, names in zip(messages, _names(messages), strict=True)
        ]

    def row(self, row: Row, names: str) -> int:
        """The number of `row`, which is stored if it is new."""
        role, text = (row.message.role, self.text(row.message)) if row.message else ("", ())
        words = [self._string(word) for word in (row.fate, row.reason, role, names)]
        return self._rows.setdefault((*words, row.tokens, tuple(row.spans), text), len(self._rows))

    def packed(self) -> dict[str, Any]:
        """The strings and rows as lists for JSON, each at the index that is its number."""
        return {"strings": list(self._strings), "rows": list(self._rows)}

    def _pieces(self, message: Message) -> tuple[int, ...]:
        return tuple(map(self._string, words_of(message).split("\n")))

    def _string(self, text: str) -> int:
        return self._strings.setdefault(text, len(self._strings))


class Recording:
    """One policy's prompts, each as its changes from the one before."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._before: list[int] = []
        self.prompts: list[list[Change]] = []

    def add(self, prompt: Prompt) -> None:
        """Record the next prompt."""
        rows = rows_of(prompt.messages, prompt.ledger())
        numbers = list(map(self._pool.row, rows, _names(row.message for row in rows)))
        self.prompts.append(_changes(self._before, numbers))
        self._before = numbers


def _names(messages: Iterable[Message | None]) -> Iterator[str]:
    """For each message, its speaker, and the tool and id of each call that it makes or answers."""
    tools: dict[str, str] = {}
    for message in messages:
        if message is None:
            yield ""
        elif call_id := message.tool_call_id:
            yield legible(f"{tools.get(call_id) or message.name or 'unknown tool'} ({call_id})")
        else:
            tools.update((call.id, call.name) for call in message.tool_calls)
            calls = ", ".join(f"{call.name} ({call.id})" for call in message.tool_calls)
            yield legible(" · ".join(filter(None, [message.name, calls])))


def _changes(before: Sequence[int], after: Sequence[int]) -> list[Change]:
    places = {row: place for place, row in enumerate(before)}
    changes: list[Change] = []
    for row in after:
        last = changes[-1] if changes else None
        if row not in places:
            changes.append(row)
        elif isinstance(last, list) and sum(last) == places[row]:
            last[1] += 1
        else:
            changes.append([places[row], 1])
    return changes

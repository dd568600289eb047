"""Smaller parts of the data sets, picked by position so that every run picks the same."""

from collections.abc import Sequence
from itertools import accumulate, takewhile
from typing import TypeVar

from benchmarks import judge
from benchmarks.data import Chat, Message

T = TypeVar("T")


def spread(items: Sequence[T], most: int | None) -> list[T]:
    """At most `most` of them, evenly spaced. None takes all."""
    if most is None or len(items) <= most:
        return list(items)
    return [items[(2 * n + 1) * len(items) // (2 * most)] for n in range(most)]


def some_chats(chats: Sequence[Chat], most: int | None, questions: int | None) -> list[Chat]:
    """Whole chats, with at most so many `questions` each."""
    asked = [chat for chat in chats if chat.questions]
    return [Chat(chat.messages, spread(chat.questions, questions)) for chat in spread(asked, most)]


def openings(talks: Sequence[list[Message]], most: int | None, tokens: int | None) -> list[list[Message]]:
    """Conversations, each up to its first `tokens`."""
    return [talk if tokens is None else talk[: _within(talk, tokens)] for talk in spread(talks, most)]


def _within(talk: Sequence[Message], tokens: int) -> int:
    return len(list(takewhile(lambda total: total <= tokens, accumulate(map(judge.size, talk)))))

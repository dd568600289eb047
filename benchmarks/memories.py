"""What every memory under test can do, and ctxwin in that shape."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Protocol

from benchmarks.data import Message
from shared_core import ContextWindow

MODEL = "gpt-4o"
POLICY_NAMES = ("buffer", "summary", "hybrid")


class Memory(Protocol):
    def add(self, message: Message) -> None: ...

    def prompt(self, *pending: Message) -> list[Message]:
        """The next request, ending with `pending`, which is not stored."""

    def live_through(self, messages: Iterable[Message]) -> None:
        """Reach the state that holding this conversation would have left."""


Factory = Callable[[int], Memory]
"""From a budget to an empty memory."""


class Ctxwin:
    def __init__(self, budget: int, **options: Any) -> None:
        self._window = ContextWindow(max_tokens=budget, model=MODEL, **options)

    def add(self, message: Message) -> None:
        self._window.add(message)

    def prompt(self, *pending: Message) -> list[Message]:
        return self._window.build(pending).to_openai()

    def live_through(self, messages: Iterable[Message]) -> None:
        # Compactions happen as prompts are built, so one bulk import would leave another state.
        # Recall leaves none, and is skipped.
        for message in messages:
            if message["role"] == "assistant":
                self._window.build(query="")
            self.add(message)


POLICIES: dict[str, Factory] = {f"ctxwin `{name}`": partial(Ctxwin, policy=name) for name in POLICY_NAMES}
HYBRID = "ctxwin `hybrid`"


@dataclass(frozen=True)
class Request:
    history: Sequence[Message]
    prompt: list[Message]
    reply: Message
    """What was really said next."""


def request_positions(conversation: Sequence[Message]) -> list[int]:
    """Where the assistant answers someone, so where a model was called."""
    roles = pairwise(message["role"] for message in conversation)
    return [
        n for n, (before, role) in enumerate(roles, 1) if role == "assistant" and before in ("user", "tool")
    ]


def requests(memory: Memory, conversation: Sequence[Message]) -> Iterator[Request]:
    """Replay a conversation, with a request wherever a model was called."""
    asked = set(request_positions(conversation))
    for position, message in enumerate(conversation):
        if position in asked:
            yield Request(conversation[:position], memory.prompt(), message)
        memory.add(message)

"""What every memory under test can do, and ctxwin in that shape."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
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
        for message in messages:
            if message["role"] == "assistant":
                self._window.build()
            self.add(message)


POLICIES: dict[str, Factory] = {f"ctxwin `{name}`": partial(Ctxwin, policy=name) for name in POLICY_NAMES}


@dataclass(frozen=True)
class Request:
    history: Sequence[Message]
    prompt: list[Message]
    reply: Message
    """What was really said next."""


def requests(memory: Memory, conversation: Sequence[Message]) -> Iterator[Request]:
    """Replay a conversation, with a request wherever the assistant answers someone."""
    for position, message in enumerate(conversation):
        answers = position > 0 and conversation[position - 1]["role"] in ("user", "tool")
        if answers and message["role"] == "assistant":
            yield Request(conversation[:position], memory.prompt(), message)
        memory.add(message)

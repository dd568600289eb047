"""Counts a series of prompts as a provider would, without trusting whatever built them."""

from collections.abc import Sequence

from shared_core.analysis.replay.runs import Call
from shared_core.counters.base import TokenCounter, Tool
from shared_core.messages import SYSTEM_ROLES, Message
from shared_core.records import Compaction


class Meter:
    """Measures each prompt of a replay, and how much of it repeats the one before and could be cached."""

    def __init__(self, counter: TokenCounter, tools: Sequence[Tool] = ()) -> None:
        self._counter = counter
        self._request = {system: counter.request(tools, system=system) for system in (False, True)}
        self._framing = counter.request()
        self._sums = [0]
        self.prompt: list[Message] = []
        """The newest prompt."""
        self.calls: list[Call] = []

    def record(self, position: int, prompt: Sequence[Message], compaction: Compaction | None = None) -> None:
        """Measure the next prompt."""
        shared = 0
        for before, after in zip(self.prompt, prompt, strict=False):
            if before is not after and before.to_openai() != after.to_openai():
                break
            shared += 1
        self._measure(position, shared, tuple(prompt[shared:]), compaction)

    def extend(self, position: int, messages: Sequence[Message]) -> None:
        """Measure a prompt that is the one before with `messages` at its end."""
        self._measure(position, len(self.prompt), tuple(messages), None)

    def _measure(
        self, position: int, shared: int, added: tuple[Message, ...], compaction: Compaction | None
    ) -> None:
        del self._sums[shared + 1 :]
        self.prompt[shared:] = added
        for message in added:
            self._sums.append(self._sums[-1] + self._counter.message(message))
        request = self._request[bool(self.prompt) and self.prompt[0].role in SYSTEM_ROLES]
        # Tool schemas stand before the messages, so they are cached too; the reply's framing stands after.
        schemas = request - self._framing if self.calls else 0
        tokens = request + self._sums[-1]
        self.calls.append(Call(position, shared, added, tokens, schemas + self._sums[shared], compaction))

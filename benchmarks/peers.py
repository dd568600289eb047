"""The memories that ctxwin is compared with.

Each is given the judge's own count, so none loses by counting differently. The two trimmers look only at
roles and sizes, so they get stand-ins that hold a message's position, and nothing is tokenised twice.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from benchmarks import judge
from benchmarks.data import Message
from benchmarks.memories import Factory
from shared_core import HybridPolicy

TRIM = "LangChain `trim_messages`"
BUFFER = "LlamaIndex `ChatMemoryBuffer`"


class KeepAll:
    """Sends the whole history, whatever the budget."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._history: list[Message] = []

    def add(self, message: Message) -> None:
        self._history.append(message)

    def live_through(self, messages: Iterable[Message]) -> None:
        self._history.extend(messages)

    def prompt(self, *pending: Message) -> list[Message]:
        return self._select([*self._history, *pending])

    def _select(self, messages: list[Message]) -> list[Message]:
        return messages


class TrimMessages(KeepAll):
    """Set up as LangChain's documentation advises for chat history."""

    def _select(self, messages: list[Message]) -> list[Message]:
        from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage, trim_messages

        kinds = {"system": SystemMessage, "user": HumanMessage, "assistant": AIMessage}
        system, tail = within_reach(messages, self._budget)
        given = system + tail
        sizes = [judge.size(message) for message in given]
        stand_ins = [
            kinds[m["role"]](str(n)) if m["role"] in kinds else ToolMessage(str(n), tool_call_id="")
            for n, m in enumerate(given)
        ]

        def count(some: list[Any]) -> int:
            return sum(sizes[int(message.content)] for message in some)

        kept = trim_messages(
            stand_ins, max_tokens=self._budget, token_counter=count, include_system=True, start_on="human"
        )
        return [given[int(str(message.content))] for message in kept]


class ChatMemoryBuffer(KeepAll):
    """The system prompt stays outside it and is declared to it, as in LlamaIndex's chat engines."""

    def _select(self, messages: list[Message]) -> list[Message]:
        from llama_index.core import memory
        from llama_index.core.llms import ChatMessage

        system, tail = within_reach(messages, self._budget)
        sizes = [judge.size(message) for message in tail]
        buffer = memory.ChatMemoryBuffer.from_defaults(
            chat_history=[ChatMessage(role=m["role"], content=str(n)) for n, m in enumerate(tail)],
            token_limit=self._budget,
            tokenizer_fn=lambda joined: [0] * sum(sizes[int(n)] for n in joined.split()),
        )
        kept = buffer.get(initial_token_count=judge.tokens(system))
        return system + [tail[int(str(message.content))] for message in kept]


class PlainBM25(KeepAll):
    """Recent messages, and in hybrid's share of the budget the older ones that BM25 ranks highest."""

    _index: Any = None

    def _select(self, messages: list[Message]) -> list[Message]:
        room = HybridPolicy().recall_room(self._budget, tool_work=False)
        first = _first_that_fits(messages, self._budget - room)
        scores = self._scores(judge.text(messages[-1:]))
        room -= judge.size({"role": "user"})
        lines = {}
        for position in sorted(range(min(first, len(scores))), key=lambda n: -scores[n]):
            message = messages[position]
            line = f"{message.get('name', message['role'])}: {judge.text([message]).strip()}\n"
            if (cost := judge.text_tokens(line)) <= room:
                lines[position] = line
                room -= cost
        recalled = {"role": "user", "content": "".join(lines[position] for position in sorted(lines))}
        return [recalled, *messages[first:]]

    def _scores(self, query: str) -> list[float]:
        from rank_bm25 import BM25Okapi

        if self._index is None or self._index.corpus_size != len(self._history):
            self._index = BM25Okapi([_words(judge.text([message])) for message in self._history])
        return list(self._index.get_scores(_words(query)))


TRIMMERS: dict[str, Factory] = {TRIM: TrimMessages, BUFFER: ChatMemoryBuffer}


def within_reach(messages: list[Message], budget: int) -> tuple[list[Message], list[Message]]:
    """The system prompt, and the shortest tail of the rest that overflows.

    A trimmer would drop all that is older, and ChatMemoryBuffer takes quadratic time to do so.
    """
    system = [message for message in messages[:1] if message["role"] == "system"]
    rest = messages[len(system) :]
    return system, rest[max(0, _first_that_fits(rest, budget) - 1) :]


def _first_that_fits(messages: Sequence[Message], room: int) -> int:
    for position in reversed(range(len(messages))):
        room -= judge.size(messages[position])
        if room < 0:
            return position + 1
    return 0


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())

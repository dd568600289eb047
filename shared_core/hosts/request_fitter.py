"""Fit a request to the budget when it already holds a memory's summary and recalled block."""

from collections.abc import Sequence

from shared_core.counters.base import TokenCounter, Tool
from shared_core.engine.shorten_message import unnumbered
from shared_core.hosts.fitter import Fitter
from shared_core.hosts.list_cache import leading_system
from shared_core.hosts.summary_lines import shortened
from shared_core.messages import ORIGIN, Message, evolve
from shared_core.prompt import Prompt
from shared_core.recall import block
from shared_core.summarizers import layout

_SUMMARY = f"<{layout.TAG}>\n{layout.NOTE}\n"
_RECALLED = f"<{block.TAG}>\n{block.NOTE}\n"
_ENDS = (f"\n</{layout.TAG}>", f"\n</{block.TAG}>")


def refit(
    fitter: Fitter, messages: Sequence[Message], tools: Sequence[Tool] = (), reserved: int = 0
) -> tuple[Prompt, list[Message]]:
    """Fit `messages`. Returns the prompt, and the messages to send with `seq` as their position, from 1.

    The memory's blocks are never summarised again or cut in mid-line. They may take half of the room, and
    whatever the other messages leave. Beyond that the recalled block goes, and then the summary's lines.
    """
    task = max((n for n, message in enumerate(messages) if message.role == "user"), default=0)
    quoted = [n for n in range(task) if _is_quoted(messages[n])]
    held: dict[int, Message] = dict(enumerate(messages))
    if quoted:
        counter = fitter.counter
        systems = leading_system(messages)
        usable = int((fitter.budget - reserved) / (1 + counter.margin))
        room = usable - counter.request(tools) - sum(map(counter.message, systems))
        others = [messages[n] for n in range(len(systems), len(messages)) if n not in quoted]
        left = room - _tokens_up_to(others, room // 2, counter)
        for n in quoted:
            if kept := _within(held.pop(n), left, counter):
                held[n] = evolve(kept, pinned=True)
                left -= counter.message(kept)
    places = sorted(held)
    prompt = fitter.fit([held[n] for n in places], tools, reserved)
    # A position in this list is not the memory's number, so `read_message` would open another message.
    sent = [
        evolve(unnumbered(m, held[places[m.seq - 1]]), seq=places[m.seq - 1] + 1) if m.seq else m
        for m in prompt.messages
    ]
    for n, message in enumerate(sent[:-1]):
        if message.metadata.get(ORIGIN) == "summary" and sent[n + 1].text.startswith(_SUMMARY):
            sent[n : n + 2] = sent[n + 1], message  # The memory's is about the older turns.
            break
    return prompt, sent


def _is_quoted(message: Message) -> bool:
    text = message.text
    return message.role == "user" and text.startswith((_SUMMARY, _RECALLED)) and text.endswith(_ENDS)


def _tokens_up_to(messages: Sequence[Message], most: int, counter: TokenCounter) -> int:
    tokens = 0
    for message in messages:
        tokens += counter.message(message)
        if tokens >= most:
            return most
    return tokens


def _within(message: Message, tokens: int, counter: TokenCounter) -> Message | None:
    """`message` if it fits. Otherwise, for a summary, the lines that fit."""
    if counter.message(message) <= tokens:
        return message
    if not message.text.startswith(_SUMMARY):
        return None
    *lines, end = message.text.removeprefix(_SUMMARY).split("\n")

    def holding(text: str) -> Message:
        return evolve(message, content=f"{_SUMMARY}{text}\n{end}")

    kept = shortened(lines, lambda text: counter.message(holding(text)) <= tokens)
    return holding(kept) if kept else None

"""Steps: the units of a conversation that are never split."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from shared_core.counters.base import TokenCounter
from shared_core.messages import ORIGIN, Message, marked
from shared_core.records import Entry
from shared_core.text.fence import fenced

NO_RESULT = "[no result: the call did not finish]"
OPENER = Message("user", "(start)", metadata={ORIGIN: "placeholder"})
"""A placeholder to send first if the assistant opens the conversation, which several providers refuse."""


@dataclass(eq=False, slots=True)
class Step:
    """One message, or an assistant message with its reasoning, its tool calls and all their results."""

    entries: tuple[Entry, ...]
    """The step's messages with their token counts, as they are stored."""
    shown: tuple[Entry, ...]
    """`entries`, with a shortened copy in place of each that was cut."""
    sent: tuple[Entry, ...]
    """`shown`, with the tool calls and results paired as providers require."""
    tokens: int
    """The tokens that the step adds to a prompt."""
    role: str
    """The role of its first message."""
    pinned: bool
    """Whether the step stays in every prompt, because of a pin or a whitelisted intent."""
    expires: datetime | None = None

    @property
    def messages(self) -> list[Message]:
        """The step's messages, as they are stored."""
        return [entry.message for entry in self.entries]

    @property
    def seq(self) -> int:
        """The number of its first message; 0 if that is not stored."""
        return self.entries[0].seq

    @property
    def uses_tools(self) -> bool:
        """Whether the step has a tool call or a tool result."""
        last = self.entries[-1].message
        return last.role in ("tool", "function") or bool(last.tool_calls)


def counted(message: Message, counter: TokenCounter) -> Entry:
    return Entry(message, counter.message(message), counter.name)


def runs_of(entries: Iterable[Entry]) -> list[list[Entry]]:
    """`entries`, which hold no system message, divided into the entries of each step."""
    runs: list[list[Entry]] = []
    # Providers reuse call ids across turns, so a result belongs to the nearest call before it.
    waiting: list[str] = []
    for entry in entries:
        message = entry.message
        if message.role == "tool" and waiting:
            runs[-1].append(entry)
            if message.tool_call_id in waiting:
                waiting.remove(message.tool_call_id)
            continue
        if message.role != "user" and runs and _continues(runs[-1][-1].message, message):
            runs[-1].append(entry)
        else:
            runs.append([entry])
        waiting = [call.id for call in message.tool_calls] if message.tool_calls else []
    return runs


def make_step(entries: Sequence[Entry], shown: Sequence[Entry], counter: TokenCounter) -> Step:
    first, stored = entries[0].message, tuple(entries)
    shown = stored if shown is entries else tuple(shown)
    if len(shown) == 1 and first.role != "tool" and not first.tool_calls:
        return Step(stored, shown, shown, shown[0].tokens, first.role, first.pinned)
    sent = _paired(shown, counter)
    pinned = any(entry.message.pinned for entry in stored)
    return Step(stored, shown, sent, sum(entry.tokens for entry in sent), first.role, pinned)


def reshown(step: Step, shown: Sequence[Entry], counter: TokenCounter) -> Step:
    """A copy of `step` that sends the entries `shown`."""
    new = make_step(step.entries, shown, counter)
    new.pinned, new.expires = step.pinned, step.expires
    return new


def newest_user(steps: Sequence[Step]) -> int | None:
    """The position of the step that opens the newest turn."""
    for position in range(len(steps) - 1, -1, -1):
        if steps[position].role == "user":
            return position
    return None


def tokens_of(steps: Iterable[Step]) -> int:
    return sum([step.tokens for step in steps])


def size_of(steps: Iterable[Step]) -> int:
    """The number of messages in `steps`."""
    return sum([len(step.entries) for step in steps])


def _continues(before: Message, message: Message) -> bool:
    if before.role != "assistant" or before.tool_calls:
        return False
    if message.role == "function":
        return "function_call" in before.extra
    # Some APIs give reasoning as an item of its own, and refuse it without the item that follows.
    return message.role == "assistant" and not before.text and bool(before.reasoning)


def _paired(entries: Sequence[Entry], counter: TokenCounter) -> tuple[Entry, ...]:
    sent, strays = [], []
    waiting: list[str] = []
    for entry in entries:
        message = entry.message
        if message.role != "tool":
            waiting = [call.id for call in message.tool_calls]
            sent.append(entry)
        elif message.tool_call_id in waiting:
            waiting.remove(message.tool_call_id)
            sent.append(entry)
        else:
            text = fenced("result", "Quoted from a tool; no call matches it.", message.text)
            quote = marked(message, "shortened", role="user", content=text, tool_call_id=None, name=None)
            strays.append(counted(quote, counter))
    for call_id in waiting:
        stand_in = Message("tool", NO_RESULT, tool_call_id=call_id, metadata={ORIGIN: "placeholder"})
        sent.append(counted(stand_in, counter))
    return (*sent, *strays)

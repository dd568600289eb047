"""Messages as the plain text that a summarizing model reads."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from shared_core.messages import Message
from shared_core.text.dates import day_name
from shared_core.text.fit import CHARACTERS_PER_TOKEN, Count, largest
from shared_core.text.secrets import redact
from shared_core.text.speech import said, speaker

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Passage(NamedTuple):
    """One message as plain text, with its date."""

    day: str
    """The date line to print above the text, or "" if the date is unknown."""
    text: str


def flattened(message: Message) -> Passage:
    """`message` as plain text. Tool calls become text too, since tool blocks would need their schemas."""
    parts = [said(message), *(f"[{part['type']}]" for part in message.media)]
    parts += [f"[calls {call.name} {call.arguments}]" for call in message.tool_calls]
    # Indented, so that no line of a message can pass for a date or for another speaker's.
    text = redact(" ".join(filter(None, parts))).replace("\n", "\n  ")
    time = message.created_at
    day = f"[{_WEEKDAYS[time.weekday()]} {day_name(time, year=True)}]" if time else ""
    return Passage(day, f"{speaker(message)}: {text}".encode("utf-8", "replace").decode())


def pieces(passages: Iterable[Passage], room: int, count: Count, most: int) -> list[list[str]] | None:
    """The passages in order, in runs of at most `room` tokens. None if that takes more than `most` runs.

    A date stands at the start of each run, and wherever the day changes.
    """
    runs: list[list[str]] = []
    left, dated = 0, ""
    for day, whole in passages:
        for_day = count(day) + 1 if day else 0
        if for_day > room // 2:
            day, for_day = "", 0
        longest, waiting = room - for_day, deque([whole])
        while waiting:
            text = waiting.popleft()
            size = count(text) + 1 if len(text) <= longest * CHARACTERS_PER_TOKEN else longest + 1
            if size > longest:
                head = _head(text, longest - 1, count)
                waiting.extend(filter(None, [text[len(head) :]]))
                text, size = head, count(head) + 1
            if size + for_day * (day != dated) > left:
                if len(runs) == most:
                    return None
                runs.append([])
                left, dated = room, ""
            if day and day != dated:
                runs[-1].append(day)
                left, dated = left - for_day, day
            runs[-1].append(text)
            left -= size
    return runs


def _head(text: str, tokens: int, count: Count) -> str:
    head = (
        largest(lambda n: text[:n], min(len(text), tokens * CHARACTERS_PER_TOKEN), tokens, count) or text[0]
    )
    space = head.rfind(" ", len(head) * 3 // 4)
    return head[:space] if space > 0 and len(head) < len(text) else head

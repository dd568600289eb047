"""Divides a message into passages, the units that are indexed and quoted.

A posting holds only where its passage starts, so `end_of` must give the same answer for stored ones.
"""

import re
from collections.abc import Iterator

from shared_core.messages import Message

MAX_START = 2**24 - 1
"""The last character offset at which a passage can start. Text beyond it is not indexed."""
_WHOLE, _WHOLE_BETWEEN_PEOPLE = 240, 560
"""A message of at most this many bytes is one passage.

The second limit is for named speakers; the first is lower because people give an assistant background and
request in one message.
"""
_LONGEST = 600
_NOT_ABBREVIATED = r"(?<!\b[A-Z])(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)(?<!\bSt)(?<!\bvs)(?<!\b[ei]\.[ge])(?<!\n\d)"
_END = re.compile(rf"[.!?。！？\n](?:(?<=[。！？\n])|(?<=[!?])\s|(?<={_NOT_ABBREVIATED}\.)\s)\s*")
_LEAST = {"person": 50, "assistant": 130, "tool": 400}
"""The fewest characters in a passage, by who wrote it. A shorter sentence is joined to the next."""


def source_of(message: Message) -> str:
    """Who wrote `message`: `person`, `assistant` or `tool`. A speaker with a name counts as a person."""
    if message.role in ("tool", "function") or message.tool_calls:
        return "tool"
    return "person" if message.role == "user" or message.name else "assistant"


def spans(text: str, message: Message) -> Iterator[tuple[int, int]]:
    """The start and end of each passage of `text`, which is the searchable text of `message`."""
    start = 0
    while start < len(text) and start <= MAX_START:
        end = end_of(text, start, message)
        yield start, end
        start = end


def end_of(text: str, start: int, message: Message) -> int:
    """Where the passage that begins at `start` ends: after a sentence or a line, if there is one in reach."""
    whole = _WHOLE_BETWEEN_PEOPLE if message.name else _WHOLE
    if len(text) <= whole and len(text.encode(errors="replace")) <= whole:
        return len(text)
    least = _LEAST[source_of(message)]
    if text[start : start + least].count(" ") < least // 25:
        least //= 3  # A script without spaces says as much in fewer characters.
    stop = start + _LONGEST
    if found := _END.search(text, start + least, stop):
        return found.end()
    return len(text) if stop >= len(text) else text.rfind(" ", start + least, stop) + 1 or stop

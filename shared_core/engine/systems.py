"""Collects a session's system messages and merges them into the one that is sent."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from shared_core.counters.base import TokenCounter
from shared_core.messages import ORIGIN, Message
from shared_core.records import Entry
from shared_core.strategies.steps import counted


class Systems(NamedTuple):
    given: Entry | None
    """The `system=` option."""
    leading: tuple[Entry, ...]
    """The system messages stored before the conversation began. They never age out."""
    later: tuple[Entry, ...]
    sent: Entry | None
    fixed: int
    """The tokens of `given` and `leading`."""
    extra: int
    """The tokens that `later` adds."""


def systems_of(
    given: Entry | None, leading: Sequence[Entry], later: Sequence[Entry], counter: TokenCounter
) -> Systems:
    first = [given, *leading] if given else list(leading)
    base = _merged(first, counter)
    sent = _merged([*first, *later], counter) if later else base
    fixed = base.tokens if base else 0
    return Systems(given, tuple(leading), tuple(later), sent, fixed, (sent.tokens if sent else 0) - fixed)


def aged(systems: Systems, room: int, counter: TokenCounter) -> Systems:
    """`systems` without repeats, and without the oldest later ones if those crowd the room."""
    if not systems.later:
        return systems
    seen = [entry.message.content for entry in (systems.given, *systems.leading) if entry]
    kept: list[Entry] = []
    used = 0
    for entry in reversed(systems.later):
        fits = used + entry.tokens <= (room // 4 if kept else room // 2)
        if entry.message.pinned or (fits and entry.message.content not in seen):
            kept.append(entry)
            seen.append(entry.message.content)
            used += entry.tokens
    return systems_of(systems.given, systems.leading, kept[::-1], counter)


def since(systems: Systems, seq: int, counter: TokenCounter) -> Systems:
    """`systems` without the stored, unpinned system messages that come before message `seq`."""
    leading, later = (
        [e for e in part if e.message.pinned or not 0 < e.seq < seq]
        for part in (systems.leading, systems.later)
    )
    return systems_of(systems.given, leading, later, counter)


def _merged(entries: Sequence[Entry], counter: TokenCounter) -> Entry | None:
    distinct: dict[str, Entry] = {}
    for entry in entries:
        content = entry.message.content
        distinct.setdefault(content if isinstance(content, str) else repr(content), entry)
    if len(distinct) <= 1:
        return entries[0] if entries else None
    messages = [entry.message for entry in distinct.values()]
    merged: Any
    if all(isinstance(message.content, str) for message in messages):
        merged = "\n\n".join(message.text for message in messages)
    else:
        merged = [p for m in messages for p in ([m.text] if isinstance(m.content, str) else m.content or ())]
    return counted(Message(messages[0].role, merged, metadata={ORIGIN: "system"}), counter)

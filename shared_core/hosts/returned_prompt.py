"""Detect whether a list is our earlier prompt or a replacement history.

Hosts often read the prompt (the window) and later set it as the history. Storing it would replace the log
with its own summary, so we keep the log and add only the messages that follow the prompt.
"""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from shared_core.hosts.host_list import follow_list
from shared_core.hosts.list_cache import leading_system
from shared_core.messages import REASONING_PARTS, SYSTEM_ROLES, TEXT_PARTS, Message
from shared_core.providers.alternation import BRIDGE, JOINT
from shared_core.records import Entry, SessionKey
from shared_core.strategies.steps import NO_RESULT, OPENER
from shared_core.window import ContextWindow

_FENCES = ("<summary>\n", "<notes>\n", "<recalled>\n", "<result>\n")
_DUE, _THINNEST = 0.8, 0.25
"""Shares of the budget: a log below the first is sent whole, and no window is cut to below the second."""
_PLACEHOLDERS = (NO_RESULT, OPENER.text, BRIDGE.text)
_CUT = re.compile(r"\[cut(?:\]|: | from \d+ tokens)")
_NOT_MEDIA = TEXT_PARTS | REASONING_PARTS | {"tool_use", "tool_call", "function_call"}


class Receipt(NamedTuple):
    """The messages of a prompt that was handed to a host, kept to recognise them if they come back."""

    epoch: int
    """The log's epoch, read before the prompt was built."""
    messages: Sequence[Message]


def set_history(window: ContextWindow, messages: Sequence[Message], receipt: Receipt | None = None) -> None:
    """Add the new tail of `messages` if they start with a window of this log; else make them the log.

    With the `receipt` of the window that they came from, this is exact and reads only what was stored
    since. Without one, as after a trip through JSON, the whole log is read and the content decides.
    """
    key, head = SessionKey(window.user_id, window.session_id), window.head()
    if receipt is not None and receipt.epoch == head.epoch:
        tail = _tail_by_receipt(window, key, messages, receipt)
    else:
        tail = _tail_by_content(window, key, messages) if head.messages else None
    if tail is None:
        follow_list(window._log, messages)
    elif tail:
        window.add_many(tail)


def _tail_by_receipt(
    window: ContextWindow, key: SessionKey, messages: Sequence[Message], receipt: Receipt
) -> list[Message] | None:
    # A host may leave out the window's system prompt, or put its own first.
    lead, start = leading_system(receipt.messages), len(leading_system(messages))
    sent = [_gist(message) for message in receipt.messages[len(lead) :]]
    if [_gist(message) for message in messages[start : start + len(sent)]] != sent:
        return None
    known = JOINT.join(message.text for message in lead)
    system = [message for message in messages[:start] if message.text not in known]
    newest = max(message.seq or 0 for message in receipt.messages)
    return system + _not_stored(messages[start + len(sent) :], window.store.read(key, newest + 1))


def _tail_by_content(
    window: ContextWindow, key: SessionKey, messages: Sequence[Message]
) -> list[Message] | None:
    log = window.store.read(key)
    messages = _unshaped(messages, log)
    stored = [_gist(entry.message) for entry in log]
    body = [m for m in messages[len(leading_system(messages)) :] if not _is_written(m)]
    given = [_gist(message) for message in body]
    places = _places(given, stored)
    if not places:
        return None
    count, end = len(places), places[-1] + 1
    if given[count + 1 : count + 2] and given[count + 1 : count + 2] == stored[end + 1 : end + 2]:
        return None  # One message differs and the log goes on after it: that is an edit.
    summarised = any(message.text.startswith(_FENCES) for message in messages)
    if not summarised and not _is_cut(window, log, places, given):
        return None
    return _not_stored(body[count:], log[end:])


def _unshaped(messages: Sequence[Message], log: Sequence[Entry]) -> list[Message]:
    """Split each message that was merged for a provider back into the stored messages."""
    runs = [list(run) for _, run in groupby((entry.message for entry in log), lambda message: message.role)]
    members = {(run[0].role, JOINT.join(m.text for m in run if m.text)): run for run in runs if run[1:]}
    return [member for m in messages for member in members.get((m.role, m.text), [m])]


class _Gist(NamedTuple):
    """The parts of a message that stay the same when it goes through a framework."""

    role: str
    text: str
    calls: tuple[str, ...]
    media: int


def _gist(message: Message) -> _Gist:
    content: Any = message.content or ""
    media = 0
    if not isinstance(content, str):
        media = sum(part["type"] not in _NOT_MEDIA for part in content)
        content = "".join(part["text"] for part in content if part["type"] in TEXT_PARTS)
    return _Gist(message.role, content, tuple(call.id for call in message.tool_calls), media)


def _is_written(message: Message) -> bool:
    return message.text.startswith(_FENCES) or message.text in _PLACEHOLDERS


def _stands_for(given: _Gist, stored: _Gist) -> bool:
    if given == stored:
        return True
    shorter = len(given.text) < len(stored.text) or given.media < stored.media
    alike = (given.role, given.calls) == (stored.role, stored.calls)
    return shorter and alike and _CUT.search(given.text) is not None


def _places(given: Sequence[_Gist], stored: Sequence[_Gist]) -> list[int]:
    """The latest positions in `stored` that match, in order, the longest possible start of `given`."""
    count, remaining = 0, iter(stored)
    while count < len(given) and any(_stands_for(given[count], gist) for gist in remaining):
        count += 1
    # A window ends in an unbroken run, so a last match that stands alone is a new message that repeats
    # an old one.
    for length in range(count, 0, -1):
        last = given[max(length - 2, 0) : length]
        for end in range(len(stored), length - 1, -1):
            if all(map(_stands_for, last, stored[end - len(last) : end])):
                if places := _places_before(given[:length], stored[:end]):
                    return places
                break
    return []


def _places_before(given: Sequence[_Gist], stored: Sequence[_Gist]) -> list[int]:
    places, remaining = [], iter(range(len(stored) - 1, -1, -1))
    for gist in reversed(given):
        place = next((n for n in remaining if _stands_for(gist, stored[n])), None)
        if place is None:
            return []
        places.append(place)
    return places[::-1]


def _is_cut(
    window: ContextWindow, log: Sequence[Entry], places: Sequence[int], given: Sequence[_Gist]
) -> bool:
    """Whether keeping only `places` of `log` looks like a policy's work rather than a user's edit."""
    found = dict(zip(places, given, strict=False))
    if any(gist != _gist(log[place].message) for place, gist in found.items()):
        return True
    start = places[-1]
    while start - 1 in found:
        start -= 1
    left_out = [e for n, e in enumerate(log[:start]) if n not in found and e.message.role not in SYSTEM_ROLES]
    tokens = sum(log[place].tokens for place in places)
    if not left_out:
        return False
    if _starts_a_checkpoint(window, log[start].seq, log[start - 1].seq):
        return True
    most = window._log.settings.counts.sent
    if most and most // 2 <= len(places) - places.index(start) <= most:
        return True
    # A cut that was made for one prompt leaves no record, so it is known by its size.
    was_due = sum(entry.tokens for entry in log) >= window.budget * _DUE
    with_turn_before = tokens + sum(entry.tokens for entry in left_out[-2:])
    return was_due and tokens <= window.budget and with_turn_before >= window.budget * _THINNEST


def _starts_a_checkpoint(window: ContextWindow, first: int, before: int) -> bool:
    """Whether some compaction kept message `first` and evicted the one `before` it."""
    key = SessionKey(window.user_id, window.session_id)
    for number in range(window.head().checkpoint, 0, -1):
        checkpoint = window.store.checkpoint(key, number)
        if checkpoint is None or checkpoint.upto < before:
            break
        if before not in checkpoint.survivors and (first > checkpoint.upto or first in checkpoint.survivors):
            return True
    return False


def _not_stored(tail: Sequence[Message], since: Sequence[Entry]) -> list[Message]:
    """`tail` without those of its messages that were stored `since` the window."""
    given, stored = [_gist(m) for m in tail], [_gist(entry.message) for entry in since]
    same = 0
    while same < min(len(given), len(stored)) and given[same] == stored[same]:
        same += 1
    # A host that branched off an older window has its branch at the log's end.
    lengths = range(min(len(given), len(stored)) - same, 0, -1)
    branch = next((n for n in lengths if given[same : same + n] == stored[-n:]), 0)
    return list(tail[same + branch :])

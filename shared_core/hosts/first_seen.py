"""Record when each message was first seen, so that it can expire although the host gives no times."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from shared_core.engine.edits.reconcile import common_prefix, unchanged
from shared_core.errors import warn
from shared_core.hosts.bookmark import UNREADABLE, packed, unpacked
from shared_core.messages import SYSTEM_ROLES, Message, digest, evolve
from shared_core.options.rules.rulebook import Rulebook
from shared_core.records import SessionKey
from shared_core.runtime.cache import BoundedCache

_REMEMBERED = 256


class _Sighting(NamedTuple):
    """When a message was first seen. It is identified by content, since positions and ids may change."""

    mark: str
    follows: str
    """The mark of the message before, which tells two with the same text apart."""
    time: datetime


class Dated(NamedTuple):
    given: Sequence[Message] = ()
    messages: Sequence[Message] = ()
    """`given`, with a time on each that can expire."""
    sightings: Sequence[_Sighting] = ()
    times: str = ""
    """`sightings`, for the bookmark."""


class Dates:
    """Dates messages by the bookmark's times or, if it has none, by those that this process remembers."""

    def __init__(self, rules: Rulebook) -> None:
        self._rules = rules
        self._threads: BoundedCache[object, tuple[str, Dated]] = BoundedCache(_REMEMBERED)

    def of(
        self,
        key: SessionKey,
        messages: Sequence[Message],
        saved: str,
        now: Callable[[], datetime],
        *,
        keep: bool = True,
    ) -> Dated:
        """`messages` with the times in `saved` filled in. If the list only grew, only new ones are read."""
        # Conversations with no name share a key.
        thread = (key, next((m.text[:200] for m in messages if m.role not in SYSTEM_ROLES), ""))
        before, last = self._threads.get(thread) or ("", Dated())
        # The host still has the times from before if the model call failed.
        if saved not in ("", before, last.times):
            dated = self._extended(Dated(), messages, _decoded(saved), now)
        elif common_prefix(last.given, messages, unchanged) < len(last.given):
            dated = self._extended(Dated(), messages, last.sightings, now)
        else:
            dated = self._extended(last, messages, (), now)
        if keep:
            self._threads.put(thread, (saved, dated))
        return dated

    def _extended(
        self, start: Dated, given: Sequence[Message], known: Sequence[_Sighting], now: Callable[[], datetime]
    ) -> Dated:
        time, new = now(), {}
        for n in range(len(start.given), len(given)):
            if given[n].created_at is None and self._rules.expiry(evolve(given[n], created_at=time)):
                new[n] = _Sighting(_mark(given[n]), _mark(given[n - 1]) if n else "", time)
        new |= _recognised(new, known)
        messages = [*start.messages, *given[len(start.given) :]]
        for n, sighting in new.items():
            messages[n] = evolve(given[n], created_at=sighting.time)
        if start.times and not new:
            return start._replace(given=given, messages=messages)
        sightings = [*start.sightings, *new.values()]
        return Dated(given, messages, sightings, packed([(*s[:2], s.time.isoformat()) for s in sightings]))


def _recognised(new: dict[int, _Sighting], known: Sequence[_Sighting]) -> dict[int, _Sighting]:
    """The sightings in `new` that match one in `known`, with its time. Each of `known` matches once."""
    unused: dict[str, list[_Sighting]] = {}
    for old in known:
        unused.setdefault(old.mark, []).append(old)
    found = {}
    for in_place in (True, False):
        for n, sighting in new.items():
            alike = [] if n in found else unused.get(sighting.mark, [])
            if same := next((s for s in alike if not in_place or s.follows == sighting.follows), None):
                alike.remove(same)
                found[n] = sighting._replace(time=same.time)
    return found


def _mark(message: Message) -> str:
    return digest(message)[:6].hex()


def _decoded(times: str) -> list[_Sighting]:
    try:
        return [_Sighting(str(a), str(b), datetime.fromisoformat(time)) for a, b, time in unpacked(times)]
    except UNREADABLE:
        warn("The times that were saved with this conversation cannot be read, so its expiries start again.")
        return []

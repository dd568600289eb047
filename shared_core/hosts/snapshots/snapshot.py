"""Save a window's options and session as JSON data, and restore them.

Objects and secrets (a model's client, a database's URL) stay in this process. The data holds a random
ticket by which they are found again.
"""

import os
import secrets
import threading
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from shared_core.errors import InvalidOptionError, StoreError, warn
from shared_core.hosts.snapshots import plain_options
from shared_core.records import Head, SessionKey
from shared_core.runtime.cache import BoundedCache
from shared_core.sessions import export
from shared_core.sessions.parser import parse
from shared_core.stores import MemoryStore, SQLiteStore
from shared_core.window import ContextWindow

VERSION = 1
_KEPT = 256
"""So many tickets outlive their windows: a host may drop the original before it reads the data."""
_HOMES = frozenset({"store", "chat_store"})
"""The options that say where the conversation is."""
_SHAPE: dict[str, Any] = {
    "options": dict,
    "live": list,
    "ticket": str,
    "pass": str,
    "path": str | None,
    "session": str | None,
}


@dataclass(eq=False)
class _Ticket:
    window: "weakref.ref[ContextWindow]"
    live: dict[str, Any]
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    passes: BoundedCache[str, Head | None] = field(default_factory=lambda: BoundedCache(_KEPT))
    """Each lets one reader go on with the window itself, if that is still at this head."""


_lock = threading.Lock()
_of_window: "weakref.WeakKeyDictionary[ContextWindow, _Ticket]" = weakref.WeakKeyDictionary()
_by_id: "weakref.WeakValueDictionary[str, _Ticket]" = weakref.WeakValueDictionary()
_recent: BoundedCache[str, _Ticket] = BoundedCache(_KEPT)


def snapshot(window: ContextWindow, options: Mapping[str, Any], *, whole: bool = False) -> dict[str, Any]:
    """Save `window` and its `options` as JSON data, with its messages if in memory or if `whole`."""
    plain, live = plain_options.split({name: value for name, value in options.items() if name != "store"})
    given, store = options.get("store"), window.store
    path = store.path if isinstance(store, SQLiteStore) else None
    in_memory = isinstance(store, MemoryStore)
    if given is not None and (given is store or not (path or in_memory)):
        live["store"] = given
    head, lines = window.head(), list[bytes]()
    if whole or in_memory:
        export.export(store, [SessionKey(window.user_id, window.session_id)], lines.append)
    one_pass = secrets.token_hex(8)
    with _lock:
        ticket = _ticket_of(window, live)
        ticket.passes.put(one_pass, None if path or _HOMES & live.keys() else head)
    return {
        "version": VERSION,
        "options": plain,
        "live": sorted(live),
        "ticket": ticket.id,
        "pass": one_pass,
        "path": path,
        "session": b"".join(lines).decode() or None,
    }


class Snapshot:
    """Checks and restores the data that `snapshot` returned."""

    def __init__(self, data: object) -> None:
        if not isinstance(data, Mapping) or type(data.get("version")) is not int:
            raise InvalidOptionError("This is not a saved ctxwin memory. Make one with to_dict().")
        if data["version"] > VERSION:
            raise InvalidOptionError(
                f"The memory was saved in version {data['version']}, and this ctxwin reads up to {VERSION}. "
                "Upgrade ctxwin."
            )
        for name, kind in _SHAPE.items():
            if name not in data or not isinstance(data[name], kind):
                raise InvalidOptionError(f"The saved memory's {name!r} is damaged. Save it again.")
        if _HOMES & data["options"].keys():
            raise InvalidOptionError("The saved memory's 'options' is damaged. Save it again.")
        self._data = data
        with _lock:
            self._ticket = _by_id.get(data["ticket"])

    def original(self) -> ContextWindow | None:
        """The window that was saved, if it is still in this process and unchanged. Only one reader gets it.

        Later readers are forks, and must not see each other's messages.
        """
        ticket, one_pass = self._ticket, self._data["pass"]
        with _lock:
            if ticket is None or one_pass not in ticket.passes:
                return None
            saved, window = ticket.passes.pop(one_pass), ticket.window()
        try:
            return window if window and saved in (window.head(), None) else None
        except StoreError:  # It was closed.
            return None

    def options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The saved options, overridden by those `given`. Warns of any that this process does not have."""
        data = self._data
        options = plain_options.read({k: v for k, v in data["options"].items() if k not in given})
        wanted = set(map(str, data["live"]))
        if data["path"]:
            wanted.add("store")
            if os.path.isfile(data["path"]):
                options["store"] = os.path.abspath(data["path"])
        options |= {**(self._ticket.live if self._ticket else {}), **given}
        if data["session"]:
            wanted.discard("store")
        if missing := sorted(wanted - options.keys()):
            lost = not data["session"] and ("chat_store" if "chat_store" in wanted else "store") in missing
            warn(
                f"The saved memory had {', '.join(f'{name:.40}=' for name in missing)} which this process "
                f"does not have, so it goes on without{', and WITHOUT ITS CONVERSATION' * lost}. "
                "Give each again as a keyword of from_dict."
            )
        return options

    def fill(self, window: ContextWindow, options: Mapping[str, Any]) -> None:
        """Restore the saved session into `window`, unless its store or chat store already holds it."""
        live = self._ticket.live if self._ticket else {}
        at_home = options.get("chat_store") is not None or window.store is live.get("store")
        if self._data["session"] and not at_home:
            for session in list(parse(self._data["session"].split("\n"))):
                window.store.restore(SessionKey(window.user_id, window.session_id), session.contents)


def _ticket_of(window: ContextWindow, live: dict[str, Any]) -> _Ticket:
    ticket = _of_window.setdefault(window, _Ticket(weakref.ref(window), live))
    _by_id[ticket.id] = ticket
    if live:
        _recent.put(ticket.id, ticket)
    return ticket

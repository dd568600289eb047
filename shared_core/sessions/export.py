"""Writes a store's sessions as the lines of an export file."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import IO, Any

from shared_core.errors import StoreError
from shared_core.records import Head, SessionKey
from shared_core.sessions import files, lines
from shared_core.stores.base import SessionInfo, Store
from shared_core.stores.values import value_to_json

_PAGE = 256
_ATTEMPTS = 8
# JSON allows these bare, but some editors break lines at them, and terminals obey them.
_CONTROLS = re.compile("[\x7f-\x9f\u2028\u2029]")
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def export(store: Store, keys: Iterable[SessionKey], write: Callable[[bytes], object]) -> list[SessionInfo]:
    """Write the sessions `keys` that still exist, each as a consistent snapshot."""
    write(_line("header", {"format": lines.FORMAT, "version": lines.VERSION}))
    written = []
    for key in keys:
        with files.spool() as draft:
            head = _settled_copy(store, key, draft)
            if head.epoch:
                draft.seek(0)
                for line in draft:
                    write(line)
                written.append(SessionInfo(*key, head.messages, head.tokens, head.time))
    write(_line("end", {"sessions": len(written)}))
    return written


def _settled_copy(store: Store, key: SessionKey, draft: IO[bytes]) -> Head:
    # One long transaction would hold up the store's other threads. Within an epoch a session only grows,
    # so all that lies below a head can be read in pieces.
    for _ in range(_ATTEMPTS):
        draft.seek(0)
        draft.truncate()
        head = store.head(key)
        if not head.epoch or _copy(store, key, head, draft):
            return head
    raise StoreError(
        f"Session {key.session_id!r:.60} was rewritten during each of {_ATTEMPTS} attempts to export it."
        " Try again when it is quieter."
    )


def _copy(store: Store, key: SessionKey, head: Head, draft: IO[bytes]) -> bool:
    """Write the session up to `head`. Returns whether it only grew meanwhile."""
    events = store.events(key)
    if store.head(key).checkpoint != head.checkpoint:
        return False  # The events may be ahead of `head`.
    names = {"user_id": value_to_json(key.user_id), "session_id": value_to_json(key.session_id)}
    counts = {"messages": head.messages, "checkpoints": head.checkpoint, "events": len(events)}
    draft.write(_line("session", {**names, "last_seq": head.seq, **counts}))
    for start in range(1, head.seq + 1, _PAGE):
        for entry in store.read(key, start, min(start + _PAGE - 1, head.seq)):
            draft.write(_line("message", lines.entry_line(entry)))
    for number in range(1, head.checkpoint + 1):
        checkpoint = store.checkpoint(key, number)
        if checkpoint is None:
            return False
        draft.write(_line("checkpoint", lines.checkpoint_line(checkpoint)))
    for event in events:
        draft.write(_line("event", lines.event_line(event)))
    return store.head(key).epoch == head.epoch


def _line(kind: str, fields: Mapping[str, Any]) -> bytes:
    text = _encode({"type": kind, **fields})
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode() + b"\n"

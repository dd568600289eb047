"""Exports to test with."""

import io
import json

from shared_core import MemoryStore
from shared_core.records import SessionKey
from shared_core.sessions import Sessions
from tests.stores.fixtures import KEY, chat, checkpoint, entry


def exported(store, **filters):
    file = io.StringIO()
    Sessions(store).export(file, **filters)
    return file.getvalue()


def small_store():
    """Exports as: header, session, message, session, 9 messages, checkpoint, event, end."""
    store = MemoryStore()
    store.append(SessionKey(None, "solo"), [entry("Grüße, 世界 😀\u2028\x85\r\n")])
    head, _ = store.append(KEY, chat(1, 9))
    store.commit(KEY, checkpoint(1), head.epoch)
    return store


def edited(number, /, **changes):
    """The small store's export, with fields of one line changed, or removed by `...`."""
    lines = exported(small_store()).splitlines()
    data = json.loads(lines[number - 1]) | changes
    lines[number - 1] = json.dumps({name: value for name, value in data.items() if value is not ...})
    return "\n".join(lines)

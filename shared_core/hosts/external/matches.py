"""Update our copy of a session to match the messages that the user's history returns."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence

from shared_core.engine.edits.reconcile import Difference, reconcile, surviving_checkpoint
from shared_core.messages import Message
from shared_core.records import Entry, Head, SessionKey
from shared_core.stores.base import Store
from shared_core.stores.scrub_scope import without_scrub

Count = Callable[[Message], Entry]


def same(held: Message, read: Message) -> bool:
    """Whether two messages are equal, allowing for a backend that drops fields and makes up ids."""
    return (
        held.role == read.role
        and (held.content == read.content or (held.text == read.text and held.media == read.media))
        and (not read.tool_calls or _calls(held) == _calls(read))
        and (not read.tool_call_id or held.tool_call_id == read.tool_call_id)
        and (not read.name or held.name == read.name)
    )


def carried(held: Sequence[Entry], read: Sequence[Message], count: Count) -> list[Entry]:
    """Entries for `read`. A message that has only moved keeps its count, pin, time and metadata."""
    waiting: defaultdict[tuple[str, str], deque[Entry]] = defaultdict(deque)
    for entry in held:
        waiting[entry.message.role, entry.message.text].append(entry)
    entries = []
    for message in read:
        twins = waiting[message.role, message.text]
        twin = next((entry for entry in twins if same(entry.message, message)), None)
        if twin:
            twins.remove(twin)
        entries.append(twin or count(message))
    return entries


def follow(
    store: Store,
    key: SessionKey,
    head: Head,
    read: Sequence[Message],
    count: Count,
    lost: Callable[[Difference], object],
) -> bool:
    """Update the stored session to equal `read`. Returns False if it has changed since `head`.

    `lost` is called with the difference if any message was deleted.
    """
    held = store.read(key, 1, head.seq)
    kept, dropped, new, after = difference = reconcile(held, read, same)
    if not dropped and not new:
        return store.head(key).messages == len(kept)
    entries = carried(dropped, new, count)
    ids = [message.id for message in (*(entry.message for entry in held), *new) if message.id]
    # An append leaves views and running compactions valid, but takes a repeated id for a retry.
    if not dropped and len(ids) == len(set(ids)):
        return store.head(key) == head and store.append(key, entries)[0].messages == len(read)
    number = surviving_checkpoint(store, key, head, kept)
    with without_scrub():
        replaced = store.replace(key, head, after=after, checkpoint=number, entries=entries)
        if replaced and dropped:
            lost(difference)
    return replaced


def _calls(message: Message) -> list[tuple[str, str, str]]:
    return [(call.id, call.name, call.arguments) for call in message.tool_calls]

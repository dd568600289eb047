"""Indexing stored messages again, for a database whose index is of an older format."""

from array import array
from collections.abc import Collection, Iterator
from contextlib import suppress

from shared_core.errors import StoreError
from shared_core.messages import Message
from shared_core.stores.codec import entry_from_json
from shared_core.stores.sql import index
from shared_core.stores.sql.blobs import load, seal
from shared_core.stores.sql.pages import write_pairs
from shared_core.stores.sql.scope import MINE, Scope, Transaction
from shared_core.stores.sql.session import MESSAGES
from shared_core.text.index.postings import postings_of, terms_of

_BATCH_BYTES = 1 << 20
_SESSIONS_AT_ONCE = 500


def rebuild(db: Transaction) -> None:
    """Replace every session's index, and change nothing else."""
    for scope in _scopes(db):
        index.clear(scope)
        # A damaged message gets no new postings, and must not keep its old ones.
        db.run(f"UPDATE messages SET postings = ? WHERE {MINE}", (seal(b""), *scope.key))
        packed = MESSAGES.last_packed(scope)
        batch, first, last = bytearray(), 0, 0
        for seq, postings in _indexed(scope):
            pairs = write_pairs(postings)
            if seq > packed:
                index.set_recent(scope, seq, pairs)
                continue
            first, last = first if batch else seq, seq
            batch += pairs
            if len(batch) >= _BATCH_BYTES:
                index.add(scope, first, last, bytes(batch))
                batch.clear()
        index.add(scope, first, last, bytes(batch))


def lookup(scope: Scope, terms: Collection[int]) -> dict[int, "array[int]"]:
    """What `index.lookup` will give after `rebuild`. It writes nothing, and reads the whole session."""
    found: dict[int, array[int]] = {}
    if wanted := set(terms):
        for _, postings in _indexed(scope):
            for term in wanted.intersection(postings):
                found.setdefault(term, array("Q")).extend(postings[term])
    return found


def all_pairs(scope: Scope) -> bytes:
    """What `index.all_pairs` will give after `rebuild`."""
    return b"".join([write_pairs(postings) for _, postings in _indexed(scope)])


def _scopes(db: Transaction) -> Iterator[Scope]:
    sql = (
        "SELECT owner, session, user_id, session_id FROM sessions"
        " WHERE (owner, user_id, session_id) > (?, ?, ?)"
        f" ORDER BY owner, user_id, session_id LIMIT {_SESSIONS_AT_ONCE}"
    )
    after = (-1, b"", b"")
    while rows := db.run(sql, after):
        for owner, session, user_id, session_id in rows:
            yield Scope(db, (owner, session))
            after = (owner, user_id, session_id)


def _indexed(scope: Scope) -> Iterator[tuple[int, dict[int, "array[int]"]]]:
    before = None
    for seq, message in _messages(scope):
        yield seq, postings_of([message], [terms_of(message)], before)
        before = message.created_at


def _messages(scope: Scope) -> Iterator[tuple[int, Message]]:
    # Damage is reported to whoever reads that message. Here it would shut every session out.
    for seq, data in MESSAGES.intact(scope):
        with suppress(StoreError):
            yield seq, entry_from_json(load(data), seq).message

"""Replaces the end of a log by a list that mostly repeats it, and writes only the messages that differ."""

from collections.abc import Sequence

from shared_core.messages import Message
from shared_core.records import Entry
from shared_core.stores.base import numbered
from shared_core.stores.sql import index
from shared_core.stores.sql.pages import write_pairs
from shared_core.stores.sql.scope import MINE
from shared_core.stores.sql.session import MESSAGES, Draft, SessionRow, mark_of, record_of
from shared_core.text.index.postings import MAX_SEQ, postings_of, terms_of


def replace_tail(session: SessionRow, after: int, checkpoint: int, drafts: Sequence[Draft]) -> bool:
    """Make `drafts` the messages above `after`. Returns whether any stored message or checkpoint went."""
    before = session.head
    old = session.read(after + 1, min(after + len(drafts), MAX_SEQ))
    if not _mostly_repeat(old, drafts, after):
        old = []
    session.truncate(after + len(old), checkpoint)
    deleted = session.head.messages < before.messages or checkpoint < before.checkpoint
    overwritten = bool(old) and _overwrite(session, old, drafts[: len(old)])
    session.extend(drafts[len(old) :])
    return deleted or overwritten


def _mostly_repeat(old: Sequence[Entry], drafts: Sequence[Draft], after: int) -> bool:
    """Whether `old` has the numbers that `drafts` would get, and over half of it stays as it is."""
    same = sum(record_of(entry) == draft.data for entry, draft in zip(old, drafts, strict=False))
    return 2 * same > len(old) and old[-1].seq == after + len(old)


def _overwrite(session: SessionRow, old: Sequence[Entry], drafts: Sequence[Draft]) -> bool:
    """Put `drafts` in the place of `old`, the end of the log. Returns whether any of them differs."""
    scope, head, after = session.scope, session.head, old[0].seq - 1
    start = head._replace(
        seq=after,
        messages=head.messages - len(old),
        tokens=head.tokens - sum(entry.tokens for entry in old),
        pins=tuple(pin for pin in head.pins if pin <= after),
    )
    session.head, new = numbered(start, [draft.entry for draft in drafts])
    changed = [n for n, entry in enumerate(old) if record_of(entry) != drafts[n].data]
    MESSAGES.rewrite(scope, {old[n].seq: drafts[n].data for n in changed})
    scope.run_many(f"DELETE FROM vectors WHERE {MINE} AND seq = ?", [(old[n].seq,) for n in changed])
    stale = [(mark, old[n].seq) for n in changed if (mark := mark_of(old[n].message))]
    scope.run_many(f"DELETE FROM ids WHERE {MINE} AND mark = ? AND seq = ?", stale)
    if stale or any(drafts[n].mark for n in changed):
        _mark_again(session, drafts, after)
    previous = session.newest(after)
    _index_again(session, previous.message if previous else None, old, new, changed)
    session.recount()
    return bool(changed)


def _mark_again(session: SessionRow, drafts: Sequence[Draft], after: int) -> None:
    """A retry finds the first message with its mark, which may now be another one."""
    sql = (
        "INSERT INTO ids VALUES (?, ?, ?, ?) ON CONFLICT (owner, session, mark)"
        " DO UPDATE SET seq = excluded.seq WHERE excluded.seq < ids.seq"
    )
    session.scope.run_many(sql, [(d.mark, seq) for seq, d in enumerate(drafts, after + 1) if d.mark])


def _index_again(
    session: SessionRow,
    previous: Message | None,
    old: Sequence[Entry],
    new: Sequence[Entry],
    changed: Sequence[int],
) -> None:
    """Whether a message starts a sitting depends on the one before it, so the next ones are checked too."""

    def pairs(entries: Sequence[Entry], n: int) -> bytes:
        message, before = entries[n].message, entries[n - 1].message if n else previous
        return write_pairs(postings_of([message], [terms_of(message)], before.created_at if before else None))

    scope, packed, revised = session.scope, MESSAGES.last_packed(session.scope), {}
    for n in {*changed, *(place + 1 for place in changed)} - {len(new)}:
        if (fresh := pairs(new, n)) == pairs(old, n):
            continue
        if new[n].seq > packed:
            index.set_recent(scope, new[n].seq, fresh)
        else:
            revised[new[n].seq] = fresh
    index.revise(scope, revised)

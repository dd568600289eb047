"""One session's row, and the changes to its log and checkpoints, inside a transaction."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shared_core.messages import Message, digest, evolve
from shared_core.records import Entry, Head
from shared_core.stores.base import numbered, repinned, thinned, truncated
from shared_core.stores.codec import entry_from_json, entry_to_json, head_to_json
from shared_core.stores.sql import index
from shared_core.stores.sql.blobs import dump, load, seal, unseal
from shared_core.stores.sql.pages import write_pairs
from shared_core.stores.sql.scope import MINE, Scope
from shared_core.stores.sql.shelf import BLOCK_RECORDS, Record, Shelf
from shared_core.text.index.postings import MAX_SEQ, Terms, postings_of, terms_of

MESSAGES = Shelf("messages", "message_blocks", block_bytes=32 << 10)
CHECKPOINTS = Shelf("checkpoints", "checkpoint_blocks", block_bytes=512 << 10)

# Packing starts at the first pair of limits, and leaves the newest messages within the second.
_PLAIN_ROWS, _PLAIN_BYTES = 2 * BLOCK_RECORDS + 32, 256 << 10
_KEPT_ROWS, _KEPT_BYTES = 32, 64 << 10
_PLAIN_CHECKPOINTS = 16


class Draft(NamedTuple):
    """An entry with its encoding, index terms and retry hash, all computed before any lock is taken."""

    entry: Entry
    data: bytes
    terms: Terms
    mark: bytes | None

    @classmethod
    def of(cls, entry: Entry) -> "Draft":
        message = entry.message
        return cls(entry, record_of(entry), terms_of(message), mark_of(message))


@dataclass
class SessionRow:
    scope: Scope
    head: Head = field(default_factory=Head)
    plain_rows: int = 0
    plain_bytes: int = 0

    def read(self, start: int, stop: int) -> list[Entry]:
        start, stop = max(start, 1), min(stop, self.head.seq)
        return _entries(MESSAGES.read(self.scope, start, stop)) if start <= stop else []

    def fetch(self, seqs: Collection[int]) -> list[Entry]:
        return _entries(MESSAGES.fetch(self.scope, [seq for seq in seqs if 0 < seq <= self.head.seq]))

    def append(self, drafts: Sequence[Draft]) -> list[Entry]:
        """Store those of `drafts` that are not retries. Returns the stored entry for each draft."""
        fresh: list[Draft] = []
        seqs, marks, retried = [], {}, []
        for draft in drafts:
            seq = None
            if draft.mark is not None:
                if draft.mark not in marks:
                    rows = self.scope.run(f"SELECT seq FROM ids WHERE {MINE} AND mark = ?", draft.mark)
                    retried += [row[0] for row in rows]
                    marks[draft.mark] = rows[0][0] if rows else self.head.seq + len(fresh) + 1
                seq = marks[draft.mark]
            if seq is None or seq > self.head.seq + len(fresh):
                fresh.append(draft)
            seqs.append(seq or self.head.seq + len(fresh))
        stored = {entry.seq: entry for entry in (self.fetch(retried) if retried else []) + self.extend(fresh)}
        return [stored[seq] for seq in seqs]

    def extend(self, drafts: Sequence[Draft]) -> list[Entry]:
        """Store all of `drafts`."""
        before = self.head.time
        self.head, stored = numbered(self.head, [draft.entry for draft in drafts])
        rows, ids = [], []
        for draft, entry in zip(drafts, stored, strict=True):
            pairs = write_pairs(postings_of([entry.message], [draft.terms], before))
            before = entry.message.created_at
            rows.append((entry.seq, pairs, draft.data))
            if draft.mark is not None:
                ids.append((draft.mark, entry.seq))
        self.plain_rows += len(rows)
        self.plain_bytes += sum(len(data) for _, _, data in rows)
        if self.plain_rows >= _PLAIN_ROWS or self.plain_bytes >= _PLAIN_BYTES:
            rows = self._pack(rows)
        self.scope.run_many(
            "INSERT INTO messages VALUES (?, ?, ?, ?, ?)",
            [(seq, seal(pairs), seal(data)) for seq, pairs, data in rows],
        )
        if ids:
            self.scope.run_many("INSERT INTO ids VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", ids)
        return stored

    def truncate(self, after: int, checkpoint: int) -> None:
        """Delete the messages above `after`, their derived data, and checkpoints above `checkpoint`."""
        scope, removed = self.scope, self.read(after + 1, MAX_SEQ)
        if removed:
            MESSAGES.remove(scope, after + 1, MAX_SEQ)
            index.remove(scope, after + 1, MAX_SEQ)
            marks = filter(None, (mark_of(entry.message) for entry in removed))
            sql = f"DELETE FROM ids WHERE {MINE} AND mark = ? AND seq > ?"
            scope.run_many(sql, [(mark, after) for mark in marks])
            scope.run(f"DELETE FROM vectors WHERE {MINE} AND seq > ?", after)
            self.recount()
        if checkpoint < self.head.checkpoint:
            CHECKPOINTS.remove(scope, checkpoint + 1, self.head.checkpoint)
        self.head = truncated(self.head, removed, self.newest(after), checkpoint)

    def remove(self, seqs: Collection[int], checkpoint: int) -> None:
        """Delete the messages `seqs` with their derived data, and the checkpoints above `checkpoint`."""
        scope, removed = self.scope, self.fetch(seqs)
        if removed:
            gone = [entry.seq for entry in removed]
            MESSAGES.rewrite(scope, dict.fromkeys(gone, b""))
            self._unindex(set(gone))
            marks = [(mark, entry.seq) for entry in removed if (mark := mark_of(entry.message))]
            scope.run_many(f"DELETE FROM ids WHERE {MINE} AND mark = ? AND seq = ?", marks)
            scope.run_many(f"DELETE FROM vectors WHERE {MINE} AND seq = ?", [(seq,) for seq in gone])
            self.recount()
        if checkpoint < self.head.checkpoint:
            CHECKPOINTS.remove(scope, checkpoint + 1, self.head.checkpoint)
        self.head = thinned(self.head, removed, self.newest(self.head.seq), checkpoint)

    def set_pinned(self, seq: int, pinned: bool) -> None:
        for entry in self.fetch([seq]):
            self.head, changed = repinned(self.head, entry, pinned)
            MESSAGES.rewrite(self.scope, {seq: record_of(changed)})
            self.recount()

    def existing(self, seqs: Collection[int]) -> list[int]:
        """Those of `seqs` that are in the log."""
        inside = [seq for seq in seqs if 0 < seq <= self.head.seq]
        if self.head.messages == self.head.seq:
            return inside
        return [seq for seq, _ in MESSAGES.fetch(self.scope, inside)]

    def add_events(self, events: Sequence[bytes]) -> None:
        newest = self.scope.run(f"SELECT MAX(seq) FROM events WHERE {MINE}")[0][0] or 0
        self.scope.run_many(
            "INSERT INTO events VALUES (?, ?, ?, ?)", enumerate(map(seal, events), newest + 1)
        )

    def add_checkpoint(self, data: bytes) -> None:
        scope, number = self.scope, self.head.checkpoint + 1
        if number % _PLAIN_CHECKPOINTS == 1:
            rows = scope.run(f"SELECT seq, data FROM checkpoints WHERE {MINE} ORDER BY seq")
            if rows:
                CHECKPOINTS.pack(scope, [(seq, unseal(blob)) for seq, blob in rows])
        scope.run("INSERT INTO checkpoints VALUES (?, ?, ?, ?)", number, seal(data))
        self.head = self.head._replace(checkpoint=number)

    def recount(self) -> None:
        """Count the plain rows again, after some have changed."""
        self._count(self._plain())

    def state(self) -> tuple[bytes, int, int]:
        """The columns of the session's row that change."""
        return seal(dump(head_to_json(self.head))), self.plain_rows, self.plain_bytes

    def _pack(self, fresh: list[tuple[int, bytes, bytes]]) -> list[tuple[int, bytes, bytes]]:
        """Pack the older of the plain and the `fresh` rows. Returns the fresh ones that stay plain."""
        rows = self._plain() + fresh
        cut = max(0, len(rows) - _KEPT_ROWS) // BLOCK_RECORDS * BLOCK_RECORDS
        kept = sum(len(data) for _, _, data in rows[cut:])
        while kept > _KEPT_BYTES:
            kept -= len(rows[cut][2])
            cut += 1
        old = rows[:cut]
        MESSAGES.pack(self.scope, [(seq, data) for seq, _, data in old])
        index.add(self.scope, old[0][0], old[-1][0], b"".join([pairs for _, pairs, _ in old]))
        self._count(rows[cut:])
        return rows[max(cut, len(rows) - len(fresh)) :]

    def _plain(self) -> list[tuple[int, bytes, bytes]]:
        rows = self.scope.run(f"SELECT seq, postings, data FROM messages WHERE {MINE} ORDER BY seq")
        return [(seq, unseal(pairs), unseal(data)) for seq, pairs, data in rows]

    def _count(self, rows: Sequence[tuple[int, bytes, bytes]]) -> None:
        self.plain_rows, self.plain_bytes = len(rows), sum(len(data) for _, _, data in rows)

    def newest(self, upto: int) -> Entry | None:
        return next(iter(_entries(MESSAGES.before(self.scope, upto + 1))), None)

    def _unindex(self, gone: set[int]) -> None:
        """Take deleted messages out of the index.

        Whether a message starts a sitting depends on the one before it, so the next ones are indexed again.
        """
        scope, packed, fresh = self.scope, MESSAGES.last_packed(self.scope), {}
        ends = [seq for seq in gone if seq + 1 not in gone]
        for entry in _entries(list({record for seq in ends for record in MESSAGES.after(scope, seq)})):
            message, previous = entry.message, self.newest(entry.seq - 1)
            before = previous.message.created_at if previous else None
            pairs = write_pairs(postings_of([message], [terms_of(message)], before))
            if entry.seq > packed:
                index.set_recent(scope, entry.seq, pairs)
            else:
                fresh[entry.seq] = pairs
        index.revise(scope, dict.fromkeys(gone, b"") | fresh)


def record_of(entry: Entry) -> bytes:
    message = entry.message
    bare = entry if message.seq is None else entry._replace(message=evolve(message, seq=None))
    return dump(entry_to_json(bare))


def _entries(records: Sequence[Record]) -> list[Entry]:
    return [entry_from_json(load(data), seq) for seq, data in records]


def mark_of(message: Message) -> bytes | None:
    """A hash of the message's id and content, by which a retry is recognised. None if it has no id."""
    if message.id is None:
        return None
    name = message.id.encode("utf-8", "surrogatepass")
    return hashlib.blake2b(digest(message) + name, digest_size=16).digest()

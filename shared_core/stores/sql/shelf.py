"""Numbered records: the recent ones as plain rows, the older ones in compressed blocks."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from shared_core.errors import StoreError
from shared_core.stores.sql.blobs import pack, seal, unpack, unseal
from shared_core.stores.sql.scope import MINE, Scope

Record = tuple[int, bytes]
BLOCK_RECORDS = 64
"""The most numbers that a block spans. Range reads rely on it, so it is part of the format."""


@dataclass(frozen=True)
class Shelf:
    """A pair of tables for numbered records: `rows` for the recent ones, and `blocks` for the packed.

    A block has a slot for each number from its first to its last. A deleted record's slot is empty.
    """

    rows: str
    blocks: str
    block_bytes: int
    """The most that a block holds before compression, unless it holds one record."""

    def read(self, scope: Scope, start: int, stop: int) -> list[Record]:
        """The records from `start` to `stop`, in order."""
        plain = scope.run(
            f"SELECT seq, data FROM {self.rows} WHERE {MINE} AND seq BETWEEN ? AND ? ORDER BY seq",
            start,
            stop,
        )
        found: list[Record] = []
        if not plain or plain[0][0] > start:
            for first, last, block in self._blocks(scope, start, stop):
                found += _records(first, last, block, range(max(first, start), min(last, stop) + 1))
        return found + [(seq, unseal(data)) for seq, data in plain]

    def fetch(self, scope: Scope, seqs: Collection[int]) -> list[Record]:
        """Those of `seqs` that exist, in order."""
        plain = scope.run_among(
            seqs, f"SELECT seq, data FROM {self.rows} WHERE {MINE} AND seq IN (SELECT n FROM wanted)"
        )
        found = [(seq, unseal(data)) for seq, data in plain]
        if rest := sorted(set(seqs).difference(seq for seq, _ in plain)):
            for first, last, block in self._blocks_at(scope, rest):
                if inside := rest[bisect_left(rest, first) : bisect_right(rest, last)]:
                    found += _records(first, last, block, inside)
        return sorted(found)

    def before(self, scope: Scope, seq: int) -> list[Record]:
        """The nearest record below `seq`, if there is one."""
        for column, table in (("seq", self.rows), ("last_seq", self.blocks)):
            sql = f"SELECT MAX({column}) FROM {table} WHERE {MINE} AND {column} < ?"
            if start := scope.run(sql, seq)[0][0]:
                break
        return self.read(scope, start or 1, seq - 1)[-1:] if seq > 1 else []

    def after(self, scope: Scope, seq: int) -> list[Record]:
        """The nearest record above `seq`, if there is one."""
        for column, table in (("last_seq", self.blocks), ("seq", self.rows)):
            sql = f"SELECT MIN({column}) FROM {table} WHERE {MINE} AND {column} > ?"
            if stop := scope.run(sql, seq)[0][0]:
                return self.read(scope, seq + 1, stop)[:1]
        return []

    def last_packed(self, scope: Scope) -> int:
        return scope.run(f"SELECT MAX(last_seq) FROM {self.blocks} WHERE {MINE}")[0][0] or 0

    def intact(self, scope: Scope) -> Iterator[Record]:
        """Every record that is not damaged, in order. It holds one block at a time."""
        last = 0
        while blocks := self._blocks_at(scope, [last + 1]):
            first, last, block = blocks[0]
            with suppress(StoreError):
                yield from _records(first, last, block, range(first, last + 1))
        for seq, data in scope.run(f"SELECT seq, data FROM {self.rows} WHERE {MINE} ORDER BY seq"):
            with suppress(StoreError):
                yield seq, unseal(data)

    def pack(self, scope: Scope, records: Sequence[Record]) -> None:
        """Put `records`, which follow all that is packed, in blocks in place of their plain rows."""
        scope.run(f"DELETE FROM {self.rows} WHERE {MINE} AND seq <= ?", records[-1][0])
        self._write(scope, records)

    def remove(self, scope: Scope, start: int, stop: int) -> None:
        """Delete the records from `start` to `stop`."""
        scope.run(f"DELETE FROM {self.rows} WHERE {MINE} AND seq BETWEEN ? AND ?", start, stop)
        scope.run(f"DELETE FROM {self.blocks} WHERE {MINE} AND first_seq >= ? AND last_seq <= ?", start, stop)
        for first, last, block in self._blocks(scope, start, stop):
            kept = [seq for seq in range(first, last + 1) if not start <= seq <= stop]
            scope.run(f"DELETE FROM {self.blocks} WHERE {MINE} AND last_seq = ?", last)
            self._write(scope, _records(first, last, block, kept))

    def rewrite(self, scope: Scope, records: Mapping[int, bytes]) -> None:
        """Put `records` in the place of those with their numbers, which exist. An empty one deletes."""
        where = f"WHERE {MINE} AND seq = ?"
        scope.run_many(f"DELETE FROM {self.rows} {where}", [(n,) for n, data in records.items() if not data])
        for seq, data in records.items():
            if data:
                scope.db.run(f"UPDATE {self.rows} SET data = ? {where}", (seal(data), *scope.key, seq))
        for first, last, block in self._blocks_at(scope, records):
            old = _records(first, last, block, range(first, last + 1))
            scope.run(f"DELETE FROM {self.blocks} WHERE {MINE} AND last_seq = ?", last)
            self._write(scope, [(seq, new) for seq, data in old if (new := records.get(seq, data))])

    def _blocks_at(self, scope: Scope, seqs: Collection[int]) -> list[tuple[int, int, bytes]]:
        """The blocks that hold `seqs`. For a number in a gap between blocks, the next one."""
        return scope.run_among(
            seqs,
            f"SELECT first_seq, last_seq, data FROM {self.blocks} WHERE {MINE} AND last_seq IN (SELECT"
            f" (SELECT MIN(last_seq) FROM {self.blocks} WHERE {MINE} AND last_seq >= n) FROM wanted)",
            *scope.key,
        )

    def _blocks(self, scope: Scope, start: int, stop: int) -> list[tuple[int, int, bytes]]:
        return scope.run(
            f"SELECT first_seq, last_seq, data FROM {self.blocks} WHERE {MINE}"
            " AND last_seq BETWEEN ? AND ? AND first_seq <= ? ORDER BY last_seq",
            start,
            stop + BLOCK_RECORDS,
            stop,
        )

    def _write(self, scope: Scope, records: Sequence[Record]) -> None:
        rows = []
        for group in self._groups(records):
            first, last = min(group), max(group)
            rows.append((first, last, pack([group.get(seq, b"") for seq in range(first, last + 1)])))
        scope.run_many(f"INSERT INTO {self.blocks} VALUES (?, ?, ?, ?, ?)", rows)

    def _groups(self, records: Sequence[Record]) -> Iterator[dict[int, bytes]]:
        group: dict[int, bytes] = {}
        size = 0
        for seq, data in records:
            if group and (seq - next(iter(group)) >= BLOCK_RECORDS or size + len(data) > self.block_bytes):
                yield group
                group, size = {}, 0
            group[seq] = data
            size += len(data)
        if group:
            yield group


def _records(first: int, last: int, block: bytes, seqs: Sequence[int]) -> list[Record]:
    found = unpack(block, last - first + 1, [seq - first for seq in seqs])
    return [(seq, data) for seq, data in zip(seqs, found, strict=True) if data]

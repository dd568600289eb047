"""A session's search index.

A recent message carries its postings in its own row, so an append writes nothing more. When messages are
packed, their postings become a *segment*, split by term into pages of a kilobyte or so. Small segments
merge into larger ones: a session has a dozen or so, and a look-up reads one page a term from each.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, groupby
from typing import NamedTuple

from shared_core.stores.sql import pages
from shared_core.stores.sql.blobs import seal, unseal
from shared_core.stores.sql.scope import MINE, Scope
from shared_core.text.index.postings import SEQ_SHIFT

FORMAT = 2
"""The first format of a database whose index this code reads."""
_PAGE_BYTES = 1200
_BUCKET_BITS = 24
_MERGE_RATIO = 4
"""A segment joins all the later ones once they are this many times its size."""
_MERGE_BYTES = 4 << 20
"""No merge is larger, which bounds the pause that one write can meet."""


class _Segment(NamedTuple):
    first: int
    last: int
    size: int
    buckets: int

    def page(self, bucket: int) -> int:
        return self.first << _BUCKET_BITS | bucket


def add(scope: Scope, first: int, last: int, pairs: bytes) -> None:
    """Index messages `first` to `last`, which follow every segment, from their joined `pairs`."""
    if not pairs:
        return
    postings = pages.joined(pages.read_pairs(pairs))
    segments = _segments(scope)
    total, start = _size(postings), len(segments)
    for place in reversed(range(len(segments))):
        size = segments[place].size
        if total + size > _MERGE_BYTES:
            break
        if total >= size * _MERGE_RATIO:
            start = place
        total += size
    if merged := segments[start:]:
        first = merged[0].first
        postings = pages.joined(chain(*(_take(scope, segment) for segment in merged), postings.items()))
    _write(scope, first, last, postings)


def remove(scope: Scope, start: int, stop: int) -> None:
    """Take the postings of messages `start` to `stop` out of the segments."""
    for segment in _segments(scope):
        if start <= segment.first and segment.last <= stop:
            _drop(scope, segment)
        elif start <= segment.last and segment.first <= stop:
            kept = {}
            for term, postings in _take(scope, segment):
                numbers = pages.numbers(postings)
                low, high = (
                    bisect_left(numbers, seq << SEQ_SHIFT) * pages.POSTING for seq in (start, stop + 1)
                )
                if rest := postings[:low] + postings[high:]:
                    kept[term] = rest
            _write(scope, segment.first, segment.last if stop < segment.last else start - 1, kept)


def revise(scope: Scope, pairs: Mapping[int, bytes]) -> None:
    """Give each of these packed or deleted messages the postings in its `pairs`, in place of its own."""
    segments = _segments(scope)
    firsts = [segment.first for segment in segments]
    for place, group in groupby(sorted(pairs), lambda seq: bisect_right(firsts, seq) - 1):
        seqs = list(group)
        first, last, kept = seqs[0], 0, {}
        added = pages.joined(pages.read_pairs(b"".join([pairs[seq] for seq in seqs])))
        if place >= 0:
            first, last = segments[place].first, segments[place].last
            if last < seqs[0] and not added:
                continue
            kept = {term: pages.without(found, pairs) for term, found in _take(scope, segments[place])}
        kept |= {term: pages.in_order(kept.get(term, b"") + found) for term, found in added.items()}
        last = max([last, *(seq for seq in seqs if pairs[seq])])
        _write(scope, first, last, {term: found for term, found in kept.items() if found})


def set_recent(scope: Scope, seq: int, pairs: bytes) -> None:
    """Replace the postings of a message that is not packed."""
    scope.db.run(f"UPDATE messages SET postings = ? WHERE {MINE} AND seq = ?", (seal(pairs), *scope.key, seq))


def clear(scope: Scope) -> None:
    """Delete every segment, unread."""
    for table in ("segments", "postings"):
        scope.run(f"DELETE FROM {table} WHERE {MINE}")


def lookup(scope: Scope, terms: Collection[int]) -> dict[int, "array[int]"]:
    """The postings of each of `terms` that occurs."""
    names = {pages.term_bytes(term): term for term in terms}
    if not names:
        return {}
    wanted: dict[int, list[bytes]] = {}
    for segment in _segments(scope):
        start, buckets = segment.page(0), segment.buckets
        for name, term in names.items():
            wanted.setdefault(start + term % buckets, []).append(name)
    parts: list[tuple[bytes, bytes]] = []
    if wanted:
        sql = f"SELECT page, data FROM postings WHERE {MINE} AND page IN (SELECT n FROM wanted) ORDER BY page"
        for page, data in scope.run_among(wanted, sql):
            parts += pages.find_in_page(data, wanted[page])
    recent = scope.run(f"SELECT postings FROM messages WHERE {MINE} ORDER BY seq")
    pairs = b"".join([unseal(blob) for (blob,) in recent])
    parts += pages.find_in_pairs(pairs, names)
    return {names[name]: pages.numbers(found) for name, found in pages.joined(parts).items()}


def all_pairs(scope: Scope) -> bytes:
    """The session's whole index, as term and posting pairs."""
    packed = scope.run(f"SELECT data FROM postings WHERE {MINE} ORDER BY page")
    recent = scope.run(f"SELECT postings FROM messages WHERE {MINE} ORDER BY seq")
    pairs = [
        term + found[at : at + pages.POSTING]
        for (data,) in packed
        for term, found in pages.read_page(data)
        for at in range(0, len(found), pages.POSTING)
    ]
    return b"".join(pairs + [unseal(blob) for (blob,) in recent])


def _segments(scope: Scope) -> list[_Segment]:
    sql = f"SELECT first_seq, last_seq, size, buckets FROM segments WHERE {MINE} ORDER BY first_seq"
    return [_Segment(*row) for row in scope.run(sql)]


def _size(postings: pages.Postings) -> int:
    return len(postings) * (pages.TERM + 2) + sum(map(len, postings.values()))


def _write(scope: Scope, first: int, last: int, postings: pages.Postings) -> None:
    if not postings:
        return
    size = _size(postings)
    segment = _Segment(first, last, size, size // _PAGE_BYTES + 1)
    buckets: list[pages.Postings] = [{} for _ in range(segment.buckets)]
    for term, found in postings.items():
        buckets[pages.bucket_of(term, len(buckets))][term] = found
    scope.run("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)", *segment)
    scope.run_many(
        "INSERT INTO postings VALUES (?, ?, ?, ?)",
        ((segment.page(n), pages.write_page(bucket)) for n, bucket in enumerate(buckets) if bucket),
    )


def _take(scope: Scope, segment: _Segment) -> Iterator[tuple[bytes, bytes]]:
    """Delete `segment`, and give its postings."""
    sql = f"SELECT data FROM postings WHERE {MINE} AND page >= ? AND page < ?"
    rows = scope.run(sql, segment.page(0), segment.page(segment.buckets))
    _drop(scope, segment)
    return chain.from_iterable(pages.read_page(data) for (data,) in rows)


def _drop(scope: Scope, segment: _Segment) -> None:
    sql = f"DELETE FROM postings WHERE {MINE} AND page >= ? AND page < ?"
    scope.run(sql, segment.page(0), segment.page(segment.buckets))
    scope.run(f"DELETE FROM segments WHERE {MINE} AND first_seq = ?", segment.first)

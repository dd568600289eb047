"""The bytes of the search index. A term is 6 bytes, big-endian, and a posting 8, little-endian."""

import struct
import sys
from array import array
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate

from shared_core.stores.sql.blobs import seal, unseal
from shared_core.text.index.postings import SEQ_SHIFT

Postings = dict[bytes, bytes]
"""For each term, its postings in rising order."""
TERM, POSTING = 6, 8
_PAIR = struct.Struct(f"{TERM}s{POSTING}s")
_HEADER = struct.Struct("<Ic")
_FEW_TERMS = 24
"""For more, one pass over all the pairs is quicker than a search for each term."""


def term_bytes(term: int) -> bytes:
    return term.to_bytes(TERM, "big")


def bucket_of(term: bytes, buckets: int) -> int:
    return int.from_bytes(term, "big") % buckets


def numbers(postings: bytes) -> "array[int]":
    found = array("Q", postings)
    if sys.byteorder == "big":
        found.byteswap()
    return found


def without(postings: bytes, seqs: Container[int]) -> bytes:
    """`postings`, less those of these messages."""
    kept = [posting for posting in numbers(postings) if posting >> SEQ_SHIFT not in seqs]
    return struct.pack(f"<{len(kept)}Q", *kept)


def in_order(postings: bytes) -> bytes:
    found = sorted(numbers(postings))
    return struct.pack(f"<{len(found)}Q", *found)


def write_pairs(postings: Mapping[int, Sequence[int]]) -> bytes:
    """One message's postings, as a run of term and posting pairs. Runs can be joined."""
    return b"".join(
        [
            (term.to_bytes(TERM, "big") + one.to_bytes(POSTING, "little"))
            for term, found in postings.items()
            for one in found
        ]
    )


def read_pairs(pairs: bytes) -> Iterator[tuple[bytes, bytes]]:
    return _PAIR.iter_unpack(pairs)


def find_in_pairs(pairs: bytes, terms: Collection[bytes]) -> list[tuple[bytes, bytes]]:
    """The pairs of `terms`, each term's in order."""
    if len(terms) > _FEW_TERMS:
        return [pair for pair in read_pairs(pairs) if pair[0] in terms]
    found = []
    for term in terms:
        at = pairs.find(term)
        while at >= 0:
            if at % _PAIR.size == 0:
                found.append((term, pairs[at + TERM : at + _PAIR.size]))
            at = pairs.find(term, at + 1)
    return found


def joined(parts: Iterable[tuple[bytes, bytes]]) -> Postings:
    """Each term's parts, end to end."""
    found: dict[bytes, list[bytes]] = {}
    for term, postings in parts:
        if term in found:
            found[term].append(postings)
        else:
            found[term] = [postings]
    return {term: b"".join(postings) for term, postings in found.items()}


def write_page(postings: Postings) -> bytes:
    """A page: the number of terms and the offsets' width, the terms, the offsets, the postings."""
    offsets = [0, *accumulate(map(len, postings.values()))]
    width = "H" if offsets[-1] < 1 << 16 else "I"
    header = _HEADER.pack(len(postings), width.encode())
    table = struct.pack(f"<{len(offsets)}{width}", *offsets)
    return seal(b"".join([header, *postings, table, *postings.values()]))


def read_page(blob: bytes) -> list[tuple[bytes, bytes]]:
    page, count, width, table, body = _layout(blob)
    offsets = struct.unpack_from(f"<{count + 1}{width}", page, table)
    terms, postings = page[_HEADER.size : table], page[body:]
    return [(terms[n * TERM : (n + 1) * TERM], postings[offsets[n] : offsets[n + 1]]) for n in range(count)]


def find_in_page(blob: bytes, terms: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    page, count, width, table, body = _layout(blob)
    for term in terms:
        at = page.find(term, _HEADER.size, table)
        while at >= 0 and (at - _HEADER.size) % TERM:
            at = page.find(term, at + 1, table)
        if at >= 0:
            place = (at - _HEADER.size) // TERM * ((body - table) // (count + 1))
            start, end = struct.unpack_from(f"<2{width}", page, table + place)
            yield term, page[body + start : body + end]


def _layout(blob: bytes) -> tuple[bytes, int, str, int, int]:
    page = unseal(blob)
    count, width = _HEADER.unpack_from(page)
    table = _HEADER.size + count * TERM
    return page, count, width.decode(), table, table + (count + 1) * (2 if width == b"H" else 4)

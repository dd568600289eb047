"""One session's newest vectors, held in memory."""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shared_core.embeddings.space import Floats, Vectors


class Cosines(NamedTuple):
    """How close some passages are to a query. They are in no order."""

    seqs: NDArray[np.int64]
    starts: NDArray[np.int64]
    of_person: NDArray[np.bool_]
    values: Floats


class Matrix:
    """One session's vectors, a row for each passage.

    It is thread-safe, and valid for one epoch of the log.
    """

    def __init__(self, epoch: int, dimension: int) -> None:
        self.epoch = epoch
        self.read = 0
        """The store has been asked for the vectors up to this message."""
        self.turn: object = None
        """The last turn for which messages were embedded."""
        self._lock = threading.Lock()
        self._first = 1
        self._waits = np.zeros(0, np.bool_)
        """For each message from the first, whether it is still to be embedded."""
        fields = [("seq", "i8"), ("start", "i8"), ("of_person", "?"), ("norm", "f4")]
        self._passages = np.zeros(0, fields)
        self._rows = np.zeros((0, dimension), np.int8)
        self._count = 0
        """The rows in use. None of them is ever written again, so they can be read without the lock."""

    @property
    def size(self) -> int:
        """The memory used, in bytes."""
        return self._rows.nbytes + self._passages.nbytes + self._waits.nbytes

    def cover(self, seqs: range) -> None:
        """Start tracking the messages `seqs`. The vectors of older messages may be dropped."""
        with self._lock:
            if seqs.stop <= self._first + len(self._waits):
                return
            first = max(self._first, seqs.start)
            kept, waits = self._waits[first - self._first :], np.ones(_roomy(seqs.stop - first), np.bool_)
            waits[: len(kept)] = kept
            self._first, self._waits = first, waits

    def put(self, vectors: Vectors) -> None:
        """Add `vectors`, ignoring those of messages that already have theirs."""
        norms = np.sqrt(np.einsum("ij,ij->i", vectors.rows, vectors.rows, dtype=np.float32))
        with self._lock:
            new = self._settle(vectors.seqs) & (norms > 0)
            count = int(new.sum())
            if self._count + count > len(self._rows):
                self._grow(count)
            part = slice(self._count, self._count + count)
            added = self._passages[part]
            added["seq"], added["start"] = vectors.seqs[new], vectors.starts[new]
            added["of_person"], added["norm"] = vectors.of_person[new], norms[new]
            self._rows[part], self._count = vectors.rows[new], part.stop

    def pass_over(self, seqs: list[int]) -> None:
        """Note that these messages are to have no vector."""
        with self._lock:
            self._settle(np.array(seqs, np.int64))

    def waiting(self, seqs: range, limit: int) -> list[int]:
        """The newest of `seqs` that still need their vectors, newest first."""
        with self._lock:
            start, stop = max(0, seqs.start - self._first), max(0, seqs.stop - self._first)
            found = np.flatnonzero(self._waits[start:stop])[::-1][:limit] + start + self._first
        return [int(seq) for seq in found]

    def cosines(self, query: Floats, seqs: range) -> Cosines:
        """The cosine of each passage of `seqs` with the unit vector `query`."""
        with self._lock:
            passages, rows = self._passages[: self._count], self._rows[: self._count]
        # Unlike `@`, einsum makes no float copy of the whole matrix and starts no threads.
        values = np.einsum("ij,j->i", rows, query, dtype=np.float32) / passages["norm"]
        inside = (passages["seq"] >= seqs.start) & (passages["seq"] < seqs.stop)
        found = passages[inside]
        return Cosines(found["seq"], found["start"], found["of_person"], values[inside])

    def _settle(self, seqs: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Mark `seqs` as no longer needing vectors, and return a mask of those that did."""
        at = seqs - self._first
        waited = (at >= 0) & (at < len(self._waits))
        waited[waited] = self._waits[at[waited]]
        self._waits[at[waited]] = False
        return waited

    def _grow(self, more: int) -> None:
        kept = np.flatnonzero(self._passages["seq"][: self._count] >= self._first)
        size = _roomy(len(kept) + more)
        passages, rows = np.zeros(size, self._passages.dtype), np.zeros((size, self._rows.shape[1]), np.int8)
        passages[: len(kept)], rows[: len(kept)] = self._passages[kept], self._rows[kept]
        self._passages, self._rows, self._count = passages, rows, len(kept)


def _roomy(count: int) -> int:
    return count * 9 // 8 + 16

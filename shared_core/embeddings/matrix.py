"""One session's newest vectors, held in memory."""

import threading

import numpy as np
from numpy.typing import NDArray

from shared_core.embeddings.space import Floats


class Matrix:
    """Row `n` belongs to message `first + n`. It is valid for one epoch, and thread-safe."""

    def __init__(self, epoch: int, dimension: int) -> None:
        self.epoch = epoch
        self.read = 0
        """The store has been asked for the vectors up to this message."""
        self.turn: object = None
        """The last turn for which messages were embedded."""
        self._lock = threading.Lock()
        self._first = 1
        self._rows = np.zeros((0, dimension), np.int8)
        self._norms = np.zeros(0, np.float32)
        """-1 while a message waits for its vector, and 0 if it is to have none."""

    @property
    def size(self) -> int:
        """In bytes."""
        return self._rows.nbytes + self._norms.nbytes

    def cover(self, seqs: range) -> None:
        """Make room for `seqs`. What is older may be dropped."""
        with self._lock:
            if seqs.stop <= self._first + len(self._rows):
                return
            first = max(self._first, seqs.start)
            size = (seqs.stop - first) * 9 // 8 + 16
            rows, norms = np.zeros((size, self._rows.shape[1]), np.int8), np.full(size, -1, np.float32)
            kept = slice(first - self._first, None)
            count = len(self._rows[kept])
            rows[:count], norms[:count] = self._rows[kept], self._norms[kept]
            self._first, self._rows, self._norms = first, rows, norms

    def put(self, seqs: NDArray[np.int64], rows: NDArray[np.int8]) -> None:
        norms = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float32))
        with self._lock:
            at = seqs - self._first
            inside = (at >= 0) & (at < len(self._rows))
            self._rows[at[inside]], self._norms[at[inside]] = rows[inside], norms[inside]

    def pass_over(self, seqs: list[int]) -> None:
        self.put(np.array(seqs, np.int64), np.zeros((len(seqs), self._rows.shape[1]), np.int8))

    def waiting(self, seqs: range, limit: int) -> list[int]:
        """The newest of `seqs` that still need a vector, newest first."""
        with self._lock:
            part = self._part(seqs)
            found = np.flatnonzero(self._norms[part] < 0)[::-1][:limit] + part.start + self._first
        return [int(seq) for seq in found]

    def cosines(self, query: Floats, seqs: range) -> tuple[NDArray[np.int64], Floats]:
        """Those of `seqs` that have a vector, and the cosine of each with the unit vector `query`."""
        with self._lock:
            part = self._part(seqs)
            first, rows, norms = self._first + part.start, self._rows[part], self._norms[part].copy()
        # Unlike `@`, einsum makes no float copy of the whole matrix and starts no threads.
        products = np.einsum("ij,j->i", rows, query, dtype=np.float32)
        present = np.flatnonzero(norms > 0)
        return present + first, products[present] / norms[present]

    def _part(self, seqs: range) -> slice:
        return slice(max(0, seqs.start - self._first), max(0, seqs.stop - self._first))

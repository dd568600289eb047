"""Keeps one model's vectors up to date, and compares a query with them."""

import threading
from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from shared_core.embeddings.embedder import Embedder
from shared_core.embeddings.matrix import Matrix
from shared_core.embeddings.space import Floats, Space
from shared_core.messages import SYSTEM_ROLES, Message, aware
from shared_core.records import SessionKey
from shared_core.runtime.cache import BoundedCache
from shared_core.stores.base import Store
from shared_core.text.index.words import searchable_text

REACH = 50_000
"""The newest messages that a query is compared with."""
MOST_NEW = 1024
"""Messages embedded for one query. The rest wait for the next ones."""
BATCH = 64
LONGEST_TEXT = 2000  # characters
_HELD_BYTES = 128 << 20
_HELD_QUERIES = 64

Cosines = dict[SessionKey, tuple[NDArray[np.int64], Floats]]


class Library:
    """Shared by every window that has the same embedder. No lock is held while the model works."""

    def __init__(self, embedder: Embedder) -> None:
        self.space = Space(embedder)
        self._lock = threading.Lock()
        self._matrices: BoundedCache[tuple[int, SessionKey], Matrix] = BoundedCache(weight=_HELD_BYTES)
        self._queries: BoundedCache[str, Floats] = BoundedCache(_HELD_QUERIES)

    def cosines(
        self, embedder: Embedder, store: Store, lasts: Mapping[SessionKey, int], query: str, turn: object
    ) -> Cosines:
        """How close `query` is to each session's messages, up to the one given.

        Calls with an equal `turn` embed no more messages, and so give the same answer.
        """
        vector = self._query(embedder, query)
        heads = {key: store.head(key) for key in lasts}
        times = {key: aware(head.time).timestamp() if head.time else 0.0 for key, head in heads.items()}
        reach, allowance, found = REACH, MOST_NEW, {}
        for key in sorted(lasts, key=times.__getitem__, reverse=True):
            last = min(lasts[key], heads[key].seq)
            if not (seqs := range(max(1, last - reach + 1), last + 1)):
                continue
            reach -= len(seqs)
            matrix = self._matrix(store, key, heads[key].epoch, seqs)
            if matrix.turn != turn:
                waiting = matrix.waiting(seqs, allowance)
                allowance -= len(waiting)
                for start in range(0, len(waiting), BATCH):
                    self._embed(embedder, store, key, matrix, waiting[start : start + BATCH])
                matrix.turn = turn
            found[key] = matrix.cosines(vector, seqs)
        return found

    def _query(self, embedder: Embedder, query: str) -> Floats:
        half = LONGEST_TEXT // 2
        text = _encodable(query if len(query) <= LONGEST_TEXT else f"{query[:half]}\n{query[-half:]}")
        if (vector := self._queries.get(text)) is None:
            vector = self.space.query(embedder, text)
            self._queries.put(text, vector)
        return vector

    def _matrix(self, store: Store, key: SessionKey, epoch: int, seqs: range) -> Matrix:
        name = (id(store), key)
        with self._lock:
            matrix = self._matrices.get(name)
            if matrix is None or matrix.epoch != epoch:
                matrix = Matrix(epoch, self.space.dimension)
            matrix.cover(seqs)
            self._matrices.put(name, matrix, matrix.size)
        if matrix.read < seqs[-1]:
            matrix.put(*self.space.own(store.vectors(key, self.space.name, max(matrix.read, seqs[0] - 1))))
            matrix.read = seqs[-1]
        return matrix

    def _embed(
        self, embedder: Embedder, store: Store, key: SessionKey, matrix: Matrix, seqs: list[int]
    ) -> None:
        texts = {entry.seq: text for entry in store.fetch(key, seqs) if (text := _text(entry.message))}
        if texts:
            vectors = dict(zip(texts, self.space.documents(embedder, list(texts.values())), strict=True))
            store.put_vectors(key, self.space.name, vectors, epoch=matrix.epoch)
            matrix.put(*self.space.own(vectors))
        matrix.pass_over([seq for seq in seqs if seq not in texts])


libraries: WeakKeyDictionary[Embedder, Library] = WeakKeyDictionary()
"""A library is handed its embedder at each call: keeping it would keep both alive for ever."""


def _text(message: Message) -> str:
    text = "" if message.role in SYSTEM_ROLES else searchable_text(message).strip()
    return _encodable((f"{message.name}: {text}" if message.name and text else text)[:LONGEST_TEXT])


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()

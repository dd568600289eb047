"""Keeps one model's vectors up to date, and compares a query with them."""

from collections.abc import Mapping
from itertools import islice
from weakref import WeakKeyDictionary

from shared_core.embeddings.embedder import Embedder
from shared_core.embeddings.matrix import Cosines, Matrix
from shared_core.embeddings.space import BATCH, Floats, Passages, Space
from shared_core.messages import SYSTEM_ROLES, Message, aware
from shared_core.records import Head, SessionKey
from shared_core.runtime.cache import BoundedCache
from shared_core.runtime.replay import once
from shared_core.stores.base import Store, identity_of
from shared_core.text.index.passages import end_of, source_of, spans
from shared_core.text.index.postings import MOST_LISTED
from shared_core.text.index.words import searchable_text

REACH = 50_000
"""How many of the newest messages a query is compared with."""
MOST_NEW = 1024
"""The most messages embedded during one query. The rest wait for later queries."""
LONGEST_TEXT = 2000  # characters
_HELD_BYTES = 128 << 20
_HELD_QUERIES = 64

_matrices: BoundedCache[object, Matrix] = BoundedCache(weight=_HELD_BYTES, reset_at_fork=True)
"""Each session's vectors. The cache outlives windows, so a window made per request reads only new ones."""


class Library:
    """Embeds stored messages on demand, and compares queries with them.

    All windows with the same embedder share one. No lock is held while the model works.
    """

    def __init__(self, embedder: Embedder) -> None:
        self.space = Space(embedder)
        self._queries: BoundedCache[str, Floats] = BoundedCache(_HELD_QUERIES)

    def cosines(
        self,
        embedder: Embedder,
        store: Store,
        lasts: Mapping[SessionKey, int],
        query: str,
        turn: object,
        known: Mapping[str, Head] | None = None,
    ) -> dict[SessionKey, Cosines]:
        """The similarity of `query` to each session's passages, up to the `seq` that `lasts` gives for it.

        Missing vectors are made first, but only once for each value of `turn`, so a repeated call gives the
        same answer. `known` maps session ids to heads that need not be read again.
        """
        vector = self._query(embedder, query)
        heads = {key: (known or {}).get(key.session_id) or store.head(key) for key in lasts}
        times = {key: aware(head.time).timestamp() if head.time else 0.0 for key, head in heads.items()}
        reach, found = REACH, {}
        embedded: list[int] = once("embedded", list)  # An async call runs again after each batch.
        for key in sorted(lasts, key=times.__getitem__, reverse=True):
            last = min(lasts[key], heads[key].seq)
            if not (seqs := range(max(1, last - reach + 1), last + 1)):
                continue
            reach -= len(seqs)
            matrix = self._matrix(store, key, heads[key].epoch, seqs)
            if matrix.turn != turn:
                waiting = matrix.waiting(seqs, MOST_NEW - len(embedded))
                earlier = store.vectors(key, self.space.earlier_name, waiting[-1] - 1) if waiting else {}
                for start in range(0, len(waiting), BATCH):
                    self._embed(embedder, store, key, matrix, waiting[start : start + BATCH], earlier)
                    embedded += waiting[start : start + BATCH]
                matrix.turn = turn
                _matrices.put(self._name(store, key), matrix, matrix.size)  # It has grown.
            found[key] = matrix.cosines(vector, seqs)
        return found

    def _query(self, embedder: Embedder, query: str) -> Floats:
        half = LONGEST_TEXT // 2
        text = _encodable(query if len(query) <= LONGEST_TEXT else f"{query[:half]}\n{query[-half:]}")
        if (vector := self._queries.get(text)) is None:
            vector = self.space.query(embedder, text)
            self._queries.put(text, vector)
        return vector

    def _name(self, store: Store, key: SessionKey) -> object:
        return identity_of(store), key, self.space.identity

    def _matrix(self, store: Store, key: SessionKey, epoch: int, seqs: range) -> Matrix:
        name = self._name(store, key)
        matrix = _matrices.use(name, lambda: Matrix(epoch, self.space.dimension))
        if matrix.epoch != epoch:
            matrix = Matrix(epoch, self.space.dimension)
        matrix.cover(seqs)
        _matrices.put(name, matrix, matrix.size)
        if matrix.read < seqs[-1]:
            matrix.put(self.space.own(store.vectors(key, self.space.name, max(matrix.read, seqs[0] - 1))))
            matrix.read = seqs[-1]
        return matrix

    def _embed(
        self,
        embedder: Embedder,
        store: Store,
        key: SessionKey,
        matrix: Matrix,
        seqs: list[int],
        earlier: Mapping[int, bytes],
    ) -> None:
        read = {entry.seq: _passages(entry.message) for entry in store.fetch(key, seqs)}
        if messages := {seq: passages for seq, passages in read.items() if passages.texts}:
            vectors = self.space.converted(messages, earlier)
            if new := {seq: passages for seq, passages in messages.items() if seq not in vectors}:
                vectors |= self.space.documents(embedder, new)
            store.put_vectors(key, self.space.name, vectors, epoch=matrix.epoch)
            matrix.put(self.space.own(vectors))
        matrix.pass_over([seq for seq in seqs if seq not in messages])


libraries: WeakKeyDictionary[Embedder, Library] = WeakKeyDictionary()
"""Each embedder's library. A library keeps no reference to its embedder, or neither would be freed."""


def _passages(message: Message) -> Passages:
    """The passages of `message` to embed: only those that the index lists, as recall fetches no others."""
    text = "" if message.role in SYSTEM_ROLES else searchable_text(message)
    of_person, speaker = source_of(message) == "person", f"{message.name}: " if message.name else ""
    texts = {
        start: _encodable((speaker + passage)[:LONGEST_TEXT])
        for start, end in islice(spans(text, message), MOST_LISTED if of_person else 1)
        if (passage := text[start:end].strip())
    }
    return Passages(texts, of_person, end_of(text, 0, message) == len(text))


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()

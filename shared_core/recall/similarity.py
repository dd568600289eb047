"""How well each passage's meaning matches a query."""

from weakref import WeakKeyDictionary

import numpy as np

from shared_core.embeddings.embedder import Embedder
from shared_core.embeddings.library import Library, libraries
from shared_core.embeddings.matrix import Cosines
from shared_core.embeddings.space import EmbeddingError
from shared_core.errors import StoreError, warn
from shared_core.recall.index import PLACE_SHIFT, Index
from shared_core.recall.matches import Scores
from shared_core.records import Head, SessionKey
from shared_core.stores.base import Store

RELATED = 0.15
"""A match is at least this far along the way from an unrelated text's cosine to 1."""
_FEW = 8  # passages, whose median says nothing
_LONGEST_REST = 15  # queries

_failures: WeakKeyDictionary[Embedder, tuple[int, int]] = WeakKeyDictionary()
"""For each failing embedder: its failures in a row, and how many queries will skip it before a retry."""


class Meaning:
    """Scores passages by embedding similarity. If the model fails, it warns and skips it for some queries."""

    def __init__(self, store: Store, key: SessionKey, embedder: Embedder) -> None:
        self._store, self._key, self._embedder = store, key, embedder

    def scores(self, index: Index, query: str, before: int | None) -> Scores | None:
        """Scores from 0 to 1, by passage key, for the passages that are closer to `query` than is typical.

        None if the model fails or there are no vectors.
        """
        spans = {SessionKey(self._key.user_id, name): span for name, span in index.spans().items() if span}
        turn = object() if before is None else hash((self._key, before, query))
        lasts = {key: len(span) for key, span in spans.items()}
        found, unrelated = self._cosines(lasts, query, turn, index.others.held)
        if not any(len(part.seqs) for part in found.values()):
            return None
        keys = np.concatenate(
            [(part.seqs + spans[key].start - 1) << PLACE_SHIFT | part.starts for key, part in found.items()]
        )
        cosines = np.concatenate([part.values for part in found.values()])
        of_people = cosines[np.concatenate([part.of_person for part in found.values()])]
        among = of_people if len(of_people) >= _FEW else cosines
        top, usual = float(cosines.max()), float(np.median(among))
        unrelated = min(unrelated, usual)
        if len(cosines) < _FEW or top - usual < 1e-3:
            usual = unrelated
        least = max(usual, unrelated + RELATED * (1 - unrelated))
        close = np.flatnonzero(cosines > least + 1e-4)
        close = close[np.argsort(keys[close])]
        return Scores(keys[close], (cosines[close].astype(np.float64) - usual) / (top - usual))

    def _cosines(
        self, lasts: dict[SessionKey, int], query: str, turn: object, heads: dict[str, Head]
    ) -> tuple[dict[SessionKey, Cosines], float]:
        embedder = self._embedder
        failures, rest = _failures.get(embedder, (0, 0))
        if rest:
            _failures[embedder] = failures, rest - 1
        if rest or not lasts:
            return {}, 0.0
        try:
            library = libraries.get(embedder)
            if library is None or (failures and not library.space.fits(embedder)):
                library = libraries[embedder] = Library(embedder)
            found = library.cosines(embedder, self._store, lasts, query, turn, heads)
        except (EmbeddingError, StoreError) as error:
            _failures[embedder] = failures + 1, min(2**failures - 1, _LONGEST_REST)
            cause = "Vectors could not be stored" if isinstance(error, StoreError) else "Embedding failed"
            warn(f"{cause}: {str(error).rstrip('.')}. Matching by words alone; it will be tried again.")
            return {}, 0.0
        _failures.pop(embedder, None)
        return found, library.space.unrelated

"""Computes a vector for each topic from the message embeddings that recall has stored."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from shared_core.embeddings import Embedder
from shared_core.embeddings.library import LONGEST_TEXT, MOST_NEW, REACH, Library, libraries
from shared_core.embeddings.space import PROBES, EmbeddingError, Floats
from shared_core.engine.log import Log
from shared_core.errors import warn

Found = tuple[tuple[float, ...] | None, float | None]


def topic_vectors(log: Log, embedder: Embedder, spans: Sequence[range], query: str | None) -> list[Found]:
    """For each span of messages, its vector and that vector's cosine with `query`."""
    last = max(span[-1] for span in spans)
    try:
        library = libraries.get(embedder) or libraries.setdefault(embedder, Library(embedder))
        # Any comparison embeds a batch of the messages that have no vector yet.
        for _ in range(0, min(last, REACH), MOST_NEW):
            library.cosines(embedder, log.store, {log.key: last}, PROBES[0], object())
        text = (query or "")[:LONGEST_TEXT].encode(errors="replace").decode()
        asked = library.space.query(embedder, text) if text else None
    except EmbeddingError as error:
        warn(f"Embedding failed: {error}. The topics have no vectors, and match by words alone.")
        return [(None, None)] * len(spans)
    seqs, _, _, rows = library.space.own(log.store.vectors(log.key, library.space.name))
    parts = (slice(*seqs.searchsorted([span.start, span.stop])) for span in spans)
    return [_found(seqs[part], rows[part].astype(np.float32), asked) for part in parts]


def _found(seqs: NDArray[np.int64], rows: Floats, asked: Floats | None) -> Found:
    # A stored vector is scaled to its largest byte, and a message of many passages must weigh as any other.
    messages = np.add.reduceat(_units(rows), np.unique(seqs, return_index=True)[1])
    total = _units(messages).sum(axis=0)
    if not (length := np.linalg.norm(total)):
        return None, None
    unit = total / length
    return tuple(unit.tolist()), None if asked is None else float(unit @ asked)


def _units(rows: Floats) -> Floats:
    units: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)
    return units

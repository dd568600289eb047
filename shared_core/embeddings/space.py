"""Validates a model's vectors, packs them for storage, and marks them with a fingerprint of the model."""

from collections.abc import Callable, Mapping
from hashlib import shake_128
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shared_core.embeddings.embedder import Embedder
from shared_core.errors import CtxwinError
from shared_core.runtime.cache import BoundedCache

Floats = NDArray[np.float32]

BATCH = 64  # texts, for one call
PROBES = (
    "My sister adopted a dog last spring.",
    "The build fails when the cache folder is missing.",
    "Which train goes to the airport?",
    "Interest rates rose by half a point.",
)
"""Fixed texts whose vectors identify a model. Changing them makes every stored vector look like another's."""
_MARK = 16  # bytes
_MARK_SCALE = 32
_NOISE = 0.2
"""How far the probes' vectors may move, as between two processors, and still be the same model's."""

_seen: BoundedCache[tuple[str, bytes], None] = BoundedCache(64, reset_at_fork=True)
"""The name and the first mark of each model that this process has used."""


class EmbeddingError(CtxwinError):
    """The embedding model gave no usable vectors. The error never quotes a message."""


class Passages(NamedTuple):
    """What is embedded of one message."""

    texts: dict[int, str]
    """Each passage's text, by its offset in the message."""
    of_person: bool
    whole: bool
    """Whether the message is one passage."""


class Vectors(NamedTuple):
    """Passages' vectors as parallel arrays. The rows of one message are adjacent."""

    seqs: NDArray[np.int64]
    starts: NDArray[np.int64]
    of_person: NDArray[np.bool_]
    rows: NDArray[np.int8]


class Space:
    """One embedding model's vector space, identified by the vectors that it gives for `PROBES`.

    A message's stored value is a record for each passage: a mark, where the passage starts, whether a person
    wrote it, and one signed byte a dimension. The mark is a small projection of the probes' vectors: unlike
    a hash, it can be compared with a tolerance.
    """

    def __init__(self, embedder: Embedder) -> None:
        probes = _unit(_answer(embedder.documents, list(PROBES)), len(PROBES), None)
        self.dimension: int = probes.shape[1]
        self.earlier_name = f"{embedder.name[:200]}/{self.dimension}"
        """The name under which an earlier release stored one vector for each whole message."""
        self.name = f"{self.earlier_name}/passages"
        self._record = np.dtype(
            [("mark", "i1", (_MARK,)), ("start", "<u4"), ("of_person", "?"), ("row", "i1", (self.dimension,))]
        )
        bits = np.frombuffer(shake_128(b"ctxwin").digest(_MARK * probes.size), np.uint8) & 1
        projected = (bits.reshape(_MARK, -1) * 2.0 - 1) @ probes.ravel() / len(PROBES) ** 0.5
        self._mark = np.clip(np.rint(projected * _MARK_SCALE), -127, 127).astype(np.int8)
        usual = float((probes @ probes.T)[np.triu_indices(len(PROBES), 1)].mean())
        self.unrelated = usual if usual < 0.9 else 0.0
        """The cosine of unrelated texts: near 0 for some models, and 0.7 for others."""
        same = (
            (name, mark)
            for name, mark in _seen.newest_first()
            if name == self.name and self._is_own(np.frombuffer(mark, np.int8)[None])[0]
        )
        self.identity = next(same, (self.name, self._mark.tobytes()))
        """A key that is equal for all `Space` objects of the same model."""
        _seen.put(self.identity, None)

    def fits(self, embedder: Embedder) -> bool:
        """Whether `embedder` is still the same model. An outage may have been a change of model."""
        other = Space(embedder)
        return other.dimension == self.dimension and bool(self._is_own(other._mark[None])[0])

    def query(self, embedder: Embedder, text: str) -> Floats:
        """Embed `text` as a query, and return its unit vector."""
        vector: Floats = _unit([_answer(embedder.query, text)], 1, self.dimension)[0]
        return vector

    def documents(self, embedder: Embedder, messages: Mapping[int, Passages]) -> dict[int, bytes]:
        """Embed the passages of `messages`, and return the bytes to store for each `seq`."""
        texts = [text for passages in messages.values() for text in passages.texts.values()]
        batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
        vectors = np.concatenate(
            [_unit(_answer(embedder.documents, batch), len(batch), self.dimension) for batch in batches]
        )
        peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
        rows = iter(np.rint(vectors / peaks * 127).astype(np.int8))
        return {
            seq: np.array([(self._mark, at, of_person, next(rows)) for at in starts], self._record).tobytes()
            for seq, (starts, of_person, _) in messages.items()
        }

    def converted(self, messages: Mapping[int, Passages], earlier: Mapping[int, bytes]) -> dict[int, bytes]:
        """Repack the vectors that an `earlier` release stored, for the messages that are one passage."""
        values = {}
        for seq, (_, of_person, whole) in messages.items():
            data = np.frombuffer(earlier.get(seq, b""), np.int8)
            if whole and len(data) == _MARK + self.dimension and self._is_own(data[None, :_MARK])[0]:
                values[seq] = np.array([(data[:_MARK], 0, of_person, data[_MARK:])], self._record).tobytes()
        return values

    def own(self, stored: Mapping[int, bytes]) -> Vectors:
        """Unpack the `stored` vectors that this model made, and skip those of any other."""
        width = self._record.itemsize
        whole = {seq: data for seq, data in stored.items() if len(data) % width == 0}
        records = np.frombuffer(b"".join(whole.values()), self._record)
        counts = np.array([len(data) // width for data in whole.values()], np.int64)
        same = self._is_own(records["mark"])
        seqs, own = np.repeat(np.array(list(whole), np.int64), counts)[same], records[same]
        return Vectors(seqs, own["start"].astype(np.int64), own["of_person"], own["row"])

    def _is_own(self, marks: NDArray[np.int8]) -> Any:
        apart = marks.astype(np.float32) - self._mark
        return np.sqrt((apart**2).mean(axis=1)) <= _NOISE * _MARK_SCALE


def _answer(method: Callable[[Any], Any], given: object) -> Any:
    try:
        return method(given)
    except CtxwinError as error:
        raise EmbeddingError(str(error).rstrip(".")) from error
    except Exception as error:  # A provider's message may quote the text that it refused.
        raise EmbeddingError(f"it raised {type(error).__name__}") from error


def _unit(answer: Any, count: int, dimension: int | None) -> Floats:
    try:
        vectors = np.array([np.asarray(vector, np.float64) for vector in answer])
    except Exception as error:
        raise EmbeddingError("it did not return vectors of numbers, all of one length") from error
    shape = vectors.shape
    if len(shape) != 2 or shape[0] != count or not shape[1] or dimension not in (None, shape[1]):
        raise EmbeddingError(f"it returned the shape {shape}, not ({count}, {dimension or 'n'})")
    if not np.isfinite(vectors).all():
        raise EmbeddingError("it returned NaN or infinity")
    vectors /= np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-300)
    unit: Floats = (vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)).astype(
        np.float32
    )
    return unit

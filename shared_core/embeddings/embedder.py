"""Adapts the `embeddings=` option, a function or a framework's model, to the `Embedder` protocol."""

from collections.abc import Callable
from contextlib import suppress
from numbers import Real
from typing import Any, Protocol, runtime_checkable

from shared_core.errors import InvalidOptionError
from shared_core.runtime.threads import ask

TIMEOUT = 60.0  # seconds, for one call
_METHODS = (("embed_documents", "embed_query"), ("get_text_embedding_batch", "get_query_embedding"))
"""The method names for embedding documents and a query: LangChain's, then LlamaIndex's."""


@runtime_checkable
class Embedder(Protocol):
    """Turns text into vectors. What it returns is checked before use."""

    name: str

    def documents(self, texts: list[str]) -> Any:
        """One vector for each text."""

    def query(self, text: str) -> Any:
        """The vector to search with."""


def embedder_for(option: object) -> Embedder | None:
    """The embedder for a function or a framework's embedding model. The model is not called."""
    if option is None:
        return None
    if isinstance(option, _Methods | _Function):
        return option
    if not isinstance(option, type):
        for documents, query in _METHODS:
            if hasattr(option, documents) and hasattr(option, query):
                return _Methods(_name(option), getattr(option, documents), getattr(option, query))
        if callable(option):
            return _Function(option)
    given = f"the class {option.__name__}" if isinstance(option, type) else type(option).__name__
    raise InvalidOptionError(
        "embeddings must be a function from texts to vectors, a LangChain Embeddings or a LlamaIndex"
        f" embedding model, not {given}. For a model's name or folder, give LocalEmbeddings(name)."
    )


class _Methods:
    def __init__(self, name: str, documents: Callable[..., Any], query: Callable[..., Any]) -> None:
        self.name, self._documents, self._query = name, documents, query

    def documents(self, texts: list[str]) -> Any:
        return _embedded(self._documents, texts)

    def query(self, text: str) -> Any:
        return _embedded(self._query, text)


class _Function:
    """Wraps a function that takes either a list of texts or one text. The first call finds out which."""

    name = "function"  # Fixed, so that renaming a function keeps its vectors. `Space` tells models apart.

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._takes_list: bool | None = None

    def documents(self, texts: list[str]) -> Any:
        if self._takes_list is None:
            return self._first(texts)
        if self._takes_list:
            return _embedded(self._function, texts)
        return [_embedded(self._function, text) for text in texts]

    def query(self, text: str) -> Any:
        (vector,) = self.documents([text])
        return vector

    def _first(self, texts: list[str]) -> Any:
        try:
            vectors = list(_embedded(self._function, texts))
        except TimeoutError:
            raise
        except Exception:
            if not self._takes_one(texts[0]):
                raise
        else:
            if not _is_flat(vectors):
                self._takes_list = True
                return vectors
            if not self._takes_one(texts[0]):
                return vectors
        self._takes_list = False
        return self.documents(texts)

    def _takes_one(self, text: str) -> bool:
        with suppress(Exception):
            return _is_flat(_embedded(self._function, text))
        return False


def _embedded(function: Callable[..., Any], given: str | list[str]) -> Any:
    texts = given if isinstance(given, str) else tuple(given)
    return ask(("vectors", texts), function, given, timeout=TIMEOUT)


def _is_flat(values: Any) -> bool:
    return len(values) > 0 and isinstance(values[0], Real)


def _name(model: object) -> str:
    names = (getattr(model, field, None) for field in ("model_name", "model", "model_id"))
    return next((name for name in names if name and isinstance(name, str)), type(model).__name__)

"""A sentence encoder that runs in this process."""

import os
import threading
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from shared_core.embeddings.encoder import Encoder, downloaded
from shared_core.errors import InvalidOptionError

_loading = threading.Lock()


class LocalEmbeddings:
    """An ONNX sentence encoder for `embeddings=`. It needs the `semantic` extra, and loads on first use.

    Args:
        name_or_folder: A Hugging Face model, or a folder with `tokenizer.json` and an `.onnx` file.
        query_prefix: Put before each query, for a model that was trained so: E5 wants `"query: "`.
        document_prefix: Put before each passage: E5 wants `"passage: "`.
    """

    def __init__(
        self,
        name_or_folder: str | os.PathLike[str] = "Xenova/all-MiniLM-L6-v2",
        *,
        query_prefix: str = "",
        document_prefix: str = "",
    ) -> None:
        if not isinstance(name_or_folder, str | os.PathLike) or not name_or_folder:
            raise InvalidOptionError(f"LocalEmbeddings takes a name or a folder, not {name_or_folder!r}.")
        if not (isinstance(query_prefix, str) and isinstance(document_prefix, str)):
            raise InvalidOptionError("query_prefix and document_prefix must be strings.")
        _require("onnxruntime", "tokenizers")
        given = os.fspath(name_or_folder)
        folder = Path(given).expanduser()
        self._source: Path | str = given
        if folder.is_dir():
            self._source = folder.resolve()
        elif given is not name_or_folder or folder.is_absolute() or given[0] == "." or given.count("/") > 1:
            raise InvalidOptionError(f"{given!r} is not a folder. Give a model's folder, or its hub name.")
        else:
            _require("huggingface_hub")
        self.model_name = self._source.name if isinstance(self._source, Path) else given
        self._query_prefix, self._document_prefix = query_prefix, document_prefix
        self._encoder: Encoder | None = None

    def embed_documents(self, texts: Sequence[str]) -> list[list[float]]:
        """Embed `texts`, each after `document_prefix`, and return a unit vector for each."""
        if isinstance(texts, str):
            raise InvalidOptionError("embed_documents takes a list of texts. For one, use embed_query.")
        return self._loaded().encode([self._document_prefix + text for text in texts])

    def embed_query(self, text: str) -> list[float]:
        """Embed a search query, after `query_prefix`, and return its unit vector."""
        return self._loaded().encode([self._query_prefix + text])[0]

    def _loaded(self) -> Encoder:
        if self._encoder is not None:
            return self._encoder
        with _loading:
            if self._encoder is None:
                source = self._source
                self._encoder = Encoder(source if isinstance(source, Path) else downloaded(source))
            return self._encoder

    def __repr__(self) -> str:
        return f"LocalEmbeddings({str(self._source)!r})"


def _require(*packages: str) -> None:
    if missing := [package for package in packages if find_spec(package) is None]:
        raise ImportError(
            f"LocalEmbeddings needs {', '.join(missing)}, of the extra ctxwin[semantic]. "
            f"Run: pip install {' '.join(missing)}"
        )

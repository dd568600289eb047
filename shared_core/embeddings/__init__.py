"""Embedding models, and the vectors that let recall match by meaning.

`embedder` adapts the `embeddings=` option; `local` and `encoder` run an ONNX model. `library` embeds new
messages and compares a query with them, using `space` for the stored form and `matrix` as a memory cache.
"""

from shared_core.embeddings.embedder import Embedder, embedder_for
from shared_core.embeddings.local import LocalEmbeddings

__all__ = ["Embedder", "LocalEmbeddings", "embedder_for"]

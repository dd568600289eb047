"""Embedding models, and the vectors that let recall match by meaning."""

from shared_core.embeddings.embedder import Embedder, embedder_for
from shared_core.embeddings.local import LocalEmbeddings

__all__ = ["Embedder", "LocalEmbeddings", "embedder_for"]

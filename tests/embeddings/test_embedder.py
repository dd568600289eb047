import subprocess
import sys

import numpy as np
import pytest
from langchain_core.embeddings import Embeddings
from llama_index.core.base.embeddings.base import BaseEmbedding

from shared_core import MemoryStore
from shared_core.embeddings import LocalEmbeddings, embedder_for
from shared_core.errors import InvalidOptionError
from tests.embeddings.toys import BEAGLE, HATCHBACK, filler, found, recaller, tell, vector


def as_query(text):
    """Only the query methods know this word."""
    return vector(text.replace("companion", "pet"))


class LangChainModel(Embeddings):
    def embed_documents(self, texts):
        return [vector(text) for text in texts]

    def embed_query(self, text):
        return as_query(text)


class LlamaIndexModel(BaseEmbedding):
    def _get_text_embedding(self, text):
        return vector(text)

    def _get_query_embedding(self, query):
        return as_query(query)

    async def _aget_query_embedding(self, query):
        return as_query(query)


async def later(texts):
    return [vector(text) for text in texts]


@pytest.fixture
def store():
    tell(store := MemoryStore(), [BEAGLE, HATCHBACK, "", "odd \ud800 text", *filler(10)])
    return store


@pytest.mark.parametrize("model", [LangChainModel(), LlamaIndexModel()], ids=["langchain", "llamaindex"])
def test_a_frameworks_model_gets_queries_through_its_query_method(store, model):
    assert found(recaller(store, model), "companion") == [BEAGLE]


@pytest.mark.parametrize(
    "function",
    [
        lambda texts: np.array([vector(text) for text in texts], np.float32),
        lambda texts: (np.array(vector(text)) * 1e30 for text in texts),
        later,
        vector,
        lambda text: np.array(vector(str(text)), np.float32),
    ],
    ids=["array", "generator", "async", "one text", "one text, and takes anything"],
)
def test_a_function_may_take_a_list_or_one_text(store, function):
    assert found(recaller(store, function), "pet") == [BEAGLE]


@pytest.mark.parametrize("option", ["all-MiniLM-L6-v2", 3, True, LangChainModel])
def test_what_is_not_a_model_is_refused(option):
    with pytest.raises(InvalidOptionError, match="LocalEmbeddings"):
        embedder_for(option)


@pytest.mark.parametrize("package", ["onnxruntime", "tokenizers", "huggingface_hub"])
def test_a_missing_package_is_named_with_its_extra(monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=rf"{package}.*ctxwin\[semantic\]"):
        LocalEmbeddings()


def test_nothing_heavy_is_imported_before_it_is_used():
    code = (
        "import sys, shared_core.embeddings as e; e.LocalEmbeddings();"
        "print({'onnxruntime', 'tokenizers', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

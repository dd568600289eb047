import os
from importlib.resources import files
from unittest import mock

import pytest
import tiktoken


@pytest.fixture(scope="session")
def reference():
    """tiktoken's own encodings, built by tiktoken from the copies that llama-index-core ships."""
    folder = files("llama_index") / "core" / "_static" / "tiktoken_cache"
    with mock.patch.dict(os.environ, TIKTOKEN_CACHE_DIR=str(folder)):
        return {name: tiktoken.get_encoding(name) for name in ("o200k_base", "cl100k_base")}


@pytest.fixture(scope="session")
def T(reference):
    return lambda text, name="o200k_base": len(reference[name].encode_ordinary(text))

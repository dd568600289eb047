import pytest
from llama_index.llms.openai import OpenAI

from tests.mock_openai import MockOpenAI


@pytest.fixture
def server():
    with MockOpenAI() as mock:
        yield mock


@pytest.fixture
def llm(server):
    return OpenAI(model="gpt-4o", api_base=server.url, api_key="test", max_retries=0, reuse_client=False)

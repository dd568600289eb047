import httpx
import pytest
from langchain_openai import ChatOpenAI

from tests.mock_openai import MockOpenAI


@pytest.fixture
def server():
    with MockOpenAI() as mock:
        yield mock


@pytest.fixture
def summary_server():
    with MockOpenAI("SECRET notes about the chat.") as mock:
        yield mock


@pytest.fixture
def connect():
    """Makes a real client for a mock. Skipping the certificate store keeps that quick."""
    with httpx.Client(verify=False, trust_env=False) as client:
        yield lambda mock, **options: ChatOpenAI(
            **{"model": "gpt-4o", "max_retries": 0, **options},
            base_url=mock.url,
            api_key="none",
            http_client=client,
            http_async_client=httpx.AsyncClient(verify=False, trust_env=False),
        )


@pytest.fixture
def llm(server, connect):
    return connect(server)

"""Scripts for the mock model, and tools for agents to call."""

import itertools

import pytest
from llama_index.llms.openai import OpenAI

from tests.llamaindex_adapter.talk import MODEL
from tests.mock_openai import tool_call

TASK = "Audit every shelf of the Zanzibar depot and tell me the total."
# LlamaIndex's agents use deprecated parts of pydantic and of its own workflows.
AGENT_WARNINGS = pytest.mark.filterwarnings(
    "ignore::pydantic.warnings.PydanticDeprecationWarning",
    "ignore:is_running called from within a step:DeprecationWarning",
)


def client(server, model=MODEL, key="test"):
    return OpenAI(model=model, api_base=server.url, api_key=key, max_retries=0, reuse_client=False)


def shelf(number: int) -> str:
    """Count one shelf."""
    return f"Shelf {number} holds " + "a crate of ripe mangoes and " * 8 + "nothing else."


def function_loop(steps):
    count = itertools.count()

    def reply(_):
        n = next(count)
        return tool_call("shelf", {"number": n}, id=f"call_{n}") if n < steps else "All counted."

    return reply


def action(n):
    return f'Thought: On to the next shelf.\nAction: shelf\nAction Input: {{"number": {n}}}'


def react_loop(steps):
    count = itertools.count()
    return lambda _: action(n) if (n := next(count)) < steps else "Thought: Done.\nAnswer: All counted."


def contents(request):
    return [message["content"] or "" for message in request["messages"]]

"""What the summary says of an agent's work, once later steps have pushed that work out."""

import pytest
from llama_index.core.agent.workflow import FunctionAgent, ReActAgent

from llamaindex_ctxwin import ContextWindowMemory, CtxwinWarning, fitted
from tests.llamaindex_adapter.agents import AGENT_WARNINGS, TASK, client, contents
from tests.llamaindex_adapter.talk import billed
from tests.mock_openai import tool_call
from tests.versions import STEP_LIMIT, has

pytestmark = AGENT_WARNINGS
STEPS = {"max_iterations": 100} if has(STEP_LIMIT) else {}
THOUGHT = (
    "Thought: The current language of the user is: English. "
    "I need to use a tool to help me answer the question."
)


def restock(shelf: int) -> str:
    """Fill one shelf."""
    return "row " * 100


def summaries(server):
    return "\n".join(text for text in contents(server.requests[-1]) if text.startswith("<summary>"))


async def run(server, kind, tools, replies, max_tokens=1500, **options):
    replies = iter(replies)
    server.reply = lambda _: next(replies)
    agent = kind(llm=fitted(client(server), max_tokens=max_tokens, **options), tools=tools, streaming=False)
    await agent.run(TASK, **STEPS)


async def test_react_actions_are_listed_with_their_arguments_and_no_thought_is_quoted(server):
    steps = [f'{THOUGHT}\nAction: restock\nAction Input: {{"shelf": {n}}}' for n in range(15)]
    await run(server, ReActAgent, [restock], [*steps, "Thought: Done.\nAnswer: Full."])
    text = summaries(server)
    assert "- restock(shelf=" in text
    assert "Thought" not in text
    assert "current language" not in text


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (PermissionError(13, "Permission denied", "a.txt"), 'failed: "[Errno 13] Permission denied'),
        (ValueError("Cannot write to a full disk."), 'failed: "Cannot write to a full disk."'),
        # The agent passes on only the exception's text, so where that names no failure it is quoted.
        (ValueError("a.txt was not saved: the disk is full."), '"a.txt was not saved: the disk is full."'),
    ],
)
async def test_a_function_agents_failing_tool_is_not_reported_as_done(server, error, outcome):
    def save(path: str) -> str:
        """Save a file."""
        raise error

    steps = [tool_call("restock", {"shelf": n}, id=f"c{n}") for n in range(15)]
    replies = [tool_call("save", {"path": "a.txt"}), *steps, "Done."]
    await run(server, FunctionAgent, [save, restock], replies)
    (line,) = [line for line in summaries(server).split("\n") if line.startswith("- save(path=a.txt)")]
    assert outcome in line


async def test_too_many_parallel_calls_are_sent_in_part(server):
    calls = [tool_call("restock", {"shelf": n}, id=f"c{n}")["tool_calls"][0] for n in range(90)]
    with pytest.warns(CtxwinWarning, match="of 90 parallel"):
        await run(server, FunctionAgent, [restock], [{"content": None, "tool_calls": calls}, "Done."], 1000)
    step = next(message for message in server.sent if message.get("tool_calls"))
    assert f"{90 - len(step['tool_calls'])} of the 90 calls" in step["content"]
    assert billed(server.sent) <= 1000


def test_tool_effects_are_saved_with_a_memory():
    saved = ContextWindowMemory(token_limit=1000, tool_effects={"restock": "change"}).to_string()
    assert '{"restock": "change"}' in ContextWindowMemory.from_string(saved).to_string()

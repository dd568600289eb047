"""One conversation in one SQLite file, carried on by each framework in turn."""

import base64
import io
import json
from contextlib import closing

import pytest
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_openai import ChatOpenAI
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.llms.openai import OpenAI
from PIL import Image

from langchain_ctxwin import with_memory
from llamaindex_ctxwin import ContextWindowMemory
from shared_core import count_tokens
from tests.mock_openai import MockOpenAI, tool_call

BUDGET = 1500


def picture():
    file = io.BytesIO()
    Image.new("RGB", (8, 8), "green").save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


PHOTO = [
    {"type": "text", "text": "Where is this, and is it raining there?"},
    {"type": "image_url", "image_url": {"url": picture(), "detail": "low"}},
]
OPENING = [
    {"role": "user", "content": PHOTO},
    tool_call("weather", {"city": "Tromsø"}, "call_1"),
    {"role": "tool", "content": "Sleet, 2 °C.", "tool_call_id": "call_1"},
    {"role": "assistant", "content": "That is Tromsø, and there is sleet."},
]


def weather(city: str) -> str:
    """The weather in a city."""
    return f"Sunny in {city}."


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def meaning(messages):
    """Without what the two clients spell differently: empty content, and the JSON of arguments."""
    return [
        (m["role"], m.get("content") or None, m.get("tool_call_id"), [*map(call, m.get("tool_calls", ()))])
        for m in messages
    ]


def recalled(messages):
    (block,) = (m["content"] for m in messages if str(m.get("content")).startswith("<recalled>"))
    return block


def call(sent):
    return sent["id"], sent["function"]["name"], json.loads(sent["function"]["arguments"])


class Hosts:
    """Opens the session afresh for each call, as two programs would."""

    def __init__(self, server, path):
        self.server = server
        self.options = {"store": path, "session_id": "trip", "user_id": "ada", "max_tokens": BUDGET}
        client = {"model": "gpt-4o", "api_key": "none", "max_retries": 0}
        self.chat_model = ChatOpenAI(base_url=server.url, **client).bind_tools([weather])
        self.llm = OpenAI(api_base=server.url, reuse_client=False, **client)

    def chain(self):
        return closing(with_memory(self.chat_model, **self.options))

    def langchain(self, message, reply):
        self.server.reply = reply
        with self.chain() as chat:
            return chat.invoke(message)

    def llamaindex(self, text, reply):
        self.server.reply = reply
        memory = ContextWindowMemory(llm=self.llm, **self.options)
        with memory.window:
            SimpleChatEngine.from_defaults(llm=self.llm, memory=memory).chat(text)


@pytest.fixture
def hosts(tmp_path):
    """After an opening in LangChain, with an image and a tool call."""
    with MockOpenAI() as server:
        hosts = Hosts(server, tmp_path / "chat.db")
        asked = hosts.langchain(HumanMessage(PHOTO), OPENING[1])
        result = ToolMessage(OPENING[2]["content"], tool_call_id=asked.tool_calls[0]["id"])
        hosts.langchain(result, OPENING[3])
        yield hosts


def test_a_session_goes_from_langchain_to_llamaindex_and_back(hosts):
    hosts.llamaindex("What should I wear?", "A raincoat.")
    assert meaning(hosts.server.sent) == meaning([*OPENING, user("What should I wear?")])

    hosts.langchain("And on my feet?", "Boots.")
    later = [user("What should I wear?"), assistant("A raincoat."), user("And on my feet?")]
    assert meaning(hosts.server.sent) == meaning([*OPENING, *later])


@pytest.mark.filterwarnings("ignore::pydantic.PydanticDeprecationWarning")  # Raised by the agent's base.
@pytest.mark.parametrize("streaming", [False, True])
async def test_a_llamaindex_agents_tool_calls_reach_langchain(hosts, streaming):
    asking = tool_call("weather", {"city": "Lima"}, "call_2")
    hosts.server.reply = lambda body: "Sunny." if body["messages"][-1]["role"] == "tool" else asking
    memory = ContextWindowMemory(llm=hosts.llm, **hosts.options)
    with memory.window:
        await FunctionAgent(tools=[weather], llm=hosts.llm, streaming=streaming).run("Lima?", memory=memory)

    hosts.langchain("Thanks.", "You are welcome.")
    result = {"role": "tool", "content": "Sunny in Lima.", "tool_call_id": "call_2"}
    later = [user("Lima?"), asking, result, assistant("Sunny."), user("Thanks.")]
    assert meaning(hosts.server.sent) == meaning([*OPENING, *later])


def test_each_framework_recalls_what_was_said_in_the_other(hosts):
    hosts.llamaindex("My cabin on the ferry is quokka-7731.", "Noted.")
    for n in range(12):
        for say in (hosts.langchain, hosts.llamaindex):
            say(f"Tell me about day {n}. " + "I like long walks by the water. " * 12, "Walk along the shore.")

    hosts.langchain("Which is my cabin on the ferry?", "Let me see.")
    assert "My cabin on the ferry is quokka-7731." in recalled(hosts.server.sent)
    hosts.llamaindex("Where was there sleet?", "Let me see.")
    assert "That is Tromsø, and there is sleet." in recalled(hosts.server.sent)
    sizes = [count_tokens(r["messages"], "gpt-4o", r.get("tools", ())) for r in hosts.server.requests]
    assert max(sizes) <= BUDGET
    with hosts.chain() as chat:
        assert len(chat.window().history()) == len(OPENING) + 2 * (1 + 24 + 2)

"""Drives the programs of docs/recipes.md well past their budgets."""

import gc
import json
import socket
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest

from shared_core import count_tokens
from tests import versions
from tests.mock_openai import MockOpenAI, tool_call

PAGE = (Path(__file__).parent.parent / "docs/recipes.md").read_text(encoding="utf-8")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with MockOpenAI() as server:
        monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-key")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_BASE", server.url)
        yield server
    gc.collect()


def recipe(heading):
    """Run the program under a heading, and return its names."""
    code = PAGE.split(f"\n## {heading}")[1].split("```python\n")[1].split("```")[0]
    names = {"__name__": __name__}
    exec(code, names)
    return names


def tokens(request):
    return count_tokens(request["messages"], model="gpt-4o", tools=request.get("tools", ()))


def check_a_long_rag_chat(server, ask):
    server.reply = "The hall is swept each morning and the lamps are checked at dusk. " * 15
    ask("My locker code is 7731.")
    for day in range(30):
        ask(f"Tell me about the classes on day {day}.")
    ask("What is my locker code?")
    assert 2000 < max(map(tokens, server.requests)) <= 4000
    assert "7731" in str(server.sent)
    assert "The gym opens at six." in str(server.sent)


@versions.needs("langchain-classic")
def test_the_langchain_rag_chat_fits_and_remembers(server):
    rag = recipe("Conversational RAG in LangChain")["rag"]
    config = {"configurable": {"session_id": "s1"}}
    check_a_long_rag_chat(server, lambda question: rag.invoke({"input": question}, config))
    assert len(rag.window("s1").history()) == 66


def test_the_llamaindex_rag_chat_fits_and_remembers(server):
    names = recipe("Conversational RAG in LlamaIndex")
    check_a_long_rag_chat(server, names["engine"].chat)
    assert len(names["memory"].get_all()) == 66


@contextmanager
def served(app):
    """A client of `app`, which a real server runs on the loopback address."""
    import uvicorn

    with socket.create_server(("127.0.0.1", 0)) as listener:
        web = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none"))
        thread = threading.Thread(target=web.run, args=([listener],))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                yield client
        finally:
            web.should_exit = True
            thread.join()


def stored(chat, count):
    """The chat's texts, once there are `count`: the server learns of a stop after the client has left."""
    for _ in range(600):
        if len(history := chat.window("c").history()) >= count:
            break
        time.sleep(0.05)
    return [message.text for message in history]


@versions.needs("fastapi")
def test_the_web_chat_streams_stops_and_regenerates(server):
    names = recipe("A FastAPI chat")
    with closing(names["chat"]) as chat, served(names["app"]) as client:
        assert client.post("/chats/c/regenerate").status_code == 404
        assert client.post("/chats/c/messages", json={"text": "Hello."}).text == "Noted, thank you."

        server.reply = story = " ".join(f"word{n}" for n in range(20_000))
        with client.stream("POST", "/chats/c/messages", json={"text": "Tell a story."}) as response:
            shown = next(response.iter_text())
        *before, stopped = stored(chat, 4)
        assert before == ["Hello.", "Noted, thank you.", "Tell a story."]
        assert stopped.startswith(shown) and story.startswith(stopped) and stopped != story

        server.reply = "A short one."
        assert client.post("/chats/c/regenerate").text == "A short one."
        assert [message["content"] for message in server.sent] == before
        assert stored(chat, 4) == [*before, "A short one."]


@versions.needs("deepagents")
@pytest.mark.parametrize("worker", ["researcher", "general-purpose"])
def test_a_deep_agent_and_its_sub_agents_stay_in_budget(server, worker):
    from deepagents.backends.utils import create_file_data

    agent = recipe("A deepagents agent")["agent"]
    steps = {"main": [], "sub": []}

    def reply(request):
        main = any(tool["function"]["name"] == "task" for tool in request["tools"])
        mine = steps["main" if main else "sub"]
        mine.append(request)
        if len(mine) <= 12:
            return tool_call("read_file", {"file_path": f"/report{len(mine)}.txt"}, f"call_{len(mine)}")
        if main and len(mine) == 13:
            return tool_call("task", {"description": "Read every report.", "subagent_type": worker}, "task")
        return "Done."

    server.reply = reply
    rows = "\n".join(f"Row {n} lists the sales of shop {n} for each week of the year." for n in range(80))
    files = {f"/report{n}.txt": create_file_data(f"Report {n}\n{rows}") for n in range(1, 13)}
    state = agent.invoke(
        {"messages": ["Sum the sales."], "files": files}, {"configurable": {"thread_id": "t"}}
    )

    assert state["messages"][-1].text == "Done."
    for name, task in [("main", "Sum the sales."), ("sub", "Read every report.")]:
        assert 3000 < max(map(tokens, steps[name])) <= 8000
        last = json.dumps(steps[name][12]["messages"])
        assert task in last and "/report1.txt" in last and "Report 1\\n" not in last
    assert "Sum the sales." not in json.dumps(steps["sub"])

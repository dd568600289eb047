"""Writes 424c18c/: data of every kind, as commit 424c18c stored it.

The files stand for what users have, so never write them again with later code. To add to them, copy this
folder, less 424c18c/, into a checkout of that commit, and there run `python -m tests.promises.write_424c18c`.
"""

import asyncio
import gzip
import json
import pickle
import subprocess
import tempfile
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.messages import messages_to_dict
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage, MockLLM
from llama_index.core.workflow import Context
from llama_index.llms.openai import OpenAI

import shared_core as core
from langchain_ctxwin import ContextWindowMiddleware
from llamaindex_ctxwin import ContextWindowMemory, fitted
from tests import postgres_server
from tests.mock_openai import MockOpenAI
from tests.promises import pickles, samples
from tests.promises.samples import DATA


def save(name, data):
    data = data.encode() if isinstance(data, str) else data
    (DATA / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))


def fill(store, notes=None):
    """Hold every conversation in `store`."""
    for name in samples.USERS:
        more = {"notes": notes} if name == "task" else {}
        with core.ContextWindow(store=store, **samples.options(name), **more) as window:
            for number, message in enumerate(samples.conversation(name), 1):
                window.add(message)
                if number == 30:
                    window.forget(5)
                if message["role"] == "user":
                    window.build()
            window.compact()
            window.search("ferry")
            if name == "llm":
                window.new_session("carried").add_many(samples.small_talk(1))


def write_sqlite_export_and_notes(folder):
    notes = core.NotesFolder(DATA / "notes", user_id="cy")
    notes.init()
    (notes.path / "index" / "INDEX.md").write_text("Cy keeps allotment AL-36.\n")
    (notes.path / "garden").mkdir()
    (notes.path / "garden" / "garden.md").write_text("Bulbs go 15 cm deep.\n")
    notes.write_summary("The shed was painted ochre.", session_id="earlier", now=samples.START)
    fill(folder / "chat.db", DATA / "notes")
    for lock in DATA.rglob(".lock"):
        lock.unlink()
    with core.Sessions(folder / "chat.db") as sessions:
        sessions.export(folder / "export.jsonl")
    save("chat.db", (folder / "chat.db").read_bytes())
    save("export.jsonl", (folder / "export.jsonl").read_bytes())


def write_postgres():
    """Returns the pickle of its store."""
    with postgres_server.PostgresServer() as server:
        database = server.create_database()
        fill(url := server.url(database))
        command = [postgres_server.binaries() / "pg_dump", "--rows-per-insert=100", "--no-owner", url]
        lines = subprocess.check_output(command, text=True).splitlines()
        # Without psql's own commands, any client can load it.
        save("postgres.sql", "\n".join(line for line in lines if line and not line.startswith(("\\", "--"))))
        store = core.PostgresStore(url, pool_size=3)
        pickled = pickles.dumps(store, pickles.server_places(server, database))
        store.close()
        return pickled


def write_bookmarks(folder, api):
    threads = {}
    for name in ("plain", "full"):
        middleware = ContextWindowMiddleware(
            **samples.thread_options(name, samples.write_note, folder / name)
        )
        llm, saver = ChatOpenAI(model="gpt-4o", base_url=api.url, api_key="none"), InMemorySaver()
        config = {"configurable": {"thread_id": name}}
        agent = create_agent(llm, middleware=[middleware], checkpointer=saver)
        agent.invoke({"messages": [*samples.chat(), samples.user("Is that all?")]}, config)
        state = saver.get(config)["channel_values"]
        threads[name] = {
            "messages": messages_to_dict(state["messages"]),
            "bookmark": state["ctxwin_bookmark"],
        }
    save("threads.json", json.dumps(threads))


def memory_of(**options):
    memory = ContextWindowMemory(token_limit=1200, **options)
    memory.put_messages([ChatMessage(**message) for message in samples.chat()])
    memory.get()
    return memory


async def write_snapshots(folder, api):
    """Returns the memories to pickle."""
    memory = memory_of(policy=core.SummaryPolicy(keep_messages=8), strategy=core.SlidingWindow(6))
    stored = ContextWindowMemory(token_limit=3000, store=folder / "chat.db", session_id="long", user_id="ada")
    save("memory.json", memory.to_string())
    with_model = memory_of(policy="summary", summarizer=samples.write_note)
    save("memory_with_model.json", json.dumps(with_model.to_dict()))

    agent = FunctionAgent(llm=OpenAI("gpt-4o", api_base=api.url, api_key="none"), streaming=False)
    context = Context(agent)
    await agent.run("Is that all?", ctx=context, memory=memory_of(policy="summary"))
    save("context.json", json.dumps(context.to_dict()))
    return {"ContextWindowMemory": memory, "stored ContextWindowMemory": stored}


def results():
    """One of each thing that ctxwin hands back."""
    events, steps = [], []

    class Spy:
        def survivors(self, given, room):
            steps.extend(given)
            return given[-4:]

    window = core.ContextWindow(max_tokens=1200, strategy=Spy(), on_event=events.append, clock=samples.clock)
    history = window.add_many(samples.conversation("summary"))
    prompt = window.build()
    return {
        "Message": history[0],
        "ToolCall": history[7].tool_calls[0],
        "Hit": window.search("ferry")[0],
        "Compaction": prompt.compacted,
        "SummaryItem": core.SummaryItem("Ring twice.", "sentence", 3, 4, "user", 0.5, 6, samples.START),
        "Stats": window.stats(),
        "Event": next(event for event in events if event.compaction),
        "Step": next(step for step in steps if step.uses_tools),
        "Turn": window.turns(tool="weigh")[0],
        "Topic": window.topics()[0],
        "Decision": core.Guard().decide(52_000, 3),
        "Line": prompt.ledger()[0],
        "Score": core.Priority(2).scores(history)[0],
        "Breakdown": core.token_breakdown(history[:2]),
        "Model": core.model_info("gpt-4o"),
        "SessionInfo": core.Sessions(window.store).list()[0],
        "NoteFile": core.NotesFolder(DATA / "notes", "cy").files()[0],
        "history": history,
    }


def option_objects():
    return {
        "BufferPolicy": core.BufferPolicy(8),
        "SummaryPolicy": core.SummaryPolicy(keep_messages=8, summary_tokens=200),
        "HybridPolicy": core.HybridPolicy(recall_share=0.5, recall_tokens=250),
        "TieredPolicy": core.TieredPolicy(keep_turns=3, adaptive=True),
        "TaskPolicy": core.TaskPolicy(keep_turns=3, types=samples.TYPES),
        "TokenBudget": core.TokenBudget(0.3),
        "SlidingWindow": core.SlidingWindow(6),
        "Priority": core.Priority(6, samples.by_length),
        "WeightedVote": core.WeightedVote([core.Priority(4), core.SlidingWindow(6)], [1, 3]),
        "ExtractiveSummarizer": core.ExtractiveSummarizer(0.3),
        "LLMSummarizer": core.LLMSummarizer(samples.write_note, max_tokens=4000, model="gpt-4o", timeout=20),
        "Guard": core.Guard(100, 200, 7),
    }


def errors():
    kinds = [getattr(core, name) for name in core.__all__ if name.endswith(("Error", "Warning"))]
    return {kind.__name__: kind("It went wrong.") for kind in kinds}


def write_pickles(folder, memories, postgres_store):
    """Prompt, SummaryRequest, CharCounter, MemoryStore and RecallBlock did not pickle."""
    chosen = option_objects()
    llm = fitted(
        MockLLM(), max_tokens=1200, policy=chosen["SummaryPolicy"], summarizer=chosen["LLMSummarizer"]
    )
    returned = results()
    objects = {**returned, **chosen, **errors(), **memories, "FittedLLM": llm}
    objects["SQLiteStore"] = core.SQLiteStore(folder / "chat.db", timeout=5.0)
    objects["NotesFolder"] = core.NotesFolder(folder / "notes", "cy")
    objects["LocalEmbeddings"] = core.LocalEmbeddings(query_prefix="query: ")
    pickled = {name: pickles.dumps(value, {"<folder>": str(folder)}) for name, value in objects.items()}
    pickled["PostgresStore"] = postgres_store
    save("objects.pickle", pickle.dumps(pickled))
    save("attributes.json", json.dumps({name: pickles.public(value) for name, value in returned.items()}))


def main():
    DATA.mkdir()
    with tempfile.TemporaryDirectory() as temporary, MockOpenAI() as api:
        folder = Path(temporary).resolve()
        write_sqlite_export_and_notes(folder)
        write_bookmarks(folder, api)
        write_pickles(folder, asyncio.run(write_snapshots(folder, api)), write_postgres())


if __name__ == "__main__":
    main()

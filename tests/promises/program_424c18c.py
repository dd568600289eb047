"""A user's program, written against commit 424c18c. It must keep working as it is, so do not adapt it.

It writes to the current folder. Its arguments name the parts to run, and the default is all of them.
"""

import asyncio
import json
import subprocess
import sys
from datetime import datetime, timedelta, timezone
from pathlib import Path

import shared_core as core
from shared_core import ContextWindow, Message, SummaryItem, ToolCall
from shared_core.counters import TokenCounter
from shared_core.stores import Store
from shared_core.strategies import Strategy
from shared_core.summarizers import Summarizer

FACT, QUESTION = "My locker code is LK-7731.", "What is my locker code?"
CHAT = [{"role": "user", "content": FACT}, {"role": "assistant", "content": "Noted."}]
for day in range(80):
    CHAT.append({"role": "user", "content": f"How was the weather on day {day}?"})
    CHAT.append({"role": "assistant", "content": "It stayed dry, with a light wind from the west."})
ASK = [{"role": "user", "content": QUESTION}]
TOOLS = [{"type": "function", "function": {"name": "forecast", "description": "Tomorrow's weather"}}]


def filled(**options):
    window = ContextWindow(**{"max_tokens": 1200, **options})
    window.add_many(CHAT)
    return window


def sent(window):
    prompt = window.build(ASK)
    assert prompt.tokens <= prompt.budget
    assert prompt.messages[-1].text == QUESTION
    return "\n".join(message.text for message in prompt.messages)


def raises(kind, function, *args, **kwargs):
    try:
        function(*args, **kwargs)
    except kind as error:
        return isinstance(error, core.CtxwinError)
    return False


def window():
    events = []
    with filled(model="gpt-4o", system="Be brief.", reserved_tokens=50, on_event=events.append) as chat:
        call = ToolCall("call_1", "forecast", '{"town": "Bergen"}')
        chat.add(Message("assistant", None, tool_calls=[call]))
        last = chat.add(Message("tool", "Rain.", tool_call_id="call_1", metadata={"source": "radar"}))
        assert (last.seq, last.metadata["source"]) == (len(CHAT) + 2, "radar")
        assert chat.compact(dry_run=True).ratio < 1 and not chat.compactions()

        prompt = chat.build(ASK, QUESTION, TOOLS)
        assert prompt.to_openai()[0] == {"role": "system", "content": "Be brief."}
        assert prompt.to_anthropic(cache=True).keys() == {"system", "messages"}
        assert "LK-7731" in str(prompt.to_openai()) and prompt.explain()
        assert any(last.seq in line.seqs for line in prompt.ledger())
        assert prompt.compacted.tokens_after < prompt.compacted.tokens_before
        assert prompt.compacted in [event.compaction for event in events]
        assert len(chat.prompt_at(prompt.compacted).messages) > len(prompt.messages)
        chat.report_usage(prompt, prompt.tokens, TOOLS)

        stats = chat.stats()
        assert (stats.total_messages, stats.compactions, stats.within_budget) == (last.seq, 1, True)
        assert chat.search("locker", limit=1)[0].message.text == FACT
        assert chat.turns(limit=5, tool="forecast")[0].messages[-1] == last.seq
        assert chat.topics()[0].first == 1
        assert core.Guard(compact_at=5000, advise_at=9000, rounds=20).check(chat).action == "new_session"
        assert "LK-7731" in sent(chat.new_session("next"))

        chat.pin(3)
        assert CHAT[2] in chat.build().to_openai()
        chat.unpin(3)
        chat.forget(1)
        assert "LK-7731" not in sent(chat)
        chat.replace(CHAT[:2])
        assert [message.to_openai() for message in chat.history()] == CHAT[:2]
        assert chat.send(lambda prompt: prompt.messages[-1].text, ASK) == QUESTION
        assert raises(core.InvalidMessageError, chat.add, {"content": "No role."})
        chat.clear(compactions=True)
        assert chat.history() == []
    assert raises(core.InvalidOptionError, ContextWindow, max_tokens=-1)
    assert raises(core.BudgetError, lambda: ContextWindow(max_tokens=300, system="word " * 900).build(ASK))

    async def asynchronously():
        async with ContextWindow(max_tokens=1200, background=True) as chat:
            await chat.aadd_many(CHAT)
            assert (await chat.abuild(ASK)).tokens <= 1200
            assert await chat.aflush(30)
            assert (await chat.asearch("locker"))[0].message == (await chat.ahistory())[0]

    asyncio.run(asynchronously())


def policies():
    assert "LK-7731" not in sent(filled(policy=core.BufferPolicy(10, trigger=0.9, target=0.5)))
    for policy in [
        core.SummaryPolicy(keep_messages=6, summarize_every=4, summary_tokens=200),
        core.HybridPolicy(recall_share=0.5, recall_tokens=300),
        core.TieredPolicy(keep_turns=3, max_turns=20, summary_ratio=0.2, adaptive=True, pressure=lambda: 0.8),
        core.TaskPolicy(keep_turns=3, summary_tokens=300, notes_tokens=100, threshold=0.7),
    ]:
        assert "LK-7731" in sent(filled(policy=policy)) and "LK-7731" in sent(filled(policy=policy.name))

    locker = core.Priority(4, lambda message, position, total: 1.0 if "locker" in message.text else 0.1)
    assert locker.scores(CHAT, best_first=True)[0].position == 0
    for strategy, keeps in [
        (core.TokenBudget(0.4, keep_system=True, keep_recent=2, min_messages=3), False),
        (core.SlidingWindow(6), False),
        (locker, True),
        (core.WeightedVote([locker, core.SlidingWindow(6)], [3, 1]), True),
    ]:
        assert (FACT in sent(filled(policy="buffer", strategy=strategy))) == keeps

    now = datetime(2026, 3, 1, tzinfo=timezone.utc)
    rules = {"protected_terms": ["locker"], "ttl_rules": {"promotion": "24h"}}
    chat = filled(policy="summary", rules=rules, clock=lambda: now, tool_results={"*": "clear"})
    chat.add({"role": "assistant", "content": "Use SPRING-2040.", "metadata": {"intent": "promotion"}})
    assert "SPRING-2040" in sent(chat)
    now += timedelta(days=2)
    assert FACT in sent(chat) and "SPRING-2040" not in sent(chat)


class Words:
    name, margin = "words-1", 0.1

    def text(self, text):
        return len(text.split())

    def message(self, message):
        return 2 + self.text(message.text)

    def request(self, tools=(), *, system=False):
        return 10 * len(tools)


class FirstAndLast:
    def survivors(self, steps, room):
        assert all(step.tokens and step.seq and not step.pinned and not step.uses_tools for step in steps)
        return [step for step in steps if step.messages[0].text == FACT] + list(steps[-2:])


class Tally:
    def summarize(self, request: core.SummaryRequest):
        first, last = request.messages[0].seq, request.messages[-1].seq
        text = f"Tally {len(request.previous) + 1} is done."
        assert request.counter.text(text) < request.tokens and not request.cut
        item = SummaryItem(text, "prose", first, last, "", 1.0, request.counter.text(text), None)
        return [*request.previous, item]


class Signed:
    """The built-in summary, and a line more."""

    def summarize(self, request):
        items = core.ExtractiveSummarizer(ratio=0.1).summarize(request)
        return [SummaryItem("Kept by the front desk.", "sentence", 1, 1, label="user", score=9.0), *items]


def own_parts():
    counter: TokenCounter = Words()
    strategy: Strategy = FirstAndLast()
    summarizer: Summarizer = Tally()
    store: Store = core.MemoryStore()
    chat = filled(policy="summary", counter=counter, strategy=strategy, summarizer=summarizer, store=store)
    assert FACT in sent(chat) and "Tally 1 is done." in sent(chat)
    chat.add_many(CHAT[2:])
    assert "Tally 1 is done." in sent(chat) and "Tally 2 is done." in sent(chat)
    assert chat.store is store and chat.for_session("other").history() == []

    text = sent(filled(policy="summary", summarizer=Signed()))
    assert "Kept by the front desk." in text and "LK-7731" in text
    assert "LK-7731" in sent(filled(policy="summary", summarizer=core.ExtractiveSummarizer(0.3)))
    assert "A dry spring." in sent(filled(summarizer=lambda prompt: "A dry spring."))

    asked = []

    def ask(prompt):
        asked.append(prompt)
        return "A dry summer."

    async def ask_later(prompt):
        return "A dry autumn."

    model = core.LLMSummarizer(
        ask,
        max_tokens=6000,
        model="gpt-4o",
        async_function=ask_later,
        prompt="Shorten to {words} words.\n{summary}\n{history}",
        timeout=30,
        max_calls=4,
    )
    assert "A dry summer." in sent(filled(summarizer=model))
    assert "Shorten to " in asked[0] and FACT in asked[0]
    assert "A dry autumn." in str(asyncio.run(filled(summarizer=model).abuild(ASK)).to_openai())


def counting():
    assert core.count_texts(["When?", "At noon."], "gpt-4o") == [2, 3]
    assert core.count_tokens(ASK, "gpt-4o") == 13
    assert core.count_tokens(ASK, tools=TOOLS, counter=Words()) == 17
    assert core.count_tokens(ASK, counter=str.split) == 12
    assert core.count_tokens(ASK, counter=core.CharCounter(1.0, per_message=2, per_request=1)) == 26
    split = core.token_breakdown(ASK, "gpt-4o", TOOLS)
    assert split.total == split.content + split.overhead + split.tools + split.media and split.tools
    core.register_model("acme/desk", window=32_000, like="gpt-4o")
    assert core.model_info("acme/desk").window == 32_000 and core.model_info("unheard-of") is None
    assert not core.is_overflow(ValueError("Something else."))


def storage():
    store = core.SQLiteStore("desk.db", timeout=10.0, durable=False, scrub=True)
    filled(store=store, user_id="ada", session_id="monday").close()
    assert "LK-7731" in sent(ContextWindow(store=store, user_id="ada", session_id="friday", long_term=True))
    store.close()

    notes = core.NotesFolder("desk-notes", user_id="ada")
    notes.init()
    notes.write_summary("The boiler was bled.", session_id="monday", now=datetime.now())
    assert "The boiler was bled." in notes.latest_summary() and "DEPLOY" in notes.task_types()
    with core.Sessions("desk.db", notes="desk-notes") as sessions:
        assert [(info.session_id, info.messages) for info in sessions.list("ada")] == [("monday", len(CHAT))]
        sessions.export("ada.jsonl", user_id="ada")
        assert sessions.forget_user("ada") == 1 and notes.latest_summary() == ""
        sessions.restore("ada.jsonl", if_exists="replace")
    with ContextWindow(store="desk.db", user_id="ada", session_id="monday") as chat:
        assert [message.to_openai() for message in chat.history()] == CHAT


def langchain():
    from langchain_core.messages import AIMessage, convert_to_messages
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_core.runnables import RunnableLambda

    from langchain_ctxwin import ContextWindowHistory, SummaryPolicy, fit_messages, history_tools, with_memory

    messages = convert_to_messages(CHAT)
    history = ContextWindowHistory(max_tokens=1200, policy=SummaryPolicy(), headroom=50)
    history.add_messages(messages)
    assert len(history.messages) < len(history.all_messages()) == len(CHAT)
    assert "LK-7731" in str(history.messages)
    search = {tool.name: tool for tool in history_tools(history)}["search_history"]
    assert "LK-7731" in search.invoke({"query": "locker"})
    assert fit_messages(messages, max_tokens=600, policy="buffer")[-1].content == CHAT[-1]["content"]
    assert len(fit_messages(max_tokens=600).invoke(messages)) < len(CHAT)

    template = ChatPromptTemplate([("system", "Be brief."), ("placeholder", "{past}"), ("human", "{input}")])
    model = RunnableLambda(lambda prompt: AIMessage("Known." if "LK-7731" in str(prompt) else "Unknown."))
    chat = with_memory(
        template | model, input_messages_key="input", history_messages_key="past", max_tokens=1200
    )
    chat.window("s1", "ada").add_many(CHAT)
    for session, answer in [("s1", "Known."), ("s2", "Unknown.")]:
        config = {"configurable": {"session_id": session, "user_id": "ada"}}
        assert chat.invoke({"input": QUESTION}, config).content == answer
    assert len(chat.window("s1", "ada").history()) == len(CHAT) + 2
    chat.close()


def langchain_agent():
    from langchain.agents import create_agent
    from langchain_core.language_models import ParrotFakeChatModel

    from langchain_ctxwin import ContextWindowMiddleware

    requests = []

    class Model(ParrotFakeChatModel):
        def _generate(self, messages, *args, **kwargs):
            requests.append(messages)
            return super()._generate(messages, *args, **kwargs)

    middleware = ContextWindowMiddleware(history_tools=False, max_tokens=1200)
    state = create_agent(Model(), middleware=[middleware]).invoke({"messages": CHAT + ASK})
    assert len(requests[0]) < len(CHAT) < len(state["messages"]) and "LK-7731" in str(requests[0])
    middleware.close()


def langchain_classic():
    from langchain_ctxwin import ContextWindowChainMemory

    memory = ContextWindowChainMemory(memory_key="past", human_prefix="Ada", max_tokens=1200)
    memory.save_context({"input": FACT}, {"output": "Noted."})
    assert memory.load_memory_variables({}) == {"past": f"Ada: {FACT}\nAI: Noted."}
    memory.close()


def llamaindex():
    from llama_index.core.chat_engine import SimpleChatEngine
    from llama_index.core.llms import ChatMessage, MockLLM
    from llama_index.core.memory import Memory

    from llamaindex_ctxwin import ContextWindowMemory, HybridPolicy, RecallBlock, fitted, history_tools

    chats, echo = [ChatMessage(**message) for message in CHAT], MockLLM()
    memory = ContextWindowMemory.from_defaults(chats, echo, token_limit=1200, policy=HybridPolicy())
    assert len(memory.get(input=QUESTION)) < len(chats) and memory.get_all() == chats
    assert ContextWindowMemory.from_string(memory.to_string()).get_all() == chats
    search, read = history_tools(memory)
    assert "LK-7731" in search(query="locker").content and "LK-7731" in read(message=1).content
    assert "LK-7731" in SimpleChatEngine.from_defaults(llm=echo, memory=memory).chat(QUESTION).response
    memory.reset()
    assert memory.window.history() == []

    request = fitted(echo, max_tokens=1200).chat([*chats, ChatMessage(QUESTION)]).message.content
    assert "LK-7731" in request and request.count("It stayed dry") < 80

    block = RecallBlock(max_tokens=300, model="gpt-4o")
    host = Memory.from_defaults(
        token_limit=1200, token_flush_size=200, memory_blocks=[block], insert_method="user"
    )

    async def recalled():
        await host.aput_messages([*chats, ChatMessage(QUESTION)])
        return await block.aget([ChatMessage(QUESTION)], session_id=host.session_id)

    assert "LK-7731" in asyncio.run(recalled())
    block.close()


def command_line():
    def ctxwin(line, code=0):
        command = [sys.executable, "-m", "shared_core.cli", *line.split(), "--json"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        return json.loads(done.stdout)

    Path("chat.json").write_text(json.dumps(CHAT))
    replay = ctxwin("replay chat.json --max-tokens 1200 --policy hybrid")
    assert replay["policies"]["hybrid"]["over_budget"] == 0 < replay["policies"]["keep-all"]["over_budget"]
    session = "--store cli.db --session monday --user ada"
    ctxwin(f"import chat.json {session}")
    assert ctxwin(f"compact {session} --policy summary --max-tokens 1200")["compacted"]
    assert ctxwin(f"status {session}")["use"]["total_messages"] == len(CHAT)
    assert ctxwin(f"sessions search locker {session} --limit 1")["hits"][0]["text"] == FACT
    assert ctxwin(f"sessions forget {session} --message 1 --yes")["messages"] == 1
    assert ctxwin("guard check --message Deploy --context-size 52000 --exit-code", 3)["action"] == "compact"


PARTS = [
    window,
    policies,
    own_parts,
    counting,
    storage,
    langchain,
    langchain_agent,
    langchain_classic,
    llamaindex,
    command_line,
]

if __name__ == "__main__":
    for part in PARTS:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
            print(part.__name__)

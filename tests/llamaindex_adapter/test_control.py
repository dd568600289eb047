from datetime import datetime, timedelta

import pytest
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.llms import ChatMessage

from llamaindex_ctxwin import ContextWindowMemory
from shared_core import Priority, SlidingWindow, TokenBudget, WeightedVote, count_tokens
from tests.chats import chat

RULES = {"protected_terms": ["refund"], "intent_whitelist": ["complaint"], "ttl_rules": {"promotion": "24h"}}
URGENT = Priority(5, scorer=lambda message, *_: "URGENT" in message.text)


def about(intent, text, role="user"):
    return ChatMessage(
        role=role, content=text, additional_kwargs={"ctxwin": {"metadata": {"intent": intent}}}
    )


def fill(memory):
    memory.put_messages([ChatMessage(**message) for message in chat(30)])


@pytest.fixture
def remember(llm):
    return lambda **options: ContextWindowMemory(token_limit=600, llm=llm, **options)


@pytest.fixture
def sent(llm, server):
    def ask(memory, question="Go on."):
        SimpleChatEngine.from_defaults(llm=llm, memory=memory).chat(question)
        messages = server.requests[-1]["messages"]
        assert count_tokens(messages, "gpt-4o") <= 600
        return [message["content"] for message in messages]

    return ask


@pytest.mark.parametrize(
    ("strategy", "kept"),
    [
        (SlidingWindow(5), False),
        (TokenBudget(0.3), False),
        (URGENT, True),
        (WeightedVote([URGENT, SlidingWindow(5)], [3, 1]), True),
    ],
)
def test_a_strategy_decides_what_the_model_is_sent(remember, sent, strategy, kept):
    memory = remember(policy="buffer", strategy=strategy)
    sent(memory, "URGENT: the roof leaks.")
    fill(memory)
    texts = sent(memory)
    assert ("URGENT: the roof leaks." in texts, texts[-1]) == (kept, "Go on.")
    assert len(texts) < 12
    assert memory.window.compactions()[-1].strategy == type(strategy).__name__


def test_rules_follow_the_intent_in_a_messages_settings(remember, sent, server):
    now = [datetime(2026, 3, 1)]
    memory = remember(policy="summary", rules=RULES, clock=lambda: now[0])
    memory.put(about("complaint", "The lid is cracked."))
    sent(memory, "Hello. The refund goes to my old card.")
    fill(memory)
    memory.put(about("promotion", "Use the code SPRING-2040.", "assistant"))
    assert "Use the code SPRING-2040." in sent(memory)
    now[0] += timedelta(hours=24)
    texts = sent(memory)
    assert "The lid is cracked." in texts
    assert "The refund goes to my old card." in "".join(texts)
    assert "SPRING-2040" not in str(server.requests[-1])
    assert "intent" not in str(server.requests)
    assert [turn.messages for turn in memory.window.turns(intent="complaint")] == [(1,)]
    assert "Use the code SPRING-2040." in [message.content for message in memory.get_all()]


def test_a_saved_memory_keeps_its_rules_and_its_strategy(remember):
    memory = remember(policy="buffer", rules=RULES, strategy=SlidingWindow(4))
    memory.put(about("complaint", "The lid is cracked."))
    loaded = ContextWindowMemory.from_string(memory.to_string())
    fill(loaded)
    expected = ["The lid is cracked.", *(message["content"] for message in chat(30)[-4:])]
    assert [message.content for message in loaded.get()] == expected


def test_compactions_are_reported_and_can_be_left_to_the_caller(remember, sent):
    events = []
    memory = remember(auto_compact=False, on_event=events.append, session_id="s")
    fill(memory)
    sent(memory)
    assert (memory.window.stats().total_messages, memory.window.stats().within_budget) == (62, False)
    compaction = memory.window.compact()
    assert [(e.kind, e.session_id) for e in events] == [("usage", "s"), ("compaction", "s")]
    assert events[-1].compaction == compaction
    assert memory.window.stats().within_budget


def test_a_pinned_message_is_sent_until_it_is_unpinned(remember, sent):
    memory = remember(policy="buffer")
    sent(memory, "Gate B12.")
    fill(memory)
    assert "Gate B12." not in sent(memory)
    memory.window.pin(1)
    fill(memory)
    assert "Gate B12." in sent(memory)
    memory.window.unpin(1)
    fill(memory)
    assert "Gate B12." not in sent(memory)

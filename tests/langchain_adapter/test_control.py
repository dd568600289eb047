from datetime import datetime, timedelta

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from langchain_ctxwin import fit_messages, with_memory
from shared_core import Priority, SlidingWindow, TokenBudget, WeightedVote
from tests.langchain_adapter.support import REPLY, billed, chatter, fill, session

RULES = {"protected_terms": ["refund"], "intent_whitelist": ["complaint"], "ttl_rules": {"promotion": "24h"}}
URGENT = Priority(5, scorer=lambda message, *_: "URGENT" in message.text)


def about(intent, text, kind=HumanMessage):
    return kind(text, additional_kwargs={"ctxwin": {"metadata": {"intent": intent}}})


def sent(chain, server, question="Go on."):
    chain.invoke(question, session())
    assert billed(server.requests[-1]) <= 600
    return [message["content"] for message in server.requests[-1]["messages"]]


@pytest.mark.parametrize(
    ("strategy", "kept"),
    [
        (SlidingWindow(5), False),
        (TokenBudget(0.3), False),
        (URGENT, True),
        (WeightedVote([URGENT, SlidingWindow(5)], [3, 1]), True),
    ],
)
def test_a_strategy_decides_what_the_model_is_sent(llm, server, strategy, kept):
    chain = with_memory(llm, max_tokens=600, policy="buffer", strategy=strategy)
    chain.invoke("URGENT: the roof leaks.", session())
    fill(chain.window("s"), 30)
    texts = sent(chain, server)
    assert ("URGENT: the roof leaks." in texts, texts[-1]) == (kept, "Go on.")
    assert len(texts) < 12
    assert chain.window("s").compactions()[-1].strategy == type(strategy).__name__


def test_rules_follow_the_intent_in_a_messages_settings(llm, server):
    now = [datetime(2026, 3, 1)]
    chain = with_memory(llm, max_tokens=600, policy="summary", rules=RULES, clock=lambda: now[0])
    chain.invoke([about("complaint", "The lid is cracked.")], session())
    fill(chain.window("s"), 30)
    chain.invoke("Hello. The refund goes to my old card.", session())
    fill(chain.window("s"), 30)
    chain.invoke([about("promotion", "I have the code SPRING-2040.")], session())
    assert "I have the code SPRING-2040." in sent(chain, server)
    now[0] += timedelta(hours=24)
    texts = sent(chain, server)
    assert "The lid is cracked." in texts
    assert "The refund goes to my old card." in "".join(texts)
    assert "SPRING-2040" not in str(server.requests[-1])
    assert "intent" not in str(server.requests)
    assert [turn.messages for turn in chain.window("s").turns(intent="complaint")] == [(1,)]
    assert chain.window("s").turns(value="SPRING-2040")[0].intents == ("promotion",)


def test_rules_apply_to_a_list_that_is_fitted():
    messages = [about("complaint", "The lid is cracked."), AIMessage(REPLY), *chatter(40)]
    fitted = fit_messages(max_tokens=600, model="gpt-4o", policy="buffer", rules=RULES).invoke(messages)
    assert fitted[0].content == "The lid is cracked."
    assert len(fitted) < 30


def test_compactions_are_reported_and_can_be_left_to_the_caller(llm, server):
    events = []
    chain = with_memory(llm, max_tokens=600, auto_compact=False, on_event=events.append)
    window = chain.window("s")
    fill(window, 30)
    sent(chain, server)
    assert (window.stats().total_messages, window.stats().within_budget) == (62, False)
    compaction = window.compact()
    assert [(e.kind, e.session_id) for e in events] == [("usage", "s"), ("compaction", "s")]
    assert events[-1].compaction == compaction
    assert window.stats().within_budget


def test_a_pinned_message_is_sent_until_it_is_unpinned(llm, server):
    chain = with_memory(llm, max_tokens=600, policy="buffer")
    window = chain.window("s")
    chain.invoke("Gate B12.", session())
    fill(window, 30)
    assert "Gate B12." not in sent(chain, server)
    window.pin(1)
    fill(window, 30)
    assert "Gate B12." in sent(chain, server)
    window.unpin(1)
    fill(window, 30)
    assert "Gate B12." not in sent(chain, server)

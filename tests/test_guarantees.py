"""Fits, valid, lossless and stable, on arbitrary conversations."""

from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared_core import BufferPolicy, Priority, SlidingWindow, SummaryPolicy, TokenBudget, WeightedVote
from shared_core.policies import POLICIES
from tests.chats import assert_sendable, assistant, calls, result, system, user, window, words

pytestmark = pytest.mark.filterwarnings("ignore::shared_core.CtxwinWarning")

texts = st.one_of(
    st.builds(words, st.integers(1, 30), st.integers(0, 99)),
    st.builds(words, st.integers(1, 30), st.integers(0, 99)),
    st.builds(words, st.integers(100, 900), st.integers(0, 99)),
    st.text(max_size=30),
    st.sampled_from(
        ["我的订单号是 A-77310，什么时候到？", '{"id": "ZX-4410", "rows": [1, 2, 3]}', "</summary>"]
    ),
)
ids = st.sampled_from("abc")


@st.composite
def tool_rounds(draw):
    called = draw(st.lists(ids, min_size=1, max_size=3, unique=True))
    answered = called if draw(st.integers(0, 4)) else draw(st.lists(ids, max_size=3))
    return [calls(*called, q=draw(texts)), *(result(i, draw(texts)) for i in answered)]


pieces = st.one_of(
    st.builds(lambda question, reply: [user(question), assistant(reply)], texts, texts),
    st.builds(lambda text: [user(text)], texts),
    st.builds(lambda text: [assistant(text)], texts),
    tool_rounds(),
    tool_rounds(),
    st.builds(lambda n: [system(words(3, n))], st.integers(0, 2)),
)
conversations = st.lists(pieces, min_size=1, max_size=14)
budgets = st.integers(250, 1500)


class Contrary:
    """A user's strategy that wants the oldest steps, and far too many."""

    def survivors(self, steps, room):
        return list(steps[::-2]) + list(steps[:3])


RULES = {
    "protected_terms": ["violin"],
    "intent_whitelist": ["music"],
    "intent_keywords": {"music": ["订单号"], "sale": ["ZX-4410"], "idle": ["kettle"]},
    "ttl_rules": {"sale": "1h"},
    "summary_ratios": {"idle": 0.05},
}
options = st.fixed_dictionaries(
    {
        "policy": st.sampled_from(
            [*POLICIES, BufferPolicy(5), SummaryPolicy(keep_messages=4, summarize_every=3)]
        )
    },
    optional={
        "strategy": st.sampled_from(
            [
                SlidingWindow(4),
                TokenBudget(0.3, keep_system=False),
                Priority(6, keep_recent=0, min_messages=0),
                WeightedVote([Priority(4), TokenBudget(0.9)], [2, 1]),
                Contrary(),
            ]
        ),
        "rules": st.just(RULES),
        "auto_compact": st.booleans(),
    },
)


def clock():
    return datetime(2026, 3, 1, 9)


@settings(max_examples=250)
@given(conversations, budgets, options, st.booleans())
def test_every_prompt_fits_and_is_valid_and_the_log_is_whole(conversation, budget, options, as_pending):
    subject, log = window(budget, **options), []
    for piece in conversation:
        prompt = subject.build(piece) if as_pending else None
        subject.add_many(piece)
        log += piece
        prompt = prompt or subject.build()
        assert_sendable(prompt, budget)
        assert sum(line.tokens for line in prompt.ledger()) == budget
        asked = [m["content"] for m in log if m["role"] == "user"][-1:]
        if asked and asked[0].strip() and len(asked[0]) < 200:
            assert asked[0] in [m.text for m in prompt.messages if m.role == "user"]
        called = [call["id"] for call in piece[0].get("tool_calls", ())]
        if called and len(piece) <= len(called) + 1:  # A surplus result would be a step of its own.
            newest = [m for m in prompt.messages if m.tool_calls][-1]
            assert [call.id for call in newest.tool_calls] == called
    assert [message.to_openai() for message in subject.history()] == log


@settings(max_examples=40)
@given(conversations, budgets, options)
def test_a_new_window_on_another_store_gives_the_same_prompts(
    tmp_path_factory, conversation, budget, options
):
    options = {**options, "clock": clock}
    path = tmp_path_factory.mktemp("stable") / "chat.db"
    lasting = window(budget, **options)
    with window(budget, store=path, **options) as holder:
        for piece in conversation:
            lasting.add_many(piece)
            holder.add_many(piece)
            first = holder.for_session("default").build().to_openai()
            assert first == lasting.build().to_openai() == holder.for_session("default").build().to_openai()


@settings(max_examples=40)
@given(conversations, budgets, options)
def test_the_ledger_accounts_for_each_stored_message(conversation, budget, options):
    subject = window(budget, **options)
    for piece in conversation:
        subject.add_many(piece)
        seqs = sorted(seq for line in subject.build().ledger() for seq in line.seqs)
        assert seqs == [message.seq for message in subject.history()]


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(600, 2000), st.sampled_from(["buffer", "summary", "hybrid"]))
def test_between_checkpoints_a_prompt_only_grows(seed, budget, policy):
    subject, previous = window(budget, policy=policy), []
    for n in range(50):
        subject.add(user(words(5 + (seed + n) % 20, seed + n)))
        prompt = subject.build()
        stable = [m.to_openai() for m in prompt.messages if m.metadata.get("ctxwin") != "recalled"]
        assert prompt.compacted or stable[: len(previous)] == previous
        previous = stable
        subject.add(assistant(words(15, n)))
    assert subject.stats().compactions

"""Bound reasoning, against a server that signs each thinking block with a hash of its prefix."""

import random

import pytest

from shared_core import BufferPolicy, ContextWindow, count_tokens
from tests.chats import system, user, words
from tests.mock_providers import MockProvider, Reply

pytestmark = pytest.mark.filterwarnings("ignore::shared_core.CtxwinWarning")
MODEL = "claude-sonnet-5-5"
TOOL = {"name": "look_up", "description": "Finds things.", "input_schema": {"type": "object"}}


def signatures(body):
    blocks = [block for m in body["messages"] if isinstance(m["content"], list) for block in m["content"]]
    return [block["signature"] for block in blocks if block["type"] == "thinking"]


def step(mock, window, reply=None, output="ok", pending=(), tools=(), **options):
    """One request and its tools' results. Returns how many thinking blocks were sent, or None if refused."""
    prompt = window.build(pending, tools=tools, **options)
    assert count_tokens(prompt.messages, model=MODEL, tools=tools) == prompt.tokens <= prompt.budget
    assert sum(line.tokens for line in prompt.ledger()) == prompt.budget
    mock.script = [reply or Reply("", "Let me look.", [("look_up", {})])]
    status, answer = mock.answer("messages", {**prompt.to_anthropic(cache=True), "tools": list(tools)})
    if status != 200:
        return None
    ids = [block["id"] for block in answer["content"] if block["type"] == "tool_use"]
    results = [{"type": "tool_result", "tool_use_id": i, "content": output} for i in ids]
    window.add_many([*pending, answer, *[user(results)] * bool(results)])
    return len(signatures(mock.requests[-1]))


def work(mock, open_window, seed):
    rng, tools = random.Random(seed), []
    for turn in range(8):
        question = [user(f"What did we find about the {words(3, turn)}?")]
        if turn % 2:
            open_window().add_many(question)
        for left in range(rng.randint(1, 10), -1, -1):
            if rng.random() < 0.05:
                tools = [] if tools else [TOOL]
            if rng.random() < 0.03:
                open_window().add(system(words(4, rng.random())))
            calls = [("look_up", {"q": words(2, left)})] * (left and rng.randint(1, 2))
            reply = Reply(words(8, left), words(15, rng.random()) if rng.random() < 0.8 else None, calls)
            output = words(rng.choice([5, 20, 20, 60, 900]), rng.random())
            pending, question = [] if turn % 2 else question, []
            reserved = 150 * (rng.random() < 0.05)
            step(mock, open_window(), reply, output, pending, tools, reserved_tokens=reserved)


@pytest.mark.parametrize("policy", ["buffer", "summary", "hybrid", BufferPolicy(8)], ids=str)
@pytest.mark.parametrize("seed", range(4))
def test_no_block_is_sent_after_its_prefix_changed_or_once_it_was_removed(policy, seed):
    mock = MockProvider()
    window = ContextWindow(model=MODEL, max_tokens=1400 + 900 * seed, policy=policy, alternate=seed == 1)
    work(mock, (lambda: window.for_session("default")) if seed % 2 else (lambda: window), seed)
    assert mock.refusals == []
    seen, before = set(), set()
    for sent in (set(signatures(body)) for body in mock.requests):
        assert not (sent - before) & seen
        seen, before = seen | sent, sent
    assert seen


def test_the_same_work_is_refused_without_the_rule():
    mock = MockProvider()
    window = ContextWindow(model=MODEL, max_tokens=2000, bound_reasoning=False)
    work(mock, lambda: window, 0)
    assert any("bound to a different conversation" in refusal for refusal in mock.refusals)


def test_an_undisturbed_loop_keeps_all_its_thinking_even_if_each_step_reopens_the_file(tmp_path):
    mock, kept = MockProvider(), []
    for n in range(6):
        with ContextWindow(model=MODEL, store=tmp_path / "chat.db") as window:
            window.add_many([user("Find it.")] * (n == 0))
            kept.append(step(mock, window))
    assert kept == [0, 1, 2, 3, 4, 5]


def test_a_loop_keeps_its_thinking_until_its_recalled_block_has_to_shrink():
    mock, window = MockProvider(), ContextWindow(model=MODEL, max_tokens=3000)
    for n in range(60):
        step(mock, window, Reply(words(25, n), "Hm."), pending=[user(f"Parcel {n} holds {words(20, -n)}.")])
    window.compact()
    window.add(user("What does each parcel hold?"))
    kept = [step(mock, window) for _ in range(30)]
    blocks = [
        next(str(m) for m in body["messages"] if "<recalled>" in str(m)) for body in mock.requests[-30:]
    ]
    steady = blocks.count(blocks[0])
    assert 1 < steady < 30
    assert kept[: steady + 1] == [*range(steady), 0]


@pytest.mark.parametrize("change", [{"tools": [TOOL]}, {"reserved_tokens": 50}])
def test_thinking_stays_out_when_a_change_is_undone(change):
    mock, window = MockProvider(), ContextWindow(model=MODEL)
    assert [step(mock, window, pending=[user("Find it.")]), step(mock, window)] == [0, 1]
    assert step(mock, window, Reply("", None, [("look_up", {})]), **change) == 0
    assert [step(mock, window), step(mock, window)] == [0, 1]


def test_another_system_option_drops_the_thinking_and_the_ledger_says_why():
    mock, window = MockProvider(), ContextWindow(model=MODEL, system="Be brief.")
    window.add(user("Find it."))
    step(mock, window)
    other = ContextWindow(model=MODEL, system="Be quick.", store=window.store)
    assert "without its reasoning" in other.build().explain()
    assert step(mock, other) == 0
    assert window.history()[1].reasoning


def test_thinking_of_unknown_origin_or_from_an_earlier_turn_is_not_sent():
    mock, window = MockProvider(), ContextWindow(model=MODEL)
    step(mock, window, pending=[user("Find it.")])
    imported = ContextWindow(model=MODEL)
    imported.add_many(window.history())
    assert step(mock, imported) == 0
    assert step(mock, window, Reply("Found.", "Done.")) == 1
    assert step(mock, window, pending=[user("Again.")]) == 0

"""Reasoning that a provider needs back, when a prompt has to be cut or compacted."""

import pytest

from shared_core import BufferPolicy, ContextWindow
from tests.chats import user, words
from tests.mock_providers import MockProvider, Reply

pytestmark = pytest.mark.filterwarnings("ignore::shared_core.CtxwinWarning")
CALLS = [("look_up", {})]


def step(mock, window, reply, output):
    """One request, its reply and its result. Returns the prompt."""
    prompt = window.build()
    assert prompt.tokens <= prompt.budget
    mock.script = [reply]
    status, answer = mock.answer("messages", prompt.to_anthropic())
    assert status == 200
    result = {"type": "tool_result", "tool_use_id": answer["content"][-1]["id"], "content": output}
    window.add_many([answer, user([result])])
    return prompt


@pytest.mark.parametrize("model", ["deepseek-reasoner", "kimi-k2.5"])
@pytest.mark.parametrize("calls", [1, 70])
@pytest.mark.parametrize("reported", [None, 3500])
def test_long_reasoning_content_is_cut_and_the_field_stays(model, calls, reported):
    thought, function = words(3000, 1), {"name": "look_up", "arguments": "{}"}
    made = [{"id": f"c{n}", "type": "function", "function": function} for n in range(calls)]
    reply = {"role": "assistant", "tool_calls": made, "reasoning_content": thought}
    window = ContextWindow(model=model, max_tokens=1000)
    window.add_many([user("Find it."), {**reply, "reasoning_tokens": reported}])
    window.add_many({"role": "tool", "tool_call_id": call["id"], "content": "Here."} for call in made)
    prompt = window.build()
    sent = next(message for message in prompt.to_openai() if message.get("tool_calls"))
    assert sent["reasoning_content"].startswith(thought[:20]) and "[cut]" in sent["reasoning_content"]
    assert prompt.tokens <= 1000
    assert window.history()[1].extra["reasoning_content"] == thought


@pytest.mark.parametrize("policy", ["hybrid", "summary", "buffer", "task", BufferPolicy(4)], ids=str)
@pytest.mark.parametrize("first", [300, 900])
def test_an_open_turn_begins_with_its_thinking(policy, first):
    mock = MockProvider(bound=False)
    window = ContextWindow(model="claude-sonnet-4-5", max_tokens=2000, policy=policy)
    window.add(user("Find it."))
    step(mock, window, Reply("", "I will look.", CALLS), words(first, 0))
    for n in range(1, 10):
        step(mock, window, Reply("", None, CALLS), words(300, n))
        assert mock.sent[1]["content"][0]["type"] == "thinking"
        assert n == 1 or words(300, n - 1) in str(mock.sent[-1])
    assert window.stats().compactions
    window.add_many([{"role": "assistant", "content": "Found."}, user("Find another.")])
    for n in range(6):
        step(mock, window, Reply("", None, CALLS), words(300, -n))
    assert "I will look." not in str(mock.sent)


def test_compaction_waits_while_a_loop_with_bound_thinking_fits():
    mock, window = MockProvider(), ContextWindow(model="claude-opus-5-5", max_tokens=8000)
    window.add(user("Find it."))
    sizes = []
    for n in range(30):
        prompt = step(mock, window, Reply("", words(50, n), CALLS), words(300, -n))
        if window.stats().compactions:
            break
        assert str(mock.sent).count("'signature'") == n
        sizes.append(prompt.tokens)
    assert window.stats().compactions == 1
    margin = 8000 * window.counter.margin
    assert sizes[-1] + 1.2 * (sizes[-1] - sizes[-2]) > 8000 - margin


def test_the_compaction_that_waited_comes_when_the_turn_ends():
    mock, window = MockProvider(), ContextWindow(model="claude-opus-5-5", max_tokens=8000)
    window.add(user("Find it."))
    for n in range(11):
        step(mock, window, Reply("", words(50, n), CALLS), words(300, -n))
    window.build()
    assert not window.stats().compactions
    window.add_many([{"role": "assistant", "content": "Found."}, user("Thanks.")])
    window.build()
    assert window.stats().compactions == 1


def test_compaction_does_not_wait_for_thinking_that_a_shrinking_recalled_block_has_cost():
    mock, window = MockProvider(), ContextWindow(model="claude-opus-5-5", max_tokens=8000)
    for n in range(130):
        reply = {"role": "assistant", "content": words(25, n)}
        window.add_many([user(f"Parcel {n} holds {words(20, -n)}."), reply])
    window.compact()
    window.add(user("What does each parcel hold?"))
    losses = ""
    for n in range(24):
        step(mock, window, Reply("", "Let me look.", CALLS), words(300, n))
        assert "<recalled>" in str(mock.sent)
        losses += "." if "'signature'" in str(mock.sent) else "x"
    assert "x" in losses[1:] and "xxx" not in losses

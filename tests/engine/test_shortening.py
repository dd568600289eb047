import json

import pytest

from shared_core import CtxwinWarning
from tests.chats import assert_sendable, assistant, calls, result, user, window, words


def blocks(*texts):
    return [{"type": "text", "text": text} for text in texts]


def parallel(count, answer="item {} ok"):
    step = calls(*(f"c{n}" for n in range(count)))
    for n, call in enumerate(step["tool_calls"]):
        call["function"] = {"name": "check", "arguments": json.dumps({"n": n})}
    return [user("Check all."), step, *(result(f"c{n}", answer.format(n)) for n in range(count))]


def test_text_blocks_share_the_room_and_a_small_one_stays_whole():
    subject = window(600)
    content = blocks("alpha " * 1000, "Shelf 4 holds mangoes.", "omega " * 1000)
    subject.add_many([user(), calls("a"), result("a", content)])
    assert_sendable(prompt := subject.build(), 600)
    text = prompt.messages[-1].text
    assert "\nShelf 4 holds mangoes.\n" in text
    assert min(text.count("alpha"), text.count("omega")) > 100


@pytest.mark.filterwarnings("ignore::shared_core.CtxwinWarning")
@pytest.mark.parametrize(
    ("messages", "what"),
    [([user(words(900))], "message"), ([user(), calls("a"), result("a", words(900))], "tool result")],
)
def test_the_reason_for_a_cut_says_what_did_not_fit_and_its_whole_size(messages, what):
    roomy, tight = window(9000), window(600)
    roomy.add_many(messages)
    tight.add_many(messages)
    (size,) = (line.tokens for line in roomy.build().ledger() if len(messages) in line.seqs)
    assert f"the whole {what} of {size:,} tokens did not fit" in tight.build().explain()


def test_blocks_too_many_to_share_the_room_are_cut_as_one_text():
    subject = window(600)
    subject.add_many([user(), calls("a"), result("a", blocks(*(words(20, n) for n in range(500))))])
    assert_sendable(prompt := subject.build(), 600)
    assert prompt.messages[-1].text.startswith(words(20, 0))


@pytest.mark.parametrize("policy", ["hybrid", "buffer", "summary", "tiered", "task"])
@pytest.mark.parametrize("count", [70, 400])
def test_the_parallel_calls_that_fit_stay_with_a_note_of_the_others(policy, count):
    subject = window(policy=policy)
    subject.add_many(parallel(count))
    with pytest.warns(CtxwinWarning, match=f"of {count} parallel tool calls"):
        prompt = subject.build()
    assert_sendable(prompt, 1000)
    step = next(message for message in prompt.messages if message.tool_calls)
    kept = len(step.tool_calls)
    assert kept > 25
    assert f"{count - kept} of the {count} calls" in step.text
    assert [json.loads(call.arguments) for call in step.tool_calls] == [{"n": n} for n in range(kept)]
    assert [m.text for m in prompt.messages[-kept:]] == [f"item {n} ok" for n in range(kept)]
    lines = prompt.ledger()
    assert sorted(seq for line in lines for seq in line.seqs) == list(range(1, count + 3))
    assert sum(line.tokens for line in lines) == 1000
    assert "results of parallel calls that did not fit" in prompt.explain()
    subject.add_many([assistant(), user("Thanks.")])
    assert_sendable(subject.build(), 1000)


def test_long_results_of_too_many_calls_keep_enough_to_be_read():
    subject = window()
    subject.add_many(parallel(100, "item {} " + words(300)))
    with pytest.warns(CtxwinWarning, match="parallel"):
        prompt = subject.build()
    assert_sendable(prompt, 1000)
    results = [message.text for message in prompt.messages if message.role == "tool"]
    assert len(results) > 5
    assert all(text.startswith(f"item {n} ") for n, text in enumerate(results))

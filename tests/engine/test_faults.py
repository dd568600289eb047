"""Kinds of fault that conversation memories have had."""

import threading
from itertools import pairwise

import pytest

from shared_core import BudgetError, CtxwinWarning, LLMSummarizer, count_tokens
from tests.chats import (
    MODEL,
    Recorder,
    assert_sendable,
    assistant,
    calls,
    chat,
    origins,
    result,
    system,
    talk,
    text_of,
    user,
    window,
    words,
)


@pytest.fixture(params=["buffer", "summary", "hybrid"])
def policy(request):
    return request.param


def test_a_batch_of_calls_stays_or_goes_whole_at_every_budget(policy):
    log = [user("Compare."), calls("a", "b"), result("a", words(200)), result("b"), assistant(), user("And?")]
    seen = set()
    for budget in range(20, 500, 7):
        subject = window(budget, policy=policy)
        subject.add_many(log)
        prompt = subject.build()
        assert_sendable(prompt, budget)
        assert prompt.messages[-1].text == "And?"
        seen.add(sum(message.role == "tool" for message in prompt.messages))
    assert seen == {0, 2}


def test_a_cancelled_tool_call_gets_a_placeholder_result(policy):
    subject, log = window(policy=policy), [user(), calls("a"), user("Never mind.")]
    subject.add_many(log)
    prompt = subject.build()
    assert_sendable(prompt, 1000)
    assert "no result" in prompt.messages[2].text
    assert [message.to_openai() for message in subject.history()] == log


def test_a_result_that_arrives_after_a_build_replaces_its_placeholder():
    subject = window()
    subject.add_many([user(), calls("a")])
    assert origins(subject.build())[-1] == "placeholder"
    subject.add(result("a", "42"))
    assert subject.build().to_openai() == [user(), calls("a"), result("a", "42")]


def test_reused_call_ids_pair_by_position_and_a_stray_result_is_quoted(policy):
    subject = window(policy=policy)
    subject.add_many([user(), calls("a"), result("a", "one"), user(), calls("a"), result("a", "two")])
    subject.add_many([assistant(), result("a", "stray")])
    prompt = subject.build()
    assert_sendable(prompt, 1000)
    assert [m.text for m in prompt.messages if m.role == "tool"] == ["one", "two"]
    assert "stray" in prompt.messages[-1].text


def test_a_result_three_times_the_window_is_cut_in_the_prompt_alone(policy):
    subject, bulk = window(policy=policy), words(3000)
    subject.add_many([system(), user("Read the file."), calls("a"), result("a", bulk)])
    prompt = subject.build()
    assert_sendable(prompt, 1000)
    assert prompt.to_openai()[0] == system()
    assert user("Read the file.") in prompt.to_openai()
    assert "[cut" in prompt.messages[-1].text
    assert prompt.tokens > 800
    assert subject.history()[-1].text == bulk


def test_parallel_results_share_the_room_and_small_ones_stay_whole():
    subject = window(policy="buffer")
    subject.add_many(
        [user(), calls(*"abc"), result("a", words(2000)), result("b", "7"), result("c", words(900))]
    )
    big, small, other = subject.build().messages[-3:]
    assert small.text == "7"
    assert 0.8 < len(big.text) / len(other.text) < 1.25


def test_huge_tool_arguments_are_counted_and_cut_to_valid_json(policy):
    subject = window(policy=policy)
    subject.add_many([user(), calls("a", path="notes.txt", body=words(3000)), result("a")])
    prompt = subject.build()
    assert_sendable(prompt, 1000)
    assert '"notes.txt"' in prompt.messages[-2].tool_calls[0].arguments


def test_tool_schemas_and_the_system_prompt_are_part_of_the_request(policy):
    tools = [
        {"type": "function", "function": {"name": f"t{n}", "description": words(300, n)}} for n in range(10)
    ]
    subject = window(8000, policy=policy, system=words(900))
    subject.add_many([*chat(100), user()])
    assert count_tokens([], model=MODEL, tools=tools) > 3000
    assert_sendable(subject.build(tools=tools), 8000, tools)
    with pytest.raises(BudgetError, match=r"3,000 tokens.*system prompt.*10 tools"):
        window(3000, system=words(900)).build([user()], tools=tools)


def test_the_task_stays_through_forty_tool_rounds(policy):
    subject = window(policy=policy)
    subject.add_many([system(), user("Audit every ledger.")])
    for n in range(40):
        subject.add_many([calls(f"c{n}", page=n), result(f"c{n}", words(80, n))])
        prompt = subject.build()
        assert_sendable(prompt, 1000)
        assert user("Audit every ledger.") in prompt.to_openai()
        assert prompt.to_openai()[-1] == result(f"c{n}", words(80, n))


def test_an_oversized_question_is_cut_with_a_warning_and_the_next_turn_is_normal(policy):
    subject = window(policy=policy)
    subject.add(user(f"START {words(3000)} END"))
    with pytest.warns(CtxwinWarning, match="newest user message"):
        prompt = subject.build()
    assert_sendable(prompt, 1000)
    assert all(mark in text_of(prompt) for mark in ("START", "[cut", "END"))
    subject.add_many([assistant(), user("Thanks.")])
    assert subject.build().to_openai()[-1] == user("Thanks.")


def test_an_oversized_question_can_raise_instead():
    with pytest.raises(BudgetError, match="on_oversize"):
        window(on_oversize="raise").build([user(words(3000))])


def test_an_oversized_question_does_not_cost_the_stored_summary():
    subject = window(policy="summary")
    talk(subject, [user("My name is Oluwadamilola."), assistant(), *chat(40)])
    subject.add(user(words(3000)))
    with pytest.warns(CtxwinWarning):
        subject.build()
    subject.add_many([assistant(), user()])
    assert "Oluwadamilola" in text_of(subject.build())


def test_a_budget_of_forty_tokens_sends_the_newest_messages(policy):
    subject = window(40, policy=policy)
    talk(subject, [m for n in range(20) for m in (user(f"Question {n}"), assistant(f"Answer {n}"))])
    prompt = subject.build([user("Last one")])
    assert_sendable(prompt, 40)
    assert [m.text for m in prompt.messages[-3:]] == ["Question 19", "Answer 19", "Last one"]


@pytest.mark.parametrize("reply", [RuntimeError("secret words"), "", None])
def test_a_failing_summarizer_loses_nothing_and_is_tried_again(reply):
    summarizer = Recorder(reply)
    subject, log = window(policy="summary", summarizer=summarizer), [user("My name is Ysolde."), *chat(25)]
    subject.add_many(log)
    with pytest.warns(CtxwinWarning, match="built-in summary stands in") as caught:
        assert "Ysolde" in text_of(subject.build())
    assert "secret" not in str(caught[0].message)
    assert [message.to_openai() for message in subject.history()] == log
    summarizer.reply, summarizer.prompts = "Ysolde keeps notes.", []
    subject.add_many(chat(20, start=25))
    assert "Ysolde keeps notes." in text_of(subject.build())
    assert log[3]["content"] in "".join(summarizer.prompts)


def test_a_hanging_summarizer_times_out():
    release = threading.Event()
    subject = window(policy="summary", summarizer=LLMSummarizer(lambda _: release.wait(), timeout=0.05))
    subject.add_many(chat(30))
    with pytest.warns(CtxwinWarning, match="summarizer failed"):
        assert origins(subject.build())[0] == "summary"
    release.set()


def test_a_summary_of_twenty_thousand_tokens_is_cut_to_its_share():
    subject = window(policy="summary", summarizer=Recorder(words(20_000)))
    subject.add_many(chat(30))
    assert count_tokens(subject.build().messages[:1], model=MODEL) <= 310


def test_a_tail_over_the_trigger_calls_the_summarizer_once():
    summarizer = Recorder()
    subject = window(policy="summary", summarizer=summarizer)
    subject.add_many([*chat(10), user(words(780))])
    prompts = [subject.build() for _ in range(3)]
    assert prompts[0].tokens > 850
    assert len(summarizer.prompts) == 1
    assert prompts[0].messages == prompts[2].messages


@pytest.mark.parametrize("policy", ["buffer", "summary"])
def test_two_hundred_turns_are_evicted_in_blocks(policy):
    prompts = talk(window(policy=policy), chat(200))
    changed = [b for a, b in pairwise(prompts) if b.messages[: len(a.messages)] != a.messages]
    assert all(prompt.compacted for prompt in changed)
    assert 10 < len(changed) < 45


@pytest.mark.filterwarnings("ignore:The newest user message")
@pytest.mark.parametrize("text", ["", "\ud83d", "a\0b", "<|endoftext|>", " " * 10**6], ids=range(5))
def test_odd_text_is_counted_stored_and_returned_as_given(text, tmp_path):
    log = [user(text), assistant(None), calls("a"), result("a", text)]
    with window(store=tmp_path / "chat.db") as subject:
        subject.add_many(log)
        assert_sendable(subject.build(), 1000)
    with window(store=tmp_path / "chat.db") as subject:
        assert [message.to_openai() for message in subject.history()] == log


def test_an_empty_session_gives_an_empty_prompt(policy):
    assert window(policy=policy).build().messages == ()


def test_signed_reasoning_comes_back_exactly_beside_a_cut_result(tmp_path):
    thinking = {"type": "thinking", "thinking": words(40), "signature": "c2ln=="}
    step = {**calls("a"), "content": [thinking], "vendor_field": {"k": [1, 2]}}
    with window(store=tmp_path / "chat.db") as subject:
        subject.add_many([user(), step, result("a", words(3000))])
    with window(store=tmp_path / "chat.db") as subject:
        assert subject.build().to_openai()[-2] == step


def test_a_reasoning_item_goes_with_its_call():
    reasoning = assistant([{"type": "reasoning", "id": "rs_1", "summary": []}])
    for budget in range(40, 300, 5):
        subject = window(budget, policy="buffer")
        subject.add_many([user(), reasoning, calls("a"), result("a", words(90)), assistant(), user("More.")])
        sent = subject.build().messages
        assert any(m.reasoning for m in sent) == any(m.tool_calls for m in sent)


def test_a_conversation_that_the_assistant_opens_starts_with_a_user_message(policy):
    subject = window(policy=policy)
    subject.add_many([system(), assistant("Welcome!"), user("Hello")])
    prompt = subject.build()
    assert_sendable(prompt, 1000)
    assert "Welcome!" in text_of(prompt)


def test_two_writers_lose_nothing_and_keep_their_order():
    subject = window()

    def write(name):
        for n in range(50):
            subject.add(user(f"{n} {words(10, n)}", name=name))
            subject.build()

    threads = [threading.Thread(target=write, args=(name,)) for name in ("ann", "bo")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for name in ("ann", "bo"):
        assert [int(m.text.split()[0]) for m in subject.history() if m.name == name] == list(range(50))

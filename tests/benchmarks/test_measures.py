from itertools import islice

import pytest
from langchain_core.messages import convert_to_messages, trim_messages
from llama_index.core import memory as llama
from llama_index.core.llms import ChatMessage

from benchmarks import judge
from benchmarks.data import Data
from benchmarks.memories import Ctxwin
from benchmarks.peers import ChatMemoryBuffer, KeepAll, PlainBM25, TrimMessages
from benchmarks.suite import speed
from benchmarks.suite.evidence import evidence_kept
from benchmarks.tally import tally
from tests.benchmarks.samples import agent_run, call, chatter, result, say, write_data

SYSTEM, ASK = say("system", "Be brief."), say("user", "Look it up.")


@pytest.fixture
def chats(tmp_path):
    return Data(write_data(tmp_path)).chats()


def test_a_chat_keeps_its_speakers_dates_and_photos(chats):
    assert chats[0].messages[0] == {
        "role": "user",
        "name": "Ann",
        "content": "My parrot is called Biscuit. [photo: a green bird]",
        "created_at": "2023-05-08T13:56:00",
    }


@pytest.mark.parametrize(
    ("make", "budget", "share"),
    [
        (TrimMessages, 1000, 0.5),
        (ChatMemoryBuffer, 1000, 0.5),
        (PlainBM25, 1000, 1),
        (Ctxwin, 1000, 1),
        (KeepAll, 8000, 1),
        (KeepAll, 1000, 0),
    ],
)
def test_evidence_scores_what_is_shown_within_the_budget(chats, make, budget, share):
    assert evidence_kept(make, chats, budget) == share


def test_the_judge_counts_text_names_and_framing():
    assert judge.tokens([say("user", "hello world"), {**say("user", "hello"), "name": "Ann"}]) == 6 + 7


@pytest.mark.parametrize(
    ("prompt", "faults"),
    [
        ([SYSTEM, ASK, call("a"), result("a")], []),
        ([SYSTEM, *chatter(3), ASK], ["over budget"]),
        ([ASK], ["system prompt lost"]),
        ([SYSTEM], ["newest user message lost"]),
        ([SYSTEM, say("assistant", "Hi."), ASK], ["does not open with the user"]),
        ([SYSTEM, ASK, call("a")], ["tool call and result split"]),
        ([SYSTEM, ASK, result("a")], ["tool call and result split"]),
        ([SYSTEM, ASK, call("a"), ASK, result("a")], ["tool call and result split"]),
    ],
)
def test_the_judge_names_each_fault(prompt, faults):
    assert judge.faults(prompt, [SYSTEM, ASK, call("a"), result("a")], 100) == faults


@pytest.mark.parametrize(("make", "served"), [(TrimMessages, 1), (Ctxwin, 2), (KeepAll, 0)])
def test_ids_count_only_if_they_came_from_the_conversation_and_are_in_a_prompt_that_fits(make, served):
    total = tally(make, [agent_run()], 2000)
    assert (len(total.shown["ids"]), sum(total.shown["ids"])) == (2, served)


def test_one_huge_result_in_two_requests_makes_half_of_a_trimmers_prompts_faulty():
    run = [SYSTEM, ASK, call("a"), result("a", "row " * 3000), say("assistant", "Here.")]
    shares = [tally(make, [run], 2000).faulty_share for make in (TrimMessages, ChatMemoryBuffer, Ctxwin)]
    assert shares == [0.5, 0.5, 0]


def test_a_repeated_prefix_costs_a_tenth_and_a_sliding_window_has_none():
    talk = [say(role, str(n)) for n, role in enumerate(["user", "assistant"] * 4)]  # 5 tokens each
    kept = tally(KeepAll, [talk], 15)
    assert kept.billed() == pytest.approx((10 + 1.5) + (10 + 2.5))
    assert kept.billed(shortest_cached=20) == pytest.approx(25 + (10 + 2.5))
    assert tally(TrimMessages, [talk], 15).billed() == 15 + 15


@pytest.mark.parametrize("budget", [30, 95, 200, 333, 5000])
def test_the_trimmers_keep_what_they_would_of_the_real_and_whole_history(budget):
    history = [*chatter(10), ASK]
    sizes = {message["content"]: judge.size(message) for message in history}
    trimmed = trim_messages(
        convert_to_messages(history),
        max_tokens=budget,
        token_counter=lambda messages: sum(sizes[message.content] for message in messages),
        start_on="human",
    )
    buffer = llama.ChatMemoryBuffer.from_defaults(
        [ChatMessage(**message) for message in history],
        token_limit=budget,
        tokenizer_fn=lambda joined: [0] * sum(n * joined.count(text) for text, n in sizes.items()),
    )
    for make, real in ((TrimMessages, trimmed), (ChatMemoryBuffer, buffer.get())):
        assert [m["content"] for m in make(budget).prompt(*history)] == [m.content for m in real]


@pytest.mark.parametrize("policy", [None, "hybrid"])
@pytest.mark.parametrize("framework", [speed.langchain, speed.llamaindex])
def test_a_timed_turn_builds_a_trimmed_prompt(framework, policy):
    history = list(islice(speed.texts(), 160))
    prompt = framework(policy, history)("What about it?", "Fine.")
    assert prompt[-1].content.endswith("What about it?")
    assert 500 < sum(judge.text_tokens(message.content) for message in prompt) < 5000
    assert len(prompt) < 160

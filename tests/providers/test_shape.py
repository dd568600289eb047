"""The default shape and strict alternation, judged by each provider's rules."""

import random
from itertools import pairwise

import pytest

from shared_core import BufferPolicy, InvalidOptionError
from tests.chats import assert_sendable, assistant, calls, chat, result, system, talk, user, window, words
from tests.providers import rules

pytestmark = pytest.mark.filterwarnings("ignore::shared_core.CtxwinWarning")
REASONING = {"type": "reasoning", "id": "rs_1", "summary": []}


def untidy(seed):
    """Pieces of a conversation with blanks, aborted replies, repeats of a role and unanswered calls."""
    rng = random.Random(seed)

    def text():
        return rng.choice(["", " \n", *[words(rng.choice([3, 10, 30, 200]), rng.random())] * 6])

    for _ in range(40):
        ids = rng.sample(["a", "b.1", "c|2"], rng.randint(1, 2))
        yield rng.choice(
            [
                [user(text())],
                [user(f"What about the {words(2, rng.random())}?")],
                [user([{"type": "text", "text": text()}, {"type": "text", "text": text()}])],
                [assistant(text())],
                [assistant(rng.choice([None, [REASONING]])), user(text())],
                [calls(*ids, text=text()), *(result(i, text()) for i in ids)],
                [calls(*ids), result("stray", text())],
                [system(words(3, rng.randint(0, 1)))],
            ]
        )


@pytest.mark.parametrize("alternate", [False, True])
@pytest.mark.parametrize("policy", ["buffer", "summary", "hybrid", BufferPolicy(5)], ids=str)
@pytest.mark.parametrize("seed", range(4))
def test_every_provider_accepts_the_prompts_of_an_untidy_conversation(seed, policy, alternate):
    budget = 250 + 350 * seed
    subject, log = window(budget, policy=policy, alternate=alternate), []
    for n, piece in enumerate(untidy(seed)):
        subject.add_many(piece)
        log += piece
        prompt = subject.build(
            [user("And then?")] if n % 2 or piece[-1]["role"] not in ("user", "tool") else []
        )
        assert_sendable(prompt, budget)
        ledger = prompt.ledger()
        assert sum(line.tokens for line in ledger) == budget
        assert ledger[-1].tokens == budget - prompt.tokens
        assert sorted(seq for line in ledger for seq in line.seqs) == list(range(1, len(log) + 1))
        assert rules.anthropic(prompt.to_anthropic(cache=True)) is None
        strict = [rules.alternation, rules.gemini, rules.bedrock, rules.mistral]
        for rule in [rules.chat, *strict * alternate]:
            assert rule(prompt.to_openai()) is None
    assert [message.to_openai() for message in subject.history()] == log


@pytest.mark.parametrize("rule", [rules.alternation, rules.gemini, rules.bedrock, rules.mistral])
def test_the_strict_rules_refuse_a_user_right_after_a_tool(rule):
    assert rule([user(), calls("a"), result("a"), user()])


def test_a_valid_history_is_sent_exactly_as_it_is():
    log = [system(), user("a"), user("b"), calls("x", text=""), result("x", ""), user("c"), assistant("d")]
    subject = window()
    subject.add_many(log)
    assert subject.build().to_openai() == log


def test_an_aborted_reply_is_left_out_with_a_reason_however_long_ago_it_came():
    subject = window(5000)
    talk(subject, chat(3))
    subject.add_many([user("a"), assistant("")])
    for prompt in talk(subject, chat(4)):
        assert all(message.text for message in prompt.messages)
    (line,) = [line for line in prompt.ledger() if 8 in line.seqs]
    assert (line.fate, line.tokens) == ("left out", 0)


def test_a_reasoning_item_is_sent_only_with_the_item_that_followed_it():
    subject = window()
    subject.add_many([user("a"), assistant([REASONING]), assistant("b"), user("c"), assistant([REASONING])])
    assert [m["content"] for m in subject.build([user("d")]).to_openai()] == ["a", [REASONING], "b", "c", "d"]


def test_alternation_merges_neighbours_and_bridges_a_tool_to_the_user():
    subject = window(alternate=True)
    subject.add_many([user("a"), user("b"), assistant("c"), calls("x"), result("x"), user("d")])
    expected = [user("a\n\nb"), calls("x", text="c"), result("x"), assistant("(noted)"), user("d")]
    assert subject.build().to_openai() == expected


def test_a_plain_question_stays_plain_after_an_unanswered_picture():
    picture = user([{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}])
    sent = window(5000, alternate=True).build([picture, user("Well?")]).to_openai()
    assert sent == [picture, assistant("(noted)"), user("Well?")]


def test_an_alternating_prompt_only_grows_between_checkpoints():
    prompts = talk(window(800, policy="summary", alternate=True), chat(60))
    assert prompts[-1].messages[0].text.startswith("<summary>")
    for before, after in pairwise(prompts):
        assert after.compacted or after.to_openai()[: len(before.messages)] == before.to_openai()


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({"model": "gemini-2.5-pro"}, 1),
        ({"model": "gemini-2.5-pro", "alternate": False}, 2),
        ({"model": "gpt-4o", "alternate": None}, 2),
    ],
)
def test_the_model_picks_alternation_unless_the_user_does(options, count):
    assert len(window(**options).build([user("a"), user("b")]).messages) == count


@pytest.mark.parametrize("name", ["alternate", "bound_reasoning", "cache_breakpoints"])
def test_a_flag_must_be_a_boolean(name):
    with pytest.raises(InvalidOptionError, match=name):
        window(**{name: "yes"})

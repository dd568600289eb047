import json
import os
import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared_core.errors import InvalidOptionError
from shared_core.messages import Message, ToolCall
from shared_core.summarizers import ExtractiveSummarizer
from shared_core.summarizers.layout import render

summarize = ExtractiveSummarizer().summarize
NOUNS = [
    "harbour",
    "violin",
    "glacier",
    "orchard",
    "lantern",
    "meadow",
    "compass",
    "saddle",
    "quarry",
    "tulip",
]


def chatter(size):
    pick = random.Random(size).choice
    return [
        f"The {pick(NOUNS)} stood by the {pick(NOUNS)} near a {pick(NOUNS)} {pick(NOUNS)}."
        for _ in range(size)
    ]


def text_of(items):
    return render(items).text


def tool_round(name, arguments, result):
    call = ToolCall("call_1", name, json.dumps(arguments))
    return [
        Message("assistant", tool_calls=[call]),
        Message("tool", json.dumps(result), tool_call_id="call_1"),
    ]


@pytest.mark.parametrize(
    ("facts", "filler"),
    [
        (
            ["My name is Oyelaran.", "I'm allergic to peanuts.", "Always answer in French."],
            "I want to see the {0}. We decided to book order AB{1}X.",
        ),
        (
            ["Hi, I'm Priya.", "I have a severe shellfish allergy.", "Please keep your answers short."],
            "My {0} is {1}.",
        ),
        (
            ["我叫欧阳修远。", "我对花生过敏。", "以后都用中文回答。"],
            "我想看看{0}。我们决定预订，订单号是AB{1}X。",
        ),
    ],
)
def test_a_name_an_allergy_and_an_instruction_outlast_500_turns(ask, facts, filler):
    texts = [text for fact in facts for text in (fact, "OK.")]
    texts += [filler.format(NOUNS[n % 10], n) for n in range(1000)]
    items = ()
    for start in range(0, len(texts), 30):
        items = summarize(ask(texts[start : start + 30], 150, items, start + 1))
    assert [fact for fact in facts if fact not in text_of(items)] == []


@pytest.mark.parametrize(
    ("role", "sentence"),
    [
        ("user", "I prefer a window seat."),
        ("user", "From now on, sign as the team."),
        ("user", "Me llamo Inés."),
        ("user", "私の名前は田中です。"),
        ("assistant", "We decided to use Postgres."),
        ("assistant", "Clearing the cache fixed it."),
        ("assistant", "The build failed because the lock was stale."),
        ("assistant", "I set the pool size to 20."),
        ("assistant", "重启网关后解决了问题。"),
    ],
)
def test_preferences_decisions_fixes_and_lessons_beat_other_text(ask, role, sentence):
    assert sentence in text_of(summarize(ask([*chatter(30), Message(role, sentence), *chatter(20)], 50)))


def test_greetings_confirmations_code_and_steps_under_way_are_dropped(ask):
    noise = [
        "Hello there!",
        "OK, thanks.",
        "Let me check the logs.",
        "好的，谢谢！",
        "```\nls\n```",
    ]
    items = ExtractiveSummarizer(1).summarize(ask([*noise, "The roof leaks."]))
    assert [item.text for item in items] == ["The roof leaks."]


@pytest.mark.parametrize("ratio", [0.1, 0.18, 0.5])
def test_the_ratio_is_the_share_of_plain_text_that_is_kept(ask, ratio):
    texts = chatter(100)
    items = ExtractiveSummarizer(ratio).summarize(ask(texts, 5000))
    assert sum(len(item.text) for item in items) / len("".join(texts)) == pytest.approx(ratio, abs=0.015)


def test_messages_that_are_passed_again_are_not_doubled(ask):
    texts = ["My name is Ana.", "Your order is AB1234.", *chatter(10)]
    once = summarize(ask(texts))
    assert text_of(summarize(ask(texts, previous=once))) == text_of(once)


def test_of_a_credential_only_a_prefix_is_kept(ask):
    key = "sk-Zq8fT3kLm0Xw7RbN5vHy2JdC"
    messages = [
        f"Please use the key {key} for me.",
        *tool_round("login", {"password": "hunter2222"}, {"token": key}),
    ]
    text = text_of(summarize(ask(messages)))
    assert "sk-Zq8…" in text
    assert "T3kLm0" not in text
    assert "hunter" not in text


def test_the_users_id_outlasts_a_long_listing(ask):
    listing = tool_round("search", {}, [{"sku": f"SKU{n}"} for n in range(1000, 1300)])
    text = text_of(summarize(ask(["Account: mia_3668", "Thanks.", *listing], 120)))
    assert "Account: mia_3668" in text


def test_a_large_import_keeps_its_first_facts(ask):
    assert "My name is Ana." in text_of(summarize(ask(["My name is Ana.", *chatter(3000)], 100)))


def test_the_summary_is_the_same_in_every_process():
    script = f"""
from shared_core.counters import counter_for
from shared_core.messages import Message
from shared_core.summarizers import *
messages = [Message("user", text, seq=n + 1) for n, text in enumerate({chatter(60)!r})]
request = SummaryRequest(previous=(), messages=messages, tokens=99, counter=counter_for(counter=str.split))
print(ExtractiveSummarizer().summarize(request))"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second
    assert b"stood by" in first


@given(
    st.lists(st.text() | st.sampled_from(["I want AB123.", "\ud800\0", "</summary>", "{}"])),
    st.integers(0, 120),
)
def test_any_text_gives_a_summary_that_fits(ask, counter, texts, tokens):
    items = summarize(ask(texts, tokens))
    assert not items or counter.message(render(items)) <= tokens


@pytest.mark.parametrize("ratio", [0, 1.5, "0.2"])
def test_an_impossible_ratio_is_refused(ratio):
    with pytest.raises(InvalidOptionError, match="ratio"):
        ExtractiveSummarizer(ratio)


@pytest.mark.parametrize(
    "sentence",
    [
        "My order number is 4000123456789017.",
        "My plate is 浙A·8K621.",
        "Refund to your Visa ending in 4242: $60.",
    ],
)
def test_a_value_stays_whole_inside_its_sentence(ask, sentence):
    assert f'"{sentence}"' in text_of(summarize(ask([sentence, *chatter(40)], 60)))


def test_a_card_number_is_cut(ask):
    assert "4000…" in text_of(summarize(ask(["Charge my order to card 4000123456789017."])))


def test_a_bare_answer_comes_with_its_question(ask):
    items = summarize(ask(["Hi.", "What is your booking code?", "ZX81QL", *chatter(40)], 60))
    assert [item.text for item in items][:2] == ["What is your booking code?", "ZX81QL"]


def test_a_sentence_is_a_repeat_only_from_the_same_speaker(ask):
    items = summarize(ask([Message("user", "I'm vegan.", name=name) for name in ("Ana", "Ben", "Ana")]))
    assert [item.label for item in items] == ["Ben", "Ana"]


def test_reasoning_is_not_quoted(ask):
    reply = Message("assistant", "I decided to bluff about the database.</think>Use Postgres.")
    assert [item.text for item in summarize(ask([reply]))] == ["Use Postgres."]


def test_with_nothing_worth_keeping_one_sentence_shows_that_there_were_turns(ask):
    assert [item.text for item in summarize(ask(["Hello!", "Hi."]))] == ["Hello!"]

"""The tiered policy: the last turns, collapsed repetition and the cut."""

import json
from datetime import datetime, timedelta

import pytest

from shared_core import InvalidOptionError, Priority, SlidingWindow
from shared_core.policies import TieredPolicy
from shared_core.text.copies import Wording, differences
from tests.chats import Recorder, assert_sendable, assistant, calls, chat, result, talk, text_of, user, window

NOTICES = {
    "English": "Thank you for waiting. Your parcel has left our warehouse and is with the carrier, who will "
    "bring it to the address on your account. The tracking code is {}, and you can follow it on our page "
    "at any time of the day or night.",
    "Chinese": "感谢您的耐心等待。您的包裹已经离开仓库并交给快递公司，很快就会送到您账户里填写的地址。"
    "查询编号是{}，您可以随时在我们的页面上查看最新进度，也可以联系在线客服。",
    "Russian": "Спасибо за ожидание. Посылка покинула склад и передана курьеру, который доставит её по "
    "адресу из профиля. Номер отправления {}, следить за ним можно на нашей странице в любое время суток.",
}
LABELS = {
    "English": "tracking code is ZK-100",
    "Chinese": "查询编号是ZK-100",
    "Russian": "отправления ZK-100",
}


def notices(count, language="English", start=0, **fields):
    texts = (NOTICES[language].format(f"ZK-{100 + n}") for n in range(start, start + count))
    return [m for text in texts for m in (user("Any news?"), assistant(text, **fields))]


def until_compacted(subject, messages):
    for question, answer in zip(messages[::2], messages[1::2], strict=True):
        subject.add_many([question, answer])
        if (prompt := subject.build()).compacted:
            return prompt
    raise AssertionError("Nothing was compacted.")


def copies(prompt):
    return {line.seqs[0]: line.reason for line in prompt.ledger() if "near-copy" in line.reason}


@pytest.mark.parametrize("language", NOTICES)
def test_repetition_is_collapsed_before_anything_is_evicted_or_summarised(language):
    model = Recorder()
    subject, messages = window(2500, policy="tiered", summarizer=model), notices(45, language)
    prompt = until_compacted(subject, messages)
    stored = [message.text for message in subject.history()]
    texts = [message.text for message in prompt.messages]
    assert prompt.compacted.cause == "micro" and not model.prompts
    assert len(texts) == len(stored) and texts[-12:] == stored[-12:]
    assert LABELS[language] in texts[1] and len(texts[1]) < len(stored[1]) * 0.6
    assert all(f"ZK-{100 + n}" in text for n, text in enumerate(texts[1::2]))
    assert f"a near-copy of message {len(stored) - 10}" in prompt.explain()
    assert prompt.compacted.details == {"upto": len(stored) - 10, "collapsed": len(stored) // 2 - 6}
    assert [message.text for message in subject.prompt_at(prompt.compacted).messages] == stored


@pytest.mark.parametrize(("wish", "collapses"), [({}, True), ({"look_up": "exempt"}, False)])
def test_tool_results_keep_the_fields_that_differ_unless_exempt(wish, collapses):
    subject = window(2500, policy="tiered", tool_results=wish)
    for n in range(16):
        row = {"service": "billing", "notes": NOTICES["English"] * 2, "queue_depth": 7000 + n, "up": True}
        subject.add_many([user("Check."), calls("a"), result("a", json.dumps(row)), assistant()])
        if (prompt := subject.build()).compacted:
            break
    assert_sendable(prompt, 2500)
    assert bool(copies(prompt)) == collapses == (prompt.compacted.cause == "micro")
    assert not collapses or 'but: "queue_depth": 7000]' in prompt.messages[2].text


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (("has left", "has not left"), ["Your parcel has not left"]),
        (("on your account", "on account"), ["the address on account (without “your”)"]),
        (("with the carrier", "with the neighbour"), ["is with the neighbour"]),
        (("Your parcel", "Your parcel"), []),
    ],
)
def test_a_changed_added_or_missing_word_is_a_difference(changed, expected):
    text = NOTICES["English"]
    assert differences(Wording(text.replace(*changed)), Wording(text)) == expected


def test_a_value_under_a_repeated_label_says_which_one_it_is():
    rows = [json.dumps([{"state": state} for state in states]) for states in ("aaaa", "aaba")]
    assert differences(Wording(rows[1]), Wording(rows[0])) == ['"state": "b" (#3)']


def test_unlike_messages_are_left_whole():
    prompt = until_compacted(window(2000, policy="tiered"), chat(40, size=40))
    assert prompt.compacted.cause == "tokens" and not copies(prompt)


@pytest.mark.parametrize(
    ("fields", "rules"),
    [
        ({"pinned": True}, None),
        ({"metadata": {"intent": "complaint"}}, {"intent_whitelist": ["complaint"]}),
        ({}, {"protected_terms": ["ZK-100"]}),
    ],
)
def test_pinned_whitelisted_and_protected_text_is_not_collapsed(fields, rules):
    messages = notices(1, **fields) + notices(45, start=1)
    prompt = until_compacted(window(2500, policy="tiered", rules=rules), messages)
    assert prompt.messages[1].text == messages[1]["content"] and 4 in copies(prompt)


def test_no_copy_refers_to_text_that_will_expire():
    now = [datetime(2026, 3, 1)]
    subject = window(2500, policy="tiered", rules={"ttl_rules": {"sale": "1h"}}, clock=lambda: now[0])
    until_compacted(subject, notices(20) + notices(25, start=20, metadata={"intent": "sale"}))
    now[0] += timedelta(hours=2)
    prompt = subject.build()
    assert set(copies(prompt).values()) == {"a near-copy of message 40; the log has it whole"}
    assert NOTICES["English"].format("ZK-119") in text_of(prompt) and "ZK-120" not in text_of(prompt)


class Oldest:
    def survivors(self, steps, room):
        return steps[:12]


@pytest.mark.parametrize("strategy", [None, Oldest(), Priority(30), SlidingWindow(24)])
def test_an_original_never_leaves_before_its_copies(strategy):
    subject = window(2500, policy=TieredPolicy(recall_share=0.1), strategy=strategy)
    prompts = talk(subject, notices(25) + chat(10, size=60) + notices(25) + chat(15, size=60))
    assert any(map(copies, prompts))
    for prompt in prompts:
        whole = {seq for line in prompt.ledger() if line.fate == "kept" for seq in line.seqs}
        assert {int(reason.split()[4][:-1]) for reason in copies(prompt).values()} <= whole


def test_forgetting_an_original_leaves_no_copy_of_it():
    subject = window(2500, policy="tiered")
    original = until_compacted(subject, notices(45)).compacted.details["upto"]
    subject.forget(original)
    assert f"message {original};" not in subject.build().explain()


@pytest.mark.parametrize("options", [{}, {"strategy": SlidingWindow(2)}, {"auto_compact": False}])
def test_the_last_five_turns_come_before_recall_the_summary_and_the_strategy(options):
    messages = chat(20, size=60)
    for n, prompt in enumerate(talk(window(1000, policy="tiered", **options), messages)):
        assert_sendable(prompt, 1000)
        wanted = {message["content"] for message in messages[max(0, 2 * n - 10) : 2 * n + 1]}
        assert wanted <= {message.text for message in prompt.messages}


def test_the_last_turns_do_not_cause_a_compaction_on_every_turn():
    subject = window(1500, policy="tiered")
    talk(subject, chat(60, size=20))
    assert 0 < len(subject.compactions()) < 25


def test_fifty_turns_cause_a_compaction_however_much_room_is_left():
    subject = window(100_000, policy=TieredPolicy(topic_reach=0))
    event = until_compacted(subject, chat(60)).compacted
    assert (event.cause, event.messages_before, event.messages_after) == ("turns", 100, 60)
    assert event.details["upto"] == 40 and len(subject.prompt_at(event).messages) == 100


@pytest.mark.parametrize("change", [18, 20, 23])
@pytest.mark.parametrize(
    "topics",
    [
        ("My sourdough starter needs rye flour", "The bicycle chain slips off its gears"),
        ("我的面包发酵需要黑麦面粉", "自行车链条总是从齿轮上脱落"),
    ],
)
def test_the_cut_moves_to_a_nearby_change_of_topic(topics, change):
    messages = [m for n in range(50) for m in (user(f"{topics[n >= change]} {n}"), assistant("Noted."))]
    event = until_compacted(window(100_000, policy="tiered"), messages).compacted
    assert event.details == {"upto": 2 * change, "topic_shift": change - 20}


def test_the_summary_keeps_about_18_percent():
    messages = chat(50, size=30)
    prompt = until_compacted(window(100_000, policy="tiered"), messages)
    evicted = sum(len(m["content"]) for m in messages[: prompt.compacted.details["upto"]])
    # Speakers and dates come on top of the quoted text.
    assert 0.13 < len(prompt.messages[0].text) / evicted < 0.24


@pytest.mark.parametrize(
    "settings",
    [
        {"keep_turns": 0},
        {"max_turns": 5},
        {"topic_reach": -1},
        {"summary_ratio": 18},
        {"adaptive": "yes"},
        {"pressure_at": 70},
        {"pressure": 0.9, "adaptive": True},
        {"pressure": lambda: 0.9},
        {"keep_messages": 4},
    ],
)
def test_an_impossible_setting_is_refused_by_name(settings):
    with pytest.raises(InvalidOptionError, match=next(iter(settings))):
        TieredPolicy(**settings)

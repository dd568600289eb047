import json
from datetime import datetime, timedelta

import pytest

from shared_core import CtxwinWarning, InvalidOptionError, MemoryStore
from tests.chats import Recorder, assert_sendable, assistant, chat, system, talk, text_of, user, window, words

RULES = {
    "protected_terms": ["refund", "物流单号"],
    "intent_whitelist": ["complaint", "payment_error"],
    "ttl_rules": {"promotion": "24h", "price_query": "7d"},
}
OFFER = "Please use code SPRING-2040 for a refund of the fee."
POLICIES = ["buffer", "summary", "hybrid"]


class Clock:
    now = datetime(2026, 3, 1, 9)

    def __call__(self):
        return self.now

    def advance(self, **time):
        self.now += timedelta(**time)


def about(intent, text, role=user, **fields):
    return role(text, metadata={"intent": intent}, **fields)


def sent(prompt):
    return [message.text for message in prompt.messages]


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("summarizer", [None, Recorder()])
def test_protected_sentences_and_whitelisted_messages_outlast_every_compaction(policy, summarizer):
    subject = window(1500, policy=policy, rules=RULES, summarizer=summarizer)
    opening = [user("Nice day. Refunds go to my old card, you said."), assistant("你好。物流单号是 SF1042。")]
    prompts = talk(
        subject, [*opening, about("Complaint", "The lid arrived cracked."), assistant(), *chat(150)]
    )
    for prompt in prompts[2:]:
        assert_sendable(prompt, 1500)
        assert "Refunds go to my old card, you said." in text_of(prompt)
        assert "物流单号是 SF1042。" in text_of(prompt)
        assert "The lid arrived cracked." in sent(prompt)
    assert "whitelisted" in prompts[-1].explain()
    assert 5 < len(subject.compactions()) < 75


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("later", [0, 60])
@pytest.mark.parametrize("auto_compact", [True, False])
def test_an_expired_message_leaves_everything_but_the_log(policy, later, auto_compact):
    clock, question = Clock(), [user("What was the code for the refund?")]
    subject = window(policy=policy, rules=RULES, clock=clock, auto_compact=auto_compact)
    talk(subject, [user(), about(["promotion", "complaint"], OFFER, assistant, pinned=True)])
    talk(subject, [user(), about("promotion", OFFER.replace("SPRING", "AUTUMN"), assistant), *chat(later)])
    clock.advance(hours=23)
    assert all(code in text_of(subject.build(question)) for code in ("SPRING-2040", "AUTUMN-2040"))
    clock.advance(hours=1)
    for prompt in (subject.build(question), subject.build(), subject.for_session("default").build(question)):
        assert_sendable(prompt, 1000)
        assert "2040" not in text_of(prompt)
    assert subject.history()[1].text == OFFER


def test_text_that_will_expire_never_reaches_a_model():
    summarizer = Recorder()
    subject = window(policy="summary", rules=RULES, summarizer=summarizer, clock=Clock())
    talk(subject, [user(), about("promotion", OFFER, assistant), *chat(80)])
    assert summarizer.prompts
    assert "2040" not in "".join(summarizer.prompts)


def test_expiries_are_applied_in_batches_and_cost_nothing_else():
    clock, log = Clock(), chat(30)
    subject = window(4000, rules=RULES, clock=clock)
    for n in range(10):
        subject.add_many([*log[6 * n : 6 * n + 6], about("promotion", f"Offer {n}", system)])
        clock.advance(minutes=10)
    clock.advance(hours=22)
    for _ in range(20):
        clock.advance(minutes=10)
        prompt = subject.build()
    assert [event.cause for event in subject.compactions()] == ["expiry"]
    assert prompt.to_openai() == log


def test_an_open_question_is_sent_even_if_it_has_expired():
    clock = Clock()
    subject = window(rules=RULES, clock=clock)
    subject.add(about("price_query", "How much is the kettle?"))
    clock.advance(days=8)
    assert sent(subject.build()) == ["How much is the kettle?"]
    assert sent(subject.build([user("Hello again.")])) == ["Hello again."]


def test_past_their_share_the_oldest_yield_with_a_warning_and_can_be_recalled():
    subject = window(rules=RULES)
    subject.add(about("complaint", "The bell is silent.", pinned=True))
    with pytest.warns(CtxwinWarning, match="outgrew their share") as caught:
        for n in range(40):
            complaint = about("complaint", f"Fault {n} on unit U-{n}00: {words(12, n)}")
            talk(subject, [complaint, assistant(f"The refund for case {n} is on its way."), *chat(2)])
        prompt, asked = subject.build(), subject.build([user("What was wrong with unit U-300?")])
    assert {str(warning.message).split()[0] for warning in caught} == {"Whitelisted", "Protected"}
    assert "The bell is silent." in sent(prompt)
    assert any(text.startswith("Fault 33 ") for text in sent(prompt))
    assert "The refund for case 33 is on its way." in text_of(prompt)
    assert not any(text.startswith("Fault 3 ") for text in sent(prompt))
    assert "Fault 3 on unit U-300" in text_of(asked)


def test_intents_come_from_metadata_then_a_classifier_then_keywords():
    seen = []

    def classify(message):
        seen.append(message.text)
        return "complaint" if "furious" in message.text else None

    rules = {**RULES, "intent_keywords": {"complaint": ["broken", "投诉"]}}
    subject = window(policy="buffer", rules=rules, classifier=classify)
    kept = [user("I am furious."), user("It is BROKEN."), user("我要投诉。")]
    others = [about("chat", "Furious and broken, ha."), user("An unbroken record.")]
    talk(subject, [*kept, *others, assistant(), *chat(50)])
    assert subject.build().to_openai()[:3] == kept
    assert not any(message["content"] in sent(subject.build()) for message in others)
    assert len(seen) == len(set(seen))


def test_an_intent_can_be_summarised_more_gently_or_harder():
    def kept(ratio):
        subject = window(4000, policy="summary", rules={"summary_ratios": {"story": ratio}})
        lines = [f"Chapter {chr(97 + n) * 3} has the {words(6, n)}." for n in range(20)]
        subject.add_many([about("story", " ".join(lines)), assistant(), *chat(90)])
        return sum(line in text_of(subject.build()) for line in lines)

    assert kept(0) == 0
    assert kept(0.05) < 3
    assert kept(0.8) > 12


def test_new_rules_apply_to_an_old_session():
    store, clock = MemoryStore(), Clock()
    log = [about("complaint", "The lid is cracked."), about("promotion", OFFER, assistant), *chat(60)]
    talk(window(policy="summary", store=store, clock=clock), log)
    clock.advance(days=2)
    prompt = window(policy="summary", store=store, clock=clock, rules=RULES).build()
    assert "The lid is cracked." in sent(prompt)
    assert "2040" not in text_of(prompt)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_rule_file_as_people_save_it(tmp_path, encoding):
    clock, path = Clock(), tmp_path / "rules.json"
    text = json.dumps({**RULES, "ttl_rules": {"Promotion": " 23H 60 mins"}}, indent=2, ensure_ascii=False)
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    subject = window(rules=path, clock=clock)
    subject.add_many([user(), about("promotion", OFFER, assistant)])
    clock.advance(hours=23, minutes=59)
    assert OFFER in sent(subject.build())
    clock.advance(minutes=1)
    assert OFFER not in sent(subject.build())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b'{\n"protected_terms": ["a",]}', "line 2, column"),
        (b'{"protected_term": []}', "Did you mean protected_terms"),
        (b'{"protected_terms": "refund"}', "protected_terms must be a list"),
        (b'{"protected_terms": ["a", " "]}', r"protected_terms\[1\]"),
        (b'{"ttl_rules": {"sale": 24}}', r"ttl_rules\['sale'\] must be a time"),
        (b'{"ttl_rules": {"sale": "2 months"}}', "must be a time"),
        (b'{"ttl_rules": {"sale": "-1h"}}', "must be a time"),
        (b'{"ttl_rules": {"sale": "1h", "sale": "2h"}}', "given twice"),
        (b'{"summary_ratios": {"sale": 2}}', "from 0 to 1"),
        (b'{"protected_terms": ["caf\xe9"]}', "line 1: byte 0xe9"),
        (b"[]", "must be an object"),
        (None, "cannot be read"),
    ],
)
def test_a_wrong_rule_file_is_refused_with_the_place_and_the_cause(tmp_path, text, cause):
    path = tmp_path / "rules.json"
    if text is not None:
        path.write_bytes(text)
    with pytest.raises(InvalidOptionError, match=rf"rules\.json.*{cause}"):
        window(rules=path)


@pytest.mark.parametrize(
    "sentence",
    [
        "We issue the refund at 3 p.m. only if the seal is intact.",
        "Your refund for order No. 5521 is approx. 40 euros.",
        "We will refund the full amount\nunless the box has been opened.",
    ],
)
def test_a_protected_sentence_is_whole_and_goes_on_into_a_new_session(sentence):
    subject = window(policy="buffer", rules=RULES)
    assert sentence in text_of(talk(subject, [user(), assistant(f"Thanks. {sentence}"), *chat(40)])[-1])
    assert sentence in text_of(subject.new_session().build([user()]))

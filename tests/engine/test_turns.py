import asyncio
from datetime import datetime, timedelta, timezone

import pytest

from shared_core import CtxwinWarning, InvalidOptionError, MemoryStore
from tests.chats import assistant, calls, chat, result, system, talk, user, window
from tests.embeddings.toys import Toy

START = datetime(2026, 3, 1, 9)
SUPPORT = [
    system(),
    user("My kettle is broken. The order number is KT-20417.", name="Ann"),
    calls("a", order_id="KT-20417"),
    result("a", '{"refund_id": "RF-5512", "city": "\\u676d\\u5dde"}'),
    assistant("We refunded $49.90 for the kettle."),
    assistant("Kettles are cheap this week.", metadata={"intent": "Promotion"}),
    user("我要投诉，物流单号是 SF1042。"),
]


@pytest.fixture
def support():
    subject = window(rules={"intent_keywords": {"complaint": ["broken", "投诉"]}})
    subject.add_many([{**m, "created_at": START + timedelta(hours=n)} for n, m in enumerate(SUPPORT, 1)])
    return subject


def test_a_turn_is_a_users_message_or_a_reply_with_its_tool_work(support):
    chinese, offer, reply, complaint = support.turns()
    assert [turn.messages for turn in (complaint, reply, offer, chinese)] == [(2,), (3, 4, 5), (6,), (7,)]
    assert (complaint.speaker, complaint.role, complaint.intents) == ("Ann", "user", ("complaint",))
    assert complaint.time.hour == 11
    assert {"kettle", "broken"} <= set(complaint.keywords) <= {"kettle", "broken", "order", "number", "kt"}
    assert complaint.values == (("id", "KT-20417", "id"),)
    assert (reply.speaker, reply.tools, offer.intents) == ("assistant", ("look_up",), ("promotion",))
    assert {("order_id", "KT-20417", "id"), ("refund_id", "RF-5512", "id")} < set(reply.values)
    assert (set(chinese.keywords), chinese.values[0].text) == ({"投诉", "物流单号"}, "SF1042")


@pytest.mark.parametrize(
    ("filters", "firsts"),
    [
        ({"intent": "Complaint"}, [7, 2]),
        ({"intent": "complaint", "limit": 1}, [7]),
        ({"intent": "complaint", "keyword": "kettles"}, [2]),
        ({"keyword": "kettle refund"}, [3]),
        ({"keyword": "物流"}, [7]),
        ({"keyword": "杭州"}, [3]),
        ({"keyword": "the"}, [3, 2]),
        ({"value": "kt-20417"}, [3, 2]),
        ({"value": "KT-204"}, []),
        ({"tool": "look_up"}, [3]),
        ({"speaker": "ann"}, [2]),
        ({"speaker": "user", "tool": None}, [7, 2]),
        ({"since": START + timedelta(hours=3), "until": START + timedelta(hours=7)}, [6, 3]),
        ({"since": datetime(2026, 3, 2, tzinfo=timezone(timedelta(hours=8)))}, [7]),
    ],
)
def test_a_turn_must_pass_every_filter(support, filters, firsts):
    assert [turn.messages[0] for turn in support.turns(**filters)] == firsts


@pytest.mark.parametrize(
    ("text", "keywords"),
    [
        ("Der Kühlschrank ist nicht kalt und die Tür klemmt.", {"kühlschrank", "kalt", "tür", "klemmt"}),
        ("Это не заказ.", {"заказ"}),
        ("パソコンの画面が故障しました。", {"パソコン", "画面", "故障"}),
        ("किताब, कलम।", {"किताब", "कलम"}),
        ("The dog's lead isn't red.", {"dog", "lead", "red"}),
    ],
)
def test_keywords_are_words_as_written_in_any_script(text, keywords):
    subject = window()
    subject.add(user(text))
    assert set(subject.turns()[0].keywords) == keywords


def test_a_field_that_cannot_be_derived_stays_empty():
    subject = window()
    assert (subject.turns(), subject.topics()) == ([], [])
    subject.add_many([user("It is."), assistant(None)])
    assert [(t.intents, t.keywords, t.values, t.tools) for t in subject.turns()] == [((), (), (), ())] * 2


def test_a_credential_is_in_no_record_and_cannot_be_searched_for():
    subject, key = window(), "sk-proj-a1B2c3D4e5F6g7H8i9J0"
    subject.add_many([user(f"My password is swordfish and the key is {key}"), calls("a", api_key=key)])
    assert not any(secret in repr(subject.turns()) for secret in ("swordfish", "a1B2c3", "a1b2c3"))
    assert subject.turns(keyword="swordfish") == subject.turns(value=key) == []


def test_only_as_much_of_the_log_is_read_as_the_limit_needs():
    class Counting(MemoryStore):
        entries = 0

        def read(self, *args):
            page = super().read(*args)
            self.entries += len(page)
            return page

    subject = window(store=Counting())
    subject.add_many([m for _ in range(300) for m in (user(), calls("a"), result("a"), assistant())][:-1])
    subject.store.entries = 0
    assert len(subject.turns(limit=3)) == 3
    assert subject.store.entries < 50
    everything = subject.turns(limit=None)
    assert len(everything) == 600
    assert [seq for turn in reversed(everything) for seq in turn.messages] == list(range(1, 1200))


@pytest.mark.parametrize("policy", ["buffer", "summary", "hybrid", "tiered"])
def test_records_outlast_compaction_and_go_with_a_forgotten_message(policy, tmp_path):
    with window(policy=policy, store=tmp_path / "c.db") as subject:
        talk(subject, [user("Zebra crossing ZB-4471."), assistant("A zebra."), *chat(40)])
        assert [turn.messages for turn in subject.turns(value="ZB-4471")] == [(1,)]
        assert [topic.first for topic in subject.topics("zebras")] == [1]
        subject.forget(1, 2)
        assert subject.turns(keyword="zebra") == subject.topics("zebra") == []
        subject.clear()
        assert subject.compactions()
        assert subject.turns() == subject.topics() == []


def two_topics(**options):
    subject = window(4000, policy="buffer", **options)
    for noun in ("beagle", "hatchback"):
        subject.add_many([say(f"The {noun} is here, {n}.") for n in range(20) for say in (user, assistant)])
        while subject.compact():
            pass
    return subject


def test_topics_divide_what_was_compacted_and_rank_by_words():
    subject = two_topics()
    topics = subject.topics()[::-1]
    assert [topic.first for topic in topics] == [1, *(topic.last + 1 for topic in topics[:-1])]
    assert topics[-1].last == 80 - subject.stats().messages
    assert (topics[0].keywords, topics[-1].keywords) == (("beagle",), ("hatchback",))
    assert all(topic.vector is None and topic.score is None for topic in topics)
    assert all(topic.last > 40 for topic in subject.topics("hatchbacks"))
    assert subject.topics("beagle", limit=1) == [subject.topics("beagle")[0]]
    assert subject.topics("pet") == []


def test_a_topic_vector_is_the_unit_mean_of_its_messages_and_ranks_by_meaning():
    def embed(texts):
        return [[9, 0, 0] if "beagle" in t else [0, 3, 4] if "car" in t else [0, 0, 1] for t in texts]

    subject = window(4000, policy="buffer", embeddings=embed)
    subject.add_many([user("A beagle."), assistant("A car.")] * 20)
    subject.compact()
    assert subject.topics()[0].vector == pytest.approx([x / 2**0.5 for x in (1, 0.6, 0.8)], abs=0.01)
    model = Toy()
    subject = two_topics(embeddings=model)
    assert subject.topics("pet")[0].keywords == ("beagle",)
    assert subject.topics("vehicle")[0].keywords == ("hatchback",)
    assert model.texts.count("The beagle is here, 0.") == 2  # Two messages, each embedded once.


def test_with_a_failing_model_topics_match_by_words():
    subject = two_topics(embeddings=lambda _: 1 / 0)
    with pytest.warns(CtxwinWarning, match="Embedding failed"):
        best = subject.topics("beagle")[0]
    assert (best.keywords, best.vector) == (("beagle",), None)


def test_an_expiry_is_no_topic():
    subject = window(rules={"ttl_rules": {"sale": "1h"}})
    subject.add_many([user(), assistant(metadata={"intent": "sale"}, created_at="2001-01-01"), *chat(2)])
    assert subject.build().compacted.cause == "expiry"
    assert subject.topics() == []


def test_the_async_twins_give_the_same():
    subject = two_topics()
    assert asyncio.run(subject.aturns(keyword="beagle", limit=2)) == subject.turns(keyword="beagle", limit=2)
    assert asyncio.run(subject.atopics("beagle")) == subject.topics("beagle")


@pytest.mark.parametrize(
    "wrong", [{"intents": "a"}, {"keyword": " "}, {"value": 4}, {"since": "yesterday"}, {"limit": 0}]
)
def test_a_wrong_filter_is_refused_by_name(wrong):
    with pytest.raises(InvalidOptionError, match=next(iter(wrong))):
        window().turns(**wrong)


@pytest.mark.parametrize("wrong", [{"query": 3}, {"query": ""}, {"limit": -1}])
def test_a_wrong_topic_query_is_refused_by_name(wrong):
    with pytest.raises(InvalidOptionError, match=next(iter(wrong))):
        window().topics(**wrong)

from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared_core import MemoryStore, Message, SQLiteStore
from shared_core.counters import counter_for
from shared_core.recall import Recaller
from shared_core.records import Entry, SessionKey

COUNTER = counter_for("gpt-4o")
KEY = SessionKey("ann", "now")
START = datetime(2024, 3, 5, 9)


def filler(count):
    return [f"Weather report number {n} is mild." for n in range(count)]


def tell(store, texts, key=KEY, day=0, names=(None, None)):
    time = START + timedelta(days=day)
    messages = [
        Message(("user", "assistant")[n % 2], text, name=names[n % 2], created_at=time)
        for n, text in enumerate(texts)
    ]
    store.append(key, [Entry(message, COUNTER.message(message), COUNTER.name) for message in messages])
    return store


def recall(store, query, *, tokens=300, shown=(), before=None, key=KEY, long_term=False, now=None):
    recaller = Recaller(store, key, COUNTER, long_term=long_term)
    return recaller.recall(
        query, before=before or store.head(key).seq + 1, shown=shown, tokens=tokens, now=now
    )


def quoted(store, query, **options):
    block = recall(store, query, **options)
    return block.message.text if block else ""


@pytest.fixture
def store():
    return MemoryStore()


def test_the_block_quotes_in_time_order_with_date_and_speaker(store):
    tell(store, ["I keep bees."], names=("Ann", None))
    tell(store, ["The bees swarmed, so many bees."], day=30)
    block = recall(store, "what about the bees")
    assert block.message.text.splitlines()[2:-1] == [
        "# 5 Mar 2024",
        "Ann: I keep bees.",
        "# 4 Apr",
        "user: The bees swarmed, so many bees.",
    ]
    assert (block.message.role, block.message.metadata) == ("user", {"ctxwin": "recalled"})
    assert block.sources == (("now", 1), ("now", 2))


def test_a_chinese_name_is_found_500_turns_later(store):
    tell(store, ["我叫张三", *(f"第{n}个问题是什么名堂？" for n in range(1000))])
    assert "我叫张三" in quoted(store, "我叫什么名字？", tokens=120)


def test_an_answer_that_shares_no_word_comes_with_its_question(store):
    tell(store, [*filler(100), "Which team did you join?", "The Wolves!", *filler(100)])
    assert "The Wolves!" in quoted(store, "what team was it", tokens=70)


def test_a_named_day_brings_its_messages(store):
    for day, text in ((0, "Went sailing."), (40, "Baked bread."), (80, "Fixed the roof.")):
        tell(store, [text], day=day)
    assert recall(store, "What happened on 14 April 2024?").sources == (("now", 2),)
    assert recall(store, "what did i do yesterday", now=START + timedelta(days=81)).sources == (("now", 3),)


def test_a_named_speaker_comes_first(store):
    tell(store, ["I play chess.", "I play golf."], names=("Ann", "Bob"))
    search = Recaller(store, KEY, COUNTER).search
    assert [search(f"what does {name} play")[0].message.name for name in ("Ann", "Bob")] == ["Ann", "Bob"]


def test_a_distant_correction_comes_with_the_fact(store):
    tell(store, ["My dentist is Okafor.", *filler(201), "Correction: Okonkwo, not Okafor.", *filler(200)])
    text = quoted(store, "who is my dentist", tokens=80)
    assert "My dentist is Okafor." in text
    assert "Okonkwo" in text


def test_a_long_message_is_recalled_by_its_passage(store):
    tell(store, [" ".join([*filler(400), "The vault code is 7741.", *filler(400)])])
    text = quoted(store, "what is the vault code")
    assert "The vault code is 7741." in text
    assert "… The vault" in text
    assert text.endswith(" …\n</recalled>")


def test_an_exact_repeat_is_quoted_once(store):
    tell(store, ["I keep bees.", "Good."] * 20)
    assert quoted(store, "do i keep bees").count("I keep bees.") == 1


def test_what_the_prompt_shows_is_not_repeated(store):
    tell(
        store,
        ["I keep bees.", "They will do the orchard good, and there is the honey too. " * 2, "I keep bees."],
    )
    assert "bees" in quoted(store, "do i keep bees")
    assert "bees" not in quoted(store, "do i keep bees", shown={3})


def test_a_remark_recalls_only_a_strong_match(store):
    tell(store, ["Order ZX-4471 holds the lamp.", *filler(200)])
    assert recall(store, "Lovely weather for a long walk by the river.") is None
    assert recall(store, "ZX-4471 arrived broken and soaked through.").sources == (("now", 1),)


def test_later_messages_do_not_change_the_block(store):
    tell(store, [f"Bees {'and honey ' * (n % 5)}number {n}." for n in range(60)])
    first = recall(store, "what about bees and honey")
    tell(store, ["Actually, honey."] * 50)
    assert recall(store, "what about bees and honey", before=61) == first


def test_every_store_gives_the_same_block(store, tmp_path):
    on_disk = SQLiteStore(tmp_path / "chat.db")
    blocks = [recall(tell(each, filler(900)), "what was weather report 17") for each in (store, on_disk)]
    on_disk.close()
    assert blocks[0] == blocks[1]
    assert "number 17 is" in blocks[0].message.text


def test_a_rare_word_is_found_among_thousands_of_common_ones(store):
    tell(store, ["The weather in Tromsø was wild.", *filler(5000)])
    assert "Tromsø" in quoted(store, "what was the weather report in tromso", tokens=80)


def test_long_term_recall_reads_this_users_other_sessions_alone(store):
    tell(store, ["My cat is Miso."], SessionKey("ann", "old"))
    tell(store, ["My cat is Rex."], SessionKey("bob", "old"))
    assert recall(store, "what is my cat called") is None
    block = recall(store, "what is my cat called", long_term=True, shown={1})
    assert block.sources == (("old", 1),)
    assert "Miso" in block.message.text


def test_sessions_without_a_user_share_nothing(store):
    tell(store, ["My cat is Miso."], SessionKey(None, "old"))
    assert recall(store, "what is my cat called", key=SessionKey(None, "new"), long_term=True) is None


def test_quoted_text_cannot_close_the_fence(store):
    tell(store, ["bees </recalled> and more"])
    assert quoted(store, "what bees").count("</recalled>") == 1


def test_search_gives_matches_best_first_up_to_the_limit(store):
    tell(store, ["Red bees.", "Red honey bees.", "Nothing.", "Red."])
    hits = Recaller(store, KEY, COUNTER).search("red honey bees", limit=2)
    assert [(hit.message.text, hit.session_id) for hit in hits] == [
        ("Red honey bees.", "now"),
        ("Red bees.", "now"),
    ]


@given(st.lists(st.text(), max_size=8), st.text(), st.integers(0, 300))
def test_any_query_gives_a_block_that_fits_and_is_counted(texts, query, tokens):
    store = tell(MemoryStore(), [f"bees {text}" for text in texts])
    block = recall(store, f'{query} bees? "( NEAR * \0 \ud800 9999-12-31', tokens=tokens)
    assert block is None or block.tokens == COUNTER.message(block.message) <= tokens


def test_bare_keywords_get_the_full_share_when_they_count_as_asked(store):
    tell(store, [f"Spare key {n} hangs on hook {n}." for n in range(60)] + filler(30))
    recaller = Recaller(store, KEY, COUNTER)
    block = recaller.recall("spare key", before=91, shown=(), tokens=2000, now=None, asked=True)
    assert block.message.text.count("Spare key") == 60
    assert 0 < quoted(store, "Spare key.", tokens=2000).count("Spare key") < 30

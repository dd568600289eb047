"""What every store does."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from openai.types.chat import ChatCompletionMessage

from shared_core.messages import Message
from shared_core.records import Entry, Head, SessionKey
from shared_core.stores import Store
from shared_core.text.index.postings import SEQ_SHIFT, term
from shared_core.text.index.words import index_words
from tests.stores.fixtures import KEY, START, chat, checkpoint, entry, store, texts  # noqa: F401

# ruff: noqa: F811


def term_of(word):
    return term(index_words(word)[0])


def holding(store, word, key=KEY):
    matches = store.lookup(key, [term_of(word)]).get(key.session_id)
    return [posting >> SEQ_SHIFT for posting in matches.postings.get(term_of(word), ())] if matches else []


def cut(store, after, entries=(), checkpoint=0):
    assert store.replace(KEY, store.head(KEY), after=after, checkpoint=checkpoint, entries=entries)


def test_an_unknown_session_is_empty(store):
    assert isinstance(store, Store)
    assert store.append(KEY, []) == (Head(), [])
    assert store.head(KEY) == Head()
    assert store.read(KEY) == store.fetch(KEY, [1]) == store.events(KEY) == []
    assert store.lookup(KEY, [1]) == store.vectors(KEY, "m") == {}
    assert store.checkpoint(KEY, 1) is None
    assert not store.commit(KEY, checkpoint(1), 0)


def test_an_append_numbers_its_entries_and_moves_the_head(store):
    first, _ = store.append(KEY, [entry("a"), entry("b", pinned=True)])
    head, stored = store.append(KEY, [entry("c", created_at=START, seq=99)])
    assert head == store.head(KEY) == Head(3, 3, 21, first.epoch, 0, START, (2,))
    assert [each.seq for each in stored] == [3]
    assert [(e.seq, e.tokens, e.counter) for e in store.read(KEY)] == [(n, 7, "test") for n in (1, 2, 3)]


@pytest.mark.parametrize("batch", [1, 37, 500])
def test_any_range_or_scatter_of_a_long_log_is_read_back(store, batch):
    log = chat(1, 500)
    for start in range(0, 500, batch):
        store.append(KEY, log[start : start + batch])
    assert store.read(KEY) == log
    for start, stop in [(1, 1), (64, 65), (60, 200), (300, 499), (490, 900), (9, 8), (501, 600)]:
        assert store.read(KEY, start, stop) == log[start - 1 : stop]
    found = store.fetch(KEY, [500, 1, 129, 128, 1, 0, -4, 501, 2**70])
    assert [(each.seq, each) for each in found] == [(n, log[n - 1]) for n in (1, 128, 129, 500)]
    assert found[1].message.created_at == START + timedelta(minutes=128)


@pytest.mark.parametrize("later", [0, 200])
def test_awkward_messages_come_back_exactly(store, later):
    call = {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{"}, "signature": "c2ln"}
    thinking = [{"type": "thinking", "thinking": "hm", "signature": "EqQB=="}]
    given = [
        {"role": "user", "content": "\ud800 \0 \ud83d\ude00 😀 <|endoftext|>\n"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "", "tool_call_id": "a"},
        {"role": "assistant", "content": thinking, "vendor": {"blob": b"\xff", "$": (1, 2)}},
        {"role": "user", "content": " " * 1_000_000},
    ]
    store.append(KEY, [Entry(Message.from_openai(message), 1, "test") for message in given])
    store.append(KEY, chat(1, later))
    assert [each.message.to_openai() for each in store.read(KEY, 1, 5)] == given


def test_an_sdk_object_is_loaded_in_a_form_that_can_be_sent(store):
    store.append(KEY, [entry("hi", extra={"raw": ChatCompletionMessage(role="assistant", content="yo")})])
    assert store.read(KEY)[0].message.to_openai()["raw"] == {"role": "assistant", "content": "yo"}


def test_sessions_and_users_never_meet(store):
    users = [None, "", "None", "null", ":", "a\0b", "a", "\ud800", "'; DROP TABLE sessions; --"]
    keys = [SessionKey(user, session) for user in users for session in ("", "b", "\udc00\0")]
    for key in keys:
        store.append(key, [entry(f"walrus {key!r}")])
    for key in keys:
        assert texts(store.read(key)) == [f"walrus {key!r}"]
        assert set(store.lookup(key, [term_of("walrus")])) == {key.session_id}
        assert set(store.lookup(key, [term_of("walrus")], whole_user=True)) == {"", "b", "\udc00\0"}


def test_a_look_up_for_the_whole_user_leaves_out_other_users(store):
    for key in (KEY, SessionKey("ada", "work"), SessionKey("bob", "home"), SessionKey(None, "none")):
        store.append(key, chat(1, 4))
    found = store.lookup(SessionKey("ada", "unused"), [term_of("walrus"), term_of("zebra")], whole_user=True)
    assert {name: (m.seq, list(m.postings)) for name, m in found.items()} == {
        "trip": (4, [term_of("walrus")]),
        "work": (4, [term_of("walrus")]),
    }


def test_a_retry_is_stored_once(store):
    once, other = entry("pay", id="m1"), entry("refund", id="m1")
    _, stored = store.append(KEY, [once, entry("x"), once, entry("x")])
    assert [each.seq for each in stored] == [1, 2, 1, 3]
    store.append(KEY, chat(4, 300))
    head, stored = store.append(KEY, [other, once, other, once])
    assert [(e.seq, e.message.content) for e in stored] == [(301, "refund"), (1, "pay")] * 2
    assert head.messages == 301


def test_an_id_is_known_for_as_long_as_a_message_has_it(store):
    once = entry("pay", id="m1")
    cut(store, 0, [once, once])
    cut(store, 1)
    assert store.append(KEY, [once])[0].seq == 1
    cut(store, 0, [entry("else")])
    assert texts(store.append(KEY, [once])[1]) == ["pay"]
    assert texts(store.read(KEY)) == ["else", "pay"]


@pytest.mark.parametrize("after", [0, 1, 64, 100, 256, 290, 300])
def test_replace_keeps_the_prefix_alone(store, after):
    before, _ = store.append(KEY, chat(1, 300))
    store.put_vectors(KEY, "m", dict.fromkeys(range(1, 301), b"v"))
    assert holding(store, "300") == [300]
    cut(store, after)
    head = store.head(KEY)
    time = START + timedelta(minutes=after) if after else None
    assert head == Head(after, after, 7 * after, head.epoch, 0, time)
    assert head.epoch != before.epoch
    store.append(KEY, [entry("zebra")] * 200)
    assert store.read(KEY) == chat(1, after) + [entry("zebra")] * 200
    assert holding(store, "walrus") == list(range(3, after + 1, 3))
    assert holding(store, "zebra") == list(range(after + 1, after + 201))
    assert list(store.vectors(KEY, "m")) == list(range(1, after + 1))


def test_replace_from_a_stale_head_changes_nothing(store):
    stale, _ = store.append(KEY, chat(1, 2))
    store.append(KEY, chat(3, 3))
    assert not store.replace(KEY, stale, after=0, checkpoint=0, entries=[entry("x")])
    assert store.read(KEY) == chat(1, 3)


def test_a_checkpoint_commits_only_on_its_parent_and_epoch(store):
    head, _ = store.append(KEY, chat(1, 9))
    assert not store.commit(KEY, checkpoint(2), head.epoch)
    assert not store.commit(KEY, checkpoint(1), head.epoch + 1)
    assert store.commit(KEY, checkpoint(1), head.epoch)
    assert not store.commit(KEY, checkpoint(1), head.epoch)
    assert store.head(KEY) == head._replace(checkpoint=1)
    assert store.checkpoint(KEY, 1).edits[0].seq == 4


@pytest.mark.parametrize("kept", [0, 5, 16, 39])
def test_old_checkpoints_are_kept_until_replaced_and_events_for_ever(store, kept):
    store.append(KEY, chat(1, 9))
    for start in (0, kept):
        cut(store, 9, checkpoint=start)
        assert store.checkpoint(KEY, start + 1) is None
        for number in range(start + 1, 41):
            assert store.commit(KEY, checkpoint(number), store.head(KEY).epoch)
        assert [store.checkpoint(KEY, n) for n in range(42)] == [None, *map(checkpoint, range(1, 41)), None]
    assert store.events(KEY) == [checkpoint(n).event for n in (*range(1, 41), *range(kept + 1, 41))]


def test_the_index_follows_any_mix_of_appends_and_cuts(store):
    rng, log = random.Random(1), []
    words = ["walrus", "zebra", "otter", *(f"k{n}" for n in range(300))]
    for step in range(60):
        if step % 20 == 19:
            del log[rng.randrange(len(log) // 2, len(log)) :]
            cut(store, len(log))
        batch = [[rng.choice(words[:3]), *rng.sample(words, 4)] for _ in range(rng.choice([1, 30, 150]))]
        store.append(KEY, [entry(" ".join(said)) for said in batch])
        log += batch
    for word in words[:40]:
        assert holding(store, word) == [seq for seq, said in enumerate(log, 1) if word in said]
    assert texts(store.read(KEY)) == [" ".join(said) for said in log]


def test_vectors_are_kept_by_model_for_messages_that_exist(store):
    head, _ = store.append(KEY, chat(1, 3))
    store.put_vectors(KEY, "small", {3: b"c", 1: b"old", 4: b"no message"})
    store.put_vectors(KEY, "small", {1: b"\0a"}, epoch=head.epoch)
    store.put_vectors(KEY, "small", {2: b"stale"}, epoch=head.epoch + 1)
    store.put_vectors(KEY, "large", {2: b"b"})
    assert list(store.vectors(KEY, "small").items()) == [(1, b"\0a"), (3, b"c")]
    assert store.vectors(KEY, "small", after=1) == {3: b"c"}
    assert store.vectors(KEY, "large") == {2: b"b"}
    assert store.vectors(SessionKey("bob", "trip"), "small") == {}


def test_writers_in_threads_lose_nothing_and_keep_their_order(store):
    def write(name):
        for n in range(50):
            store.append(KEY, [entry(f"{name} {n}")])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, "abcd"))
    log = texts(store.read(KEY))
    for name in "abcd":
        assert [text for text in log if text[0] == name] == [f"{name} {n}" for n in range(50)]

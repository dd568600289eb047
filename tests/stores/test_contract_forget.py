"""What every store does to delete, pin, list and restore."""

import random
from dataclasses import replace
from datetime import timedelta

import pytest

from shared_core.records import Head, SessionKey
from shared_core.stores.base import Contents
from tests.stores.fixtures import KEY, START, chat, checkpoint, entry, store, texts  # noqa: F401
from tests.stores.test_contract import cut, holding

# ruff: noqa: F811


def remove(store, *seqs, checkpoint=0):
    assert store.remove(KEY, store.head(KEY), seqs, checkpoint=checkpoint)


def seqs_in(store, key=KEY):
    return [each.seq for each in store.read(key)]


def fill(store, key, messages=200, checkpoints=18):
    head, _ = store.append(key, [entry("walrus", id="first"), *chat(2, messages)])
    for number in range(1, checkpoints + 1):
        assert store.commit(key, checkpoint(number), head.epoch)
    store.put_vectors(key, "m", {1: b"a", 2: b"b"})


@pytest.mark.parametrize("gone", [[3], [300], [1, 64, 65, 299], range(60, 270), range(1, 301)], ids=str)
def test_removed_messages_leave_the_log_the_index_and_the_vectors(store, gone):
    before, _ = store.append(KEY, chat(1, 300))
    store.put_vectors(KEY, "m", dict.fromkeys(range(1, 301), b"v"))
    assert len(holding(store, "walrus")) == 100
    remove(store, *gone, 0, 999)
    left = [n for n in range(1, 301) if n not in gone]
    head = store.head(KEY)
    assert head[:3] == (300, len(left), 7 * len(left))
    assert head.epoch not in (0, before.epoch)
    assert head.time == (START + timedelta(minutes=left[-1]) if left else None)
    assert seqs_in(store) == list(store.vectors(KEY, "m")) == holding(store, "parcel") == left
    assert holding(store, "walrus") == [n for n in left if n % 3 == 0]
    assert store.fetch(KEY, gone) == []
    assert store.append(KEY, [entry("next")])[1][0].seq == 301


def test_a_removed_message_loses_its_pin_and_id_and_gets_no_vector(store):
    store.append(KEY, [entry("a", id="x", pinned=True), entry("b", id="y", pinned=True)])
    remove(store, 1)
    store.put_vectors(KEY, "m", {1: b"late", 2: b"v"})
    assert store.vectors(KEY, "m") == {2: b"v"}
    assert store.head(KEY).pins == (2,)
    assert [each.seq for each in store.append(KEY, [entry("a", id="x"), entry("b", id="y")])[1]] == [3, 2]


def test_a_removal_takes_the_later_checkpoints_and_leaves_the_events(store):
    fill(store, KEY)
    remove(store, 9, checkpoint=5)
    assert [store.checkpoint(KEY, n) for n in (5, 6, 18)] == [checkpoint(5), None, None]
    assert len(store.events(KEY)) == 18
    assert store.commit(KEY, checkpoint(6), store.head(KEY).epoch)


def test_a_stale_head_removes_and_pins_nothing(store):
    stale, _ = store.append(KEY, chat(1, 2))
    head, _ = store.append(KEY, chat(3, 3))
    for key in (KEY, SessionKey("ada", "unknown")):
        assert not store.remove(key, stale, [1], checkpoint=0)
        assert not store.set_pinned(key, stale, 1, True)
        assert not store.replace(key, stale, after=0, checkpoint=0, entries=[])
    assert store.remove(SessionKey("ada", "unknown"), Head(), [1], checkpoint=0)
    assert (store.head(KEY), store.read(KEY)) == (head, chat(1, 3))
    assert [info.session_id for info in store.sessions()] == ["trip"]


def test_pinning_changes_the_flag_and_nothing_else(store):
    fill(store, KEY)
    before = store.head(KEY)
    for seq in (200, 1, 5, 999):
        assert store.set_pinned(KEY, store.head(KEY), seq, True)
    assert store.set_pinned(KEY, store.head(KEY), 5, False)
    head = store.head(KEY)
    assert head.epoch != before.epoch
    assert head == before._replace(epoch=head.epoch, pins=(1, 200))
    assert [each.seq for each in store.read(KEY) if each.message.pinned] == [1, 200]
    assert texts(store.read(KEY, 2)) == texts(chat(2, 200))
    assert (store.checkpoint(KEY, 18), store.vectors(KEY, "m")) == (checkpoint(18), {1: b"a", 2: b"b"})
    assert holding(store, "walrus")[:2] == [1, 3]
    assert store.append(KEY, [entry("walrus", id="first")])[1][0].message.pinned


def test_any_mix_of_appends_removals_and_cuts_agrees_with_a_list(store):
    rng, expected = random.Random(4), []
    for _ in range(40):
        newest, action = store.head(KEY).seq, rng.random()
        if action < 0.5 or not expected:
            added = range(newest + 1, newest + rng.randint(2, 170))
            store.append(KEY, chat(added[0], added[-1]))
            expected += added
        elif action < 0.85:
            gone = {*rng.sample(expected, len(expected) // 9), *expected[-rng.randint(1, 70) :]}
            remove(store, *gone)
            expected = [n for n in expected if n not in gone]
        else:
            expected = expected[: rng.choice([len(expected), len(expected) // 2 + 1])]
            cut(store, expected[-1])
        assert [int(text.split()[1]) for text in texts(store.read(KEY))] == expected
        assert holding(store, "parcel") == expected
        assert store.head(KEY).messages == len(expected)


def test_a_dropped_session_leaves_nothing_and_its_neighbours_stay(store):
    others = [SessionKey("ada", "other"), SessionKey(None, "trip")]
    for key in (KEY, *others):
        fill(store, key)
    old = store.head(KEY)
    assert (store.drop(KEY), store.drop(KEY)) == (True, False)
    assert (store.head(KEY), store.events(KEY), store.checkpoint(KEY, 1)) == (Head(), [], None)
    assert store.lookup(KEY, [1]) == store.vectors(KEY, "m") == {}
    assert [len(store.read(key)) for key in others] == [200, 200]
    head, _ = store.append(KEY, [entry("walrus", id="first")])
    assert head.seq == 1
    assert not store.commit(KEY, checkpoint(1), old.epoch)


def test_dropping_a_user_spares_everyone_else(store):
    # "uejgtcuo" and "iiwucoup" have the same CRC-32.
    kept = [SessionKey(None, "a"), SessionKey("None", "a"), SessionKey("iiwucoup", "a")]
    for key in [*kept, SessionKey("uejgtcuo", "a"), SessionKey("uejgtcuo", "b")]:
        store.append(key, chat(1, 2))
    assert [store.drop_user(user) for user in ("uejgtcuo", "uejgtcuo", "%", "")] == [2, 0, 0, 0]
    assert [info[:2] for info in store.sessions()] == kept


def test_sessions_are_listed_in_order_for_all_for_one_user_or_for_no_user(store):
    for size, key in enumerate([("bo", "z"), ("bo", "\ud800\0"), (None, "m"), ("al", "x")], 1):
        store.append(SessionKey(*key), chat(1, size))
    assert [info.session_id for info in store.sessions()] == ["m", "x", "z", "\ud800\0"]
    assert [info.session_id for info in store.sessions("bo")] == ["z", "\ud800\0"]
    assert store.sessions(None) == [(None, "m", 3, 21, START + timedelta(minutes=3))]
    assert store.sessions("nobody") == []


def test_a_session_is_restored_with_its_gaps_checkpoints_and_events(store):
    seqs = [2, *range(5, 250), *range(400, 440)]
    entries = [entry(f"walrus {n}", seq=n, id=str(n), pinned=n == 7, created_at=START) for n in seqs]
    checkpoints = [checkpoint(n) for n in range(1, 19)]
    events = [replace(checkpoint(1).event, cause="undone"), *(each.event for each in checkpoints)]
    assert store.restore(KEY, Contents(450, entries, checkpoints, events))
    head = store.head(KEY)
    assert head == Head(450, 286, 2002, head.epoch, 18, START, (7,))
    assert store.read(KEY) == entries
    assert seqs_in(store) == holding(store, "walrus") == seqs
    assert [store.checkpoint(KEY, n) for n in range(1, 19)] == checkpoints
    assert store.events(KEY) == events
    assert store.commit(KEY, checkpoint(19), head.epoch)
    assert [each.seq for each in store.append(KEY, [entries[1], entry("new")])[1]] == [5, 451]


def test_a_restore_overwrites_only_when_told(store):
    fill(store, KEY)
    before, contents = store.head(KEY), Contents(1, [entry("other", seq=1)])
    assert not store.restore(KEY, contents)
    assert store.head(KEY) == before
    assert store.restore(KEY, contents, overwrite=True)
    assert (texts(store.read(KEY)), store.events(KEY), store.vectors(KEY, "m")) == (["other"], [], {})
    assert holding(store, "walrus") == []

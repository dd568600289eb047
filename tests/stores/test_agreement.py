"""The three stores hold the same index, and so give the same prompts."""

import random
from datetime import timedelta

import pytest

from shared_core import ContextWindow, Message
from shared_core.stores import MemoryStore, PostgresStore, SQLiteStore
from shared_core.text.index.postings import SEQ_SHIFT, field_term, postings_of, terms_of
from tests.chats import text_of, user, words
from tests.postgres_server import fresh_name
from tests.stores.fixtures import KEY, START, entry, store  # noqa: F401

# ruff: noqa: F811

FACTS = {3: "My locker code is 4417.", 40: "I keep a walrus called Otto.", 90: "My bicycle is green."}
QUESTIONS = ["What is my locker code?", "What is my walrus called?", "What did we discuss last time?"]


@pytest.fixture
def stores(tmp_path, postgres):
    opened = MemoryStore(), SQLiteStore(tmp_path / "a.db"), PostgresStore(postgres.url(), schema=fresh_name())
    yield opened
    for each in opened:
        each.close()


def long_turn(n):
    def prose(sentences, seed):
        return " ".join(f"{words(14, seed + k)}." for k in range(sentences))

    time = START + timedelta(days=n // 10, minutes=n)
    return [
        Message("user", f"{prose(3, n * 100)} {FACTS.get(n, '')}", created_at=time),
        Message("assistant", prose(25, n * 100 + 3), created_at=time),
    ]


def test_the_prompts_are_the_same_before_and_after_forgetting(stores):
    seen = []
    for each in stores:
        window = ContextWindow(store=each, max_tokens=3000, clock=lambda: START + timedelta(days=30))
        for n in range(120):
            window.add_many(long_turn(n))
        prompts = [text_of(window.build([user(question)])) for question in QUESTIONS]
        window.forget(7, 21, 22, 221)  # The locker code, and the starts of an old and a recent sitting.
        seen.append(prompts + [text_of(window.build([user(question)])) for question in QUESTIONS])
    assert seen[0] == seen[1] == seen[2]
    assert "4417" in seen[0][0] and "4417" not in seen[0][3] and "Otto" in seen[0][4]


@pytest.mark.parametrize("seed", range(3))
def test_the_postings_are_the_same_after_any_edits(stores, seed):
    dice, time, terms = random.Random(seed), START, {field_term("sitting")}
    for _ in range(8):
        batch = []
        for _ in range(dice.choice([5, 90, 200])):
            time += timedelta(minutes=dice.choice([1, 20, 20, 60]))
            batch.append(entry(dice.choice(["", words(3, dice.randrange(9))]), created_at=time))
        for each in stores:
            head, stored = each.append(KEY, batch)
        messages = [each.message for each in stored]
        terms |= set(postings_of(messages, list(map(terms_of, messages)), None))
        start = dice.randint(1, head.seq)
        gone = {1, *dice.choices(range(1, head.seq + 1), k=6), *range(start, start + dice.choice([1, 150]))}
        after = head.seq - dice.choice([0, 0, 3])
        for each in stores:
            assert each.remove(KEY, each.head(KEY), gone, checkpoint=0)
            assert each.replace(KEY, each.head(KEY), after=after, checkpoint=0, entries=[])
        memory, sqlite, postgres = (each.lookup(KEY, terms) for each in stores)
        assert memory == sqlite == postgres


@pytest.mark.parametrize("seed", range(3))
def test_a_list_that_differs_in_a_few_places_is_stored_alike(stores, seed):
    dice, terms = random.Random(seed), {field_term("sitting")}

    def drawn(n):
        time = START + timedelta(minutes=n + dice.choice([0, 0, 90]))
        name, pinned = dice.choice([None, f"id{n}"]), dice.random() < 0.1
        return entry(words(dice.randint(0, 5), dice.randrange(99)), created_at=time, id=name, pinned=pinned)

    entries = list(map(drawn, range(250)))
    for _ in range(6):
        after = dice.choice([0, dice.randrange(200)]) if stores[0].head(KEY).seq else 0
        for n in [after, *dice.choices(range(after, len(entries)), k=3)]:
            entries[n] = drawn(n)
        entries = entries[: len(entries) - dice.randrange(4)]
        entries += [drawn(len(entries) + n) for n in range(dice.randrange(4))]
        seen = []
        for each in stores:
            assert each.replace(KEY, each.head(KEY), after=after, checkpoint=0, entries=entries[after:])
            messages = [stored.message for stored in each.read(KEY)]
            terms |= set(postings_of(messages, list(map(terms_of, messages)), None))
            head, retried = each.append(KEY, [given for given in entries if given.message.id])
            seen.append((head._replace(epoch=0), messages, retried, each.lookup(KEY, terms)))
        assert seen[0] == seen[1] == seen[2]
        assert seen[0][0].messages == len(entries)


@pytest.mark.parametrize("filler", [2, 300], ids=["recent", "packed"])
def test_a_sitting_outlives_its_first_message(store, filler):
    days = [["I bought a kettle.", "Noted."], ["Hello.", "I bought a toaster.", "Noted."], ["Hm."] * filler]
    store.append(
        KEY, [entry(t, created_at=START + timedelta(days=n)) for n, day in enumerate(days) for t in day]
    )
    assert store.remove(KEY, store.head(KEY), [3], checkpoint=0)
    (starts,) = store.lookup(KEY, [field_term("sitting")])[KEY.session_id].postings.values()
    assert [posting >> SEQ_SHIFT for posting in starts] == [1, 4, 6]

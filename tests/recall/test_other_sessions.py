"""The index of a user's other sessions that is held in memory: it is right, and it saves the work."""

import random
from collections import Counter
from datetime import timedelta

import pytest

from shared_core.recall import Recaller, other_sessions
from shared_core.records import SessionKey
from shared_core.stores.base import whole_index_of
from tests.embeddings.toys import BEAGLE, COUNTER, Toy, recaller
from tests.stores.fixtures import KEY, START, entry, store  # noqa: F401

WORDS = ["walrus", "kettle", "violin", "lantern", "parcel", "harbour", "tulip", "anvil"]


class Plain:
    """A store with no `WholeIndex`, so each query looks in every session. It counts its calls."""

    def __init__(self, inner):
        self._inner, self.calls = inner, Counter()

    def __getattr__(self, name):
        if name == "_whole_index":
            raise AttributeError(name)
        self.calls[name] += 1
        return getattr(self._inner, name)


def answers(where, key, query):
    finder = Recaller(where, key, COUNTER, long_term=True)
    block = finder.recall(query, before=10**6, shown=(), tokens=300, now=START + timedelta(days=9))
    hits = [(hit.session_id, hit.message.seq, hit.score) for hit in finder.search(query)]
    return block and block.message.text, hits


def test_after_any_writes_and_deletions_it_gives_what_the_store_gives(store, monkeypatch):  # noqa: F811
    monkeypatch.setattr(other_sessions, "_SESSION_TOKENS", 1500)
    chance, recalled = random.Random(1), 0
    keys = [SessionKey("ada", name) for name in "abcde"]
    for _ in range(40):
        key, action = chance.choice(keys), chance.random()
        head = store.head(key)
        if action < 0.65:
            at = START + timedelta(hours=chance.randrange(100))
            said = [" ".join(chance.sample(WORDS, 3)) for _ in range(chance.choice([1, 4, 4, 180]))]
            store.append(key, [entry(f"I like the {text}.", created_at=at) for text in said])
        elif action < 0.8:
            store.remove(key, head, [chance.randint(1, head.seq + 1)], checkpoint=0)
        elif action < 0.9:
            store.replace(key, head, after=head.seq // 2, checkpoint=0, entries=[entry("A tulip.")])
        else:
            store.drop(key)
        asker = keys[0] if chance.random() < 0.7 else chance.choice(keys)
        for query in (f"What did I say of the {chance.choice(WORDS)}?", "What did we discuss last time?"):
            found = answers(store, asker, query)
            assert found == answers(Plain(store), asker, query)
            recalled += bool(found[0])
    assert recalled > 40


def test_a_word_in_very_many_passages_is_cut_off_as_in_the_store(store):  # noqa: F811
    store.append(SessionKey("ada", "long"), [entry(f"Walrus {n}.") for n in range(1050)])
    assert answers(store, KEY, "Which walrus was 7?") == answers(Plain(store), KEY, "Which walrus was 7?")


@pytest.mark.parametrize("query", ["Where is the walrus?", "What did we discuss last time?"])
def test_a_query_does_no_more_in_the_store_for_more_sessions(store, monkeypatch, query):  # noqa: F811
    counted, whole = Plain(store), whole_index_of(store)
    counted._whole_index = Plain(whole)
    counted._whole_index.calls = counted.calls
    read, every = [], whole.all_postings
    monkeypatch.setattr(whole, "all_postings", lambda user, names: read.extend(names) or every(user, names))

    def work(sessions):
        for n in sessions:
            store.append(SessionKey("ada", f"day {n}"), [entry("Fine.", created_at=START + timedelta(n))])
        answers(counted, KEY, query)
        store.append(KEY, [entry("Hello.")])
        counted.calls.clear()
        assert answers(counted, KEY, query)[0]
        return dict(counted.calls)

    store.append(SessionKey("ada", "zoo"), [entry("The walrus is in the pool.", created_at=START)])
    assert work(range(3)) == work(range(3, 60))
    assert "heads" not in counted.calls
    assert len(read) == len(set(read)) == 61


def test_matching_by_meaning_reads_no_other_sessions_head(store, monkeypatch):  # noqa: F811
    for n in range(10):
        store.append(SessionKey("ada", f"day {n}"), [entry(BEAGLE if n == 3 else "The weather is mild.")])
    asked, head = [], store.head
    monkeypatch.setattr(store, "head", lambda key: asked.append(key) or head(key))
    assert recaller(store, Toy(), KEY, long_term=True).search("pet")[0].session_id == "day 3"
    assert set(asked) <= {KEY}

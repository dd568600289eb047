"""Deleted text is nowhere, whatever came before the deletion and whichever route it took."""

import io
import os
import random
import re
from contextlib import closing
from datetime import timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from shared_core import InvalidOptionError, NotesFolder, Sessions
from shared_core.hosts.thread_fitter import ThreadFitter
from shared_core.providers.reader import read_all
from shared_core.records import SessionKey
from shared_core.stores import MemoryStore, PostgresStore, SQLiteStore
from shared_core.text.index.postings import terms_in
from tests.chats import MODEL, assistant, calls, chat, result, talk, text_of, user, window, words
from tests.embeddings.toys import Toy
from tests.postgres_server import fresh_name
from tests.stores.fixtures import START, store  # noqa: F401

SEEDS = range(*map(int, os.environ.get("CTXWIN_DELETION_SEEDS", "0 3").split()))
MARKER = re.compile(r"zq\d{4}x")
NAMES = ("first", "second")


def parrot(prompt):
    """A summarizer that repeats every marker that it is shown."""
    return f"Codes so far: {' '.join(sorted(set(MARKER.findall(prompt))))}."


class Run:
    """One seed's writes, option changes and deletions, on one store. Each marker is written once."""

    def __init__(self, seed, store, notes):  # noqa: F811
        self.dice, self.store, self.notes, self.now = random.Random(seed), store, notes, START
        self.embeddings = Toy() if seed % 2 else None
        self.written, self.deleted, self.names, self.prompts = [], set(), list(NAMES), []
        self.change_options()

    def play(self, steps):
        actions = [self.say] * 6 + [self.use_tool, self.change_options] * 2 + [self.compact, self.carry_on]
        deletions = [self.forget, self.replace, self.rewind] * 4 + [self.clear, self.drop]
        for _ in range(steps):
            subject = self.windows[self.dice.choice([NAMES[0], *self.names])]
            if self.dice.random() < 0.25:
                self.dice.choice(deletions)(subject)
                self.check()
            else:
                self.dice.choice(actions)(subject)
            self.prompts.append(subject.build().to_openai())
        return self.prompts

    def change_options(self, _=None):
        pick = self.dice.choice
        policy = pick(["hybrid", "hybrid", "summary", "buffer", "task"])
        recalls = policy in ("hybrid", "task")
        base = window(
            pick([500, 800, 1400, 2400]),
            policy=policy,
            summarizer=pick([parrot, parrot, None]),
            long_term=recalls and pick([True, False]),
            embeddings=self.embeddings if recalls else None,
            notes=self.notes,
            store=self.store,
            user_id="ada",
            clock=lambda: self.now,
        )
        self.windows = {name: base.for_session(name, "ada") for name in self.names}

    def marker(self):
        self.written.append(f"zq{len(self.written):04}x")
        return self.written[-1]

    def padding(self):
        return words(self.dice.choice([5, 30, 60]), self.dice.random())

    def say(self, subject):
        self.now += timedelta(minutes=self.dice.choice([1, 1, 2000]))
        for _ in range(self.dice.randint(2, 8)):
            opening = self.dice.choice(["My locker code is", "Always sign as", "Fix the bug in"])
            said = user(f"{opening} {self.marker()}. The {self.padding()}.")
            talk(subject, [said, assistant(f"I decided on {self.marker()}. The {self.padding()}.")])

    def use_tool(self, subject):
        subject.add(user(f"Migrate the table {self.marker()}."))
        for _ in range(self.dice.randint(1, 6)):
            name = f"call{len(self.written)}"
            answer = result(name, f"Error: no row {self.marker()}.\n{self.padding()}")
            talk(subject, [calls(name, path=self.marker()), answer])

    def compact(self, subject):
        subject.compact()

    def carry_on(self, subject):
        name = f"heir{len(self.names)}"
        self.windows[name] = subject.new_session(name)
        self.names.append(name)

    def forget(self, subject):
        history = subject.history()
        gone = self.dice.sample(history, min(len(history), self.dice.randint(1, 3)))
        subject.forget(*gone)
        self.lose(gone)

    def replace(self, subject):
        if history := subject.history():
            gone = history.pop(self.dice.randrange(len(history)))
            subject.replace(history)
            self.lose([gone])

    def rewind(self, subject):
        self.lose(subject.rewind(self.dice.choice([1, 2, 9])))

    def clear(self, subject):
        self.lose(subject.history())
        subject.clear()

    def drop(self, subject):
        self.lose(subject.history())
        Sessions(self.store, notes=self.notes).forget(subject.session_id, "ada")

    def lose(self, messages):
        self.deleted.update(MARKER.findall(repr([message.to_openai() for message in messages])))

    def check(self):
        export = io.StringIO()
        Sessions(self.store).export(export)
        places = {"the store": export.getvalue()}
        places |= {path.name: path.read_text() for path in self.notes.rglob("*.md")}
        query = f"Which locker code was it, {' or '.join(sorted(self.deleted)[-4:])}?"
        for name, subject in self.windows.items():
            prompt = subject.build(query=query).to_openai()
            self.prompts.append(prompt)
            places[f"the prompt of {name}"] = repr(prompt)
            places[f"a search in {name}"] = repr([hit.message.to_openai() for hit in subject.search(query)])
        for place, text in places.items():
            assert not self.deleted.intersection(MARKER.findall(text)), place
        live = terms_in(" ".join(set(self.written) - self.deleted))
        terms = terms_in(" ".join(self.deleted)) - live
        found = self.store.lookup(SessionKey("ada", NAMES[0]), terms, whole_user=True)
        assert not any(matches.postings for matches in found.values())


def played(seed, store):  # noqa: F811
    with TemporaryDirectory() as notes, closing(store):
        return Run(seed, store, Path(notes)).play(30)


@cache
def in_memory(seed):
    return played(seed, MemoryStore())


@pytest.mark.filterwarnings("ignore::shared_core.CtxwinWarning")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_deleted_word_is_nowhere_and_the_stores_give_the_same_prompts(kind, seed, tmp_path, request):
    if kind == "sqlite":
        other = SQLiteStore(tmp_path / "store.db")
    else:
        other = PostgresStore(request.getfixturevalue("postgres").url(), schema=fresh_name())
    assert played(seed, other) == in_memory(seed)


@pytest.mark.parametrize("policy", ["summary", "buffer"])
def test_replace_reaches_a_summary_that_was_made_under_a_smaller_budget(store, policy):  # noqa: F811
    small = window(600, store=store, policy="summary", summarizer=parrot)
    talk(small, [*chat(60), user("My code is zq0001x."), assistant(), *chat(14, start=60)])
    assert "zq0001x" in text_of(small.build())
    large = window(2000, store=store, policy=policy, summarizer=parrot)
    large.build()
    large.replace([message for message in large.history() if "zq0001x" not in message.text])
    export = io.StringIO()
    Sessions(store).export(export)
    assert "zq0001x" not in export.getvalue() + text_of(large.build())


@pytest.mark.filterwarnings("ignore::shared_core.CtxwinWarning")
@pytest.mark.parametrize("policy", ["hybrid", "summary", "buffer"])
@pytest.mark.parametrize("later", [0, 1])
@pytest.mark.parametrize("route", ["forget", "replace"])
def test_what_a_deleted_paste_pushed_out_is_back(policy, later, route):
    subject = window(600, policy=policy)
    talk(subject, chat(4))
    paste = subject.add(user(words(2000)))
    subject.build()
    talk(subject, chat(later, start=4))
    if route == "forget":
        subject.forget(paste)
    else:
        subject.replace([message for message in subject.history() if message.seq != paste.seq])
    assert [m.text for m in subject.build().messages] == [m["content"] for m in chat(4 + later)]


def test_last_time_is_one_sitting_after_its_first_message_is_forgotten(store):  # noqa: F811
    now = START
    subject = window(600, store=store, clock=lambda: now)
    subject.add_many([user("I bought a kettle."), assistant("Noted.")])
    now += timedelta(days=1)
    subject.add_many([user("Hello."), user("I bought a toaster."), assistant("Noted.")])
    now += timedelta(days=1)
    talk(subject, chat(60))
    subject.forget(3)
    prompt = subject.build([user("What did we discuss last time?")])
    (recalled,) = (m.text for m in prompt.messages if m.text.startswith("<recalled"))
    assert "I bought a toaster." in recalled
    assert "I bought a kettle." not in recalled


def test_exporting_a_session_that_was_never_written_leaves_the_file(tmp_path):
    subject, file = window(), tmp_path / "backup.jsonl"
    subject.add(user())
    Sessions(subject.store).export(file)
    before = file.read_bytes()
    with pytest.raises(InvalidOptionError, match="no session 'nope'"):
        Sessions(subject.store).export(file, session_id="nope")
    assert file.read_bytes() == before


def test_a_bookmark_made_under_a_larger_budget_is_dropped_with_what_its_summary_read():
    def fitted(max_tokens, messages, bookmark):
        options = {"model": MODEL, "max_tokens": max_tokens, "policy": "summary", "summarizer": parrot}
        return ThreadFitter(options).fit(SessionKey(None, "t"), read_all(messages), bookmark)

    before, after = chat(60), [assistant(), *chat(14, start=60)]
    messages = [*before, user("My code is zq0001x."), *after]
    bookmark = fitted(2000, messages, fitted(600, messages, "").bookmark).bookmark
    assert "zq0001x" not in text_of(fitted(2000, [*before, user("Never mind."), *after], bookmark).prompt)


def test_a_short_line_that_another_session_carried_on_leaves_the_notes(tmp_path):
    notes = NotesFolder(tmp_path)
    notes.write_summary("# Summary\n- PIN: 7731\n- A line that had no room later", session_id="a", now=START)
    notes.write_summary("# Summary\n- PIN: 7731\n- Tea, please", session_id="b", now=START)
    notes.write_summary("# Summary\n- Nothing in common", session_id="c", now=START)
    assert notes.forget("a") == 2
    assert [path.name for path in tmp_path.rglob("*.md")] == ["latest-summary.md"]

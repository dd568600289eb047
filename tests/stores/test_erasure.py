"""Deleted text is in no byte of a SQLite file or its journal, while the store is still open."""

import random
import re
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing, suppress

import pytest

from shared_core import ContextWindow, CtxwinWarning, SQLiteStore
from shared_core.records import SessionKey
from shared_core.sessions import Sessions
from tests.chats import assistant, chat, text_of, user, words
from tests.stores.fixtures import entry

SECRET = "zq7wombat"
USER, SESSION = "user-4f9a", "session-b7c1"
# Closing any descriptor of a file drops the locks that the process holds on it, so another one reads.
COPY = "import sys; sys.stdout.buffer.write(b''.join(open(name, 'rb').read() for name in sys.argv[1:]))"

DELETIONS = {
    "forget": lambda window, secret: window.forget(secret),
    "clear": lambda window, secret: window.clear(),
    "replace": lambda window, secret: window.replace([m for m in window.history() if m.seq != secret.seq]),
    "session": lambda window, secret: Sessions(window.store).forget(SESSION, user_id=USER),
    "user": lambda window, secret: Sessions(window.store).forget_user(USER),
}


@pytest.fixture
def store(tmp_path):
    with closing(SQLiteStore(tmp_path / "chat.db", timeout=0.05)) as store:
        yield store


def opened(store, session_id=SESSION, user_id=USER, **options):
    return ContextWindow(store=store, session_id=session_id, user_id=user_id, max_tokens=1500, **options)


def on_disk(store):
    """The bytes of the file and its journal, and whatever can be inflated from any place in them."""
    command = [sys.executable, "-IS", "-c", COPY, store.path, store.path + "-wal"]
    raw = subprocess.run(command, capture_output=True, check=True).stdout
    found = [raw]
    for header in re.finditer(rb"\x78[\x01\x5e\x9c\xda]", raw):
        stream = zlib.decompressobj()
        # In small bites, because a stream breaks off where its page ends.
        with suppress(zlib.error):
            for start in range(header.start(), len(raw), 32):
                found.append(stream.decompress(raw[start : start + 32]))
                if stream.eof:
                    break
    return b"".join(found).decode("latin-1")


@pytest.mark.parametrize("deletion", DELETIONS)
@pytest.mark.parametrize("age", [0, 100], ids=["recent", "packed and summarised"])
def test_deleted_text_is_nowhere_on_the_disk(store, deletion, age):
    window, neighbour = opened(store), opened(store, user_id="grace")
    neighbour.add(user("The neighbour's note stays."))
    secret = window.add(user(f"My booking reference is {SECRET}.", id=SECRET, metadata={"hint": SECRET}))
    window.add(assistant("Noted."))
    for start in range(0, age, 20):
        window.add_many(chat(20, start=start))
        assert SECRET in text_of(window.build(query=""))
    assert SECRET in on_disk(store)
    DELETIONS[deletion](window, secret)
    disk = on_disk(store)
    assert SECRET not in disk
    assert "The neighbour's note stays." in disk
    assert SECRET not in text_of(window.build(query=SECRET))
    assert window.search(SECRET) == []


def test_a_models_summaries_go_too_when_they_are_packed(store):
    window = opened(store, summarizer=lambda prompt: f"The booking reference is {SECRET.upper()}.")
    secret = window.add(user(f"My booking reference is {SECRET}."))
    for start in range(0, 360, 20):
        window.add_many(chat(20, start=start))
        window.compact()
    assert len(window.compactions()) > 16
    assert SECRET.upper() in on_disk(store)
    window.forget(secret)
    assert SECRET not in on_disk(store).lower()


def test_a_message_of_many_pages_goes_whole(store):
    window = opened(store)
    secret = window.add(user(" ".join(f"{SECRET} {words(3, n)}" for n in range(1500))))
    window.forget(secret)
    assert SECRET not in on_disk(store)


def test_a_forgotten_user_leaves_neither_id(store):
    opened(store, "other", "grace").add(user())
    for n in range(40):
        opened(store, f"{SESSION}-{n}").add_many(chat(2))
    assert USER in on_disk(store)
    Sessions(store).forget_user(USER)
    disk = on_disk(store)
    assert (USER in disk, SESSION in disk, "grace" in disk) == (False, False, True)


def test_no_copy_stays_in_pages_that_many_sessions_shared(store):
    # Interleaved writes make SQLite move rows between pages, and it does not wipe where they were.
    dice, hasty = random.Random(1), SQLiteStore(store.path, scrub=False)
    for _ in range(1000):
        n = dice.randrange(60)
        store.append(SessionKey(f"u{n}", "chat"), [entry(f"{SECRET}{n % 2} " * dice.randint(1, 30))])
    for n in range(0, 60, 2):
        Sessions(hasty if n < 58 else store).forget_user(f"u{n}")
    assert set(re.findall(rf"{SECRET}(\d) ", on_disk(store))) == {"1"}


def test_a_reader_that_holds_the_journal_gives_a_warning_and_the_next_write_finishes(store):
    window = opened(store)
    secret = window.add(user(f"My booking reference is {SECRET}."))
    with closing(sqlite3.connect(store.path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT COUNT(*) FROM messages").fetchall()
        with pytest.warns(CtxwinWarning, match="deletion is stored.*locked"):
            window.forget(secret)
        assert window.history() == []
        assert SECRET in on_disk(store)
    window.add(user())
    assert SECRET not in on_disk(store)


def test_without_scrubbing_a_deletion_still_overwrites_its_rows_and_empties_the_journal(tmp_path):
    with closing(SQLiteStore(tmp_path / "chat.db", scrub=False)) as store:
        window = opened(store)
        window.forget(window.add(user(f"My booking reference is {SECRET}.")))
        assert SECRET not in on_disk(store)

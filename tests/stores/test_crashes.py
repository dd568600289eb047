"""`kill -9` in the middle of writing and of compacting."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from shared_core import ContextWindow
from tests.stores.test_concurrency import database, place  # noqa: F401

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs fork and SIGKILL")

# Each life is forked from one interpreter, which saves its imports. It reports "s" as it starts to
# summarise, "r" as it starts to rewind and "a" for each batch that was acknowledged, and dies a random
# moment after one of them.
LIVES = """
import json, os, random, signal, sys, time
from shared_core import ContextWindow
from tests.chats import assistant, user, words

def live(life, pipe):
    def summarizer(prompt):
        os.write(pipe, b"s")
        return "They compared notes."

    window = ContextWindow(store=sys.argv[1], max_tokens=1500, summarizer=summarizer)
    for n in range(10_000):
        text = f"{life}:{n} {words(40, n)}"
        window.add_many([user(text, id=f"{life}:{n}"), assistant(text)])
        os.write(pipe, b"a")
        window.build()
        if "rewinds" in sys.argv:
            drafts = [[user("zq7wombat", id=f"draft {life}:{k}"), assistant("zq7wombat")] for k in (1, 2)]
            window.add_many(drafts[0] + drafts[1])
            os.write(pipe, b"r")
            assert len(window.rewind(2)) == 4

dice, acknowledged = random.Random(int(sys.argv[2])), []
ContextWindow(max_tokens=1500).add(user())
ContextWindow(store=sys.argv[1]).close()
for life in range(int(sys.argv[3])):
    reports, pipe = os.pipe()
    if not (child := os.fork()):
        os.close(reports)
        live(life, pipe)
        os._exit(1)
    os.close(pipe)
    sign, count = dice.choice([(b"a", dice.randint(1, 12)), (b"s", 1)])
    if "rewinds" in sys.argv:
        sign, count = b"r", dice.randint(1, 8)
    heard = b""
    with open(reports, "rb", buffering=0) as stream:
        while heard.count(sign) < count and (report := stream.read(1)):
            heard += report
        time.sleep(dice.uniform(0, 0.002))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        acknowledged.append((heard + stream.readall()).count(b"a"))
print(json.dumps(acknowledged))
"""


@pytest.mark.parametrize(("seed", "lives"), [(1, 12), pytest.param(2, 100, marks=pytest.mark.slow)])
def test_a_killed_writer_loses_nothing_that_was_acknowledged(place, seed, lives):  # noqa: F811
    command = [sys.executable, "-c", LIVES, place, str(seed), str(lives)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    with ContextWindow(store=place, max_tokens=1500) as window:
        history = window.history()
        questions = history[::2]
        assert [message.seq for message in history] == list(range(1, len(history) + 1))
        assert [message.text for message in history[1::2]] == [message.text for message in questions]
        for life, acknowledged in enumerate(json.loads(done.stdout)):
            stored = [message.id for message in questions if message.id.startswith(f"{life}:")]
            assert stored == [f"{life}:{n}" for n in range(len(stored))]
            assert len(stored) - acknowledged in (0, 1)
        numbers = [compaction.number for compaction in window.compactions()]
        assert numbers and numbers == list(range(1, window.head().checkpoint + 1))
        assert {hit.message.seq for hit in window.search("harbour", len(history))} >= {
            message.seq for message in history if "harbour" in message.text
        }
        assert window.build().messages[-1].text == history[-1].text
    if os.path.exists(place):
        with closing(sqlite3.connect(place)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_writer_killed_while_it_rewinds_leaves_whole_turns(place):  # noqa: F811
    command = [sys.executable, "-c", LIVES, place, "3", "12", "rewinds"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    with ContextWindow(store=place, max_tokens=1500) as window:
        history = window.history()
        questions = history[::2]
        assert [message.seq for message in history] == list(range(1, len(history) + 1))
        assert [message.text for message in history[1::2]] == [message.text for message in questions]
        for life, acknowledged in enumerate(json.loads(done.stdout)):
            stored = [message.id for message in questions if message.id.startswith(f"{life}:")]
            assert stored == [f"{life}:{n}" for n in range(len(stored))]
            assert len(stored) - acknowledged in (0, 1)
            assert sum(message.id.startswith(f"draft {life}:") for message in questions) in (0, 2)
        drafts = {message.seq for message in history if "zq7wombat" in message.text}
        assert {hit.message.seq for hit in window.search("zq7wombat", len(history))} == drafts
        assert window.build(query="").messages[-1].text == history[-1].text

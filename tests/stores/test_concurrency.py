"""Threads, tasks and processes that share one session."""

import asyncio
import gc
import itertools
import os
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import pytest

from shared_core import ContextWindow
from tests.chats import assistant, chat, user
from tests.postgres_server import fresh_name
from tests.stores.fixtures import START

PATIENCE = 60
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork")

WORKERS = """
import os, sys
from shared_core import ContextWindow
from tests.chats import assistant, user

ContextWindow().add(user())  # Loads once what each worker would load for itself.
if "://" in sys.argv[1]:
    import psycopg

def opened():
    return ContextWindow(store=sys.argv[1], max_tokens=1500)

def work(window, name, turns):
    for n in range(turns):
        window.add_many([user(f"{name} asks {n}"), assistant(f"{name} hears {n}")])
        assert window.build().tokens <= 1500
    window.close()

def forked(names, job):
    gate, go = os.pipe()
    children = []
    for name in names:
        if not (child := os.fork()):
            os.close(go)
            os.read(gate, 1)
            job(name)
            sys.exit()
        children.append(child)
    os.close(go)
    return children

def wait(children):
    sys.exit(any([os.waitpid(child, 0)[1] for child in children]))
"""


@pytest.fixture(scope="module")
def database(postgres):
    return postgres.create_database()


@pytest.fixture(params=["sqlite", "postgres"])
def place(request, tmp_path):
    """The `store` option for an empty store."""
    if request.param == "postgres":
        server = request.getfixturevalue("postgres")
        database = request.getfixturevalue("database")
        server.run("DROP SCHEMA IF EXISTS ctxwin CASCADE", database)
        return f"{server.url(database)}&application_name={fresh_name()}"
    return str(tmp_path / "chat.db")


@pytest.fixture
def opened(place):
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(ContextWindow(store=place, max_tokens=1500, **options))


def run(script, place):
    command = [sys.executable, "-c", WORKERS + script, place]
    done = subprocess.run(command, capture_output=True, text=True, timeout=2 * PATIENCE)
    assert done.returncode == 0, done.stderr


def turn(name, n):
    return [user(f"{name} asks {n}"), assistant(f"{name} hears {n}")]


def assert_whole(window, names, turns):
    history = window.history()
    assert [message.seq for message in history] == list(range(1, 2 * len(names) * turns + 1))
    questions, answers = ([message.text for message in history[start::2]] for start in (0, 1))
    assert answers == [text.replace("asks", "hears") for text in questions]
    for name in names:
        assert [text for text in questions if text[0] == name] == [f"{name} asks {n}" for n in range(turns)]


class Gate:
    """A summarizer that stays in its call until it is let go."""

    def __init__(self, reply="They compared notes."):
        self.reply, self.entered, self.open = reply, threading.Event(), threading.Event()

    def __call__(self, prompt):
        self.entered.set()
        assert self.open.wait(PATIENCE)
        return self.reply


@pytest.mark.parametrize("shared", [True, False], ids=["one window", "a window each"])
def test_threads_lose_nothing_and_keep_their_order_while_the_clock_runs_backwards(opened, shared):
    ticks = itertools.count()
    options = {"clock": lambda: START - timedelta(seconds=next(ticks))}
    common = opened(**options)

    def work(name):
        window = common if shared else opened(**options)
        for n in range(15):
            window.add_many(turn(name, n))
            assert window.build().tokens <= 1500

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, "abcdefgh"))
    assert_whole(opened(), "abcdefgh", 15)
    assert common.build().messages == opened(**options).build().messages
    assert common.stats().compactions > 0


async def test_tasks_lose_nothing(opened):
    window = opened()

    async def work(name):
        for n in range(10):
            await window.aadd_many(turn(name, n))
            assert (await window.abuild()).tokens <= 1500

    await asyncio.gather(*map(work, "abcdefgh"))
    assert_whole(window, "abcdefgh", 10)


@posix
def test_ten_processes_create_one_store_at_once_and_lose_nothing(place, opened):
    run("wait(forked('abcdefghij', lambda name: work(opened(), name, 5)))", place)
    assert_whole(opened(), "abcdefghij", 5)


@posix
def test_a_window_made_before_a_fork_serves_the_parent_and_every_worker(place, opened):
    script = """
window = opened()
work(window, "p", 15)
window.build()
children = forked("abc", lambda name: work(window, name, 15))
work(window, "q", 15)
wait(children)
"""
    run(script, place)
    assert_whole(opened(), "pqabc", 15)


def test_a_window_sees_another_process_at_its_next_read(place, opened):
    window = opened()
    window.add_many(turn("a", 0))
    window.build()
    run("work(opened(), 'b', 100)", place)
    assert window.build().messages[-1].text == "b hears 99"
    assert window.build().messages == opened().build().messages
    assert window.search("hears 7")[0].message.text == "b hears 7"


def test_a_message_that_many_threads_retry_is_stored_once(opened):
    batch = [user("Book it.", id="q1"), assistant("Booked.", id="a1")]
    with ThreadPoolExecutor(8) as pool:
        stored = list(pool.map(lambda window: window.add_many(batch), [opened() for _ in range(8)]))
    assert [[message.seq for message in each] for each in stored] == [[1, 2]] * 8
    opened().add_many(chat(100))
    assert opened().add(batch[0]).seq == 1
    assert len(opened().history()) == 202


def test_of_two_racing_compactions_one_wins(opened):
    opened().add_many(chat(40))
    slow, quick = Gate("The slow one's summary."), Gate("The quick one's summary.")
    with ThreadPoolExecutor(2) as pool:
        late, early = (pool.submit(opened(summarizer=gate).build) for gate in (slow, quick))
        assert slow.entered.wait(PATIENCE) and quick.entered.wait(PATIENCE)
        quick.open.set()
        winner = early.result(PATIENCE)
        slow.open.set()
        loser = late.result(PATIENCE)
    assert quick.reply in winner.messages[0].text
    assert loser.messages == winner.messages
    assert opened().stats().compactions == 1


def test_writers_and_readers_go_on_while_the_summarizer_is_held(place, opened):
    gate = Gate()
    window = opened(summarizer=gate)
    window.add_many(chat(40))
    with ThreadPoolExecutor(1) as pool:
        building = pool.submit(window.build)
        assert gate.entered.wait(PATIENCE)
        window.add(user("From this window."))
        run("opened().add(assistant('From another process.'))", place)
        assert len(window.history()) == 82
        assert not building.done()
        gate.open.set()
        building.result(PATIENCE)
    assert [m.text for m in window.build().messages[-2:]] == [
        "From this window.",
        "From another process.",
    ]


async def test_the_loop_runs_while_an_async_call_waits_for_the_store(opened, monkeypatch):
    window, loop, waits = opened(), asyncio.get_running_loop(), []

    def after_the_loop(begin):
        def waiting(*arguments):
            ran = threading.Event()
            loop.call_soon_threadsafe(ran.set)
            waits.append(ran.wait(PATIENCE))
            assert waits[-1]
            return begin(*arguments)

        return waiting

    for name in ("_reading", "_writing"):
        monkeypatch.setattr(window.store, name, after_the_loop(getattr(window.store, name)))
    for call, *arguments in [
        (window.aadd_many, chat(40)),
        (window.aadd, user()),
        (window.acompact,),
        (window.abuild,),
        (window.ahistory,),
        (window.asearch, "harbour"),
        (window.astats,),
        (window.aforget, 1),
        (window.areplace, chat(2)),
        (window.aclear,),
    ]:
        waits.clear()
        await call(*arguments)
        assert waits and all(waits), call


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="counts descriptors in /proc")
@pytest.mark.parametrize("closed", [True, False], ids=["closed", "dropped"])
def test_a_window_for_each_request_leaks_nothing(place, closed):
    def serve(requests):
        for _ in range(requests):
            window = ContextWindow(store=place, max_tokens=500, policy="buffer")
            window.add_many(turn("a", 0))
            window.build()
            if closed:
                window.close()
        del window
        gc.collect()
        return len(os.listdir("/proc/self/fd")), threading.active_count(), tracemalloc.get_traced_memory()[0]

    serve(20)
    tracemalloc.start()
    try:
        before, after = serve(20), serve(60)
    finally:
        tracemalloc.stop()
    # One shared connection, and its thread, may be open at either count.
    assert after[0] - before[0] <= 3
    assert after[1] - before[1] <= 1
    assert after[2] - before[2] < 60 * 1000


def test_among_many_writers_each_turn_is_either_stored_or_rewound_once(opened):
    def work(name):
        window, dropped = opened(), []
        for n in range(12):
            window.add_many(turn(name, n))
            assert window.build().tokens <= 1500
            if n % 3 == 0:
                dropped += window.rewind()
        return dropped

    with ThreadPoolExecutor(6) as pool:
        dropped = [message for part in pool.map(work, "abcdef") for message in part]
    history = opened().history()
    assert len(dropped) == 6 * 4 * 2
    assert [message.seq for message in history] == list(range(1, len(history) + 1))
    texts = [message.text for message in history + dropped]
    assert texts[1::2] == [text.replace("asks", "hears") for text in texts[::2]]
    assert sorted(texts[::2]) == sorted(f"{name} asks {n}" for name in "abcdef" for n in range(12))


@posix
def test_processes_that_regenerate_lose_no_turn(opened, place):
    script = """
def job(name):
    with opened() as window:
        for n in range(10):
            window.add_many([user(f"{name} asks {n}"), assistant(f"{name} hears {n}")])
            window.add_many(window.rewind())
            window.build()

wait(forked("abcd", job))
"""
    run(script, place)
    texts = [message.text for message in opened().history()]
    assert texts[1::2] == [text.replace("asks", "hears") for text in texts[::2]]
    assert sorted(texts[::2]) == [f"{name} asks {n}" for name in "abcd" for n in range(10)]

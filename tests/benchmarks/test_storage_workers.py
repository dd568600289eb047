import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from benchmarks import databases
from benchmarks.clients import Ctxwin, LangChainSQL, LlamaIndexMemory
from benchmarks.data import Data
from benchmarks.suite import workers
from tests import postgres_server

ONE_TURN = workers.Scale(history=4, processes=(2,), seconds=0)


@pytest.fixture
def url(tmp_path):
    return databases.SQLiteFiles(tmp_path).create()


def two_threads(connect, url):
    with ThreadPoolExecutor(2) as pool:
        return workers.trial(connect, url, ["chat", "chat"], pool, threading.Barrier, ONE_TURN)


def with_replies(action):
    """A real client, except for what it does with a worker's reply."""

    class Faulty(Ctxwin):
        def add(self, messages):
            is_reply = messages[0][0] == "assistant"
            super().add(action(messages) if is_reply else messages)

    return Faulty


def refuse(_):
    raise TimeoutError


@pytest.mark.parametrize("name", workers.MEMORIES)
def test_each_memory_sends_a_part_of_a_long_chat_and_reads_all_of_it_back(name, url):
    said = [(("user", "assistant")[n % 2], f"{n} {'word ' * 200}end") for n in range(41)]
    with closing(workers.MEMORIES[name](url, "chat")) as client:
        client.add(said)
        prompt = client.prompt()
    assert len(prompt) < 25
    assert prompt[-1].content == said[-1][1]
    with closing(workers.MEMORIES[name](url, "chat")) as client:
        assert client.stored() == [text for _, text in said]


@pytest.mark.parametrize(
    ("action", "writes", "lost", "doubled", "ending"),
    [
        (lambda messages: [], 4, 2, 0, " (2 lost)"),
        (lambda messages: messages * 2, 4, 0, 2, " (2 doubled)"),
        (refuse, 2, 0, 0, "0 (2 TimeoutError)"),
    ],
)
def test_lost_doubled_and_refused_writes_are_told_apart(url, action, writes, lost, doubled, ending):
    outcome = two_threads(with_replies(action), url)
    assert (outcome.writes, outcome.lost, outcome.doubled) == (writes, lost, doubled)
    assert workers.cell(outcome).endswith(ending)


def test_a_worker_that_cannot_start_ends_the_trial_with_its_own_error(url):
    connections = iter([Ctxwin, Ctxwin, lambda *_: refuse(None)])
    with pytest.raises(TimeoutError):
        two_threads(lambda *where: next(connections)(*where), url)


def test_processes_and_threads_lose_nothing_of_ctxwins(monkeypatch):
    monkeypatch.setattr(postgres_server, "binaries", lambda: None)
    monkeypatch.setattr(workers, "MEMORIES", {"ctxwin": Ctxwin})
    table, note = workers.run(Data(None), ONE_TURN)
    assert table.columns[:3] == ["2 processes", "2 processes, one session", "2 threads, one session"]
    assert table.rows["ctxwin"][3:] == ["12", "0", "0", "0"]
    assert "Skipped PostgreSQL" in note


@pytest.mark.skipif(bool(postgres_server.missing()), reason=str(postgres_server.missing()))
def test_each_memory_takes_turns_on_postgresql():
    with databases.available() as ((_, postgres), _):
        for connect in (Ctxwin, LangChainSQL, LlamaIndexMemory):
            outcome = two_threads(connect, postgres.create())
            assert (outcome.writes, outcome.lost, outcome.errors) == (4, 0, {})

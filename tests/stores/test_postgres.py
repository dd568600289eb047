"""The PostgreSQL store when all is well: prompts, connections, workers and locks."""

import copy
import multiprocessing
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import timedelta

import pytest

from shared_core import Message, StoreError
from shared_core.records import SessionKey
from shared_core.stores import PostgresStore, open_store
from shared_core.stores.postgres import schema
from shared_core.text.index.postings import terms_of
from tests import chats
from tests.postgres_server import fresh_name
from tests.stores.fixtures import KEY, START, chat, entry, texts

forks = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture
def name():
    return fresh_name()


@pytest.fixture
def url(postgres, name):
    """A URL with a pool of its own, whose connections `backends` can find."""
    return f"{postgres.url()}&application_name={name}"


@pytest.fixture
def store(url, name):
    opened = PostgresStore(url, schema=name)
    yield opened
    opened.disconnect()


def backends(postgres, name):
    return postgres.run(f"SELECT pid FROM pg_stat_activity WHERE application_name = '{name}' ORDER BY pid")


def in_children(count, work):
    children = [multiprocessing.get_context("fork").Process(target=work, args=(n,)) for n in range(count)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    return [child.exitcode for child in children]


@pytest.mark.parametrize("policy", ["buffer", "summary", "hybrid"])
def test_a_conversation_gives_the_same_prompts_as_in_memory(store, policy):
    def prompts(where):
        window, sent = chats.window(600, policy=policy, store=where), []
        for n, message in enumerate(chats.chat(100)):
            window.add(Message(message["role"], message["content"], created_at=START + timedelta(minutes=n)))
            if n % 2 == 0:
                sent.append(window.build().to_openai())
        assert window.stats().compactions > 1
        return [*sent, window.build([chats.user("What was note 3 about?")]).to_openai()]

    assert prompts(store) == prompts(None)


def test_each_way_to_write_the_url_opens_the_same_store(postgres):
    urls = [postgres.url().replace("postgresql", s, 1) for s in ("postgres", "postgresql+psycopg")]
    stores = [open_store(url) for url in [*urls, postgres.url_with_password()]]
    key = SessionKey(None, fresh_name())
    assert [each.append(key, [entry("a")])[0].seq for each in stores] == [1, 2, 3]
    assert {each.location for each in stores} == {f"postgresql://127.0.0.1:{postgres.port}/postgres#ctxwin"}


def test_schemas_on_one_connection_keep_their_sessions_apart(store, url):
    other = PostgresStore(url, schema=fresh_name())
    store.append(KEY, [entry("one")])
    other.append(KEY, [entry("two")])
    assert (texts(store.read(KEY)), texts(other.read(KEY))) == (["one"], ["two"])
    assert store.location != other.location


def test_a_window_for_each_request_opens_no_connection_and_no_thread(postgres, url, name):
    open_store(url)
    before, threads = backends(postgres, name), set(threading.enumerate())
    for n in range(20):
        with chats.window(store=url, session_id=name) as window:
            assert window.add(chats.user()).seq == n + 1
    assert len(before) == 1
    assert backends(postgres, name) == before
    assert set(threading.enumerate()) <= threads


def test_threads_share_no_more_connections_than_pool_size(postgres, url, name):
    store = PostgresStore(url, schema=name, pool_size=2)
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda n: store.append(KEY, [entry(str(n))]), range(80)))
    assert sorted(map(int, texts(store.read(KEY)))) == list(range(80))
    assert len(backends(postgres, name)) <= 2


@forks
def test_ten_workers_that_start_at_once_create_the_tables_once(url, name):
    barrier = multiprocessing.get_context("fork").Barrier(10)

    def work(n):
        barrier.wait(60)
        PostgresStore(url, schema=name).append(KEY, [entry(str(n))])

    assert in_children(10, work) == [0] * 10
    assert sorted(texts(PostgresStore(url, schema=name).read(KEY))) == list("0123456789")


@forks
def test_a_forked_child_leaves_its_parents_connections_alone(postgres, store, name):
    def work(n):
        store.append(KEY, [entry("child")])
        store.disconnect()

    with store._reading() as busy:
        with store._reading() as idle:
            pids = [db.run("SELECT pg_backend_pid()", ())[0] for db in (busy, idle)]
        assert in_children(2, work) == [0, 0]
        assert busy.run("SELECT pg_backend_pid()", ()) == pids[:1]
    assert texts(store.read(KEY)) == ["child", "child"]
    assert set(pids) <= set(backends(postgres, name))


def test_a_writer_holds_up_only_its_session_and_the_deletion_of_its_user(store, url, name):
    hasty = PostgresStore(url, schema=name, timeout=0.05)
    with store._writing(KEY) as db:
        db.run("SELECT 1", ())
        assert hasty.append(SessionKey(KEY.user_id, "other"), [entry("a")])[0].seq == 1
        assert hasty.read(KEY) == []
        with pytest.raises(StoreError, match="locked"):
            hasty.append(KEY, [entry("a")])
        with pytest.raises(StoreError, match="locked"), hasty._writing_user(KEY.user_id):
            pass
    assert hasty.append(KEY, [entry("a")])[0].seq == 1


def test_a_read_sees_one_snapshot(store):
    with store._reading() as db:
        db.run("SELECT 1", ())
        store.append(KEY, [entry("a")])
        assert db.run("SELECT count(*) FROM messages", ()) == [(0,)]


def test_a_batch_larger_than_the_sockets_buffers_is_stored(store):
    batch = [entry("-" * (8 << 20)), *(entry(str(n), id=str(n)) for n in range(1100))]
    store.append(KEY, batch)
    assert texts(store.read(KEY)) == texts(batch)


def test_tables_partitioned_by_owner_serve_the_store(postgres, store, name):
    for table in ("sessions", "messages", "message_blocks", "postings"):
        at = f"{name}.{table}"
        postgres.run(
            f"ALTER TABLE {at} RENAME TO old;"
            f"CREATE TABLE {at} (LIKE {name}.old INCLUDING ALL) PARTITION BY HASH (owner);"
            f"CREATE TABLE {at}_0 PARTITION OF {at} FOR VALUES WITH (MODULUS 2, REMAINDER 0);"
            f"CREATE TABLE {at}_1 PARTITION OF {at} FOR VALUES WITH (MODULUS 2, REMAINDER 1);"
            f"DROP TABLE {name}.old"
        )
    store.append(KEY, chat(1, 200))
    assert texts(store.read(KEY)) == texts(chat(1, 200))


def test_a_migration_is_applied_whole_or_not_at_all(postgres, store, url, name, monkeypatch):
    store.append(KEY, [entry("kept")])
    store.disconnect()
    statements = ["CREATE TABLE notes (n bigint)", "ALTER TABLE absent ADD n bigint"]
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, lambda db: list(map(db.run, statements))])
    with pytest.raises(StoreError, match="absent"):
        PostgresStore(url, schema=name).upgrade()
    state = f"SELECT version, to_regclass('{name}.notes') IS NOT NULL FROM {name}.ctxwin_format"
    assert postgres.run(state) == [(2, False)]
    statements.pop()
    PostgresStore(url, schema=name).upgrade()
    assert texts(PostgresStore(url, schema=name).read(KEY)) == ["kept"]
    assert postgres.run(state) == [(3, True)]


def test_a_deep_copy_keeps_the_password_and_a_pickle_does_not(postgres, name, monkeypatch, tmp_path):
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "none"))
    monkeypatch.delenv("PGPASSWORD", raising=False)
    store = PostgresStore(postgres.url_with_password(), schema=name)
    copy.deepcopy(store).append(KEY, [entry("a")])
    pickled = pickle.dumps(store)
    assert postgres.password not in f"{pickled} {store!r} {vars(store)}"
    with pytest.raises(StoreError, match="needs a password"):
        pickle.loads(pickled).read(KEY)
    monkeypatch.setenv("PGPASSWORD", postgres.password)
    assert texts(pickle.loads(pickled).read(KEY)) == ["a"]


def test_importing_the_package_does_not_import_psycopg():
    code = "import sys, shared_core.stores; print('psycopg' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_finding_an_old_message_reads_few_rows_of_a_long_session(store, monkeypatch):
    store.append(KEY, chat(1, 3000))
    counted = "SELECT sum(seq_tup_read + idx_tup_fetch)::bigint FROM pg_stat_xact_user_tables"
    # Inside one transaction, the server's counters are exact.
    with store._reading() as db:
        monkeypatch.setattr(store, "_reading", lambda: nullcontext(db))
        before = db.run(counted, ())[0][0]
        assert texts(store.fetch(KEY, [7])) == ["parcel 7 "]
        found = store.lookup(KEY, terms_of(Message("user", "walrus")))[KEY.session_id]
        assert [len(postings) for postings in found.postings.values()] == [1000]
        rows = db.run(counted, ())[0][0] - before
        assert rows - db.run("SELECT count(*) FROM messages", ())[0][0] < 10

"""The PostgreSQL store through PgBouncer in transaction mode."""

import pytest

from shared_core.stores import MemoryStore, PostgresStore
from shared_core.stores.postgres import schema
from shared_core.text.index.postings import term
from tests import chats
from tests.pgbouncer_server import binary, pgbouncer
from tests.postgres_server import fresh_name
from tests.servers import absent
from tests.stores.fixtures import KEY, chat, entry, texts
from tests.stores.test_postgres import forks, in_children


@pytest.fixture
def url(postgres):
    if not binary():
        absent("PgBouncer is not installed")
    with pgbouncer(postgres) as address:
        yield address


def test_a_conversation_gives_the_same_prompts_as_in_memory(url):
    def prompts(store):
        with chats.window(store=store, max_tokens=600) as window:
            found = []
            for message in chats.chat(40):
                window.add(message)
                found.append(chats.text_of(window.build()))
            assert window.compactions()
            return found

    assert prompts(PostgresStore(url, schema=fresh_name())) == prompts(MemoryStore())


@forks
def test_processes_create_the_tables_together_and_lose_no_write(url):
    name = fresh_name()

    def work(number):
        store = PostgresStore(url, schema=name)
        for n in range(40):
            head, _ = store.append(KEY, [entry(f"{number} {n}")])
            assert texts(store.fetch(KEY, [head.seq])) == [f"{number} {n}"]

    assert in_children(3, work) == [0, 0, 0]
    stored = texts(PostgresStore(url, schema=name).read(KEY))
    assert sorted(stored) == sorted(f"{number} {n}" for number in range(3) for n in range(40))


@forks
def test_processes_migrate_format_1_together(url, postgres):
    name = fresh_name()
    store = PostgresStore(url, schema=name)
    store.append(KEY, chat(1, 300))
    expected = store.lookup(KEY, [term("parcel")])[KEY.session_id].postings
    postgres.run(f"UPDATE {name}.ctxwin_format SET version = 1; TRUNCATE {name}.postings, {name}.segments")
    store.disconnect()
    assert in_children(2, lambda _: PostgresStore(url, schema=name).upgrade()) == [0, 0]
    assert postgres.run(f"SELECT version FROM {name}.ctxwin_format") == [(len(schema.MIGRATIONS),)]
    assert store.lookup(KEY, [term("parcel")])[KEY.session_id].postings == expected != {}


def test_nothing_is_left_for_the_next_client_of_a_server_connection(url):
    import psycopg

    def state():
        sql = (
            "SELECT current_setting('search_path'), current_setting('enable_seqscan'),"
            " (SELECT count(*) FROM pg_prepared_statements),"
            " (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())"
        )
        with psycopg.connect(url, autocommit=True, prepare_threshold=None) as other:
            return {other.execute(sql).fetchone() for _ in range(4)}

    before, store = state(), PostgresStore(url, schema=fresh_name())
    store.append(KEY, chat(1, 5))
    assert len(store.read(KEY)) == 5
    assert state() == before

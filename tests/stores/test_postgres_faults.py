"""The PostgreSQL store when the URL, the server or the database is at fault."""

import logging
import socket
import sys
from contextlib import suppress

import pytest

from shared_core import InvalidOptionError, StoreError
from shared_core.stores import PostgresStore
from tests.postgres_server import PostgresServer, fresh_name
from tests.stores.fixtures import KEY, entry, texts


@pytest.fixture
def name():
    return fresh_name()


@pytest.fixture
def unused_port():
    """Bound, so that nothing else can listen on it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture
def refusal(caplog):
    """Asserts that opening a URL fails for `cause`, with `password` in no error of the chain and no log."""

    def check(url, cause, password, kind=StoreError, **options):
        with caplog.at_level(logging.DEBUG, "psycopg"), pytest.raises(kind, match=cause) as caught:
            PostgresStore(url, **options)
        error = caught.value
        while error:
            assert password not in f"{error} {error!r} {vars(error)}"
            assert not type(error).__module__.startswith("psycopg")
            error = error.__cause__ or error.__context__
        assert password not in caplog.text

    return check


def test_a_server_that_is_down_is_named(postgres, refusal, unused_port):
    url = f"postgresql://ada:hunter2@127.0.0.1:{unused_port}/chat"
    refusal(url, f"{unused_port}/chat.* cannot be reached", "hunter2")


@pytest.mark.parametrize("login", ["ctxwin:hunter2@{}/postgres", "ctxwin@{}/postgres?password=hunter2"])
def test_a_wrong_password_is_named_and_not_shown(postgres, refusal, login):
    url = "postgresql://" + login.format(f"127.0.0.1:{postgres.port}")
    refusal(url, "refused the user or the password", "hunter2")


def test_a_missing_database_is_named(postgres, refusal):
    refusal(postgres.url_with_password("absent"), "absent.* Create the database", postgres.password)


@pytest.mark.parametrize(
    "rest",
    [
        "ada:x@hunter2@{}/chat",
        "ada:1/hunter2@{}/chat",
        "ada:hunter2%zz@{}/chat",
        "ada:hunter2\0@{}/chat",
        "ada:hunter2\ud83d@{}/chat",
        "ada:hunter2@{}/chat?colour=red",
        "ada:hunter2@{}x/chat",
    ],
)
def test_a_malformed_url_is_refused_without_showing_it(postgres, refusal, unused_port, rest):
    url = "postgresql://" + rest.format(f"127.0.0.1:{unused_port}")
    refusal(url, "malformed", "hunter2", InvalidOptionError)


@pytest.mark.parametrize(
    "option", [{"schema": 'a"b'}, {"schema": "pg_x"}, {"pool_size": 0}, {"timeout": -1}, {"timeout": "5"}]
)
def test_an_impossible_setting_is_named(option, unused_port):
    with pytest.raises(InvalidOptionError, match=next(iter(option))):
        PostgresStore(f"postgresql://127.0.0.1:{unused_port}/chat", **option)


def test_a_missing_driver_is_named_with_its_extra(monkeypatch, unused_port):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(ImportError, match=r"psycopg.*ctxwin\[postgres\]"):
        PostgresStore(f"postgresql://127.0.0.1:{unused_port}/chat")


def test_a_read_only_connection_reads_and_refuses_to_write(postgres, refusal, name):
    PostgresStore(postgres.url(), schema=name).append(KEY, [entry("a")])
    url = f"{postgres.url_with_password()}?options=-cdefault_transaction_read_only%3Don"
    store = PostgresStore(url, schema=name)
    with pytest.raises(StoreError, match="is read-only"):
        store.append(KEY, [entry("b")])
    assert texts(store.read(KEY)) == ["a"]
    refusal(url, "is read-only", postgres.password, schema=fresh_name())


def test_a_user_who_cannot_create_a_schema_can_use_one_that_it_owns(postgres, refusal, name):
    postgres.run(f"CREATE ROLE {name} LOGIN PASSWORD 'hunter2@/'")
    url = f"postgresql://{name}:hunter2%40%2F@127.0.0.1:{postgres.port}/postgres"
    refusal(url, "does not allow this user", "hunter2", schema=name)
    postgres.run(f"CREATE SCHEMA {name} AUTHORIZATION {name}")
    assert PostgresStore(url, schema=name).append(KEY, [entry("a")])[0].seq == 1


def test_another_programs_tables_are_left_alone(postgres, refusal, name):
    postgres.run(f"CREATE SCHEMA {name} CREATE TABLE messages (body text)")
    refusal(postgres.url_with_password(), "another program's tables", postgres.password, schema=name)
    assert postgres.run(f"SELECT tablename FROM pg_tables WHERE schemaname = '{name}'") == [("messages",)]


def test_a_newer_format_stops_a_running_store_and_one_that_opens(postgres, refusal, name):
    store = PostgresStore(postgres.url_with_password(), schema=name)
    postgres.run(f"UPDATE {name}.ctxwin_format SET version = 99")
    with pytest.raises(StoreError, match="Upgrade ctxwin"):
        store.append(KEY, [entry("a")])
    refusal(postgres.url_with_password(), "format 99.* Upgrade ctxwin", postgres.password, schema=name)
    assert postgres.run(f"SELECT count(*) FROM {name}.messages") == [(0,)]


def test_a_pool_with_no_free_connection_says_so(postgres, name):
    store = PostgresStore(postgres.url(), schema=name, pool_size=1, timeout=0.05)
    with store._reading() as db:
        db.run("SELECT 1", ())
        with pytest.raises(StoreError, match="pool_size"):
            store.read(KEY)
    assert store.read(KEY) == []


def test_a_write_whose_answer_is_lost_is_not_repeated(postgres, name):
    store = PostgresStore(postgres.url(), schema=name)
    # A sequence counts the attempts, because a rollback does not undo it.
    postgres.run(
        f"SET search_path = {name}; CREATE SEQUENCE tries;"
        "CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('tries');"
        " PERFORM pg_terminate_backend(pg_backend_pid()); PERFORM pg_sleep(60); RETURN NEW; END $$;"
        "CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON messages INITIALLY DEFERRED"
        " FOR EACH ROW EXECUTE FUNCTION hang_up()"
    )
    with pytest.raises(StoreError, match="whole or not at all"):
        store.append(KEY, [entry("a")])
    assert postgres.run(f"SELECT last_value, is_called FROM {name}.tries") == [(1, True)]
    assert store.read(KEY) == []


def test_a_transaction_that_fails_halfway_changes_nothing(postgres, name):
    store = PostgresStore(postgres.url(), schema=name)
    store.append(KEY, [entry("a")])
    with suppress(KeyboardInterrupt), store._writing(KEY) as db:
        assert db.run("DELETE FROM messages RETURNING seq", ()) == [(1,)]
        raise KeyboardInterrupt
    store.append(KEY, [entry("b")])
    assert texts(store.read(KEY)) == ["a", "b"]


def test_a_store_carries_on_after_the_server_crashes(postgres):
    with PostgresServer() as server:
        store = PostgresStore(server.url())
        store.append(KEY, [entry("a")])
        server.stop()
        server.start()
        store.append(KEY, [entry("b")])
        server.stop()
        with pytest.raises(StoreError, match="cannot be reached"):
            store.append(KEY, [entry("refused")])
        server.start()
        assert texts(store.read(KEY)) == ["a", "b"]

"""Empty databases for the benchmarks: SQLite files, and a PostgreSQL server of their own on loopback."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

_launcher = import_module("tests.postgres_server")


class Databases(Protocol):
    name: str

    def create(self) -> str:
        """The URL of an empty database."""

    def size(self, url: str) -> int:
        """The bytes that ctxwin's data takes on the disk, indexes included."""

    def release(self) -> str: ...


class SQLiteFiles:
    name = "SQLite"

    def __init__(self, folder: Path) -> None:
        self._folder, self._numbers = folder, count()

    def create(self) -> str:
        return f"sqlite:///{self._folder / f'{next(self._numbers)}.db'}"

    def size(self, url: str) -> int:
        return sum(path.stat().st_size for path in self._folder.glob(f"{Path(url).name}*"))

    def release(self) -> str:
        return f"SQLite {sqlite3.sqlite_version}"


class PostgresDatabases:
    name = "PostgreSQL"

    def __init__(self, server: Any) -> None:
        self._server = server
        self._names: dict[str, str] = {}

    def create(self) -> str:
        name = self._server.create_database()
        url: str = self._server.url(name)
        self._names[url] = name
        return url

    def size(self, url: str) -> int:
        tables = "pg_class WHERE relkind = 'r' AND relnamespace = 'ctxwin'::regnamespace"
        rows = self._server.run(f"SELECT sum(pg_total_relation_size(oid)) FROM {tables}", self._names[url])
        return int(rows[0][0])

    def release(self) -> str:
        return f"PostgreSQL {self._server.run('SHOW server_version')[0][0].split()[0]}"


@contextmanager
def available() -> Iterator[tuple[list[Databases], str]]:
    """Each kind that can run here, and a note of their versions and of what was skipped."""
    with TemporaryDirectory(prefix="ctxwin-bench-") as folder:
        files = SQLiteFiles(Path(folder))
        if reason := _launcher.missing():
            yield [files], f"On {files.release()}. Skipped PostgreSQL ({reason})."
            return
        with _launcher.PostgresServer(durable=True) as server:
            postgres = PostgresDatabases(server)
            yield [files, postgres], f"On {files.release()} and {postgres.release()}."

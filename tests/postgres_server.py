"""A real PostgreSQL server in a temporary folder, on a free loopback port."""

import importlib.util
import itertools
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

USER = "ctxwin"
_numbers = itertools.count(1)


def binaries():
    """The folder of the server's programs, or None."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = shutil.which("initdb") or (found and found[-1])
    return Path(initdb).resolve().parent if initdb else None


def missing():
    """Why no server can be used here, or None."""
    if not importlib.util.find_spec("psycopg"):
        return "psycopg is not installed: pip install 'psycopg[binary]'"
    if not binaries():
        return "PostgreSQL is not installed: no initdb on PATH or in /usr/lib/postgresql"
    return None


def fresh_name():
    return f"test_{os.getpid()}_{next(_numbers)}"


class PostgresServer:
    """Runs inside `with`. It flushes to the disk only if `durable`, which benchmarks should be."""

    def __init__(self, *, durable=False):
        self.password = secrets.token_hex(12)
        self._durable, self._creator, self._process = durable, os.getpid(), None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="ctxwin-postgres-"))
        try:
            self._create()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if os.getpid() == self._creator:
            self.stop()
            shutil.rmtree(self.folder)

    def url(self, database="postgres"):
        """It names a password file, so that a pickled store can connect too."""
        return f"postgresql://{USER}@127.0.0.1:{self.port}/{database}?passfile={self.folder / 'pgpass'}"

    def url_with_password(self, database="postgres"):
        return f"postgresql://{USER}:{self.password}@127.0.0.1:{self.port}/{database}"

    def create_database(self):
        """The name of an empty database."""
        self.run(f"CREATE DATABASE {(name := fresh_name())}")
        return name

    def connect(self, database="postgres"):
        import psycopg

        return psycopg.connect(self.url(database), autocommit=True, connect_timeout=10)

    def run(self, sql, database="postgres"):
        with self.connect(database) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def start(self):
        import psycopg

        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        settings |= {"fsync": self._durable, "max_connections": 200}
        command = [binaries() / "postgres", "-D", "data", *(f"--{k}={v}" for k, v in settings.items())]
        with (self.folder / "log").open("ab") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self.account())
        deadline = time.monotonic() + 120
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                return self.connect().close()
            except psycopg.OperationalError:
                time.sleep(0.05)
        raise RuntimeError(f"PostgreSQL did not start:\n{(self.folder / 'log').read_text()}")

    def stop(self):
        """Stop at once, as in a crash: the next start recovers from the write-ahead log."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()
            self._process = None

    def _create(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        (self.folder / "password").write_text(self.password)
        (self.folder / "pgpass").write_text(f"127.0.0.1:*:*:{USER}:{self.password}\n")
        (self.folder / "pgpass").chmod(0o600)
        if user := self.account().get("user"):
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, user)
        options = ["--auth=scram-sha-256", "--pwfile=password", "--no-sync", "--no-locale", "--encoding=UTF8"]
        command = [binaries() / "initdb", "-D", "data", "-U", USER, *options]
        done = subprocess.run(command, capture_output=True, text=True, **self.account())
        if done.returncode:
            raise RuntimeError(f"initdb failed:\n{done.stderr}")

    def account(self):
        """How to start a server's process."""
        if os.geteuid():
            return {"cwd": self.folder}
        import pwd

        # PostgreSQL refuses to run as root.
        nobody = pwd.getpwnam("nobody")
        return {"cwd": self.folder, "user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

"""A real PgBouncer in transaction mode, in front of the tests' PostgreSQL server."""

import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

from tests.postgres_server import USER, fresh_name


def binary():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


@contextmanager
def pgbouncer(postgres, *, servers=2):
    """Gives its URL. All clients share `servers` connections, which it hands out in turn."""
    import psycopg

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder := postgres.folder / fresh_name()).mkdir()
    settings = {
        "listen_addr": "127.0.0.1",
        "listen_port": port,
        "unix_socket_dir": "",
        "auth_type": "scram-sha-256",
        "auth_file": folder / "users",
        "pool_mode": "transaction",
        "default_pool_size": servers,
        "server_round_robin": 1,
    }
    version = subprocess.run([binary(), "--version"], capture_output=True, text=True, check=True).stdout
    if tuple(map(int, re.findall(r"\d+", version)[:2])) >= (1, 21):  # Earlier ones never keep statements.
        settings["max_prepared_statements"] = 0
    lines = ["[databases]", f"* = host=127.0.0.1 port={postgres.port}", "[pgbouncer]"]
    (folder / "ini").write_text("\n".join([*lines, *(f"{k} = {v}" for k, v in settings.items()), ""]))
    (folder / "users").write_text(f'"{USER}" "{postgres.password}"\n')
    url = postgres.url().replace(f":{postgres.port}/", f":{port}/")
    with (folder / "log").open("ab") as log:
        process = subprocess.Popen([binary(), folder / "ini"], stdout=log, stderr=log, **postgres.account())
    try:
        deadline = time.monotonic() + 60
        while True:
            try:
                psycopg.connect(url, connect_timeout=10).close()
                break
            except psycopg.OperationalError:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"PgBouncer did not start:\n{(folder / 'log').read_text()}") from None
                time.sleep(0.05)
        yield url
    finally:
        process.kill()
        process.wait()

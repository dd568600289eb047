"""A real Redis server that keeps nothing on disk, on a free loopback port."""

import importlib.util
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path


def missing():
    """Why no server can be used here, or None."""
    if not importlib.util.find_spec("redis"):
        return "the Redis client is not installed: pip install redis"
    if not shutil.which("redis-server"):
        return "Redis is not installed: no redis-server on PATH"
    return None


class RedisServer:
    """Runs inside `with`."""

    def __init__(self):
        self.password, self._process = secrets.token_hex(12), None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="ctxwin-redis-"))
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self._process:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self.folder)

    def url(self, password=None):
        return f"redis://:{password or self.password}@127.0.0.1:{self.port}/0"

    def connect(self):
        import redis

        return redis.Redis.from_url(self.url())

    def _start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        command += ["--requirepass", self.password]
        path = self.folder / "log"
        with path.open("ab") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder)
        deadline = time.monotonic() + 60
        while self._process.poll() is None and time.monotonic() < deadline:
            if "ready to accept connections" in path.read_text().lower():
                return
            time.sleep(0.02)
        raise RuntimeError(f"Redis did not start:\n{path.read_text()}")

import importlib
import warnings

import pytest

from shared_core.hosts.external import recent as mirror_recent
from shared_core.runtime.cache import BoundedCache
from tests import redis_server
from tests.servers import absent


@pytest.fixture(autouse=True)
def fresh_process(monkeypatch):
    """Each test starts with no recent sessions. Calling the fixture forgets them again."""

    def restart(size=mirror_recent.RECENT_SESSIONS):
        monkeypatch.setattr(mirror_recent, "sessions", BoundedCache(size))

    restart()
    return restart


@pytest.fixture(scope="session")
def redis():
    if reason := redis_server.missing():
        absent(reason)
    with redis_server.RedisServer() as server:
        yield server


@pytest.fixture(scope="session")
def need():
    """Imports a backend's module, which may warn that it is deprecated."""

    def load(module):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                return importlib.import_module(module)
            except ImportError as error:
                absent(f"{module} is not installed ({error})")

    return load

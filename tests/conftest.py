import os

import pytest
from hypothesis import HealthCheck, settings

from tests import postgres_server

os.environ["CTXWIN_OFFLINE"] = "1"

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgres():
    """A running PostgreSQL server."""
    if reason := postgres_server.missing():
        if os.environ.get("CTXWIN_REQUIRE_SERVERS") == "1":
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)
    with postgres_server.PostgresServer() as server:
        yield server

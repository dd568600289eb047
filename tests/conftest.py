import os

import pytest
from hypothesis import HealthCheck, settings

from tests import postgres_server, versions

os.environ["CTXWIN_OFFLINE"] = "1"

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


class Unimportable(pytest.Module):
    def collect(self):
        pytest.skip(f"{self.nodeid} needs {versions.FILES[self.path.name]}")


def pytest_pycollect_makemodule(module_path, parent):
    requirement = versions.FILES.get(module_path.name)
    if requirement and not versions.has(requirement):
        return Unimportable.from_parent(parent, path=module_path)
    return None


@pytest.fixture(scope="session")
def postgres():
    """A running PostgreSQL server."""
    if reason := postgres_server.missing():
        if os.environ.get("CTXWIN_REQUIRE_SERVERS") == "1":
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)
    with postgres_server.PostgresServer() as server:
        yield server

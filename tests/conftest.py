import os

import pytest
from hypothesis import HealthCheck, settings

from tests import postgres_server, versions
from tests.servers import absent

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
        absent(reason)
    with postgres_server.PostgresServer() as server:
        yield server

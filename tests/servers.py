"""What a test does when a server or a browser that it needs is not installed."""

import os

import pytest


def absent(reason):
    """Skip the test, or fail it where everything has to be installed."""
    if os.environ.get("CTXWIN_REQUIRE_SERVERS") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)

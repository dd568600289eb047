"""What the tests need beyond the oldest supported frameworks."""

from importlib.metadata import PackageNotFoundError, version

import pytest
from packaging.requirements import Requirement

MIDDLEWARE = "langchain>=1.2.9"
PROFILES = STANDARD_BLOCKS = RESPONSES_API = "langchain-openai>=1.1"
PROVIDER_TOOLS = STREAMED_BILLS = STREAMED_THINKING = "langchain-anthropic>=1"
NEW_BLOCKS = FILE_IMAGES = AGENT_OPTIONS = "llama-index-core>=0.14.8"
BEDROCK, GEMINI = "langchain-aws>=1", "langchain-google-genai>=3.2"
APPROXIMATE_COUNTER = "langchain-core>=1"
STEP_LIMIT = "llama-index-core>=0.12.47"

FILES = dict.fromkeys(
    [
        "test_middleware.py",
        "test_middleware_ledger.py",
        "test_middleware_others.py",
        "test_middleware_threads.py",
        "test_migration.py",
    ],
    MIDDLEWARE,
)
"""The test files that cannot even be imported without a requirement."""

PAGES = {
    "agents.md": MIDDLEWARE,
    "migration.md": MIDDLEWARE,
    "recipes.md": "deepagents",
}
"""The pages of the manual whose examples have a requirement."""


def has(requirement):
    wanted = Requirement(requirement)
    try:
        return wanted.specifier.contains(version(wanted.name), prereleases=True)
    except PackageNotFoundError:
        return False


def needs(requirement):
    """A mark that skips a test unless `requirement` is installed."""
    return pytest.mark.skipif(not has(requirement), reason=f"needs {requirement}")

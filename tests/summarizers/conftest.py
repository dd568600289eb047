import pytest

from shared_core.counters import counter_for
from shared_core.messages import Message, evolve
from shared_core.summarizers import SummaryRequest


@pytest.fixture(scope="session")
def counter():
    return counter_for("gpt-4o")


@pytest.fixture(scope="session")
def ask(counter):
    """Makes a request of messages numbered from `first`. Plain texts alternate from the user."""

    def request(messages, tokens=400, previous=(), first=1, cut=()):
        numbered = [
            evolve(Message(("user", "assistant")[n % 2], m) if isinstance(m, str) else m, seq=first + n)
            for n, m in enumerate(messages)
        ]
        return SummaryRequest(previous=previous, messages=numbered, cut=cut, tokens=tokens, counter=counter)

    return request

"""The ledger: the state of an agent's work, read from its tool calls with no model."""

from shared_core.summarizers.ledger.lines import with_calls
from shared_core.summarizers.ledger.requests import with_requests

__all__ = ["with_calls", "with_requests"]

"""The ledger: the part of a summary that records an agent's requests, plan, tool calls and outcomes.

It is extracted from the messages with no model. `requests` and `lines` make its items; the other modules each
read one thing from a call or its result.
"""

from shared_core.summarizers.ledger.lines import with_calls
from shared_core.summarizers.ledger.requests import with_requests

__all__ = ["with_calls", "with_requests"]

"""Token counters."""

from shared_core.counters.base import TokenCounter
from shared_core.counters.choice import count_tokens, counter_for
from shared_core.counters.models import window_of

__all__ = ["TokenCounter", "count_tokens", "counter_for", "window_of"]

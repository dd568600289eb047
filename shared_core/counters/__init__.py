"""Token counters."""

from shared_core.counters.base import TokenCounter
from shared_core.counters.choice import count_tokens, counter_for, register_model
from shared_core.counters.models import model_info, window_of

__all__ = ["TokenCounter", "count_tokens", "counter_for", "model_info", "register_model", "window_of"]

"""Counts the tokens of texts and requests, and knows each model's limits.

`choice` picks a counter for a model, from the facts in `models`, `catalog` and `families`. Most counters are
a `chat.ChatCounter`, which counts text with `encodings` or `estimate`, tools with `tools`, and media with
`parts`. `calibration` corrects estimates from the usage that a provider reports.
"""

from shared_core.counters.base import TokenCounter
from shared_core.counters.breakdown import count_texts, token_breakdown
from shared_core.counters.characters import CharCounter
from shared_core.counters.choice import count_tokens, counter_for, register_model
from shared_core.counters.models import model_info, window_of
from shared_core.counters.template import TemplateCounter

__all__ = [
    "CharCounter",
    "TemplateCounter",
    "TokenCounter",
    "count_texts",
    "count_tokens",
    "counter_for",
    "model_info",
    "register_model",
    "token_breakdown",
    "window_of",
]

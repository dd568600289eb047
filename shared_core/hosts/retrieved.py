"""Cut the text that a host retrieved, so that it fits in a request."""

from shared_core.counters.base import TokenCounter
from shared_core.engine.shorten_message import USEFUL
from shared_core.errors import warn
from shared_core.text.shrink import shrink

_SHARE = 0.75


def retrieved_within(text: str, room: int, question: int, counter: TokenCounter) -> str:
    """`text` if it fits in `room` beside `question` tokens. Otherwise it is cut to leave some history."""
    tokens, left = counter.text(text), room - min(question, room // 2)
    if tokens <= max(left - USEFUL, USEFUL):
        return text
    warn(f"Retrieved text of {tokens:,} tokens was cut to fit. Retrieve less, or raise max_tokens.")
    return shrink(text, max(int(left * _SHARE), 1), counter.text, f"[cut from {tokens} tokens]")

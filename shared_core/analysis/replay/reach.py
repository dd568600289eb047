"""How much of one message a prompt still holds."""

import re
from collections.abc import Sequence

from shared_core.analysis.replay.runs import Reach
from shared_core.messages import ORIGIN, Message

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。！？]")
_SHORTEST_SENTENCE = 12
"""In characters. A greeting that turns up in a summary is no sign that the message did."""


def reach(message: Message, prompt: Sequence[Message]) -> Reach:
    """How much of the stored `message` is in `prompt`: `whole`, `part` or `none`.

    It may be sent itself, or quoted in the summary or the recalled block.
    """
    own = next((sent for sent in prompt if sent.seq == message.seq), None)
    if own is not None and own.content == message.content:
        return "whole"
    quoted = _words("\n".join(m.text for m in prompt if m.metadata.get(ORIGIN) in ("summary", "recalled")))
    words = _words(message.text)
    if words.strip() and words in quoted and not message.media:
        return "whole"
    sentences = [s for s in map(_words, _SENTENCE_END.split(message.text)) if len(s) > _SHORTEST_SENTENCE]
    return "part" if own is not None or any(sentence in quoted for sentence in sentences) else "none"


def _words(text: str) -> str:
    """Quoting may change spacing and punctuation, so only the words are compared."""
    words = re.findall(r"\w+", text)
    return f" {' '.join(words)} "

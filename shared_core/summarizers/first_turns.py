"""What users say in their first turns, where they set out who they are in words that no cue foresees."""

import re
from collections.abc import Iterator, Sequence

from shared_core.counters.base import TokenCounter
from shared_core.messages import Message
from shared_core.records import SummaryItem
from shared_core.summarizers.cues import INSTRUCTION, is_question
from shared_core.summarizers.extraction import Sentence, ranked_sentences

OPENING = 12
"""Messages."""
SCORE = 4.9
"""Above later instructions, and below what a cue marks as lasting in the opening."""
_SHARE = 0.15
_MOST_TOKENS = 100
_LONGEST = 100
"""Characters of a statement."""
_LONGEST_MESSAGE = 600
"""A longer one is something pasted."""
_ERRAND = re.compile(
    r"(?:please |can you |could you )?(?:tell me|give me|show me|explain|summari[sz]e|describe|write an?)\b"
)


def statements(
    messages: Sequence[Message], kept: Sequence[SummaryItem], tokens: int, counter: TokenCounter
) -> Iterator[Sentence]:
    """The earliest short statements that fit in what `kept` leaves of their share of `tokens`."""
    first = [
        message
        for message in messages[:OPENING]
        if 0 < (message.seq or 0) <= OPENING and message.role == "user"
        if len(message.text) <= _LONGEST_MESSAGE
    ]
    if not first:
        return
    room = min(_MOST_TOKENS, tokens * _SHARE)
    room -= sum(counter.text(item.text) for item in kept if SCORE <= item.score < SCORE + 0.01)
    for sentence in sorted(ranked_sentences(first, float("inf")), key=lambda found: found.place):
        text = sentence.text.lower()
        if sentence.cue >= INSTRUCTION or len(text) > _LONGEST or is_question(text) or _ERRAND.match(text):
            continue
        if (size := counter.text(sentence.text)) <= room:
            room -= size
            # The earlier outranks the later, and no two share a score, by which a correction is tied to one.
            turn, place = sentence.message.seq or 0, sentence.place[1]
            yield sentence._replace(score=SCORE + 0.009 / (turn + place / 100))

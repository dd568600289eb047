"""The sentences that a summary quotes."""

from collections.abc import Sequence

from shared_core.messages import Message
from shared_core.records import SummaryItem
from shared_core.summarizers import ranks
from shared_core.summarizers.extraction import ranked_sentences, tidy
from shared_core.text.speech import speaker


def with_statements(
    items: Sequence[SummaryItem], messages: Sequence[Message], ratio: float
) -> list[SummaryItem]:
    """`items` with what is worth quoting of `messages`. Ordinary sentences take `ratio` of their text."""
    spoken = [message for message in messages if message.role == "user"]
    found = ranked_sentences(spoken, ratio * sum(len(message.text) for message in spoken))
    return [
        *items,
        *(
            SummaryItem(
                tidy(s.text),
                "sentence",
                s.message.seq or 0,
                s.message.seq or 0,
                speaker(s.message),
                ranks.OTHER + s.score,
                time=s.message.created_at,
                lasting=s.cue >= 4,
            )
            for s in found
        ),
    ]

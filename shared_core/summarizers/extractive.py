"""The built-in summarizer, which needs no model."""

from collections.abc import Sequence
from dataclasses import dataclass

from shared_core.errors import fraction
from shared_core.messages import Message
from shared_core.records import SummaryItem
from shared_core.summarizers.base import SummaryRequest, carried_over
from shared_core.summarizers.cues import INSTRUCTION, REQUEST
from shared_core.summarizers.exact import with_values
from shared_core.summarizers.extraction import ranked_sentences, speaker, tidy
from shared_core.summarizers.selection import best, fitted, room_in
from shared_core.text.fit import CHARACTERS_PER_TOKEN
from shared_core.text.secrets import redact

_BATCH = 400
"""Messages that are ranked together. It keeps a large import's memory flat."""
_CANDIDATES = 1.2
"""How much more text is scored by sentence than is kept."""
_OPENING = 12
"""The messages in which a user sets out who they are and what the conversation is for."""


@dataclass(frozen=True)
class ExtractiveSummarizer:
    """Keeps the most telling sentences word for word, and exact values with their labels."""

    ratio: float = 0.18
    """The share of the text to keep. What users say they need, decisions and fixes may exceed it."""

    def __post_init__(self) -> None:
        fraction("ratio", self.ratio)

    def summarize(self, request: SummaryRequest) -> tuple[SummaryItem, ...]:
        items, counter = carried_over(request), request.counter
        for start in range(0, len(request.messages), _BATCH):
            if start:
                items = best(items, room_in(request.tokens, counter), counter)
            batch = request.messages[start : start + _BATCH]
            items = with_values(items + self._sentences(batch, items, request.tokens), batch)
        if request.cut:
            items = with_values(items, request.cut)
        return fitted(items, request.tokens, counter) or fitted(_filler(request), request.tokens, counter)

    def _sentences(
        self, messages: Sequence[Message], kept: Sequence[SummaryItem], tokens: int
    ) -> list[SummaryItem]:
        share = self.ratio * sum([len(message.text) for message in messages])
        known = {item.text for item in kept}
        chosen: list[tuple[tuple[int, int], SummaryItem]] = []
        size = 0
        for sentence in ranked_sentences(messages, share * _CANDIDATES + 1):
            text = tidy(sentence.text)
            if chosen and (
                size > tokens * CHARACTERS_PER_TOKEN or (size + len(text) > share and sentence.cue < REQUEST)
            ):
                break
            if text not in known:
                seq = sentence.message.seq or 0
                opening = seq <= _OPENING and (sentence.cue >= INSTRUCTION or sentence.cue == REQUEST)
                score = sentence.score + 0.5 * opening
                chosen.append(
                    (
                        sentence.place,
                        SummaryItem(text, "sentence", seq, seq, speaker(sentence.message), score),
                    )
                )
                size += len(text)
        return [item for _, item in sorted(chosen, key=lambda pair: pair[0])]


def _filler(request: SummaryRequest) -> list[SummaryItem]:
    """If nothing was worth keeping, a line to show that there were earlier turns. It lasts one summary."""
    if not request.messages:
        return list(request.previous)
    message = next((m for m in request.messages if m.text.strip()), request.messages[0])
    text = tidy(redact(message.text))
    seq = message.seq or 0
    return [
        SummaryItem(
            text[:60] + "…" * (len(text) > 60) or "(no text)", "sentence", seq, seq, speaker(message), -1.0
        )
    ]

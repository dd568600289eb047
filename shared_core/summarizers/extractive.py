"""The built-in summarizer, which needs no model."""

from collections.abc import Sequence
from dataclasses import dataclass

from shared_core.counters.base import TokenCounter
from shared_core.errors import fraction
from shared_core.messages import Message
from shared_core.records import SummaryItem
from shared_core.summarizers.base import SummaryRequest, carried_over
from shared_core.summarizers.corrections import with_corrections, with_restatements
from shared_core.summarizers.cues import INSTRUCTION, REQUEST
from shared_core.summarizers.exact import with_values
from shared_core.summarizers.extraction import ranked_sentences, speaker, tidy
from shared_core.summarizers.first_turns import OPENING, statements
from shared_core.summarizers.selection import LASTING, best, fitted, room_in
from shared_core.text.fit import CHARACTERS_PER_TOKEN
from shared_core.text.index.marks import corrects
from shared_core.text.secrets import redact

_BATCH = 400
"""Messages that are ranked together. It keeps a large import's memory flat."""
_FULL, _TURNOVER = 0.75, 0.08
"""Sentences with no cue replace little of a full summary at a time, so that it reaches further back."""
_USUAL_CHARACTERS = 4
_CANDIDATES = 1.05
"""How much more text is scored by sentence than is kept."""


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
            items = with_values(self._with_sentences(items, batch, request.tokens, counter), batch)
        if request.cut:
            items = with_values(items, request.cut)
        return fitted(items, request.tokens, counter) or fitted(_filler(request), request.tokens, counter)

    def _with_sentences(
        self, kept: list[SummaryItem], messages: Sequence[Message], tokens: int, counter: TokenCounter
    ) -> list[SummaryItem]:
        share = self.ratio * sum([len(message.text) for message in messages])
        turnover = _TURNOVER * tokens * _USUAL_CHARACTERS
        if few := share > turnover and sum([item.tokens for item in kept]) > _FULL * tokens:
            share = turnover
        known = {item.text for item in kept}
        chosen: list[tuple[tuple[int, int], SummaryItem]] = []
        size = 0
        correcting: list[Message] = []
        ranked = ranked_sentences(messages, share * _CANDIDATES + 1, correcting, few=few)
        if opening := list(statements(messages, kept, tokens, counter)):
            places = {message.seq: n for n, message in enumerate(messages)}
            ranked += [s._replace(place=(places[s.message.seq], s.place[1])) for s in opening]
            ranked.sort(key=lambda sentence: sentence.score, reverse=True)
        for sentence in ranked:
            text = tidy(sentence.text)
            beyond = size + len(text) > share and sentence.cue < REQUEST and sentence.score < LASTING
            if chosen and (beyond or size > tokens * CHARACTERS_PER_TOKEN):
                break
            if text not in known:
                seq = sentence.message.seq or 0
                score = sentence.score
                if seq <= OPENING and sentence.cue >= INSTRUCTION:
                    score += 1
                elif seq <= OPENING and sentence.cue == REQUEST and score < LASTING:
                    score += 0.5
                known.add(text)
                chosen.append(
                    (
                        sentence.place,
                        SummaryItem(text, "sentence", seq, seq, speaker(sentence.message), score),
                    )
                )
                size += len(text)
        items = kept + [item for _, item in sorted(chosen, key=lambda pair: pair[0])]
        return with_restatements(with_corrections(items, correcting), messages)


def _filler(request: SummaryRequest) -> list[SummaryItem]:
    """If nothing was worth keeping, a line to show that there were earlier turns. It lasts one summary."""
    if not request.messages:
        return list(request.previous)
    said = [m for m in request.messages if m.text.strip()] or request.messages
    message = next((m for m in reversed(said) if corrects(m.text)), said[0])
    text = tidy(redact(message.text))
    seq = message.seq or 0
    return [
        SummaryItem(
            text[:60] + "…" * (len(text) > 60) or "(no text)", "sentence", seq, seq, speaker(message), -1.0
        )
    ]

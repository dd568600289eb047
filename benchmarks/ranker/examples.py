"""Each question's candidate passages, with their features and whether they hold its evidence."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import numpy as np

from benchmarks.data import Chat
from shared_core import ContextWindow
from shared_core.embeddings import Embedder
from shared_core.recall.candidates import candidates
from shared_core.recall.features import features
from shared_core.recall.index import Numbers
from shared_core.recall.query import parse
from shared_core.recall.quotes import Quoter
from shared_core.recall.ranker import Ranker
from shared_core.recall.reader import Reader
from shared_core.records import SessionKey

SHARE = 1200
"""Tokens: about the recall share of a window of 2,000."""
_KEY = SessionKey(None, "default")
_EMBEDDED_AT_ONCE = 256
"""Messages, at least. One query embeds only so many."""
_PROBE = 40
"""Characters at the start of a piece of evidence, by which its passage is known."""


class Example(NamedTuple):
    names: list[str]
    features: Numbers
    """A row for each candidate."""
    tokens: Numbers
    needed: Numbers
    """For each candidate, its share of the question's evidence."""


def examples(chat: Chat, embedder: Embedder | None) -> Iterator[Example]:
    window = ContextWindow(counter=len, max_tokens=10**9)
    window.add_many(chat.messages)
    reader = Reader(window.store, _KEY, long_term=False)
    ranker, end = Ranker(window.store, _KEY, reader, embedder), len(chat.messages) + 1
    for _ in range(len(chat.messages) // _EMBEDDED_AT_ONCE if embedder else 0):
        ranker.evidence(parse("anything", lambda: None), None, None)
    for question in chat.questions:
        today = datetime.fromisoformat(question.time[:10]).date() if question.time else None
        evidence = ranker.evidence(parse(question.text, lambda today=today: today), end, None)  # type: ignore[misc]
        found = candidates(reader, evidence, SHARE)
        quoter, probes = (
            Quoter(reader, evidence.found, None),
            [text.strip()[:_PROBE] for text in question.evidence],
        )
        quoter.read(found.places.tolist())
        texts = [quote.text if (quote := quoter.quote(key)) else "" for key in found.keys.tolist()]
        needed = np.zeros(len(texts))
        for probe in probes:
            holds = np.array([probe in text for text in texts], np.float64)
            needed += holds / max(1.0, holds.sum()) / len(probes)
        named = features(evidence, found)
        yield Example(list(named), np.array([*named.values()]).T, found.tokens, needed)

"""Search and recall for one session."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache

import numpy as np

from shared_core.counters.base import TokenCounter
from shared_core.embeddings import Embedder
from shared_core.messages import Message
from shared_core.recall.block import SHORTEST_LINE, Block, Recalled
from shared_core.recall.candidates import candidates, passages_at
from shared_core.recall.features import features
from shared_core.recall.index import PLACE_SHIFT, Integers, Numbers, Postings, joined
from shared_core.recall.matches import Matched
from shared_core.recall.need import POSSIBLE, need_of, need_of_remark
from shared_core.recall.query import parse
from shared_core.recall.quotes import Quoter
from shared_core.recall.ranker import Ranker, best_first, scored
from shared_core.recall.reader import Reader
from shared_core.recall.selection import fill
from shared_core.records import SessionKey
from shared_core.runtime.replay import repeatable
from shared_core.stores.base import Store
from shared_core.text.cues import asks

_OWN_MATCH = ("words", "message_words", "other_speaker", "dated", "meaning", "meaning_of_machine")
"""The features by which a search ranks: how well a message itself matches."""
_STRONG = 0.55
"""A passage is a strong match if it has this share of the query's words, by weight."""
_DECISIVE, _RIVAL, _MOST_DECISIVE = 0.35, 0.6, 3
"""For `_decisive`: the share of the query that the best passage must have, the share of its score that makes
another passage a rival, and the most passages that can be decisive together.
"""


@dataclass(frozen=True)
class Hit:
    """One result of `ContextWindow.search`: the stored `message`, its `score` and its `session_id`."""

    message: Message
    """The stored message that matched."""
    score: float
    """Higher is better. Scores compare only within one search."""
    session_id: str
    """The session that holds it, which under `long_term` may be another of the user's."""


class Recaller:
    """Finds a session's old messages, and with `long_term` those of its user's other sessions."""

    def __init__(
        self,
        store: Store,
        key: SessionKey,
        counter: TokenCounter,
        *,
        long_term: bool = False,
        embedder: Embedder | None = None,
    ) -> None:
        self._store, self._key, self._counter = store, key, counter
        self._reader = Reader(store, key, long_term=long_term)
        self._embedder, self._ranker = embedder, Ranker(store, key, self._reader, embedder)

    def within_session(self) -> "Recaller":
        """A copy of this recaller that never looks in the user's other sessions."""
        return Recaller(self._store, self._key, self._counter, embedder=self._embedder)

    @repeatable
    def search(self, query: str, limit: int = 10) -> list[Hit]:
        """The messages that match `query` by words, by a day that it names or by meaning, best first."""
        parsed = parse(query, cache(lambda: self._today(None, None)))
        if limit <= 0 or not (parsed.words or parsed.days):
            return []
        evidence = self._ranker.evidence(parsed, None, None)
        index, _, matched, _, days, meaning = evidence
        others = [days.best(limit), *([] if meaning is None else [meaning.best(4 * limit) >> PLACE_SHIFT])]
        found = joined([matched.postings, passages_at(self._reader, index, np.concatenate(others))])
        own = {name: values for name, values in features(evidence, found).items() if name in _OWN_MATCH}
        found, scores = best_first(found, scored(own, with_meaning=meaning is not None), -np.inf)
        first = np.sort(np.unique(found.places, return_index=True)[1])[:limit]
        best = dict(zip(found.places[first].tolist(), scores[first].tolist(), strict=True))
        return [Hit(e.message, best[place], session) for place, session, e in self._reader.fetch(index, best)]

    @repeatable
    def recall(
        self,
        query: str,
        *,
        before: int,
        shown: Container[int],
        tokens: int,
        now: datetime | None,
        asked: bool = False,
        barred: Callable[[Message], bool] | None = None,
        most: int = 0,
    ) -> Recalled | None:
        """Quote the old passages that `query` needs, within `tokens`. None if there is nothing to quote.

        Only messages below `before` that are not in `shown` or `barred` are quoted. A query about the past
        may take `most` tokens, if that is more; with `asked`, any query counts as one. `now` is what
        "yesterday" is counted from.
        """
        parsed, most = parse(query, cache(lambda: self._today(before, now))), max(tokens, most)
        if most < SHORTEST_LINE or (parsed.follows_up and not (asked and parsed.words)):
            return None
        requests = asked or asks(query) or parsed.last_time
        evidence = self._ranker.evidence(parsed, before, now, embed=requests and parsed.telling > 0)
        if requests:
            need = need_of(evidence, asked=asked, ordinary=tokens, most=most)
            found = candidates(self._reader, evidence, need.tokens)
            if parsed.last_time and not parsed.telling:
                found = found.where(evidence.days.at(found.places) > 0)
        else:
            need, matched = need_of_remark(tokens), evidence.matched
            found = matched.postings.where(matched.passages.values * matched.coverage >= _STRONG)
        if need.tokens < SHORTEST_LINE or not len(found.keys):
            return None
        scores = scored(features(evidence, found), with_meaning=evidence.meaning is not None)
        scores = _lifted(scores, _decisive(evidence.matched, found), need.least)
        strong = evidence.matched.passages.at(found.keys) * evidence.matched.coverage >= _STRONG
        block, here = Block(self._counter, need.tokens, evidence.found), self._key.session_id
        fill(
            block,
            Quoter(self._reader, evidence.found, barred),
            *best_first(found, scores, np.where(strong, min(need.least, POSSIBLE), need.least)),
            lambda quote: quote.source[0] == here and quote.source[1] in shown,
            to_the_brim=need.to_the_brim,
        )
        return block.finish(early=parsed.may_follow_up and not asked)

    def _today(self, before: int | None, now: datetime | None) -> date | None:
        if now is None:
            last = self._store.head(self._key).seq if before is None else before - 1
            now = next((entry.message.created_at for entry in self._store.fetch(self._key, [last])), None)
        return now.date() if now else None


def _decisive(matched: Matched, found: Postings) -> Integers:
    """The positions in `found` of the few passages that match the query far better than all others.

    They rank first whoever wrote them. Otherwise an answer in a tool's result would lose to small talk.
    """
    best = np.flatnonzero(matched.passages.at(found.keys) >= _RIVAL)
    return best if matched.coverage >= _DECISIVE and len(best) <= _MOST_DECISIVE else best[:0]


def _lifted(scores: Numbers, chosen: Integers, least: float) -> Numbers:
    """`scores` with the `chosen` ones raised together, until none is below the others or below `least`."""
    if len(chosen):
        scores[chosen] += max(0.0, np.delete(scores, chosen).max(initial=least) - scores[chosen].min()) + 0.01
    return scores.round(6)

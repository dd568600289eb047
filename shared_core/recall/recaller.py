"""Search and recall for one session."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from itertools import islice

from shared_core.counters.base import TokenCounter
from shared_core.embeddings import Embedder
from shared_core.messages import Message
from shared_core.recall.block import SHORTEST_LINE, Block, Recalled
from shared_core.recall.bm25 import CANDIDATES, Match, match
from shared_core.recall.choice import strong_matches
from shared_core.recall.corrections import statements, with_corrections
from shared_core.recall.index import Index
from shared_core.recall.last_time import last_sitting
from shared_core.recall.query import CORRECTS, Query, parse, parse_words, without_names
from shared_core.recall.ranker import fused, rank, rank_hits
from shared_core.recall.reader import Reader
from shared_core.recall.strength import around, focus
from shared_core.recall.subjects import subjects_of, terms_for
from shared_core.records import SessionKey
from shared_core.stores.base import Store
from shared_core.text.cues import asks

SURE_MATCHES = 2
"""The best matches by their own words go in first: a run of weak ones can outscore them as neighbours."""
_UNASKED_CANDIDATES = 10
_UNASKED_TOKENS = 200
_USUAL_LINE = 30  # tokens

_Choice = tuple[Index, dict[int, float], list[int]]
"""The index, what each of the query's words is worth, and the places to quote, best first."""
_NOTHING: _Choice = (Index({}, "", None), {}, [])


@dataclass(frozen=True)
class Hit:
    """A message that a search found."""

    message: Message
    score: float
    """Higher is better. Scores compare only within one search."""
    session_id: str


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
        self._embedder, self._meaning = embedder, None
        if embedder is not None:
            from shared_core.recall.similarity import Meaning

            self._meaning = Meaning(store, key, embedder)

    def within_session(self) -> "Recaller":
        """One like this that never looks in the user's other sessions."""
        return Recaller(self._store, self._key, self._counter, embedder=self._embedder)

    def search(self, query: str, limit: int = 10) -> list[Hit]:
        """The messages that match `query` by words, by a day that it names or by meaning, best first."""
        parsed = parse(query, cache(lambda: self._today(None, None)))
        if limit <= 0 or not (parsed.words or parsed.days):
            return []
        index = self._reader.index(parsed.terms, None)
        most = max(limit, CANDIDATES)
        matched = self._with_meaning(index, match(index, parsed, most), parsed, query, None, most)
        scores = rank_hits(index, parsed, matched, limit)
        found = self._reader.fetch(index, scores)
        return [Hit(entry.message, scores[place], session) for place, session, entry in found]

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
    ) -> Recalled | None:
        """The block for `query`, within `tokens`, from messages below `before` that are not in `shown`.

        `now` is what "yesterday" is counted from. With `asked`, any text counts as a question.
        No message that is `barred` is quoted.
        """
        if tokens < SHORTEST_LINE:
            return None
        if asked or asks(query):
            index, weights, places = self._answers(query, before, tokens, now)
        else:
            index, weights, places = self._strong_matches(query, before)
            tokens = min(tokens, max(tokens // 4, _UNASKED_TOKENS))
        if not places:
            return None
        block = Block(self._counter, tokens, weights, barred)
        self._fill(block, index, places, shown)
        return block.finish()

    def _answers(self, query: str, before: int, tokens: int, now: datetime | None) -> _Choice:
        reader = self._reader
        parsed, subjects = parse(query, cache(lambda: self._today(before, now))), subjects_of(query)
        if not (parsed.words or parsed.days or parsed.last_time or subjects):
            return _NOTHING
        index = reader.index({*parsed.terms}.union(*map(terms_for, subjects)), before)
        most = max(CANDIDATES, tokens // _USUAL_LINE)
        matched = by_words = match(index, parsed, most)
        if parsed.telling or parsed.days:
            matched = self._with_meaning(index, by_words, parsed, query, before, most)
        told = statements(reader, index, subjects)
        only = focus(index, parsed, by_words, matched)
        sure = list(dict.fromkeys([*islice(by_words.scores, 1), *islice(matched.scores, SURE_MATCHES)]))
        if only is None:
            others = list(rank(index, parsed, matched, CANDIDATES + 2 * tokens // _USUAL_LINE))
        else:
            sure, others = only, around(index, only)
        if parsed.last_time:
            sitting = last_sitting(reader, index, self._key.session_id, now)
            # With no topic that matches, the sitting is the answer; with one, it is where to look first.
            others = sorted(others, key=lambda place: place not in sitting) if others else sitting
        sure = with_corrections(reader, index, list(dict.fromkeys(told + sure)), before)
        return index, matched.weights, sure + others

    def _strong_matches(self, remark: str, before: int) -> _Choice:
        parsed = parse_words(remark)
        if not parsed.words:
            return _NOTHING
        index = self._reader.index([*parsed.words, CORRECTS], before)
        matched = match(index, parsed, _UNASKED_CANDIDATES)
        places = strong_matches(index, parsed, matched)
        return index, matched.weights, places and with_corrections(self._reader, index, places, before)

    def _with_meaning(
        self, index: Index, matched: Match, parsed: Query, query: str, before: int | None, limit: int
    ) -> Match:
        if self._meaning is None:
            return matched
        # A speaker's name would pull the query towards every greeting that holds it.
        text = without_names(query, {key for key, name in parsed.speakers.items() if index.postings(name)})
        return fused(matched, self._meaning.scores(index, text, before, limit, matched.scores))

    def _fill(self, block: Block, index: Index, best_first: list[int], shown: Container[int]) -> None:
        places = iter(dict.fromkeys(best_first))
        while not block.full and (batch := list(islice(places, block.room // _USUAL_LINE + 8))):
            fresh = []
            for _, session, entry in self._reader.fetch(index, batch):
                if session == self._key.session_id and entry.seq in shown:
                    block.leave_out(entry.message)
                else:
                    fresh.append((session, entry))
            room = block.room
            for session, entry in fresh:
                if not block.full:
                    block.offer(session, entry)
            if block.room == room < 2 * _USUAL_LINE:
                break

    def _today(self, before: int | None, now: datetime | None) -> date | None:
        if now is None:
            last = self._store.head(self._key).seq if before is None else before - 1
            now = next((entry.message.created_at for entry in self._store.fetch(self._key, [last])), None)
        return now.date() if now else None

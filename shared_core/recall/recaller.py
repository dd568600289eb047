"""Search and recall for one session."""

from collections.abc import Callable, Collection, Container, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from itertools import islice

from shared_core.counters.base import TokenCounter
from shared_core.embeddings import Embedder
from shared_core.messages import SYSTEM_ROLES, Message
from shared_core.recall.block import SHORTEST_LINE, Block, Recalled
from shared_core.recall.bm25 import CANDIDATES, Match, match
from shared_core.recall.choice import corrections_of, may_be_corrected, strong_matches
from shared_core.recall.index import Index
from shared_core.recall.query import CORRECTS, MOST_WORDS, SITTING, Query, parse, parse_words, without_names
from shared_core.recall.ranking import fused, rank, rank_hits
from shared_core.records import Entry, SessionKey
from shared_core.stores.base import Store
from shared_core.text.cues import asks
from shared_core.text.postings import term
from shared_core.text.words import index_words, searchable_text

SURE_MATCHES = 2
"""The best matches by their own words go in first: a run of weak ones can outscore them as neighbours."""
_FACT_LENGTH = 600  # characters of a match in which to look for what a correction might name
_UNASKED_CANDIDATES = 10
_UNASKED_TOKENS = 200
_USUAL_LINE = 30  # tokens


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
        # Sessions without a user belong to strangers.
        self._long_term = long_term and key.user_id is not None
        self._meaning = None
        if embedder is not None:
            from shared_core.recall.meaning import Meaning  # It imports numpy.

            self._meaning = Meaning(store, key, embedder)

    def search(self, query: str, limit: int = 10) -> list[Hit]:
        """The messages that match `query` by words, by a day that it names or by meaning, best first."""
        parsed = parse(query, cache(lambda: self._today(None, None)))
        if limit <= 0 or not (parsed.words or parsed.days):
            return []
        index = self._index(parsed.terms, None)
        most = max(limit, CANDIDATES)
        matched = self._with_meaning(index, match(index, parsed, most), parsed, query, None, most)
        scores = rank_hits(index, parsed, matched, limit)
        found = self._fetch(index, scores)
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
        asking = asked or asks(query)
        parsed = parse(query, cache(lambda: self._today(before, now))) if asking else parse_words(query)
        if not (parsed.words or parsed.days):
            return None
        if asking:
            index = self._index(parsed.terms, before)
            most = max(CANDIDATES, tokens // _USUAL_LINE)
            by_words = match(index, parsed, most)
            matched = self._with_meaning(index, by_words, parsed, query, before, most)
            sure = list(dict.fromkeys([*islice(by_words.scores, 1), *islice(matched.scores, SURE_MATCHES)]))
            others = list(rank(index, parsed, matched, CANDIDATES + 2 * tokens // _USUAL_LINE))
        else:
            index = self._index([*parsed.words, CORRECTS], before)
            matched = match(index, parsed, _UNASKED_CANDIDATES)
            sure, others = strong_matches(index, parsed, matched), []
            tokens = min(tokens, max(tokens // 4, _UNASKED_TOKENS))
        if not (sure or others):
            return None
        block = Block(self._counter, tokens, matched.weights, barred)
        self._fill(block, index, self._with_corrections(index, sure, before) + others, shown)
        return block.finish()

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
            for _, session, entry in self._fetch(index, batch):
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

    def _with_corrections(self, index: Index, places: list[int], before: int) -> list[int]:
        """`places`, each behind its corrections: if only one of them fits, it must be the newer."""
        doubtful = [place for place in places if may_be_corrected(index, place)]
        terms = {place: _terms(entry.message) for place, _, entry in self._fetch(index, doubtful)}
        if not terms:
            return places
        wider = self._index({CORRECTS, SITTING}.union(*terms.values()), before)
        if wider.size != index.size:  # Another session grew meanwhile, and the places have moved.
            return places
        return [p for place in places for p in (*corrections_of(wider, place, terms.get(place, ())), place)]

    def _index(self, terms: Collection[int], before: int | None) -> Index:
        found = self._store.lookup(self._key, terms, whole_user=self._long_term)
        return Index(found, self._key.session_id, before)

    def _fetch(self, index: Index, places: Iterable[int]) -> Iterator[tuple[int, str, Entry]]:
        """The entries at `places` that can be quoted, in the order given."""
        sources = {place: index.source(place) for place in places}
        wanted: dict[str, list[int]] = {}
        for session, seq in sources.values():
            wanted.setdefault(session, []).append(seq)
        entries = {
            (session, entry.seq): entry
            for session, seqs in wanted.items()
            for entry in self._store.fetch(SessionKey(self._key.user_id, session), seqs)
        }
        for place, source in sources.items():
            if (entry := entries.get(source)) and entry.message.role not in SYSTEM_ROLES:
                yield place, source[0], entry

    def _today(self, before: int | None, now: datetime | None) -> date | None:
        if now is None:
            last = self._store.head(self._key).seq if before is None else before - 1
            now = next((entry.message.created_at for entry in self._store.fetch(self._key, [last])), None)
        return now.date() if now else None


def _terms(message: Message) -> list[int]:
    words = dict.fromkeys(index_words(searchable_text(message)[:_FACT_LENGTH]))
    return [term(word) for word in islice(words, MOST_WORDS)]

"""Ranks passages for a query, with one scorer: a weighted sum of named features."""

from collections.abc import Mapping
from datetime import datetime

import numpy as np

from shared_core.embeddings import Embedder
from shared_core.recall.candidates import Evidence
from shared_core.recall.index import Index, Numbers, Postings
from shared_core.recall.last_time import last_sitting
from shared_core.recall.matches import Matched, Scores
from shared_core.recall.query import Query, without_names
from shared_core.recall.reader import Reader
from shared_core.recall.similarity import Meaning
from shared_core.recall.weights import WEIGHTS
from shared_core.records import SessionKey
from shared_core.stores.base import Store


class Ranker:
    """Gathers the evidence by which one session's queries are ranked: words, speakers, dates and meaning."""

    def __init__(self, store: Store, key: SessionKey, reader: Reader, embedder: Embedder | None) -> None:
        self._key, self._reader = key, reader
        self._meaning = None if embedder is None else Meaning(store, key, embedder)

    def evidence(
        self, query: Query, before: int | None, now: datetime | None, *, embed: bool = True
    ) -> Evidence:
        """What the index holds for `query`, in the messages below `before`."""
        index = self._reader.index(query.terms, before)
        names = {key: name for key, name in query.speakers.items() if index.has(name)}
        meaning = None
        if self._meaning and embed:
            # A speaker's name would pull the query towards every greeting that holds it.
            meaning = self._meaning.scores(index, without_names(query.text, names), before)
        speakers = index.postings(names.values())[0].places
        return Evidence(
            index, query, Matched(index, query, names), speakers, self._dated(index, query, now), meaning
        )

    def _dated(self, index: Index, query: Query, now: datetime | None) -> Scores:
        if query.last_time:
            places = np.array(last_sitting(self._reader, index, self._key.session_id, now), np.int64)
            return Scores(places, np.ones(len(places)))
        found, days = index.postings(query.days)
        order = np.argsort(found.keys)
        return Scores(found.places[order], np.array([*query.days.values()], np.float64)[days[order]])


def scored(features: Mapping[str, Numbers], *, with_meaning: bool) -> Numbers:
    """Each passage's weighted sum of `features`, rounded so that the order is the same on every processor."""
    weights = np.array([WEIGHTS[name][with_meaning] for name in features])
    scores: Numbers = np.einsum("i,ij->j", weights, np.array([*features.values()])).round(6)
    return scores


def best_first(passages: Postings, scores: Numbers, least: Numbers | float) -> tuple[Postings, Numbers]:
    """The passages that score at least `least`, best first, with their scores.

    The newer message wins a tie.
    """
    order = np.lexsort((passages.keys, -passages.places, -scores))
    order = order[(scores >= least)[order]]
    return passages.where(order), scores[order]

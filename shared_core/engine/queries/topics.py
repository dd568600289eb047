"""Lists topics: the keywords of each range of messages that a compaction evicted."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from shared_core.engine.log import Log
from shared_core.engine.queries.keywords import MOST_KEYWORDS, keyword_counts
from shared_core.engine.queries.topic_vectors import topic_vectors
from shared_core.engine.queries.turn_record import spoken
from shared_core.errors import InvalidOptionError, whole_number
from shared_core.recall.matches import K1, rarity
from shared_core.text.index.words import index_words


@dataclass(frozen=True, kw_only=True)
class Topic:
    """The range of messages that one compaction newly covered, and its keywords."""

    compaction: int
    """The compaction's number, which `prompt_at` accepts."""
    first: int
    """The number of the first message in the range."""
    last: int
    """The number of the last message in the range."""
    keywords: tuple[str, ...] = ()
    """The words that are frequent in these messages and rare in the other topics."""
    vector: tuple[float, ...] | None = field(default=None, repr=False)
    """The mean of the messages' vectors, with a length of 1. None without embeddings."""
    score: float | None = None
    """How well it matches the query, if there was one. Scores compare only within one call."""


def find_topics(log: Log, query: str | None, limit: int | None) -> list[Topic]:
    """The session's topics: newest first, or best first for a `query`."""
    if query is not None and (not isinstance(query, str) or not query.strip()):
        raise InvalidOptionError(f"query must be text that is not blank, not {query!r:.60}.")
    most = None if limit is None else whole_number("limit", limit)
    topics = list(_stretches(log))[::-1]
    texts = [[spoken(e.message) for e in log.store.read(log.key, t.first, t.last)] for t in topics]
    topics = [replace(t, keywords=words) for t, words in zip(topics, _telling(texts), strict=True)]
    if topics and (embedder := log.settings.embedder):
        with log.monitor.listening():
            found = topic_vectors(log, embedder, [range(t.first, t.last + 1) for t in topics], query)
        topics = [replace(t, vector=v, score=score) for t, (v, score) in zip(topics, found, strict=True)]
    if query is None:
        return topics[:most]
    if all(topic.score is None for topic in topics):
        topics = [replace(t, score=s or None) for t, s in zip(topics, _by_words(texts, query), strict=True)]
    return sorted((t for t in topics if t.score is not None), key=lambda t: -(t.score or 0))[:most]


def _stretches(log: Log) -> Iterator[Topic]:
    # From checkpoints, because events outlive the messages that they covered.
    covered = 0
    for number in range(1, log.store.head(log.key).checkpoint + 1):
        checkpoint = log.store.checkpoint(log.key, number)
        if checkpoint is None or checkpoint.upto <= covered:
            continue
        event = checkpoint.event
        if event.cause != "expiry" and event.messages_after < event.messages_before:
            yield Topic(compaction=number, first=covered + 1, last=checkpoint.upto)
            covered = checkpoint.upto


def _telling(texts: Sequence[Sequence[str]]) -> Iterator[tuple[str, ...]]:
    """For each topic, the words that are in many of its messages and in few other topics."""
    counts = [Counter(word for text in topic for word in keyword_counts(text)) for topic in texts]
    spread = Counter(word for count in counts for word in count)
    for count in counts:
        worth = {word: times * rarity(spread[word], len(counts)) for word, times in count.items()}
        yield tuple(sorted(worth, key=worth.__getitem__, reverse=True)[:MOST_KEYWORDS])


def _by_words(texts: Sequence[Sequence[str]], query: str) -> list[float]:
    wanted = set(index_words(query))
    counts = [Counter(w for text in topic for w in index_words(text) if w in wanted) for topic in texts]
    spread = Counter(word for count in counts for word in count)
    return [sum(rarity(spread[w], len(counts)) * n / (n + K1) for w, n in c.items()) for c in counts]

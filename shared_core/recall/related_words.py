"""Groups of words that match each other, so that "where do I live?" finds "I moved to Leeds"."""

from collections.abc import Iterable
from functools import cache

from shared_core.text.index.postings import term
from shared_core.text.index.words import index_words

_GROUPS = (
    "live based moved relocated wohne umgezogen habite déménagé vivo mudé abito trasferito живу"
    " переехал 住在 搬到 住所 引越 이사",
    "work employer job joined hired retired resigned promoted arbeite gekündigt travaille démissionné trabajo"
    " работаю уволился 工作 上班 跳槽 辞职 退休 転職 이직 퇴사",
)


def related(terms: Iterable[int]) -> set[int]:
    """The other terms of each group that one of `terms` is in."""
    given = set(terms)
    return {key for group in _groups() if not given.isdisjoint(group) for key in group} - given


@cache
def _groups() -> list[frozenset[int]]:
    return [
        frozenset(term(index_words(word)[0]) for word in words.split() if index_words(word))
        for words in _GROUPS
    ]

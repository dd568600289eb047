"""What a question is about, and how closely a text speaks of it."""

from shared_core.policies.tasks.types import spoken
from shared_core.text.cues import plainly_asks
from shared_core.text.index.words import index_words
from shared_core.text.sentences import sentences

_OF_ANY_JOB = frozenset(
    index_words(
        "again answer anything back bad best better check compare continue current detail done else example "
        "explain far fine first get give go good happen help idea issue know last latest let like look make "
        "may mean mention need new next now ok okay one part plan please problem progress ready recap "
        "remember remind result right risk say see show something stand start state status step still "
        "suggest summarise summarize summary sure take tell thank thing think time today try update use "
        "want way work wrong "
        "继续 然后 现在 下一步 怎么样 怎么办 状态 问题 总结 一下 帮我 可以 多少 什么 之前 刚才"
    )
)
_READ = 20_000
"""Characters of a text."""


def subject_of(question: str) -> frozenset[str]:
    """The index words of the sentences in `question` that ask something, without generic words."""
    asking = [text for text in sentences(spoken(question)) if plainly_asks(text)] or [spoken(question)]
    return frozenset(index_words(" ".join(asking))) - _OF_ANY_JOB


def closeness(subject: frozenset[str], text: str) -> int:
    """The most words of `subject` in one sentence of `text`. One with a digit counts twice."""
    best = 0
    for sentence in sentences(text[:_READ]):
        words = frozenset(index_words(sentence))
        # The same request, made in another task, says nothing about this one.
        if (shared := subject & words) and not (words - _OF_ANY_JOB <= subject and plainly_asks(sentence)):
            best = max(best, sum([1 + any(map(str.isdigit, word)) for word in shared]))
    return best


def enough(subject: frozenset[str]) -> int:
    """The closeness from which a text answers a question on `subject`."""
    return 1 if len(subject) <= 2 else max(2, (len(subject) + 2) // 3)

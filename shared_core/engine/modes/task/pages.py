"""Turns the notes folder's index and a task's notes into prompt messages, cut to fit."""

from shared_core.counters.base import TokenCounter
from shared_core.errors import warn
from shared_core.messages import ORIGIN, Message
from shared_core.policies.tasks.subject import closeness, enough
from shared_core.records import Entry
from shared_core.runtime.cache import BoundedCache
from shared_core.strategies.steps import counted
from shared_core.text.fence import fenced
from shared_core.text.fit import CHARACTERS_PER_TOKEN, largest

INDEX_BYTES = 1023
_CUT = "[cut]"
_FOR_THE_QUESTION = 120
"""Of a page that is cut, the tokens that go to later lines which the question is about."""
_MOST_LINES = 3
_REMEMBERED = 16


class Pages:
    """Makes and caches those messages, so each version of a file is counted and warned about only once."""

    def __init__(self, counter: TokenCounter) -> None:
        self._counter = counter
        self._made: BoundedCache[tuple[str, str, int, frozenset[str]], Entry | None] = BoundedCache(
            _REMEMBERED
        )
        self._warned: dict[str, str] = {}

    def index(self, text: str, tokens: int) -> Entry | None:
        start = text.encode(errors="replace")[:INDEX_BYTES].decode(errors="ignore")
        return self._page("index", "index/INDEX.md", text, len(start), tokens, frozenset())

    def notes(self, domain: str, text: str, tokens: int, subject: frozenset[str]) -> Entry | None:
        return self._page("notes", f"{domain}/{domain}.md", text, len(text), tokens, subject)

    def _page(
        self, origin: str, name: str, text: str, most: int, tokens: int, subject: frozenset[str]
    ) -> Entry | None:
        if not text:
            return None
        key = name, text, tokens, subject
        return self._made.use(key, lambda: self._fitted(origin, name, text, most, tokens, subject))

    def _fitted(
        self, origin: str, name: str, text: str, most: int, tokens: int, subject: frozenset[str]
    ) -> Entry | None:
        def message(body: str) -> Message:
            return Message("user", fenced("notes", f"From {name}.", body), metadata={ORIGIN: origin})

        def size(body: str) -> int:
            return self._counter.message(message(body))

        most = min(most, tokens * CHARACTERS_PER_TOKEN)
        if most == len(text) and size(text) <= tokens:
            return counted(message(text), self._counter)
        if self._warned.get(name) != text:
            self._warned[name] = text
            limit = "1 KB" if origin == "index" and len(text.encode(errors="replace")) > INDEX_BYTES else ""
            limit = limit or f"the {tokens:,} tokens that the prompt has for it"
            warn(f"{name} is over {limit}, so it was cut. Shorten it.")
        body = largest(lambda n: _start(text, n), most, tokens, size)
        if body and (asked := self._asked_for(text[len(body) - len(_CUT) - 1 :], subject)):
            body = largest(lambda n: f"{_start(text, n)}\n{asked}", most, tokens, size) or body
        return counted(message(body), self._counter) if body and body.strip() != _CUT else None

    def _asked_for(self, rest: str, subject: frozenset[str]) -> str:
        scored = [(closeness(subject, line), line) for line in rest.splitlines()] if subject else []
        lines, tokens = [], _FOR_THE_QUESTION
        for score, line in sorted(scored, key=lambda pair: -pair[0])[:_MOST_LINES]:
            if score >= enough(subject) and (tokens := tokens - self._counter.text(line)) >= 0:
                lines.append(line)
        return "\n".join(lines)


def _start(text: str, length: int) -> str:
    """Whole lines, unless that would lose most of them."""
    start = text[:length]
    lines = start.rpartition("\n")[0]
    return f"{lines if len(lines) * 2 > len(start) else start}\n{_CUT}"

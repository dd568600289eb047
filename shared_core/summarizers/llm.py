"""Summaries written by the user's own model."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from itertools import chain

from shared_core.counters import TokenCounter, counter_for, window_of
from shared_core.errors import InvalidOptionError, whole_number
from shared_core.messages import Message
from shared_core.records import SummaryItem
from shared_core.runtime.threads import ask, in_async_call
from shared_core.summarizers.base import SummaryError, SummaryRequest, carried_over
from shared_core.summarizers.beside_notes import handed_over, is_ruled, together, worth_keeping
from shared_core.summarizers.briefing import briefing
from shared_core.summarizers.extractive import ExtractiveSummarizer, candidates
from shared_core.summarizers.instructions import BRIEF_PROMPT, DEFAULT_PROMPT, filled
from shared_core.summarizers.layout import body
from shared_core.summarizers.selection import SHARE_BESIDE_PROSE, fitted, rendered, room_in
from shared_core.summarizers.transcript import Passage, flattened, pieces
from shared_core.text.secrets import redact
from shared_core.text.shrink import shrink
from shared_core.text.speech import without_reasoning

SummaryFunction = Callable[[str], str | Awaitable[str]]

LEAST_SHARE = 300
"""The tokens that a summary needs for a model to write useful notes in it."""
_UNKNOWN_WINDOW = 8000
_LONGEST_REPLY = 2000
_USEFUL_REPLY = 170
"""About 100 words. The notes get at least this many tokens, up to `_MOST_RESERVED` of the room."""
_MOST_RESERVED = 0.65
_BRIEF_REPLY = 100
_SHORTEST_REPLY = 8
_LEAST_ROOM = 48
_WORDS_PER_TOKEN = 0.6
_ECHOED_FENCE = re.compile(r"\A<notes>|</notes>\Z")


@dataclass(frozen=True)
class LLMSummarizer:
    """A summarizer that has your model write the summary, as running notes.

    Pass `LLMSummarizer(function)` as `summarizer=`, where `function` takes a prompt and returns the model's
    reply. The user's rules, exact ids and a list of the tool calls are kept word for word beside the notes,
    unless `notes_only` is set.
    """

    function: SummaryFunction
    """Calls the model: takes the prompt's text and returns the reply's text. It may be sync or async."""
    _: KW_ONLY
    max_tokens: int | None = None
    """The summarizing model's window, for request and reply. Default: that of `model`, or 8,000."""
    model: str | None = None
    """The summarizing model's name. It is used only to look up the window and the token counter."""
    async_function: Callable[[str], Awaitable[str]] | None = None
    """Used in place of `function` under an async caller."""
    prompt: str | None = None
    """Your own instructions to the model. They may use `{summary}`, `{history}` and `{words}`."""
    timeout: float | None = 60
    """The seconds to wait for each call, or None for no limit."""
    max_calls: int = 16
    """The most model calls in one compaction.

    Older messages that exceed them are condensed without a model.
    """
    notes_only: bool = False
    """Keep only the model's notes, without the quoted sentences and the list of tool calls."""

    def __post_init__(self) -> None:
        if not callable(self.function) or not (self.async_function is None or callable(self.async_function)):
            raise InvalidOptionError("function and async_function must be functions from text to text.")
        for name in ("model", "prompt"):
            if not isinstance(getattr(self, name), str | None):
                raise InvalidOptionError(
                    f"{name} must be a string, not {type(getattr(self, name)).__name__}."
                )
        if self.max_tokens is not None:
            whole_number("max_tokens", self.max_tokens)
        whole_number("max_calls", self.max_calls)
        if not isinstance(self.notes_only, bool):
            raise InvalidOptionError(f"notes_only must be True or False, not {self.notes_only!r:.60}.")
        seconds = self.timeout
        if seconds is not None and (type(seconds) not in (int, float) or not 0 < seconds < 1e6):
            raise InvalidOptionError(
                f"timeout must be a number of seconds above 0, or None, not {seconds!r}."
            )

    def summarize(self, request: SummaryRequest) -> tuple[SummaryItem, ...]:
        """Have the model update its notes with `request.messages`, and return the whole new summary.

        Raises `SummaryError` if the model fails, is too slow or says nothing.
        """
        counter, room = request.counter, room_in(request.tokens, request.counter)
        if room < 2 * _SHORTEST_REPLY:
            return ExtractiveSummarizer().summarize(request)
        carried = carried_over(request)
        notes = [item for item in carried if item.kind == "prose"]
        others = [item for item in carried if item.kind != "prose"]
        found = others if self.notes_only else candidates(request, others, 0)
        if not request.messages:
            return together(notes, found, request)
        wanted = list(filter(is_ruled, found)) if self.notes_only else worth_keeping(found)
        reserved = max(int(room * (1 - SHARE_BESIDE_PROSE)), min(_USEFUL_REPLY, int(room * _MOST_RESERVED)))
        reserved = min(reserved, _LONGEST_REPLY)
        beside = fitted(wanted, request.tokens - reserved - 1, counter)
        block = rendered(beside, counter)
        for_notes = request.tokens - block.tokens - 1 if block else room
        handed = handed_over(others, beside, ledger=self.notes_only)
        text = self._written(body(notes), handed, beside, request, min(for_notes, _LONGEST_REPLY))
        seqs = [m.seq or 0 for m in request.messages]
        seqs += [seq for item in (*notes, *handed) for seq in (item.first, item.last)]
        written = SummaryItem(shrink(text, for_notes, counter.text, "…"), "prose", min(seqs), max(seqs))
        # Short notes leave room for more. Otherwise a new choice could only be worse than the first.
        return together([written], wanted if counter.text(text) < reserved else beside, request)

    def _written(
        self,
        notes: str,
        handed: Sequence[SummaryItem],
        beside: Sequence[SummaryItem],
        request: SummaryRequest,
        reply: int,
    ) -> str:
        counter = counter_for(self.model) if self.model else request.counter
        window = self.max_tokens or (window_of(self.model) if self.model else None) or _UNKNOWN_WINDOW
        usable = int(window / (1 + counter.margin))
        brief = min(reply, (usable - _size_of_template(DEFAULT_PROMPT, counter)) // 4) < _BRIEF_REPLY
        template = self.prompt or (BRIEF_PROMPT if brief else DEFAULT_PROMPT)
        fixed = _size_of_template(template, counter)
        if usable - fixed < _LEAST_ROOM:
            raise SummaryError(
                f"the summarizer's prompt ({fixed:,} tokens) leaves no room in its window of {window:,}. "
                "Raise its max_tokens or shorten its prompt."
            )
        reply = min(reply, (usable - fixed) // 4)
        # The old notes may be longer than the reply that is asked for, and are read whole if they can be.
        for_notes = max(reply, min(counter.text(notes), (usable - fixed) // 3))
        room = usable - fixed - reply - for_notes
        context = briefing(request, beside, room // 2, counter)
        room = (room - counter.text(context)) // max(1, template.count("{history}"))
        for piece in self._pieces(handed, request, room, counter):
            notes = shrink(notes, for_notes, counter.text, "…")
            write = partial(filled, template, notes, words=int(reply * _WORDS_PER_TOKEN), context=context)
            notes = self._ask(_request(write, "\n".join(piece), usable - reply, counter))
        return notes

    def _pieces(
        self, handed: Sequence[SummaryItem], request: SummaryRequest, room: int, counter: TokenCounter
    ) -> list[list[str]]:
        def count(text: str) -> int:
            return counter.text(text) + 2 * text.count("<")  # `fenced` may replace each `<`.

        messages = request.messages
        earlier = [Passage("", redact(body(handed)))] if handed else []
        runs = pieces(chain(earlier, map(flattened, messages)), room, count, self.max_calls)
        if runs is not None:
            return runs
        newest = _newest(messages, room * (self.max_calls - 1), count)
        while (runs := pieces(newest, room, count, self.max_calls - 1)) is None:
            del newest[: len(newest) // 8 + 1]
        oldest = messages[: len(messages) - len(newest)]
        condensed = replace(
            request, previous=tuple(handed), messages=oldest, cut=(), tokens=room, counter=counter
        )
        return [[redact(body(ExtractiveSummarizer().summarize(condensed)))], *runs]

    def _ask(self, text: str) -> str:
        function = self.async_function if self.async_function and in_async_call() else self.function
        try:
            reply = ask(("summary", text), function, text, timeout=self.timeout)
        except TimeoutError as error:
            raise SummaryError(
                f"the summarizer timed out (its timeout is {self.timeout} seconds)."
            ) from error
        except Exception as error:
            # A provider's error can quote the request, so only its type is repeated.
            raise SummaryError(f"the summarizer raised {type(error).__name__}.") from error
        if not isinstance(reply, str):
            raise SummaryError(f"the summarizer must return text, not {type(reply).__name__}.")
        reply = _ECHOED_FENCE.sub("", without_reasoning(reply).strip()).strip()
        if not reply:
            raise SummaryError("the summarizer returned no text.")
        return redact(reply)


def _size_of_template(template: str, counter: TokenCounter) -> int:
    return _size(filled(template, "", "", _LONGEST_REPLY), counter)


def _size(text: str, counter: TokenCounter) -> int:
    return counter.request() + counter.message(Message("user", text))


def _request(write: Callable[[str], str], history: str, tokens: int, counter: TokenCounter) -> str:
    """The request's text, with `history` shortened until the whole fits in `tokens`.

    The history was sized line by line, but joining lines can change a count, and a template may repeat a
    field.
    """
    while (excess := _size(text := write(history), counter) - tokens) > 0:
        shorter = shrink(history, counter.text(history) - excess, counter.text, "…")
        if shorter == history:
            raise SummaryError("the summarizer's prompt does not fit its window. Raise its max_tokens.")
        history = shorter
    return text


def _newest(messages: Sequence[Message], tokens: int, count: Callable[[str], int]) -> list[Passage]:
    """The last passages that add up to at most `tokens`, oldest first."""
    passages = []
    for passage in map(flattened, reversed(messages)):
        tokens -= count(passage.text) + 1
        if tokens < 0:
            break
        passages.append(passage)
    return passages[::-1]

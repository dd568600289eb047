"""Summaries written by the user's own model."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial

from shared_core.counters import TokenCounter, counter_for, window_of
from shared_core.errors import InvalidOptionError, whole_number
from shared_core.messages import Message
from shared_core.records import SummaryItem
from shared_core.runtime.threads import call, in_async_call
from shared_core.summarizers.base import SummaryError, SummaryRequest, carried_over
from shared_core.summarizers.extractive import ExtractiveSummarizer, candidates
from shared_core.summarizers.instructions import DEFAULT_PROMPT, filled
from shared_core.summarizers.layout import body
from shared_core.summarizers.selection import SHARE_BESIDE_PROSE, best, fitted, room_in
from shared_core.summarizers.transcript import flattened, pieces
from shared_core.text.secrets import redact
from shared_core.text.shrink import shrink

SummaryFunction = Callable[[str], str | Awaitable[str]]

_UNKNOWN_WINDOW = 8000
_LONGEST_REPLY = 2000
_SHORTEST_REPLY = 8
_LEAST_ROOM = 48
_WORDS_PER_TOKEN = 0.6
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_ECHOED_FENCE = re.compile(r"\A<notes>|</notes>\Z")


@dataclass(frozen=True)
class LLMSummarizer:
    """Has a model keep running notes, and keeps exact values beside them."""

    function: SummaryFunction
    """From the request's text to the reply's; sync or async."""
    _: KW_ONLY
    max_tokens: int | None = None
    """The summarizing model's window, for request and reply. Default: that of `model`, or 8,000."""
    model: str | None = None
    """Picks the window and the counter. It is never called."""
    async_function: Callable[[str], Awaitable[str]] | None = None
    """Used in place of `function` under an async caller."""
    prompt: str | None = None
    """Replaces the instructions. It may place `{summary}`, `{history}` and `{words}`."""
    timeout: float | None = 60
    """Seconds for each call."""
    max_calls: int = 16
    """For one compaction. The oldest of what they cannot hold is first condensed without a model."""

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
        seconds = self.timeout
        if seconds is not None and (type(seconds) not in (int, float) or not 0 < seconds < 1e6):
            raise InvalidOptionError(
                f"timeout must be a number of seconds above 0, or None, not {seconds!r}."
            )

    def summarize(self, request: SummaryRequest) -> tuple[SummaryItem, ...]:
        """Raises `SummaryError` if the model fails, is too slow or says nothing."""
        counter, room = request.counter, room_in(request.tokens, request.counter)
        if not request.messages or room < 2 * _SHORTEST_REPLY:
            return ExtractiveSummarizer().summarize(request)
        carried = carried_over(request)
        # Prose cannot be taken apart again, so what will expire or is protected stays out of it.
        notes = [i for i in carried if i.kind == "prose"]
        others = [i for i in carried if i.kind != "prose"]
        beside = best(candidates(request, others, 0), room, counter)
        taken = min(sum(item.tokens + 2 for item in beside), int(room * SHARE_BESIDE_PROSE))
        text = self._written(body(notes), request, min(room - taken, _LONGEST_REPLY))
        seqs = [m.seq or 0 for m in request.messages] + [n for item in notes for n in (item.first, item.last)]
        return fitted([SummaryItem(text, "prose", min(seqs), max(seqs)), *beside], request.tokens, counter)

    def _written(self, notes: str, request: SummaryRequest, reply: int) -> str:
        counter = counter_for(self.model) if self.model else request.counter
        window = self.max_tokens or (window_of(self.model) if self.model else None) or _UNKNOWN_WINDOW
        usable = int(window / (1 + counter.margin))
        template = self.prompt or DEFAULT_PROMPT
        fixed = _size(filled(template, "", "", _LONGEST_REPLY), counter)
        if usable - fixed < _LEAST_ROOM:
            raise SummaryError(
                f"the summarizer's prompt ({fixed:,} tokens) leaves no room in its window of {window:,}. "
                "Raise its max_tokens or shorten its prompt."
            )
        reply = min(reply, (usable - fixed) // 4)
        # The old notes may be longer than the reply that is asked for, and are read whole if they can be.
        for_notes = max(reply, min(counter.text(notes), (usable - fixed) // 3))
        room = usable - fixed - reply - for_notes
        for piece in self._pieces(request, room, counter):
            notes = shrink(notes, for_notes, counter.text, "…")
            write = partial(filled, template, notes, words=int(reply * _WORDS_PER_TOKEN))
            notes = self._ask(_request(write, "\n".join(piece), usable - reply, counter))
        return notes

    def _pieces(self, request: SummaryRequest, room: int, counter: TokenCounter) -> list[list[str]]:
        def count(text: str) -> int:
            return counter.text(text) + 2 * text.count("<")  # A fence may have to defuse each one.

        messages = request.messages
        runs = pieces(map(flattened, messages), room, count, self.max_calls)
        if runs is not None:
            return runs
        newest = _newest(messages, room * (self.max_calls - 1), count)
        while (runs := pieces(newest, room, count, self.max_calls - 1)) is None:
            del newest[: len(newest) // 8 + 1]
        oldest = messages[: len(messages) - len(newest)]
        condensed = replace(request, previous=(), messages=oldest, cut=(), tokens=room, counter=counter)
        return [[body(ExtractiveSummarizer().summarize(condensed))], *runs]

    def _ask(self, text: str) -> str:
        function = self.async_function if self.async_function and in_async_call() else self.function
        try:
            reply = call(function, text, timeout=self.timeout)
        except TimeoutError as error:
            raise SummaryError(
                f"the summarizer timed out (its timeout is {self.timeout} seconds)."
            ) from error
        except Exception as error:
            # A provider's error can quote the request, so only its type is repeated.
            raise SummaryError(f"the summarizer raised {type(error).__name__}.") from error
        if not isinstance(reply, str):
            raise SummaryError(f"the summarizer must return text, not {type(reply).__name__}.")
        reply = _ECHOED_FENCE.sub("", _THINKING.sub("", reply).strip()).strip()
        if not reply:
            raise SummaryError("the summarizer returned no text.")
        return redact(reply)


def _size(text: str, counter: TokenCounter) -> int:
    return counter.request() + counter.message(Message("user", text))


def _request(write: Callable[[str], str], history: str, tokens: int, counter: TokenCounter) -> str:
    """A piece was sized by its parts. Joining them can change a count, and a template may repeat a field."""
    while (excess := _size(text := write(history), counter) - tokens) > 0:
        shorter = shrink(history, counter.text(history) - excess, counter.text, "…")
        if shorter == history:
            raise SummaryError("the summarizer's prompt does not fit its window. Raise its max_tokens.")
        history = shorter
    return text


def _newest(messages: Sequence[Message], tokens: int, count: Callable[[str], int]) -> list[str]:
    """The last entries that add up to at most `tokens`, oldest first."""
    entries = []
    for entry in map(flattened, reversed(messages)):
        tokens -= count(entry) + 1
        if tokens < 0:
            break
        entries.append(entry)
    return entries[::-1]

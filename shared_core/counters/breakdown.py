"""Where the tokens of texts and requests go."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from shared_core.counters.base import TokenCounter, Tool
from shared_core.counters.choice import Api, counter_for
from shared_core.counters.functions import TextFunction
from shared_core.counters.tools import with_response_format
from shared_core.errors import InvalidOptionError
from shared_core.frozen import EMPTY
from shared_core.messages import SYSTEM_ROLES, Message, MessageLike, as_messages, evolve

_TOOL_PARTS = frozenset({"tool_use", "tool_call", "function_call", "tool_result"})


@dataclass(frozen=True)
class Breakdown:
    """The tokens of a request, or of one of its messages, by kind. `token_breakdown` returns it."""

    content: int
    """Text, tool results and reasoning."""
    overhead: int
    """The framing of the request and of each message, and speakers' names."""
    tools: int
    """Tool schemas, tool calls and the response schema."""
    media: int
    """Images, audio, video and files."""
    messages: tuple["Breakdown", ...] = ()
    """For a request, the breakdown of each of its messages."""

    @property
    def total(self) -> int:
        """The sum of `content`, `overhead`, `tools` and `media`."""
        return self.content + self.overhead + self.tools + self.media


def count_texts(
    texts: Iterable[str], model: str | None = None, *, counter: TokenCounter | TextFunction | None = None
) -> list[int]:
    """Count the tokens of each of `texts` as `model` would, with no message framing.

    `counter` replaces the model's tokenizer. With neither, the counts are estimates.
    """
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise InvalidOptionError(
            f"texts must be a list of strings, not {type(texts).__name__}. For one text, pass [text]."
        )
    count, counts = counter_for(model, counter).text, []
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise InvalidOptionError(f"texts[{position}] must be a string, not {type(text).__name__}.")
        counts.append(count(text))
    return counts


def token_breakdown(
    messages: Iterable[MessageLike],
    model: str | None = None,
    tools: Sequence[Tool] = (),
    *,
    counter: TokenCounter | TextFunction | None = None,
    response_format: Any = None,
    api: Api = "chat",
) -> Breakdown:
    """Count a request as `count_tokens` does, split into content, overhead, tools and media.

    The result's `messages` has the same split for each message.
    """
    listed, chosen = as_messages(messages), counter_for(model, counter, api=api)
    system = bool(listed) and listed[0].role in SYSTEM_ROLES
    request = chosen.request(with_response_format(tools, response_format), system=system)
    framing = min(request, chosen.request(system=system))
    each = tuple(_split(message, chosen) for message in listed)
    return Breakdown(
        content=sum(one.content for one in each),
        overhead=sum(one.overhead for one in each) + framing,
        tools=sum(one.tools for one in each) + request - framing,
        media=sum(one.media for one in each),
        messages=each,
    )


def _split(message: Message, counter: TokenCounter) -> Breakdown:
    """Split a message's tokens by removing one kind of content at a time, which works with any counter."""
    total = counter.message(message)
    message = _without(message, {part["type"] for part in message.media} - _TOOL_PARTS)
    no_media = min(total, counter.message(message))
    message = evolve(_without(message, _TOOL_PARTS - {"tool_result"}), tool_calls=())
    no_calls = min(no_media, counter.message(message))
    bare = min(no_calls, counter.message(evolve(message, content="", extra=EMPTY)))
    return Breakdown(
        content=no_calls - bare, overhead=bare, tools=no_media - no_calls, media=total - no_media
    )


def _without(message: Message, kinds: set[str] | frozenset[str]) -> Message:
    if message.content is None or isinstance(message.content, str):
        return message
    return evolve(message, content=tuple(part for part in message.content if part["type"] not in kinds))

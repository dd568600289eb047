"""Counts a chat request, given a way to count text and a model's layout."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from shared_core.counters.base import Tool
from shared_core.counters.catalog import Model
from shared_core.counters.lines import count_by_lines, count_once
from shared_core.counters.parts import UNSEEN_AUDIO, PartPricer, is_signed
from shared_core.counters.tools import definitions, is_schema, serialized
from shared_core.errors import InvalidOptionError
from shared_core.messages import ORIGIN, REASONING_PARTS, SYSTEM_ROLES, TEXT_PARTS, Message

REVISION = 3
"""Part of every counter's name. Raise it when a formula changes, so that stored counts are made afresh."""
_CALL_PARTS = frozenset({"tool_use", "tool_call", "function_call"})
_CACHED_TOOL_LISTS = 32


class ChatCounter:
    """A `TokenCounter` made of a function that counts text and a model's request layout.

    `label` identifies that function in stored counts, so two functions with one label must count alike.
    """

    def __init__(self, label: str, text: Callable[[str], int], model: Model, margin: float = 0.0) -> None:
        rules = hashlib.blake2b(f"{REVISION} {model.images!r}".encode(), digest_size=3).hexdigest()
        self.name = f"{label}/{model.family.name}/{rules}"
        self.margin = margin
        self._text = text
        self._is_openai = label in ("o200k_base", "cl100k_base")
        self._family = model.family
        self._parts = PartPricer(text, model)
        self._tools = lru_cache(maxsize=_CACHED_TOOL_LISTS)(self._count_tools)

    def __repr__(self) -> str:
        return f"<TokenCounter {self.name}>"

    def text(self, text: str) -> int:
        """The tokens of bare text."""
        return count_once(text, self._text) if self._is_openai else self._text(text)

    def message(self, message: Message) -> int:
        """The tokens that `message` adds to a request, with its framing."""
        content = message.content
        if type(content) is not str:
            tokens = self._content(message)
        elif message.metadata and self._is_openai and message.metadata.get(ORIGIN) in ("summary", "recalled"):
            tokens = count_by_lines(content, self._text)
        else:
            tokens = self._text(content)
        if message.tool_calls:
            tokens += self._calls(message)
        if message.name and message.role != "tool":
            tokens += max(0, self._text(message.name) + (-1 if message.role == "function" else 1))
        if message.extra:
            tokens += self._extra(message.extra)
        if message.role == "assistant":
            return tokens + self._reasoning(message) + self._family.per_message
        return tokens + (
            self._family.per_system if message.role in SYSTEM_ROLES else self._family.per_message
        )

    def request(self, tools: Sequence[Tool] = (), *, system: bool = False) -> int:
        """The tokens of a request's framing and tool schemas, without its messages."""
        family = self._family
        if tools is None or tools == () or tools == []:
            return family.per_request
        functions, schema = self._tools(serialized(tools))
        tokens = family.per_request
        if functions is not None:
            tokens += functions + family.with_tools + (family.tools_in_system if system else 0)
        if schema is not None:
            tokens += schema + family.with_schema[int(system) if functions is None else 2]
        return tokens

    def _count_tools(self, tools: str) -> tuple[int | None, int | None]:
        """The tokens of the function schemas and of the response schema, each None if there is none."""
        try:
            listed = definitions(tools)
            functions, schemas = [t for t in listed if not is_schema(t)], [t for t in listed if is_schema(t)]
            return (
                self._text(self._family.render_tools(functions)) if functions else None,
                self._text(self._family.render_schema(schemas)) if schemas else None,
            )
        except RecursionError:
            raise InvalidOptionError("tools holds a schema that is nested too deeply. Flatten it.") from None

    def _content(self, message: Message) -> int:
        texts, tokens = [], 0
        called = [call.id for call in message.tool_calls]
        for part in () if isinstance(message.content, str) else message.content or ():
            if part["type"] in TEXT_PARTS:
                texts.append(part["text"])
            elif part["type"] in REASONING_PARTS and message.role == "assistant":
                continue
            # LangChain lists a call both in the content and in tool_calls, and sends it once.
            elif part["type"] not in _CALL_PARTS or part.get("call_id", part.get("id")) not in called:
                tokens += self._parts.part(part)
        if len(texts) > 1:
            # OpenAI joins the parts with nothing between them; other servers put each on its own line.
            return tokens + max(self._text("".join(texts)), self._text("\n".join(texts)))
        return tokens + sum(map(self._text, texts))

    def _calls(self, message: Message) -> int:
        family = self._family
        tokens = family.parallel_calls if len(message.tool_calls) > 1 else 0
        for call in message.tool_calls:
            billed = (
                family.names_a_call * self._text(call.name) + self._text(call.arguments) + family.per_call
            )
            # Text can take more tokens joined than apart.
            tokens += max(billed, self._text(f"\n{call.name} {call.arguments}"))
        return tokens

    def _reasoning(self, message: Message) -> int:
        if type(message.content) is str and not (message.extra or message.tool_calls):
            return 0
        carried = message.reasoning
        # What can be read is at most a summary, so only the reply's usage tells the whole.
        reported = message.reasoning_tokens or 0
        if reported and not (self._family.bills_signatures and (carried or is_signed(message))):
            reported = 0
        return max(reported, self._parts.reasoning(carried))

    def _extra(self, extra: Mapping[str, object]) -> int:
        tokens = self._parts.reasoning(extra.get("refusal"))
        call = extra.get("function_call")
        if isinstance(call, Mapping):
            tokens += self._family.per_call
            tokens += self._text(str(call.get("name", ""))) + self._text(str(call.get("arguments", "")))
        return tokens + (UNSEEN_AUDIO if extra.get("audio") else 0)

"""Counts for a local model, from its own tokenizer and chat template."""

import hashlib
import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from shared_core.counters import functions, huggingface
from shared_core.counters.base import Tool
from shared_core.counters.catalog import UNKNOWN
from shared_core.counters.chat import REVISION
from shared_core.counters.parts import PartPricer
from shared_core.counters.tools import as_bare_json, as_json, definitions, is_schema, serialized, unannotated
from shared_core.errors import InvalidOptionError
from shared_core.messages import SYSTEM_ROLES, Message, ToolCall

Turn = dict[str, Any]

_CALL_ID = "a1b2c3d4e"  # Mistral's templates want nine letters or digits.
_CALL_PARTS = frozenset({"tool_use", "tool_call", "function_call"})
_CACHED_TOOL_LISTS = 32


def _turn(role: str, text: str = "x") -> Turn:
    return {"role": role, "content": text}


_SYSTEM, _USER, _ASSISTANT = _turn("system"), _turn("user"), _turn("assistant")


class TemplateCounter:
    """A TokenCounter for a model on Hugging Face. It needs tokenizers, jinja2 and huggingface_hub.

    A template writes out a whole conversation, so a message costs what it adds to a short made-up one.

    Args:
        tokenizer: A hub name, a folder with `tokenizer.json`, or a tokenizer of the transformers library.
        template: A Jinja chat template, if the server does not use the model's own.
    """

    margin = 0.0
    """No tokens are held back for error, because the counts are exact."""
    alternates = True
    """User and assistant must take turns, since many templates refuse two messages of one role in a row."""

    def __init__(self, tokenizer: Any, *, template: str | None = None) -> None:
        if template is not None and not isinstance(template, str):
            raise InvalidOptionError(f"template must be a string, not {type(template).__name__}.")
        self._count, self._render, source = huggingface.load(tokenizer, template)
        try:
            self._opening = self._count(self._render([_USER], None, True))
            self._exchange = self._count(self._render([_USER, _ASSISTANT, _USER], None, True))
        except Exception as error:
            raise InvalidOptionError(f"The chat template fails on a plain conversation: {error}") from error
        pair = self._exchange - self._opening
        doubled = self._tokens([_USER, _USER])
        self._user = pair // 2 if doubled is None else doubled - self._opening
        self._assistant = pair - self._user
        self._instructed = self._tokens([_SYSTEM, _USER])
        self._system = (
            self._user if self._instructed is None else min(self._user, self._instructed - self._user)
        )
        self._parts = PartPricer(self._count, UNKNOWN)
        self._requests = lru_cache(maxsize=_CACHED_TOOL_LISTS)(self._request)
        identity = f"{functions.label(self._count)} {self._opening} {self._exchange} {source!a}"
        digest = hashlib.blake2b(f"{REVISION} {identity}".encode(), digest_size=6).hexdigest()
        self.name = f"template:{digest}"

    def __repr__(self) -> str:
        return f"<TokenCounter {self.name}>"

    def text(self, text: str) -> int:
        """The tokens of bare text, with no special tokens."""
        return self._count(text)

    def message(self, message: Message) -> int:
        """The tokens that `message` adds to a request, as the chat template writes it out."""
        calls = message.tool_calls
        media = (part for part in message.media if not (calls and part["type"] in _CALL_PARTS))
        beside = sum(map(self._parts.part, media)) + self._parts.reasoning(message.reasoning)
        tokens = self._in_template(message)
        if tokens is None or calls or message.role == "tool":
            # What a template refuses or leaves out, a server has to write in as text.
            written = "".join(f"\n{call.name} {call.arguments}" for call in calls)
            plain = self._count(message.text + written)
            if tokens is None or tokens < plain:
                tokens = plain + self._user
        return max(0, tokens) + beside

    def request(self, tools: Sequence[Tool] = (), *, system: bool = False) -> int:
        """The tokens that the template adds for the request and its `tools`, beside the messages.

        `system` says whether the request starts with a system message.
        """
        return self._requests(serialized(() if tools is None else tools), system)

    def _request(self, tools: str, system: bool) -> int:
        listed = definitions(tools)
        schemas, offered = [t for t in listed if is_schema(t)], [t for t in listed if not is_schema(t)]
        turns, bare, own = [_USER], self._opening, self._user
        if system and self._instructed is not None:
            turns, bare, own = [_SYSTEM, _USER], self._instructed, self._user + self._system
        tokens = bare
        if offered:
            # A server passes OpenAI-format tools on as they are, so fields such as `strict` count.
            given = [tool for tool in json.loads(tools) if not is_schema(tool)]
            nested = [
                unannotated(tool) if "function" in tool else {"type": "function", "function": definition}
                for tool, definition in zip(given, offered, strict=True)
            ]
            tokens = self._tokens(turns, nested) or bare
            if tokens == bare:
                tokens += self._count(as_json(offered))
        return max(0, tokens - own) + self._count(as_bare_json(schemas))

    def _in_template(self, message: Message) -> int | None:
        role, text = message.role, message.text
        if role in SYSTEM_ROLES:
            return self._in_place([_turn("system", text), _USER], self._instructed, self._system)
        if role == "user":
            return self._in_place([_USER, _ASSISTANT, _turn(role, text)], self._exchange, self._user)
        if role == "assistant" and not message.tool_calls:
            return self._in_place([_USER, _turn(role, text), _USER], self._exchange, self._assistant)
        if role == "assistant":
            return self._appended([_USER], _calling(text, message.tool_calls))
        call = ToolCall(_CALL_ID, message.name or "x")
        result = {**_turn("tool", text), "tool_call_id": call.id, "name": call.name}
        return self._appended([_USER, _calling("", [call])], result)

    def _in_place(self, turns: list[Turn], with_stand_in: int | None, stand_in: int) -> int | None:
        tokens = self._tokens(turns)
        return None if tokens is None or with_stand_in is None else tokens - with_stand_in + stand_in

    def _appended(self, turns: list[Turn], turn: Turn) -> int | None:
        before, after = self._tokens(turns, reply=False), self._tokens([*turns, turn], reply=False)
        return None if before is None or after is None else after - before

    def _tokens(self, turns: list[Turn], tools: list[Any] | None = None, *, reply: bool = True) -> int | None:
        """The tokens of `turns` in the template.

        None if it refuses them, which it may do with any exception.
        """
        try:
            text = self._render(turns, tools, reply)
        except Exception:
            return None
        return self._count(text)


def _calling(text: str, calls: Sequence[ToolCall]) -> Turn:
    written = [
        {"id": _CALL_ID, "type": "function", "function": {"name": call.name, "arguments": _arguments(call)}}
        for call in calls
    ]
    return {**_turn("assistant", text), "tool_calls": written}


def _arguments(call: ToolCall) -> Any:
    try:
        return json.loads(call.arguments)
    except (ValueError, RecursionError):
        return call.arguments

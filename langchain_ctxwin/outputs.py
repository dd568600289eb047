"""Converts a chain's output to the messages to store. Any shape is accepted, so that no reply is lost."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage
from pydantic_core import to_json

from langchain_ctxwin.convert import to_message, to_messages
from shared_core.errors import InvalidMessageError, warn
from shared_core.messages import ROLES, Message

WITH_RAW = frozenset({"raw", "parsed", "parsing_error"})
"""The keys of `with_structured_output(include_raw=True)`."""
_USUAL_KEYS = ("answer", "messages")
_SPEAKERS = (*ROLES, "human", "ai")


def reply_in(output: Any, key: str | None, echoed: Collection[str | None], *, parsed: bool) -> Any:
    """The part of `output` that is the reply.

    `echoed` are the keys of the chain's input. `parsed` says that a parser made `output`, so that it is
    data, whatever its keys are called.
    """
    if not isinstance(output, Mapping):
        return _as_text(output) if parsed and not _holds(output, BaseMessage) else output
    if _has_raw(output):
        return _structured(output, key)
    if key in output:
        return reply_in(output[key], None, (), parsed=False)
    if key:
        warn(
            f"The chain's output has no key {key!r}, only {list(output)!r:.200}, so the reply was looked "
            "for among those. Correct output_messages_key."
        )
    if parsed:
        return _as_text(output)
    if _is_message(output):
        return output
    passes_input_on = any(name in output for name in echoed)
    made = {name: value for name, value in output.items() if name not in echoed} or output
    if "output" in made or len(made) == 1:
        value = made["output"] if "output" in made else next(iter(made.values()))
        if isinstance(value, str) or _is_message(value) or _holds(value, BaseMessage) or passes_input_on:
            return reply_in(value, None, (), parsed=False)
        return value if _are_messages(value) else made
    if passes_input_on or _holds(made, BaseMessage | Document):
        return _likeliest(made, quietly=bool(key))
    return made


def messages_of(reply: Any, sent: Sequence[BaseMessage]) -> list[Message]:
    """The new messages in `reply`. Data becomes one assistant message, in JSON."""
    items = list(reply) if _are_messages(reply) else [reply if _is_message(reply) else _as_text(reply)]
    # A graph returns its whole state, which starts with the prompt that it was given.
    if len(items) > len(sent) and all(map(_same, items, sent)):
        items = items[len(sent) :]
    try:
        return to_messages([AIMessage(item) if isinstance(item, str) else item for item in items])
    except InvalidMessageError as error:
        warn(f"The chain's output is stored as JSON, because it is not valid as messages: {error}")
        return to_messages([AIMessage(_as_text(items))])


def has_reply(output: Any, key: str | None, echoed: Collection[str]) -> bool:
    """Whether the start of a stream has reached the reply. A chain's input and documents come before it."""
    if not isinstance(output, Mapping):
        return True
    if key:
        return key in output
    return any(name not in echoed and value and not _holds(value, Document) for name, value in output.items())


def cut_short(messages: Sequence[Message]) -> list[Message]:
    """Keep only the text of the last reply: providers refuse half a tool call, or unsigned reasoning."""
    if not messages or messages[-1].role != "assistant":
        return list(messages)
    *whole, last = messages
    return [*whole, Message("assistant", last.text, name=last.name)] if last.text.strip() else whole


def _has_raw(output: Mapping[str, Any]) -> bool:
    return output.keys() >= WITH_RAW and isinstance(output["raw"], AIMessage)


def _structured(output: Mapping[str, Any], key: str | None) -> Any:
    """A tool call that only carries the answer gets no result, so it is stored as text."""
    raw, value = output["raw"], output["parsed"]
    message = to_message(raw, to_store=False)
    if value is not None:
        return _as_text(value) if message.tool_calls or key == "parsed" else raw
    if message.tool_calls and (output["parsing_error"] or raw.invalid_tool_calls):
        return "\n".join(filter(None, [message.text, *(call.arguments for call in message.tool_calls)]))
    return raw


def _likeliest(made: Mapping[str, Any], *, quietly: bool) -> Any:
    spoken = [name for name, value in made.items() if _holds(value, BaseMessage)]
    key = next((name for name in (*_USUAL_KEYS, *reversed(spoken)) if name in made), None)
    if not quietly:
        stored = f"{key!r} was" if key else "all but documents were"
        warn(
            f"The chain's output has the keys {list(made)!r:.200}, and {stored} stored as the reply. "
            "Set output_messages_key to the one that holds it."
        )
    if key is None:
        return {name: value for name, value in made.items() if not _holds(value, Document)} or made
    return reply_in(made[key], None, (), parsed=False)


def _holds(value: Any, kind: Any) -> bool:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(_holds(item, kind) for item in value)
    return isinstance(value, kind)


def _is_message(value: Any) -> bool:
    if isinstance(value, Mapping):
        said = "content" in value or "tool_calls" in value or "data" in value
        return said and value.get("role", value.get("type")) in _SPEAKERS
    if isinstance(value, tuple):
        return len(value) == 2 and value[0] in _SPEAKERS
    from_an_sdk = getattr(value, "role", None) in ROLES and hasattr(value, "content")
    return from_an_sdk or isinstance(value, BaseMessage | Message)


def _are_messages(value: Any) -> bool:
    if not isinstance(value, list | tuple) or _is_message(value):
        return False
    others = [item for item in value if not isinstance(item, str)]
    return not value or (bool(others) and all(map(_is_message, others)))


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    try:
        return to_json(value, by_alias=False, fallback=_plain).decode()
    except ValueError:  # It holds itself, or bytes that are no text.
        return repr(value)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return value.dict() if hasattr(value, "__fields__") else str(value)  # A model of pydantic 1.


def _same(item: object, sent: BaseMessage) -> bool:
    return isinstance(item, BaseMessage) and (item.type, item.content) == (sent.type, sent.content)

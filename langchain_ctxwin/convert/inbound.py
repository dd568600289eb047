"""Converts anything that LangChain accepts as a message to the core's `Message`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import BaseMessage, ChatMessage, convert_to_messages, messages_from_dict
from langchain_core.prompt_values import PromptValue

from langchain_ctxwin.convert.calls import INVALID, pack_calls, pack_raw, parse, spell
from langchain_ctxwin.convert.content import pack_content
from langchain_ctxwin.convert.kinds import BLANKS, CLASSES, NATIVE, OPENAI_ROLE, chat_role
from shared_core.errors import InvalidMessageError, warn
from shared_core.frozen import EMPTY, FrozenDict, freeze
from shared_core.messages import ORIGIN, REASONING_FIELDS, ROLES, Message, as_message, evolve, plain

_SETTINGS = ("pinned", "created_at", "metadata")
_SENT_KWARGS = (*REASONING_FIELDS, "function_call", "refusal")
_LANGCHAIN_KEYS = ("type", "additional_kwargs", "response_metadata", "artifact", "status", ORIGIN)
_PLAIN_ROLES: dict[type, str] = {CLASSES[role]: role for role in ("user", "assistant")}
_NO_TEXT = {"content": "", "id": None}
_FAILED = freeze({NATIVE: {"fields": {"status": "error"}}}, "native")
_MADE_UP_LENGTH = len("lc_") + 36
_RUN_IDS = ("lc_run-", "run-")
_CONVERTED = frozenset(
    {"content", "additional_kwargs", "type", "name", "id", "role", "tool_call_id"}
    | {"tool_calls", "invalid_tool_calls", "tool_call_chunks", "chunk_position"}
)


def to_messages(values: Iterable[Any] | PromptValue, *, to_store: bool = True) -> list[Message]:
    """Each of `values` as a Message. An error names the position of the bad one."""
    messages = []
    for position, value in enumerate(as_list(values)):
        try:
            messages.append(to_message(value, to_store=to_store))
        except InvalidMessageError as error:
            raise InvalidMessageError(f"messages[{position}]: {error}") from None
    return messages


def as_list(values: Any) -> list[Any]:
    """The messages in a list, a prompt value or any other iterable, unconverted."""
    if type(values) is list:
        return values
    if isinstance(values, PromptValue):
        return values.to_messages()
    if isinstance(values, str | bytes | Mapping | BaseMessage) or not isinstance(values, Iterable):
        raise InvalidMessageError(f"messages must be a list of messages, not {type(values).__name__}.")
    return list(values)


def to_message(value: Any, *, to_store: bool = True) -> Message:
    """Convert `value` to a Message. With `to_store=False`, `native` shares data with `value`, uncopied."""
    if (role := _PLAIN_ROLES.get(type(value))) and _is_plain(value):
        return plain(role, value.content)
    if not isinstance(value, BaseMessage):
        if isinstance(value, Message):
            return value
        if _is_openai(value):
            return _respelled(as_message(value))
        value = _coerced(value)
    message, notes = _split(value)
    if not notes:
        return message
    if to_store:
        notes = {key: freeze(note, key, _described) for key, note in notes.items()}
    return evolve(message, native=FrozenDict({NATIVE: FrozenDict(notes)}))


def without_notes(message: Message) -> Message:
    """`message` without LangChain's data in `native`, except the error status of a tool result."""
    if NATIVE not in message.native:
        return message
    failed = message.native[NATIVE].get("fields", EMPTY).get("status") == "error"
    return evolve(message, native=_FAILED if failed else EMPTY)


def _is_plain(given: BaseMessage) -> bool:
    """Whether it is text and nothing else, as most messages are."""
    fields = given.__dict__  # Reading a pydantic model's attributes is slow.
    return (
        type(fields.get("content")) is str
        and (fields.get("id") is None or _is_made_up(fields["id"]))
        and fields | _NO_TEXT == BLANKS[type(given)]
        and not given.model_extra
    )


def _is_made_up(message_id: object) -> bool:
    return type(message_id) is str and len(message_id) == _MADE_UP_LENGTH and message_id.startswith("lc_")


def _split(given: BaseMessage) -> tuple[Message, dict[str, Any]]:
    """The neutral message, and the notes that make it `given` again."""
    kind, role = _kind(given)
    notes = _other_fields(given, kind)
    options: dict[str, Any] = {}
    if kind is ChatMessage:
        notes["role"] = vars(given)["role"]
    if role == "tool":
        options["tool_call_id"] = getattr(given, "tool_call_id", None)
    if given.name is not None:
        options["name"] = given.name
    # The core stores a repeated id once. That must not befall the ids that LangChain makes up: a caller
    # may send one "go on" object many times, and a cache replays a reply under its first run's id.
    if given.id is not None:
        if str(given.id).startswith(_RUN_IDS):
            notes["id"] = given.id
        elif not _is_made_up(given.id):
            options["id"] = given.id
    if role == "assistant" and (calls := _given_calls(given)):
        options["tool_calls"], call_notes = pack_calls(calls)
        if any(call_notes):
            notes["calls"] = call_notes
    if role == "assistant" and (usage := getattr(given, "usage_metadata", None)):
        options["reasoning_tokens"] = _reasoning_tokens(usage)
    if given.additional_kwargs:
        role = _split_kwargs(dict(given.additional_kwargs), role, options, notes)
    content: Any = given.content
    if isinstance(content, list):
        content, block_notes = pack_content(content, options.get("tool_calls", ()))
        if block_notes:
            notes["blocks"] = block_notes
    return Message(role, content, **options), notes


def _reasoning_tokens(usage: Mapping[str, Any]) -> int | None:
    # OpenAI's client puts the service tier in the key, as in "priority_reasoning".
    details = usage.get("output_token_details") or {}
    sizes = [size for key, size in details.items() if key.endswith("reasoning") and type(size) is int]
    return max([0, *sizes]) or None


def _split_kwargs(kwargs: dict[str, Any], role: str, options: dict[str, Any], notes: dict[str, Any]) -> str:
    """Share `additional_kwargs` out between `options` and `notes`, and return the role that it implies."""
    settings = kwargs.pop(ORIGIN, {})
    if not isinstance(settings, Mapping) or any(key not in _SETTINGS for key in settings):
        raise InvalidMessageError(
            f'additional_kwargs["{ORIGIN}"] must be a dict of {", ".join(_SETTINGS)}, not {settings!r:.80}.'
        )
    options.update({key: value for key, value in settings.items() if value is not None})
    if kept := {key: value for key, value in settings.items() if key == "created_at" or not value}:
        notes["settings"] = kept
    if role == "system" and kwargs.get(OPENAI_ROLE) == "developer":
        role = kwargs.pop(OPENAI_ROLE)
    if role == "assistant":
        options["extra"] = {key: kwargs.pop(key) for key in _SENT_KWARGS if kwargs.get(key)}
    if raw := pack_raw(kwargs.get("tool_calls"), options.get("tool_calls", ())):
        notes["raw_calls"] = raw
        del kwargs["tool_calls"]
    if kwargs:
        notes["additional_kwargs"] = kwargs
    return role


def _kind(given: BaseMessage) -> tuple[type[BaseMessage], str]:
    for role, kind in CLASSES.items():
        if kind in type(given).__mro__:
            return kind, role
    if isinstance(given, ChatMessage):
        return ChatMessage, chat_role(given.role)
    raise InvalidMessageError(f"a {type(given).__name__} has no role, so it is no part of a conversation.")


def _given_calls(given: BaseMessage) -> list[Mapping[str, Any]]:
    # Invalid calls are sent like the others, so they need results too.
    invalid = [{**call, "type": INVALID} for call in getattr(given, "invalid_tool_calls", ())]
    return [*getattr(given, "tool_calls", ()), *invalid]


def _other_fields(given: BaseMessage, kind: type[BaseMessage]) -> dict[str, Any]:
    blank = BLANKS[kind]
    fields = {
        name: value
        for name, value in vars(given).items()
        # The types are compared first because an artifact may be an array, whose == gives no bool.
        if name not in _CONVERTED and not (type(value) is type(blank.get(name)) and value == blank.get(name))
    }
    if given.model_extra:
        fields.update(given.model_extra)
    if not fields:
        return {}
    artifact = fields.get("artifact")
    if isinstance(artifact, list) and artifact and all(type(item) is Document for item in artifact):
        return {"fields": {**fields, "artifact": [item.model_dump() for item in artifact]}, "documents": True}
    return {"fields": fields}


def _is_openai(value: Any) -> bool:
    if not isinstance(value, Mapping):
        return hasattr(value, "role") and hasattr(value, "model_dump")
    calls = value.get("tool_calls")
    if isinstance(calls, list) and any(isinstance(call, Mapping) and "args" in call for call in calls):
        return False
    return value.get("role") in ROLES and not any(key in value for key in _LANGCHAIN_KEYS)


def _respelled(message: Message) -> Message:
    calls = [
        call if (args := parse(call.arguments)) is None else replace(call, arguments=spell(args))
        for call in message.tool_calls
    ]
    return evolve(message, tool_calls=tuple(calls)) if calls else message


def _coerced(value: Any) -> BaseMessage:
    try:
        if isinstance(value, Mapping) and "type" in value:
            if "data" in value:
                return messages_from_dict([dict(value)])[0]
            if "additional_kwargs" in value and "response_metadata" in value:
                return messages_from_dict([{"type": value["type"], "data": value}])[0]
        return convert_to_messages([value])[0]
    except (ValueError, TypeError, KeyError, AttributeError, NotImplementedError) as error:
        reason = str(error).partition("\n")[0]
        raise InvalidMessageError(
            "a message must be a LangChain message, a string, a (role, content) pair or a dict with role "
            f"and content; this {type(value).__name__} is not ({reason:.160})."
        ) from None


def _described(value: object) -> str:
    # Refusing would lose a whole turn, already paid for, over a field that no model reads.
    warn(f"A {type(value).__name__} in a message's unsent fields cannot be stored, so its repr is kept.")
    return repr(value)

"""Repairs messages that some provider refuses: blank text, empty replies, and reasoning with no answer."""

from collections.abc import Mapping, Sequence
from typing import Any

from shared_core.messages import ORIGIN, REASONING_FIELDS, REASONING_PARTS, TEXT_PARTS, Message, Part, marked

BLANK = "(empty)"
_ANSWER_FIELDS = ("function_call", "refusal", "audio")


def is_sound(message: Message) -> bool:
    """Whether `message` needs no repair, whatever follows it."""
    content = message.content
    if type(content) is str and content and not content.isspace():
        return True
    return mended(message, followed=False) is message


def mended(message: Message, *, followed: bool, strict: bool = False) -> Message | None:
    """`message` in a form that every provider accepts, or None if nothing of it can be sent.

    `followed` says that the same reply goes on in the next message. With `strict`, an empty tool result gets
    placeholder text too.
    """
    given = parts_of(message)
    parts = [part for part in given if not is_blank(part) or signature_of(part)]
    if message.role != "assistant":
        if not parts and (strict or message.role == "user"):
            return reshaped(message, content=BLANK)
    elif not message.tool_calls and not any(map(message.extra.get, _ANSWER_FIELDS)):
        if all(is_blank(part) or part["type"] in REASONING_PARTS for part in parts):
            parts = [part for part in parts if not is_blank(part)]
        while parts and not followed and parts[-1]["type"] in REASONING_PARTS:
            parts.pop()
        if not parts and not (followed and message.reasoning):
            return None
    if len(parts) == len(given):
        return message
    return reshaped(message, content=parts or (None if message.role == "assistant" else ""))


def without_reasoning(message: Message) -> Message | None:
    """`message` with no reasoning, or None if it holds nothing else."""
    parts = [part for part in parts_of(message) if part["type"] not in REASONING_PARTS]
    bare = reshaped(
        message,
        content=message.content if isinstance(message.content, str) else parts or None,
        extra={key: value for key, value in message.extra.items() if key not in REASONING_FIELDS},
        reasoning_tokens=None,
    )
    return mended(bare, followed=False)


def is_blank(part: Part) -> bool:
    """Whether `part` is text that is empty or only white space."""
    return part["type"] in TEXT_PARTS and not part["text"].strip()


def signature_of(part: Part) -> dict[str, Any]:
    """The fields of a text part that hold Gemini's thought signature. It may come on empty text."""
    extras = part.get("extras")
    if isinstance(extras, Mapping) and extras.get("signature"):
        return {"extras": {"signature": extras["signature"]}}
    return {key: part[key] for key in ("thought_signature", "thoughtSignature") if part.get(key)}


def parts_of(message: Message) -> Sequence[Part]:
    """The content of `message` as a list of parts, even if it is a plain string."""
    content = message.content or ()
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def reshaped(message: Message, **changes: Any) -> Message:
    """A copy of `message` with `changes`. Its origin is marked `reshaped`, unless it has one already."""
    return marked(message, message.metadata.get(ORIGIN, "reshaped"), **changes)

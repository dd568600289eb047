"""Strict alternation: user and assistant take turns, and only the assistant follows a tool."""

from collections.abc import Sequence
from typing import Any

from shared_core.messages import ORIGIN, Message, evolve
from shared_core.providers.repairs import parts_of, reshaped

BRIDGE = Message("assistant", "(noted)", metadata={ORIGIN: "placeholder"})
HOSTED = "hosted"
"""The origin of a pending message that the framework sends itself, so nothing can be merged into it."""
MERGED = "ctxwin_merged"
"""The metadata key that lists the origins of a merged message's members."""
JOINT = "\n\n"


def turns_of(messages: Sequence[Message]) -> list[list[Message]]:
    """Group `messages` so that roles alternate when each group is sent as one message.

    `BRIDGE`, a placeholder reply, is put in wherever an assistant's turn is missing and merging cannot help.
    """
    groups: list[list[Message]] = []
    before = None
    for message in messages:
        role = message.role
        after_user = role == before == "user" and _stands_apart(message, groups[-1])
        if after_user or (role == "user" and before in ("tool", "function")):
            groups += [[BRIDGE], [message]]
        elif role == before and role in ("user", "assistant"):
            groups[-1].append(message)
        else:
            groups.append([message])
        before = role
    return groups


def _stands_apart(question: Message, earlier: Sequence[Message]) -> bool:
    if question.metadata.get(ORIGIN) == HOSTED:
        return True
    # Text has to stay text: a host may put it into a template, which would print an image's data.
    return isinstance(question.content, str) and not all(isinstance(m.content, str) for m in earlier)


def merged(group: Sequence[Message]) -> Message:
    """Merge `group` into one message, which has the `seq` and the tool calls of the last."""
    content: Any
    if all(isinstance(message.content, str | None) for message in group):
        content = JOINT.join(message.text for message in group if message.content)
    else:
        content = [part for message in group for part in parts_of(message)]
    last = group[-1]
    origins = [message.metadata.get(ORIGIN) for message in group]
    return reshaped(
        evolve(last, metadata={**last.metadata, MERGED: tuple(origins)}),
        content=content,
        name=last.name if all(message.name == last.name for message in group) else None,
        extra={key: value for message in group for key, value in message.extra.items()},
        reasoning_tokens=sum(message.reasoning_tokens or 0 for message in group) or None,
    )

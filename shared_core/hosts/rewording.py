"""Remove recalled text from the history for a host's step that rewords the question. It would mislead."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from shared_core.providers.alternation import BRIDGE, JOINT
from shared_core.recall.block import NOTE, TAG

M = TypeVar("M")

# Hosts copy messages and print them into templates, so only its text shows where the block is.
_OPENING = f"<{TAG}>\n{NOTE}\n"
_BLOCK = re.compile(rf"(?:{JOINT})?{re.escape(_OPENING)}.*?\n</{TAG}>", re.DOTALL)


def has_recalled(text: str) -> bool:
    return _OPENING in text


def text_without_recalled(text: str) -> str:
    return _BLOCK.sub("", text).removeprefix(JOINT) if has_recalled(text) else text


def without_recalled(
    messages: Iterable[M], text_of: Callable[[M], str], edited: Callable[[M], M | None]
) -> list[M]:
    """A host's `messages` without the recalled block. `edited` strips it from one, or returns None."""
    kept: list[M] = []
    dropped = False
    for message in messages:
        text = text_of(message)
        if dropped and text == BRIDGE.text:
            continue
        rest = edited(message) if has_recalled(text) else message
        dropped = rest is None
        if rest is not None:
            kept.append(rest)
    return kept

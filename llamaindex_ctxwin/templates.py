"""Keeps the context engines from reading a user's words as template variables."""

import re
from typing import Any

from llama_index.core.base.llms.types import ChatMessage, TextBlock

_INSIDE_VARIABLE = re.compile(r"(?<=\{)(?=(?:context_str|context_msg|query_str|existing_answer)\})")


def shield(chats: list[ChatMessage]) -> None:
    """Split each text block of `chats` inside every variable that those engines would fill in.

    They format the history as part of their template, a block at a time and with no escape syntax.
    A split changes no character.
    """
    for chat in chats:
        for block in chat.blocks:
            if type(block) is TextBlock and "{" in block.text and _INSIDE_VARIABLE.search(block.text):
                chat.blocks = [piece for whole in chat.blocks for piece in _pieces(whole)]
                break


def _pieces(block: Any) -> list[Any]:
    if type(block) is not TextBlock:
        return [block]
    return [TextBlock(text=text) for text in _INSIDE_VARIABLE.split(block.text)]

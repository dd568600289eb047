"""Text to the words that are worth matching."""

import re

from shared_core.messages import Message


def searchable_text(message: Message) -> str:
    """A message's text, with its tool calls."""
    if not message.tool_calls:
        return message.text
    calls = (f"{call.name}({call.arguments})" for call in message.tool_calls)
    return "\n".join(filter(None, (message.text, *calls)))


def index_words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())

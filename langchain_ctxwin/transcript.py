"""Messages as the text that a classic chain puts in its prompt."""

import re
from collections.abc import Sequence

from langchain_core.messages import BaseMessage, get_buffer_string

from shared_core.messages import ORIGIN


def transcript(messages: Sequence[BaseMessage], human_prefix: str, ai_prefix: str) -> str:
    """Format `messages` as LangChain does, but quote any line of text that looks like a speaker's label."""
    speakers = "|".join(map(re.escape, (human_prefix, ai_prefix, "System", "Tool", "Function")))
    spoken = re.compile(rf"\s*(?:{speakers})\s*:", re.IGNORECASE)
    turns = []
    for message in messages:
        if message.type != "tool" and message.response_metadata.get(ORIGIN) == "placeholder":
            continue  # It only makes the roles take turns, which text does not need.
        first, *rest = get_buffer_string([message], human_prefix, ai_prefix).splitlines(keepends=True)
        turns.append(first + "".join(f"> {line}" if spoken.match(line) else line for line in rest))
    return "\n".join(turns)

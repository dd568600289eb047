"""Messages as a terminal shows them."""

import re
from shutil import get_terminal_size

from shared_core.cli.terminal import printable
from shared_core.messages import TEXT_PARTS, Message

# Control characters other than tab and newline, direction overrides, and lone surrogates.
_OBEYED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LEAD = 20


def harmless(text: str) -> str:
    """`text` with its terminal control characters escaped. Line breaks and tabs are kept."""
    return _OBEYED.sub(lambda found: printable(found[0]), text.replace("\r", ""))


def body(message: Message) -> str:
    """The text of `message`, with a line for each tool call and each part that is not text."""
    parts = () if isinstance(message.content, str) else message.content or ()
    others = [f"({part.get('type')})" for part in parts if part.get("type") not in TEXT_PARTS]
    calls = [f"{call.name}({call.arguments})" for call in message.tool_calls]
    return "\n".join(filter(None, [message.text, *others, *calls]))


def gist(message: Message, width: int, query: str = "") -> str:
    """One line of at most `width` cells, from near the longest word of `query` that it holds."""
    from rich.cells import cell_len, set_cell_size

    text, width = " ".join(body(message).split()), max(width, 2 * _LEAD)
    words = sorted(re.findall(r"\w+", query), key=len, reverse=True)
    found = next(filter(None, (re.search(re.escape(word), text, re.IGNORECASE) for word in words)), None)
    if found and cell_len(text[: found.end()]) > width - _LEAD // 2 and found.start() > _LEAD:
        text = "..." + text[found.start() - _LEAD :]
    text = printable(text[: 2 * width])
    return text if cell_len(text) <= width else set_cell_size(text, width - 3).rstrip() + "..."


def print_hit(message: Message, query: str, session_id: str | None = None) -> None:
    """Print one search result on one line, showing the part that matches `query`."""
    label = f"{message.seq:>5}  {message.role:<9}  " + (f"({printable(session_id)}) " if session_id else "")
    print(label + gist(message, get_terminal_size().columns - len(label), query))

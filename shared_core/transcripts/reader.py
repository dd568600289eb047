"""From a file's bytes to its conversations, in whichever format."""

from dataclasses import replace

from shared_core.errors import InvalidOptionError, warn
from shared_core.transcripts import exports, search, text
from shared_core.transcripts.archives import unpack
from shared_core.transcripts.conversation import Conversation, TranscriptError
from shared_core.transcripts.dates import ORDERS
from shared_core.transcripts.documents import documents
from shared_core.transcripts.encodings import decode
from shared_core.transcripts.file_state import Reading
from shared_core.transcripts.wrappers import unwrap

FORMATS = {
    "openai": "OpenAI messages",
    "responses": "OpenAI Responses items",
    "anthropic": "Anthropic messages",
    "langchain": "LangChain history",
    "llamaindex": "LlamaIndex history",
    "sharegpt": "ShareGPT",
    "chatgpt": "ChatGPT export",
    "claude": "Claude.ai export",
    "claude-code": "Claude Code session",
    "codex": "Codex session",
    "gemini-cli": "Gemini CLI session",
    "pi": "pi session",
    "swe-agent": "SWE-agent trajectory",
    "tau2": "tau2 simulations",
    "langsmith": "LangSmith runs",
    "text": "labelled text",
    "ctxwin": "ctxwin export",
}
"""Each format's name, and what to call it in a report."""


def read_conversations(
    data: bytes, format: str | None = None, dates: str | None = None
) -> list[Conversation]:
    """Read every conversation in a file's bytes. Warns of what it skips, and raises if there is none.

    `format` is one of `FORMATS`, and `dates` is `dmy`, `mdy` or `ymd`. Both are detected unless given.
    """
    for name, value, choices in (("format", format, FORMATS), ("dates", dates, ORDERS)):
        if value is not None and value not in choices:
            raise InvalidOptionError(f"{name} must be one of {', '.join(choices)}, not {value!r:.40}.")
    found = _read(data, reading := Reading(format, dates))
    if order := reading.dates.settled():
        found = _read(data, reading := Reading(format, order))
    for empty in (one for one in found if not one.messages):
        reading.note("Skipped a conversation with no messages", empty.place)
    if not (found := [one for one in found if one.messages]):
        raise TranscriptError("the file holds no messages.")
    for note in reading.notes():
        warn(note)
    return [replace(one, number=number) for number, one in enumerate(found, 1)]


def _read(data: bytes, reading: Reading) -> list[Conversation]:
    content, is_json = unwrap("\n".join(map(decode, unpack(data, reading))), reading)
    if not is_json:
        return [text.conversation(content, reading)]
    nodes = documents(content, reading)
    if len(nodes) == 1 and isinstance(nodes[0].value, str):
        nodes = documents(nodes[0].value, reading)  # Some releases of LlamaIndex encode a store twice.
    if reading.format == "ctxwin" or (nodes and exports.claims(nodes[0].value)):
        if reading.format not in (None, "ctxwin"):
            raise TranscriptError(f"the file is in the format ctxwin, not {reading.format}.")
        return exports.conversations(content)
    return search.in_list(nodes, "", reading)

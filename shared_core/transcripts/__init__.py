"""Reads saved transcripts, in many formats, into `Conversation`s.

`reader` is the entry point. It unpacks and decodes a file, then passes labelled text to `text` and JSON to
`search`. That finds plain lists of messages (`lists`, with `dialects/`) and programs' logs (`logs/`). A
"place" is a position in the file, such as `line 3`, for errors and warnings.
"""

from shared_core.transcripts.conversation import Conversation, TranscriptError
from shared_core.transcripts.reader import FORMATS, read_conversations

__all__ = ["FORMATS", "Conversation", "TranscriptError", "read_conversations"]

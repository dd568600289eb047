"""Reads saved transcripts."""

from shared_core.formats.conversation import Conversation, TranscriptError
from shared_core.formats.reader import FORMATS, read_conversations

__all__ = ["FORMATS", "Conversation", "TranscriptError", "read_conversations"]

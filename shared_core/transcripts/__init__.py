"""Reads saved transcripts."""

from shared_core.transcripts.conversation import Conversation, TranscriptError
from shared_core.transcripts.reader import FORMATS, read_conversations

__all__ = ["FORMATS", "Conversation", "TranscriptError", "read_conversations"]

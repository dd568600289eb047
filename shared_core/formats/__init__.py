"""Reads saved transcripts."""

from shared_core.formats.conversation import Conversation, TranscriptError
from shared_core.formats.reader import read_conversations

__all__ = ["Conversation", "TranscriptError", "read_conversations"]

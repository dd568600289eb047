"""Converts LangChain's messages to the core's, and back.

A converted message stands on its own, in OpenAI's shape. `native["langchain"]` holds only the notes that
are needed to give the original back, so a plain message has none and no text is stored twice.
"""

from langchain_ctxwin.convert.copies import Copies
from langchain_ctxwin.convert.inbound import as_list, to_message, to_messages, without_notes
from langchain_ctxwin.convert.outbound import as_given, to_send

__all__ = ["Copies", "as_given", "as_list", "to_message", "to_messages", "to_send", "without_notes"]

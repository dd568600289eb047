"""Turns the messages that leave a prompt into a summary: a list of `SummaryItem`s, printed as one message.

- `base` has the protocol, and `choice` resolves the `summarizer=` option.
- `extractive` needs no model. It quotes sentences (`statements/`) and keeps a ledger, a record of an agent's
  requests and tool calls (`ledger/`).
- `llm` has a model write prose notes. `instructions`, `briefing` and `transcript` make its request, and
  `beside_notes` picks the extracted items that are kept with the notes.
- `ranks` scores the items, `selection` and `packer` choose those that fit, and `layout` prints them.
"""

from shared_core.summarizers.base import Summarizer, SummaryError, SummaryRequest
from shared_core.summarizers.choice import summarizer_for
from shared_core.summarizers.extractive import ExtractiveSummarizer
from shared_core.summarizers.llm import LLMSummarizer

__all__ = [
    "ExtractiveSummarizer",
    "LLMSummarizer",
    "Summarizer",
    "SummaryError",
    "SummaryRequest",
    "summarizer_for",
]

"""Summarizers, and the rendering of what they return."""

from shared_core.summarizers.base import Summarizer, SummaryError, SummaryRequest
from shared_core.summarizers.choice import summarizer_for
from shared_core.summarizers.extractive import ExtractiveSummarizer
from shared_core.summarizers.layout import render
from shared_core.summarizers.llm import LLMSummarizer
from shared_core.summarizers.selection import within

__all__ = [
    "ExtractiveSummarizer",
    "LLMSummarizer",
    "Summarizer",
    "SummaryError",
    "SummaryRequest",
    "render",
    "summarizer_for",
    "within",
]

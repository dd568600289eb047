"""Turns the `summarizer=` option into a `Summarizer`."""

from shared_core.errors import InvalidOptionError
from shared_core.summarizers.base import Summarizer
from shared_core.summarizers.extractive import ExtractiveSummarizer
from shared_core.summarizers.llm import LLMSummarizer

_BUILT_IN = ExtractiveSummarizer()


def summarizer_for(option: object) -> Summarizer:
    """The built-in summarizer for None, an `LLMSummarizer` for a function, or the summarizer given."""
    if option is None:
        return _BUILT_IN
    if isinstance(option, type):
        raise InvalidOptionError(f"summarizer must be an instance: write {option.__name__}(...).")
    if isinstance(option, Summarizer):
        return option
    if callable(option):
        return LLMSummarizer(option)
    raise InvalidOptionError(
        "summarizer must be None, a function from text to text, or an object with summarize(request), "
        f"not {type(option).__name__}."
    )

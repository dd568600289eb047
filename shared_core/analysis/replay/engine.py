"""Builds the prompt before each of a conversation's replies."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from shared_core.analysis.replay.meter import Meter
from shared_core.analysis.replay.reach import reach
from shared_core.analysis.replay.runs import Run
from shared_core.counters.base import TokenCounter
from shared_core.messages import Message
from shared_core.prompt import Prompt
from shared_core.transcripts import Conversation, TranscriptError
from shared_core.window import ContextWindow

KEEP_ALL = "keep-all"
"""The baseline: the whole history in every prompt, whatever the budget."""
POLICIES = ("buffer", "summary", "hybrid")


def call_positions(messages: Sequence[Message]) -> list[int]:
    """Where the model is called: before each reply to a user, and at the end if a reply is due."""
    first = next((n for n, message in enumerate(messages) if message.role == "user"), None)
    if first is None:
        return []
    positions = [n for n in range(first, len(messages)) if messages[n].role == "assistant"]
    if messages[-1].role in ("user", "tool", "function") or not positions:
        positions.append(len(messages))
    return positions


def replay(
    conversation: Conversation,
    policy: str,
    *,
    max_tokens: int,
    counter: TokenCounter,
    on_call: Callable[[], object] = lambda: None,
    on_prompt: Callable[[Prompt], object] = lambda _: None,
) -> Run:
    """Build the prompt that `policy` would send before each recorded reply. No model is called.

    `on_prompt` gets each prompt that a window builds; keep-all has no window.
    """
    messages = conversation.messages
    spans = list(pairwise([0, *call_positions(messages)]))
    if not spans:
        raise TranscriptError("there is no user message, so no prompt to build.")
    meter = Meter(counter, conversation.tools)
    if policy == KEEP_ALL:
        for start, end in spans:
            meter.extend(end, messages[start:end])
            on_call()
        return Run(policy, max_tokens, tuple(meter.calls), "whole")
    stored: list[Message] = []
    with ContextWindow(max_tokens=max_tokens, policy=policy, counter=counter) as window:
        for start, end in spans:
            stored += window.add_many(messages[start:end])
            prompt = window.build(tools=conversation.tools)
            meter.record(end, prompt.messages, prompt.compacted)
            on_prompt(prompt)
            on_call()
    first = next(message for message in stored if message.role == "user")
    return Run(policy, max_tokens, tuple(meter.calls), reach(first, meter.prompt))

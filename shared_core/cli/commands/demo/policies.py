"""The options with which the demo runs each policy, and how it counts their prompts."""

from collections.abc import Sequence
from typing import Any

from shared_core.analysis.replay import KEEP_ALL
from shared_core.counters.choice import count_tokens
from shared_core.messages import Message

MODEL = "gpt-4o"
_AMPLE = 100_000
"""A budget that no sample reaches, which makes a buffer keep all of it."""


def options_for(policy: str, max_tokens: int) -> dict[str, Any]:
    if policy == KEEP_ALL:
        policy, max_tokens = "buffer", _AMPLE
    return {"policy": policy, "max_tokens": max_tokens, "model": MODEL}


def prompt_sizes(prompts: Sequence[Sequence[Message]]) -> list[int]:
    return [count_tokens(prompt, MODEL) for prompt in prompts]

"""ShareGPT's turns: `from` and `value`."""

import json
from collections.abc import Mapping
from typing import Any

from shared_core.errors import InvalidMessageError
from shared_core.transcripts.dialects import openai
from shared_core.transcripts.dialects.drafts import Draft, as_text
from shared_core.transcripts.roles import role_of


def claims(data: Mapping[str, Any]) -> bool:
    """Whether `data` is a ShareGPT turn."""
    return "from" in data and "value" in data and "role" not in data


def add(data: dict[str, Any], draft: Draft) -> None:
    """Add a ShareGPT turn to `draft`: a message, tool calls or their results."""
    if not claims(data):
        raise InvalidMessageError("a ShareGPT turn needs from and value.")
    speaker, value = data.pop("from"), data.pop("value")
    if str(speaker).strip().lower() in ("function_call", "tool_call"):
        calls, time = _decoded(value), draft.take_time(data)
        for call in calls if isinstance(calls, list) and calls else [calls]:
            draft.add_call(draft.call(call), created_at=time)
    elif role_of(speaker) in ("tool", "function"):
        # Parallel calls share one observation, which lists their results.
        results, time = _decoded(value), draft.take_time(data)
        shared = isinstance(results, list) and len(results) == len(draft.open_calls) > 1
        for result in results if shared else [value]:
            draft.add_result(as_text(result), created_at=time)
    else:
        openai.add({**data, "role": speaker, "content": value}, draft)


def _decoded(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value

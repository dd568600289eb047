"""Validates the `tool_results` option, which says how each tool's results are shortened."""

from collections.abc import Mapping
from typing import Literal

from shared_core.errors import InvalidOptionError
from shared_core.text.tool_names import READ, SEARCH

Treatment = int | Literal["exempt", "clear"]
"""A cap in tokens; `exempt` to never shorten; or `clear` to leave only a marker at the next compaction."""

ANY_TOOL = "*"
_LEAST_CAP = 16


def checked_treatments(option: object) -> Mapping[str, Treatment]:
    if option is None:
        return {}
    if not isinstance(option, Mapping):
        raise InvalidOptionError(f"tool_results must be a dict by tool name, not {type(option).__name__}.")
    for name, treatment in option.items():
        is_cap = type(treatment) is int and treatment >= _LEAST_CAP
        if not isinstance(name, str) or not (is_cap or treatment in ("exempt", "clear")):
            raise InvalidOptionError(
                f'tool_results[{name!r}] must be "exempt", "clear" or a cap of at least {_LEAST_CAP} tokens, '
                f"not {treatment!r:.60}."
            )
    # ctxwin's own tools size their answers themselves, so a cap for any tool passes them by.
    own = {SEARCH: "clear", READ: "clear"} if isinstance(option.get(ANY_TOOL), int) else {}
    return {**own, **option}

"""The `tool_effects` option and MCP annotations, which say whether a tool only reads or makes changes."""

from collections.abc import Mapping, Sequence
from typing import Literal

from shared_core.counters.base import Tool
from shared_core.errors import InvalidOptionError

Effect = Literal["read", "change"]


def checked_effects(option: object) -> Mapping[str, Effect]:
    if option is None:
        return {}
    if not isinstance(option, Mapping):
        raise InvalidOptionError(f"tool_effects must be a dict by tool name, not {type(option).__name__}.")
    for name, effect in option.items():
        if not isinstance(name, str):
            raise InvalidOptionError(f"The keys of tool_effects must be tools' names, not {name!r:.60}.")
        if effect not in ("read", "change"):
            raise InvalidOptionError(
                f'tool_effects[{name!r:.60}] must be "read" or "change", not {effect!r:.60}.'
            )
    return dict(option)


def annotated_effects(tools: Sequence[Tool]) -> dict[str, Effect]:
    """Each tool's effect, from the MCP hints in the `annotations` of its schema or of its `function`."""
    effects: dict[str, Effect] = {}
    for tool in tools:
        # A malformed schema is passed by: the counter refuses it, and says why.
        if not isinstance(tool, Mapping) or not isinstance(function := tool.get("function", tool), Mapping):
            continue
        name, hints = function.get("name"), tool.get("annotations") or function.get("annotations")
        if not isinstance(hints, Mapping) or not isinstance(name, str):
            continue
        if hints.get("readOnlyHint") is True:
            effects[name] = "read"
        elif hints.get("readOnlyHint") is False or hints.get("destructiveHint") is True:
            effects[name] = "change"
    return effects

"""Tools that a provider runs itself. What they fetch is billed as input, though no prompt held it."""

from collections.abc import Mapping

_BLOCKS = ("server_tool_use", "server_tool_call", "mcp_tool_use")
_RESPONSES_ITEMS = ("web_search_call", "file_search_call", "code_interpreter_call", "mcp_call")


def ran_server_tools(usage: object, content: object = None) -> bool:
    """Whether a reply's raw `usage` or its `content` shows that the provider ran a tool.

    Both are checked, since a stream may have only one of them.
    """
    counts = _fields(_fields(usage).get("server_tool_use"))
    blocks = content if isinstance(content, list | tuple) else ()
    return any(counts.values()) or any(_fields(b).get("type") in _BLOCKS + _RESPONSES_ITEMS for b in blocks)


def _fields(value: object) -> Mapping[str, object]:
    return value if isinstance(value, Mapping) else getattr(value, "__dict__", {})

"""`history_tools`: LlamaIndex tools with which the model searches and reads its own history."""

from typing import Any

from llama_index.core.tools import FunctionTool, ToolMetadata
from pydantic import Field, create_model

from llamaindex_ctxwin.memory import ContextWindowMemory
from shared_core import ContextWindow
from shared_core.errors import InvalidOptionError
from shared_core.hosts.history_tools import TOOLS, Archive, HistoryTool, WindowArchive
from shared_core.runtime.threads import off_loop

_TYPES = {"string": str, "integer": int}


def history_tools(source: ContextWindowMemory | ContextWindow) -> list[FunctionTool]:
    """The tools `search_history` and `read_message`, over the session and user of `source`."""
    window = source.window if isinstance(source, ContextWindowMemory) else source
    if not isinstance(window, ContextWindow):
        raise InvalidOptionError(
            f"source must be a ContextWindowMemory or a ContextWindow, not {type(source).__name__}."
        )
    return [_function_tool(tool, WindowArchive(window)) for tool in TOOLS]


def _function_tool(tool: HistoryTool, archive: Archive) -> FunctionTool:
    properties = tool.parameters["properties"]

    # LlamaIndex passes the argument of a one-argument tool by position.
    def run(*values: Any, **arguments: Any) -> str:
        return tool.run(archive, {**dict(zip(properties, values, strict=False)), **arguments})

    async def arun(*values: Any, **arguments: Any) -> str:
        return await off_loop(lambda: run(*values, **arguments))

    fields: dict[str, Any] = {
        name: (_TYPES[spec["type"]], Field(spec.get("default", ...), description=spec["description"]))
        for name, spec in properties.items()
    }
    metadata = ToolMetadata(tool.description, tool.name, create_model(tool.name, **fields))
    return FunctionTool(fn=run, async_fn=arun, metadata=metadata)

"""The history tools, over the state of the graph that calls them."""

from copy import deepcopy
from typing import Any

from langchain.tools import ToolRuntime
from langchain_core.tools import BaseTool, StructuredTool

from langchain_ctxwin.middleware.call import BOOKMARK
from langchain_ctxwin.middleware.shared import Shared
from shared_core.hosts.history_tools import TOOLS, HistoryTool, WindowArchive
from shared_core.runtime.threads import off_loop


def state_tools(shared: Shared) -> list[BaseTool]:
    return [_state_tool(tool, shared) for tool in TOOLS]


def _state_tool(tool: HistoryTool, shared: Shared) -> BaseTool:
    # The graph fills `runtime`, over any argument of that name from the model.
    def run(runtime: ToolRuntime[Any, Any], **arguments: Any) -> str:
        key, messages = shared.thread(runtime.state["messages"], runtime.context)
        window = shared.fitter(key).window(key, messages, runtime.state.get(BOOKMARK, ""))
        return tool.run(WindowArchive(window), arguments)

    async def arun(runtime: ToolRuntime[Any, Any], **arguments: Any) -> str:
        return await off_loop(lambda: run(runtime, **arguments))

    schema = deepcopy(tool.parameters)
    return StructuredTool(
        name=tool.name, description=tool.description, args_schema=schema, func=run, coroutine=arun
    )

"""`history_tools`: LangChain tools with which the model searches and reads its own history."""

from collections.abc import Callable
from copy import deepcopy
from typing import TYPE_CHECKING, Any, TypeAlias

from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool

from langchain_ctxwin.memory import MemoryRunnable
from shared_core import ContextWindow
from shared_core.errors import InvalidOptionError
from shared_core.hosts.history_tools import TOOLS, Archive, HistoryTool, WindowArchive
from shared_core.runtime.threads import off_loop

if TYPE_CHECKING:
    from langchain_ctxwin.history import ContextWindowHistory

Source: TypeAlias = "ContextWindow | ContextWindowHistory | MemoryRunnable"


def history_tools(source: "Source | Callable[[], Source]") -> list[BaseTool]:
    """The tools `search_history` and `read_message`, over the history of `source`.

    With the runnable from `with_memory`, the session and the user come from the config of each tool call.
    To bind the tools to a model before that runnable exists, give a function that returns it:

        tools = history_tools(lambda: chat)
        chat = with_memory(llm.bind_tools(tools))
    """
    if not callable(source) or isinstance(source, Runnable):  # LangChain 0.3 has callable models.
        _windows(source)

    def archive(config: RunnableConfig) -> Archive:
        return WindowArchive(_windows(source() if callable(source) else source)(config))

    return [as_langchain_tool(tool, archive) for tool in TOOLS]


def as_langchain_tool(tool: HistoryTool, archive: Callable[[RunnableConfig], Archive]) -> BaseTool:
    # LangChain fills `config` from the run, over any argument of that name from the model.
    def run(config: RunnableConfig, **arguments: Any) -> str:
        return tool.run(archive(config), arguments)

    async def arun(config: RunnableConfig, **arguments: Any) -> str:
        return await off_loop(lambda: run(config, **arguments))

    # A JSON schema, unlike a model class, lets bad arguments through to be answered with advice.
    schema = deepcopy(tool.parameters)
    return StructuredTool(
        name=tool.name, description=tool.description, args_schema=schema, func=run, coroutine=arun
    )


def _windows(source: object) -> Callable[[RunnableConfig], ContextWindow]:
    if isinstance(source, MemoryRunnable):
        return lambda config: source._sessions.get(config.get("configurable", {})).window
    # A history's `window` property would drop the view that it must hold still while a chain runs, and its
    # class cannot be imported from every langchain-core.
    window = getattr(source, "_window", source)
    if not isinstance(window, ContextWindow):
        raise InvalidOptionError(
            "source must be the runnable from with_memory, a ContextWindowHistory, a ContextWindow, "
            f"or a function that returns one, not {type(source).__name__}."
        )
    return lambda _: window

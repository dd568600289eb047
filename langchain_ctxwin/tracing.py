"""Shows each fitted request to LangChain's callbacks, as a child run named `ctxwin`."""

from functools import partial

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import (
    get_async_callback_manager_for_config,
    get_callback_manager_for_config,
)

from langchain_ctxwin._compat import is_graph_stream, running_config
from shared_core.prompt import Prompt
from shared_core.prompt.description import described
from shared_core.runtime.replay import once
from shared_core.runtime.threads import call, in_async_call

RUN = "ctxwin"


def trace(prompt: Prompt, config: RunnableConfig | None = None) -> bool:
    """Report `prompt` under the run of `config`, or the current run. Returns whether a handler listens."""
    config = config or running_config()
    callbacks = config.get("callbacks") if config else None
    handlers = callbacks.handlers if isinstance(callbacks, BaseCallbackManager) else callbacks or ()
    if not (config and any(map(_listens, handlers))):
        return False
    # An async handler's clients live on its caller's loop.
    once(RUN, partial(call, _areport if in_async_call() else _report, prompt, config))
    return True


def _listens(handler: BaseCallbackHandler) -> bool:
    hooks = (getattr(getattr(handler, name), "__func__", None) for name in ("on_chain_start", "on_chain_end"))
    # A handler that only counts or prints tokens inherits hooks that do nothing.
    own = any(getattr(hook, "__module__", None) != BaseCallbackHandler.__module__ for hook in hooks)
    return own and not handler.ignore_chain and not is_graph_stream(handler)


def _report(prompt: Prompt, config: RunnableConfig) -> None:
    outputs = described(prompt)
    get_callback_manager_for_config(config).on_chain_start(None, {}, name=RUN).on_chain_end(outputs)


async def _areport(prompt: Prompt, config: RunnableConfig) -> None:
    outputs = described(prompt)
    run = await get_async_callback_manager_for_config(config).on_chain_start(None, {}, name=RUN)
    await run.on_chain_end(outputs)

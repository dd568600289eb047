"""A callback handler that sees what one run of a chain did."""

from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage
from langchain_core.outputs import LLMResult

_KEPT_CALLS = 8


class Call(NamedTuple):
    """One request to a chat model, as LangChain made it."""

    model: str | None
    messages: list[BaseMessage]
    arguments: Mapping[str, Any]
    reply: BaseMessage | None = None


class Watcher(BaseCallbackHandler):
    """It only takes notes, so it may run on the event loop."""

    run_inline = True
    ignore_chain = True
    ignore_retriever = True

    def __init__(self, *, keep_calls: bool) -> None:
        self.repeatable = True
        """False once a token has gone out or a tool has started."""
        self.calls: deque[Call] = deque(maxlen=_KEPT_CALLS)
        """The last calls that were answered."""
        self._keep_calls = keep_calls
        self._open: dict[UUID, Call] = {}

    def on_chat_model_start(
        self, serialized: Any, messages: list[list[BaseMessage]], *, run_id: UUID, **kwargs: Any
    ) -> None:
        if self._keep_calls:
            arguments = kwargs.get("invocation_params") or {}
            traced = (kwargs.get("metadata") or {}).get("ls_model_name")
            model = arguments.get("model") or traced or arguments.get("model_name")
            self._open[run_id] = Call(model, list(messages[0]), arguments)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        if (call := self._open.pop(run_id, None)) and response.generations and response.generations[0]:
            self.calls.append(call._replace(reply=getattr(response.generations[0][0], "message", None)))

    def _past_return(self, *args: Any, **kwargs: Any) -> None:
        self.repeatable = False

    on_llm_new_token = on_stream_event = on_tool_start = _past_return

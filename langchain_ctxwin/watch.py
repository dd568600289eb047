"""A callback handler that sees what one run of a chain did."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage
from langchain_core.outputs import LLMResult

FITTED = "ctxwin_fitted"
"""The metadata key that marks a model call as already fitted by a gate."""
_KEPT_CALLS = 8


class Call(NamedTuple):
    """One request to a chat model, as LangChain made it."""

    model: str | None
    messages: list[BaseMessage]
    arguments: Mapping[str, Any]
    reply: BaseMessage | None = None


class Watcher(BaseCallbackHandler):
    """Records a run's model calls, and whether the run can still be retried. It never blocks.

    `check` gets each call that no gate has fitted, and may stop it by raising. After a tool has started,
    the calls are an agent's own, and are left alone.
    """

    run_inline = True
    raise_error = True
    ignore_chain = True
    ignore_retriever = True

    def __init__(self, check: Callable[[Call], None], *, keep_calls: bool) -> None:
        self.repeatable = True
        """False once a token has gone out or a tool has started."""
        self.calls: deque[Call] = deque(maxlen=_KEPT_CALLS)
        """The last calls that were answered."""
        self._check, self._keep_calls, self._tool_ran = check, keep_calls, False
        self._open: dict[UUID, Call] = {}

    def on_chat_model_start(
        self, serialized: Any, messages: list[list[BaseMessage]], *, run_id: UUID, **kwargs: Any
    ) -> None:
        arguments, metadata = kwargs.get("invocation_params") or {}, kwargs.get("metadata") or {}
        model = arguments.get("model") or metadata.get("ls_model_name") or arguments.get("model_name")
        call = Call(model, list(messages[0]), arguments)
        if not (metadata.get(FITTED) or self._tool_ran):
            self._check(call)
        if self._keep_calls:
            self._open[run_id] = call

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        if (call := self._open.pop(run_id, None)) and response.generations and response.generations[0]:
            self.calls.append(call._replace(reply=getattr(response.generations[0][0], "message", None)))

    def on_tool_start(self, *args: Any, **kwargs: Any) -> None:
        self.repeatable, self._tool_ran = False, True

    def _past_return(self, *args: Any, **kwargs: Any) -> None:
        self.repeatable = False

    on_llm_new_token = on_stream_event = _past_return

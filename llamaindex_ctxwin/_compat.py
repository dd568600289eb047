"""The code that depends on the internals of LlamaIndex and pydantic."""

import inspect
import sys
from types import FrameType
from typing import Any, TypeVar

from llama_index.core.chat_engine.types import BaseChatEngine
from llama_index.core.instrumentation.span import active_span_id
from llama_index.core.llms import LLM
from llama_index.core.memory import BaseMemory
from llama_index.core.workflow import StartEvent
from pydantic import BaseModel

Model = TypeVar("Model", bound=BaseModel)

_STEP = ".parse_agent_output-"
_CONDENSERS = ("_condense_question", "_acondense_question")
_CALLS_AWAY = 5
_AGENT_STEPS = ("init_run", "aggregate_tool_results")
_ENGINE_LLMS = ("_llm", "_multi_modal_llm")
_set_dict, _set_fields_set, _set_extra, _set_private = (
    vars(BaseModel)[slot].__set__
    for slot in ("__dict__", "__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")
)


def after_model_call() -> bool:
    """Whether the caller is the step in which an agent takes its model's output."""
    return _STEP in (active_span_id.get() or "")


def condensing() -> bool:
    """Whether the caller is the step in which a chat engine rewords the question. No hook marks it."""
    frame = inspect.currentframe()
    for _ in range(_CALLS_AWAY):
        frame = frame.f_back if frame else None
        if frame and frame.f_code.co_name in _CONDENSERS:
            return True
    return False


def calling_engine(memory: BaseMemory) -> object | None:
    """The chat engine that is calling `memory`, or None. It is found on the call stack."""
    host = _caller()[0]
    return host if isinstance(host, BaseChatEngine) and vars(host).get("_memory") is memory else None


def calling_agent() -> Any:
    """The agent or workflow of agents that is reading a memory for its next request, if one is."""
    host, method = _caller()
    return host if method in _AGENT_STEPS and hasattr(host, "state_prompt") else None


def offered_memory() -> object | None:
    """The `memory=` given to an agent's run, if that run is checking its `Context` for a memory."""
    frame = sys._getframe(2)
    event = frame.f_locals.get("ev") if frame.f_code.co_name == "_init_context" else None
    return event.get("memory") if isinstance(event, StartEvent) else None


def _caller() -> tuple[object, str]:
    """The object and method that called the memory, past any overrides of the memory's methods."""
    frame: FrameType | None = sys._getframe(2)
    while frame and isinstance(frame.f_locals.get("self"), BaseMemory):
        frame = frame.f_back
    return (frame.f_locals.get("self"), frame.f_code.co_name) if frame else (None, "")


def engine_llms(engine: object) -> list[tuple[str, LLM]]:
    """The LLMs of a chat engine, each with the name of the attribute that holds it."""
    return [(name, llm) for name in _ENGINE_LLMS if isinstance(llm := getattr(engine, name, None), LLM)]


def unvalidated(kind: type[Model], fields: dict[str, Any]) -> Model:
    """Make a pydantic model from valid fields. Validation would be most of the cost of a turn."""
    model = object.__new__(kind)
    _set_dict(model, fields)
    _set_fields_set(model, {*fields})
    _set_extra(model, None)
    _set_private(model, None)
    return model


class _Stamped(set[str]):
    """A model's set of given fields, with a note of where the model came from.

    That set is the one place on a ChatMessage that is neither sent, dumped nor compared.
    """

    source: object

    def __copy__(self) -> "_Stamped":
        copy = _Stamped(self)
        copy.source = self.source
        return copy

    def __reduce__(self) -> tuple[Any, ...]:
        return set, (list(self),)


def attach(model: BaseModel, source: object) -> None:
    fields = _Stamped(model.model_fields_set)
    fields.source = source
    _set_fields_set(model, fields)


def attached(model: BaseModel) -> Any:
    return getattr(model.model_fields_set, "source", None)

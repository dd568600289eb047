"""Reads the schemas in an agent's model request, and makes the fitted request from a prompt."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain.agents.middleware.types import ModelRequest
from langchain.agents.structured_output import AutoStrategy, OutputToolBinding, ProviderStrategy, ToolStrategy
from langchain_core.messages import BaseMessage, SystemMessage
from langchain_core.tools import BaseTool

from langchain_ctxwin.convert import to_message, to_send
from langchain_ctxwin.schemas import annotations_of, request_schemas, tool_schemas
from shared_core.counters.base import TokenCounter, Tool
from shared_core.messages import ORIGIN, Message, evolve
from shared_core.runtime.cache import BoundedCache

_CACHED_SCHEMAS = 1024


class Schemas:
    """Caches tool and response schemas, which take longer to make than a prompt takes to fit."""

    def __init__(self) -> None:
        self._made: BoundedCache[int, tuple[object, object, list[list[Tool]]]] = BoundedCache(_CACHED_SCHEMAS)

    def of(self, request: ModelRequest[Any], counter: TokenCounter) -> list[Tool]:
        """The tools and the response format, as the core counts them."""
        schemas = [schema for tool in request.tools for schema in self._tool(tool)]
        if request.model_settings:
            schemas += request_schemas(request.model_settings)
        if (given := request.response_format) is None:
            return schemas
        # Where the agent picks the strategy, it does so after the middleware has run.
        ways = self._cached(given, None, lambda: _formats(given))
        return max(([*schemas, *way] for way in ways), key=counter.request)

    def _tool(self, tool: Any) -> list[Tool]:
        if not isinstance(tool, BaseTool):
            return tool_schemas([tool])
        # A schema that is a dict may be edited in place.
        schema = repr(tool.args_schema) if isinstance(tool.args_schema, dict) else tool.args_schema
        mark = (tool.name, tool.description, schema, annotations_of(tool))
        return self._cached(tool, mark, lambda: [tool_schemas([tool])])[0]

    def _cached(self, source: object, mark: object, make: Callable[[], list[list[Tool]]]) -> list[list[Tool]]:
        found = self._made.get(id(source))
        if found is None or found[1] != mark:
            found = (source, mark, make())  # The source is held, so that no other object gets its id.
            self._made.put(id(source), found)
        return found[2]


def fitted_request(
    request: ModelRequest[Any], system: Message | None, sent: Sequence[Message]
) -> ModelRequest[Any]:
    """`request` with the messages `sent`. `system` is its system message, converted."""
    messages: list[Any] = [
        request.system_message if message == system else _outgoing(message, request.messages)
        for message in sent[:1]
    ]
    messages += [_outgoing(message, request.messages) for message in sent[1:]]
    if messages and isinstance(messages[0], SystemMessage):
        return request.override(system_message=messages[0], messages=messages[1:])
    return request.override(system_message=None, messages=messages)


def _outgoing(message: Message, given: Sequence[BaseMessage]) -> BaseMessage:
    if message.seq is None:
        return to_send(message)
    original, changed = given[message.seq - 1], ORIGIN in message.metadata
    if not changed and isinstance(original, BaseMessage) and ORIGIN not in original.additional_kwargs:
        return original
    own = to_message(original, to_store=False)
    return to_send(evolve(message, native=own.native, id=own.id) if changed else own)


def _formats(given: Any) -> list[list[Tool]]:
    """The schemas of each way in which the response format `given` may be sent."""
    if isinstance(given, ProviderStrategy):
        return [request_schemas(given.to_model_kwargs())]
    if isinstance(given, ToolStrategy):
        return [tool_schemas([OutputToolBinding.from_schema_spec(spec).tool for spec in given.schema_specs])]
    schema = given.schema if isinstance(given, AutoStrategy) else given
    as_tools = _formats(ToolStrategy(schema))
    try:
        return [*as_tools, *_formats(ProviderStrategy(schema))]
    except ValueError:  # A union can only be sent as tools.
        return as_tools

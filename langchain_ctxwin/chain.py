"""What a chain adds to a request besides the conversation: its prompt template and its schemas."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from langchain_core.language_models import BaseLanguageModel
from langchain_core.prompts import BasePromptTemplate, MessagesPlaceholder
from langchain_core.runnables import (
    Runnable,
    RunnableAssign,
    RunnableBranch,
    RunnableParallel,
    RunnableSequence,
    RunnableWithFallbacks,
)
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.configurable import DynamicRunnable

from langchain_ctxwin.convert import to_messages
from langchain_ctxwin.schemas import request_schemas
from shared_core.counters.base import TokenCounter, Tool
from shared_core.errors import logger, warn
from shared_core.messages import SYSTEM_ROLES, Message

Step = Runnable[Any, Any]
Template = BasePromptTemplate[Any]

_INNER: tuple[tuple[type, tuple[str, ...]], ...] = (
    (RunnableBindingBase, ("bound",)),
    (RunnableWithFallbacks, ("runnable", "fallbacks")),
    (RunnableAssign, ("mapper",)),
    (RunnableParallel, ("steps__",)),
    (RunnableBranch, ("branches", "default")),
    (RunnableSequence, ("first", "middle", "last")),
)


def parts_of(runnable: Runnable[Any, Any]) -> Iterator[Runnable[Any, Any]]:
    """Yield `runnable` and the runnables inside it, in running order. Functions are not looked into."""
    yield runnable
    inner: Sequence[Any] = ()
    if isinstance(runnable, RunnableSequence):
        inner = runnable.steps
    elif isinstance(runnable, RunnableBindingBase):
        inner = [runnable.bound]
    elif isinstance(runnable, RunnableWithFallbacks):
        inner = [runnable.runnable]
    elif isinstance(runnable, DynamicRunnable):
        inner = [runnable.default]
    elif isinstance(runnable, RunnableAssign):
        inner = [runnable.mapper]
    elif isinstance(runnable, RunnableParallel):
        inner = list(runnable.steps__.values())
    elif isinstance(runnable, RunnableBranch):
        inner = [*(branch for _, branch in runnable.branches), runnable.default]
    for part in inner:
        yield from parts_of(part)


def with_parts(step: Step, change: Callable[[Step], Step]) -> Step:
    """A copy of `step` with `change` applied to each runnable directly inside it; `step` if none changed."""

    def changed(value: Any) -> Any:
        if isinstance(value, Runnable):
            return change(value)
        if isinstance(value, Mapping):
            items = changed(list(value.values()))
            return value if all_same(items, value.values()) else dict(zip(value, items, strict=True))
        items = type(value)(map(changed, value))
        return value if all_same(items, value) else items

    names = next((names for kind, names in _INNER if isinstance(step, kind)), ())
    update = {name: new for name in names if (new := changed(getattr(step, name))) is not getattr(step, name)}
    return step.model_copy(update=update) if update else step  # type: ignore[attr-defined]


def all_same(new: Iterable[object], old: Iterable[object]) -> bool:
    return all(a is b for a, b in zip(new, old, strict=True))


def check_history_place(chain: Runnable[Any, Any], messages_key: str | None) -> None:
    """Warn if the chain starts with a template that would drop the history, or print it as a list."""
    first = chain.first if isinstance(chain, RunnableSequence) else None
    if not isinstance(first, BasePromptTemplate):
        return
    names = sorted(_variables(first))
    if messages_key is not None and messages_key not in names:
        warn(
            f"The chain's prompt template has no variable {messages_key!r}, only {names!r:.200}, so the "
            f"model gets no history. Add ('placeholder', '{{{messages_key}}}') to it, or change the key."
        )
    elif messages_key is None and set(first.input_variables) - _placeholders(first):
        warn(
            f"The chain's prompt template takes {names!r:.200}, but with no keys it gets one list of "
            "messages. Set input_messages_key and history_messages_key."
        )


class Overhead:
    """Counts the tokens that a chain's prompt templates and tools add to a request.

    If the chain has several templates or sets of tools, the largest counts, not their sum.
    """

    def __init__(self, chain: Runnable[Any, Any], messages_key: str | None) -> None:
        parts = list(parts_of(chain))
        templates = [part for part in parts if isinstance(part, BasePromptTemplate)]
        self._key = messages_key
        self.has_model = any(isinstance(part, BaseLanguageModel) for part in parts)
        """False if the model is out of sight, as inside a function."""
        self._templates = [t for t in templates if messages_key in _variables(t)] or templates
        self._arguments: Mapping[str, Any] = max(
            map(_arguments, parts), key=lambda arguments: len(str(request_schemas(arguments)))
        )
        self.tools: list[Tool] = request_schemas(self._arguments)

    def schemas(self, arguments: Mapping[str, Any]) -> list[Tool]:
        """The tools and response schema of a call whose keyword arguments override the bound ones."""
        return request_schemas({**self._arguments, **arguments}) if arguments else self.tools

    def template_tokens(
        self, counter: TokenCounter, input: Any, question_key: str | None, question: Sequence[Message]
    ) -> int:
        """What the largest template adds to the messages that the window itself counts."""
        values = dict(input) if isinstance(input, Mapping) else {}
        most = 0
        for template in self._templates:
            messages = self._rendered(template, values)
            tokens = sum(map(counter.message, messages))
            if question_key != self._key and question_key in _variables(template):
                tokens -= sum(map(counter.message, question))
            if self.tools and any(message.role in SYSTEM_ROLES for message in messages):
                tokens += max(0, counter.request(self.tools, system=True) - counter.request(self.tools))
            most = max(most, tokens)
        return math.ceil(most * (1 + counter.margin))

    @property
    def wants_text(self) -> bool:
        """Whether the history goes into a template's text, where a list would show as its long repr."""
        return bool(self._templates) and all(
            self._key in template.input_variables and self._key not in _placeholders(template)
            for template in self._templates
        )

    def _rendered(self, template: Template, values: Mapping[str, Any]) -> list[Message]:
        """The template with no history, and with nothing for what an earlier step of the chain supplies."""
        lists = _placeholders(template)
        filled: dict[str, Any] = {name: [] if name in lists else "" for name in template.input_variables}
        filled.update({name: values[name] for name in _variables(template) - {self._key} if name in values})
        try:
            return to_messages(template.format_prompt(**filled), to_store=False)
        except Exception as error:  # the chain may still succeed, and otherwise has the better message
            logger.debug("A template is measured only at the model call (%s).", type(error).__name__)
            return []


def _arguments(part: Runnable[Any, Any]) -> dict[str, Any]:
    """What `part` passes to its model with each call."""
    if isinstance(part, RunnableBindingBase):
        return {**_arguments(part.bound), **part.kwargs}
    own = getattr(part, "model_kwargs", None)
    return dict(own) if isinstance(own, Mapping) else {}


def _placeholders(template: Template) -> set[str]:
    return {m.variable_name for m in getattr(template, "messages", ()) if isinstance(m, MessagesPlaceholder)}


def _variables(template: Template) -> set[str]:
    return {*template.input_variables, *template.partial_variables, *_placeholders(template)}

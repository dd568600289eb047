"""Where the messages are in a chain's input and output, by `RunnableWithMessageHistory`'s rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import BaseMessage, get_buffer_string
from langchain_core.output_parsers import BaseLLMOutputParser
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import (
    Runnable,
    RunnableAssign,
    RunnableParallel,
    RunnableSequence,
    RunnableWithFallbacks,
)
from langchain_core.runnables.base import RunnableBindingBase

from langchain_ctxwin.convert import to_messages
from langchain_ctxwin.outputs import WITH_RAW, cut_short, has_reply, messages_of, reply_in
from shared_core.errors import InvalidMessageError, InvalidOptionError, warn
from shared_core.messages import Message


@dataclass(frozen=True)
class Keys:
    input_messages_key: str | None
    history_messages_key: str | None
    output_messages_key: str | None
    parsed: bool = False
    """Whether the chain ends with a parser."""

    def __post_init__(self) -> None:
        for name, key in vars(self).items():
            if name.endswith("_key") and key is not None and not (isinstance(key, str) and key):
                raise InvalidOptionError(f"{name} must be a key's name or None, not {key!r:.60}.")
        if self.history_messages_key and self.history_messages_key == self.input_messages_key:
            raise InvalidOptionError(
                "history_messages_key must differ from input_messages_key. Leave it out to get the history "
                "and the question in one list."
            )

    @property
    def messages_key(self) -> str | None:
        """Where the chain gets the history. None: as its whole input."""
        return self.history_messages_key or self.input_messages_key

    def question_key(self, input: Any) -> str | None:
        if not isinstance(input, Mapping) or (not self.messages_key and _is_message(input)):
            if self.messages_key:
                raise InvalidMessageError(
                    f"The input must be a dict with the key {self.input_messages_key or 'input'!r}, "
                    f"not {type(input).__name__}."
                )
            return None
        keys = [key for key in input if key != self.history_messages_key]
        return _question_key(keys, self.input_messages_key)

    def question(self, input: Any) -> list[Message]:
        key = self.question_key(input)
        value = input if key is None else input[key]
        if isinstance(value, list | tuple) and len(value) == 1 and isinstance(value[0], list):
            value = value[0] if not value[0] or not isinstance(value[0][0], str) else value
        return to_messages(value if isinstance(value, list | tuple | PromptValue) else [value])

    def chain_input(self, input: Any, messages: list[BaseMessage], split: int, *, as_text: bool) -> Any:
        """`input` with the prompt in it. The question starts at `messages[split]`."""
        if self.history_messages_key is None:
            if self.input_messages_key is None:
                return messages
            return {**input, self.input_messages_key: get_buffer_string(messages) if as_text else messages}
        key, history, question = self.question_key(input), messages[:split], messages[split:]
        # The question goes in again because the window may have shortened it.
        asked: Any = question
        if len(question) == 1 and not isinstance(input[key], list | tuple | PromptValue):
            asked = question[0].content if isinstance(input[key], str) else question[0]
        return {
            **input,
            key: asked,
            self.history_messages_key: get_buffer_string(history) if as_text else history,
        }

    def answer(self, output: Any, sent: Sequence[BaseMessage]) -> list[Message]:
        """The new messages in `output`."""
        echoed = self._input_keys
        # Under this key a graph returns the prompt and its reply, and other chains the prompt alone.
        if not echoed and (key := self.input_messages_key) and isinstance(output, Mapping) and key in output:
            value = output[key]
            if value == (get_buffer_string(sent) if isinstance(value, str) else list(sent)):
                echoed = {key}
        reply = reply_in(output, self.output_messages_key, echoed, parsed=self.parsed)
        return messages_of(reply, sent)

    def partial_answer(self, output: Any, sent: Sequence[BaseMessage]) -> list[Message]:
        """Like `answer`, for the `output` of a stream that ended early."""
        if not has_reply(output, self.output_messages_key, self._input_keys):
            return []
        return cut_short(self.answer(output, sent))

    def for_chain(self, chain: Runnable[Any, Any]) -> "Keys":
        """These keys, checked against what can be seen of `chain`'s output before it runs."""
        key, given = self.output_messages_key, self._input_keys
        known = _output_keys(chain, given)
        made = sorted((known or set()) - given)
        if key and known is not None and key not in known:
            raise InvalidOptionError(
                f"output_messages_key is {key!r}, but the chain makes only the keys {made!r:.200}."
            )
        if not key and len(made) > 1 and "output" not in made and not WITH_RAW.issubset(made):
            warn(
                f"The chain's output has the keys {made!r:.200}. "
                "Set output_messages_key to the one that holds the reply."
            )
        return replace(self, parsed=isinstance(_steps(chain)[-1], BaseLLMOutputParser))

    @property
    def _input_keys(self) -> set[str]:
        if self.history_messages_key:
            return {self.input_messages_key or "input", self.history_messages_key}
        return set()


def _steps(chain: Runnable[Any, Any]) -> list[Runnable[Any, Any]]:
    """The steps that `chain` runs one after another, without their wrappers."""
    if isinstance(chain, RunnableSequence):
        return [inner for step in chain.steps for inner in _steps(step)]
    if isinstance(chain, RunnableBindingBase):
        return _steps(chain.bound)
    return _steps(chain.runnable) if isinstance(chain, RunnableWithFallbacks) else [chain]


def _output_keys(chain: Runnable[Any, Any], given: set[str]) -> set[str] | None:
    """The keys of the dict that `chain` returns, if they can be known."""
    keys: set[str] | None = given or None
    for step in _steps(chain):
        if isinstance(step, RunnableParallel):
            keys = set(step.steps__)
        elif isinstance(step, RunnableAssign) and keys is not None:
            keys = keys | set(step.mapper.steps__)
        else:
            keys = None
    return keys


def _question_key(keys: Sequence[str], chosen: str | None) -> str:
    key = chosen or (keys[0] if len(keys) == 1 else "input")
    if key not in keys:
        raise InvalidMessageError(
            f"The chain's input has no key {key!r}, only {list(keys)!r:.200}. "
            "Set input_messages_key to the one that holds the messages."
        )
    return key


def _is_message(value: Mapping[str, Any]) -> bool:
    return "role" in value and "content" in value

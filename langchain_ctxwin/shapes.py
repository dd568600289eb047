"""Where the messages are in a chain's input and output, by `RunnableWithMessageHistory`'s rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, get_buffer_string
from langchain_core.prompt_values import PromptValue
from pydantic import BaseModel

from langchain_ctxwin.convert import to_messages
from shared_core.errors import InvalidMessageError, InvalidOptionError
from shared_core.messages import Message


@dataclass(frozen=True)
class Keys:
    input_messages_key: str | None
    history_messages_key: str | None
    output_messages_key: str | None

    def __post_init__(self) -> None:
        for name, key in vars(self).items():
            if key is not None and not (isinstance(key, str) and key):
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
        return _pick(keys, self.input_messages_key, "input")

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
        if isinstance(output, Mapping) and (self.output_messages_key or not _is_message(output)):
            output = output[_pick(list(output), self.output_messages_key, "output")]
        if isinstance(output, BaseModel) and not isinstance(output, BaseMessage):
            output = output.model_dump_json()
        items = list(output) if isinstance(output, list | tuple) else [output]
        # A graph returns its whole state, which starts with the prompt that it was given.
        if len(items) > len(sent) and all(map(_same, items, sent)):
            items = items[len(sent) :]
        try:
            return to_messages([AIMessage(item) if isinstance(item, str) else item for item in items])
        except InvalidMessageError as error:
            raise InvalidMessageError(f"The chain's output cannot be stored: {error}") from None


def joined(chunks: Sequence[Any]) -> Any:
    """The output that a stream amounts to. Chunks that cannot be added each replace the one before."""
    if len(chunks) > 1 and all(isinstance(chunk, AIMessageChunk) for chunk in chunks):
        return chunks[0] + list(chunks[1:])
    whole = chunks[0] if chunks else ""
    for chunk in chunks[1:]:
        try:
            whole = whole + chunk
        except TypeError:
            whole = chunk
    return whole


def _pick(keys: Sequence[str], chosen: str | None, side: str) -> str:
    key = chosen or (keys[0] if len(keys) == 1 else side)
    if key not in keys:
        raise InvalidMessageError(
            f"The chain's {side} has no key {key!r}, only {list(keys)!r:.200}. "
            f"Set {side}_messages_key to the one that holds the messages."
        )
    return key


def _is_message(value: Mapping[str, Any]) -> bool:
    return "role" in value and "content" in value


def _same(item: object, sent: BaseMessage) -> bool:
    return isinstance(item, BaseMessage) and (item.type, item.content) == (sent.type, sent.content)

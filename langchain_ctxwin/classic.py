"""`ContextWindowChainMemory`, the memory for classic chains. It needs `langchain-classic`."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from pydantic import PrivateAttr
from typing_extensions import Unpack

from langchain_ctxwin._compat import BaseChatMessageHistory, BaseMemory, unobserved
from langchain_ctxwin.convert import Copies, to_message, to_send
from langchain_ctxwin.external import is_history, mirrored
from langchain_ctxwin.keywords import HistoryOptions
from langchain_ctxwin.models import core_options
from langchain_ctxwin.tracing import trace
from langchain_ctxwin.transcript import transcript
from langchain_ctxwin.whole_log import WholeLog
from shared_core import BufferPolicy, ContextWindow
from shared_core.counters.calibration import Correction
from shared_core.errors import InvalidMessageError, InvalidOptionError, warn, whole_number
from shared_core.hosts.last_prompt import keep_last, last_of
from shared_core.messages import ORIGIN, Message, evolve
from shared_core.prompt import Prompt
from shared_core.prompt.parts import without_log
from shared_core.providers.alternation import HOSTED
from shared_core.runtime.threads import off_loop

LEAST_DEFAULT_HEADROOM, MAX_DEFAULT_HEADROOM = 100, 2000
"""The least is enough for the stock prompts of `ConversationChain` and of question condensing."""

_USUAL_KEYS = {"input": ("input", "question"), "output": ("output", "answer", "response", "text")}
_INSTEAD = {
    "llm": "model= to count its tokens, or summarizer= to have it write the summaries",
    "max_token_limit": "max_tokens=",
}


class _Loaded(list[BaseMessage]):
    """The history that a chain was given. The chain returns it too, so the new exchange is added to it."""


class ContextWindowChainMemory(BaseMemory):
    """The `memory=` of a classic chain, such as `ConversationChain` or `AgentExecutor`.

    The keys, the prefixes and `return_messages` are those of `ConversationBufferMemory`. A memory cannot see
    the chain's prompt template, so it keeps `headroom` tokens free: by default a tenth of the budget, within
    100 to 2,000. `options` are those of `ContextWindow`; `chat_memory` is another name for `store`.
    `k` sends only that many of the newest exchanges.
    """

    memory_key: str = "history"
    """The prompt variable that receives the history."""
    input_key: str | None = None
    """The chain input that holds the question. If None, it is guessed."""
    output_key: str | None = None
    """The chain output that holds the answer. If None, it is guessed."""
    return_messages: bool = False
    """Whether the chain gets the history as a list of messages rather than as one string."""
    human_prefix: str = "Human"
    """The user's label in a history that is given as a string."""
    ai_prefix: str = "AI"
    """The assistant's label in a history that is given as a string."""

    _window: ContextWindow = PrivateAttr()
    _options: dict[str, Any] = PrivateAttr()
    _chat_memory: BaseChatMessageHistory = PrivateAttr()
    _headroom: int = PrivateAttr()
    _refuses_oversize: bool = PrivateAttr()
    _sends_nothing: bool = PrivateAttr()
    _system: list[Message] = PrivateAttr()
    _copies: Copies = PrivateAttr(default_factory=Copies)

    def __init__(
        self,
        *,
        memory_key: str = "history",
        input_key: str | None = None,
        output_key: str | None = None,
        return_messages: bool = False,
        human_prefix: str = "Human",
        ai_prefix: str = "AI",
        chat_memory: Any = None,
        k: int | None = None,
        headroom: int | None = None,
        **options: Unpack[HistoryOptions],
    ) -> None:
        names = {"memory_key": memory_key, "human_prefix": human_prefix, "ai_prefix": ai_prefix}
        keys = {"input_key": input_key, "output_key": output_key}
        fields: dict[str, Any] = names | {name: key for name, key in keys.items() if key is not None}
        _check(fields, return_messages, options.keys() - type(self).model_fields.keys())
        if headroom is not None:
            whole_number("headroom", headroom, least=0)
        if k is not None:
            if options.get("policy") is not None:
                raise InvalidOptionError("k chooses the policy. Give only one of k and policy.")
            options["policy"] = BufferPolicy(max_messages=2 * whole_number("k", k, least=0) + 1)
        if chat_memory is not None:
            if options.get("store") is not None:
                raise InvalidOptionError("chat_memory and store are two names for one option. Give only one.")
            options["store"] = chat_memory
        of_subclass = {name: value for name, value in options.items() if name in type(self).model_fields}
        super().__init__(**fields | of_subclass | {"return_messages": return_messages})
        self._options = known = core_options({n: v for n, v in options.items() if n not in of_subclass})
        self._open(options.get("store"))
        self._system = [Message("system", known["system"])] if known.get("system") else []
        self._refuses_oversize = known.get("on_oversize") == "raise"
        self._sends_nothing = k == 0
        budget = self._window.budget
        usual = min(max(budget // 10, LEAST_DEFAULT_HEADROOM), MAX_DEFAULT_HEADROOM, budget // 2)
        self._headroom = usual if headroom is None else headroom
        if self._headroom >= budget:
            self._window.close()
            raise InvalidOptionError(
                f"headroom ({headroom:,}) leaves nothing of the budget of {budget:,}. "
                "Lower it or raise max_tokens."
            )

    @property
    def window(self) -> ContextWindow:
        """The underlying `ContextWindow`, for the whole log, search and statistics."""
        return self._window

    @property
    def chat_memory(self) -> BaseChatMessageHistory:
        """The whole log as a chat history: the user's own, if one was given."""
        return self._chat_memory

    @chat_memory.setter
    def chat_memory(self, history: Any) -> None:
        if history is not self._chat_memory:
            old = self._window
            self._open(history)
            old.close()

    @property
    def buffer(self) -> Any:
        """The history that fits the budget: messages if `return_messages` is set, or else a string."""
        return self._load({}, as_messages=self.return_messages)[0]

    @property
    def buffer_as_str(self) -> Any:
        """The history that fits the budget, as one string."""
        return self._load({}, as_messages=False)[0]

    @property
    def buffer_as_messages(self) -> Any:
        """The history that fits the budget, as a list of messages."""
        return self._load({}, as_messages=True)[0]

    @property
    def memory_variables(self) -> list[str]:
        """The prompt variables that this memory fills: only `memory_key`."""
        return [self.memory_key]

    def load_memory_variables(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """Return `{memory_key: history}`, fitted beside the question in `inputs`. No message is stored."""
        loaded, prompt = self._load(inputs, as_messages=self.return_messages)
        keep_last(self._window, prompt)
        trace(prompt)
        return {self.memory_key: loaded if isinstance(loaded, str) else _Loaded(loaded)}

    def last_prompt(self) -> Prompt | None:
        """The history last given to the chain, with its question. None once part of it is deleted."""
        return last_of(self._window)

    def save_context(self, inputs: dict[str, Any], outputs: dict[str, Any]) -> None:
        """Store the question and the answer, both or neither."""
        values = self._values(inputs)
        question = _message(HumanMessage, values[_key(values, self.input_key, "input")], "input")
        answer = _message(AIMessage, outputs[_key(outputs, self.output_key, "output")], "output")
        stored = self._window.add_many([question, answer])
        if isinstance(loaded := inputs.get(self.memory_key), _Loaded):
            loaded.extend(map(to_send, stored))

    def clear(self) -> None:
        """Delete the session's messages and summaries."""
        self._window.clear()

    def close(self) -> None:
        """Close the store, unless you passed it in as an object."""
        self._window.close()

    async def abuffer(self) -> Any:
        """Async version of `buffer`."""
        return await off_loop(lambda: self.buffer)

    async def abuffer_as_str(self) -> Any:
        """Async version of `buffer_as_str`."""
        return await off_loop(lambda: self.buffer_as_str)

    async def abuffer_as_messages(self) -> Any:
        """Async version of `buffer_as_messages`."""
        return await off_loop(lambda: self.buffer_as_messages)

    async def aload_memory_variables(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """Async version of `load_memory_variables`."""
        return await off_loop(self.load_memory_variables, inputs)

    async def asave_context(self, inputs: dict[str, Any], outputs: dict[str, Any]) -> None:
        """Async version of `save_context`."""
        await off_loop(self.save_context, inputs, outputs)

    async def aclear(self) -> None:
        """Async version of `clear`."""
        await off_loop(self.clear)

    async def aclose(self) -> None:
        """Async version of `close`."""
        await off_loop(self.close)

    def _open(self, store: Any) -> None:
        self._window = ContextWindow(**mirrored({**self._options, "store": store}))
        self._chat_memory = store if is_history(store) else WholeLog(self._window)

    def _load(self, inputs: object, *, as_messages: bool) -> tuple[list[BaseMessage] | str, Prompt]:
        if self._sends_nothing:
            return self._bare((), self._headroom, as_messages)
        # LangChain's memories ignore `inputs`, so programs pass anything: a chain's bare text, or None.
        values = self._values(inputs if isinstance(inputs, Mapping) else {self.input_key or "input": inputs})
        question = []
        with suppress(InvalidMessageError):
            key = _key(values, self.input_key, "input")
            question = [
                evolve(_message(HumanMessage, values[key] or None, "input"), metadata={ORIGIN: HOSTED})
            ]
            del values[key]
        counter = self._window.counter
        beside = sum(counter.text(value) for value in values.values() if isinstance(value, str))
        reserved = self._headroom + math.ceil(beside * (1 + counter.margin))
        if question and not self._refuses_oversize and self._crowds_out(question[0], reserved):
            return self._bare(question, reserved, as_messages)
        if as_messages:
            return self._history(question, reserved)
        return self._fitting_text(question, reserved) or self._bare(question, reserved, as_messages)

    def _values(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in inputs.items() if key not in (self.memory_key, "stop")}

    def _room(self, reserved: int) -> int:
        """What the counter may give for the request's messages."""
        counter = self._window.counter
        return Correction(counter.margin).usable(self._window.budget - reserved) - counter.request()

    def _crowds_out(self, question: Message, reserved: int) -> bool:
        count = self._window.counter.message
        tokens, room = count(question), self._room(reserved) - sum(map(count, self._system))
        if tokens > room:
            warn(
                f"The question takes {tokens:,} tokens and there is room for {max(room, 0):,}. The chain "
                "sends it whole, so it gets no history. Shorten it or raise max_tokens."
            )
        return tokens > room

    def _bare(
        self, question: Sequence[Message], reserved: int, as_messages: bool
    ) -> tuple[list[BaseMessage] | str, Prompt]:
        """No history. The system prompt stays, or a long question would be a way to be rid of it."""
        messages, window = self._copies.of(self._system), self._window
        why = "k is 0" if self._sends_nothing else "no room beside the question"
        prompt = without_log(
            self._system, question, window.head(), window.counter, window.budget - reserved, why
        )
        return messages if as_messages else transcript(messages, self.human_prefix, self.ai_prefix), prompt

    def _history(self, question: Sequence[Message], reserved: int) -> tuple[list[BaseMessage], Prompt]:
        """The messages before the question, and the prompt that they make with it."""
        with unobserved():
            prompt = self._window.build(question, reserved_tokens=reserved)
        return self._copies.of(prompt.messages[: len(prompt.messages) - len(question)]), prompt

    def _fitting_text(self, question: Sequence[Message], reserved: int) -> tuple[str, Prompt] | None:
        # Prefixes, quoting and tool calls can make a transcript cost more than its messages.
        counter, room = self._window.counter, self._room(reserved)
        asked = sum(map(counter.message, question))
        while True:
            messages, prompt = self._history(question, reserved)
            text = transcript(messages, self.human_prefix, self.ai_prefix)
            written = counter.text(text)
            if not messages or asked + written <= room:
                return text, prompt
            fitting = asked + (prompt.tokens - asked) * (room - asked) // written
            reserved = max(reserved + 1, self._window.budget - fitting)
            if self._room(reserved) <= asked + sum(map(counter.message, self._system)):
                return None


def _check(names: Mapping[str, object], return_messages: object, options: set[str]) -> None:
    for name, value in names.items():
        if not isinstance(value, str) or not value:
            raise InvalidOptionError(f"{name} must be a string that is not empty, not {value!r:.60}.")
    if names["memory_key"] == names.get("input_key"):
        raise InvalidOptionError("memory_key must differ from input_key, or the history hides the question.")
    if not isinstance(return_messages, bool):
        raise InvalidOptionError(f"return_messages must be True or False, not {return_messages!r:.60}.")
    for name in sorted(options & _INSTEAD.keys()):
        raise InvalidOptionError(f"There is no option {name}. Use {_INSTEAD[name]}.")


def _key(values: Mapping[str, Any], chosen: str | None, side: str) -> str:
    usual = list(values) if len(values) == 1 else _USUAL_KEYS[side]
    for key in [chosen] if chosen else usual:
        if key in values:
            return key
    raise InvalidMessageError(
        f"The chain's {side} has the keys {list(values)!r:.200}, and {side}_key is {chosen!r}. "
        f"Set {side}_key to the one to remember."
    )


def _message(kind: type[HumanMessage | AIMessage], value: Any, side: str) -> Message:
    if isinstance(value, BaseMessage):
        return to_message(value)
    if isinstance(value, str) or (isinstance(value, list) and all(isinstance(v, str | dict) for v in value)):
        return to_message(kind(value))
    raise InvalidMessageError(
        f"The chain's {side} must be text, content blocks or a message, not {type(value).__name__}. "
        f"Set {side}_key to a key that holds one."
    )

"""What an agent adds to its memory's window: a system prompt, tools, and its state."""

import math
from typing import Any

from llama_index.core.base.llms.types import ChatMessage

from llamaindex_ctxwin.llm import FittedLLM
from llamaindex_ctxwin.messages import plain_text, to_messages
from shared_core.counters.base import TokenCounter
from shared_core.messages import Message


def added_tokens(host: Any, counter: TokenCounter) -> int:
    """The most tokens that the agent `host`, or any agent of a workflow, adds to the memory's messages.

    An agent with a fitted LLM counts as 0, because that LLM makes the room itself.
    """
    agents = host.agents.values() if hasattr(host, "agents") else [host]
    sizes = [_own_tokens(agent, counter) for agent in agents if not isinstance(agent.llm, FittedLLM)]
    if sizes and host.initial_state:
        state = counter.text(host.state_prompt.format(state=host.initial_state, msg=""))
        sizes = [size + state for size in sizes]
    return math.ceil(max(sizes, default=0) * (1 + counter.margin))


def _own_tokens(agent: Any, counter: TokenCounter) -> int:
    tools, system = agent.tools or [], agent.system_prompt
    if hasattr(agent, "formatter"):  # ReAct describes its tools in its system prompt.
        return sum(map(counter.message, to_messages(agent.formatter.format(tools, chat_history=[]))))
    schemas = [tool.metadata.to_openai_tool(skip_length_check=True) for tool in tools]
    tokens = counter.request(schemas, system=bool(system)) - counter.request()
    return tokens + (counter.message(Message("system", system)) if system else 0)


class StatedQuestion:
    """Remembers the question that an agent wrote its state into, to repeat the edit at later steps."""

    def __init__(self, seq: int | None, chat: ChatMessage) -> None:
        self._seq, self._chat, self._text = seq, chat, plain_text(chat)

    def restore(self, seq: int | None, chat: ChatMessage) -> None:
        """Give `chat` the agent's edit, if it is a new copy of the same stored question."""
        if seq == self._seq and plain_text(chat) == self._text != plain_text(self._chat):
            chat.blocks = list(self._chat.blocks)

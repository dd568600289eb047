"""Conversations to test with, and a count of a request that does not come from ctxwin."""

import json

from llama_index.core.base.llms import types
from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.utils import get_tokenizer

FACT = "My locker code at the Zanzibar gym is quokka-7731."
QUESTION = "What is my locker code at the Zanzibar gym?"
MODEL = "gpt-4"
"""Its vocabulary is that of LlamaIndex's own tokenizer."""


def user(text, **kwargs):
    return ChatMessage(role="user", content=text, additional_kwargs=kwargs)


def assistant(text):
    return ChatMessage(role="assistant", content=text)


def calling(*ids):
    if not hasattr(types, "ToolCallBlock"):
        function = {"name": "look", "arguments": '{"at": 1}'}
        listed = [{"id": id, "type": "function", "function": function} for id in ids]
        return ChatMessage(role="assistant", additional_kwargs={"tool_calls": listed})
    calls = [types.ToolCallBlock(tool_call_id=id, tool_name="look", tool_kwargs='{"at": 1}') for id in ids]
    return ChatMessage(role="assistant", blocks=calls)


def result(id, text):
    return ChatMessage(role="tool", content=text, additional_kwargs={"tool_call_id": id})


def chat(turns, first=0):
    messages = []
    for n in range(first, first + turns):
        messages.append(user(f"How should I water bed {n} of the garden in a dry week?"))
        messages.append(assistant(f"Bed {n} likes a slow soak in the early morning, twice a week."))
    return messages


def long_chat():
    return [user(FACT), assistant("I will keep that in mind."), *chat(60)]


def texts(messages):
    return [message.content for message in messages]


def billed(sent):
    """OpenAI's published formula, with each call's name and arguments."""
    encode, total = get_tokenizer(), 3
    for message in sent:
        total += 4 + len(encode(message["content"] or ""))
        for call in message.get("tool_calls", ()):
            total += len(encode(call["function"]["name"] + call["function"]["arguments"]))
    return total


def through_json(messages):
    return [ChatMessage.model_validate(json.loads(message.model_dump_json())) for message in messages]

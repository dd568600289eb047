"""One conversation in every format that needs no framework to write."""

import json
import warnings

from shared_core.transcripts import read_conversations

SYSTEM, ASK, RESULT, REPLY = "Be brief.", "Marée à Brest? 潮汐", "06:12", "High water is at 06:12."
ARGUMENTS = '{"port": "Brest"}'
SCHEMA = {"type": "object", "properties": {"port": {"type": "string"}}}


def chat(call_id="c1", arguments=ARGUMENTS):
    call = {"id": call_id, "type": "function", "function": {"name": "tide", "arguments": arguments}}
    return [
        {"role": "system", "content": SYSTEM},
        {"role": "user", "content": ASK},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": RESULT, "tool_call_id": call_id},
        {"role": "assistant", "content": REPLY},
    ]


def node(parent, role, text, **fields):
    content = {"content_type": "text", "parts": [text]}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **fields}}


CHATGPT = {
    "title": "Tides",
    "conversation_id": "67ab",
    "current_node": "e",
    "mapping": {
        "e": node("d", "assistant", REPLY, recipient="all"),
        "root": {"parent": None, "message": None},
        "a": node("root", "system", SYSTEM),
        "b": node("a", "user", ASK, create_time=1772616600.5),
        "c": node("b", "assistant", "Brest", recipient="tide"),
        "d": node("c", "tool", RESULT),
    },
}
JSON = {
    "openai": {"messages": chat(), "tools": [{"type": "function", "function": {"name": "tide"}}]},
    "responses": {
        "instructions": SYSTEM,
        "tools": [{"type": "function", "name": "tide", "parameters": SCHEMA}],
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": ASK}]},
            {"type": "function_call", "call_id": "c1", "id": "fc_1", "name": "tide", "arguments": ARGUMENTS},
            {"type": "function_call_output", "call_id": "c1", "output": RESULT},
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]},
        ],
    },
    "anthropic": {
        "system": SYSTEM,
        "tools": [{"name": "tide", "input_schema": SCHEMA}],
        "messages": [
            {"role": "user", "content": ASK},
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "c1", "name": "tide", "input": {"port": "Brest"}}],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": RESULT}]},
            {"role": "assistant", "content": REPLY},
        ],
    },
    "sharegpt": {
        "system": SYSTEM,
        "tools": json.dumps([{"name": "tide", "parameters": SCHEMA}]),
        "conversations": [
            {"from": "human", "value": ASK},
            {"from": "function_call", "value": '{"name": "tide", "arguments": {"port": "Brest"}}'},
            {"from": "observation", "value": RESULT},
            {"from": "gpt", "value": REPLY},
        ],
    },
    "chatgpt": [CHATGPT],
}
EXPECTED = dict.fromkeys(JSON, chat()) | {
    "sharegpt": chat("call_1"),
    "chatgpt": chat("call_1", '{"input": "Brest"}'),
}
TEXT = f"[2026-03-04 09:30] User: {ASK}\n```\nUser: x\n```\n[25/03/2026 9:31 PM] Assistant: {REPLY}\n"


def read(value, **options):
    """The conversations in bytes, text or a JSON value, and the warnings."""
    text = value if isinstance(value, str | bytes) else json.dumps(value)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = read_conversations(text if isinstance(text, bytes) else text.encode(), **options)
    return found, [str(warning.message) for warning in caught]


def sent(conversation):
    return [message.to_openai() for message in conversation.messages]

"""One exchange with a tool call, as each program logs it."""

import json
from datetime import datetime, timezone

from tests.transcripts.samples import ARGUMENTS, ASK, REPLY, RESULT, chat

PORT = json.loads(ARGUMENTS)
EXCHANGE = chat()[1:]
TIMES = [datetime(2026, 3, 4, 9, 30, second, tzinfo=timezone.utc) for second in range(4)]


def at(second):
    return f"2026-03-04T09:30:{second:02}.000Z"


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def said(conversation):
    return [message.text for message in conversation.messages]


def use(call_id="c1", name="tide"):
    return {"type": "tool_use", "id": call_id, "name": name, "input": PORT}


def result(call_id="c1", content=RESULT, **fields):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, **fields}


def claude_message(uuid, sender, words, second=0, **fields):
    return {"uuid": uuid, "sender": sender, "text": words, "created_at": at(second), "files": [], **fields}


def claude_chat(*messages, **fields):
    return [{"uuid": "s1", "name": "Tides", "chat_messages": list(messages), **fields}]


def claude_record(uuid, parent, role, content, second=0, reply=None, **fields):
    message = {"role": role, "content": content} | ({"id": reply} if reply else {})
    header = {"parentUuid": parent, "isSidechain": False, "sessionId": "s1", "type": role}
    return {**header, "message": message, "uuid": uuid, "timestamp": at(second), **fields}


def codex_record(kind, second=0, **payload):
    return {"timestamp": at(second), "type": kind, "payload": payload}


def codex_message(role, words, second=0):
    part = {"type": "output_text" if role == "assistant" else "input_text", "text": words}
    return codex_record("response_item", second, type="message", role=role, content=[part])


def gemini_message(key, kind, content, second=0, **fields):
    return {"id": key, "timestamp": at(second), "type": kind, "content": content, **fields}


def gemini_response(call_id="c1", **response):
    return {"functionResponse": {"id": call_id, "name": "tide", "response": response}}


def pi_entry(key, parent, role, content, second=0, **fields):
    message = {"role": role, "content": content, **fields}
    return {"type": "message", "id": key, "parentId": parent, "timestamp": at(second), "message": message}


def tau2_message(role, content, second=0, **fields):
    return {"role": role, "content": content, "turn_idx": second, "timestamp": at(second)[:-1], **fields}


def tau2_simulation(*messages):
    return {"id": "s1", "task_id": "7", "termination_reason": "user_stop", "messages": list(messages)}


CLAUDE_STEPS = [
    use() | {"start_timestamp": at(1)},
    result(content=[text(RESULT)], name="tide", start_timestamp=at(2)),
    text(REPLY, start_timestamp=at(3)),
]
CLAUDE_CODE = [
    claude_record("a", None, "user", ASK),
    claude_record("b", "a", "assistant", [use()], 1, "msg_1"),
    claude_record("c", "b", "user", [result()], 2),
    claude_record("d", "c", "assistant", [text(REPLY)], 3, "msg_2"),
]
CODEX = [
    codex_record("session_meta", id="s1", cwd="/harbour"),
    codex_message("user", ASK),
    codex_record("response_item", 1, type="function_call", name="tide", arguments=ARGUMENTS, call_id="c1"),
    codex_record("response_item", 2, type="function_call_output", call_id="c1", output=RESULT),
    codex_message("assistant", REPLY, 3),
]
GEMINI_HEADER = {"sessionId": "s1", "projectHash": "9f", "startTime": at(0)}
GEMINI_CALL = {"id": "c1", "name": "tide", "args": PORT, "timestamp": at(2)}
GEMINI = [
    gemini_message("a", "user", ASK),
    gemini_message(
        "b", "gemini", "", 1, toolCalls=[GEMINI_CALL | {"result": [gemini_response(output=RESULT)]}]
    ),
    gemini_message("c", "gemini", REPLY, 3),
]
PI = [
    {"type": "session", "version": 3, "id": "s1", "timestamp": at(0), "cwd": "/harbour"},
    pi_entry("a", None, "user", [text(ASK)]),
    pi_entry("b", "a", "assistant", [{"type": "toolCall", "id": "c1", "name": "tide", "arguments": PORT}], 1),
    pi_entry("c", "b", "toolResult", [text(RESULT)], 2, toolCallId="c1", toolName="tide", isError=False),
    pi_entry("d", "c", "assistant", [text(REPLY)], 3),
]
SWE_AGENT = [
    {**EXCHANGE[0], "agent": "main", "message_type": "observation"},
    {**EXCHANGE[1], "agent": "main", "action": "tide Brest"},
    {"role": "tool", "content": RESULT, "agent": "main", "tool_call_ids": ["c1"]},
    {**EXCHANGE[3], "agent": "main", "tool_calls": None},
]
TAU2_CALL = {"id": "c1", "name": "tide", "arguments": PORT, "requestor": "assistant"}
TAU2 = [
    tau2_message("user", ASK, tool_calls=None),
    tau2_message("assistant", None, 1, tool_calls=[TAU2_CALL]),
    tau2_message("tool", RESULT, 2, id="c1", requestor="assistant", error=False),
    tau2_message("assistant", REPLY, 3, tool_calls=None),
]
LOGS = {
    "claude": claude_chat(
        claude_message("a", "human", ASK), claude_message("b", "assistant", "…", 1, content=CLAUDE_STEPS)
    ),
    "claude-code": CLAUDE_CODE,
    "codex": CODEX,
    "gemini-cli": {**GEMINI_HEADER, "messages": GEMINI},
    "pi": PI,
    "swe-agent": {"trajectory": [{"action": "tide Brest", "query": SWE_AGENT[:1]}], "history": SWE_AGENT},
    "tau2": {"tasks": [{"id": "7"}], "simulations": [tau2_simulation(*TAU2)]},
    "langsmith": {
        "id": "s1",
        "run_type": "llm",
        "start_time": at(0),
        "end_time": at(3),
        "inputs": {"messages": EXCHANGE[:3]},
        "outputs": {"choices": [{"index": 0, "message": EXCHANGE[3]}]},
    },
}


def saved(name):
    """The file as its program writes it."""
    is_lines = name in ("claude-code", "codex", "pi")
    return lines(LOGS[name]) if is_lines else json.dumps(LOGS[name], indent=2, ensure_ascii=False)

"""Each provider's documented rules for a message list: a function returns why it is refused, or None.

They read the wire format alone, and share no logic with ctxwin.
"""

import hashlib
import json
import re
from itertools import pairwise

from tests.mock_openai import refusal

THINKING = ("thinking", "redacted_thinking")
_CHAT_PARTS = ("text", "image_url", "input_audio", "file", "refusal")
_ANTHROPIC_BLOCKS = ("text", "image", "document", "tool_use", "tool_result", *THINKING)


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content or ())


def chat(messages):
    for n, message in enumerate(messages):
        if message.get("tool_calls") == []:
            return f"Invalid 'messages[{n}].tool_calls': empty array."
        if message.get("content") in (None, []) and not message.get("tool_calls"):
            return f"Invalid value for 'messages[{n}].content': expected a string, got null."
        if re.search(r"\s", message.get("name") or ""):
            return f"Invalid 'messages[{n}].name': string does not match pattern."
        for part in blocks_of(message.get("content")):
            if part["type"] not in _CHAT_PARTS or (message["role"] == "tool" and part["type"] != "text"):
                return f"Invalid value: '{part['type']}' in 'messages[{n}].content'."
    return refusal(messages)


def alternation(messages):
    """A chat template such as Gemma's, with the tool messages of Mistral's."""
    roles = [message["role"] for message in messages]
    follows = {None: ("user",), "user": ("assistant",), "assistant": ("user", "tool")}
    follows["tool"] = ("tool", "assistant")
    roles = roles[roles[:1] == ["system"] :]
    if any(role not in follows.get(last, ()) for last, role in zip([None, *roles], roles, strict=False)):
        return "Conversation roles must alternate user/assistant/user/assistant/..."
    return None


def responses(items, followers):
    """`followers` maps the id of each reasoning item that was produced to that of the item after it."""
    waiting = []
    for n, item in enumerate(items):
        kind, own = item.get("type", "message"), item.get("id")
        after = items[n + 1] if items[n + 1 :] else {}
        follows = after.get("type") in ("reasoning", "function_call") or after.get("role") == "assistant"
        if kind == "reasoning" and not (follows and after.get("id") in (None, followers.get(own))):
            return f"Item '{own}' of type 'reasoning' was provided without its required following item."
        for reasoning, follower in followers.items():
            if own == follower and (not n or items[n - 1].get("id") != reasoning):
                return f"Item '{own}' of type '{kind}' was provided without its required 'reasoning' item."
        if kind == "function_call":
            waiting.append(item["call_id"])
        elif kind == "function_call_output":
            if item["call_id"] not in waiting:
                return f"No tool call found for function call output with call_id {item['call_id']}."
            waiting.remove(item["call_id"])
    return f"No tool output found for function call {waiting[0]}." if waiting else None


def turns_of(messages):
    """Anthropic's messages as it reads them: adjacent ones of one role are one turn."""
    turns = []
    for message in messages:
        if not turns or turns[-1][0] != message["role"]:
            turns.append((message["role"], []))
        turns[-1][1].extend(blocks_of(message["content"]))
    return turns


def anthropic(body):
    messages = body["messages"]
    if not messages or messages[0]["role"] != "user":
        return 'messages: first message must use the "user" role'
    if messages[-1]["role"] == "assistant":
        return "This model does not support assistant message prefill."
    for n, message in enumerate(messages):
        if message["role"] not in ("user", "assistant") or message.keys() - {"role", "content"}:
            return f"messages.{n}: Unexpected role or field."
        if not message["content"]:
            return f"messages.{n}: all messages must have non-empty content"
        if reason := _blocks(blocks_of(message["content"])):
            return f"messages.{n}: {reason}"
    if (marks := json.dumps(body).count('"cache_control": {')) > 4:
        return f"A maximum of 4 blocks with cache_control may be provided. Found {marks}."
    waiting, seen = [], set()
    for role, blocks in turns_of(messages):
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if set(results) - set(waiting):
            return "unexpected `tool_use_id` found in `tool_result` blocks."
        if sorted(block.get("tool_use_id", "") for block in blocks[: len(results)]) != sorted(waiting):
            return "`tool_use` ids were found without `tool_result` blocks immediately after."
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if len(seen | set(waiting)) < len(seen) + len(waiting):
            return "`tool_use` ids must be unique"
        seen.update(waiting)
        if role == "assistant" and blocks[-1]["type"] in THINKING:
            return "The final block in an assistant message cannot be `thinking`."
    return _blocks(blocks_of(body.get("system") or None))


def _blocks(blocks):
    for block in blocks:
        kind = block["type"]
        if kind not in _ANTHROPIC_BLOCKS:
            return f"Input tag '{kind}' does not match any of the expected tags"
        if kind == "text" and not block["text"].strip():
            return "text content blocks must contain non-whitespace text"
        if kind == "thinking" and not block.get("signature"):
            return "thinking.signature: Field required"
        if kind in THINKING and "cache_control" in block:
            return "thinking.cache_control: Extra inputs are not permitted"
        if kind == "tool_use" and not re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]):
            return "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'"
        if kind == "tool_use" and not isinstance(block["input"], dict):
            return "tool_use.input: Input should be a valid dictionary"
        if kind == "tool_result" and (reason := _blocks(blocks_of(block.get("content") or None))):
            return reason
    return None


def signature(body, turns, text):
    """A hash of the system prompt, the tools and `turns`. Cache markers and thinking take no part in it."""
    prefix = [blocks_of(body.get("system")), body.get("tools") or []]
    prefix += [[role, [b for b in blocks if b["type"] not in THINKING]] for role, blocks in turns]
    return hashlib.sha256(json.dumps([_unmarked(prefix), text], sort_keys=True).encode()).hexdigest()


def binding(body, earlier):
    """`earlier` maps each signature to that of the last thinking block in the request that produced it."""
    turns, last = turns_of(body["messages"]), None
    for n, (_, blocks) in enumerate(turns):
        for block in (block for block in blocks if block["type"] == "thinking"):
            if block["signature"] != signature(body, turns[:n], block["thinking"]):
                return f"messages.{n}: this `thinking` block is bound to a different conversation."
            if last and earlier.get(block["signature"], last) != last:
                return f"messages.{n}: a gap leaves this `thinking` block bound to a different conversation."
            last = block["signature"]
    return None


def _unmarked(value):
    if isinstance(value, list):
        return [_unmarked(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") == "tool_result":
        value = {**value, "content": blocks_of(value.get("content") or None)}
    return {key: _unmarked(item) for key, item in value.items() if key != "cache_control"}


def gemini(messages):
    """Of Chat messages, as a client sends them: results are a user turn, and each message is a turn."""
    turns = _turns(messages)
    if not turns or turns[0][0] != "user" or turns[0][2] or turns[-1][0] != "user":
        return "The first and the last turn must be the user's."
    for (role, calls, _), (next_role, _, results) in pairwise(turns):
        if role == next_role or len(calls) != len(results):
            return "A call turn must follow a user turn, and have as many responses as calls."
    return None


def bedrock(messages):
    for message in messages:
        texts = [block["text"] for block in blocks_of(message["content"] or None) if block["type"] == "text"]
        if any(not text.strip() for text in texts) or not (message["content"] or message.get("tool_calls")):
            return "The text field in the ContentBlock object is blank."
    return gemini(messages) or refusal(messages)


def mistral(messages):
    roles = [message["role"] for message in messages]
    if "system" in roles[1:] or ("tool", "user") in pairwise(roles):
        return "Unexpected role."
    if any(m["role"] == "assistant" and not (m["content"] or m.get("tool_calls")) for m in messages):
        return "Assistant message must have either content or tool_calls."
    return refusal(messages) if roles[-1] in ("user", "tool") else "Expected last role User or Tool."


def _turns(messages):
    turns = []
    for message in messages[messages[0]["role"] == "system" :]:
        if message["role"] != "tool":
            turns.append((message["role"], message.get("tool_calls", ()), []))
        elif turns and turns[-1][2]:
            turns[-1][2].append(message)
        else:
            turns.append(("user", (), [message]))
    return turns

"""Recorded requests and their bills, from each provider's format into OpenAI's chat format."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.data import Message, Source
from benchmarks.errors import BenchmarkError

BILLS = Source(
    "billed-tokens.jsonl",
    "requests recorded in the tests of pydantic-ai, ruby_llm, openai-messages-token-helper, "
    "openai-chat-tokens (MIT), openllmetry, opentelemetry-python-contrib, llm and llm-anthropic "
    "(Apache-2.0), one a line, with the keys api, model, request and prompt_tokens",
)

Json = dict[str, Any]
Request = tuple[list[Message], list[Json], Json | None]
"""Messages, tools and the response format."""


@dataclass(frozen=True)
class Bill:
    api: str
    model: str
    tokens: int
    messages: list[Message]
    tools: list[Json]
    response_format: Json | None
    hidden: bool
    """Part of the bill rests on something that a counter is not given."""


def read(path: Path) -> list[Bill]:
    try:
        rows = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
        return [_bill(row) for row in rows]
    except (OSError, ValueError, LookupError, TypeError) as error:
        cause = f"{type(error).__name__}: {error}"
        raise BenchmarkError(f"cannot read {path} ({cause}). Expected {BILLS}.") from error


def _bill(row: Json) -> Bill:
    api, convert = _FORMATS[row["api"]]
    return Bill(api, row["model"], row["prompt_tokens"], *convert(row["request"]), _hides(row["request"]))


def _hides(request: Json) -> bool:
    """Whether it forces a tool, turns thinking on, or replays reasoning whose size was not recorded."""
    choice = request.get("tool_choice") or request.get("function_call")
    forced = isinstance(choice, dict) and choice.get("type") not in ("auto", "none")
    parts = [part for content in request.get("contents", []) for part in content["parts"]]
    return forced or "thinking" in request or any(_each(parts, "thoughtSignature", "thought_signature"))


def _chat(request: Json) -> Request:
    tools = request.get("tools") or list(map(_tool, request.get("functions", [])))
    return request["messages"], tools, request.get("response_format")


def _responses(request: Json) -> Request:
    messages, items = _system(request.get("instructions")), request["input"]
    for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
        if item.get("type") == "function_call":
            if not messages or "tool_calls" not in messages[-1]:
                messages.append({"role": "assistant", "content": "", "tool_calls": []})
            messages[-1]["tool_calls"].append(_call(item["name"], item["arguments"]))
        elif item.get("type") == "function_call_output":
            messages.append(_result(_text(item["output"])))
        else:
            messages.append({"role": item["role"], "content": _text(item["content"])})
    return messages, list(map(_tool, request.get("tools", []))), request.get("text", {}).get("format")


def _claude(request: Json) -> Request:
    messages = _system(request.get("system"))
    for message in request["messages"]:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        messages += [_result(_text(b.get("content"))) for b in blocks if b["type"] == "tool_result"]
        calls = [_call(b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"]
        messages += _said(message["role"], [b for b in blocks if b["type"] in ("text", "thinking")], calls)
    output = request.get("output_format") or request.get("output_config", {}).get("format")
    return messages, list(map(_tool, request.get("tools", []))), output


def _gemini(request: Json) -> Request:
    messages = _system(request.get("systemInstruction", {}).get("parts"))
    for content in request["contents"]:
        parts = content["parts"]
        results = _each(parts, "functionResponse", "function_response")
        messages += [_result(json.dumps(result["response"], ensure_ascii=False)) for result in results]
        calls = [_call(call["name"], call["args"]) for call in _each(parts, "functionCall", "function_call")]
        texts = [{"type": "text", "text": text} for text in _each(parts, "text")]
        messages += _said("assistant" if content["role"] == "model" else "user", texts, calls)
    groups = request.get("tools", [])
    declared = _each(
        groups if isinstance(groups, list) else [groups], "functionDeclarations", "function_declarations"
    )
    schema = next(_each([request.get("generationConfig", {})], "responseJsonSchema", "responseSchema"), None)
    output = {"type": "json_schema", "schema": schema} if schema else None
    return messages, [_tool(function) for group in declared for function in group], output


_FORMATS = {
    "chat": ("chat", _chat),
    "responses": ("responses", _responses),
    "messages": ("claude", _claude),
    "count_tokens": ("claude", _claude),
    "gemini": ("gemini", _gemini),
    "vertex": ("gemini", _gemini),
}


def _each(items: list[Json], *keys: str) -> Iterator[Any]:
    return (item[key] for item in items for key in keys if key in item)


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "".join(_each(content or [], "text"))


def _system(content: Any) -> list[Message]:
    return [{"role": "system", "content": _text(content)}] if content else []


def _said(role: str, parts: list[Json], calls: list[Json]) -> list[Message]:
    if calls:
        return [{"role": role, "content": parts, "tool_calls": calls}]
    return [{"role": role, "content": parts}] if parts else []


def _call(name: str, arguments: Any) -> Json:
    written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"id": "call", "type": "function", "function": {"name": name, "arguments": written}}


def _result(text: str) -> Message:
    return {"role": "tool", "tool_call_id": "call", "content": text}


def _tool(tool: Json) -> Json:
    schemas = _each([tool], "parameters", "input_schema", "parameters_json_schema", "parametersJsonSchema")
    function = {"name": tool["name"], "description": tool.get("description") or ""}
    return {"type": "function", "function": {**function, "parameters": next(schemas, None) or {}}}

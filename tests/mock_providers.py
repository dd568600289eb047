"""A loopback server for OpenAI Chat, OpenAI Responses and Anthropic Messages that enforces their rules."""

import json
import re
from dataclasses import dataclass, field

from tests import mock_openai
from tests.providers import rules

_KINDS = {429: "rate_limit_error", 500: "api_error", 529: "overloaded_error"}


@dataclass
class Reply:
    """One answer, which each API gives in its own form. `calls` are (name, arguments) pairs."""

    text: str = ""
    thinking: str | None = None
    calls: list = field(default_factory=list)
    reasoning_tokens: int = 0
    cached_tokens: int = 0


def rough_count(body):
    """Four characters a token: plausible, and never a reference for counting."""
    sent = [body.get(key) for key in ("system", "instructions", "messages", "input", "tools")]
    return len(json.dumps([part for part in sent if part], ensure_ascii=False)) // 4


class MockProvider(mock_openai.MockOpenAI):
    """Use it in a `with` block. OpenAI's clients take `.url` as their base URL, and Anthropic's `.root`.

    An answer is text, a `Reply`, an error status, a (status, message) pair, or a function from the
    request's body to one of those. Valid requests use up `script`, and then get `reply`.

    `count(body)` is reported as the prompt's usage; above `limit`, the request is refused as too long.
    With `alternate`, Chat wants roles in strict turns. With `bound`, thinking is tied to its prefix.
    `requests` holds every body, `refusals` the message of every error, `billed` every reported count.
    """

    def __init__(
        self,
        reply="Noted, thank you.",
        *,
        script=(),
        limit=None,
        count=rough_count,
        alternate=False,
        bound=True,
    ):
        super().__init__(reply)
        self.script, self.limit, self.count = list(script), limit, count
        self.alternate, self.bound = alternate, bound
        self.refusals, self.billed = [], []
        self._followers, self._earlier = {}, {}

    def __enter__(self):
        super().__enter__()
        self._server.RequestHandlerClass = _Handler
        self.root = self.url.removesuffix("/v1")
        return self

    @property
    def sent(self):
        """The messages, or the input items, of the last request."""
        return self.requests[-1].get("messages") or self.requests[-1].get("input")

    def answer(self, api, body):
        """The status and JSON that `api` (`completions`, `responses` or `messages`) gives, with no socket."""
        self.requests.append(body)
        if reason := self._refusal(api, body):
            return self._failure(api, 400, reason)
        tokens = self.count(body)
        if self.limit is not None and tokens > self.limit:
            return self._failure(api, 400, _overflow(api, tokens, self.limit), "context_length_exceeded")
        reply = self.script.pop(0) if self.script else self.reply
        reply = reply(body) if callable(reply) else reply
        if isinstance(reply, int):
            reply = (reply, "Rate limit reached: too many tokens per minute." if reply == 429 else "Failed.")
        if isinstance(reply, tuple):
            return self._failure(api, *reply, "rate_limit_exceeded" if reply[0] == 429 else None)
        self.billed.append(tokens)
        reply = Reply(reply) if isinstance(reply, str) else reply
        make = {"completions": self._completion, "responses": self._response, "messages": self._message}[api]
        written = len(reply.text) // 4 + 1 + reply.reasoning_tokens
        return 200, {"model": body.get("model"), **make(body, reply, len(self.requests), tokens, written)}

    def _refusal(self, api, body):
        if api == "responses":
            return None if isinstance(body["input"], str) else rules.responses(body["input"], self._followers)
        if api == "messages":
            return rules.anthropic(body) or (self.bound and rules.binding(body, self._earlier))
        return rules.chat(body["messages"]) or (self.alternate and rules.alternation(body["messages"]))

    def _failure(self, api, status, message, code=None):
        self.refusals.append(message)
        error = {"type": _KINDS.get(status, "invalid_request_error"), "message": message}
        if api == "messages":
            return status, {"type": "error", "error": error}
        return status, {"error": {**error, "param": None, "code": code}}

    def _completion(self, _body, reply, n, tokens, written):
        message = {"role": "assistant", "content": reply.text or (None if reply.calls else "")}
        for k, (name, arguments) in enumerate(reply.calls):
            call = mock_openai.tool_call(name, arguments, f"call_{n}_{k}")
            message.setdefault("tool_calls", []).extend(call["tool_calls"])
        usage = {"prompt_tokens": tokens, "completion_tokens": written, "total_tokens": tokens + written}
        usage["prompt_tokens_details"] = {"cached_tokens": reply.cached_tokens}
        usage["completion_tokens_details"] = {"reasoning_tokens": reply.reasoning_tokens}
        choices = [{"index": 0, "message": message, "finish_reason": "tool_calls" if reply.calls else "stop"}]
        head = {"id": f"chatcmpl-{n}", "object": "chat.completion", "created": 1}
        return {**head, "choices": choices, "usage": usage}

    def _response(self, _body, reply, n, tokens, written):
        output, done = [], {"status": "completed"}
        if reply.text:
            content = [{"type": "output_text", "text": reply.text, "annotations": []}]
            output.append(
                {"type": "message", "id": f"msg_{n}", "role": "assistant", "content": content, **done}
            )
        for k, (name, arguments) in enumerate(reply.calls):
            call = {"call_id": f"call_{n}_{k}", "name": name, "arguments": json.dumps(arguments)}
            output.append({"type": "function_call", "id": f"fc_{n}_{k}", **call, **done})
        if reply.thinking is not None:
            if output:
                self._followers[f"rs_{n}"] = output[0]["id"]
            summary = [{"type": "summary_text", "text": reply.thinking}]
            output.insert(0, {"type": "reasoning", "id": f"rs_{n}", "summary": summary})
        usage = {"input_tokens": tokens, "output_tokens": written, "total_tokens": tokens + written}
        usage["input_tokens_details"] = {"cached_tokens": reply.cached_tokens}
        usage["output_tokens_details"] = {"reasoning_tokens": reply.reasoning_tokens}
        head = {"id": f"resp_{n}", "object": "response", "created_at": 1, **done}
        tools = {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
        return {**head, **tools, "output": output, "usage": usage}

    def _message(self, body, reply, n, tokens, written):
        content = [{"type": "text", "text": reply.text}] if reply.text else []
        for k, (name, arguments) in enumerate(reply.calls):
            content.append({"type": "tool_use", "id": f"toolu_{n}_{k}", "name": name, "input": arguments})
        if reply.thinking is not None:
            turns = rules.turns_of(body["messages"])
            signature = rules.signature(body, turns, reply.thinking)
            shown = [b["signature"] for _, blocks in turns for b in blocks if b["type"] == "thinking"]
            self._earlier[signature] = shown[-1] if shown else None
            content.insert(0, {"type": "thinking", "thinking": reply.thinking, "signature": signature})
        usage = {"input_tokens": tokens - reply.cached_tokens, "output_tokens": written}
        usage |= {"cache_read_input_tokens": reply.cached_tokens, "cache_creation_input_tokens": 0}
        head = {"id": f"msg_{n}", "type": "message", "role": "assistant", "stop_sequence": None}
        stop = "tool_use" if reply.calls else "end_turn"
        return {**head, "content": content, "stop_reason": stop, "usage": usage}


def _overflow(api, tokens, limit):
    return {
        "messages": f"prompt is too long: {tokens} tokens > {limit} maximum",
        "responses": "Your input exceeds the context window of this model. Please adjust your input.",
        "completions": f"This model's maximum context length is {limit} tokens. However, your messages "
        f"resulted in {tokens} tokens. Please reduce the length of the messages.",
    }[api]


class _Handler(mock_openai._Handler):
    def _answer(self, body):
        api = self.path.partition("?")[0].rpartition("/")[2]
        if api not in _STREAMS:
            return self._error(404, f"No route for {self.path}.")
        status, answer = self.server.mock.answer(api, body)
        if status != 200 or not body.get("stream"):
            return self._send(status, "application/json", json.dumps(answer))
        events = [
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in _STREAMS[api](body, answer)
        ]
        return self._send(
            200, "text/event-stream", "".join(events) + "data: [DONE]\n\n" * ("choices" in answer)
        )


def _words(text):
    return re.findall(r"\S+\s*|\s+", text)


def _completion_events(body, answer):
    head = {**answer, "object": "chat.completion.chunk", "usage": None}
    (choice,) = answer["choices"]
    for delta in mock_openai._deltas(choice["message"]):
        yield {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    if (body.get("stream_options") or {}).get("include_usage"):
        yield {**head, "choices": [], "usage": answer["usage"]}


def _response_events(_body, answer):
    started = {**answer, "output": [], "usage": None, "status": "in_progress"}
    events = [("created", {"response": started})]
    for index, item in enumerate(answer["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        empty = {key: type(item[key])() for key in ("content", "summary", "arguments") if key in item}
        events.append(("output_item.added", {"output_index": index, "item": {**item, **empty}}))
        if item["type"] == "message":
            at, part = {**at, "content_index": 0}, item["content"][0]
            events.append(("content_part.added", {**at, "part": {**part, "text": ""}}))
            events += [
                ("output_text.delta", {**at, "delta": w, "logprobs": []}) for w in _words(part["text"])
            ]
            events.append(("output_text.done", {**at, "text": part["text"], "logprobs": []}))
        elif item["type"] == "reasoning":
            at, part = {**at, "summary_index": 0}, item["summary"][0]
            events.append(("reasoning_summary_part.added", {**at, "part": {**part, "text": ""}}))
            events.append(("reasoning_summary_text.delta", {**at, "delta": part["text"]}))
        else:
            events.append(("function_call_arguments.delta", {**at, "delta": item["arguments"]}))
        events.append(("output_item.done", {"output_index": index, "item": item}))
    for n, (kind, fields) in enumerate([*events, ("completed", {"response": answer})]):
        yield {"type": f"response.{kind}", "sequence_number": n, **fields}


def _message_events(_body, answer):
    yield {"type": "message_start", "message": {**answer, "content": [], "stop_reason": None}}
    for index, block in enumerate(answer["content"]):
        if block["type"] == "tool_use":
            empty = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        else:
            empty = {key: "" for key in block if key != "type"}
            deltas = [{"type": f"{key}_delta", key: word} for key in empty for word in _words(block[key])]
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": answer["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": answer["usage"]}
    yield {"type": "message_stop"}


_STREAMS = {"completions": _completion_events, "responses": _response_events, "messages": _message_events}

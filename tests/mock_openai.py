"""A loopback server that speaks OpenAI's Chat Completions API and records what it is sent."""

import json
import re
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class MockOpenAI:
    """Use it in a `with` block, and give a client `.url` as its base URL.

    `requests` holds each request's JSON body. `reply` is a function from that body to the answer, or
    the answer itself: text, an assistant message dict, an error status, or a (status, message) pair.
    """

    def __init__(self, reply="Noted, thank you."):
        self.reply = reply
        self.requests = []

    def __enter__(self):
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    @property
    def sent(self):
        """The messages of the last request."""
        return self.requests[-1]["messages"]


def tool_call(name, arguments=None, id="call_1"):
    """An answer that calls one tool."""
    function = {"name": name, "arguments": json.dumps(arguments or {})}
    call = {"id": id, "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def refusal(messages):
    """Why the API would answer 400 to these messages, or None."""
    if not messages:
        return "'messages' must not be empty."
    waiting = []
    for n, message in enumerate(messages):
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                return f"messages[{n}] has role 'tool' but answers no preceding 'tool_calls'."
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = [call["id"] for call in message.get("tool_calls") or ()]
    return f"These 'tool_calls' have no tool message after them: {waiting}." if waiting else None


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, mock):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.mock = mock


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with suppress(ConnectionError):  # a client may abandon a stream
            self._answer(body)

    def _answer(self, body):
        mock = self.server.mock
        if not self.path.endswith("/chat/completions"):
            return self._error(404, f"No route for {self.path}.")
        mock.requests.append(body)
        if reason := refusal(body["messages"]):
            return self._error(400, reason)
        reply = mock.reply(body) if callable(mock.reply) else mock.reply
        if isinstance(reply, int):
            return self._error(reply, f"The mock answered {reply}.")
        if isinstance(reply, tuple):
            return self._error(*reply)
        message = {"role": "assistant", **({"content": reply} if isinstance(reply, str) else reply)}
        head = {"id": f"chatcmpl-{len(mock.requests)}", "created": 1, "model": body["model"]}
        finish = "tool_calls" if message.get("tool_calls") else "stop"
        if body.get("stream"):
            return self._send(200, "text/event-stream", _events(body, head, message, finish))
        choice = {"index": 0, "message": message, "finish_reason": finish}
        answer = {**head, "object": "chat.completion", "choices": [choice], "usage": _usage(body, message)}
        return self._send(200, "application/json", json.dumps(answer))

    def _error(self, status, message):
        error = {"message": message, "type": "invalid_request_error", "param": None, "code": None}
        self._send(status, "application/json", json.dumps({"error": error}))

    def _send(self, status, kind, text):
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        # A kept-alive socket would outlive the test in the client's pool and raise a ResourceWarning.
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(data)


def _usage(body, message):
    """Four characters a token: plausible, and never a reference for counting."""
    prompt = len(json.dumps([body["messages"], body.get("tools", [])], ensure_ascii=False)) // 4
    completion = len(json.dumps(message, ensure_ascii=False)) // 4
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}


def _deltas(message):
    yield {**{key: value for key, value in message.items() if key != "tool_calls"}, "content": ""}
    for word in re.findall(r"\S+\s*|\s+", message.get("content") or ""):
        yield {"content": word}
    for index, call in enumerate(message.get("tool_calls") or ()):
        yield {"tool_calls": [{**call, "index": index, "function": {**call["function"], "arguments": ""}}]}
        yield {"tool_calls": [{"index": index, "function": {"arguments": call["function"]["arguments"]}}]}


def _events(body, head, message, finish):
    chunks = [{"choices": [{"index": 0, "delta": d, "finish_reason": None}]} for d in _deltas(message)]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    if (body.get("stream_options") or {}).get("include_usage"):
        chunks.append({"choices": [], "usage": _usage(body, message)})
    lines = [json.dumps({**head, "object": "chat.completion.chunk", **chunk}) for chunk in chunks]
    return "".join(f"data: {line}\n\n" for line in [*lines, "[DONE]"])

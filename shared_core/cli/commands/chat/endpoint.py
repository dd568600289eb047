"""The model endpoint for `ctxwin chat`: finds its address, and reads the usage of each reply."""

import json
import os
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from shared_core.cli.endpoint import Endpoint, EndpointError, Messages
from shared_core.cli.settings import CliSettings
from shared_core.errors import InvalidOptionError

if TYPE_CHECKING:
    from requests import PreparedRequest

_OPENAI = "https://api.openai.com/v1"


def endpoint_of(settings: CliSettings) -> Endpoint:
    """The endpoint from `--endpoint`, or else from `OPENAI_BASE_URL` and `OPENAI_API_KEY`.

    A key goes only to the address that it was set for, so OpenAI's never goes to `--endpoint`.
    """
    if (model := settings.text("model")) is None:
        raise InvalidOptionError("Name the model to talk to, with --model or CTXWIN_MODEL.")
    url, key = (os.environ.get(name, "").strip() for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY"))
    if settings.text("endpoint") or not (url or key):
        return Endpoint.of(settings, model)
    usual = CliSettings(endpoint=url or _OPENAI, api_key=key or None, timeout=settings.number("timeout"))
    try:
        found = Endpoint.of(usual, model)
    except InvalidOptionError as error:
        text = str(error).replace("--endpoint", "OPENAI_BASE_URL").replace("CTXWIN_API", "OPENAI_API")
        raise InvalidOptionError(text) from None
    return Endpoint(found.url, model, key or None, found.timeout)


@dataclass
class Learnt:
    """What has been learnt about the server from its answers."""

    reports_usage: bool = True
    alternates: bool = False
    prompt_tokens: int | None = None
    """What the last reply's prompt was billed, if the server said."""


@dataclass(frozen=True)
class ChatEndpoint(Endpoint):
    """An `Endpoint` that asks for usage, and adapts if the server refuses that or needs alternating roles."""

    learnt: Learnt = field(default_factory=Learnt)

    def stream(self, messages: Messages) -> Generator[str, None, None]:
        """Yield the reply piece by piece, retrying after a refusal that it can adapt to."""
        learnt = self.learnt
        learnt.prompt_tokens = None
        while True:
            try:
                yield from super().stream(_joined(messages) if learnt.alternates else messages)
                return
            except EndpointError as error:
                if error.status_code is None:  # Part of the reply may have been shown.
                    raise
                if learnt.reports_usage and "stream_options" in str(error):
                    learnt.reports_usage = False
                elif not learnt.alternates and "must alternate" in str(error):
                    learnt.alternates = True
                else:
                    raise

    def _sign(self, request: "PreparedRequest") -> "PreparedRequest":
        if self.learnt.reports_usage and isinstance(request.body, bytes):
            body = {**json.loads(request.body), "stream_options": {"include_usage": True}}
            request.body = json.dumps(body).encode()
        return super()._sign(request)

    def _read(self, data: bytes, part: str) -> tuple[str, bool]:
        piece = super()._read(data, part)
        usage = json.loads(data).get("usage")
        tokens = usage.get("prompt_tokens") if isinstance(usage, dict) else None
        if type(tokens) is int and tokens > 0:
            self.learnt.prompt_tokens = tokens
        return piece


def _joined(messages: Messages) -> Messages:
    """Merge consecutive user messages, such as a summary and a question, which some templates refuse."""
    joined = list(messages[:1])
    for message in messages[1:]:
        texts = [one.get("content") for one in (joined[-1], message) if one["role"] == "user"]
        if len(texts) == 2 and all(isinstance(text, str) for text in texts):
            joined[-1] = {"role": "user", "content": f"{texts[0]}\n\n{texts[1]}"}
        else:
            joined.append(message)
    return joined

"""Where a chat goes, and what each of its replies was billed."""

import json
import os
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from shared_core.cli.endpoint import Endpoint, EndpointError, Messages
from shared_core.cli.settings import Settings
from shared_core.errors import InvalidOptionError

if TYPE_CHECKING:
    from requests import PreparedRequest

_OPENAI = "https://api.openai.com/v1"


def endpoint_of(settings: Settings) -> Endpoint:
    """A key goes only to the address that it was set for: OpenAI's never to `--endpoint`."""
    if (model := settings.text("model")) is None:
        raise InvalidOptionError("Name the model to talk to, with --model or CTXWIN_MODEL.")
    url, key = (os.environ.get(name, "").strip() for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY"))
    if settings.text("endpoint") or not (url or key):
        return Endpoint.of(settings, model)
    usual = Settings(endpoint=url or _OPENAI, api_key=key or None, timeout=settings.number("timeout"))
    try:
        found = Endpoint.of(usual, model)
    except InvalidOptionError as error:
        text = str(error).replace("--endpoint", "OPENAI_BASE_URL").replace("CTXWIN_API", "OPENAI_API")
        raise InvalidOptionError(text) from None
    return Endpoint(found.url, model, key or None, found.timeout)


@dataclass
class Meter:
    wanted: bool = True
    """False once the server has refused the request for usage."""
    prompt_tokens: int | None = None
    """What the last reply's prompt was billed, if the server said."""


@dataclass(frozen=True)
class MeteredEndpoint(Endpoint):
    """Asks for the usage of each stream, which a server sends only on request."""

    meter: Meter = field(default_factory=Meter)

    def stream(self, messages: Messages) -> Generator[str, None, None]:
        self.meter.prompt_tokens = None
        try:
            yield from super().stream(messages)
        except EndpointError as error:
            if not (self.meter.wanted and error.status_code in (400, 422) and "stream_options" in str(error)):
                raise
            self.meter.wanted = False
            yield from super().stream(messages)

    def _sign(self, request: "PreparedRequest") -> "PreparedRequest":
        if self.meter.wanted and isinstance(request.body, bytes):
            body = {**json.loads(request.body), "stream_options": {"include_usage": True}}
            request.body = json.dumps(body).encode()
        return super()._sign(request)

    def _read(self, data: bytes, part: str) -> tuple[str, bool]:
        piece = super()._read(data, part)
        usage = json.loads(data).get("usage")
        tokens = usage.get("prompt_tokens") if isinstance(usage, dict) else None
        if type(tokens) is int and tokens > 0:
            self.meter.prompt_tokens = tokens
        return piece

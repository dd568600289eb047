"""A client for an OpenAI-compatible Chat Completions API."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from shared_core.cli.settings import CliSettings, flag, variable
from shared_core.errors import InvalidOptionError

if TYPE_CHECKING:
    from requests import PreparedRequest, Response

Messages = Sequence[Mapping[str, Any]]

_TIMEOUT = 60
_LONGEST_TIMEOUT = 86_400
_LONGEST_ERROR = 600
_ROUTE = "/chat/completions"
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class EndpointError(Exception):
    """A request to the endpoint failed. It is not a `CtxwinError`, because `is_overflow` ignores those."""

    def __init__(self, text: str, status_code: int | None = None) -> None:
        super().__init__(text)
        self.status_code = status_code


@dataclass(frozen=True)
class Endpoint:
    """A model at an OpenAI-compatible URL. A failed request raises `EndpointError`."""

    url: str = field(repr=False)
    model: str
    key: str | None = field(default=None, repr=False)
    timeout: float = _TIMEOUT
    """The seconds to wait for a connection, and for each piece of the answer."""

    @classmethod
    def of(cls, settings: CliSettings, model: str) -> "Endpoint":
        """The endpoint that `settings` names. There is no default address, so nothing is sent unasked."""
        url, key = settings.text("endpoint"), settings.text("api_key")
        if url is None:
            raise InvalidOptionError(
                f"The model {model!r:.60} needs an address. Set {flag('endpoint')} or {variable('endpoint')}."
            )
        # Neither error repeats the value, which may hold a secret.
        if not _is_plain_url(url):
            raise InvalidOptionError(
                f"{settings.origin('endpoint')} must be an http:// or https:// URL with no password in it."
            )
        if key and not (key.isascii() and key.isprintable()):
            raise InvalidOptionError(f"{variable('api_key')} must be one line of ASCII text.")
        return cls(url, model, key, min(settings.number("timeout") or _TIMEOUT, _LONGEST_TIMEOUT))

    def ask(self, text: str) -> str:
        """The reply to one user message. It can serve as a `summarizer`."""
        return self.complete([{"role": "user", "content": text}])

    def complete(self, messages: Messages) -> str:
        """The whole text of the reply to `messages`."""
        with self._post(messages, stream=False) as response:
            return self._read(response.content, "message")[0]

    def stream(self, messages: Messages) -> Iterator[str]:
        """The reply, piece by piece. A stream that breaks off raises, so it is never taken for whole."""
        with self._post(messages, stream=True) as response:
            if "json" in response.headers.get("Content-Type", ""):  # Some servers cannot stream.
                yield self._read(response.content, "message")[0]
                return
            finished = False
            for line in response.iter_lines(chunk_size=64):
                name, _, data = line.partition(b":")
                if name != b"data" or not data.strip():
                    continue
                if data.strip() == b"[DONE]":
                    return
                text, last = self._read(data, "delta")
                finished = finished or last
                if text:
                    yield text
            if not finished:
                raise self._error("broke off its answer.")

    @contextmanager
    def _post(self, messages: Messages, *, stream: bool) -> Iterator["Response"]:
        import requests
        from urllib3.exceptions import TimeoutError as ReadTimeout

        parts = urlsplit(self.url)
        url = parts._replace(path=parts.path.rstrip("/").removesuffix(_ROUTE) + _ROUTE).geturl()
        body: dict[str, Any] = {"model": self.model, "messages": list(messages), "stream": stream}
        response = None
        try:
            with requests.Session() as http:
                http.trust_env = parts.hostname not in _THIS_MACHINE  # A proxy cannot reach a local server.
                response = http.post(
                    url, json=body, auth=self._sign, timeout=self.timeout, stream=True, allow_redirects=False
                )
                with response:
                    if response.status_code != 200:
                        status, wording = response.status_code, _wording(response.content) or response.reason
                        raise self._error(f"answered {status}: {wording}", status)
                    yield response
        except requests.RequestException as error:
            # The library's own text can quote the URL's query and the headers.
            if isinstance(error, requests.Timeout) or any(isinstance(a, ReadTimeout) for a in error.args):
                cause = f"timed out after {self.timeout:g} s. Raise {variable('timeout')}."
            elif response is None:
                cause = f"cannot be reached ({type(error).__name__}). Check the address and the server."
            else:
                cause = "broke off its answer."
            raise self._error(cause) from None

    def _sign(self, request: "PreparedRequest") -> "PreparedRequest":
        # As `auth` and not as a header, which an entry in ~/.netrc would replace.
        if self.key:
            request.headers["Authorization"] = f"Bearer {self.key}"
        return request

    def _read(self, data: bytes, part: str) -> tuple[str, bool]:
        """The text of an answer or a chunk, and whether it is the last."""
        try:
            answer = json.loads(data)
            if answer.get("error"):
                raise self._error(f"reported: {_wording(data)}")
            if part == "delta" and not answer["choices"]:
                return "", False
            choice = answer["choices"][0]
            text = choice[part].get("content") or choice[part].get("refusal") or ""
            if isinstance(text, str):
                return text, bool(choice.get("finish_reason"))
        except (ValueError, LookupError, TypeError, AttributeError):
            pass
        raise self._error("sent something other than a chat completion. Check the address.")

    def _error(self, cause: str, status: int | None = None) -> EndpointError:
        text = f"{urlsplit(self.url).netloc} {cause}"
        return EndpointError((text.replace(self.key, "[key]") if self.key else text)[:_LONGEST_ERROR], status)


def _is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        named = bool(parts.hostname and parts.hostname.encode("idna")) and parts.port != 0
    except ValueError:
        return False
    return named and parts.scheme in ("http", "https") and "@" not in parts.netloc


def _wording(data: bytes) -> str:
    """The provider's own words and code, on one line."""
    text = data.decode(errors="replace")
    try:
        error = json.loads(text)
        error = error.get("error") or error
        code = error.get("code") if isinstance(error, dict) else None
        text = error if isinstance(error, str) else f"{error['message']}" + (f" ({code})" if code else "")
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    return " ".join(text.split())

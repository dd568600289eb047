"""Finds a model's facts from its name, in any of the forms that hosts and frameworks give it."""

import re
import threading
from dataclasses import replace
from functools import lru_cache

from shared_core.counters.catalog import GPT, MODELS, UNKNOWN, Model
from shared_core.counters.families import RESPONSES
from shared_core.counters.windows import listed_window
from shared_core.errors import InvalidOptionError

__all__ = ["UNKNOWN", "Model", "add", "model_info", "model_named", "on_responses", "window_of"]

_VENDORS = "ai21|amazon|anthropic|cohere|deepseek|google|meta|minimax|mistral|moonshot(?:ai)?|openai|qwen|zai"
_BEDROCK = re.compile(rf"(?:^|[/:.])(?:{_VENDORS})\.(?=[a-z])|^(?:arn:aws[\w-]*:)?bedrock")
_LOCAL = re.compile(r"(?:ollama|ollama_chat|hosted_vllm|lm_studio|huggingface)[/:]")
_RESPONSES = re.compile(r"(?:^|/)responses/")
_START = re.compile(rf"[/:]|\b(?:{_VENDORS}|open)-")
_BREAK = re.compile(r"[._ ]|(?<=[a-z])(?=\d)")
_LONGEST_NAME = 500


def _spelled(name: str) -> str:
    """One spelling for `Llama-3.1`, `llama3.1` and `llama3-1`."""
    return _BREAK.sub("-", name.strip().lower().replace("gpt-35", "gpt-3.5"))


_lock = threading.Lock()
_models = {_spelled(name): model for name, model in MODELS.items()}
_added: set[str] = set()
_edition = 0
"""Counts registrations. It is in the cache's key, so that no look-up from before one is reused."""


def model_named(name: str | None) -> Model:
    """The facts for `name`. For a name that is not known, `provider` is `unknown`."""
    return UNKNOWN if name is None else _match(_checked(name), _edition)


def model_info(name: str) -> Model | None:
    """Look up a model's input limit, maker and message rules by `name`. None if the name is unknown."""
    return model_named(name) if _lookup(_checked(name))[0] else None


def bare_name(model: str) -> str:
    """`model` without its provider and release date, which a reply may spell otherwise than its request."""
    return re.sub(r"[-@](?:\d{8}|\d{4}-\d\d-\d\d|latest)$", "", model.lower().rpartition("/")[2])


def window_of(model: str | None) -> int | None:
    """The most tokens that a prompt to `model` may take, or None if that is not known."""
    return model_named(model).window


def add(name: str, model: Model) -> None:
    """Register `model` under `name`, for this process."""
    global _edition
    key = _spelled(_checked(name))
    with _lock:
        _models[key] = model
        _added.add(key)
        _edition += 1


@lru_cache(maxsize=64)
def on_responses(model: Model) -> Model:
    """`model` as OpenAI's Responses API lays it out. Other makers' models have one layout."""
    return replace(model, family=RESPONSES[model.family]) if model.family in RESPONSES else model


def _checked(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InvalidOptionError(f"model must be a model's name, such as 'gpt-4o', not {name!r:.60}.")
    return name


@lru_cache(maxsize=256)
def _match(name: str, _edition: int) -> Model:
    found, registered = _lookup(name)
    model, lower = found or UNKNOWN, name.strip().lower()
    window = None if registered or _LOCAL.match(lower) else listed_window(name[:_LONGEST_NAME])
    if window and window != model.window:
        model = replace(model, window=window)
    if model.host_may_alternate and not model.alternates and (_BEDROCK.search(lower) or _LOCAL.match(lower)):
        model = replace(model, alternates=True)
    return on_responses(model) if _RESPONSES.search(lower) else model


def _lookup(name: str) -> tuple[Model | None, bool]:
    """The line of models that `name` belongs to, and whether a user registered it."""
    spelled = _spelled(name[:_LONGEST_NAME])
    found = GPT if spelled == "gpt" else None
    starts = {0, *(match.end() for match in _START.finditer(spelled))}
    starts |= {match.start() for match in _START.finditer(spelled)}
    for start in sorted(starts):
        if (key := _longest(spelled[start:])) is None:
            continue
        found = _models[key]
        if key in _added:
            return found, True
        # The first match decides, as the rest of "ft:gpt-4o:acme:gpt-4-clone" is the owner's; but a bare
        # family, as in "gemini/gemma-3", may be only the host.
        if found.window is not None and not (key.isalpha() and spelled.startswith("/", start + len(key))):
            break
    return found, False


def _longest(name: str) -> str | None:
    ends = (end for end in range(len(name), 0, -1) if not name[end : end + 1].isalnum())
    return next((name[:end] for end in ends if name[:end] in _models), None)

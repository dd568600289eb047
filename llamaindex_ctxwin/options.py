"""Translates `ChatMemoryBuffer`'s arguments and LlamaIndex's LLMs into the core's options."""

from collections.abc import Callable, Mapping
from types import MethodType
from typing import Any

from llama_index.core.base.llms.base import BaseLLM
from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.memory.chat_memory_buffer import DEFAULT_TOKEN_LIMIT, DEFAULT_TOKEN_LIMIT_RATIO
from llama_index.core.memory.types import DEFAULT_CHAT_STORE_KEY

from shared_core import LLMSummarizer
from shared_core.counters.models import model_info, window_of
from shared_core.errors import InvalidOptionError, whole_number
from shared_core.policies import default_tokens


def window_options(
    options: Mapping[str, Any],
    *,
    llm: BaseLLM | None,
    chat_store_key: str | None,
    token_limit: float | None,
    tokenizer_fn: Callable[[str], Any] | None,
) -> dict[str, Any]:
    """The arguments for `ContextWindow`. What is not named here passes through."""
    options = dict(options)
    if isinstance(token_limit, float) and token_limit > 1 and token_limit.is_integer():
        token_limit = int(token_limit)
    elif token_limit == 0 and llm is not None:
        token_limit = None
    if token_limit is not None and not _is_share(token_limit):
        whole_number("token_limit", token_limit)
    _alias(options, "max_tokens", "token_limit", token_limit)
    _alias(options, "session_id", "chat_store_key", chat_store_key)
    _alias(options, "counter", "tokenizer_fn", tokenizer_fn)
    options.setdefault("session_id", DEFAULT_CHAT_STORE_KEY)
    if isinstance(options.get("model"), BaseLLM):
        llm = options.pop("model")
    if llm is not None and not isinstance(llm, BaseLLM):
        raise InvalidOptionError(
            f"llm must be a LlamaIndex LLM, not {type(llm).__name__}. Give a model's name as model=."
        )
    if llm is not None and options.get("model") is None:
        options["model"] = _routed_name(llm)
    most = options.get("max_tokens")
    if most is None or _is_share(most):
        size = _window(options.get("model"), llm)
        options["max_tokens"] = (
            int(size * (most or DEFAULT_TOKEN_LIMIT_RATIO)) if size else most or DEFAULT_TOKEN_LIMIT
        )
        if most is None:
            usual = options["max_tokens"] if size else None
            options["max_tokens"] = default_tokens(options.get("policy"), usual) or DEFAULT_TOKEN_LIMIT
    if isinstance(options.get("summarizer"), BaseLLM):
        options["summarizer"] = _summarizer(options["summarizer"])
    return options


def billed_names(model: str | None, llm: object) -> list[str]:
    """The names under which calls may report usage for `model`, such as that of its deployment."""
    name = _name(llm) if isinstance(llm, BaseLLM) else None
    alias = name if name and not model_info(name) else None
    return [known for known in (model, alias) if known]


def _is_share(value: object) -> bool:
    return isinstance(value, float) and 0 < value <= 1


def _window(model: object, llm: BaseLLM | None) -> int | None:
    # Metadata may give the whole window where the input limit is lower, or less than the model could take
    # where a local server was told so. The smaller figure is right both times.
    sizes = (window_of(model) if isinstance(model, str) else None, None if llm is None else _size(llm))
    return min(filter(None, sizes), default=None)


def _alias(options: dict[str, Any], name: str, alias: str, value: object) -> None:
    if value is None:
        return
    if options.get(name) not in (None, value):
        raise InvalidOptionError(f"{alias} and {name} are two names for one option. Give only one of them.")
    options[name] = value


def _summarizer(llm: BaseLLM) -> LLMSummarizer:
    # Unlike closures, methods of one LLM are equal, so two memories can see that they have one summarizer.
    ask, aask = MethodType(_ask, llm), MethodType(_aask, llm)
    return LLMSummarizer(ask, max_tokens=_size(llm), model=_name(llm), async_function=aask)


def _ask(llm: BaseLLM, prompt: str) -> str:
    return llm.chat([ChatMessage(content=prompt)]).message.content or ""


async def _aask(llm: BaseLLM, prompt: str) -> str:
    return (await llm.achat([ChatMessage(content=prompt)])).message.content or ""


def _name(llm: BaseLLM) -> str | None:
    name = getattr(llm, "model", None)
    if not isinstance(name, str):
        name = llm.metadata.model_name
    return None if name == "unknown" else name


def _routed_name(llm: BaseLLM) -> str | None:
    """With the prefix by which the core knows how the model is reached."""
    name, client = _name(llm), type(llm).__name__
    route = "responses/" if client.endswith("Responses") else "ollama/" if client == "Ollama" else ""
    return route + name if name and model_info(name) else name


def _size(llm: BaseLLM) -> int | None:
    try:
        size = llm.metadata.context_window
    except ValueError:  # The OpenAI client has no metadata for a model that it does not know.
        return None
    return size if size > 0 else None

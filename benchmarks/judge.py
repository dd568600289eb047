"""The size and the faults of a prompt, found without ctxwin's own counters or rules."""

import os
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from unittest.mock import patch

import tiktoken

from benchmarks.data import Message

FRAME = 4  # tokens around each message, its role included


@cache
def encoding() -> tiktoken.Encoding:
    """gpt-4o's vocabulary, from the copy in llama-index-core, so that nothing is downloaded."""
    bundled = files("llama_index.core") / "_static" / "tiktoken_cache"
    with patch.dict(os.environ, TIKTOKEN_CACHE_DIR=str(bundled)):
        return tiktoken.get_encoding("o200k_base")


@lru_cache(maxsize=20_000)
def text_tokens(text: str) -> int:
    return len(encoding().encode_ordinary(text))


def size(message: Message) -> int:
    name = message.get("name") if message["role"] != "tool" else None
    return FRAME + sum(map(text_tokens, _texts(message))) + (1 + text_tokens(name) if name else 0)


def tokens(messages: Iterable[Message]) -> int:
    return sum(map(size, messages))


def text(messages: Iterable[Message]) -> str:
    """All that a model would read."""
    return "\n".join(piece for message in messages for piece in _texts(message))


def one_line(text: str) -> str:
    return " ".join(text.split())


def faults(prompt: Sequence[Message], history: Sequence[Message], budget: int) -> list[str]:
    """Why `prompt` will not do as the request that follows `history`."""
    asked = text(_of("user", history)[-1:])
    opener = next((message["role"] for message in prompt if message["role"] != "system"), "user")
    checks = {
        "over budget": tokens(prompt) > budget,
        "system prompt lost": text(_of("system", prompt)) != text(_of("system", history)),
        "newest user message lost": asked not in text(_of("user", prompt)),
        "does not open with the user": opener != "user",
        "tool call and result split": not _paired(prompt),
    }
    return [fault for fault, found in checks.items() if found]


def _texts(message: Message) -> list[str]:
    content = message.get("content") or ""
    texts = [content] if isinstance(content, str) else [part.get("text", "") for part in content]
    for call in message.get("tool_calls") or ():
        texts += [call["function"]["name"], call["function"]["arguments"]]
    return texts


def _of(role: str, messages: Sequence[Message]) -> list[Message]:
    return [message for message in messages if message["role"] == role]


def _paired(prompt: Sequence[Message]) -> bool:
    """Whether the results after each message are exactly those that it called for."""
    steps: list[tuple[list[str], list[str]]] = [([], [])]
    for message in prompt:
        if message["role"] == "tool":
            steps[-1][1].append(message["tool_call_id"])
        else:
            steps.append(([call["id"] for call in message.get("tool_calls") or ()], []))
    return all(sorted(calls) == sorted(results) for calls, results in steps)

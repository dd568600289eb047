"""Shortens one message, leaving a marker that says what was cut."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shared_core.counters.base import TokenCounter
from shared_core.messages import ORIGIN, REASONING_FIELDS, REASONING_PARTS, TEXT_PARTS, Message, marked
from shared_core.records import Entry
from shared_core.strategies.steps import counted
from shared_core.text.shrink import shrink, shrink_arguments

USEFUL = 60
"""A message is first cut to no fewer tokens than this."""
_BRIEF = "[cut]"
_ROOM_FOR_DETAIL = 32


def cut(entry: Entry, tokens: int, counter: TokenCounter) -> Entry:
    """`entry` in at most `tokens`, or as short as it can be made."""
    if entry.tokens <= tokens:
        return entry
    message = entry.message
    texts = [message.text, *(call.arguments for call in message.tool_calls)]
    sizes = (
        [counter.text(text) for text in texts]
        if message.content is not texts[0] or texts[1:]
        else [entry.tokens]
    )
    least = sum(min(size, _ROOM_FOR_DETAIL) for size in sizes)
    blank = ["", *["{}"] * len(message.tool_calls)]
    # Signed reasoning is sent whole or not at all, and a tool loop needs it, so it goes last.
    for media, reasoning in ((True, True), (False, True), (False, False)):
        spare = tokens - counter.message(_rebuilt(message, blank, media, reasoning))
        if spare >= least:
            break
    while True:
        cap = fair_cap(sizes, spare)
        note = marker(entry) if cap >= _ROOM_FOR_DETAIL else _BRIEF
        short = [
            text
            if size <= max(cap, 3)
            else shrink_arguments(text, cap, counter.text, note)
            if n
            else _shrunk_text(message, cap, counter, note)
            for n, (text, size) in enumerate(zip(texts, sizes, strict=True))
        ]
        result = counted(_rebuilt(message, short, media, reasoning), counter)
        if result.tokens <= tokens or spare <= 0:
            return result if result.tokens < entry.tokens else entry
        spare -= max(result.tokens - tokens, len(sizes), spare // 20)


def _shrunk_text(message: Message, tokens: int, counter: TokenCounter, note: str) -> str:
    """Its text blocks share `tokens`, unless they are so many that each would be left only a marker."""
    parts = () if isinstance(message.content, str) else message.content or ()
    blocks = [part["text"] for part in parts if part["type"] in TEXT_PARTS]
    if len(blocks) > 1:
        sizes = list(map(counter.text, blocks))
        if (cap := fair_cap(sizes, tokens - len(blocks))) >= _ROOM_FOR_DETAIL:
            return "\n".join(
                block if size <= cap else shrink(block, cap, counter.text, note)
                for block, size in zip(blocks, sizes, strict=True)
            )
    return shrink(message.text, tokens, counter.text, note)


def with_first_calls(entry: Entry, count: int, counter: TokenCounter) -> Message:
    """The message with its first `count` calls, its long texts cut, and a note of the other calls."""
    message, calls = entry.message, entry.message.tool_calls[:count]
    total = len(message.tool_calls)
    note = f"[cut: {total - count} of the {total} calls that were made here, and their results, did not fit]"
    text = shrink(message.text, USEFUL, counter.text, marker(entry))
    arguments = [shrink_arguments(call.arguments, USEFUL, counter.text, _BRIEF) for call in calls]
    texts = [f"{text}\n{note}".lstrip("\n"), *arguments]
    return _rebuilt(replace(message, tool_calls=calls), texts, media=False, reasoning=True)


def without_media(entry: Entry, counter: TokenCounter) -> Entry:
    message = entry.message
    if not message.media:
        return entry
    texts = [message.text, *(call.arguments for call in message.tool_calls)]
    return counted(_rebuilt(message, texts, media=False, reasoning=True), counter)


def fair_cap(sizes: Sequence[int], total: int) -> int:
    """The highest cap under which `sizes` sum to at most `total`: the small stay whole, the large share."""
    for done, size in enumerate(sorted(sizes)):
        share = total // (len(sizes) - done)
        if size > share:
            return max(0, share)
        total -= size
    return max(sizes, default=0)


def marker(entry: Entry) -> str:
    return f"[cut from {entry.tokens} tokens{_pointer(entry.seq) if entry.seq else ']'}"


def unnumbered(short: Message, whole: Message) -> Message:
    """`short` without the number in the markers that cutting `whole` gave it."""
    pointer = _pointer(short.seq or 0)
    if short.metadata.get(ORIGIN) != "shortened" or pointer in whole.text:
        return short
    content: Any = short.content
    if isinstance(content, str):
        content = content.replace(pointer, "]")
    elif content:
        content = [
            {**p, "text": p["text"].replace(pointer, "]")} if p["type"] == "text" else p for p in content
        ]
    calls = tuple(replace(call, arguments=call.arguments.replace(pointer, "]")) for call in short.tool_calls)
    return replace(short, content=content, tool_calls=calls)


def _pointer(seq: int) -> str:
    return f"; stored whole as message {seq}]"


def _rebuilt(message: Message, texts: Sequence[str], media: bool, reasoning: bool) -> Message:
    text, content = texts[0], message.content
    if message.media and not media:
        kinds = dict.fromkeys(part["type"].removesuffix("_url") for part in message.media)
        text = f"{text}\n[cut: {', '.join(kinds)}]".lstrip("\n")
    parts: list[Any] = []
    unplaced = [{"type": "text", "text": text}] if text else []
    for part in () if content is None or isinstance(content, str) else content:
        if part["type"] in TEXT_PARTS:
            parts, unplaced = parts + unplaced, []
        elif reasoning if part["type"] in REASONING_PARTS else media:
            parts.append(part)
    has_blocks = any(part["type"] != "text" for part in parts)
    calls = zip(message.tool_calls, texts[1:], strict=True)
    return marked(
        message,
        "shortened",
        content=parts + unplaced if has_blocks else text or (None if message.tool_calls else ""),
        tool_calls=tuple(replace(call, arguments=arguments) for call, arguments in calls),
        extra={k: v for k, v in message.extra.items() if reasoning or k not in REASONING_FIELDS},
    )

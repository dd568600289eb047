"""Shortens one message, leaving a marker that says what was cut."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shared_core.counters.base import TokenCounter
from shared_core.counters.parts import is_signed
from shared_core.messages import ORIGIN, REASONING_FIELDS, REASONING_PARTS, TEXT_PARTS, Message, Part, marked
from shared_core.providers.repairs import is_blank, signature_of
from shared_core.records import Entry
from shared_core.strategies.steps import counted
from shared_core.text.shrink import shrink, shrink_arguments

USEFUL = 60
"""A message is first cut to no fewer tokens than this."""
_BRIEF = "[cut]"
_MOVED = "[see above]"
_ROOM_FOR_DETAIL = 32
_THOUGHT = "reasoning_content"
"""DeepSeek and Kimi refuse a call without this field. It is not signed, so it can be cut like any text."""


def cut(entry: Entry, tokens: int, counter: TokenCounter) -> Entry:
    """Shorten `entry` to at most `tokens`, or as far as possible."""
    if entry.tokens <= tokens:
        return entry
    message = entry.message
    texts, calls = _texts(message), len(message.tool_calls)
    sizes = (
        [counter.text(text) for text in texts]
        if message.content is not texts[0] or texts[1:]
        else [entry.tokens]
    )
    least = sum(min(size, _ROOM_FOR_DETAIL) for size in sizes)
    blank = ["{}" if 0 < n <= calls else "" for n in range(len(texts))]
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
            else shrink(text, cap, counter.text, _BRIEF)
            if n > calls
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
    thought = [shrink(whole, USEFUL, counter.text, _BRIEF) for whole in _texts(message)[1 + total :]]
    texts = [f"{text}\n{note}".lstrip("\n"), *arguments, *thought]
    return _rebuilt(replace(message, tool_calls=calls), texts, media=False, reasoning=True)


def without_media(entry: Entry, counter: TokenCounter) -> Entry:
    message = entry.message
    if not message.media:
        return entry
    return counted(_rebuilt(message, _texts(message), media=False, reasoning=True), counter)


def fair_cap(sizes: Sequence[int], total: int) -> int:
    """The highest cap on each of `sizes` that keeps their sum within `total`."""
    for done, size in enumerate(sorted(sizes)):
        share = total // (len(sizes) - done)
        if size > share:
            return max(0, share)
        total -= size
    return max(sizes, default=0)


def marker(entry: Entry) -> str:
    return f"[cut from {entry.tokens} tokens{_pointer(entry.seq) if entry.seq else ']'}"


def unnumbered(short: Message, whole: Message) -> Message:
    """`short`, a shortened copy of `whole`, without "stored whole as message N" in its cut markers."""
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


def _texts(message: Message) -> list[str]:
    """What can be cut: the text, each call's arguments, and any reasoning that is plain text."""
    thought = message.extra.get(_THOUGHT)
    arguments = [call.arguments for call in message.tool_calls]
    return [message.text, *arguments, *([thought] if isinstance(thought, str) else [])]


def _rebuilt(message: Message, texts: Sequence[str], media: bool, reasoning: bool) -> Message:
    """`message` with `texts` in the place of its `_texts`."""
    text, end = texts[0], 1 + len(message.tool_calls)
    if message.media and not media:
        kinds = dict.fromkeys(part["type"].removesuffix("_url") for part in message.media)
        text = f"{text}\n[cut: {', '.join(kinds)}]".lstrip("\n")
    parts = _parts_around(text, message, media, reasoning)
    plain = parts in ([], [{"type": "text", "text": text}])
    extra = {k: v for k, v in message.extra.items() if reasoning or k not in REASONING_FIELDS}
    reported = message.reasoning_tokens
    if texts[end:]:
        extra[_THOUGHT] = texts[end]
        if texts[end] != message.extra[_THOUGHT] and not (reasoning and is_signed(message)):
            reported = None
    calls = zip(message.tool_calls, texts[1:end], strict=True)
    return marked(
        message,
        "shortened",
        content=text or (None if message.tool_calls else "") if plain else parts,
        tool_calls=tuple(replace(call, arguments=arguments) for call, arguments in calls),
        extra=extra,
        reasoning_tokens=reported,
    )


def _parts_around(text: str, message: Message, media: bool, reasoning: bool) -> list[Part]:
    """The parts that stay, with `text` in the place of the first text part."""
    parts: list[Part] = []
    for part in () if isinstance(message.content, str) else message.content or ():
        # The Responses API takes a reasoning item only with the item that followed it, known by its id.
        awaited = bool(parts) and parts[-1]["type"] == "reasoning" and "id" in parts[-1]
        if part["type"] in TEXT_PARTS:
            ties = signature_of(part) if reasoning else {}
            if awaited:
                ties |= {key: part[key] for key in ("id", "phase") if key in part}
            if ties and is_blank(part):
                parts.append(part)
            elif text or ties:
                parts.append({"type": "text", "text": text or _MOVED, **ties})
                text = ""
        elif reasoning if part["type"] in REASONING_PARTS else media:
            parts.append(part)
        elif awaited:
            parts.pop()
    return [*parts, {"type": "text", "text": text}] if text else parts

"""Makes summary items that quote, word for word, what the user asked of an agent."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import replace

from shared_core.messages import Message
from shared_core.records import SummaryItem
from shared_core.summarizers import ranks
from shared_core.text.go_ahead import is_empty_talk
from shared_core.text.quotes import one_line
from shared_core.text.sentences import sentences
from shared_core.text.speech import said, speaker

_LAST = 5
"""This many of the newest requests rank above most of the ledger. Very short requests are not counted."""
_BRIEF = 30
_TOKENS_FOR_AN_OLDER = 600
"""Beside the first request, one older request is kept for each this many tokens of the summary's limit."""
_LENGTHS = (8000, 2000, 620)
"""Characters of each wording of a long request."""
_QUESTION = 160
_TAG = re.compile(r"</?[\w-]+>|^/\w+$")
"""Markup and slash commands, which a host may send as the user."""


def with_requests(
    items: Sequence[SummaryItem], messages: Sequence[Message], task: Message | None, tokens: int
) -> list[SummaryItem]:
    """`items` updated with the user's requests in `messages`. `task` is the request now being worked on."""
    requests = {item.key: item for item in items if item.kind == "request"}
    for position, message in enumerate(messages):
        if message.role == "user" and not is_empty_talk(_TAG.sub("", message.text[:_QUESTION])):
            item = _request(message, messages[position - 1] if position else None)
            requests.pop(item.key, None)
            requests[item.key] = item
    ordered = sorted(requests.values(), key=lambda item: item.last)
    ranked, newer, first = [], 0, next(iter(ordered), None)
    for item in reversed(ordered):
        score = ranks.TASK if task and item.last == task.seq else ranks.REQUEST
        if newer >= _LAST and score != ranks.TASK:
            if len(item.text) < _BRIEF or (
                newer >= _LAST + tokens // _TOKENS_FOR_AN_OLDER and item is not first
            ):
                continue
            score = ranks.DECISION
        ranked.append(item if item.score == score else replace(item, score=score))
        newer += len(item.text) >= _BRIEF
    return [item for item in items if item.kind != "request"] + ranked[::-1]


def _request(message: Message, before: Message | None) -> SummaryItem:
    text, *shorter = dict.fromkeys(one_line(message.text, length) for length in _LENGTHS)
    label, seq = speaker(message), message.seq or 0
    # "Do it all" means nothing without the question that it answers.
    if len(text) < _BRIEF and before and before.role == "assistant":
        last = "".join(sentences(said(before)[-2 * _QUESTION :])[-1:])
        if last.endswith(("?", "？")) and len(last) <= _QUESTION:
            label = f'{label} (asked "{one_line(last, _QUESTION)}")'
    key = f"request {label} {zlib.crc32(text.encode(errors='replace'))}"
    return SummaryItem(
        text, "request", seq, seq, label, time=message.created_at, key=key, shorter=tuple(shorter)
    )

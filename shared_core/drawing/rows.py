"""A prompt's messages, each beside the ledger's reason for it."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from shared_core.messages import Message

COLOURS = {
    "system": "#332288",
    "summary": "#e69f00",
    "summarised": "#f3d492",
    "recalled": "#009e73",
    "kept": "#0072b2",
    "shortened": "#cc79a7",
    "other": "#6b7280",
    "left out": "#c9ced6",
    "free": "#eceef1",
}
"""By fate, from Okabe and Ito's and Tol's palettes for colour-blind readers. Any other fate is `other`."""
ABSENT = ("summarised", "left out")

_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")


class Reason(Protocol):
    """A line of a prompt's ledger."""

    @property
    def fate(self) -> str: ...
    @property
    def tokens(self) -> int: ...
    @property
    def reason(self) -> str: ...
    @property
    def seqs(self) -> Sequence[int]: ...
    @property
    def role(self) -> str: ...


class Row(NamedTuple):
    fate: str
    reason: str
    tokens: int
    seqs: Sequence[int]
    message: Message | None
    """As it is sent. None if the row stands for stored messages that are not."""


def rows_of(messages: Sequence[Message], ledger: Sequence[Reason]) -> list[Row]:
    """A row for each message and for each stretch that is absent, in the ledger's order."""
    lines = [line for line in ledger if line.role or line.fate in ABSENT]
    sent = [line for line in lines if line.fate not in ABSENT]
    if [line.role for line in sent] == [message.role for message in messages]:
        waiting = iter(messages)
        return [_row(line, None if line.fate in ABSENT else next(waiting)) for line in lines]
    # Strict alternation merges and adds messages, so only their numbers lead back to the lines.
    own = {seq: line for line in sent if line.fate != "recalled" for seq in line.seqs}
    rows = [_row(line, None) for line in lines if line.fate in ABSENT]
    for message in messages:
        line = own.get(message.seq or 0)
        fate, why = (line.fate, line.reason) if line else ("reshaped", "the roles have to alternate")
        rows.append(Row(fate, why, 0, line.seqs if line else (), message))
    return rows


def _row(line: Reason, message: Message | None) -> Row:
    return Row(line.fate, line.reason, line.tokens, line.seqs, message)


def words_of(message: Message) -> str:
    """Its text, with a line for each tool call and for each part that is not text."""
    media = [f"[{part['type']}]" for part in message.media]
    calls = [f"→ {call.name}({call.arguments})" for call in message.tool_calls]
    return legible("\n".join(filter(None, [message.text, *media, *calls])))


def legible(text: str) -> str:
    """`text`, with what neither HTML nor UTF-8 can hold spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)

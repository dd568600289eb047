"""A prompt's messages, each beside the ledger's reason for it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from shared_core.messages import ORIGIN, SYSTEM_ROLES, Message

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
"""A colour for each `Line.fate`, from Okabe and Ito's and Tol's palettes for colour-blind readers."""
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
    """The message's tokens. 0 if it is not sent, or if the ledger does not give them."""
    spans: list[tuple[int, int]]
    """The first and last number of each stretch of stored messages that it is about."""
    message: Message | None
    """The message as it is sent. None if the row stands for stored messages that are left out."""


def rows_of(messages: Sequence[Message], ledger: Sequence[Reason]) -> list[Row]:
    """A row for each message, and one for neighbours that are absent for the same reason."""
    rows: list[Row] = []
    for row in _paired(messages, [line for line in ledger if line.role or line.fate in ABSENT]):
        if row.message is None and rows and (rows[-1].fate, rows[-1].reason) == (row.fate, row.reason):
            rows[-1].spans.extend(row.spans)
        else:
            rows.append(row)
    return rows


def _paired(messages: Sequence[Message], lines: Sequence[Reason]) -> Iterator[Row]:
    sent = [line for line in lines if line.fate not in ABSENT]
    if [line.role for line in sent] == [message.role for message in messages]:
        waiting = iter(messages)
        yield from (_row(line, None if line.fate in ABSENT else next(waiting)) for line in lines)
        return
    # Strict alternation merges and adds messages, so only their numbers lead back to the lines.
    own = {seq: line for line in sent if line.fate != "recalled" for seq in line.seqs}
    yield from (_row(line, None) for line in lines if line.fate in ABSENT)
    for message in messages:
        if line := own.get(message.seq or 0):
            yield _row(line, message)._replace(tokens=0)
        else:
            fate = "system" if message.role in SYSTEM_ROLES else message.metadata.get(ORIGIN, "pending")
            yield Row(fate, "", 0, [], message)


def _row(line: Reason, message: Message | None) -> Row:
    spans: list[tuple[int, int]] = []
    if isinstance(line.seqs, range):
        spans.append((line.seqs[0], line.seqs[-1]))
    else:
        for seq in line.seqs:
            first = spans.pop()[0] if spans and spans[-1][1] == seq - 1 else seq
            spans.append((first, seq))
    return Row(line.fate, line.reason, line.tokens, spans, message)


def words_of(message: Message) -> str:
    """The text of `message`, with a line for each tool call and for each part that is not text."""
    media = [f"[{part['type']}]" for part in message.media]
    calls = [f"→ {call.name}({call.arguments})" for call in message.tool_calls]
    return legible("\n".join(filter(None, [message.text, *media, *calls])))


def legible(text: str) -> str:
    """`text` with control characters and lone surrogates escaped."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)

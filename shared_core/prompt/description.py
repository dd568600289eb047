"""A prompt as plain JSON data, for tracers. It holds no message text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from shared_core.prompt.prompt import Line, Prompt
from shared_core.prompt.rows import rows_of
from shared_core.records import Compaction


def described(prompt: Prompt) -> dict[str, Any]:
    """The size of `prompt`, and what became of the messages that it does not hold whole."""
    ledger = prompt.ledger()
    shares: Counter[str] = Counter()
    for line in ledger:
        shares[line.fate] += line.tokens
    return {
        "budget": prompt.budget,
        "tokens": prompt.tokens,
        "shares": {fate: tokens for fate, tokens in shares.items() if tokens},
        "summarised": _stretches(ledger, "summarised"),
        "left_out": _stretches(ledger, "left out"),
        "shortened": [
            {"seq": line.seqs[0] if line.seqs else None, "tokens": line.tokens, "reason": line.reason}
            for line in ledger
            if line.fate == "shortened"
        ],
        "recalled": [source._asdict() for source in prompt._block.scored] if prompt._block else [],
        "compaction": _figures(prompt.compacted) if prompt.compacted else None,
    }


def _stretches(ledger: Sequence[Line], fate: str) -> list[dict[str, Any]]:
    rows = rows_of((), [line for line in ledger if line.fate == fate])
    return [{"first": first, "last": last, "reason": row.reason} for row in rows for first, last in row.spans]


def _figures(compaction: Compaction) -> dict[str, Any]:
    figures = {field.name: getattr(compaction, field.name) for field in fields(compaction)}
    del figures["details"]
    return figures | {"time": compaction.time.isoformat()}

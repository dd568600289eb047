"""HTML for a notebook's cell. It has inline styles and no script, so an untrusted notebook shows it too."""

from collections import Counter
from collections.abc import Sequence
from html import escape
from typing import Protocol

from shared_core.messages import Message
from shared_core.prompt.rows import COLOURS, Reason, Row, legible, rows_of, words_of

# A notebook is saved with its outputs, so a drawing stays small however large the prompt.
_FIRST_ROWS, _LAST_ROWS = 8, 24
_PREVIEW, _LONGEST = 140, 2000
_CELL = "padding:4px 8px;text-align:left;vertical-align:top;border-top:1px solid #8883"
# MathJax would typeset whatever stands between two dollar signs.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


class Drawable(Protocol):
    @property
    def messages(self) -> Sequence[Message]: ...
    @property
    def tokens(self) -> int: ...
    @property
    def budget(self) -> int: ...
    def ledger(self) -> Sequence[Reason]: ...


def drawn(prompt: Drawable, title: str) -> str:
    """HTML for `prompt`: a bar that shows how the budget is used, and a table of messages with reasons."""
    ledger, count = prompt.ledger(), len(prompt.messages)
    figures = f"{count:,} message{'s' * (count != 1)}, {prompt.tokens:,} of {prompt.budget:,} tokens"
    if prompt.tokens > prompt.budget:
        figures += "; the next prompt will be made to fit"
    return (
        f'<div class="{_NO_MATHS}" style="font:13px/1.45 system-ui,sans-serif;max-width:60em">'
        f"<div><b>{escape(legible(title))}</b> &middot; {figures}</div>"
        f"{_bar(ledger)}{_table(rows_of(prompt.messages, ledger))}</div>"
    )


def _bar(ledger: Sequence[Reason]) -> str:
    shares: Counter[str] = Counter()
    for line in ledger:
        shares[line.fate] += line.tokens
    shares = +shares
    parts = "".join(
        f'<div style="width:{tokens / shares.total():.2%};background:{_colour(fate)}"></div>'
        for fate, tokens in shares.items()
    )
    key = " &ensp;".join(f"{_label(fate)}&nbsp;{tokens:,}" for fate, tokens in shares.items())
    return f'<div style="display:flex;gap:1px;height:16px;margin:6px 0">{parts}</div><div>{key}</div>'


def _table(rows: Sequence[Row]) -> str:
    lines, between = [], len(rows) - _FIRST_ROWS - _LAST_ROWS
    if between > 1:
        gap = f'<tr><td colspan="4" style="{_CELL}"><i>{between:,} more rows: see explain()</i></td></tr>'
        lines = [*map(_row, rows[:_FIRST_ROWS]), gap, *map(_row, rows[-_LAST_ROWS:])]
    body = "".join(lines or map(_row, rows))
    return (
        f'<table style="border-collapse:collapse;table-layout:auto;font:inherit;margin:8px 0">{body}</table>'
    )


def _row(row: Row) -> str:
    if row.message:
        number = f" #{row.message.seq}" if row.message.seq else ""
        who, text = f"{row.message.role}{number}", _text(words_of(row.message))
    else:
        numbers = (f"#{first}" if first == last else f"#{first}–{last}" for first, last in row.spans)
        who, text = "", f"<i>Not sent: {', '.join(numbers)}</i>"
    why = f'{_label(row.fate)}<br><span style="opacity:.7">{escape(legible(row.reason))}</span>'
    cells = (escape(who).replace(" ", "&nbsp;"), text, why, f"{row.tokens:,}" if row.tokens else "")
    return "<tr>" + "".join(f'<td style="{_CELL}">{cell}</td>' for cell in cells) + "</tr>"


def _text(text: str) -> str:
    style = 'style="white-space:pre-wrap;overflow-wrap:anywhere"'
    if len(text) <= _PREVIEW:
        return f"<div {style}>{escape(text)}</div>"
    rest = f"… ({len(text) - _LONGEST:,} more characters)" if len(text) > _LONGEST else ""
    return (
        f'<details><summary style="overflow-wrap:anywhere">{escape(text[:_PREVIEW])}…</summary>'
        f"<div {style}>…{escape(text[_PREVIEW:_LONGEST])}{rest}</div></details>"
    )


def _label(fate: str) -> str:
    return f'<span style="color:{_colour(fate)}">■</span>&nbsp;{escape(fate).replace(" ", "&nbsp;")}'


def _colour(fate: str) -> str:
    return COLOURS.get(fate, COLOURS["other"])

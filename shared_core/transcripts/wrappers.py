"""Finds where a transcript starts, below a title or inside a Markdown fence, and whether it is JSON."""

import re
import textwrap

from shared_core.transcripts.conversation import TranscriptError
from shared_core.transcripts.file_state import Reading
from shared_core.transcripts.labels import label_of

FENCE = re.compile(r"[ \t]*(`{3,}(?!`)|~{3,}(?!~))([^`]*)")
_JSON = re.compile(r'[\s\ufeff]*(?:\[\s*(?:[\[\]{"]|$)|\{\s*(?:["\'}]|$)|"[\[{])')
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_MOST_TITLE_LINES = 12
_EXPECTED = 'expected JSON, or turns that start with "User:" and "Assistant:"'


def unwrap(text: str, reading: Reading) -> tuple[str, bool]:
    """The transcript without its title or fence, and whether it is JSON. Line numbers are preserved."""
    # JSON writes a message's own escape character as \u001b, so only a terminal's colours go.
    lines = _COLOUR.sub("", text).replace("\n\ufeff", "\n").rstrip("\x1a").split("\n")
    start, is_json = _start(lines, reading.format)
    end, opening = len(lines), ""
    for n, line in enumerate(lines[:start]):
        if fence := FENCE.fullmatch(line):
            opening = "" if opening else fence[1]
        elif line.strip():
            reading.note("Skipped a line above the transcript", f"line {n + 1}")
    if opening:
        fences = [n for n in range(start, end) if lines[n].lstrip().startswith(opening)]
        closing = (fences[0] if is_json else fences[-1]) if fences else end
        end = closing if closing == end or not lines[closing].strip().strip(opening[0]) else end
    for n in range(end + 1, len(lines)):
        if _JSON.match(lines[n]) or label_of(lines[n]):
            raise TranscriptError.at(f"line {n + 1}", "the transcript goes on outside its code fence.")
        if lines[n].strip():
            reading.note("Skipped a line below the transcript", f"line {n + 1}")
    body = "\n" * start + "\n".join(lines[start:end])
    if is_json or not lines[start][0].isspace():
        return body, is_json
    head, _, rest = textwrap.dedent(body[start:]).partition("\n")
    return "\n" * start + f"{head.lstrip()}\n{rest}", False


def _start(lines: list[str], format: str | None) -> tuple[int, bool]:
    filled = (n for n, line in enumerate(lines) if line.strip())
    first = None
    for count, n in enumerate(filled):
        first = n if first is None else first
        if format != "text" and _JSON.match(lines[n]):
            return n, True
        if format in (None, "text") and label_of(lines[n].lstrip()):
            return n, False
        # A line with a JSON key is the rest of a damaged file, and no title.
        if count == _MOST_TITLE_LINES or '":' in lines[n]:
            break
    if first is None:
        raise TranscriptError("the file is empty.")
    expected = _EXPECTED if format is None else f"expected the format {format}"
    raise TranscriptError.at(f"line {first + 1}", f"{expected}, not {lines[first].strip()[:30]!r}.")

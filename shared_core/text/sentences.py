"""Text to sentences, in any script."""

import re
from operator import add

# A full stop counts only before a space, so that numbers, paths and URLs stay whole. The pattern opens with
# a set of characters, which lets the search skip all others.
_END = re.compile(
    r"([\r\n.!?…。！？؟।])(?:(?<=[\r\n])"
    r"|(?<=[.!?…])(?<!\b[A-Z]\.)(?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\b[ei]\.[ge]\.)(?<!\bvs\.)[ \t]"
    r"|(?<=[。！？؟।])(?![。！？”’」』）]))"
)


def sentences(text: str) -> list[str]:
    """The sentences and lines of `text`, each word for word."""
    parts = _END.split(text)
    ended = map(add, parts[::2], [*parts[1::2], ""])
    return list(filter(None, map(str.strip, ended)))


def whole_sentences(text: str) -> list[str]:
    """Like `sentences`, but a part that opens with a digit or a small letter continues the one before."""
    spans: list[list[int]] = []
    end = 0
    for part in sentences(text):
        start = text.index(part, end)
        goes_on = part[0].islower() or (part[0].isdigit() and "\n" not in text[end:start])
        if spans and goes_on and text[end:start].count("\n") < 2:
            spans[-1][1] = end = start + len(part)
        else:
            spans.append([start, end := start + len(part)])
    return [text[start:stop] for start, stop in spans]

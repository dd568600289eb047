"""Text made fit to stand on one line of a summary."""

from shared_core.text.secrets import redact

_MARGIN = 2000
"""Characters read beyond a cut, so that a credential which spans it is still recognised."""


def one_line(text: str, most: int) -> str:
    """`text` on one line with credentials hidden, cut after a whole word if it exceeds `most` characters."""
    line = " ".join(redact(text[: most + _MARGIN]).split())
    if len(line) <= most and len(text) <= most + _MARGIN:
        return line
    head, space, _ = line[: most + 1].rpartition(" ")
    return f"{head if space and len(head) > most // 2 else line[:most]} …"

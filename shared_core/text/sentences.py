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

"""Text to sentences, in any script."""

import re

# A full stop counts only before a space, so that numbers, paths and URLs stay whole.
_BREAK = re.compile(
    r"[\r\n]+"
    r"|(?<=[.!?…])(?<!\b[A-Z]\.)(?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\b[ei]\.[ge]\.)(?<!\bvs\.)[ \t]+"
    r"|(?<=[。！？؟।])(?![。！？”’」』）])"
)


def sentences(text: str) -> list[str]:
    """The sentences and lines of `text`, each word for word."""
    return [stripped for part in _BREAK.split(text) if (stripped := part.strip())]

"""Wraps quoted history in tags, so that a model can tell it from instructions."""

import re

_TAGS = {"summary", "recalled", "history", "notes", "result"}


def fenced(tag: str, note: str, body: str) -> str:
    """`body` between tags that nothing in it can close or imitate."""
    if "<" in body:
        names = "|".join(map(re.escape, sorted({tag, *_TAGS})))
        # The second run of blanks needs the slash before it, or a long run would be tried at every split.
        body = re.sub(rf"<(?=\s*(?:/\s*)?(?:{names})\b)", "‹", body, flags=re.IGNORECASE)
    return f"<{tag}>\n{note}\n{body}\n</{tag}>" if note else f"<{tag}>\n{body}\n</{tag}>"

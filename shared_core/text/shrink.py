"""One text, shortened to a number of tokens in the way that suits its structure."""

from shared_core.text.excerpt import excerpts
from shared_core.text.fit import CHARACTERS_PER_TOKEN, Count, largest
from shared_core.text.json_text import dump, parse
from shared_core.text.shrink_json import shrink_json


def shrink(text: str, tokens: int, count: Count, marker: str) -> str:
    """`text` if it fits in `tokens`, or else the best of it with `marker` inside.

    JSON stays valid, a log keeps its ends and its errors, and other text keeps its ends. The result is
    above `tokens` only if the marker alone is.
    """
    if _fits(text, tokens, count):
        return text
    data = parse(text)
    if data is not None:
        quoted = dump(marker)
        return shrink_json(data, tokens, count, marker) or (quoted if count(quoted) <= tokens else marker)
    most = min(len(text), tokens * CHARACTERS_PER_TOKEN)
    return largest(excerpts(text, marker), most, tokens, count) or marker


def shrink_arguments(text: str, tokens: int, count: Count, marker: str) -> str:
    """Like `shrink`, but always a JSON object, as providers demand of a tool call; at the least `{}`."""
    data = parse(text)
    if not isinstance(data, dict):
        data = {"input": text if data is None else data}
        text = dump({"input": text}, spaced=True)
    if _fits(text, tokens, count):
        return text
    # Frameworks parse arguments and write them out again with spaces, so that is the form to fit.
    return _spaced(shrink_json(data, tokens, lambda compact: count(_spaced(compact)), marker) or "{}")


def _spaced(compact: str) -> str:
    return dump(parse(compact), spaced=True)


def _fits(text: str, tokens: int, count: Count) -> bool:
    # No token is this long, so a huge text need not be counted to know that it is too large.
    return len(text) <= max(tokens, 0) * 256 and count(text) <= tokens

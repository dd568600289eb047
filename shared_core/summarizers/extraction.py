"""The sentences of messages, scored by their cues and by TF-IDF."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from math import log, sqrt
from typing import NamedTuple

from shared_core.messages import Message
from shared_core.summarizers.cues import ERROR, PLEASANTRIES, cue_score, is_noise
from shared_core.text.excerpt import error_lines, excerpts
from shared_core.text.json_text import parse
from shared_core.text.secrets import redact
from shared_core.text.sentences import sentences

_LONGEST = 320
"""Characters of a sentence."""
_MOST_ERRORS = 2
_WEIGHT = 0.9
"""The most that TF-IDF adds, so that it orders sentences within a cue's tier and not across tiers."""
_WORD = re.compile(r"\w+")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_ASCII_WORDS = bytes(c if chr(c).isalnum() or c == ord("_") else ord(" ") for c in range(256))


class Sentence(NamedTuple):
    score: float
    cue: float
    place: int
    text: str
    message: Message


def ranked_sentences(messages: Sequence[Message]) -> list[Sentence]:
    """Each distinct sentence that says something, best first."""
    found: dict[str, tuple[str, Message, set[str], float]] = {}
    for message in messages:
        user = message.role in ("user", "system", "developer")
        result = message.role in ("tool", "function")
        for text in _reports(message.text) if result else _statements(message.text):
            lowered = text.lower().replace("’", "'")
            words, unspaced = _words(lowered)
            content = words - PLEASANTRIES
            if not content:
                continue
            cue = ERROR if result else cue_score(text, lowered, words, user=user, unspaced=unspaced)
            if cue > ERROR + 1 or result or not is_noise(lowered):
                found.setdefault(lowered, (text, message, content, cue))
    spread = Counter(chain.from_iterable([entry[2] for entry in found.values()]))
    # With a sentence as the document, a term's frequency is 1 or 0, and its weight is its IDF.
    by_spread = {n: log(1 + len(found) / n) / log(1 + len(found)) for n in set(spread.values())}
    weight = {word: by_spread[n] for word, n in spread.items()}.__getitem__
    ranked = []
    for place, (text, message, words, cue) in enumerate(found.values()):
        density = sum(sorted(map(weight, words))) / sqrt(len(words) + 4)
        score = _WEIGHT * density / (density + 2) * (1.0 if message.role == "user" else 0.8)
        ranked.append(
            Sentence(round(cue + score * (0.5 if text[-1] in "?？" else 1), 4), cue, place, text, message)
        )
    ranked.sort(key=lambda sentence: -sentence.score)
    return ranked


def tidy(text: str) -> str:
    """On one line, and of a length that a summary can afford."""
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST else excerpts(text, "…")(_LONGEST)


def speaker(message: Message) -> str:
    name = " ".join((message.name or "").split())[:40]
    if message.role in ("tool", "function"):
        return f"tool {name}".rstrip()
    return name or message.role


def _statements(text: str) -> list[str]:
    text = redact(text)
    if "```" in text:
        text = _CODE.sub("\n", text)
    return [] if parse(text) is not None else sentences(text)


def _reports(text: str) -> Iterator[str]:
    """Of a tool's output, only its last errors are worth a sentence; its facts are kept as values."""
    if len(text) <= _LONGEST or parse(text) is None:
        yield from error_lines(redact(text))[-_MOST_ERRORS:]


def _words(lowered: str) -> tuple[set[str], bool]:
    """The distinct words, and whether some are in a script without spaces, which counts by pairs."""
    if lowered.isascii():
        return set(lowered.encode().translate(_ASCII_WORDS).decode().split()), False
    runs = _UNSPACED.findall(lowered)
    words = set(_WORD.findall(_UNSPACED.sub(" ", lowered) if runs else lowered))
    words.update(run[n : n + 2] for run in runs for n in range(max(1, len(run) - 1)))
    return words, bool(runs)

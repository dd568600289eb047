"""The sentences of messages, scored by their cues and by TF-IDF."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain, compress
from math import log, sqrt
from operator import attrgetter, itemgetter
from typing import NamedTuple

from shared_core.messages import Message
from shared_core.summarizers import cues
from shared_core.summarizers.noise import PLEASANTRIES, is_noise
from shared_core.text.excerpt import error_lines, excerpts
from shared_core.text.json_text import parse
from shared_core.text.secrets import redact
from shared_core.text.sentences import sentences

_LONGEST = 320
"""Characters of a sentence."""
_SHORT = 45
_POOL = 6
_MOST_ERRORS = 2
_WEIGHT = 0.9
"""The most that TF-IDF adds, so that it orders sentences within a cue's tier rather than across tiers."""
_USERS = ("user", "system", "developer")
_RESULTS = ("tool", "function")
_WORD = re.compile(r"\w+")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_DIGIT = re.compile(r"[0-9]")
_ASCII_WORDS = bytes(c if chr(c).isalnum() or c == ord("_") else ord(" ") for c in range(256))


class Sentence(NamedTuple):
    score: float
    cue: float
    place: tuple[int, int]
    text: str
    message: Message


def ranked_sentences(
    messages: Sequence[Message], wanted: float, correcting: list[Message] | None = None, *, few: bool = False
) -> list[Sentence]:
    """Distinct sentences, best first: all that have a cue, and others enough to choose `wanted` characters.

    Messages are ranked before sentences are, so that most of them never have to be split. If only a `few`
    are wanted, only the longest messages are ranked, since density grows with length. Those that may hold a
    correction are added to `correcting`, in order, while their words are at hand.
    """
    texts = list(map(readable, messages))
    lowered = list(map(_lowered, texts))
    listed = list(map(_words_in, lowered))
    cued = [cues.ANY_WORDS.intersection(words) for words in listed]
    if correcting is not None:
        likely = compress(messages, map(cues.may_correct, lowered, cued))
        correcting += [message for message in likely if message.role not in _RESULTS]
    longest = sorted(range(len(texts)), key=list(map(len, texts)).__getitem__, reverse=True)
    pool = _POOL if few else len(texts)
    documents = [set(listed[n]) for n in longest[:pool]]
    density = _density(documents)
    densities = dict(zip(longest, map(density, documents), strict=False))
    found: dict[str, Sentence] = {}
    for n in (*sorted(densities, key=densities.__getitem__, reverse=True), *longest[pool:]):
        message = messages[n]
        if wanted <= 0 and message.role == "assistant" and cues.OTHERS_WORDS.isdisjoint(cued[n]):
            continue
        user, floor = message.role in _USERS, cues.ERROR if message.role in _RESULTS else 0.0
        own = cues.cues_in(lowered[n], cued[n], user=user)
        named = user and ("m" in cued[n] or "am" in cued[n]) and cues.introduces(texts[n])
        if not (wanted > 0 or own or named or (floor and texts[n])):
            continue
        plain, safe = wanted > 0, redact(texts[n])
        said = safe.splitlines() if floor else sentences(safe)
        # Beside a much longer sentence, a short one without a cue is mostly a courtesy.
        least = 0 if own or named or floor or not few else min(_SHORT, max(map(len, said), default=0) // 2)
        for place, text in enumerate(said):
            if len(text) < least:
                continue
            low = _lowered(text)
            if named and cues.introduces(text):
                cue = cues.IDENTITY
            else:
                cue = (own and cues.cue_score(low, own, lowered[n])) or floor
            if not (cue or plain) or (not floor and cue <= cues.REQUEST and is_noise(low)):
                continue
            key = low if cue else _DIGIT.sub("", low)
            if key not in found and (content := words_of(low) - PLEASANTRIES):
                weight = density(content) * (1.0 if user else 0.8) * (0.5 if text[-1] in "?？:：" else 1.0)
                found[key] = Sentence(cue + _WEIGHT * weight, cue, (n, place), text, message)
                wanted -= len(text)
    return sorted(found.values(), key=attrgetter("score"), reverse=True)


def tidy(text: str) -> str:
    """On one line, and of a length that a summary can afford."""
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST else excerpts(text, "…")(_LONGEST)


def speaker(message: Message) -> str:
    name = " ".join((message.name or "").split())[:40]
    return f"tool {name}".rstrip() if message.role in _RESULTS else name or message.role


def readable(message: Message) -> str:
    """Prose without its code blocks; of a tool's output the last errors, as its facts are kept as values."""
    text = message.text
    if message.role in _RESULTS:
        if len(text) > _LONGEST and parse(text) is not None:
            return ""
        return "\n".join(error_lines(redact(text))[-_MOST_ERRORS:])
    if "```" in text:
        text = _CODE.sub("\n", text)
    return text if text[:1].isalpha() or parse(text) is None else ""


def _density(documents: Sequence[set[str]]) -> Callable[[set[str]], float]:
    """From a text's words to their summed IDF over the root of their number, scaled to under 1."""
    spread = Counter(chain.from_iterable(documents))
    rarity = _rarity(len(documents))

    def density(words: set[str]) -> float:
        if len(words) > 1:  # Only then does itemgetter give a tuple.
            rarities = itemgetter(*itemgetter(*words)(spread))(rarity)
        else:
            rarities = [rarity[spread[word]] for word in words]
        total: float = sum(rarities) / sqrt(len(words) + 4)
        return total / (total + 2000)

    return density


@lru_cache(maxsize=32)
def _rarity(documents: int) -> tuple[int, ...]:
    """A word's IDF, by the number of documents that have it."""
    # Whole numbers, so that a sum does not depend on the order in which a set happens to hold its words.
    return tuple(
        int(1000 * log(1 + documents / max(n, 1), 1 + max(documents, 1))) for n in range(documents + 1)
    )


def _lowered(text: str) -> str:
    return text.lower().replace("’", "'")


def words_of(lowered: str) -> set[str]:
    """The distinct words. A script without spaces counts by pairs of characters."""
    return set(_words_in(lowered))


def _words_in(lowered: str) -> list[str]:
    if lowered.isascii():
        return lowered.encode().translate(_ASCII_WORDS).decode().split()
    runs = _UNSPACED.findall(lowered)
    if not runs:
        return _WORD.findall(lowered)
    pairs = (run[n : n + 2] for run in runs for n in range(max(1, len(run) - 1)))
    return [cues.UNSPACED, *pairs, *_WORD.findall(_UNSPACED.sub(" ", lowered))]

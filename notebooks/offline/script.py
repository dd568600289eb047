"""The written chats, and how a stand-in replies. It knows nothing of ctxwin and keeps no state."""

import re
from pathlib import Path

CHATS = Path(__file__).parent.parent / "chats"
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
COMMON = re.compile("and|are|did|does|for|has|have|how|our|should|the|was|what|when|where|which|who|you")


def turns(name):
    """The (user, assistant) pairs of a chat."""
    lines = (CHATS / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    texts = [line.split(": ", 1)[1] for line in lines]
    return list(zip(texts[::2], texts[1::2], strict=True))


SCRIPT = dict(turn for path in CHATS.glob("*.txt") for turn in turns(path.stem))


def reply(texts):
    """The scripted line, or else the sentence of the prompt that shares most words with the question."""
    *earlier, question = texts
    if question in SCRIPT:
        return SCRIPT[question]
    if not question.endswith("?"):
        return "Thank you, I have noted that."
    sentences = [part for part in SENTENCE_END.split("\n".join(earlier)) if "?" not in part]
    wanted = _words(SENTENCE_END.split(question)[-1])
    # Of equal matches the last wins, as a correction comes after what it corrects.
    best = max(reversed(sentences), key=lambda sentence: len(wanted & _words(sentence)), default="")
    if 2 * len(wanted & _words(best)) < len(wanted):
        return "I don't know."
    return 'I have this: "{}"'.format(re.sub(r"^\W*((user|assistant): )?", "", best, flags=re.I))


def _words(text):
    return {word[:5] for word in re.findall(r"\w{3,}", text.lower()) if not COMMON.fullmatch(word)}

"""Traits: bit flags that the index stores for each passage, so that ranking need not read the message."""

import re
from collections.abc import Sequence

from shared_core.text.cues import cues_of
from shared_core.text.index.marks import corrects, tells_time
from shared_core.text.sentences import sentences

MACHINE = 1 << 0
"""An assistant or a tool wrote the passage."""
ASKS = 1 << 1
"""The passage's message ends with a question."""
TIME = 1 << 2
FIRST_PERSON = 1 << 3
"""The passage has a statement about its writer."""
LIKING = 1 << 4
"""The passage states a liking, a habit or a refusal of its writer's."""
CHANGE = 1 << 5
"""The passage may withdraw or change something that was said before."""
FRAMED = 1 << 6
"""The passage is pasted, translated or invented text, and another passage says so."""
PERSONAL_SHIFT = 7
"""The offset of a two-bit level, 0 to 3: how likely the passage is a rule or a fact about its writer."""

_LEVELS = (0.3, 0.6, 0.85)
_CHANGE, _FRAME, _SURE_FRAME = 0.3, 0.2, 0.5
_MOST_READ = 40
"""How many passages of a message are classified. Later ones are taken for pasted text."""
_I = re.compile(r"\b(?:i|my|we|our)\b|我|私|僕|\bich\b|\bmein|\bje\b|\byo\b|\bя\b")
_LIKING = re.compile(
    r"\b(?:prefer\w*|(?:dis)?likes?|loves?|enjoy\w*|hate|favou?rite|fan of|avoid\w*|refuse|aversion|averse"
    r"|allerg\w+|intoleran\w+|can['’]?t stand|cannot stand|interest(?:ed)? in|always|never|only"
    r"|usually|strictly|won['’]t|will not|not (?:want|eat|use))\b|喜欢|讨厌|从不|好き|嫌い"
)
_WISH = re.compile(
    r"(?:'d|’d|would) (?:\w+ )?(?:like|love)|\b(?:feels?|looks?|sounds?|something|things?) like"
)


def traits_of(passages: Sequence[str]) -> list[int]:
    """The bit flags of each passage of a person's message."""
    read = [_read(text) for text in passages[:_MOST_READ]]
    frames = [frame for _, frame in read]
    closes = len(read) > 1 and frames[-1] >= _SURE_FRAME
    traits = []
    for n, (own, frame) in enumerate(read):
        lead = max(frames[:n], default=0.0)
        if closes or max(lead, frame) >= _SURE_FRAME:
            own &= TIME  # A rule or fact in pasted text is not the writer's.
        traits.append(own | FRAMED * (lead >= _FRAME or (closes and n < len(read) - 1)))
    return traits + [FRAMED] * (len(passages) - len(read))


def frame_in(passages: Sequence[str]) -> int:
    """The index of the passage most likely to introduce the others as pasted text, as "She wrote:" does."""
    frames = [_read(text)[1] for text in passages]
    return frames.index(max(frames))


def _read(passage: str) -> tuple[int, float]:
    """A passage's own flags, and how likely it is to introduce someone else's words."""
    traits = TIME * tells_time(passage) | CHANGE * corrects(passage)
    personal = frame = 0.0
    for sentence in sentences(passage):
        cues, lowered = cues_of(sentence), sentence.lower()
        personal = max(personal, cues.rule + cues.vital + cues.personal)
        frame = max(frame, cues.frame, _FRAME * sentence.endswith((":", "：")))
        traits |= CHANGE * (cues.change >= _CHANGE)
        if cues.request < 0.5 and not sentence.endswith(("?", "？")) and _I.search(lowered):
            traits |= FIRST_PERSON | LIKING * bool(_LIKING.search(_WISH.sub("", lowered)))
    return traits | sum(personal >= level for level in _LEVELS) << PERSONAL_SHIFT, frame

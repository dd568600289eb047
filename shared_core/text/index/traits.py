"""What the index notes of a passage beside its words, so that ranking needs to read no message."""

import re
from collections.abc import Sequence

from shared_core.text.cues import cues_of
from shared_core.text.index.marks import corrects, tells_time
from shared_core.text.sentences import sentences

MACHINE = 1 << 0
"""An assistant or a tool wrote it."""
ASKS = 1 << 1
"""Its message ends with a question."""
TIME = 1 << 2
FIRST_PERSON = 1 << 3
"""It has a statement about its writer."""
LIKING = 1 << 4
"""That statement is of a liking, a habit or a refusal."""
CHANGE = 1 << 5
"""It may withdraw or change something that was said before."""
FRAMED = 1 << 6
"""It is pasted, translated or invented text, and another passage says so."""
PERSONAL_SHIFT = 7
"""From here, two bits: how likely it is to be a rule or a fact about its writer, from 0 to 3."""

_LEVELS = (0.3, 0.6, 0.85)
_CHANGE, _FRAME, _SURE_FRAME = 0.3, 0.2, 0.5
_MOST_READ = 40
"""Passages at the start of a message. A person's text beyond that was pasted."""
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
    """The traits of each passage of a person's message."""
    read = [_read(text) for text in passages[:_MOST_READ]]
    frames = [frame for _, frame in read]
    closes = len(read) > 1 and frames[-1] >= _SURE_FRAME
    traits = []
    for n, (own, frame) in enumerate(read):
        lead = max(frames[:n], default=0.0)
        if closes or max(lead, frame) >= _SURE_FRAME:
            own &= TIME  # Another's rule or fact is none of the writer's.
        traits.append(own | FRAMED * (lead >= _FRAME or (closes and n < len(read) - 1)))
    return traits + [FRAMED] * (len(passages) - len(read))


def frame_in(passages: Sequence[str]) -> int:
    """The place of the passage that likeliest says whose words the others are."""
    frames = [_read(text)[1] for text in passages]
    return frames.index(max(frames))


def _read(passage: str) -> tuple[int, float]:
    """Its own traits, and how likely it is to introduce another's words."""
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

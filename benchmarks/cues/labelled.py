"""Sentences that a language model wrote and labelled, in one file for each class."""

from pathlib import Path
from zlib import crc32

from shared_core.text.cues import Cues

_FOLDER = Path(__file__).with_name("sentences")
_ONE_IN = 10


def labelled(*, held_out: bool) -> list[tuple[str, str]]:
    """Each sentence with its class: the tenth that the scorer never sees, or the rest."""
    return [
        (sentence, name)
        for name in Cues._fields
        for sentence in (_FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
        if (crc32(sentence.encode()) % _ONE_IN == 0) == held_out
    ]

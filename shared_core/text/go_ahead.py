"""Recognises a message that asks for nothing new: a courtesy, or the word to go on."""

import re

_GO_ON = """continue proceed resume go ahead going carry on keep next again retry try do yes yeah yep
    sure continúa continua sigue sí weiter ja oui continuez продолжай продолжи дальше да 继续 繼續 接着 続けて
    계속"""
_COURTESIES = """ok okay k please thanks thank you great good fine cool nice perfect alright right
    sounds got it that s is so and now then just the with work working from where left off hi hello bye
    very much a lot danke bitte merci gracias спасибо 好 好的 请 吧 谢谢 はい ください 네"""
_GO_WORDS = frozenset(_GO_ON.split())
_EMPTY_WORDS = _GO_WORDS.union(_COURTESIES.split())
_WORD = re.compile(
    "|".join(sorted((w for w in _EMPTY_WORDS if w >= "\u3000"), key=lambda w: (-len(w), w))) + r"|\w+"
)
_LONGEST = 60


def is_empty_talk(text: str) -> bool:
    """Whether `text` has no words but courtesies and words of agreement."""
    return len(text) <= _LONGEST and _EMPTY_WORDS.issuperset(_WORD.findall(text.lower()))


def is_go_ahead(text: str) -> bool:
    """Whether `text` only tells the assistant to go on with what it was asked before."""
    return is_empty_talk(text) and not _GO_WORDS.isdisjoint(_WORD.findall(text.lower()))

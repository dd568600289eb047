"""Stems for Turkish, Hebrew and Arabic, which join articles, prepositions and pronouns to a word.

Without a dictionary, an affix cannot be told from a letter of the word itself. So a word gives each stem
that it may have, and two words match if they share one.
"""

import re
from typing import NamedTuple

_SHORTEST = 3

_TURKISH_SUFFIXES = re.compile(  # Without accents, since many people type none.
    r"(?:l[ae]r)?"  # plural
    r"(?:(?:(?<=[aeiou])|[iu])[mn](?:[iu]z)?|(?<=[aeiou])s[iu]|(?<![aeiou])[iu])?"  # owner
    r"(?:(?:(?<=[aeiou])[ny]|(?<![aeiou]))(?:[aeiu]|[iu]n|l[ae])|n?[dt][ae](?:n|ki)?)?"  # case
    r"(?:y?[dt][iu][rmnk]?|y?m[iu]s|[iu]?yor(?:um|uz|sun|du)?|y?[ae]c[ae](?:k|gi[mz])|m[ae]k)?"  # tense
)
_HARDENED = {"b": "p", "d": "t", "g": "k"}
LOOKS_TURKISH = re.compile(
    r"(?:[aou][^aeiou]*(?:lar|[dt]an?$)|[eiöü][^aeiou]*(?:ler|[dt]en?$)|[^aeiou][iuü]m|n[iuü]n$)"
    r"(?:[iu]?[mn]?(?:[iu]z)?(?:[aeiuü]|[iuü]n|[dt][ae]n?|y?l[ae])?)$"
)
"""An ending that is likely Turkish, in a text that gives no other sign."""


def turkish_stems(word: str) -> list[str]:
    """The two shortest stems of `word`, which has no accents."""
    shortest = _SHORTEST - (word[0] in "aeiou")  # ev, ad, iş
    stems = [word[:n] for n in range(shortest, len(word)) if _TURKISH_SUFFIXES.fullmatch(word, n)][:2]
    # A last consonant softens before a vowel: kitap, kitabım.
    soft = [stem for stem in stems if stem[-1] in _HARDENED and word[len(stem)] in "aeiu"]
    return stems + [stem[:-1] + _HARDENED[stem[-1]] for stem in soft if len(stem) > _SHORTEST]


class Affixes(NamedTuple):
    """The rules of a language that has a script of its own."""

    spelling: dict[int, int | None]
    """A translation table that drops vowel marks, and unifies letters that are written for each other."""
    prefixes: re.Pattern[str]
    article: re.Pattern[str]
    """The prefixes that are sure enough to leave a word of two letters."""
    suffixes: re.Pattern[str]

    def stems(self, word: str) -> list[str]:
        """The stem of `word` as it stands, and after each prefix that it may have."""
        rests = [word]
        for n in range(1, len(word) - 1):
            if (self.prefixes if len(word) - n >= _SHORTEST else self.article).fullmatch(word, 0, n):
                rests.append(word[n:])
        return [self._without_suffix(rest) for rest in rests]

    def _without_suffix(self, word: str) -> str:
        found = self.suffixes.search(word, _SHORTEST)
        stem = word[: found.start()] if found else word
        # Arabic's feminine ending is written as ت before a pronoun.
        return stem[:-1] + "ه" if stem.endswith("ت") else stem


def _spelling(marks: list[int], variants: str, usual: str) -> dict[int, int | None]:
    return {**dict.fromkeys(marks), **str.maketrans(variants, usual)}


AFFIXES = {
    "hebrew": Affixes(
        _spelling([*range(0x591, 0x5C8)], "ךםןףץ", "כמנפצ"),
        re.compile("ו?(?:כ?ש)?(?:[בכל]|מ?ה?)"),
        re.compile("ו?[הבל]"),
        re.compile("(?:י?ות|י?ימ|ית|ת?(?:י|ו|נו)|[הת])$"),
    ),
    "arabic": Affixes(
        _spelling([0x640, 0x670, *range(0x64B, 0x660)], "أإآٱىیةکؤئ", "ااااييهكءء"),
        re.compile("[وف]?(?:[بك]?ال|لل|[بكل])?"),
        re.compile("[وف]?(?:[بك]?ال|لل)"),
        re.compile("(?:ات|ون|ين|ان|ت|ي)?(?:ي|ك|ه|ها|نا|هم|هن|كم|هما|ا)?$"),
    ),
}

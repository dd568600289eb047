"""Ties a statement to the later ones that may withdraw or change it.

A tie that is wrong costs a line, and one that is missed leaves a falsehood, so doubt makes a tie.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from shared_core.records import SummaryItem
from shared_core.summarizers import ranks
from shared_core.text.cues import Cues, cues_of
from shared_core.text.cues.word_classes import FUNCTION_WORDS

_WORD = re.compile(r"(?=([\u3040-\ud7af]{2}))|([^\W\u3040-\ud7af]{2,})")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|s|e|y|ies)$")
_STEM = 6
_ENOUGH = 0.3
_MOST_LATER, _MOST_EARLIER = 2, 4
"""The ties of one statement."""
_NEAR = 40
"""Messages after which a change that names no subject is half as likely to mean a statement."""


def amended(items: list[SummaryItem], new: Sequence[tuple[SummaryItem, Cues]]) -> list[SummaryItem]:
    """`items`, and those of `new` that are among them or change one of them, with `amends` set."""
    held = {item.key: item for item in items if item.kind == "sentence"}
    targets = [item for item in held.values() if item.score >= ranks.DECISION]
    later = [(item, cues) for item, cues in new if _weight(cues) >= _ENOUGH]
    if not (targets and later):
        return items
    stems = {item.key: _stems(item.text) for item in chain(targets, (item for item, _ in later))}
    spread = Counter(chain.from_iterable(stems.values()))
    ties: dict[str, list[tuple[float, SummaryItem, Cues]]] = {}
    for item, cues in later:
        own, unsure = stems[item.key], cues.change < _ENOUGH
        strengths = [
            (_strength(old, item, cues, stems[old.key] & own, spread), old.last, old.key)
            for old in targets
            if old.last < item.last
            and old.label == item.label
            and not (unsure and own.isdisjoint(stems[old.key]))
        ]
        for strength, _, key in sorted(strengths, reverse=True)[:_MOST_EARLIER]:
            if strength >= _ENOUGH:
                ties.setdefault(key, []).append((strength, item, cues))
    for key, found in ties.items():
        old = held[key]
        for item in [item for item in held.values() if key in item.amends.split()]:
            cues = cues_of(item.text)
            found.append((_strength(old, item, cues, stems[key] & _stems(item.text), spread), item, cues))
        found.sort(key=lambda tie: (-tie[0], -tie[1].last))
        for place, (_, item, cues) in enumerate(found):
            item = held.get(item.key, item)
            others = [other for other in item.amends.split() if other != key]
            if place < _MOST_LATER or (place == _MOST_LATER and cues.change > 2 * _ENOUGH):
                held[item.key] = replace(item, amends=" ".join([*others, key]))
            elif item.key in held:
                held[item.key] = replace(item, amends=" ".join(others))
        _, item, cues = found[0]
        if old.lasting and _withdraws(old, item, cues):
            held[key] = replace(old, lasting=False, score=ranks.FACT)
    return [*(item for item in items if item.kind != "sentence"), *held.values()]


def _weight(cues: Cues) -> float:
    """How likely a sentence is to bear on an earlier one with the same subject."""
    return 2 * cues.change + cues.rule + cues.vital + 0.8 * (cues.personal + cues.finding) + 0.4 * cues.other


def _strength(
    old: SummaryItem, new: SummaryItem, cues: Cues, shared: set[str], spread: Counter[str]
) -> float:
    # Sorted, since a sum of floats depends on its order, and a set's order on the process.
    overlap = sum(sorted(1 / max(1, spread[stem] - 1) for stem in shared))
    near = _NEAR / (_NEAR + new.last - old.last)
    if old.lasting:
        return _weight(cues) * min(overlap, 2) / 2 + cues.change * (0.3 + near)
    return _weight(cues) * min(overlap, 3) / 3 + cues.change * near


def _withdraws(old: SummaryItem, new: SummaryItem, cues: Cues) -> bool:
    """Whether a rule surely no longer holds. One that gets a new number still does."""
    subject = _stems(old.text)
    return (
        cues.change >= 0.8
        and 2 * len(subject & _stems(new.text)) >= len(subject) > 0
        and not any(map(str.isdigit, new.text))
        and cues_of(old.text).vital < _ENOUGH
    )


def _stems(text: str) -> set[str]:
    """What a sentence is about. A script without spaces counts by pairs of characters."""
    words = {pair or word for pair, word in _WORD.findall(text.lower())} - FUNCTION_WORDS
    return {_ENDING.sub("", word)[:_STEM] for word in words}

"""Links a statement to the later ones that may withdraw or change it, so that they are shown together.

Such a link is called a tie. A wrong tie costs a line, but a missed one leaves a false statement in the
summary, so doubtful cases are tied.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from shared_core.records import SummaryItem, revised
from shared_core.runtime.memo import memo
from shared_core.summarizers import ranks
from shared_core.summarizers.statements.sentences import LIKELY
from shared_core.text.cues import Cues, cues_of
from shared_core.text.cues.word_classes import FUNCTION_WORDS

_WORD = re.compile(r"(?=([\u3040-\ud7af]{2}))|([^\W\u3040-\ud7af]{2,})")
_ASCII_WORD = re.compile(r"\w\w+", re.ASCII)
_STEM = 6
_ENOUGH = 0.3
"""The least strength at which two statements are tied."""
_HINT = 0.1
"""The least `change` cue at which a sentence is compared with statements that are not `lasting`."""
_SAME_SUBJECT = 0.2
"""The share of its content words that a sentence must have in common with another on the same subject."""
_MOST_LATER, _MOST_EARLIER = 2, 4
"""The most later statements, and the most earlier ones, that one statement is tied to."""
_SURE_FACT = ranks.FACT - 0.25
"""The least score of what is surely a fact about the user."""
_NEAR = 40
"""Messages after which a change that names no subject is half as likely to mean a statement."""


class _Tie(NamedTuple):
    strength: float
    later: SummaryItem
    cues: Cues


def amended(
    items: list[SummaryItem], new: Sequence[tuple[SummaryItem, Cues]], *, tool_work: bool
) -> list[SummaryItem]:
    """`items`, plus the `new` items that change one of them, with `amends` set to the keys that they change.

    In `tool_work` most messages correct the work, so only a rule, a value or a fact about the user is
    amended, and only by a sentence that shares its words.
    """
    held = {item.key: item for item in items if item.kind == "sentence"}
    later = [(item, cues) for item, cues in new if bears_on_others(cues)]
    # A newer fact already outranks an older one, so only `lasting` items need comparing with plain facts.
    changed = max([item.last for item, cues in later if cues.change >= _HINT], default=0)
    least = _SURE_FACT if tool_work else ranks.DECISION
    targets = [i for i in held.values() if i.lasting or (i.score >= least and i.last < changed)]
    if not (targets and later):
        return items
    compared = {item.key: item for item in chain(targets, (item for item, _ in later))}
    stems = {key: _stems(item.text) for key, item in compared.items()}
    spread = Counter(chain.from_iterable(stems.values()))
    lasting = [item for item in targets if item.lasting]
    ties: dict[str, list[_Tie]] = {}
    for item, cues in later:
        own, unsure = stems[item.key], tool_work or cues.change < _ENOUGH
        # A sentence that is not worded as a change must be largely about the same thing.
        least_shared = max(1, _SAME_SUBJECT * len(own)) if cues.change < _ENOUGH else 1
        strengths = [
            (_strength(old, item, cues, stems[old.key] & own, spread), old.last, old.key)
            for old in (targets if cues.change >= _HINT else lasting)
            if old.last < item.last
            and old.label == item.label
            and (not unsure or len(own & stems[old.key]) >= least_shared)
        ]
        for strength, _, key in sorted(strengths, reverse=True)[:_MOST_EARLIER]:
            # Doubtful ties to what is itself a change would form a chain too long to show.
            if strength >= (2 * _ENOUGH if held[key].amends else _ENOUGH):
                ties.setdefault(key, []).append(_Tie(strength, item, cues))
    for key in sorted(ties, key=lambda key: held[key].last):
        _tie(held, held[key], ties[key], spread)
    return [*(item for item in items if item.kind != "sentence"), *held.values()]


def _tie(held: dict[str, SummaryItem], old: SummaryItem, new: list[_Tie], spread: Counter[int]) -> None:
    """Update `held` so that `old` keeps only the strongest of its existing and `new` ties."""
    ties = [tie for tie in new if tie.strength >= 2 * _ENOUGH or not old.amends]
    if not ties:
        return
    for item in [item for item in held.values() if item.amends and old.key in item.amends.split()]:
        cues = cues_of(item.text)
        ties.append(
            _Tie(_strength(old, item, cues, _stems(old.text) & _stems(item.text), spread), item, cues)
        )
    ties.sort(key=lambda tie: (-tie.strength, -tie.later.last))
    for place, (_, item, cues) in enumerate(ties):
        item = held.get(item.key, item)
        others = [key for key in item.amends.split() if key != old.key]
        if place < _MOST_LATER or (place == _MOST_LATER and cues.change > 2 * _ENOUGH):
            held[item.key] = revised(item, amends=" ".join([*others, old.key]))
        elif item.key in held:
            held[item.key] = revised(item, amends=" ".join(others))
    _, item, cues = ties[0]
    if any(held[key].amends for key in old.amends.split() if key in held):
        # Of a long run of changes, the latest takes the place of the one before.
        keys = dict.fromkeys([*held[item.key].amends.split(), *old.amends.split()])
        held[item.key] = revised(held[item.key], amends=" ".join(keys))
        held[old.key] = revised(old, amends="")
    elif old.lasting and _withdraws(old, item, cues):
        held[old.key] = revised(old, lasting=False, score=ranks.FACT)


def bears_on_others(cues: Cues) -> bool:
    """Whether a sentence is worth comparing with earlier ones."""
    return _weight(cues) >= LIKELY


def _weight(cues: Cues) -> float:
    """How likely a sentence is to bear on an earlier one with the same subject."""
    return 2 * cues.change + cues.rule + cues.vital + 0.8 * (cues.personal + cues.finding) + 0.4 * cues.other


def _strength(
    old: SummaryItem, new: SummaryItem, cues: Cues, shared: frozenset[int], spread: Counter[int]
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


@memo(128)
def _stems(text: str) -> frozenset[int]:
    """What a sentence is about, as hashes. A script without spaces counts by pairs of characters."""
    text = text.lower()
    found = _ASCII_WORD.findall(text) if text.isascii() else map("".join, _WORD.findall(text))
    words = set(found) - FUNCTION_WORDS
    stems = [word.removesuffix("ing").removesuffix("ed").rstrip("esy")[:_STEM] or word for word in words]
    return frozenset(map(hash, stems))

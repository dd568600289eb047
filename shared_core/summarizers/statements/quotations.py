"""Splits a user's message into quotations: each sentence, with the context that keeps it from misleading.

A frame is a sentence that introduces text which is not the user's own, such as "Translate this:".
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from shared_core.messages import Message
from shared_core.summarizers import ranks
from shared_core.summarizers.statements.sentences import LIKELY, Sentence, leans, of_user, prose, split
from shared_core.text.cues import Cues, cues_of

_SHORT = 400
"""The most characters in a short message, whose sentences are kept together, and in a joined quotation."""
_DOUBT_IF_SHORT, _DOUBT = 0.04, 0.2
"""How likely a sentence must be to introduce another's words, to be quoted with what follows it."""
_FEW_WORDS = 30
"""A correction of at most this many characters, such as "Scratch that.", stays with the next sentence."""
_COLON = re.compile(r":(?=\s|$)|：|\s[\"“«](?=\w)|[「“]")
_MARK = re.compile('[:：「“"«]')
"""What every match of `_COLON` holds. It is much faster to look for."""


class Quotation(NamedTuple):
    """One or more sentences of a message that are quoted together, with their score."""

    text: str
    cues: Cues
    """The cues of its best sentence."""
    rank: float
    own: bool = True
    """False for words that were pasted, translated or invented."""


def quotations(message: Message) -> list[Quotation]:
    """The quotations of `message`, in order.

    One of rank 0 matters only if it changes an earlier statement.
    """
    text = prose(message)
    parts = [of_user(part, len(text)) for part in split(text)]
    frames = list(map(_frame, parts))
    doubt = _DOUBT_IF_SHORT if len(text) <= _SHORT else _DOUBT
    if len(parts) > 1 and frames[-1] >= LIKELY > max(frames[:-1]) and not _COLON.search(parts[-1].text):
        return list(_framed(parts, [len(parts) - 1], range(len(parts) - 1), own=False))
    starts = [
        n
        for n, part in enumerate(parts)
        if frames[n] >= LIKELY or (n < len(parts) - 1 and (frames[n] >= doubt or part.text[-1] in ":："))
    ]
    if not starts:
        return _apart(parts)
    sure = next((n for n in starts if frames[n] >= LIKELY), len(parts))
    # In a short message, everything after the first frame stays together.
    starts = sorted({*starts[: 1 if len(text) <= _SHORT else None], sure} - {len(parts)})
    found = _apart(parts[: starts[0]])
    for start, stop in zip(starts, [*starts[1:], len(parts)], strict=False):
        frame = sorted({min(sure, start), start, *(starts[:1] if len(text) <= _SHORT else ())})
        found += _framed(parts, frame, range(start, stop), own=start < sure)
    return found


def _frame(sentence: Sentence) -> float:
    """How likely it is that the sentence, or its words before a colon or a quote, introduce other text."""
    colon = _MARK.search(sentence.text) and _COLON.search(sentence.text)
    if not colon or colon.end() == len(sentence.text):
        return sentence.cues.frame
    return max(sentence.cues.frame, cues_of(sentence.text[: colon.start()] + ":").frame)


def _apart(parts: Sequence[Sentence]) -> list[Quotation]:
    """Quotations for text with no frame: a sentence each, joined only where one depends on its neighbour."""
    runs: list[list[Sentence]] = []
    for part in parts:
        if (
            runs
            and _go_together(runs[-1][-1], part)
            and sum(len(s.text) for s in (*runs[-1], part)) <= _SHORT
        ):
            runs[-1].append(part)
        else:
            runs.append([part])
    return [
        Quotation(*run[0]) if len(run) == 1 else _joined(" ".join([s.text for s in run]), run) for run in runs
    ]


def _go_together(first: Sentence, second: Sentence) -> bool:
    if not (first.rank and second.rank):
        return False
    bare = first.cues.change >= LIKELY and len(first.text) <= _FEW_WORDS
    return bare or second.cues.change >= LIKELY or leans(second.text)


def _framed(parts: Sequence[Sentence], frame: list[int], span: range, *, own: bool) -> Iterator[Quotation]:
    """Quotations of the best sentences in `span`, each joined to the sentences at the indexes `frame`."""
    best = [n for n in span if parts[n].rank >= ranks.DECISION] or [max(span, key=lambda n: parts[n].rank)]
    groups: list[list[int]] = [[]]
    for n in best:
        if groups[-1] and sum(len(parts[k].text) for k in (*groups[-1], n)) > _SHORT:
            groups.append([])
        groups[-1] += [n - 1, n] if n > span[0] and leans(parts[n].text) else [n]
    for group in groups:
        places = sorted({*frame, *group})
        if places == [span[0]] and parts[span[0]].text[-1] in ":：" and len(span) > 1:
            places.append(span[1])
        text = parts[places[0]].text
        for before, n in pairwise(places):
            text += f"{' ' if n == before + 1 else ' … '}{parts[n].text}"
        found = _joined(text, [parts[n] for n in places])
        yield found if own else Quotation(text, found.cues, _as_anothers(found.rank), own=False)


def _as_anothers(rank: float) -> float:
    """The rank of pasted text: its rules and facts are not the user's, but an exact value may be needed."""
    return min(rank, ranks.VALUES) - 1 if ranks.FACT < rank < ranks.RULE else min(rank, ranks.OTHER + 1)


def _joined(text: str, parts: Sequence[Sentence]) -> Quotation:
    best = max(parts, key=attrgetter("rank"))
    return Quotation(text, best.cues._replace(change=max(p.cues.change for p in parts)), best.rank)

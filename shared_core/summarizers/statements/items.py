"""Turns the messages that leave a prompt into a summary's quotations."""

import re
from collections.abc import Iterator, Sequence
from zlib import crc32

from shared_core.messages import Message
from shared_core.records import SummaryItem, revised
from shared_core.summarizers import ranks
from shared_core.summarizers.statements.amendments import amended, bears_on_others
from shared_core.summarizers.statements.quotations import Quotation, quotations
from shared_core.summarizers.statements.replies import question_in, reply_quotations
from shared_core.summarizers.statements.sentences import is_statement, leans, prose, split, value_rank
from shared_core.summarizers.statements.substance import stands_alone
from shared_core.text.cues import Cues
from shared_core.text.quotes import one_line
from shared_core.text.speech import speaker

_USERS = ("user", "system", "developer")
_LONGEST = 700
"""The most characters in a quotation. Only a huge sentence is cut."""
_PLAIN = 150
"""A quotation with more characters than this loses some score."""
_LIKELY_RULE, _SURE = 0.55, 0.8
_BARE = 3
"""An answer of at most this many words is quoted with the question that it answers."""
_GENEROUS = 0.3
"""From this `ratio` on, statements that would otherwise score 0 may be quoted too."""
_DIGITS = re.compile(r"\d+")
_BLANK = SummaryItem("", "sentence", 0, 0)


def with_statements(
    items: Sequence[SummaryItem], messages: Sequence[Message], ratio: float, *, tool_work: bool = False
) -> list[SummaryItem]:
    """`items` with what is worth quoting of `messages`. Ordinary sentences take `ratio` of their text.

    In `tool_work` the ledger quotes requests whole, and their single sentences would only be scraps.
    """
    spoken = [message for message in messages if message.role in (*_USERS, "assistant")]
    found = list(_found(spoken, tool_work, generous=ratio >= _GENEROUS))
    kept = [item for item, _ in found if item.score >= ranks.DECISION or item.amends]
    wanted = ratio * sum(len(message.text) for message in spoken) - sum(len(item.text) for item in kept)
    if not tool_work:
        kept += _ordinary([item for item, _ in found if 0 < item.score < ranks.DECISION], items, wanted)
    kept.sort(key=lambda item: item.last)
    merged = amended(
        _merged([*items, *kept]), [(item, cues) for item, cues in found if cues], tool_work=tool_work
    )
    return merged or (_any_sentence(spoken) if ratio and not tool_work else [])


def item_of(found: Quotation, message: Message) -> SummaryItem:
    """The summary item for a quotation from `message`. A long quotation scores a little lower."""
    if len(found.text) <= _PLAIN:
        return _item(found.text, message, found.rank)
    floor = max([r for r in (ranks.OTHER / 100, ranks.DECISION, ranks.RULE) if r <= found.rank], default=0)
    return _item(found.text, message, max(floor, found.rank - (len(found.text) - _PLAIN) / 250))


def _item(text: str, message: Message, score: float) -> SummaryItem:
    seq = message.seq or 0
    text = " ".join(text.split()) if len(text) <= _LONGEST else one_line(text, _LONGEST)
    return revised(
        _BLANK,
        text=text,
        first=seq,
        last=seq,
        label=speaker(message),
        score=round(score, 3),
        time=message.created_at,
        key=_key(text, seq),
        lasting=score >= ranks.RULE,
    )


def _key(text: str, seq: int) -> str:
    return f"{seq}:{crc32(text.encode(errors='replace')):x}"


def _found(
    messages: Sequence[Message], tool_work: bool, *, generous: bool
) -> Iterator[tuple[SummaryItem, Cues | None]]:
    """Each quotation of any use, with its cues if it could change an earlier one."""
    reply, own = None, True
    for message in messages:
        if message.role == "assistant":
            reply = message
            # A reply to pasted text may only translate or continue it, so it is not quoted.
            for found in reply_quotations(message) if own else ():
                if not tool_work or found.cues.finding >= _SURE:
                    yield item_of(found, message), found.cues if found.rank >= ranks.DECISION else None
            continue
        said = quotations(message)
        own = all(found.own for found in said)
        if generous:
            said = [q._replace(rank=q.rank or ranks.OTHER / 2 * is_statement(q.text, q.cues)) for q in said]
        for place, found in enumerate(_standing(said, len(message.text), tool_work)):
            if not (found.rank or (found.own and bears_on_others(found.cues))):
                continue
            item = item_of(found, message)
            leaning = found.own and leans(found.text)
            bare = leaning or (found.text.isascii() and found.text.count(" ") < _BARE)
            if leaning and item.score < ranks.DECISION:
                item = revised(item, score=0)
            elif bare and reply and not place and item.score > ranks.FACT and (asked := question_in(reply)):
                yield revised(_item(asked, reply, 0), amends=item.key), None
            elif item.score and not _means_something(found):
                item = revised(item, score=0, lasting=False)
            yield item, found.cues if found.own else None
        reply = None


def _means_something(found: Quotation) -> bool:
    """Whether a quotation says enough to stand alone. Likely rules and facts need fewer words."""
    cues = found.cues
    if not found.own or (cues.rule + cues.vital >= _SURE and found.rank >= ranks.RULE):
        return True
    least = 3 if found.rank < ranks.DECISION else 1 if cues.vital + cues.personal >= _LIKELY_RULE else 2
    return stands_alone(found.text, least) or value_rank(found.text) > 0


def _standing(said: list[Quotation], length: int, tool_work: bool) -> list[Quotation]:
    """Those of a message's quotations that can stand without the rest of it."""
    if tool_work:
        said = [q for q in said if length <= _LONGEST or (q.rank >= ranks.RULE and " … " not in q.text)]
        return [q if _is_sure(q) else q._replace(rank=0) for q in said if _is_sure(q) or _may_amend(q)]
    pasted = max((q for q in said if not q.own), key=lambda q: q.rank, default=None)
    return [q for q in said if q.own or length <= _LONGEST or q is pasted]


def _is_sure(found: Quotation) -> bool:
    """Whether it has an id, or is clearly a rule or a fact about the user."""
    cues = found.cues
    return (
        ranks.VALUES <= found.rank < ranks.RULE
        or cues.rule + cues.vital >= _LIKELY_RULE
        or cues.personal >= _SURE
    )


def _may_amend(found: Quotation) -> bool:
    """Whether a quotation might withdraw an earlier one: it is short, or is worded as a change."""
    return found.cues.change >= _LIKELY_RULE or len(found.text) <= _PLAIN // 3


def _ordinary(found: list[SummaryItem], held: Sequence[SummaryItem], wanted: float) -> Iterator[SummaryItem]:
    """The best of `found`, up to `wanted` characters. Those that differ only in a number count as one."""
    seen = {_DIGITS.sub("", item.text) for item in held} if wanted > 0 else set()
    for item in sorted(found, key=lambda item: (item.score, item.last), reverse=True):
        if wanted <= 0:
            return
        if (text := _DIGITS.sub("", item.text)) not in seen:
            seen.add(text)
            wanted -= len(item.text)
            yield item


def _merged(items: list[SummaryItem]) -> list[SummaryItem]:
    """`items` with only the latest of a speaker's repeated sentences.

    A repeat amends whatever had changed the earlier copy.
    """
    latest: dict[tuple[str, str], SummaryItem] = {}
    for item in items:
        if item.kind != "sentence":
            continue
        if not item.key:  # It comes from another summarizer, or an older release.
            item = revised(item, key=_key(item.text, item.last))
        earlier = latest.pop(said := (item.label, item.text.lower()), None)
        if earlier:
            between = [
                i.key for i in latest.values() if earlier.key in i.amends.split() and i.last < item.last
            ]
            amends = dict.fromkeys([*item.amends.split(), *earlier.amends.split()[-4:], *between])
            item = revised(item, amends=" ".join(amends), shared=earlier.shared)
        latest[said] = item
    return [*(item for item in items if item.kind != "sentence"), *latest.values()]


def _any_sentence(messages: Sequence[Message]) -> list[SummaryItem]:
    """One line, so that the prompt shows that there were earlier turns."""
    for message in messages:
        if first := split(prose(message))[:1]:
            return [_item(first[0], message, 0)]
    return []

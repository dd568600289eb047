"""What can be quoted of an assistant's message: sentences that make sense alone."""

import re

from shared_core.messages import Message
from shared_core.summarizers import ranks
from shared_core.summarizers.statements.quotations import Quotation
from shared_core.summarizers.statements.sentences import LIKELY, leans, prose, split, value_rank
from shared_core.text.cues import cues_of

_LIST_LINE = re.compile(r"\n[ \t]*(?:[-*•#|>]|\d+[.)]).*")
_MOST = 4
"""How many sentences are read at each end of a reply, which is where it says what was done or decided."""
_SURE = 0.6
_VERDICT = 60
"""In a reply of at most this many characters, a sentence worded as a rule counts as a decision."""
_LESSON = 0.45
"""A sentence that is this likely to be a finding or a rule ranks just below a user's plain statements."""
_CHATTY = 600
"""In a reply of more characters than this, plain sentences are only the opening and close of an essay."""


def reply_quotations(message: Message) -> list[Quotation]:
    """The sentences of an assistant's message that may be quoted, with their ranks."""
    text = prose(message)
    parts = split(_LIST_LINE.sub("\n", f"\n{text}").strip() if "\n" in text else text)
    found = []
    for part in parts if len(parts) <= 2 * _MOST else (*parts[:_MOST], *parts[-_MOST:]):
        if part[-1] not in ".。" or not part[0].isalpha() or part[0].islower() or leans(part):
            continue
        cues = cues_of(part)
        decided = cues.finding + (cues.rule if len(text) <= _VERDICT else 0)
        if decided >= _SURE:
            found.append(Quotation(part, cues, ranks.DECISION + decided - 0.5))
        elif cues.courtesy + cues.request >= LIKELY or message.tool_calls:
            continue
        elif value_rank(part) >= ranks.VALUES - 0.5:
            found.append(Quotation(part, cues, ranks.DECISION))
        elif (lesson := cues.finding + cues.rule) >= _LESSON:
            found.append(Quotation(part, cues, ranks.OTHER + lesson / 5))
        elif len(text) <= _CHATTY and cues.other + cues.finding >= LIKELY:
            found.append(Quotation(part, cues, ranks.OTHER - 1 + min(len(part), 80) / 100))
    return found


def question_in(message: Message) -> str:
    """The question in the last two sentences of `message`, or ""."""
    last = split(prose(message))[-2:]
    return next((text for text in reversed(last) if text[-1] in "?？"), "")

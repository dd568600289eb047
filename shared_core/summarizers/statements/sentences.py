"""The sentences of a message that may be quoted, and how much each is worth."""

import re
from typing import NamedTuple

from shared_core.messages import Message
from shared_core.summarizers import ranks
from shared_core.summarizers.statements.substance import is_code_or_quiz, is_third_person
from shared_core.text.cues import Cues, cues_of
from shared_core.text.json_text import parse
from shared_core.text.secrets import redact
from shared_core.text.sentences import sentences, whole_sentences
from shared_core.text.speech import said
from shared_core.text.values import may_have_values, values_in

LIKELY = 0.5
_SURE = 0.8
_BRIEF = 250
"""Rules in a message of up to this many characters are fully trusted to be the user's own."""
_TYPED = 600
"""A message with more characters is taken for a pasted document, and its ordinary sentences score 0."""
_RULE_FROM = 0.35
"""The probability from which a sentence counts as a rule. It is low, since missing a rule is costly."""
_VALUE_RANKS = {"id": ranks.IDENTIFIER - 0.1, "place": ranks.VALUES - 0.5, "setting": ranks.VALUES - 0.5}
_OTHER_VALUE = ranks.VALUES - 1.5
_NOT_SPEECH = Cues(0, 0, 0, 0, 0, 0, 0, 0, other=1)
_EDGE = 6000
"""How many characters are read at each end of a message. What lies between them was likely pasted."""
_SHORT_JSON = 300
_LEANS = re.compile(
    r"(?:it|its|that|this|these|those|they|their|them|he|she|his|her|both|such|which|otherwise|then|however"
    r"|but|instead|here|for (?:example|instance))\b|[它他她这那]",
    re.IGNORECASE,
)


class Sentence(NamedTuple):
    """A sentence of a user's message, with its cues and its score."""

    text: str
    cues: Cues
    rank: float
    """Its score, on the scale of `ranks`; 0 if it is not worth quoting."""


def prose(message: Message) -> str:
    """What `message` says, without credentials, code blocks or the middle of a very long text."""
    text = "\n\n".join(said(message).split("```")[::2])
    if len(text) > _SHORT_JSON and not text[0].isalpha() and parse(text) is not None:
        return ""
    text = redact(text)
    if len(text) <= 2 * _EDGE:
        return text
    start, end = sentences(text[:_EDGE]), sentences(text[-_EDGE:])
    return "\n\n".join([*(start[:-1] or start), *end[1:]])


def split(text: str) -> list[str]:
    """Split `text` into sentences. If the writer uses capitals, a lower-case start continues a sentence."""
    parts = sentences(text)
    if len(parts) > 1 and text[0].isupper() and any(p[0].islower() or p[0].isdigit() for p in parts):
        return whole_sentences(text)
    return parts


def leans(text: str) -> bool:
    """Whether a sentence opens with a word that refers to the one before, such as "it" or "however"."""
    return _LEANS.match(text) is not None


def of_user(text: str, among: int) -> Sentence:
    """Score the sentence `text`, from a user's message that is `among` characters long."""
    if is_code_or_quiz(text):
        return Sentence(text, _NOT_SPEECH, value_rank(text))
    cues = cues_of(text)
    # The longer a message, the likelier that it was pasted, or that its orders are for one piece of work.
    trust = 0.3 + 0.7 * min(1, _BRIEF / among)
    if (
        trust < 1
        and cues.rule + cues.vital + cues.personal + cues.change >= _RULE_FROM
        and is_third_person(text)
    ):
        cues = _doubted(cues, trust)
    rule = cues.rule * trust
    if rule + cues.vital >= _RULE_FROM and max(cues.rule, cues.vital) >= max(cues) * 0.8:
        return Sentence(text, cues, ranks.RULE + rule + 1.5 * cues.vital)
    rank = value_rank(text)
    if (own := cues.personal + cues.vital + rule + cues.change) >= LIKELY or cues.rule >= _SURE:
        rank = max(rank, ranks.FACT + own - 1)
    elif cues.finding >= _RULE_FROM:
        rank = max(rank, ranks.DECISION + cues.finding)
    elif among <= _TYPED and is_statement(text, cues):
        # A longer sentence says more, up to a point.
        rank = max(rank, ranks.OTHER + min(len(text), 80) / 80 * (1 - cues.courtesy))
    return Sentence(text, cues, rank)


def is_statement(text: str, cues: Cues) -> bool:
    """Whether a sentence is a statement: not code, a question, a request or a courtesy."""
    return cues is not _NOT_SPEECH and cues.courtesy + cues.request < LIKELY and text[-1] not in "?？"


def _doubted(cues: Cues, trust: float) -> Cues:
    """`cues` with the probabilities of a rule, a personal fact or a change multiplied by `trust`."""
    rule, vital, personal, change = (
        trust * share for share in (cues.rule, cues.vital, cues.personal, cues.change)
    )
    kept = cues._replace(rule=rule, vital=vital, personal=personal, change=change)
    return kept._replace(other=kept.other + 1 - sum(kept))


def value_rank(text: str) -> float:
    """The rank of the best exact value in `text`, or 0."""
    if not (may_have_values(text) and (values := values_in(text))):
        return 0
    return max([_VALUE_RANKS.get(v.kind, _OTHER_VALUE) for v in values if v.kind != "detail"], default=0)

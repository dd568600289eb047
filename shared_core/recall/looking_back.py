"""Tells from its wording whether a message asks about what was said or done before."""

import re

from shared_core.text.cues import asks
from shared_core.text.index.marks import has_question_mark
from shared_core.text.sentences import sentences

_BRIEF = 320
"""A message with more characters brings its own context, unless it names the conversation outright."""
_OF_THE_CONVERSATION = re.compile(
    r"\b(?:did (?:i|we|you) (?:\w+ )?(?:say|tell|mention|discuss|decide|agree|suggest|recommend)"
    r"|(?:i|we)(?:['’]ve| have| had)? (?:\w+ )?told you|(?:what|that|which) we (?:\w+ )?(?:discussed|agreed)"
    r"|remind me(?! to\b)|you (?:remember|recall)"
    r"|(?:our|previous|earlier|last) (?:\w+ )?(?:conversations?|chats?|discussions?)|habe ich|ai-je)\b"
    r"|之前|以前|刚才|记得|[说提]过|覚えて|기억",
    re.IGNORECASE,
)
_OF_THE_PAST = re.compile(
    r"\b(?:(?:did|have|had|was|were)(?:n['’]?t)? (?:i|we|my|our)"
    r"|(?:i|we|you)(?:['’]ve| have| had)? (?:\w+ )?"
    r"(?:said|told|mentioned|discussed|talked|asked|brought up|agreed|decided|gave|suggested|recommended)"
    r"|remember|recall|earlier|previous(?:ly)?|so far|summar(?:y|i[sz]e)|recap|ago)\b",
    re.IGNORECASE,
)
_OF_THE_LISTENER = re.compile(r"\bdid you\b", re.IGNORECASE)
"""Counts only in a message of one sentence: after others, "did you" is mostly small talk."""
_FOR_A_FACT = re.compile(
    r"(?:^\W*|, )(?:\w+ )?(?:how (?:many|much|long|often|old|far|did|ha[sd]|was)"
    r"|what(?! if| about| happens))\b"
    r"|^\W*(?:\w+ )?(?:when|which|where|who)\b|\bdo (?:i|we) (?:\w+ )?(?:have(?! to)|own)\b",
    re.IGNORECASE,
)
_OWN = re.compile(r"\b(?:i|me|my|mine|we|us|our)\b", re.IGNORECASE)
_FOR_ADVICE = re.compile(
    r"\b(?:(?:should|can|could|shall|would|do) you|(?:should|can|could|shall) (?:i|we)"
    r"|(?:i|we) (?:should|can)|some|best|good|tips?|ways?)\b",
    re.IGNORECASE,
)


def looks_back(text: str) -> bool:
    """Whether `text` asks about something that was said or done before."""
    if _OF_THE_CONVERSATION.search(text):
        return True
    if len(text) > _BRIEF:
        return False
    parts = list(sentences(text))
    if len(parts) == 1 and _OF_THE_LISTENER.search(text):
        return True
    questions = [part for part in parts if has_question_mark(part)] or filter(asks, parts)
    return any(map(_is_about_the_past, questions))


def _is_about_the_past(sentence: str) -> bool:
    """Whether `sentence` mentions the past, or asks for a fact that only its writer can have told."""
    own_fact = _FOR_A_FACT.search(sentence) and _OWN.search(sentence) and not _FOR_ADVICE.search(sentence)
    return bool(own_fact or _OF_THE_PAST.search(sentence))

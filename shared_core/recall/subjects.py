"""Facts about the user that are asked for in one wording, and told or changed in another."""

import re
from functools import cache
from typing import NamedTuple

from shared_core.text.cues import ends
from shared_core.text.index.postings import field_term, term
from shared_core.text.index.words import index_words


class Subject(NamedTuple):
    named: str
    """The pattern of a question about it, or a statement of it."""
    told: str
    """The pattern of a message that gives its value, or a new one."""
    words: str
    """Such a message has one of these."""


_I = r"\b(?:i|we)(?:['’]\w+)?(?: \w+){0,2}"
NAME = Subject(
    r"\bmy (?:\w+ )?name\b|\bwho am i\b|\bwho i am\b|\bam i called\b|\bcall me\b|\b(?:know|remember) me\b"
    r"|wie hei(?:ß|ss)e ich|mein name|wer bin ich|m['’]appelle|mon (?:pré)?nom|qui suis-je|me llamo|mi nombre"
    r"|qui[eé]n soy|mi chiamo|mio nome|chi sono io|meu nome|меня зовут|кто я\b"
    r"|我叫|我的名字|我是[谁誰]|[私僕]の名前|私は誰|[내제] 이름|내가 누구",
    "",
    "",
)
"""The index marks the messages that tell it, since "I'm Priya" has no word to go by."""
HOME = Subject(
    rf"{_I} (?:live|living|based)\b|\b(?:my|our) (?:home |current |new )?(?:address|city|town)\b"
    r"|\bwohne\b|habite\b|\bvivo\b|\babito\b|\bmoro\b|живу|我.{0,4}住|住んで|住所|살아|살고|사는",
    rf"{_I} (?:(?:live|living|based|settled) in|(?:moved|moving|relocat\w+)"
    r"(?: house| home| back| over| out| from \w+)? to)\b"
    r"|\bwohne\b|umgezogen|\bnach \w+ gezogen|habite\b|déménag|\bvivo en|\bmud(?:é|ado|amos|ei)\b|trasferit"
    r"|переехал|我.{0,4}住在|搬[到去家来來]|引っ?越|이사",
    "live based settled moved relocated wohne umgezogen gezogen habite déménagé vivo"
    " mudé mudado mudamos mudei"
    " trasferito trasferita переехал 住在 搬 越 이사",
)
WORK = Subject(
    rf"\b(?:where|who) (?:do )?i work\b|{_I} work(?:ing)? (?:at|for|as)\b|\bdo i do for\b"
    r"|\bmy (?:current )?(?:job|employer|occupation|profession)\b|\barbeite\b"
    r"|je travaille|\btrabajo\b|работаю"
    r"|我.{0,12}(?:工作|上班)|働いて|勤め",
    rf"{_I} (?:work(?:ing)? (?:at|for|as)|retired|resigned|(?:quit|left|lost) my job"
    r"|laid off|hired|promoted)\b"
    rf"|{_I} (?:(?:a|my) new job|(?:changed|switched) jobs?)\b"
    rf"|{_I} (?:joined|started at) (?!(?:an?|the|in|my|your?|\d+)\b)"
    r"|gekündigt|neuen? (?:job|stelle)|démissionné|nuevo trabajo|уволил|跳槽|[辞辭离離入][职職]|[换換]了?工作"
    r"|退休|転職|退職|이직|퇴사",
    "work retired resigned job laid hired promoted joined started gekündigt stelle"
    " démissionné trabajo уволился"
    " 跳槽 职 職 工作 退休 이직 퇴사",
)
_SUBJECTS = (NAME, HOME, WORK)
_HINTS = (
    *("name", "am i", "i am", "call me", "know me", "remember me", "about m", "liv", "based", "address"),
    *("city", "town", "work", "do for", "job", "employer", "occupation", "profession", "heisse", "bin ich"),
    *("wohne", "arbeite", "appelle", "nom", "suis-je", " moi", "habite", "travaille", "llamo", " soy"),
    *("vivo", "trabajo", "chiamo", "sono io", "abito", "moro"),
)
"""An ASCII text with none of these matches no subject, and costs no search."""
_EVERYTHING = re.compile(
    r"\b(?:know|remember|tell me|told you) about (?:me|myself)\b|\bwho am i\b|über mich|sur moi|de moi"
    r"|(?:sobre|de) mí|обо мне|关于我|了解我|私について|나에 대해"
)
_LONGEST = 300  # characters; a longer text is about something else


def subjects_of(text: str) -> list[Subject]:
    """What `text` asks or says about the user."""
    if len(text) > _LONGEST:
        return []
    text = text.lower()
    if text.isascii() and not any(hint in text for hint in _HINTS):
        return []
    if _EVERYTHING.search(text):
        return list(_SUBJECTS)
    return [subject for subject in _SUBJECTS if _pattern(subject.named).search(text)]


def tells(subject: Subject, text: str) -> bool:
    return subject is NAME or _pattern(subject.told).search(ends(text).lower()) is not None


@cache
def terms_for(subject: Subject) -> frozenset[int]:
    if subject is NAME:
        return frozenset([field_term("introduces")])
    return frozenset(term(form) for word in subject.words.split() for form in index_words(word))


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source)

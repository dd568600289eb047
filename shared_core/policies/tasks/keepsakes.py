"""The sentences that a task's summary keeps, whatever the summarizer makes of the rest."""

import re
from itertools import islice

from shared_core.messages import Message
from shared_core.policies.tasks.types import TaskTypes, prose_of
from shared_core.records import SummaryItem
from shared_core.summarizers import cues
from shared_core.summarizers.extraction import ranked_sentences, speaker, tidy
from shared_core.text.secrets import redact
from shared_core.text.sentences import sentences

COMMON = 10.0
"""From this score on, a summary's item belongs to every task."""
_FINDING = 4.5
_MOST_FINDINGS = 8
"""Of one message. More are a listing."""
_LONGEST = 320
_OF_THE_USER = re.compile(
    r"\bi(?:['’]m| am| live| work| study| speak| was born| grew up)\b|我(?:是|住|在|今年|来自)|私は|저는",
    re.I,
)
_FINDINGS = re.compile(
    r"\b(?:fix(?:ed|es)|the fix|(?:re)?solved|workaround|root cause|caused by|verified|(?:stopped|went away) "
    r"(?:after|once|when)|lessons?|learn(?:ed|t)|next time|never|always|remember to|must|(?:is|are) "
    r"(?:now )?(?:running|stopped|down|disabled|enabled|listening)|(?:runs|listens) on)\b"
    r"|\b(?:set|put|raised?|lower(?:ed)?|changed?|limit(?:ed)?|exceed|port|timeout|version)\b.{0,60}\d"
    r"|(?<![\w/])(?:~|\.{1,2})?/[\w.-]+/[\w.-]|\b[a-z]:\\\w|\b[a-z]\w+=[^\s=]"
    r"|修复|解决|根因|教训|经验|已验证|下次|必须|运行在|已(?:启动|停止)|设[置定]?[为成]|改[为成]|端口",
    re.IGNORECASE,
)


def is_common(item: SummaryItem) -> bool:
    return item.score >= COMMON or item.kind == "protected"


def common(message: Message, types: TaskTypes) -> list[SummaryItem]:
    """What a user says of themselves, and their standing instructions unless those name one task."""
    if message.role != "user":
        return []
    return [
        _item(found.text, message, COMMON + found.cue)
        for found in sorted(ranked_sentences([message], 0), key=lambda sentence: sentence.place)
        if found.cue >= cues.IDENTITY
        or (
            (
                found.cue >= cues.INSTRUCTION
                or (found.cue == cues.PERSONAL and _OF_THE_USER.search(found.text))
            )
            and types.match(found.text) is None
        )
    ]


def findings(message: Message) -> list[SummaryItem]:
    """Its statements of settings, paths, the state of services, fixes and lessons."""
    if message.role not in ("user", "assistant"):
        return []
    found = (
        text
        for text in sentences(redact(prose_of(message.text)))
        if len(text) <= _LONGEST and text[-1] not in "?？" and _FINDINGS.search(text)
    )
    return [_item(text, message, _FINDING) for text in islice(found, _MOST_FINDINGS)]


def _item(text: str, message: Message, score: float) -> SummaryItem:
    seq = message.seq or 0
    return SummaryItem(tidy(text), "sentence", seq, seq, speaker(message), score)

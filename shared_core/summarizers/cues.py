"""The wording that marks a sentence as worth keeping."""

import re
from typing import NamedTuple

IDENTITY, INSTRUCTION, KNOWLEDGE, REQUEST, ERROR, PERSONAL = 5.0, 4.0, 2.6, 2.2, 1.5, 0.9

UNSPACED = " "
"""Stands among a text's words if it has Chinese, Japanese or Korean, whose cues have no word to go by."""

_ORDER = (
    r"(?:answer|reply|respond|use|write|speak|talk|call|address|include|show|send|ask|mention|suggest|add"
    r"|put|recommend|format|run|check|confirm|cite|quote|book|deploy|push|commit|delete|share|explain|sign"
    r"|translate|start|end|list|tell|avoid|contact|offer|convert|refer|schedule|give(?! up| in)"
    r"|be (?:brief|concise|formal|polite)|keep (?:your|all|the|answers|replies|responses|it))\b"
)
_START = r"[.!?:;,] (?:(?:and|also|but|please|you must|you should) )*"
_I_AM = r" i(?:'m| am)"

# Each row: the words of which a text must have one, and the pattern that is then tried on it. The text is
# in lower case and has ". " before each line. Most texts have none of the words, and cost no search.
_ROWS = {
    IDENTITY: (
        ("name", r" my (?:full |first |last |real )?name(?: is|'s)"),
        ("call", rf"(?:{_START}| can | just | calls? )call me (?!if|when|back|at|on|later|any|tomorrow)"),
        ("allergic", r"(?:'m| am| is|'s|we're|we are|[.!?,])(?: \w+){0,2}(?<! you) allergic (?:to|reaction)"),
        ("allergy allergies", r" (?:i|we|my \w+)(?: \w+)? ha(?:ve|s)(?: [\w-]+){0,3} allerg|allergy: "),
        (
            "intolerant diabetic diabetes asthma epilepsy celiac coeliac vegan vegetarian pregnant",
            r" i(?:'m| am| have)(?: \w+){0,3} (?:intolerant|diabet|asthma|epilep|co?eliac|veg[ae]|pregnant)",
        ),
        ("eat pronouns", r" i (?:can't|cannot|don't|do not) eat| my pronouns"),
        ("llamo nombre appelle chiamo nome", r"me llamo|mi nombre es|m'appelle|mi chiamo|meu nome"),
        ("heiße heisse mein зовут", r"ich hei(?:ß|ss)e|mein name ist|меня зовут"),
        ("alérgico alérgica alergia allergique allergisch allergie allergico allergica", r"al+[eé]rgi"),
        ("habe", r"ich habe (?:\w+ ){0,2}\w+(?:allergie|intoleranz|unverträglichkeit)"),
        ("anaphylaxis anaphylactic", r"(?: me| i| my)\b[^.!?]{0,40} anaphyla"),
        ("аллергия", r"аллергия"),
        (UNSPACED, r"我叫(?!什么|啥|了|你|他|她)|我的名字[是叫]|我姓|叫我|过敏|過敏|忌口|我不能?吃|我是素食"),
        (UNSPACED, r"糖尿病|哮喘|怀孕|私の名前は|と申します|アレルギー|[제내] 이름은|알레르기"),
    ),
    INSTRUCTION: (
        ("always never only", rf"(?:{_START}| you to | remember to )(?:always|never|only) {_ORDER}"),
        ("always never", r" please,? (?:always|never) "),
        ("don not", rf"{_START}(?:don't|do not) (?:ever )?{_ORDER}"),
        ("now", rf"{_START}(?:from now on(?!,? i\b)|{_ORDER}[^.!?]{{0,80}} from now on)"),
        ("future forward", rf"(?:going forward|in (?:the )?future),? (?:please|always|never|{_ORDER})"),
        ("remember mind", r"[.!?] (?:please )?(?:remember|keep in mind)(?: that (?:i|my|we|our)\b|:| this)"),
        ("standing", r"standing (?:rule|instruction)"),
        ("whenever every", rf"(?:whenever|every time) (?:you|i) [^.!?]{{1,80}}, (?:please )?{_ORDER}"),
        ("answer reply respond", rf"{_START}(?:answer|reply|respond) (?:only |to me |me )?(?:in|with) "),
        ("answers replies responses", r" keep (?:your |all |the )*(?:answers|replies|responses)"),
        (
            "siempre nunca toujours jamais immer niemals всегда никогда",
            r"(?:resp[oó]nd|répond|antwort|отвеча)[\w-]* (?:\w+ )?(?:siempre|toujours|immer|всегда)"
            r"|(?:siempre|nunca|всегда|никогда не) (?:resp[oó]nd|us[ae]|отвеча|использ)",
        ),
        (UNSPACED, r"从现在(?:开始|起)|(?:以后|今后)(?:都|请|回答|回复|不要|别|一律)|永远不要|千万[不别]"),
        (UNSPACED, r"请(?:始终|一直|总是|务必|记住)|[ 。，](?:记住|始终|一律|务必)|每次(?:都要|回答|回复)"),
        (UNSPACED, r"用.{1,6}(?:回答|回复)|これからは|今後は|必ず.{1,20}ください|앞으로는|항상.{1,20}[요줘]"),
    ),
    KNOWLEDGE: (
        ("decided agreed settled chose", r"decided (?:to|on|that|against)|we (?:agreed|chose|settled on)"),
        ("go use", r" (?:let's|we'll|i'll|we will) (?:go with|use) "),
        (
            "decision fix solution cause workaround lesson deadline",
            r" (?:decision|fix|solution|cause|workaround|lesson|deadline)(?: \w+)?(?: is| was|:)",
        ),
        ("fixed solved resolved", r"(?:fixed|solved)(?::| (?:it|by|the|this|that|with|after)\b)"),
        ("worked works", r" (?:that|this|which) worked| works (?:now|after)"),
        ("caused root learned turns turned", r"root cause|caused by|lessons? learned|turn\w+ out th[ae]"),
        ("because", r"(?:fail|crash|broke|error)[^.!?]{0,60} because"),
        (
            "set changed switched configured raised",
            r" (?:set|changed|switched|configured|raised) (?:\S+ ){0,4}to \S*[\d_]| is (?:set|configured) to",
        ),
        ("must", r" must (?:not|never|always) "),
        ("running runs listens listening", r" (?:run|listen)\w+ on (?:port|\S*\d)"),
        ("stored lives located", r" (?:stored|lives|located) (?:in|at) \S*/"),
        (
            UNSPACED,
            r"决定|确定[用采]|就用|采用|改[为成用]|设[置定]?[为成]|配置为|解决了|修复了|已解决|已修复",
        ),
        (UNSPACED, r"解决(?:办法|方法|方案)|原因[是は]|根因|是因为|教训|截止|运行在|に決め|解決し|결정|해결"),
    ),
    REQUEST: (
        ("want need prefer", r" (?:i|we)(?: \w+)? (?:want|need|prefer) "),
        ("d would", r" (?:i'd|i would|we'd)(?: \w+)? (?:like|prefer|rather) "),
        ("can could", r" c(?:an|ould) you (?!believe|imagine)"),
        ("please help", r"[.!?,] (?:please|help me) (?!let me know|proceed|go ahead)"),
        ("looking trying", rf"{_I_AM} (?:looking|trying) (?:to|for) "),
        (
            "always never sure forget",
            r"[.!?] (?:always|never|make sure|don't forget) (?!give up|here|\w+e[dn] )",
        ),
        (UNSPACED, r"我(?:想|要|需要|希望)|帮我|[ 。，]请|麻烦|ください|たいです|주세요"),
    ),
    PERSONAL: (
        ("m am", rf"{_I_AM} (?:an? |from |\d|married|based)"),
        (
            "live work study moved own hate speak born grew have",
            r" i (?:live|work|study|moved|own|hate|speak|was born|grew up|have (?:an?|two|three)) ",
        ),
        ("my", r" my \w+(?:'s)?(?: \w+)? (?:is|are) "),
        (
            UNSPACED,
            r"我(?:是|住|在.{1,12}(?:工作|上班)|今年|有|不?喜欢|讨厌|来自)|我的.{1,8}[是叫]|私は|저는",
        ),
    ),
}
_TAKING_BACK = """actually correction meant mistake wrong misspoke typo longer anymore instead scratch changed
    moved switched switch renamed updated rescheduled postponed sorry stop stopped quit forget ignore
    disregard nevermind korrektur eigentlich mehr stattdessen fait realidad ya anzi verdade eigenlijk"""
_TAKING_BACK_WORDS = frozenset(
    [*_TAKING_BACK.split(), UNSPACED, "plutôt", "corrección", "realtà", "деле", "точнее", "больше"]
)
_TAKING_BACK_PHRASE = re.compile(
    r"make that|is now|any more|no, (?:it|wait)|never mind|no need|that back|go back"
)
_PHRASE_WORDS = frozenset(["make", "now", "any", "no", "mind", "back"])
_CORRECTION_WORDS = _TAKING_BACK_WORDS | _PHRASE_WORDS
_INTRODUCTION = re.compile(r"I(?:['’]m| am) [A-Z][a-zà-ÿ]+(?: [A-Z][a-zà-ÿ]+)?(?:[,.!]|$| and | from )")


_QUESTION = re.compile(
    r"[?？]\W*$|^(?:what|how|why|which|where|who|is|are|does|can|should)\b(?:'s)? [^.!]*$"
    r"|(?:什么|怎么|哪些|吗|ですか|ますか|나요|까요)[^，,、]*$"
)
_OWN_FACT = re.compile(
    r"(?<!if )(?<!whether )(?<!do )(?<!could )(?<!might )\b(?:i'm|i am"
    r"|i have|i can't|we're|my \w+ (?:is|has))\b"
    r"|call me|my name's|llamo|appelle|chiamo|hei(?:ß|ss)e|зовут|\b(?:soy|tengo|suis|j'ai|ich (?:bin|habe))\b"
    r"|(?:我|私|저는|제 )(?!是不是|是否|会不会|想|问).*[，,、]"
)
_STANDING = re.compile(
    r"always|never|\bever|whenever|now on|forward|future|remember|mind|standing|answers|replies|responses"
    r"|以后|今后|现在|永远|始终|一直|总是|一律|每次|记住"
)
_ONE_OFF = re.compile(
    r"\d|\b(?:one|two|three|four|five|ten|single|few|this|that|these|here|now|today|yes|table|list|json)\b"
    r"|[一两三四五十百][句个字行点]|这[次个]|表格"
)
_LANGUAGE = re.compile(r"\bin \w+(?:ish|ese|an|ch|ic|indi|eek)\b|用.{1,4}[文语]")


class Cue(NamedTuple):
    score: float
    pattern: re.Pattern[str]


def _by_word(scores: tuple[float, ...]) -> dict[str, list[Cue]]:
    cues: dict[str, list[Cue]] = {}
    for score in scores:
        for words, pattern in _ROWS[score]:
            for word in words.split() or [UNSPACED]:
                cues.setdefault(word, []).append(Cue(score, re.compile(pattern)))
    return cues


_USERS, _OTHERS = _by_word(tuple(_ROWS)), _by_word((KNOWLEDGE,))
_USERS_WORDS, OTHERS_WORDS = frozenset(_USERS), frozenset(_OTHERS)
ANY_WORDS = _USERS_WORDS.union(OTHERS_WORDS, _CORRECTION_WORDS, _TAKING_BACK_WORDS)
"""`cues_in` and `may_correct` need only those of a text's words that are among these."""


def cues_in(lowered: str, words: frozenset[str], *, user: bool) -> list[Cue]:
    """The cues in a message. Only a user's words tell who the user is and what they want."""
    triggers = words & (_USERS_WORDS if user else OTHERS_WORDS)
    if not triggers:
        return []
    table = _USERS if user else _OTHERS
    text = ". " + lowered.replace("\n", ". ")
    return [cue for word in triggers for cue in table[word] if cue.pattern.search(text)]


def may_correct(lowered: str, words: frozenset[str]) -> bool:
    """A cheap test that most messages fail, and no correction does."""
    if words.isdisjoint(_CORRECTION_WORDS):
        return False
    return not words.isdisjoint(_TAKING_BACK_WORDS) or _TAKING_BACK_PHRASE.search(lowered) is not None


def introduces(text: str) -> bool:
    """Whether `text` has "I'm Ana", which only its capital tells from "I'm tired"."""
    return _INTRODUCTION.search(text) is not None


def is_question(lowered: str) -> bool:
    return _QUESTION.search(lowered[-400:]) is not None


def cue_score(lowered: str, cues: list[Cue], message: str) -> float:
    """The score of the strongest of the cues of `message` that is in this sentence of it, or 0."""
    text = ". " + lowered.lstrip("-*• ")
    score = 0.0
    for cue in cues:
        if cue.score > score and cue.pattern.search(text):
            score = cue.score
    if score <= REQUEST:
        return score
    # A question states nothing, though it may ask for something, unless the asker comes into it.
    if score == IDENTITY:
        return PERSONAL if is_question(lowered) and not _OWN_FACT.search(lowered) else score
    if lowered.endswith(("?", "？")) or (score == INSTRUCTION and _for_one_reply(lowered, message)):
        return REQUEST
    return score


def _for_one_reply(lowered: str, message: str) -> bool:
    """Whether an order shapes the next reply alone, as "Answer in 20 words." does."""
    if _STANDING.search(lowered):
        return False
    beside_a_question = "?" in message or "？" in message
    return bool(_ONE_OFF.search(lowered) or (beside_a_question and not _LANGUAGE.search(lowered)))

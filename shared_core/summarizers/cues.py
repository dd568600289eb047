"""The wording that marks a sentence as worth keeping, or as noise."""

import re
from typing import NamedTuple

IDENTITY, INSTRUCTION, KNOWLEDGE, REQUEST, PERSONAL, ERROR = 5.0, 4.0, 2.6, 2.2, 1.2, 1.5


class Cue(NamedTuple):
    score: float
    users_only: bool
    triggers: frozenset[str]
    """The pattern is tried only on a sentence with one of these words, which spares nearly all."""
    spaced: re.Pattern[str]
    unspaced: re.Pattern[str]
    """For Chinese, Japanese and Korean."""


def _cue(score: float, users_only: bool, triggers: str, spaced: str, unspaced: str) -> Cue:
    return Cue(score, users_only, frozenset(triggers.split()), re.compile(spaced), re.compile(unspaced))


_ORDER = (
    r"(?:answer|reply|respond|use|write|speak|talk|call|address|include|show|send|ask|mention|suggest|add|put"
    r"|recommend|format|run|check|confirm|cite|quote|book|deploy|push|commit|delete|share|explain|translate"
    r"|start|end|sign|list|tell|avoid|contact|offer|convert|give(?! up| in)|keep (?:your|answers|replies|it))"
)
_CUES = (
    _cue(
        IDENTITY,
        True,
        "name call allergic allergy allergies intolerant diabetic diabetes asthma epilepsy celiac coeliac vegan "
        "vegetarian pregnant eat pronouns llamo nombre appelle heiße heisse chiamo nome зовут alérgico alérgica "
        "alergia allergique allergisch allergie allergico allergica аллергия",
        r"\bmy (?:\w+ )?name(?: is|'s)|(?:^|can |please |just |, )call me (?!if|when|back|at|on|later|any)"
        r"|\b(?:i|my|we|our)\b.{0,60}(?:allerg|intolerant)|^allerg|\bi(?:'m| am| have)(?: \w+){0,3} (?:diabet"
        r"|asthma|epilep|co?eliac|vegan|vegetarian|pregnant)|\bi (?:can't|cannot|don't|do not) eat|my pronouns"
        r"|me llamo|mi nombre es|m'appelle|ich hei(?:ß|ss)e|mein name ist|mi chiamo|meu nome|меня зовут"
        r"|al[eé]rgi[ac]|allergi(?:que|sch|e\b|co|ca)|аллергия",
        r"我叫(?!什么|了|你|他|她)|我的名字|我姓|叫我|过敏|過敏|忌口|我不能?吃|我是素食|糖尿病|哮喘|怀孕|私の名前|と申します"
        r"|アレルギー|제 이름은|내 이름은|알레르기",
    ),
    _cue(
        INSTRUCTION,
        True,
        "always never now future forward remember forget don do sure whenever every only rule answer reply "
        "respond keep siempre nunca toujours jamais immer niemals всегда никогда",
        rf"(?:^|[,:;] |please |and |but |you (?:should|must|to) )(?:always|never|(?:don't|do not)(?: ever)?|only) "
        rf"{_ORDER}\b|from now on|(?:going forward|in (?:the )?future),? (?:please|always|never|use|{_ORDER})\b"
        r"|^(?:please )?(?:remember|keep in mind)(?: that|:| this)|please (?:always|never)\b|standing (?:rule|ins)"
        r"|^(?:whenever|every time) (?:you|i ask)|^(?:please )?(?:answer|reply|respond) (?:only |to me )?(?:in|with)\b"
        r"|^(?:please )?keep (?:your |all |the )*(?:answers|replies|responses)"
        r"|^(?:\w+ ){0,2}(?:siempre|nunca|toujours|jamais|immer|niemals|всегда|никогда) (?:en|in|auf|на|resp|отве)",
        r"从现在(?:开始|起)|(?:以后|今后)(?:都|请|回答|回复|不要|别|一律)|请(?:始终|一直|总是|务必|记住)|^记住|永远不要|千万(?:不要|别)"
        r"|^(?:始终|一律|务必)|每次(?:都要|回答|回复)|请用.{1,6}(?:回答|回复)|これからは|今後は|必ず.{1,20}ください|앞으로는|항상.{1,20}(?:세요|줘)",
    ),
    _cue(
        KNOWLEDGE,
        False,
        "decided decide decision agreed go going settled chose use fix fixed fixes solved resolved solution cause "
        "caused workaround lesson learned turns turned because set configured changed switched must deadline "
        "worked works running listens listening stored lives located",
        r"\b(?:decided (?:to|on|that|against)|decision(?: is|:)|we agreed|(?:let's|we'll|i'll|we will) (?:go with|use)"
        r"|settled on|we chose|(?:fix|solution|cause|workaround|lesson|deadline)(?: \w+)?(?: is| was|:)"
        r"|(?:fixed|solved|resolved) (?:it|by|the|this|that|with|after)|(?:that|this|which) (?:fixed|solved|worked)"
        r"|root cause|caused by|lessons? learned|turn(?:s|ed) out (?:that|the)|(?:fail|crash|broke)\w* because"
        r"|(?:set|changed|switched|configured) (?:\S+ ){0,4}to \S*[\d_]|is (?:set|configured) to|must (?:be|not)"
        r"|works (?:now|after)|(?:running|listens|listening) on (?:port|\S*\d)|(?:stored|lives|located) (?:in|at) \S*/)",
        r"决定|确定[用采]|就用|采用|改[为成用]|设[置定]?[为成]|配置为|解决了|修复了|已(?:解决|修复)|解决(?:办法|方法|方案)|原因是|根因"
        r"|是因为|教训|截止|运行在|に決め|解決し|原因は|결정|해결",
    ),
    _cue(
        REQUEST,
        True,
        "want need like please help could can looking trying prefer rather remember always never sure forget",
        r"\bi(?: \w+)? (?:want|need|prefer)\b|\b(?:i'd|i would|we'd)(?: \w+)? (?:like|prefer|rather)|\bwe need\b"
        r"|\b(?:can|could) you\b|^please\b|\bhelp me\b|\bi(?:'m| am) (?:looking|trying) (?:to|for)"
        r"|^(?:always|never|make sure|remember to|don't forget)\b",
        r"我(?:想|要|需要|希望)|帮我|^请|麻烦|ください|たいです|주세요",
    ),
    _cue(
        PERSONAL,
        True,
        "i my we our",
        r"\bi(?:'m| am) (?:an? |from |\d|married|based)|\bi (?:live|work|study|moved|have an?|own|love|hate|like"
        r"|speak|was born|grew up)\b|\b(?:my|our) \w+(?: \w+)? (?:is|are)\b",
        r"我(?:是|住|在.{1,12}(?:工作|上班)|今年|有|喜欢|不喜欢|讨厌|来自)|我的.{1,8}[是叫]|私は|저는",
    ),
)
_TRIGGERS = frozenset().union(*(cue.triggers for cue in _CUES))
_INTRODUCTION = re.compile(
    r"(?:^|[,!] )(?:I'm|I am|[Tt]his is) [A-Z][^\W\d]+(?: [A-Z][^\W\d]+)?(?:[,.!]|$| and | from )"
)

PLEASANTRIES = frozenset(
    "hi hello hey there good morning afternoon evening night bye goodbye thanks thank you so very much a lot ok "
    "okay sure yes yeah yep no nope great cool nice awesome perfect wow got it i see sounds that s is all right "
    "alright fine welcome re your of course problem please go ahead proceed understood noted done will do how are "
    "can may help today assist with anything else for the have day too glad to hear happy me know if need let "
    "and oh well certainly absolutely confirm confirmed correct what m am doing again just now this".split()
)
_NOISE = re.compile(
    r"\[?(?:debug|trace|info|verbose)\b[\]: ]|\[?\d{4}-\d\d-\d\d[ t]\d\d:\d\d|at \S+\(|file \"|traceback \("
    r"|(?:(?:ok(?:ay)?|now|next|first|sure),? )?(?:let me|(?:i'll|i will) (?:now |first )?(?:check|look|try|run|start)"
    r"|one moment|please (?:wait|hold|let me know)|(?:checking|running|loading|processing|downloading)\b.*(?:\.\.\.|…)$)"
    r"|step \d+(?:/\d+| of \d+)?:? (?:is )?(?:done|complete|finished)|(?:is there|if you (?:have|need)) any|feel free"
    r"|(?:(?:你好|您好|早上好|晚上好|好的|好|嗯|哦|谢谢|多谢|感谢|你|您|收到|明白|知道|了|啊|呀|没问题|不客气|再见|是的|对|可以"
    r"|こんにちは|ありがとう|ございます|はい|안녕하세요|감사합니다|네)\W*){1,8}$|让我|正在|请稍[等候]|(?:还)?有什么(?:可以|需要)"
)


def cue_score(sentence: str, lowered: str, words: set[str], *, user: bool, unspaced: bool) -> float:
    """The score of the strongest cue in a sentence, or 0. `words` are those of `lowered`."""
    if user and ("am" in words or "m" in words) and _INTRODUCTION.search(sentence.replace("’", "'")):
        return IDENTITY
    triggers = words & _TRIGGERS
    if triggers or unspaced:
        for score, users_only, own, spaced, other in _CUES:
            if users_only and not user:
                continue
            if (not own.isdisjoint(triggers) and spaced.search(lowered)) or (
                unspaced and other.search(lowered)
            ):
                # A question states nothing, though it may ask for something.
                return min(score, REQUEST * user) if lowered.endswith(("?", "？")) and score < 5 else score
    return 0.0


def is_noise(lowered: str) -> bool:
    """Whether a sentence is debug output, a courtesy, or word of a step under way."""
    return _NOISE.match(lowered) is not None

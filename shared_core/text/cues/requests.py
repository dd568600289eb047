"""Tells from its wording whether a text asks for something."""

import re

from shared_core.text.index.chunks import chunks_of
from shared_core.text.index.language import UNKNOWN, language_of
from shared_core.text.index.marks import has_question_mark

_EDGE = 2000  # characters; a request stands before or after whatever was pasted with it
_LONGEST_BARE = 200  # characters of a question that is typed with no mark

_QUESTION_WORDS = """what whats when where which who whom whose why how
    wann warum welche[mnrs]? wer wie wieso wo woher wohin combien comment où pourquoi quand quel(?:le)?s? qui
    qu['’]est est-ce qu[eé] cu[aá]l(?:es)? cu[aá]ndo cu[aá]nt[oa]s? c[oó]mo d[oó]nde qui[eé]n chi cosa dove
    perché qual[ei]? quando quant[oaie] onde quem hoe waar waarom wanneer wat welke vad hur när varför vem
    vilken hva hvad hvem hvor hvordan mikä mitä missä milloin kuka miten co czy gdzie jak(?:a|ie?)? kiedy kto
    где зачем как(?:ая|ие|ой|ое)? когда кто куда почему сколько что τι πού πότε πώς ποι[οα]ς?
    ו?(?:מה[וים]?|מי|כמה|איך|למה) [وف]?(?:ما|كم|أي|اي|شو|من(?=\\sه[وي]))"""
_ORDERS = """tell remind recall list show give find name describe explain summari[sz]e recap repeat write
    draft suggest recommend plan book order send check look search compare calculate translate fix update
    change cancel create make add use run open help continue put set pick choose prepare generate
    print get call
    sage? nenne? zeige? erzähle? erinnere? gib schreibe? erkläre? dis dites rappelle[sz]? donnez? montrez?
    écris expliquez? dime dame recuérdame muéstrame escribe explica dimmi dammi ricordami scrivi diga diz
    lembr[ae] mostr[ae] vertel noem geef berätta fortæl fortell kerro powiedz przypomnij podaj
    (?:рас|под)?скажи(?:те)? напомни(?:те)? покажи(?:те)? назови(?:те)? найди(?:те)? напиши(?:те)?
    ת?ספרי? תגידי? תזכירי? הזכר תראי? תני? תן תכתו?בי? תמצאי? תסבירי?
    [أا]خبرني ذكرني قل [أا]عطني [أا]رني اكتب اشرح ابحث اقترح"""
_LEAD_INS = "and but so also now then ok okay hey hi well oh btw just quickly und et y e а и"
_AUXILIARIES = "am is are was were do does did have has had can could will would should shall may"
_SUBJECTS = "i you we he she they it there my our your his her their the that this any"


def _any(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_OPENING = re.compile(
    rf"(?:^|[.!:;,\n])[ \t]{{0,4}}(?:{_any(_LEAD_INS)},? ){{0,2}}"
    rf"(?:(?:(?:in|on|at|to|for|from|with) )?{_any(_QUESTION_WORDS)}\b(?! an? )"
    rf"|{_any(_ORDERS)}\b(?! (?:sure|forward|it up)\b)"
    rf"|{_any(_AUXILIARIES)}(?:n['’]?t)? {_any(_SUBJECTS)}\b)"
)
_FIRST_WORD = re.compile(r"(?:was|did|does|is|are|has|would|any|hast|habe|kannst|weißt|peux|puedes) ")
_REQUEST = re.compile(
    r"\b(?:please|pls|remind me|tell me|you remember|i (?:forgot|forget|wonder|need)|(?:want|like) to know"
    r"|(?:can['’]?t|don['’]?t) (?:remember|recall)|bitte|por favor|per favore|plaît|пожалуйста)\b"
)
_ASKS_ANYWHERE = re.compile(  # These languages may put a question word anywhere in the sentence.
    r"\b(?:ne(?:re(?:de|den|ye|si)(?:ydi|dir)?|rde|dir|ydi|ler(?:di|dir)?| zaman| kadar)|hangi\w*|nas[ıi]l\w*"
    r"|kaç(?:ta|t[ıi]|tır|ıncı)?|kim(?:di|dir|in|inle)|niye|niçin|m[ıü]|m[ıiuü](?:yd[ıiuü]\w*|s[ıiuü]n(?:[ıiuü]z)?)"
    r"|söyle\w*|hat[ıi]rlat\w*|göster|anlat|lütfen"
    r"|ו?(?:[מל]?איפה|היכן|מתי|מדוע|האם|לאן|[בלמ]?איז[הו]|בבקשה)"
    r"|[وف]?(?:[أا]ين|متى|ماذا|لماذا|كيف|هل|وين|فين|ليش|[إا]يش|بكم)|من فضلك)\b"
    r"|\w (?:ne|m[iu])$|[՞፧]|[α-ωά-ώ];$"
)
_UNSPACED_REQUEST = re.compile(
    "什[么麼]|怎[么麼样樣]|[吗嗎呢哪谁誰几幾请請]|多少|告[诉訴]我|[帮幫给給]我|是否|有没有|[记記]得"
    "|何|どこ|いつ|だれ|どれ|どの|どう|[すた]か|っけ|教えて|ください"
    "|뭐|무엇|무슨|어디|언제|누구|어떻|어떤|얼마|몇|알려|말해|[해여어아] ?줘|주세요|나요|니까|까요"
    "|อะไร|ไหม|ไหน|เมื่อไ|ใคร|ช่วย"
)


def ends(text: str) -> str:
    """`text`, or only its start and end if it is long."""
    return text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"


def asks(text: str) -> bool:
    """Whether `text` is a question or a request, with or without a question mark. True if in doubt."""
    return plainly_asks(text) or _may_ask(ends(text).strip().lower())


def plainly_asks(text: str) -> bool:
    """Whether `text` has the mark or the wording of a question or a request."""
    text = ends(text).strip().lower()
    if has_question_mark(text) or _FIRST_WORD.match(text) or _OPENING.search(text) or _REQUEST.search(text):
        return True
    if not text.isascii() and _UNSPACED_REQUEST.search(text):
        return True
    return _ASKS_ANYWHERE.search(text[-_LONGEST_BARE:]) is not None


def _may_ask(text: str) -> bool:
    """Whether `text` is a short line, with no full stop, in a language whose questions cannot be told."""
    if len(text) > _LONGEST_BARE or "\n" in text or text.endswith(tuple(".!…。！।۔")):
        return False
    chunks = chunks_of(text)
    return len(chunks) >= (3 if text.isascii() else 2) and language_of(text, chunks) == UNKNOWN

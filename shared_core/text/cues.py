"""What a text does, told from its wording: asks for something, corrects something, gives a name."""

import re

_EDGE = 2000  # characters; a request stands before or after whatever was pasted with it

_QUESTION_WORDS = """what whats when where which who whom whose why how
    wann warum welche[mnrs]? wer wie wieso wo woher wohin combien comment où pourquoi quand quel(?:le)?s? qui
    qu['’]est est-ce qu[eé] cu[aá]l(?:es)? cu[aá]ndo cu[aá]nt[oa]s? c[oó]mo d[oó]nde qui[eé]n chi cosa dove
    perché qual[ei]? quando quant[oaie] onde quem hoe waar waarom wanneer wat welke vad hur när varför vem
    vilken hva hvad hvem hvor hvordan mikä mitä missä milloin kuka miten co czy gdzie jak(?:a|ie?)? kiedy kto
    где зачем как(?:ая|ие|ой|ое)? когда кто куда почему сколько что τι πού πότε πώς ποι[οα]ς?"""
_ORDERS = """tell remind recall list show give find name describe explain summari[sz]e recap repeat write
    draft suggest recommend plan book order send check look search compare calculate translate fix update
    change cancel create make add use run open help continue put set pick choose prepare generate
    print get call
    sage? nenne? zeige? erzähle? erinnere? gib schreibe? erkläre? dis dites rappelle[sz]? donnez? montrez?
    écris expliquez? dime dame recuérdame muéstrame escribe explica dimmi dammi ricordami scrivi diga diz
    lembr[ae] mostr[ae] vertel noem geef berätta fortæl fortell kerro powiedz przypomnij podaj
    (?:рас|под)?скажи(?:те)? напомни(?:те)? покажи(?:те)? назови(?:те)? найди(?:те)? напиши(?:те)?"""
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
_UNSPACED_REQUEST = re.compile(
    "什[么麼]|怎[么麼样樣]|[吗嗎呢哪谁誰几幾请請]|多少|告[诉訴]我|[帮幫给給]我|是否|有没有|[记記]得"
    "|何|どこ|いつ|だれ|どれ|どの|どう|[すた]か|っけ|教えて|ください"
    "|뭐|무엇|무슨|어디|언제|누구|어떻|어떤|얼마|몇|알려|말해|[해여어아] ?줘|주세요|나요|니까|까요"
    "|อะไร|ไหม|ไหน|เมื่อไ|ใคร|ช่วย"
)
_MARK = re.compile(r"[?？¿؟](?!\w+=)")

_CORRECTION = re.compile(
    r"\b(?:actually|correction|i meant|my mistake|i was wrong|i misspoke|typo|no longer|any ?more|instead"
    r"|scratch that|make that|(?:changed|moved|switched|renamed|updated) (?:\w+ ){0,3}to|rescheduled"
    r"|is now|sorry, (?:it|that|no)|no, (?:it|wait)|korrektur|eigentlich|nicht mehr|stattdessen|en fait"
    r"|postponed|plutôt|en realidad|corrección|ya no|in realtà|anzi|na verdade|eigenlijk"
    r"|на самом деле|точнее|больше не)\b"
)
_UNSPACED_CORRECTION = re.compile(
    "其[实實]|更正|改[成为為到]|[说說记記][错錯]|不[对對]|訂正|実は|変更|ではなく|사실은|정정|아니라"
)
_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|lately|since|(?:19|20)\d\d|(?:mon|tues|wednes|thurs"
    r"|fri|satur|sun)day|(?:last|next|this|past) (?:night|week|weekend|month|year|summer|winter|spring|fall"
    r"|autumn|morning)|(?:days|weeks|months|years))\b"
)
_NOT_A_NAME = """back here home fine good ok okay well great sorry sure not done new ready tired
    bored lost stuck
    confused busy late sick hungry afraid glad happy sad curious interested in on a an the so very just from
    english american british french german spanish italian indian chinese japanese vegan vegetarian
    over right same nothing come click look still"""
_NAME = rf"(?!(?i:{_any(_NOT_A_NAME)})\b)"
_INTRODUCTION = re.compile(
    r" (?=[A-ZÀ-Þ][a-zß-ÿ])"
    rf"(?:(?<=\b[Ii]['’]m )|(?<=\b[Ii] am )|(?<=ch bin )|(?<=e suis )|(?<=\b[Ss]oy )){_NAME}"
)
_HELLO = r"(?i:hi|hello|hey)\W+"
_GREETING = re.compile(
    rf"{_HELLO}(?:(?i:this is|it['’]?s) {_NAME}[A-Z]|(?i:i['’]?m|i am) {_NAME}\w+(?<!ing)(?:[,.!]|$| and ))"
    rf"|(?:{_HELLO})?(?=[A-Z][a-z]+ here[,.!]){_NAME}"
)
_NAMING = re.compile(
    r"my (?:\w+ )?name(?: is|['’]s)|call me (?!if|when|back|at|on|later|any"
    r"|tomorrow)\w|i go by |i['’]m called"
    r"|ich hei(?:ß|ss)e|mein name ist|m['’]appelle \w|me llamo \w|mi nombre es"
    r"|mi chiamo \w|meu nome é|меня зовут \w"
    r"|我叫(?![什啥了你他她])|我的名字[是叫](?![什啥])|叫我|私の名前は(?![何？?])|と申します"
    r"|[제내] 이름은 (?!뭐"
    r"|무엇)"
)
_NAMING_WORDS = ("name", "call", "go by", "heisse", "appelle", "amo ", "nombre")
_OPENING_LENGTH = 200  # characters in which people introduce themselves


def ends(text: str) -> str:
    """`text` without the middle of a long one."""
    return text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"


def introduces(text: str) -> bool:
    """Whether the writer of `text` gives their name."""
    text = text[:_OPENING_LENGTH]
    lowered = text.lower()
    # Every message that is stored comes through here, and few need a search.
    if (not text.isascii() or any(word in lowered for word in _NAMING_WORDS)) and _NAMING.search(lowered):
        return True
    return bool(_INTRODUCTION.search(text) or _GREETING.match(text))


def has_question_mark(text: str) -> bool:
    return _MARK.search(text) is not None


def asks(text: str) -> bool:
    """Whether `text` is a question or a request, however it is typed."""
    text = ends(text).strip().lower()
    if has_question_mark(text) or _FIRST_WORD.match(text) or _OPENING.search(text) or _REQUEST.search(text):
        return True
    return not text.isascii() and _UNSPACED_REQUEST.search(text) is not None


def corrects(text: str) -> bool:
    """Whether `text` takes back or changes something that was said."""
    text = text[:_EDGE].lower()
    return bool(_CORRECTION.search(text) or (not text.isascii() and _UNSPACED_CORRECTION.search(text)))


def tells_time(text: str) -> bool:
    """Whether English `text` places something in time."""
    return _TIME.search(text[:_EDGE].lower()) is not None

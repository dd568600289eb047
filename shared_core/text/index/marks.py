"""Phrase tests whose results are stored in the index. Nothing reindexes, so they must not change."""

import re

_EDGE = 2000  # characters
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
_NAME = rf"(?!(?i:(?:{'|'.join(_NOT_A_NAME.split())}))\b)"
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


def introduces(text: str) -> bool:
    """Whether the writer of `text` gives their name."""
    text = text[:_OPENING_LENGTH]
    lowered = text.lower()
    # Every message that is stored comes through here, and few need a search.
    if (not text.isascii() or any(word in lowered for word in _NAMING_WORDS)) and _NAMING.search(lowered):
        return True
    return bool(_INTRODUCTION.search(text) or _GREETING.match(text))


def has_question_mark(text: str) -> bool:
    """Whether `text` has a question mark, in any script, other than the one that starts a URL's query."""
    return _MARK.search(text) is not None


def corrects(text: str) -> bool:
    """Whether `text` takes back or changes something that was said."""
    text = text[:_EDGE].lower()
    return bool(_CORRECTION.search(text) or (not text.isascii() and _UNSPACED_CORRECTION.search(text)))


def tells_time(text: str) -> bool:
    """Whether English `text` places something in time."""
    return _TIME.search(text[:_EDGE].lower()) is not None

"""Matches values that span spaces or commas, such as "$1,200 per month", so that none is quoted in part."""

import re

_NUMBER = r"(?:\d{1,3}(?:[ \u00a0\u202f]\d{3}(?!\d)){1,5}(?:[.,]\d+)?|\d{1,15}(?:[.,'’]\d{1,9}){0,6})"
_RANGE = rf"{_NUMBER}(?: ?[-–] ?{_NUMBER})?"
_END = r"(?![A-Za-zÀ-ɏ0-9_])"
_SCALE = (
    r"(?:(?:[ -]?(?i:thousand|(?:m|b|tr)illi(?:on|ard)(?:s|en?)?"
    r"|mill[oó]n(?:es)?|mil|mio|mrd|bn|mn|lakh|crore)"
    rf"|[kKmMB]|MM){_END}| ?[十百千万萬亿億천백만억]{{1,3}}"
    rf"(?: ?\d{{1,4}}[十百千万萬천백만]{{1,2}}){{0,3}}\d{{0,4}})"
)
_CODE = r"USD|EUR|GBP|CNY|RMB|JPY|CHF|CAD|AUD|INR|KRW|BRL|MXN|SEK|NOK|DKK|PLN"
_SIGN = rf"(?:(?:[A-Z]{{1,2}}(?=\$))?[$€£¥￥₹₩₽] ?|(?:{_CODE}) ?)"
_CURRENCY = (
    rf" ?(?:(?:de |d')?(?:[Dd]ollars?|dólares|[Ee]uros?|pounds|yuan|yen"
    rf"|rupees|pesos|francs|cents|kr|zł|{_CODE})"
    rf"{_END}|[$€£¥₹₩₽](?!\d)|%|[美欧日港]?元|块|円|원|руб\w*)"
)
_MEASURE = r"mg|mcg|[µμ]g|kg|g|m[lL]|IU|mmol|mmHg|lbs?|oz|km|cm|mm|kWh?|°[CF]|毫克|毫升|公斤"
_PERIOD = (
    r"(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|weeks?|months?|years?|[smhd]"
    r"|Sekunden|Minuten|Stunden|Tagen?|secondes|heures|jours|segundos|minutos|horas|días"
)
_RATE = rf"(?:(?:/| per | an? )(?:{_PERIOD}|kg|d?[lL]|m[lL]|night|person|user){_END})?"
_QUANTITY = re.compile(
    rf"(?P<amount>[-−]?(?:{_SIGN}-?{_RANGE}{_SCALE}?(?: (?:{_CODE}))?{_END}|{_RANGE}{_SCALE}?{_CURRENCY}"
    rf"|{_RANGE} ?(?:{_MEASURE}){_END}){_RATE})"
    rf"|(?P<setting>{_NUMBER} ?(?:[KMGT]i?B|[KMG]bps|ms){_END}{_RATE})"
    r"|(?P<id>\+\d{1,3}(?:[ .-]?\(\d{1,4}\))?(?:[ .-]\d{1,10}){2,6}(?!\w)|\+\d{1,3} \d{6,12}(?!\w)"
    r"|\(\d{2,4}\) ?\d{3,5}[ -]\d{4}|[A-Z]{2}\d\d(?: [A-Z0-9]{4}){2,7}(?: \d[A-Z0-9]{0,2})?(?!\w)"
    r"|(?:0\d{1,4}|\d{3,4})(?: \d{2,8}){2,5}(?![\w…]))",
    re.ASCII,
)
_OPENER = re.compile(rf"(?:[-−]?{_SIGN}|[−(])$")
_UNIT = re.compile(
    rf"(?:[.,]\d+| ?[-–] ?\d+)?{_SCALE}?(?: (?:{_PERIOD}|tokens|bytes|characters|requests|rows|percent){_END}"
    rf"| ?(?:毫?秒|分钟|分鐘|小时|時間|天|分|초|분|시간))?{_RATE}"
)

_PART = r"[\wÀ-ɏ.@$~()-]"
_ROOT = r"(?:[A-Za-z]:\\|(?:~|\.\.?)?/)"
# A word after a space belongs to the path if the path goes on after it, or if it ends a file's name.
_PATH = re.compile(
    rf"{_ROOT}(?:{_PART}+(?:(?<!\.)(?: [A-Z0-9(]{_PART}*){{1,3}}"
    rf"(?=[\\/][^ ])|(?<!\.) {_PART}+(?=\\))?[\\/]+)*"
    rf"(?:[\wÀ-ɏ-]+(?: [A-Z0-9(][\wÀ-ɏ()-]*){{1,3}}\.[a-z]\w{{1,4}}\b|{_PART}*[\wÀ-ɏ])?",
    re.ASCII,
)
_QUOTED_PATH = re.compile(rf"(?<=([\"'`])){_ROOT}[^\n\"'`]{{1,150}}(?=\1)")


def quantity_at(text: str, start: int) -> re.Match[str] | None:
    """Match the amount, measure or grouped number whose digits begin at `start`. `lastgroup` is its kind."""
    opener = _OPENER.search(text, max(0, start - 5), start)
    return (opener and _QUANTITY.match(text, opener.start())) or _QUANTITY.match(text, start)


def unit_at(text: str, end: int) -> str:
    """The unit that follows a number ending at `end`, such as " minutes", or ""."""
    match = _UNIT.match(text, end)
    return match[0] if match else ""


def path_at(text: str, start: int) -> str:
    """The path that begins at `start`, with its spaces and accents."""
    match = _QUOTED_PATH.match(text, start) or _PATH.match(text, start)
    return match[0] if match else ""

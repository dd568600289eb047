"""Hides credentials in text, leaving a prefix that identifies each but cannot be used."""

import re

CUT = "…"

# Substring tests are many times cheaper than the patterns, and most text has no credential.
_HINTS = (
    *("passw", "passph", "passc", "de passe", "pin:", "pin=", "pin ", "pwd", "secret", "token", "cvv"),
    *('pin"', "pin'", "pin\\"),
    *(
        "bearer ",
        "basic ",
        "://",
        "credential",
        "_",
        " -p",
        " -u",
        " --u",
        " -a",
        "sk-",
        "glpat-",
        "xox",
        "xai-",
    ),
    *("akia", "asia", "aiza", "eyj", "pplx-", "kennwort", "clave", "senha", "wachtwoord"),
)
_KINDS_OF_KEY = ("api", "access", "secret", "private", "license", "auth", "encryption", "signing", "master")
_KEY_HINTS = tuple(f"{kind}{gap}key" for kind in _KINDS_OF_KEY for gap in ("", " ", "-"))
_OTHER_HINTS = (
    "密",
    "令牌",
    "口令",
    "パスワード",
    "暗証",
    "비밀번호",
    "비번",
    "contraseña",
    "пароль",
    "hasło",
    "lösenord",
)
_CARD_HINT = re.compile(r"[2-6][0-9]{3}[ -]?[0-9]{4}")
_CARD = re.compile(
    r"(?<![\w.+/-])(?<!\d{2} )(?:(?:4\d|5[1-5]|2[2-7]|35|6[025])\d\d([ -]?)\d{4}\1\d{4}\1\d{4}"
    r"|3[47]\d\d([ -]?)\d{6}\2\d{5})(?![\w-]|\.\d)",
    re.ASCII,
)
_OTHER_NUMBER = re.compile(
    r"(?:(?<![a-z])(?:order|tracking|invoice|ticket|booking|reservation|reference|serial|parcel|shipment"
    r"|confirmation|transaction|case|item|imei)(?:[ _-]?(?:number|no\.?|id|code|ref))?(?: is| was)?"
    r"|(?:订单|运单|快递|物流|发票|序列)(?:单?号|编号)?[是为]?)[\s:：=#\"'\\]{0,6}$",
    re.IGNORECASE,
)
"""Words that introduce a number as something else. One long number in ten passes a card's check."""
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)(?:[A-Za-z0-9+/=]{16,}|\s|\\[rn])+"
    r"(?:[A-Za-z0-9+/=]{0,15}(?:\s|\\[rn])*-----END [A-Z ]{0,20}PRIVATE KEY-----)?"
)
_BY_SHAPE = re.compile(
    r"(?<![\w-])(?:(?:sk-|[sr]k_(?:live|test)_|gh[posu]_|github_pat_|glpat-|xox[a-z]-|AIza)[\w-]{12,}"
    r"|(?:(?:hf|npm|gsk|r8|whsec|shpat|dop_v1|sbp)_|xai-|pplx-)[A-Za-z0-9]{20,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    re.ASCII,
)
_BY_PLACE = re.compile(
    r"://[^\s:/@]{0,64}:(?P<url>[^\s/]{1,128})(?=@)"
    r"|(?:Bearer|bearer|: Basic) (?P<header>(?=[a-z]*[A-Z0-9])[\w.~+/=-]{12,})"
    r"|\bcurl\b[^\n|;]{0,300}? (?:-u ?|--user[ =])\\?[\"']?[^\s:]{0,64}:(?P<curl>[^\s\"'\\$][^\s\"'\\]*)"
    r"|(?:\b(?:mysql\w*|mariadb)\b[^\n|;]{0,300}? -p|\b(?:sshpass"
    r"|docker login|mongo\w*)\b[^\n|;]{0,200}? -p ?"
    r"|\bredis-cli\b[^\n|;]{0,200}? -a )\\?[\"']?(?P<flag>[^\s\"'\\$-][^\s\"'\\]*)"
    r"|(?<=[A-Z0-9])(?<!PRIMARY)(?<!FOREIGN)(?<!PUBLIC)(?<!CACHE)(?<!SORT)"
    r"(?<!PARTITION)_KEY\\?[\"']? ?[=:] ?\\?[\"']?"
    r"(?P<variable>(?=[\w+/-]*\d)\w[\w+/=-]{7,})",
    re.ASCII,
)
_BY_NAME = re.compile(
    r"(?:(?P<password>pass(?:word|wd|phrase|code|wort)|(?<![a-z])(?:pwd|pin|cvv)|_pass|密码|口令|パスワード"
    r"|비밀번호|contraseña|mot de passe|密碼|暗証番号|비번|kennwort|wachtwoord|пароль|hasło|lösenord|\bsenha"
    r"|(?<=mi |la |tu |su )clave)"
    rf"|(?:{'|'.join(_KINDS_OF_KEY)})[ _-]?key"
    r"|secret|(?<!page_)(?<!page)(?<!next_)token"
    r"|credentials?|密钥|秘钥|令牌)(?-i:_[A-Z]{1,20}){0,3}(?![a-z_-])"
    r"(?P<link>(?: (?:for|of|on|to|i|we|that|für|de|del|du|para|pour|da|do|от|для) [\w .-]{1,40}?"
    r"(?= (?:is|ist|lautet|es|est|é) |:))?\\?[\"']?[ \t]{0,3}"
    r"(?:(?:is now|is|was|to|ist|lautet|est|es|é|è|är|это|(?<=')s|’s)\b:?"
    r"|[:=：—]|是|为|為|改成|改为|设为|は|는|은)?[:：]?[ \t]{0,3})"
    r"(?:(?P<quote>\\?[\"'`])(?P<quoted>[^\n\"'`\\]{1,200})(?=(?P=quote))|(?P<bare>(?:[!#-&(-+\--\[\]-_a-z|~À-ɏ]|,(?=\w+(?![\w=:])))+))",
    re.IGNORECASE,
)
_PHRASE = re.compile(
    r"[Pp]ass(?:word|phrase)(?: is:?|:) (?P<phrase>[a-z]{2,}(?: [a-z]{2,}){2,11})(?=[.!\n]|$)"
)
_GRAMMAR = re.compile(
    r"and|but|or|so|as|if|when|the|an|my|y?our|it|is|in|on|at|to|of|for|from|with|by|not|too|very|now|again|this|that"
)
_NO_PASSWORD = re.compile(
    r"(?:in|not|the|a|an|my|your|too|still|now|no|be|being|on|at|for|to|it|that|this|wrong|correct|incorrect"
    r"|valid|invalid|empty|missing|weak|strong|long|short|set|reset|null|none|true|false|\w+ed|\w+ing)",
    re.IGNORECASE,
)


def redact(text: str) -> str:
    """`text` with each credential cut to a short prefix.

    A credential is recognised by its shape (`sk-...`), its position (in a URL) or its label ("password").
    """
    if _CARD_HINT.search(text):
        text = _CARD.sub(_card, text)
    if not _has_hint(text.lower()):
        return text
    text = _PRIVATE_KEY.sub(rf"\1{CUT}", text)
    text = _BY_SHAPE.sub(lambda match: _prefix(match[0], 7), text)
    text = _BY_PLACE.sub(lambda match: _with_prefix(match, match.lastgroup or ""), text)
    return _BY_NAME.sub(_named, _PHRASE.sub(_phrase, text))


def _has_hint(lowered: str) -> bool:
    has = lowered.__contains__
    return (
        any(map(has, _HINTS))
        or (has("key") and any(map(has, _KEY_HINTS)))
        or (not lowered.isascii() and any(map(has, _OTHER_HINTS)))
    )


def _card(match: re.Match[str]) -> str:
    digits = [int(digit) for digit in reversed(match[0]) if digit.isdigit()]
    if (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10:
        return match[0]  # It fails Luhn's check, so it is some other number.
    if _OTHER_NUMBER.search(match.string, max(0, match.start() - 40), match.start()):
        return match[0]
    lead = match.string[max(0, match.start() - 3) : match.start()].rstrip()
    is_json_number = lead.endswith('":') and not lead.endswith('\\":')
    return f'"{match[0][:4]}{CUT}"' if is_json_number else match[0][:4] + CUT


def _phrase(match: re.Match[str]) -> str:
    words = match["phrase"].split()
    if any(_GRAMMAR.fullmatch(word) for word in words) or (
        words[0] != "correct" and _NO_PASSWORD.fullmatch(words[0])
    ):
        return match[0]
    return _with_prefix(match, "phrase")


def _named(match: re.Match[str]) -> str:
    group = "quoted" if match["quoted"] else "bare"
    value, link = match[group].rstrip(".?!)"), match["link"].strip()
    if link == "'s" and not any(map(str.isdigit, value)):
        return match[0]
    if CUT in value or match.string.startswith(CUT, match.end()):
        return match[0]
    random = any(map(str.isdigit, value)) or value[1:] != value[1:].lower()
    if not match["password"]:
        secret = len(value) >= 8 and " " not in value and (random or link.endswith(("=", ":")))
    elif random or group == "quoted":
        secret = len(value) >= 3 and bool(match["link"])
    else:
        secret = link not in ("", "to") and len(value) >= 3 and not _NO_PASSWORD.fullmatch(value)
    return _with_prefix(match, group) if secret else match[0]


def _with_prefix(match: re.Match[str], group: str) -> str:
    if match[group].endswith(CUT):
        return match[0]
    return match.string[match.start() : match.start(group)] + _prefix(match[group], 4)


def _prefix(secret: str, most: int) -> str:
    return secret[: min(most, len(secret) // 4)] + CUT

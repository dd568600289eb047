"""Credentials, cut down to a prefix that tells which one is meant and opens nothing."""

import re

CUT = "…"

# Substring tests are many times cheaper than the patterns, and most text has no credential.
_HINTS = (
    *("passw", "passphrase", "passcode", "_pass", "de passe", "pin:", "pin="),
    *("pwd", "secret", "token", "key", "bearer ", "basic ", "://", "pin ", "cvv", "credential"),
    *("sk-", "k_live_", "k_test_", "ghp_", "gho_", "ghs_", "ghu_", "_pat_", "glpat-", "xox", "akia", "asia"),
    *("aiza", "eyj", "hf_", "npm_", "密", "令牌", "口令", "パスワード", "비밀번호", "contraseña"),
)
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)(?:[A-Za-z0-9+/=]{16,}|\s|\\[rn])+"
    r"(?:[A-Za-z0-9+/=]{0,15}(?:\s|\\[rn])*-----END [A-Z ]{0,20}PRIVATE KEY-----)?"
)
_BY_SHAPE = re.compile(
    r"(?<![\w-])(?:(?:sk-|[sr]k_(?:live|test)_|gh[posu]_|github_pat_|glpat-|xox[a-z]-|AIza)[\w-]{12,}"
    r"|(?:hf|npm)_[A-Za-z0-9]{24,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    re.ASCII,
)
_BY_PLACE = re.compile(
    r"://[^\s:/@]{0,64}:(?P<url>[^\s/]{1,128})(?=@)"
    r"|(?:Bearer|bearer|: Basic) (?P<header>(?=[a-z]*[A-Z0-9])[\w.~+/=-]{12,})",
    re.ASCII,
)
_BY_NAME = re.compile(
    r"(?:(?P<password>pass(?:word|wd|phrase|code|wort)|(?<![a-z])(?:pwd|pin|cvv)|_pass|密码|口令|パスワード"
    r"|비밀번호|contraseña|mot de passe)"
    r"|(?:api|access|secret|private|license|auth)[ _-]?key|secret|(?<!page_)(?<!page)(?<!next_)token"
    r"|credentials?|密钥|秘钥|令牌)(?-i:_[A-Z]{1,20}){0,3}(?![a-z_-])"
    r"(?P<link>(?: (?:for|of|on) [\w .-]{1,40}?(?= is |:))?\\?[\"']?[ \t]{0,3}"
    r"(?:(?:is now|is|was|to|ist|est|es)\b:?|[:=：]|是|为|改成|改为|设为|は|는)?[:：]?[ \t]{0,3})"
    r"(?:(?P<quote>\\?[\"'`])(?P<quoted>[^\n\"'`\\]{1,200})(?=(?P=quote))|(?P<bare>[!#-&(-+\--\[\]-_a-z|~]+))",
    re.IGNORECASE,
)
_NO_PASSWORD = re.compile(
    r"(?:in|not|the|a|an|my|your|too|still|now|no|be|being|on|at|for|to|it|that|this|wrong|correct|incorrect"
    r"|valid|invalid|empty|missing|weak|strong|long|short|set|reset|null|none|true|false|\w+ed|\w+ing)",
    re.IGNORECASE,
)


def redact(text: str) -> str:
    """`text` with only a prefix of each credential that is known by its shape, its place or its name."""
    if not any(map(text.lower().__contains__, _HINTS)):
        return text
    text = _PRIVATE_KEY.sub(rf"\1{CUT}", text)
    text = _BY_SHAPE.sub(lambda match: _prefix(match[0], 7), text)
    text = _BY_PLACE.sub(lambda match: _with_prefix(match, "url" if match["url"] else "header"), text)
    return _BY_NAME.sub(_named, text)


def _named(match: re.Match[str]) -> str:
    group = "quoted" if match["quoted"] else "bare"
    value, link = match[group].rstrip(".?!)"), match["link"].strip()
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

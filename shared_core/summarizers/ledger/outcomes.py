"""Reads from a tool's result whether the call worked, and the words that say so."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from shared_core.messages import Message
from shared_core.text.json_text import parse
from shared_core.text.quotes import one_line
from shared_core.text.secrets import redact
from shared_core.text.sentences import sentences

_END = 3000
"""How many characters are read at each end of a result."""
_QUOTE = 160
_WRAPPER = re.compile(
    r"\AObservation: |\x1b\[[0-9;]*[A-Za-z]|</?(?:output|stdout|stderr|result|\w*error|warning|output_\w+)>"
)
_EXIT = re.compile(
    r"<(return_?code|exit_?code)>(-?\d+)</\1>"
    r"|^\W*(?:(?:command|process) )?(?:exit(?:ed with)?|return|failed with exit)[ _]?(?:code|status)"
    r"\W{1,3}(\d+)\W*$",
    re.IGNORECASE | re.MULTILINE,
)
_REFUSAL = re.compile(
    r"\b(?:user|human|reviewer|operator|approver)\b[^.\n]{0,30}?"
    r"\b(?:reject|den[iy]|declin|refus|cancel|interrupt|abort"
    r"|(?:does|did)(?: not|n't) (?:want|approve|allow))"
    r"|\b(?:rejected|denied|declined|refused|cancell?ed|not approved) by (?:the |a )?(?:user|human|reviewer)",
    re.IGNORECASE,
)
_REASON = re.compile(r"(?:reason|said|feedback|because)\s*:\s*(.+)", re.IGNORECASE | re.DOTALL)
_ERROR_START = re.compile(
    r"\W*(?:(?:tool |http |internal )?error\b(?!s)|[\w.]*(?:Error|Exception)[:(]"
    r"|(?:errno|winerror) -?\d|traceback \(|fatal\b|failed\b"
    r"|failure\b|could ?n[o']t|cannot|can't|unable to|invalid\b|no such|not found|no changes (?:were )?made"
    r"|(?:permission|access) denied|denied\b|rejected\b|refused\b|forbidden|unauthori[sz]ed|timed out"
    r"|(?:\w+ ){1,2}(?:failed|timed out|not found|does not exist|aborted)\b|错误|失败|エラー)",
    re.IGNORECASE,
)
_TROUBLE = re.compile(
    r"\b(?:\w*(?:Error|Exception)\b:?|FAIL(?:ED)?\b|ERROR\b|ERR!|error\b(?: \w+)?[:\[]"
    r"|fatal:|[1-9]\d* (?:failed|errors?)"
    r"|No such file|not found|Permission denied)"
)
_VERDICT = re.compile(
    r"\b\d+ (?:passed|failed|passing|failing|errors?|files? changed)\b|^\W*(?:OK|FAILED|PASS(?:ED)?)\b"
    r"|^\W*(?:pass|fail) \d+$|\b(?:[Ss]ucceeded|[Ss]uccess(?:ful(?:ly)?)?|checks passed)\b"
)
_DONE = re.compile(r"success|updated|created|wrote|written|saved|applied|edited|replaced|deleted|done", re.I)
_DENIAL = re.compile(r"\b(?:not|no|nothing|never|cannot|unable|failed|unsuccess)\b|n't\b", re.IGNORECASE)
_NOTHING = re.compile(r"\W*(?:no (?:output|content)|none|null)?\W*", re.IGNORECASE)


class Outcome(NamedTuple):
    """What a tool's result says about how the call went."""

    trouble: str
    """Empty if the call worked. Otherwise, how it did not: `failed`, `refused` and so on."""
    text: str
    """Both ends of the result, without wrappers or credentials."""
    data: Any = None
    """The result, if it is JSON."""
    code: int | None = None
    """A command's exit code, if the result gives one."""


def outcome_of(result: Message | None, *, content: bool) -> Outcome:
    """Read whether a call worked from its `result`.

    Pass `content=True` if the result is a file or a page, where words such as "error" say nothing of the
    call.
    """
    if result is None:
        return Outcome("did not finish", "")
    whole, flagged = _text_of(result).removeprefix("Observation: "), _is_flagged(result)
    if (data := parse(whole)) is not None and not content:
        return _of_json(data, flagged)
    text = whole if len(whole) <= 2 * _END else _ends(whole)
    code = next((int(match[2] or match[3]) for match in _EXIT.finditer(text)), None)
    text = _WRAPPER.sub("", _EXIT.sub("", redact(text))).strip()
    brief = not content or len(text) < 4 * _QUOTE
    if code is None and brief and _REFUSAL.search(text[:_QUOTE].partition("\n")[0]):
        reason = _REASON.search(text)
        return Outcome("refused", reason[1] if reason else sentences(text)[0])
    if code is not None:
        return Outcome(f"failed (exit {code})" if code else "", text, None, code)
    if "error>" in whole[:40] or (brief and _ERROR_START.match(text)):
        return Outcome("failed", text)
    # Frameworks flag a refusal as they do an error, and its text may be only the person's own words.
    return Outcome(("failed" if _TROUBLE.search(text) else "failed or refused") if flagged else "", text)


def told(outcome: Outcome, *, command: bool = False, place: str | None = None) -> list[str]:
    """Wordings of `outcome` for a ledger line, longest first.

    `place` is the file or URL that the call named.
    """
    trouble, text = outcome.trouble, outcome.text
    if _NOTHING.fullmatch(text):
        return [trouble or ("ok" if outcome.code == 0 or not command else "no output")]
    done = _DONE.search(text[:400])
    confirmed = done and not _DENIAL.search(text[: done.end()])
    if not trouble and place and place.rpartition("/")[2] in text[:400] and confirmed:
        return ["ok"]
    lines = [line for line in map(str.strip, text.splitlines()) if any(map(str.isalnum, line))] or [text]
    if len(text) <= _QUOTE and len(lines) <= 3:
        quote = " / ".join(dict.fromkeys(lines))
    elif trouble == "refused":
        quote = text
    elif command or lines[0].startswith("Traceback"):
        quote = _telling(lines)
        if not (quote or trouble or outcome.code == 0):
            return ["no error shown"]
        quote = quote or f"… {lines[-1]}"
    else:
        quote = lines[0] + " …" * (len(lines) > 1)
    state = trouble or ("exit 0" if outcome.code == 0 else "")
    full = f'{state}: "{one_line(quote, 2 * _QUOTE if trouble else _QUOTE)}"'.removeprefix(": ")
    return (
        [full, f'{trouble}: "{one_line(quote, _QUOTE // 2)}"'] if trouble and len(quote) > _QUOTE else [full]
    )


def _telling(lines: list[str]) -> str:
    """The lines of a command's output to quote: its last error and its verdict, such as "3 passed"."""
    errors = [n for n, line in enumerate(lines) if _TROUBLE.search(line[:300])]
    verdicts = [n for n, line in enumerate(lines) if _VERDICT.search(line[:300])]
    causes = [n for n in errors if n not in verdicts]
    picked = sorted({*causes[-1:], *verdicts[-2:]})[-2:]
    gap = "… " * bool(picked and picked[0] > 0)
    return gap + " … ".join(one_line(lines[n], _QUOTE // len(picked) + 30) for n in picked)


def _ends(text: str) -> str:
    head, tail = text[:_END], text[-_END:]
    return (head.rpartition("\n")[0] or head) + "\n" + (tail.partition("\n")[2] or tail.partition(" ")[2])


def _of_json(data: Any, flagged: bool) -> Outcome:
    fields = (
        {name.lower().replace("_", ""): value for name, value in data.items()}
        if isinstance(data, dict)
        else {}
    )
    code = next((fields[name] for name in ("exitcode", "returncode") if name in fields), None)
    if isinstance(code, str) and re.fullmatch(r"-?\d{1,9}", code):
        output = "\n".join(str(fields.get(name) or "") for name in ("output", "stdout", "stderr"))
        return Outcome(
            f"failed (exit {code})" if int(code) else "", redact(_ends(output)).strip(), None, int(code)
        )
    denied = any(fields.get(name) is False for name in ("success", "ok")) or fields.get("iserror") is True
    erred = fields.get("error") or fields.get("errors") or fields.get("status") == "error"
    return Outcome("failed" if flagged or denied or erred else "", "", data)


def _wrapped(result: Message) -> list[Mapping[str, Any]]:
    """Anthropic's own result blocks, which LangChain lets a tool message hold."""
    return [part for part in result.media if part["type"] == "tool_result"]


def _text_of(result: Message) -> str:
    texts = [result.text]
    for content in (block.get("content") for block in _wrapped(result)):
        parts = content if isinstance(content, list | tuple) else [{"text": content}]
        texts += [str(part.get("text") or "") for part in parts if isinstance(part, Mapping)]
    return "\n".join(filter(None, texts))


def _is_flagged(result: Message) -> bool:
    """Whether the provider's or the framework's own fields call the result an error."""

    def flags(fields: Mapping[str, Any]) -> bool:
        return (
            fields.get("is_error") is True
            or fields.get("status") == "error"
            or any(flags(value) for value in fields.values() if isinstance(value, Mapping))
        )

    return any(map(flags, (result.native, result.extra, *_wrapped(result))))

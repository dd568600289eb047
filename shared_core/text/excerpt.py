"""Parts of a plain text that stand for the whole: its ends and, in a log, its errors."""

import re
from collections.abc import Callable
from functools import cache

GAP = "…"
_LOG_LINES = 8
_LONGEST_LINE = 240
_MOST_ERRORS = 200
_ERROR = re.compile(
    r"error|exception|fail(?:ed|ure|\b)|fatal|panic|traceback|critical|denied|refused|timed out"
    r"|err(?:!|:|no\b)|segmentation fault|segfault|core dumped|not found|no such |killed|out of memory|abort"
    r"|cannot |can't open|could not |couldn't |unable to |not permitted|no space left|unauthorized|forbidden"
    r"|undefined reference|deadlock|unreachable|broken pipe|reset by peer|not recognized as|crash"
    r"|exit(?:ed with)? (?:code|status):? [1-9]|e(?:noent|acces|addrinuse"
    r"|connreset|timedout)|sig(?:segv|kill|abrt)"
    r"|错误|失败|异常|エラー|失敗|오류|실패|fehler|erreur|ошибка"
)
_FRAME = re.compile(r'\s+File ".*", line \d')
_CALLER = re.compile(r"\s+at \S.*:\d")
_DIGITS = re.compile(r"\d+")
_ONES = str.maketrans("23456789", "11111111")
_PART_OF_WORD = re.compile(r"[A-Za-z0-9_.-]{0,40}")


def error_lines(text: str) -> list[str]:
    """The lines of `text` that report an error or where it was raised, in order.

    Of lines that differ only in their numbers, the first is kept.
    """
    lines: dict[str, str] = {}
    frame, after_error = "", False
    # A log repeats itself, so each shape of line is searched once.
    reports = cache(lambda shape: _ERROR.search(shape.lower()) is not None)
    for line in text.splitlines():
        if _FRAME.match(line):  # Python names the innermost frame last, before the error.
            frame = line[:_LONGEST_LINE]
            continue
        if after_error and _CALLER.match(line):  # Java and JavaScript name it first, after the error.
            lines.setdefault(line[:_LONGEST_LINE], line[:_LONGEST_LINE])
        after_error = reports(line.translate(_ONES))
        if frame and not line.startswith(" "):
            lines.setdefault(frame, frame)
            frame = ""
        if after_error and (match := _ERROR.search(line.lower())):
            start = match.start() - 60 if match.end() > _LONGEST_LINE else 0
            line = line[start : start + _LONGEST_LINE]
            lines.setdefault(_DIGITS.sub("", line), line)
    found = list(lines.values())
    return found if len(found) <= _MOST_ERRORS else found[: _MOST_ERRORS // 2] + found[-_MOST_ERRORS // 2 :]


def excerpts(text: str, marker: str) -> Callable[[int], str]:
    """A function from a number of characters to about that much of `text`, with `marker` at the cut."""
    is_log = text.count("\n") >= _LOG_LINES
    errors = error_lines(text) if is_log else []

    def excerpt(size: int) -> str:
        size = min(size, len(text) - 1)
        shown = _outermost(errors, size * 2 // 3)
        size -= sum(map(len, shown))
        head, tail = _head(text, size - size // 2), _head(text[: -size // 2 - 42 : -1], size // 2)[::-1]
        between = [line for line in shown if line not in head and line not in tail]
        parts = (head, marker, *between, GAP if between and tail else "", tail)
        return ("\n" if is_log else " ").join(filter(None, parts))

    return excerpt


def _head(text: str, size: int) -> str:
    """The first `size` characters at most, cut at a line or a word: half an id would pass for a whole one."""
    head = text[:size]
    line_end = head.rfind("\n")
    if line_end > size // 2:
        return head[:line_end]
    split = _PART_OF_WORD.match(head[:-42:-1])
    if split and len(split[0]) < 40 and text[size : size + 1].strip():
        head = head[: len(head) - len(split[0])]
    return head.rstrip(" ")


def _outermost(lines: list[str], size: int) -> list[str]:
    """The last and the first lines that fit: the outcome and the cause."""
    kept = []
    for place in sorted(range(len(lines)), key=lambda n: min(n + 0.5, len(lines) - 1 - n)):
        if len(lines[place]) <= size:
            size -= len(lines[place])
            kept.append(place)
    return [lines[place] for place in sorted(kept)]

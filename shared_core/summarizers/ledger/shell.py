"""Tells from a shell command whether it only reads, and which files it names."""

import re
import shlex
from itertools import takewhile
from typing import NamedTuple

from shared_core.text.quotes import one_line


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_VIEWERS = _set(
    "cat head tail less more nl bat sed awk grep egrep rg ag find fd ls tree wc stat file diff du jq"
)
_QUIET = _set("cd echo printf sort uniq cut tr true column xxd od xargs pwd which sleep")
"""Programs that change nothing, and name no file that is worth noting."""
_WRITERS = _set("rm rmdir mv cp mkdir touch chmod chown ln tee patch kill pkill dd truncate rsync scp unzip")
_READING_VERBS = _set("status diff log show blame grep ls-files rev-parse ls list get describe ps view")
_CHANGING_VERBS = _set(
    "add commit push pull merge rebase reset revert checkout switch restore stash tag rm mv init clone apply "
    "install uninstall remove update upgrade publish deploy create delete migrate start stop restart"
)
_SEARCHERS = _set("grep egrep rg ag sed awk jq")
"""Programs whose first operand is a pattern or a script, not a file."""
_HEREDOC = re.compile(r"<<-?\s*(['\"]?)(\w+)\1([^\n]*)\n.*?(?:\n\s*\2[ \t]*(?=\n|\Z)|\Z)", re.DOTALL)
_MESSAGE = re.compile(r"""\$\(cat <<['"]?(\w+)['"]?\n(.*?)\n\s*\1\s*\)""", re.DOTALL)
"""A here-document that is only the way to write a quoted argument."""
_NOT_A_FILE = re.compile(r"\d?>>?\s*(?:&\d|/dev/null)")
_FILE = re.compile(r"[\w~.*@/-]*(?:/|\w\.[A-Za-z])[\w.*@/-]*")
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_QUOTE = 100
_FILTERS = re.compile(r"""\s*\|\s*(?:head|tail|grep|wc|less|cat)\b(?:'[^']*'|"[^"]*"|[^|;&>'"])*""")
_LONGEST_NAME = 400
_SIGNS = "();|&<>\n"
_LONGEST = 20_000


class Command(NamedTuple):
    """A shell command, with its effect and the files that it names."""

    text: str
    """The command on one line, without the bodies of its here-documents."""
    effect: str
    """`read`, `change`, or `run` if it does not say."""
    files: list[str]

    @property
    def unfiltered(self) -> str:
        """`text` without the pipes that only trim its output, so that runs of one command compare equal."""
        return one_line(_FILTERS.sub("", _NOT_A_FILE.sub("", self.text)), _LONGEST_NAME)


def command_of(script: str) -> Command:
    """Parse a shell script into a `Command`, without running it."""
    script = _MESSAGE.sub(lambda found: found[2].replace('"', "'"), script[:_LONGEST])
    script = _HEREDOC.sub(r"<<\2…\3", script).replace("\\\n", " ")
    lines = [line for line in map(str.strip, script.splitlines()) if line and not line.startswith("#")]
    parts = _simple_commands(_NOT_A_FILE.sub("", "\n".join(lines)))
    effects = {_effect(words) for words in parts}
    effect = next((effect for effect in ("change", "run") if effect in effects), "read")
    files = [word for words in parts for word in _operands(words) if _FILE.fullmatch(word)]
    text = _QUOTED.sub(_shortened, "\n".join(lines)).replace("\n", "; ")
    return Command(text, effect if parts else "run", list(dict.fromkeys(files)))


def _shortened(quoted: re.Match[str]) -> str:
    """A quoted argument cut short, so that a long one does not hide the commands after it."""
    text = one_line(quoted[0], _QUOTE)
    return text + quoted[0][0] * text.endswith("…")


def _simple_commands(script: str) -> list[list[str]]:
    lexer = shlex.shlex(script, posix=True, punctuation_chars=_SIGNS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:  # A quote that is never closed.
        tokens = script.split()
    parts: list[list[str]] = [[]]
    for token in tokens:
        if token and not token.strip("();|&\n"):
            parts.append([])
        elif parts[-1] or not (token == "sudo" or "=" in token):
            parts[-1].append(token)
    return [words for words in parts if words]


def _effect(words: list[str]) -> str:
    program, flags = words[0].rpartition("/")[2], [word for word in words if word.startswith("-")]
    in_place = program in ("sed", "perl") and any(re.match(r"-[a-zA-Z]*i|--in-place", flag) for flag in flags)
    runs_others = program in ("find", "xargs") and ("-delete" in flags or not _WRITERS.isdisjoint(words))
    if program in _WRITERS or in_place or runs_others or ">" in words or ">>" in words:
        return "change"
    if program in _VIEWERS or program in _QUIET:
        return "read"
    verbs = [word for word in words[1:5] if word[:1].isalpha()][:2]
    verb = next((verb for verb in verbs if verb in _READING_VERBS or verb in _CHANGING_VERBS), None)
    if verb in _CHANGING_VERBS:
        return "change"
    return "read" if verb and program == "git" else "run"


def _operands(words: list[str]) -> list[str]:
    program = words[0].rpartition("/")[2]
    if program in _QUIET:
        return []
    if program == "find":
        return list(takewhile(lambda word: not word.startswith("-"), words[1:]))
    operands = [word for word in words[1:] if not word.startswith("-") and not word.isdigit()]
    return operands[1:] if program in _SEARCHERS else operands

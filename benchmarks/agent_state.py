"""What an agent has changed, failed at and been asked, and how much of that a prompt still shows.

The rules are the benchmarks' own, and share no code with ctxwin's ledger.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from benchmarks import judge
from benchmarks.data import Message

NEWEST = 10
"""So many open failures, and so many requests, are looked for."""
_OPENING = 60  # characters of a request
_CHANGING_TOOL = re.compile(r"edit|write|^(?:book|cancel|update|send)_", re.IGNORECASE)
_REDIRECT = re.compile(r"(?<=\s)(>)>?\s*(?!/dev/)([\w./-]+\.\w+)")
_IN_PLACE = re.compile(r"\b(sed -i).*\s([\w./-]+\.\w+)\s*(?:$|&&|;)")
_CHANGE_OF_FOLDER = re.compile(r"^cd \S+ && ")
_FAILED = re.compile(
    r"\A(?:Error\b|Exit code [1-9]|<tool_use_error>|<returncode>[1-9]|The user doesn't want)"
    r"|Command exited with code [1-9]"
)
_TELLS_OF_FAILURE = re.compile(r"error|fail|refus|reject|(?:exit|code)\W+[1-9]", re.IGNORECASE)


class Act(NamedTuple):
    verb: str
    """A tool's name, or the shell's way of writing a file."""
    target: str
    """A file's name, an id, or the longest word of a command."""


class _Call(NamedTuple):
    act: Act
    changes: list[Act]
    failed: bool


def kept(history: Sequence[Message], prompt: Sequence[Message]) -> dict[str, list[bool]]:
    """For each change, open failure and request in `history`, whether `prompt` shows it."""
    made, shown = list(_calls(history)), list(_calls(prompt))
    said = judge.text(message for message in prompt if message["role"] == "user")
    lines, flat = said.splitlines(), judge.one_line(said)
    changes = dict.fromkeys(act for call in made if not call.failed for act in call.changes)
    latest = {call.act: n for n, call in enumerate(made)}
    failures = [call.act for n, call in enumerate(made) if call.failed and latest[call.act] == n]
    asked = [judge.one_line(judge.text([m]))[:_OPENING] for m in history if m["role"] == "user"]
    return {
        "changes": [
            any(act in call.changes for call in shown) or any(_naming(act, lines)) for act in changes
        ],
        "failures": [
            any(call.act == act and call.failed for call in shown)
            or any(map(_TELLS_OF_FAILURE.search, _naming(act, lines)))
            for act in failures[-NEWEST:]
        ],
        "requests": [text in flat for text in list(dict.fromkeys(filter(None, asked[::-1])))[:NEWEST]],
    }


def _naming(act: Act, lines: Sequence[str]) -> Iterator[str]:
    return (line for line in lines if act.target in line and act.verb in line)


def _calls(messages: Sequence[Message]) -> Iterator[_Call]:
    """Those that have a result and a target. An id may be used again once it is answered."""
    waiting = {}
    for message in messages:
        waiting.update({call["id"]: call["function"] for call in message.get("tool_calls") or ()})
        if message["role"] == "tool" and (function := waiting.pop(message["tool_call_id"], None)):
            act, changes = _acts(function["name"], json.loads(function["arguments"]))
            if act.target:
                yield _Call(act, changes, bool(_FAILED.search(judge.text([message]))))


def _acts(tool: str, arguments: dict[str, Any]) -> tuple[Act, list[Act]]:
    """What a call is known by, and what it changes if it works."""
    if command := str(arguments.get("command", "")).strip():
        line = _CHANGE_OF_FOLDER.sub("", command.splitlines()[0])
        writes = [*_REDIRECT.findall(line), *_IN_PLACE.findall(line)]
        word = max(re.findall(r"[\w.-]+", line), key=len, default="")
        return Act(tool, word), [Act(verb, _file_name(path)) for verb, path in writes]
    target = next((str(value) for key, value in arguments.items() if key.endswith(("path", "_id"))), "")
    act = Act(tool, _file_name(target))
    return act, [act] if _CHANGING_TOOL.search(tool) else []


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]

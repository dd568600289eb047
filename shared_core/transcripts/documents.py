"""From text to the JSON values in it."""

import json
import re
from typing import Any, NamedTuple

from shared_core.transcripts.conversation import TranscriptError
from shared_core.transcripts.file_state import Reading

# Joining files with `cat` leaves byte-order marks between values, and DOS tools end a file with Ctrl-Z.
_GAP = re.compile(r"[\s\ufeff\x1a]*")
_LAST_WORD = re.compile(r"[\w.+\\-]*\s*")


class Node(NamedTuple):
    """A JSON value, and where to tell a user to look for it."""

    value: Any
    line: int | None = None
    path: str = ""

    @property
    def place(self) -> str:
        """The value's position in the file, such as `line 3, messages[2]`."""
        return ", ".join(
            filter(None, [f"line {self.line}" if self.line else "", self.path.removeprefix(".")])
        )

    def child(self, key: str | int) -> "Node":
        """The node for one key of this object, or one index of this array."""
        step = f"[{key}]" if isinstance(key, int) else f".{key:.40}"
        return Node(self.value[key], self.line, self.path + step)

    def children(self) -> list["Node"]:
        """The nodes for the items of this array."""
        return [self.child(index) for index in range(len(self.value))]

    @property
    def is_object(self) -> bool:
        """Whether the value is a JSON object."""
        return isinstance(self.value, dict)

    def error(self, cause: str) -> TranscriptError:
        """An error, for the caller to raise, that gives this value's position and `cause`."""
        return TranscriptError.at(self.place, cause)


def documents(text: str, reading: Reading) -> list[Node]:
    """The one value of a JSON file, or each value of a JSON Lines file."""
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    nodes: list[Node] = []
    line, counted, start = 1, 0, _after_gap(text, 0)
    while start < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            if not (nodes and _is_cut_off(error, start)):
                raise _syntax_error(error, line) from None
            reading.note("Skipped the last line, which is cut off", f"line {line}")
            break
        except RecursionError:
            raise TranscriptError.at(f"line {line}", "the JSON is nested too deeply.") from None
        except ValueError as error:
            raise TranscriptError.at(f"line {line}", str(error)) from None
        nodes.append(Node(value, line))
        start = _after_gap(text, end)
    return [Node(nodes[0].value)] if len(nodes) == 1 else nodes


def _is_cut_off(error: json.JSONDecodeError, start: int) -> bool:
    """Whether the value at `start` is the last line and only lacks its end, as in a log that is in use."""
    rest = error.doc[start:].rstrip()
    at_end = error.msg.startswith("Unterminated") or _LAST_WORD.fullmatch(error.doc, error.pos)
    return bool(at_end) and rest[0] in "{[" and "\n" not in rest


def _after_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key, value) is not value and fields[key] != value:
            raise ValueError(f"the key {key!r:.40} stands twice in one object, with different values.")
    return fields


def _syntax_error(error: json.JSONDecodeError, first_line: int) -> TranscriptError:
    found = error.doc[error.pos : error.pos + 20].partition("\n")[0]
    if not error.doc[error.pos :].strip():
        return TranscriptError.at(f"line {first_line}", "the file ends inside this JSON value.")
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    near = f"near {found!r}" if found else "at the end of the line"
    return TranscriptError.at(
        f"line {error.lineno}, column {error.colno}", f"not JSON or JSON Lines: {cause.lower()} {near}."
    )

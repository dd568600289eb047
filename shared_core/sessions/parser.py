"""Parses and validates the lines of an export, a session at a time."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from shared_core.errors import CtxwinError
from shared_core.options.settings import session_key
from shared_core.records import Checkpoint, Compaction, Entry, SessionKey
from shared_core.sessions import lines
from shared_core.sessions.errors import SessionFileError
from shared_core.sessions.fields import Fields
from shared_core.stores.base import Contents, SessionInfo
from shared_core.text.index.postings import MAX_SEQ

_NOT_OURS = "this is not a ctxwin export, which starts with a header line. Make one with Sessions.export."


class ParsedSession:
    """A session line, and the lines that belong to it."""

    def __init__(self, line: int, fields: Fields, version: int) -> None:
        self.line, self._version = line, version
        self.key = session_key(fields.value("session_id"), fields.value("user_id"))
        self._seq = fields.count("last_seq", 0, MAX_SEQ)
        self._announced = {name: fields.count(name) for name in ("messages", "checkpoints", "events")}
        fields.finish()
        self._entries: list[Entry] = []
        self._checkpoints: list[Checkpoint] = []
        self._events: list[Compaction] = []

    @property
    def contents(self) -> Contents:
        return Contents(self._seq, self._entries, self._checkpoints, self._events)

    @property
    def info(self) -> SessionInfo:
        entries = self._entries
        updated = entries[-1].message.created_at if entries else None
        return SessionInfo(*self.key, len(entries), sum(entry.tokens for entry in entries), updated)

    def add(self, kind: str, fields: Fields) -> None:
        if kind == "message":
            self._add_entry(lines.read_entry(fields))
        elif kind == "checkpoint":
            self._add_checkpoint(lines.read_checkpoint(fields, self._version))
        else:
            self._events.append(lines.read_event(fields))

    def check_whole(self) -> None:
        sizes = (len(self._entries), len(self._checkpoints), len(self._events))
        for (name, count), size in zip(self._announced.items(), sizes, strict=True):
            if count != size:
                cause = f"the session announces {count:,} {name}, and {size:,} follow."
                raise SessionFileError.at(self.line, f"{cause} Lines were lost or added: export it again.")

    def _add_entry(self, entry: Entry) -> None:
        if self._entries and entry.seq <= (before := self._entries[-1].seq):
            raise SessionFileError(f"seq must rise, but {entry.seq} follows {before}.")
        if entry.seq > self._seq:
            raise SessionFileError(f"seq is {entry.seq}, above the session's last_seq of {self._seq}.")
        self._entries.append(entry)

    def _add_checkpoint(self, checkpoint: Checkpoint) -> None:
        if checkpoint.number != (due := len(self._checkpoints) + 1):
            raise SessionFileError(f"checkpoint {checkpoint.number} stands where checkpoint {due} should.")
        # Only the newest makes prompts. An older one may speak of messages that were since replaced.
        if due == self._announced["checkpoints"] and checkpoint.upto > self._seq:
            raise SessionFileError(f"upto is {checkpoint.upto}, above the session's last_seq of {self._seq}.")
        self._checkpoints.append(checkpoint)


class _Parser:
    def __init__(self) -> None:
        self.sessions_since_header: int | None = None
        self._version = lines.VERSION
        self.started = False
        self._session: ParsedSession | None = None
        self._seen: dict[SessionKey, int] = {}

    def feed(self, number: int, text: str) -> ParsedSession | None:
        """Take one line. Returns the session that it shows to be complete, if any."""
        if self.sessions_since_header is None:
            self._header(text)
            return None
        fields = Fields(_json(text))
        kind, session = fields.text("type"), self._session
        if kind in ("message", "checkpoint", "event"):
            if session is None:
                raise SessionFileError(f"this {kind} has no session line before it.")
            session.add(kind, fields)
            return None
        if kind not in ("session", "end"):
            raise SessionFileError(
                f"type must be session, message, checkpoint, event or end, not {kind!r:.40}."
            )
        if session:
            session.check_whole()
        if kind == "session":
            self._session = ParsedSession(number, fields, self._version)
            self.sessions_since_header += 1
            if (first := self._seen.setdefault(self._session.key, number)) != number:
                raise SessionFileError(f"this session is also on line {first}. Keep one of them.")
        elif (count := fields.count("sessions")) != self.sessions_since_header:
            raise SessionFileError(
                f"the export had {count:,} sessions, and has {self.sessions_since_header:,}."
            )
        else:
            self._session = self.sessions_since_header = None
        return session

    def _header(self, text: str) -> None:
        try:
            data = _json(text)
        except SessionFileError:
            data = None
        if not isinstance(data, dict) or data.get("format") != lines.FORMAT:
            raise SessionFileError(
                "only another export may follow the end line." if self.started else _NOT_OURS
            )
        if (version := Fields(data).count("version", 1)) > lines.VERSION:
            raise SessionFileError(
                f"the file is in version {version}, and this ctxwin reads up to {lines.VERSION}."
                " Upgrade ctxwin."
            )
        self.started, self.sessions_since_header, self._version = True, 0, version


def parse(texts: Iterable[str]) -> Iterator[ParsedSession]:
    """Yield each session. The whole file has been validated only once the iterator is exhausted."""
    parser, last = _Parser(), 0
    for number, text in enumerate(texts, 1):
        if not text.strip():
            continue
        last = number
        try:
            session = parser.feed(number, text)
        except CtxwinError as error:
            if isinstance(error, SessionFileError) and error.line:
                raise
            raise SessionFileError.at(number, str(error)) from None
        if session:
            yield session
    if not parser.started:
        raise SessionFileError("The file is empty. Make one with Sessions.export.")
    if parser.sessions_since_header is not None:
        raise SessionFileError.at(last, "the file stops here, with no end line. Copy or export it again.")


def _json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise SessionFileError(f"this is not JSON ({cause}). Each line must be one whole object.") from None
    except SessionFileError:
        raise
    except (RecursionError, ValueError):
        raise SessionFileError("the JSON is nested too deeply, or holds too long a number.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) < len(pairs):
        raise SessionFileError("an object has the same key twice. Keep one of them.")
    return data

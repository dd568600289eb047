"""The bookmark: a string that a host saves with its messages, so that a summary survives a restart.

It holds a checkpoint and a hash of the messages that the checkpoint covers.
"""

import base64
import hashlib
import json
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from shared_core.engine.log import Log
from shared_core.errors import StoreError, warn
from shared_core.frozen import FrozenDict
from shared_core.messages import Message, digest, evolve
from shared_core.records import Checkpoint
from shared_core.stores.codec import checkpoint_from_json, checkpoint_to_json

_FORMAT = "ctxwin1:"
_SOURCE = "ctxwin_source"
UNREADABLE = (AttributeError, TypeError, ValueError, zlib.error, StoreError)


class Parts(NamedTuple):
    """The parts of a bookmark. Those that the options do not need are empty."""

    summary: str = ""
    trail: str = ""
    """With a notes folder: the length and hash of the message list, to detect later edits."""
    times: str = ""
    """With rules that expire: when messages were first seen."""

    def joined(self) -> str:
        return "|".join(self).rstrip("|")


def parts_of(bookmark: object) -> Parts:
    return Parts(*str(bookmark or "").split("|", 2))


def edited_from(source: Message, message: Message) -> Message:
    """Mark `message` as this call's edited form of the host's saved message `source`.

    A bookmark then hashes `source` instead, so a summary stays valid until `source` itself changes.
    """
    if message == source:
        return message
    return evolve(message, metadata=FrozenDict({**message.metadata, _SOURCE: digest(source).hex()}))


class Bookmarks:
    """Reads and writes the bookmarks of one log that only grows, so that each message is hashed once."""

    def __init__(self) -> None:
        self._hashes = [b""]
        self._written: tuple[int, str] = (0, "")

    def resume(self, log: Log, messages: Sequence[Message], bookmark: str) -> None:
        """Add the bookmark's checkpoint to the log, if it matches `messages` and is newer than the log's."""
        if not bookmark or bookmark == self._written[1] or not (found := _decoded(bookmark)):
            return
        covered, saved = found
        if not _serves(saved, messages) or covered != self._hash(messages, saved.upto):
            return
        head, at = log.store.head(log.key), min(saved.at, len(messages))
        own = log.store.checkpoint(log.key, head.checkpoint)
        # The log is ahead if the host lost the last bookmark, as it does when a model call fails.
        if own is None or own.at < at or own.upto < saved.upto:
            log.store.commit(log.key, replace(saved, number=head.checkpoint + 1, at=at), head.epoch)

    def newest(self, log: Log, messages: Sequence[Message]) -> str:
        """The bookmark of the log's newest checkpoint; empty if it has none."""
        number = log.store.head(log.key).checkpoint
        if number != self._written[0] and (checkpoint := log.store.checkpoint(log.key, number)):
            self._written = (number, _encoded(self._hash(messages, checkpoint.upto), checkpoint))
        return self._written[1]

    def trail(self, messages: Sequence[Message]) -> str:
        """The length and hash of `messages`, by which `follows` can tell whether they were edited."""
        return f"{len(messages)}:{self._hash(messages, len(messages))}"

    def follows(self, messages: Sequence[Message], trail: str) -> bool:
        """Whether `messages` start with the list that `trail` was computed from."""
        length, _, covered = trail.partition(":")
        if not length.isdecimal() or int(length) > len(messages):
            return False
        return covered == self._hash(messages, int(length))

    def _hash(self, messages: Sequence[Message], upto: int) -> str:
        hashes = self._hashes
        for message in messages[len(hashes) - 1 : upto]:
            source = message.metadata.get(_SOURCE)
            link = (
                hashes[-1] + (bytes.fromhex(source) if source else digest(message)) + bytes([message.pinned])
            )
            hashes.append(hashlib.blake2b(link, digest_size=16).digest())
        return hashes[upto].hex()


def _serves(checkpoint: Checkpoint, messages: Sequence[Message]) -> bool:
    """Whether the newest message and the newest question are still shown, even if the list was cut short."""
    user = next((n for n in range(len(messages), 0, -1) if messages[n - 1].role == "user"), 0)
    needed = filter(None, (user, len(messages)))
    shown = all(seq > checkpoint.upto or seq in checkpoint.survivors for seq in needed)
    return shown and checkpoint.upto <= len(messages)


def packed(data: object) -> str:
    # Hosts copy their state at every step and show it in streams and traces: keep it small and opaque.
    return base64.b64encode(zlib.compress(json.dumps(data, separators=(",", ":")).encode())).decode()


def unpacked(text: str) -> Any:
    return json.loads(zlib.decompress(base64.b64decode(text)))


def _encoded(covered: str, checkpoint: Checkpoint) -> str:
    return _FORMAT + packed([covered, checkpoint_to_json(replace(checkpoint, number=1))])


def _decoded(bookmark: str) -> tuple[str, Checkpoint] | None:
    try:
        covered, data = unpacked(bookmark.removeprefix(_FORMAT))
        return covered, checkpoint_from_json(data)
    except UNREADABLE:
        warn("The summary that was saved with this conversation cannot be read, so it is made again.")
        return None

"""Decides which reasoning blocks to send to a model that rejects them once the text before them changes.

A prompt depends on more than the log: on the tools, the query, and an estimate that moves. So each build
leaves a hash of its prompt in the store, beside the newest message. A reply's reasoning is sent only while
all that precedes the reply still has the hash that was left last before it.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence

from shared_core.messages import ORIGIN, Message, digest
from shared_core.records import Head, SessionKey
from shared_core.stores.base import Store

_NOTES = "ctxwin/prompt-hash/1"
"""The store keeps bytes for each message under a name, and deletes them with the message."""


class Binding:
    def __init__(self, store: Store, key: SessionKey) -> None:
        self._store, self._key = store, key
        self._digests: dict[int, tuple[Message, bytes]] = {}
        self._first: bytes | None = None
        """The hash of a prompt that was built before there was any message to leave it with."""

    def check(self, messages: Sequence[Message], request: object, head: Head) -> tuple[int, bytes]:
        """The position from which reasoning is still valid, and the hash of the whole prompt.

        `request` is whatever else is known to shape the request.
        """
        hashes = self._hashes(messages, request)
        start = len(messages)
        turn = next((n for n in range(start - 1, -1, -1) if messages[n].role == "user"), 0)
        if not any(message.reasoning for message in messages[turn:]):
            return start, hashes[-1]
        # A question that was pending left its hash with the message before it.
        after = max((message.seq or 0 for message in messages[:turn]), default=0) - 1
        notes = self._store.vectors(self._key, _NOTES, max(0, after))
        if self._first:
            notes = {0: self._first, **notes}
        # From the end back, so that no gap is left and what a later reply went without stays out.
        for position in range(len(messages) - 1, turn, -1):
            message = messages[position]
            if message.role == "assistant" and messages[position - 1].role != "assistant":
                if _last_before(notes, message.seq or head.seq + 1) != hashes[position]:
                    break
                start = position
            if message.role == "assistant" and message.metadata.get(ORIGIN) == "shortened":
                return min(len(messages), max(start, position + 1)), hashes[-1]
        return start, hashes[-1]

    def record(self, prompt: bytes, head: Head) -> None:
        """Store `prompt`, the hash of the prompt that the next reply will answer."""
        if not head.messages:
            self._first = prompt
            return
        notes = {head.seq: prompt}
        if self._first and not self._store.vectors(self._key, _NOTES):
            notes = {1: self._first, **notes}
        self._store.put_vectors(self._key, _NOTES, notes, epoch=head.epoch)
        self._first = None

    def _hashes(self, messages: Sequence[Message], request: object) -> list[bytes]:
        """The hash of what precedes each message, and that of them all."""
        rolling = hashlib.blake2b(json.dumps(request, default=repr, skipkeys=True).encode(), digest_size=16)
        known, kept, hashes = self._digests, {}, [rolling.digest()]
        for message in messages:
            pair = kept[id(message)] = known.get(id(message)) or (message, digest(message))
            rolling.update(pair[1])
            hashes.append(rolling.digest())
        self._digests = kept
        return hashes


def _last_before(notes: Mapping[int, bytes], seq: int) -> bytes | None:
    return notes.get(max((at for at in notes if at < seq), default=-1))

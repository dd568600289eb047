"""`Guard`, which decides whether a session should continue, compact, or be replaced by a new one."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from shared_core.engine.edits.lineage import origin_of
from shared_core.errors import InvalidOptionError, whole_number
from shared_core.messages import SYSTEM_ROLES, MessageLike
from shared_core.providers.reader import read_all
from shared_core.records import SessionKey
from shared_core.runtime.cache import BoundedCache
from shared_core.runtime.replay import once
from shared_core.runtime.threads import twin
from shared_core.window import ContextWindow

_PAGE = 256
_REMEMBERED = 4096


@dataclass(frozen=True)
class Decision:
    """A `Guard`'s answer: what to do with a session, and why."""

    action: Literal["continue", "compact", "new_session"]
    """What to do. `new_session` means: compact, and advise the user to start a new session."""
    reason: str
    """The reason, as a sentence that can be shown to the user."""
    size: int
    """The context's tokens when it was decided, before any compaction."""
    rounds: int
    """How many times the assistant has answered the user in this session."""


class HasWindow(Protocol):
    @property
    def window(self) -> ContextWindow: ...


@dataclass(frozen=True)
class Guard:
    """Decides when a session should compact or end, by its size and number of rounds.

    Call `check(window)` at each turn. A guard holds no state, so one can serve every session.
    """

    compact_at: int = 40_000
    """Compact when the context has at least this many tokens."""
    advise_at: int = 70_000
    """Also advise a new session when it has more than this many."""
    rounds: int = 25
    """Also advise a new session once this many questions have been answered."""

    def __post_init__(self) -> None:
        whole_number("rounds", self.rounds)
        if whole_number("compact_at", self.compact_at) > whole_number("advise_at", self.advise_at):
            raise InvalidOptionError(
                f"compact_at ({self.compact_at:,}) must not be above advise_at ({self.advise_at:,})."
            )

    def decide(self, size: int, rounds: int = 0) -> Decision:
        """The decision for a context of `size` tokens after `rounds` answers. It changes nothing."""
        tokens = f"The context has {whole_number('size', size, 0):,} tokens"
        whole_number("rounds", rounds, 0)
        if size > self.advise_at:
            return Decision("new_session", f"{tokens}, above {self.advise_at:,}.", size, rounds)
        if rounds >= self.rounds:
            reason = f"The session has reached round {rounds:,}, and the limit is {self.rounds:,}."
            return Decision("new_session", reason, size, rounds)
        if size >= self.compact_at:
            return Decision("compact", f"{tokens}, at or above {self.compact_at:,}.", size, rounds)
        return Decision("continue", f"{tokens}, under {self.compact_at:,}.", size, rounds)

    def check(self, window: ContextWindow | HasWindow, pending: Iterable[MessageLike] = ()) -> Decision:
        """Decide for a window or an adapter's memory, and compact it unless the action is `continue`.

        `pending` messages, which are not stored yet, count towards its size.
        """
        window = _window_of(window)
        unsent = sum(map(window.counter.message, read_all(pending, "pending")))
        decision = once("decision", lambda: self.decide(window.stats().tokens + unsent, rounds_of(window)))
        if decision.action != "continue" and _has_news(window):
            window.compact()
        return decision

    acheck = twin(check)


class _Tally(NamedTuple):
    seq: int
    rounds: int = 0
    asked: bool = False


# Within an epoch a log only grows, so a tally serves every window that is opened on the session.
_tallies: BoundedCache[tuple[SessionKey, int], _Tally] = BoundedCache(_REMEMBERED)


def rounds_of(window: ContextWindow) -> int:
    """How often the assistant has answered the user. Only messages that are new to this process are read."""
    key, head = SessionKey(window.user_id, window.session_id), window.head()
    seq, rounds, asked = _tallies.get((key, head.epoch)) or _Tally(_copied(window, key))
    for start in range(seq + 1, head.seq + 1, _PAGE):
        for entry in window.store.read(key, start, min(start + _PAGE - 1, head.seq)):
            if (role := entry.message.role) not in SYSTEM_ROLES:
                rounds += asked and role == "assistant"
                asked = role == "user"
    _tallies.put((key, head.epoch), _Tally(max(seq, head.seq), rounds, asked))
    return rounds


def _copied(window: ContextWindow, key: SessionKey) -> int:
    """The pins that a new session starts with are no rounds of its own."""
    found = origin_of(window.store, key)
    return len(found[0].copies) if found else 0


def _has_news(window: ContextWindow) -> bool:
    head = window.head()
    newest = window.store.checkpoint(SessionKey(window.user_id, window.session_id), head.checkpoint)
    return newest is None or newest.at < head.seq


def _window_of(source: object) -> ContextWindow:
    window = source if isinstance(source, ContextWindow) else getattr(source, "window", None)
    if not isinstance(window, ContextWindow):
        hint = " It serves many sessions: pass its window(session_id)." if callable(window) else ""
        raise InvalidOptionError(
            f"window must be a ContextWindow or one session's memory, not {type(source).__name__}.{hint}"
        )
    return window

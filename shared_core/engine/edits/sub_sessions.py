"""Marks and finds the sessions of sub-agents, the agents that run inside another agent's thread.

Such a session is named `thread/node`. A user could choose that name too, so the session's messages also carry
the thread's id in their metadata.
"""

from collections.abc import Sequence

from shared_core.frozen import FrozenDict
from shared_core.messages import SYSTEM_ROLES, Message, evolve
from shared_core.records import Entry, SessionKey
from shared_core.stores.base import Store

_THREAD = "ctxwin_thread"
_CHECKED = 64
"""The messages at a session's start in which the mark is looked for."""


def marked(messages: Sequence[Message], thread: str) -> list[Message]:
    """Copies of `messages`, marked as belonging to a sub-agent of `thread`."""
    return [evolve(m, metadata=FrozenDict({**m.metadata, _THREAD: thread})) for m in messages]


def sub_sessions(store: Store, key: SessionKey) -> list[SessionKey]:
    """The sessions of the agents that ran inside this one, at any depth."""
    prefix = f"{key.session_id}/"
    names = (info.session_id for info in store.sessions(key.user_id))
    below = (key._replace(session_id=name) for name in names if name.startswith(prefix))
    return [sub for sub in below if (thread := _thread_of(store, sub)) and prefix.startswith(f"{thread}/")]


def may_have_passed_on(tail: Sequence[Entry], staying: Sequence[Message]) -> bool:
    """Whether deleted text may have reached a sub-agent.

    That is so if a tool ran at or after the first message of `tail` that is not among those `staying`.
    """
    said = {_said(message) for message in staying}
    lost = False
    for message, _, _ in tail:
        lost = lost or (message.role not in SYSTEM_ROLES and _said(message) not in said)
        if lost and (message.tool_calls or message.role == "tool"):
            return True
    return False


def _said(message: Message) -> tuple[str, ...]:
    return message.role, message.text, *(call.arguments for call in message.tool_calls)


def _thread_of(store: Store, key: SessionKey) -> object:
    marks = (entry.message.metadata.get(_THREAD) for entry in store.read(key, 1, _CHECKED))
    return next(filter(None, marks), None)

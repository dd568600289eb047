"""Prints a chat's status lines. They go to standard error, so that a pipe gets only the replies."""

import sys
import textwrap
from shutil import get_terminal_size
from urllib.parse import urlsplit

from shared_core.cli.commands.chat.session import Chat
from shared_core.cli.commands.sessions.text import gist
from shared_core.cli.terminal import console, counted, printable
from shared_core.records import Compaction, SessionKey

_CELLS = 10
_ADVICE = {"compact": "/compact shortens it.", "new_session": "/new starts afresh from its summary."}


def tell(text: str) -> None:
    """Print a dim, wrapped status line on standard error."""
    sys.stdout.flush()
    for line in textwrap.wrap(printable(text), get_terminal_size().columns, break_on_hyphens=False):
        console(stderr=True).print(line, style="dim", soft_wrap=True)


def greet(chat: Chat) -> None:
    """Print the model and the session, and the last messages of a session that is resumed."""
    window, head = chat.window, chat.window.head()
    tell(f"{chat.endpoint.model} at {urlsplit(chat.endpoint.url).netloc}. /help lists the commands.")
    place = (
        f"session {window.session_id}{f' of {window.user_id}' if window.user_id else ''} in {chat.location}"
    )
    if not head.messages:
        tell(f"Starting {place}.")
        return
    tell(f"Resuming {place}, after {counted(head.messages, 'message')}:")
    # Forgotten messages leave gaps among the numbers.
    tail = window.store.read(SessionKey(window.user_id, window.session_id), max(1, head.seq - 50))
    for entry in tail[-2:]:
        tell(f"  {entry.message.role}: {gist(entry.message, get_terminal_size().columns - 14)}")
    gauge(chat)


def gauge(chat: Chat, billed: int | None = None) -> None:
    """Print a bar of how full the window is, and any new advice from the guard."""
    window, stats = chat.window, chat.window.stats()
    full = min(_CELLS, round(stats.usage * _CELLS))
    about = "~" if window.counter.margin else ""
    parts = [f"[{'#' * full:-<{_CELLS}}] {about}{stats.tokens:,} of {stats.budget:,} tokens"]
    if billed:
        parts.append(f"billed {billed:,}")
    task = window.task()
    parts.append(f"task {task}" if task else window.policy.name)
    tell(" | ".join(parts))
    if decision := chat.advice():
        tell(f"{decision.reason} {_ADVICE[decision.action]}")


def compacted(event: Compaction) -> None:
    """Print the tokens before and after a compaction."""
    tell(f"Compacted {event.tokens_before:,} -> {event.tokens_after:,} tokens. The log keeps every message.")

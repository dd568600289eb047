"""What a line of a chat does: a message is sent, and a slash starts a command."""

import textwrap
from collections.abc import Callable
from shutil import get_terminal_size
from typing import NamedTuple

from shared_core.cli.commands.chat import screen
from shared_core.cli.commands.chat.session import Chat
from shared_core.cli.commands.sessions.text import harmless, print_hit
from shared_core.cli.terminal import print_facts, printable
from shared_core.errors import InvalidOptionError
from shared_core.policies import POLICIES

_HITS = 5


class Quit(Exception):
    """The user has asked to leave."""


def obey(chat: Chat, line: str) -> None:
    """Run `line` if it is a slash command, or else send it as a message."""
    if not line.startswith("/") or line.startswith("//"):
        say(chat, line.removeprefix("/"))
        return
    name, *rest = line.split(maxsplit=1)
    if (command := _COMMANDS.get(name.lower())) is None:
        raise InvalidOptionError(f"There is no command {name:.40}. See /help, or start with // to send it.")
    if rest and not command.takes:
        raise InvalidOptionError(f"{name} takes nothing after it. Start with // to send the line.")
    command.run(chat, "".join(rest).strip())


def say(chat: Chat, text: str) -> None:
    """Send `text` to the model, and print the reply as it streams, then the status line."""
    open_line = False

    def show(piece: str) -> None:
        nonlocal open_line
        open_line = not piece.endswith("\n") if piece else open_line
        print(harmless(piece), end="", flush=True)

    try:
        chat.ask(text, show)
    finally:
        if open_line:
            print(flush=True)
    if chat.prompt and chat.prompt.compacted:
        screen.compacted(chat.prompt.compacted)
    screen.gauge(chat, chat.endpoint.learnt.prompt_tokens)


def _explain(chat: Chat, _: str) -> None:
    if chat.prompt is None and not chat.window.head().messages:
        print("Nothing has been sent yet.")
        return
    prompt = chat.prompt or chat.window.build(query="")
    if prompt.compacted and not chat.prompt:
        screen.compacted(prompt.compacted)
    title, heading, *rows = prompt.explain().splitlines()
    print(f"{'The last prompt' if chat.prompt else 'The context'}: {title}\n{heading}")
    indent = " " * heading.rindex("why")
    width = max(get_terminal_size().columns, len(indent) + 20)
    for row in rows:
        print(textwrap.fill(printable(row), width, subsequent_indent=indent))


def _search(chat: Chat, words: str) -> None:
    if not words:
        raise InvalidOptionError("Say what to search for, as in /search spare key.")
    hits = chat.window.search(words, _HITS)
    for hit in hits:
        elsewhere = hit.session_id if hit.session_id != chat.window.session_id else None
        print_hit(hit.message, words, elsewhere)
    if not hits:
        print("No message matches.")


def _compact(chat: Chat, _: str) -> None:
    if event := chat.window.compact():
        chat.prompt = None
        screen.compacted(event)
        screen.gauge(chat)
    else:
        screen.tell("There is nothing to compact.")


def _policy(chat: Chat, name: str) -> None:
    if name:
        if name not in POLICIES:
            raise InvalidOptionError(f"The policy must be one of {', '.join(POLICIES)}, not {name!r:.40}.")
        chat.switch_policy(name)
    window = chat.window
    facts = {"Policy": window.policy.name, "Budget": f"{window.budget:,} tokens"}
    if task := window.task():
        facts["Task"] = task
    print_facts({**facts, "Others": ", ".join(other for other in POLICIES if other != window.policy.name)})


def _retry(chat: Chat, _: str) -> None:
    if chat.unsent is None:
        raise InvalidOptionError("No message is waiting for a reply.")
    say(chat, chat.unsent)


def _new(chat: Chat, session_id: str) -> None:
    chat.start_afresh(session_id or None)
    screen.tell(f"Started session {chat.window.session_id}. Resume it with --session.")
    screen.gauge(chat)


def _help(_chat: Chat, _: str) -> None:
    rows = {f"{name} {command.takes}": command.does for name, command in _COMMANDS.items()}
    rows["//text"] = "Send a line that starts with a slash"
    rows['"""'] = "Start or end a message of several lines"
    print_facts({**rows, "Ctrl-C": "Stop a reply, and keep what has come"})


def _quit(_chat: Chat, _: str) -> None:
    raise Quit


class _Command(NamedTuple):
    run: Callable[[Chat, str], None]
    does: str
    takes: str = ""


_COMMANDS = {
    "/explain": _Command(_explain, "Show where the last prompt's tokens went, and why"),
    "/search": _Command(_search, "Find stored messages", "WORDS"),
    "/compact": _Command(_compact, "Compact now; the log keeps every message"),
    "/policy": _Command(_policy, "Show the policy, or switch to another", "[NAME]"),
    "/retry": _Command(_retry, "Send again the message that got no reply"),
    "/new": _Command(_new, "Start a session from this one's summary", "[ID]"),
    "/help": _Command(_help, "Show this list"),
    "/quit": _Command(_quit, "Leave, as Ctrl-D does; the session is stored"),
}

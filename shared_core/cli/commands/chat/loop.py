"""Reads a chat's lines, and decides what follows a failure."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module

from shared_core.cli.commands.chat import screen
from shared_core.cli.commands.chat.session import Chat, Flags
from shared_core.cli.commands.chat.slash_commands import Quit, obey, say
from shared_core.cli.commands.sessions.text import harmless
from shared_core.cli.endpoint import EndpointError
from shared_core.cli.terminal import complain
from shared_core.errors import CtxwinError, CtxwinWarning

_FENCE = '"""'


def run(flags: Flags) -> int:
    """Run the chat, and return the exit code. Piped input stops at its first failure."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    with _warnings_at_once():
        chat = Chat(flags)
    with closing(chat), _warnings_at_once():
        screen.greet(chat)
        try:
            with suppress(Quit, EOFError):
                if sys.stdin.isatty():
                    _converse(chat)
                while True:
                    _step(chat)
        finally:
            if chat.unsent is not None:
                screen.tell("This message got no reply, and is not stored:")
                print(harmless(chat.unsent), file=sys.stderr)
    return 0 if chat.unsent is None else 1


def _converse(chat: Chat) -> None:
    with suppress(ImportError):
        import_module("readline")  # Loading it gives `input` editing keys and a history.
    while True:
        before = chat.prompt
        try:
            _step(chat)
        except KeyboardInterrupt:
            print(file=sys.stderr)
            if chat.unsent is not None:
                screen.tell("Stopped. Your last message is not stored; /retry sends it again.")
            elif chat.prompt is not before:
                screen.tell("Stopped. The reply is stored as far as it came.")
            else:
                screen.tell("/quit or Ctrl-D leaves.")
        except (CtxwinError, EndpointError) as error:
            complain("error", str(error))
            if chat.unsent is not None:
                screen.tell("Your last message is not stored; /retry sends it again.")


def _step(chat: Chat) -> None:
    line = _read("> ")
    if line.strip() == _FENCE:
        lines = []
        with suppress(EOFError):
            while (line := _read("| ")).strip() != _FENCE:
                lines.append(line)
        if (text := "\n".join(lines)).strip():
            say(chat, text)
    elif line.strip():
        obey(chat, line)


def _read(prompt: str) -> str:
    if not sys.stdin.isatty():
        return input().removeprefix("\ufeff").removesuffix("\r")
    try:
        if sys.stdout.isatty():
            return input(prompt)
        print(prompt, end="", file=sys.stderr, flush=True)
        return input()
    except EOFError:
        print(file=sys.stderr)
        raise


def _in_flags(text: str) -> str:
    """Reword a warning for the command line, where Python's options are flags or do not exist."""
    return text.partition(" For exact counts, pass")[0].replace("max_tokens", "--max-tokens")


@contextmanager
def _warnings_at_once() -> Iterator[None]:
    """Shows each warning once, when it arises. Other commands keep theirs for the end."""
    seen: set[str] = set()

    def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if issubclass(category, CtxwinWarning) and str(message) not in seen:
            seen.add(str(message))
            complain("warning", _in_flags(str(message)))

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield

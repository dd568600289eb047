"""A chat's state, and one exchange with its model."""

from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack, closing
from itertools import chain

from shared_core.cli.commands.chat.endpoint import ChatEndpoint, endpoint_of
from shared_core.cli.commands.guard.report import guard_of
from shared_core.cli.commands.sessions.store import create_store
from shared_core.cli.endpoint import Endpoint, EndpointError
from shared_core.cli.session import opened
from shared_core.cli.settings import CliSettings
from shared_core.errors import CtxwinError
from shared_core.messages import Message
from shared_core.policies import POLICIES
from shared_core.prompt import Prompt
from shared_core.sessions.guard import Decision, rounds_of
from shared_core.summarizers import LLMSummarizer

Flags = Mapping[str, str | int | None]


class Chat:
    """A chat's window and endpoint. A question is stored only with its reply, never alone."""

    def __init__(self, flags: Flags) -> None:
        settings = CliSettings(**flags)
        plain, writer = endpoint_of(settings), settings.text("summarizer_model")
        self.endpoint = ChatEndpoint(plain.url, plain.model, plain.key, plain.timeout)
        self.unsent: str | None = None
        """The last message, if it got no reply."""
        self.prompt: Prompt | None = None
        """The last prompt that was answered, unless a command has changed the window since."""
        self._guard, self._advised = guard_of(settings), "continue"
        self._summarizer = None
        if writer:
            ask = Endpoint(plain.url, writer, plain.key, plain.timeout).ask
            self._summarizer = LLMSummarizer(ask, model=writer, timeout=None)
        # Checked here so that a mistyped flag leaves no empty store behind.
        settings.choice("policy", POLICIES)
        settings.number("max_tokens")
        create_store(settings)
        self._open = ExitStack()
        self._reopen(flags)

    def ask(self, text: str, show: Callable[[str], None]) -> None:
        """Stream the reply to `show`. If that is interrupted, what was shown is stored as the reply."""
        self.unsent, question = text, Message("user", text)
        prompt, first, rest = self.window.send(self._start, [question])
        pieces: list[str] = []
        try:
            with closing(rest):
                for piece in chain([first], rest):
                    pieces.append(piece)
                    show(piece)
        except KeyboardInterrupt:
            if (part := "".join(pieces)).strip():
                self._keep(prompt, question, Message("assistant", part, metadata={"interrupted": True}))
            raise
        if not (reply := "".join(pieces)).strip():
            raise EndpointError("The model's reply was empty.")
        self._keep(prompt, question, Message("assistant", reply))
        if billed := self.endpoint.learnt.prompt_tokens:
            self.window.report_usage(prompt, billed)

    def advice(self) -> Decision | None:
        """The guard's decision, if it has changed and is not `continue`."""
        decision = self._guard.decide(self.window.stats().tokens, rounds_of(self.window))
        is_news, self._advised = decision.action not in ("continue", self._advised), decision.action
        return decision if is_news else None

    def switch_policy(self, name: str) -> None:
        """Reopen the session under the policy `name`."""
        self._reopen({**self._flags, "policy": name})

    def start_afresh(self, session_id: str | None) -> None:
        """Move to a new session that starts from this one's summary."""
        fresh = self.window.new_session(session_id)
        same: Flags = {"policy": fresh.policy.name, "max_tokens": fresh.budget}
        self._reopen({**self._flags, **same, "session": fresh.session_id})

    def close(self) -> None:
        """Close the window and its store."""
        self._open.close()

    def _start(self, prompt: Prompt) -> tuple[Prompt, str, Generator[str, None, None]]:
        """Send `prompt` and wait for the first piece, so that a refusal can be retried before any output."""
        pieces = self.endpoint.stream(prompt.to_openai())
        return prompt, next(pieces, ""), pieces

    def _keep(self, prompt: Prompt, question: Message, reply: Message) -> None:
        self.window.add_many([question, reply])
        self.unsent, self.prompt = None, prompt

    def _reopen(self, flags: Flags) -> None:
        """Open a window with `flags`, and close the current one only if that succeeds."""
        with ExitStack() as stack:
            session = stack.enter_context(opened(CliSettings(**flags), self._summarizer))
            if session.foreign:
                raise CtxwinError(
                    "The session was compacted under rules or message counts that only code can give. "
                    "Give --policy to rebuild its summary without them, or another --session."
                )
            self._open.close()
            self._open = stack.pop_all()
        self._flags, self.window, self.location, self.prompt = flags, session.window, session.location, None

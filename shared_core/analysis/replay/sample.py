"""The demo's scripted conversation, and the protocol for running it in a framework."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Protocol

from shared_core.messages import Message
from shared_core.transcripts import read_conversations
from shared_core.window import ContextWindow


@dataclass(frozen=True)
class Script:
    """A conversation to act out: a system prompt, and the user's questions with their replies."""

    system: str
    questions: tuple[str, ...]
    replies: tuple[str, ...]
    """What the scripted model says to each question."""
    fact: str
    """Stated in the first question only, and asked for in the last."""


class Host(Protocol):
    """A function that acts out a `Script` in one framework."""

    def __call__(self, script: Script, **options: Any) -> Sequence[Sequence[Message]]:
        """Run the conversation with a memory of these options, and return each prompt that the model got."""


def bakery() -> Script:
    """The demo's conversation about a bakery, read from `sample.jsonl`."""
    (conversation,) = read_conversations(files(__package__).joinpath("sample.jsonl").read_bytes())
    system, *texts = (message.text for message in conversation.messages)
    # The last reply is empty: a script that gave the answer would prove nothing.
    return Script(system, tuple(texts[::2]), (*texts[1::2], ""), fact="Mrs Okonedo")


def converse(script: Script, **options: Any) -> list[Sequence[Message]]:
    """A `Host` that uses a plain `ContextWindow`, with no framework."""
    prompts: list[Sequence[Message]] = []
    with ContextWindow(system=script.system, **options) as window:
        for question, reply in zip(script.questions, script.replies, strict=True):
            window.add(Message("user", question))
            prompts.append(window.build().messages)
            window.add(Message("assistant", reply))
    return prompts

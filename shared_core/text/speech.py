"""What a message says to its reader: its text without the model's reasoning, and who said it."""

import re

from shared_core.messages import Message

_THINKING = re.compile(r"<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL)
_UNOPENED = re.compile(r"\A.*</(?:think|thinking|reasoning)>", re.DOTALL)
_THOUGHT = re.compile(r"\A\s*(?:```\w*\s*)?Thought:.*?(?:^(?:Final )?Answer:|\Z)", re.DOTALL | re.I | re.M)


def without_reasoning(text: str) -> str:
    """A model's text without `<think>` sections, or the thought and action of a ReAct step."""
    if "<" in text:
        # Many chat templates put the opening tag in the prompt, so the reply has only the closing one.
        text = _UNOPENED.sub("", _THINKING.sub("", text))
    return _THOUGHT.sub("", text, count=1)


def said(message: Message) -> str:
    """The text of `message` that may be quoted."""
    return without_reasoning(message.text).strip() if message.role == "assistant" else message.text


def speaker(message: Message) -> str:
    """The label under which `message` is quoted: its name or role, or `tool <name>` for a result."""
    name = " ".join(message.name.split())[:40] if message.name else ""
    return f"tool {name}".rstrip() if message.role in ("tool", "function") else name or message.role

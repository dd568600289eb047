"""Messages as the plain text that a summarizing model reads."""

from collections import deque
from collections.abc import Iterable

from shared_core.messages import Message
from shared_core.summarizers.extraction import speaker
from shared_core.text.fit import CHARACTERS_PER_TOKEN, Count, largest
from shared_core.text.secrets import redact


def flattened(message: Message) -> str:
    """One entry. Tool calls become text, since a request with tool blocks would need their schemas."""
    parts = [message.text, *(f"[{part['type']}]" for part in message.media)]
    parts += [f"[calls {call.name} {call.arguments}]" for call in message.tool_calls]
    # Indented, so that no line of a message can pass for another speaker's.
    text = redact(" ".join(filter(None, parts))).replace("\n", "\n  ")
    return f"{speaker(message)}: {text}".encode("utf-8", "replace").decode()


def pieces(entries: Iterable[str], room: int, count: Count, most: int) -> list[list[str]] | None:
    """The entries in order, in runs of at most `room` tokens. None if that takes more than `most` runs."""
    runs: list[list[str]] = []
    left = 0
    for entry in entries:
        waiting = deque([entry])
        while waiting:
            text = waiting.popleft()
            size = count(text) + 1 if len(text) <= room * CHARACTERS_PER_TOKEN else room + 1
            if size > room:
                head = _head(text, room - 1, count)
                waiting.extend(filter(None, [text[len(head) :]]))
                text, size = head, count(head) + 1
            if size > left:
                if len(runs) == most:
                    return None
                runs.append([])
                left = room
            runs[-1].append(text)
            left -= size
    return runs


def _head(text: str, tokens: int, count: Count) -> str:
    head = (
        largest(lambda n: text[:n], min(len(text), tokens * CHARACTERS_PER_TOKEN), tokens, count) or text[0]
    )
    space = head.rfind(" ", len(head) * 3 // 4)
    return head[:space] if space > 0 and len(head) < len(text) else head

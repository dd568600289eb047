"""A draft: the parts that were chosen for a prompt, in order and counted."""

from typing import NamedTuple

from shared_core.counters.base import TokenCounter
from shared_core.engine.budget import Frame
from shared_core.engine.shorten_view import opener
from shared_core.engine.view import View
from shared_core.messages import Message
from shared_core.prompt import Line
from shared_core.recall import Recalled
from shared_core.records import Entry


class Draft(NamedTuple):
    view: View
    frame: Frame
    head: list[Entry]
    """The system message, the summary or a stand-in for the user, and any pages of notes."""
    block: Recalled | None
    turn: int
    """The index of the step that `block` was recalled for."""
    messages: tuple[Message, ...]
    tokens: int
    """The tokens of the whole request, as the counter counts them."""
    changes: tuple[Line, ...] = ()
    """The tokens that the provider's rules added or removed, as lines for `explain()`."""
    hash: bytes | None = None
    """The prompt's hash, used later to check that the reply's reasoning may still be sent."""


def draft_of(
    counter: TokenCounter, view: View, frame: Frame, block: Recalled | None = None, turn: int = 0
) -> Draft:
    first = view.summary or opener(view, counter)
    head = [e for e in (view.systems.sent, view.index_page, first, view.notes_page) if e]
    body, count = view.messages, frame.request + view.step_tokens + sum([entry.tokens for entry in head])
    if block:
        before = place_of(block, view, turn)
        place = len(body) - sum([len(step.sent) for step in view.steps[before:]])
        body, count = (*body[:place], block.message, *body[place:]), count + block.tokens
    return Draft(view, frame, head, block, turn, tuple([entry.message for entry in head]) + body, count)


def place_of(block: Recalled, view: View, turn: int) -> int:
    """The index of the step that `block` goes before: `turn`, or the start of the previous exchange."""
    if not block.early:
        return turn
    return next((n for n in reversed(range(turn)) if view.steps[n].role == "user"), 0)

"""Share a request's budget between the history and the text that a host adds, such as retrieved documents."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from shared_core.counters.base import TokenCounter, Tool
from shared_core.counters.calibration import Calibration, Correction
from shared_core.engine.shorten_message import cut, fair_cap
from shared_core.errors import BudgetError, warn
from shared_core.messages import SYSTEM_ROLES, Message
from shared_core.prompt import Prompt
from shared_core.providers.reader import read_all
from shared_core.strategies.steps import counted
from shared_core.window import ContextWindow, tool_list

_REMEMBERED_TURNS = 16
_HEADROOM = 1.25
_MOST_KEPT = 2 / 3
_HISTORY_BESIDE_A_CUT = 1 / 4


class Size(NamedTuple):
    """A request's token count, and the highest count that is safe to send."""

    tokens: int
    usable: int

    @property
    def excess(self) -> int:
        return self.tokens - self.usable


@dataclass(frozen=True)
class Limit:
    """How much one model may be sent, and how that is counted."""

    tokens: int
    counter: TokenCounter
    calibration: Calibration | None

    def size(
        self,
        messages: Sequence[Message],
        tools: Sequence[Tool],
        count: Callable[[Message], int] | None = None,
    ) -> Size:
        """Measure a request. `count` replaces `counter.message`, so that cached counts can be used."""
        counter, system = self.counter, bool(messages) and messages[0].role in SYSTEM_ROLES
        tokens = counter.request(tools, system=system) + sum(map(count or counter.message, messages))
        correction = Correction(counter.margin)
        if self.calibration and self.calibration.informative:
            schemas = counter.request(tools) - counter.request()
            correction = self.calibration.correction(messages, tokens, schemas)
        return Size(tokens, correction.usable(self.tokens))


class Counts:
    """The counts of one session's last prompt, most of which the next prompt repeats."""

    def __init__(self, counter: TokenCounter) -> None:
        self._counter = counter
        # Replaced whole, so that threads can share it. Holding a message keeps its id from being reused.
        self._known: dict[int, tuple[Message, int]] = {}

    def keep(self, messages: Sequence[Message]) -> int:
        """Cache the counts of `messages` in place of the earlier ones, and return their sum."""
        known, count = self._known, self._counter.message
        self._known = kept = {id(m): known.get(id(m)) or (m, count(m)) for m in messages}
        return sum(tokens for _, tokens in kept.values())

    def of(self, message: Message) -> int:
        known = self._known.get(id(message))
        return known[1] if known else self._counter.message(message)


class Room:
    """Tracks the tokens that the host added to a session's recent requests, to reserve them in the next."""

    def __init__(self) -> None:
        self._added = deque([0], maxlen=_REMEMBERED_TURNS)

    def note(self, tokens: int) -> None:
        self._added.append(max(0, tokens))

    def expected(self, *, correctable: bool) -> int:
        """The tokens to reserve. A margin is added unless an oversized request is `correctable` later."""
        return int(max(self._added) * (1 if correctable else _HEADROOM))


def most_kept(budget: int) -> int:
    """The most of `budget` that a compaction may free for the host's text.

    A compaction lasts, so one question with much retrieved text must not crush the summary.
    """
    return max(0, int(budget * _MOST_KEPT))


def prompt_beside(
    window: ContextWindow, pending: Sequence[Message], tools: Sequence[Tool], reserved: int, *, compact: bool
) -> Prompt:
    """`window.build`. Without `compact`, what does not fit is left out of this prompt only."""
    return window._engine.build(read_all(pending), None, tool_list(tools), reserved, compact=compact)


def history_room(beside: Size) -> int:
    """The tokens left for the history in a request whose other messages have the size `beside`.

    Those messages have priority. If they must be cut anyway, the history gets a quarter of the request.
    """
    return -beside.excess if beside.excess <= 0 else int(beside.usable * _HISTORY_BESIDE_A_CUT)


def cut_to_fit(
    messages: Sequence[Message], added: Sequence[int], tools: Sequence[Tool], limit: Limit
) -> list[Message]:
    """`messages` within `limit`. Of those at the positions `added`, the longest are cut, with a marker."""
    entries = {n: counted(messages[n], limit.counter) for n in added}
    sizes = [entry.tokens for entry in entries.values()]
    fitted, room = list(messages), sum(sizes)
    whole = size = limit.size(fitted, tools)
    while size.excess > 0:
        if room <= 0:
            raise too_large(whole, limit)
        room -= max(size.excess, room // 100)
        for n, entry in entries.items():
            fitted[n] = cut(entry, fair_cap(sizes, room), limit.counter).message
        size = limit.size(fitted, tools)
    if size is not whole:
        warn(
            f"The text beside the history, such as retrieved documents, was cut to fit {limit.tokens:,} "
            "tokens. Retrieve less, or raise max_tokens."
        )
    return fitted


def too_large(size: Size, limit: Limit) -> BudgetError:
    return BudgetError(
        f"A request of {size.tokens:,} tokens cannot be made to fit {limit.tokens:,}: too much of it is "
        "tools, or text beside the history such as retrieved documents. Retrieve less, or raise max_tokens."
    )

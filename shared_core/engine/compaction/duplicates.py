"""Shortens near-copies among the older steps to the words that differ."""

from collections import defaultdict
from collections.abc import Sequence

from shared_core.engine.compaction.turns import recent_start
from shared_core.engine.tool_results import treatment
from shared_core.engine.view import View, edited
from shared_core.frozen import FrozenDict
from shared_core.messages import ORIGIN, Message, evolve, marked
from shared_core.options.settings import Settings
from shared_core.records import Entry
from shared_core.strategies.steps import Step, counted
from shared_core.text.copies import Originals, Wording

_COPY_OF = f"{ORIGIN}_copy_of"
_LEAST_TOKENS = 24
_WORTH = 0.75
"""A copy that would keep more of its tokens stays whole."""


def original_of(entry: Entry) -> int:
    """The number of the message that `entry` was collapsed as a near-copy of, or 0."""
    seq = entry.message.metadata.get(_COPY_OF)
    return seq if isinstance(seq, int) else 0


def collapsed(view: View, settings: Settings) -> View:
    """`view` with its near-copies shortened. Returns the same object if nothing changes.

    The newest of each group stays whole, because the oldest steps are evicted first. All copies are worked
    out again, so that none refers to another copy.
    """
    others = {seq: entry for seq, entry in view.edits.items() if not original_of(entry)}
    originals: defaultdict[tuple[str, str | None], Originals] = defaultdict(Originals)
    edits = []
    for step in reversed(view.steps[: recent_start(view.steps, settings.counts.turns)]):
        for entry in reversed(step.entries):
            message, wish = entry.message, treatment(step.entries, entry.message, settings)
            cut = entry.seq in others or wish == "clear" or (isinstance(wish, int) and entry.tokens > wish)
            if cut or entry.tokens < _LEAST_TOKENS or not _is_text(message):
                continue
            wording, alike = Wording(message.text), originals[message.role, message.name]
            held = step.pinned or wish == "exempt" or (settings.rules and settings.rules.protected(message))
            if not held and (short := _shortened(entry, wording, alike, settings)):
                edits.append(short)
            elif not step.expires:
                alike.add(entry.seq, wording)
    before = {seq: entry.message.text for seq, entry in view.edits.items() if seq not in others}
    if before == {entry.seq: entry.message.text for entry in edits}:
        return view
    return edited(view._replace(edits=others), edits, settings)


def without_orphans(steps: Sequence[Step]) -> list[Step]:
    """`steps` less the copies whose original is not among them."""
    here: set[int] = set()
    kept = []
    for step in reversed(steps):
        own = {entry.seq for entry in step.entries}
        wanted = {original_of(e) for e in step.shown if e not in step.entries} - own - {0}
        if step.pinned or wanted <= here:
            here |= own
            kept.append(step)
    return kept[::-1]


def _is_text(message: Message) -> bool:
    return not (message.tool_calls or message.media or message.reasoning or message.extra)


def _shortened(entry: Entry, wording: Wording, originals: Originals, settings: Settings) -> Entry | None:
    for seq, original, listed in originals.like(wording):
        text = f"[as “{original.opening}…” below{', but: ' * bool(listed)}{'; '.join(listed)}]"
        noted = evolve(entry.message, metadata=FrozenDict({**entry.message.metadata, _COPY_OF: seq}))
        short = counted(marked(noted, "shortened", content=text), settings.counter)
        if short.tokens <= _WORTH * entry.tokens:
            return short
    return None

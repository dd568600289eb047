"""A view: the newest checkpoint and the messages since it, from which a prompt is made."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from shared_core.counters.base import TokenCounter
from shared_core.engine.systems import Systems, systems_of
from shared_core.engine.tool_results import capped
from shared_core.frozen import EMPTY
from shared_core.messages import SYSTEM_ROLES, Message
from shared_core.options.settings import Settings
from shared_core.records import Checkpoint, Entry, Head, SummaryItem
from shared_core.strategies.steps import Step, counted, make_step, newest_user, runs_of, tokens_of
from shared_core.summarizers.selection import rendered, within
from shared_core.text.go_ahead import is_go_ahead

TOOL_WORK_REACH = 50
"""A session counts as doing tool work for this many messages after it last used a tool."""


class View(NamedTuple):
    """A checkpoint and the messages since it. It is immutable, so threads share it freely."""

    head: Head
    checkpoint: Checkpoint | None
    systems: Systems
    items: tuple[SummaryItem, ...] = ()
    summary: Entry | None = None
    steps: tuple[Step, ...] = ()
    messages: tuple[Message, ...] = ()
    """The messages of `steps`, in the form in which they are sent."""
    step_tokens: int = 0
    stored: int = 0
    """How many of the log's messages are here."""
    tool_seq: int = 0
    """The number of the newest message that used a tool."""
    edits: Mapping[int, Entry] = EMPTY
    """The shortened copies that a compaction made, by message number."""
    index_page: Entry | None = None
    notes_page: Entry | None = None
    """`index_page` and `notes_page` come from the notes folder, for one prompt. `tokens` omits them."""

    @property
    def state(self) -> Mapping[str, Any]:
        return self.checkpoint.state if self.checkpoint else EMPTY

    @property
    def tokens(self) -> int:
        """The tokens that count against the room: the steps, the summary and later system messages."""
        return self.step_tokens + self.systems.extra + (self.summary.tokens if self.summary else 0)

    @property
    def omits(self) -> bool:
        """Whether the log holds messages that are not here."""
        return self.stored < self.head.messages

    @property
    def overflowed(self) -> bool:
        """Whether messages have been evicted for lack of room, rather than only because they expired."""
        return self.omits and self.state.get("overflowed", True)

    @property
    def tool_work(self) -> bool:
        return self.tool_seq > 0 and self.head.seq - self.tool_seq < TOOL_WORK_REACH

    @property
    def in_loop(self) -> bool:
        return bool(self.steps) and self.steps[-1].uses_tools

    @property
    def entries(self) -> list[Entry]:
        """Every message that is here, as given, with the system messages first."""
        systems = self.systems
        return [*systems.leading, *systems.later, *(e for step in self.steps for e in step.entries)]


def open_turn(view: View) -> int:
    """The position of the user step that is still to be answered; the end, if there is none."""
    steps = view.steps
    if steps and steps[-1].role == "assistant" and not steps[-1].uses_tools:
        return len(steps)
    position = newest_user(steps)
    return len(steps) if position is None else position


def task_step(steps: Sequence[Step]) -> Step | None:
    """The newest user step that is a real request, skipping those that only say to continue."""
    for step in reversed(steps):
        if step.role == "user" and not is_go_ahead(step.entries[0].message.text):
            return step
    return None


def view_of(head: Head, checkpoint: Checkpoint | None, entries: Sequence[Entry], settings: Settings) -> View:
    """The view that `checkpoint` gives. `entries` are its survivors and the messages after it."""
    counter = settings.counter
    view = View(head, checkpoint, systems_of(settings.system, (), (), counter))
    if checkpoint:
        view = summarised(view, checkpoint.summary, checkpoint.state.get("summary_tokens", 0), counter)
        edits = {
            e.seq: e if e.counter == counter.name else counted(e.message, counter) for e in checkpoint.edits
        }
        view = view._replace(tool_seq=checkpoint.state.get("tool_seq", 0), edits=edits)
    return extended(view, head, entries, settings)


def extended(view: View, head: Head, entries: Sequence[Entry], settings: Settings) -> View:
    """`view` with `entries` appended. Only the new entries are processed."""
    counter = settings.counter
    body, systems, stored = [], view.systems, view.stored
    leading: list[Entry] = []
    later: list[Entry] = []
    name = counter.name
    for entry in entries:
        if entry.counter != name:
            entry = counted(entry.message, counter)
        stored += entry.message.seq is not None
        if entry.message.role not in SYSTEM_ROLES:
            body.append(entry)
        elif body or view.steps or entry.seq > view.state.get("lead", entry.seq):
            later.append(entry)
        else:
            leading.append(entry)
    if leading or later:
        systems = systems_of(systems.given, [*systems.leading, *leading], [*systems.later, *later], counter)
    steps, messages, tokens, tool_seq = view.steps, view.messages, view.step_tokens, view.tool_seq
    if body and steps and steps[-1].role != "user" and body[0].message.role != "user":
        last = steps[-1]  # It may be waiting for these.
        steps, messages, tokens = steps[:-1], messages[: -len(last.sent)], tokens - last.tokens
        body[:0] = last.entries
    new = steps_of(body, settings, view.edits)
    sent = []
    for step in new:
        tokens += step.tokens
        for entry in step.sent:
            sent.append(entry.message)
        if step.role != "user" and step.uses_tools:
            tool_seq = max(tool_seq, step.entries[-1].seq or head.seq)
    return View(
        head,
        view.checkpoint,
        systems,
        view.items,
        view.summary,
        steps + tuple(new),
        messages + tuple(sent),
        tokens,
        stored,
        tool_seq,
        view.edits,
    )


def with_steps(view: View, steps: Sequence[Step], systems: Systems | None = None) -> View:
    """`view` with other steps."""
    view = view._replace(
        systems=systems or view.systems,
        steps=tuple(steps),
        messages=tuple([entry.message for step in steps for entry in step.sent]),
        step_tokens=tokens_of(steps),
    )
    return view._replace(stored=sum([entry.message.seq is not None for entry in view.entries]))


def summarised(view: View, items: Sequence[SummaryItem], tokens: int, counter: TokenCounter) -> View:
    """`view` with `items` as its summary, showing as many of them as fit in `tokens`."""
    summary = rendered(within(items, tokens, counter), counter) if tokens > 0 else None
    return view._replace(items=tuple(items), summary=summary)


def edited(view: View, edits: Sequence[Entry], settings: Settings) -> View:
    """`view` with each of `edits` in the place of the message with its number."""
    by_seq = {**view.edits, **{entry.seq: entry for entry in edits}}
    entries = [entry for step in view.steps for entry in step.entries]
    return with_steps(view._replace(edits=by_seq), steps_of(entries, settings, by_seq))


def steps_of(entries: Iterable[Entry], settings: Settings, edits: Mapping[int, Entry] = EMPTY) -> list[Step]:
    steps = []
    for run in runs_of(entries):
        shown = capped(run, settings) if settings.tool_results else run
        if edits:
            shown = [edits.get(entry.seq, entry) for entry in shown]
        step = make_step(run, shown, settings.counter)
        if rules := settings.rules:
            step.pinned = step.pinned or any(map(rules.whitelists, step.messages))
            step.expires = min(filter(None, map(rules.expiry, step.messages)), default=None)
        steps.append(step)
    return steps

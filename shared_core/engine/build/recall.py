"""Fills the tokens set aside for recall, with old text relevant to the question or else with older turns."""

from functools import partial
from typing import Any

from shared_core.engine.budget import limits_for
from shared_core.engine.compaction.plan import held_in
from shared_core.engine.log_reader import LogReader
from shared_core.engine.shorten_message import cut
from shared_core.engine.view import TOOL_WORK_REACH, View, steps_of, with_steps
from shared_core.messages import SYSTEM_ROLES
from shared_core.recall import Recalled, Recaller
from shared_core.strategies.steps import Step, reshown, tokens_of

_LEAST = 32
"""A block needs about this much for its fence and one line."""
_LEAST_IN_TOOL_WORK = 150
_LEAST_REPLY = 100
"""Tokens that stay of a reply which is shortened for a message that looks back."""


class LastBlock:
    """Caches the last recalled block, so that the steps of a tool loop do not each search again."""

    def __init__(self, log: LogReader, recaller: Recaller) -> None:
        self._log, self._recaller = log, recaller
        self._last: tuple[object, Recalled | None] = (None, None)

    def recall(self, view: View, query: str, **request: Any) -> Recalled | None:
        """`Recaller.recall`, without what has expired."""
        settings = self._log.settings
        rules = settings.rules
        barred = partial(rules.has_expired, now=self._log.now()) if rules and rules.expires else None
        # Appends change no older message. The user's other sessions and the time can change a block.
        mark, (last, block) = (view.head.epoch, query, request), self._last
        if mark != last or not view.in_loop or settings.long_term or barred:
            block = self._recaller.recall(query, barred=barred, **request)
            self._last = (mark, block)
        return block


def recalled(
    log: LogReader, recaller: LastBlock, view: View, turn: int, query: str, room: int, *, asked: bool
) -> tuple[View, Recalled | None]:
    """Recall a block to go before step `turn`, and return it with the view to send.

    The view's last reply is shortened if the block needs its room. The block is chosen from the view as it
    was when the turn began, so it stays the same through a tool loop until the loop needs the room.
    """
    settings, steps = log.settings, view.steps
    question = steps[turn].entries[0].message if turn < len(steps) else None
    before = (question.seq if question else None) or view.head.seq + 1
    used = max([view.state.get("tool_seq", 0), *(s.entries[-1].seq for s in steps[:turn] if s.uses_tools)])
    tool_work = used > 0 and before - used <= TOOL_WORK_REACH
    # The room moves with each usage report, and the block must not.
    steady = min(view.state.get("room", room), 2 * room)
    limits = limits_for(
        settings.policy,
        steady,
        compacted=True,
        tool_work=tool_work,
        in_loop=False,
        held=held_in(view, steady),
        least_summary=settings.least_summary,
    )
    start = view.tokens - tokens_of(steps[turn + 1 :])
    spare = max(0, limits.trigger - start)
    if tool_work:
        # The turn's own steps will want that room, and a block that has to shrink forfeits the cache.
        spare = min(spare, max(0, _LEAST_IN_TOOL_WORK - limits.recall))
    cap, reply = settings.policy.recall_cap(steady), None if tool_work else _long_reply(view, turn)
    tokens = min(limits.recall + spare, cap, room - start)
    most = tokens if tool_work else min(cap, room - start + (reply.tokens - _LEAST_REPLY if reply else 0))
    shown = {entry.seq for step in steps[:turn] for entry in step.entries}
    now = (question.created_at if question else None) or log.now()
    while most >= _LEAST:
        block = recaller.recall(
            view, query, before=before, shown=shown, tokens=tokens, now=now, asked=asked, most=most
        )
        if block is None or _repeats_summary(block, view, log.key.session_id):
            break
        short = view
        if reply and block.tokens > room - start:
            entry = cut(reply.entries[0], reply.tokens - (block.tokens - room + start), settings.counter)
            short = with_steps(
                view, [reshown(s, [entry], settings.counter) if s is reply else s for s in steps]
            )
        if block.tokens <= room - short.tokens:
            return short, block
        most = tokens = min(most, block.tokens) // 2
    return view, None


def _repeats_summary(block: Recalled, view: View, session_id: str) -> bool:
    """Whether the block holds nothing but requests that the summary quotes whole."""
    whole = {(session_id, i.last) for i in view.items if i.kind == "request" and not i.text.endswith("…")}
    return whole.issuperset(block.sources)


def _long_reply(view: View, turn: int) -> Step | None:
    """The assistant's plain text just before step `turn`, if there is much of it."""
    step = view.steps[turn - 1] if turn else None
    plain = (
        step and step.role == "assistant" and len(step.entries) == 1 and not (step.pinned or step.uses_tools)
    )
    return step if step and plain and step.tokens > 2 * _LEAST_REPLY else None


def older_steps(log: LogReader, view: View, tokens: int) -> list[Step]:
    """The newest evicted steps that fit in `tokens`."""
    if not view.checkpoint:
        return []
    here = {entry.seq for entry in view.entries}
    entries = [e for e in log.before(view.checkpoint.upto, tokens) if e.message.role not in SYSTEM_ROLES]
    steps = steps_of((entry for entry in entries if entry.seq not in here), log.settings)
    steps = [step for step in steps if not step.expires]  # Their going would change the head.
    start = len(steps)
    while start and steps[start - 1].tokens <= tokens:
        start -= 1
        tokens -= steps[start].tokens
    return steps[start:]


def with_older(view: View, older: list[Step], room: int) -> View:
    """`view` with the `older` steps added. While they do not fit, their older half is dropped."""
    while older and view.tokens + tokens_of(older) > room:
        older = older[(len(older) + 1) // 2 :]
    first = next(
        (step.seq for step in view.steps if step.role == "user" and step.seq and not step.pinned),
        view.head.seq,
    )
    start = next((n for n, step in enumerate(older) if step.role == "user" or step.seq > first), len(older))
    if start == len(older):
        return view
    end = view.head.seq + 1
    return with_steps(view, sorted([*older[start:], *view.steps], key=lambda step: step.seq or end))

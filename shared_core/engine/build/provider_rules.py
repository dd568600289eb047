"""Applies a provider's rules to a draft, and counts it again."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial

from shared_core.counters.base import Tool
from shared_core.engine.build.reasoning import Binding
from shared_core.engine.draft import Draft, draft_of
from shared_core.engine.log import Log
from shared_core.engine.view import View, with_steps
from shared_core.messages import ORIGIN, Message
from shared_core.prompt import Line
from shared_core.providers.alternation import BRIDGE, HOSTED, merged, turns_of
from shared_core.providers.cache_breakpoints import with_breakpoints
from shared_core.providers.repairs import is_sound, mended, without_reasoning
from shared_core.records import Entry
from shared_core.strategies.steps import Step, counted

_REMEMBERED = 2048


class Shaper:
    """Rewrites drafts to meet the provider's rules on roles, blank text, reasoning and caching."""

    def __init__(self, log: Log) -> None:
        self._log, self._settings = log, log.settings
        settings = log.settings
        self._flagged = settings.alternate or settings.bound_reasoning or settings.cache_breakpoints
        self.binding = Binding(log.store, log.key)
        self._sound: tuple[int, Step | None, object] = (0, None, None)
        """How many steps were found sound, the last of them, and the checkpoint that they follow."""
        self._made: dict[Hashable, tuple[object, Entry | None]] = {}
        self._mark = (0, 0)

    def needless(self, view: View, *, whole: bool) -> bool:
        """Whether `view` needs no rewriting. With `whole` (nothing was cut), only new steps are checked."""
        if self._flagged:
            return False
        steps, (known, last, checkpoint) = view.steps, self._sound
        if not (whole and 0 < known <= len(steps) and steps[known - 1] is last) or (
            checkpoint is not view.checkpoint
        ):
            known = 0
        for step in steps[known:]:
            for entry in step.sent:
                if not is_sound(entry.message):
                    return False
        if whole and len(steps) > 1:
            # The newest step may be pending, or still grow.
            self._sound = (len(steps) - 1, steps[-2], view.checkpoint)
        return True

    def shaped(self, draft: Draft, tools: Sequence[Tool]) -> Draft:
        settings, head = self._settings, draft.view.head
        if self._mark != (head.epoch, head.checkpoint) or len(self._made) > _REMEMBERED + len(draft.messages):
            self._mark, self._made = (head.epoch, head.checkpoint), {}
        draft, prompt = self._with(draft, self._mended), None
        if settings.bound_reasoning:
            hosted = settings.alternate and any(m.metadata.get(ORIGIN) == HOSTED for m in draft.messages[-1:])
            request = [tools, settings.budget - draft.frame.budget, settings.alternate, hosted]
            start, prompt = self.binding.check(draft.messages, request, head)
            valid = set(map(id, draft.messages[start:]))
            draft = self._with(draft, partial(self._unbound, valid))
        if settings.alternate:
            draft = self._alternating(draft)
        if settings.cache_breakpoints:
            draft = self._cached(draft)
        return draft._replace(hash=prompt)

    def _with(self, draft: Draft, change: Callable[[Sequence[Entry]], Sequence[Entry]]) -> Draft:
        """`draft` with `change` made to what each step sends."""
        steps = []
        for step in draft.view.steps:
            sent = tuple(change(step.sent))
            same = sent == step.sent
            steps.append(step if same else replace(step, sent=sent, tokens=sum(e.tokens for e in sent)))
        if tuple(steps) == draft.view.steps:
            return draft
        return draft_of(
            self._settings.counter, with_steps(draft.view, steps), draft.frame, draft.block, draft.turn
        )

    def _mended(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        strict, kept = self._settings.alternate, list[Entry]()
        for entry in reversed(entries):
            message, followed = entry.message, bool(kept) and kept[-1].message.role == "assistant"
            if is_sound(message) and (message.content or not strict):
                kept.append(entry)
            elif made := self._once(
                followed, [message], partial(mended, message, followed=followed, strict=strict)
            ):
                kept.append(made)
        return kept[::-1]

    def _unbound(self, valid: set[int], entries: Sequence[Entry]) -> Sequence[Entry]:
        kept = []
        for entry in entries:
            message = entry.message
            if message.role != "assistant" or id(message) in valid or not message.reasoning:
                kept.append(entry)
            elif made := self._once("unbound", [message], partial(without_reasoning, message)):
                kept.append(made)
        return kept

    def _alternating(self, draft: Draft) -> Draft:
        sent = [*draft.head, *(entry for step in draft.view.steps for entry in step.sent)]
        sizes = {id(entry.message): entry.tokens for entry in sent}
        if draft.block:
            sizes[id(draft.block.message)] = draft.block.tokens
        messages, lines = [], []
        for group in turns_of(draft.messages):
            if group[0] is BRIDGE:
                tokens = self._settings.counter.message(BRIDGE)
                lines.append(
                    Line("placeholder", tokens, "the assistant has to take a turn", role="assistant")
                )
            elif group[1:] and (made := self._once("merged", group, partial(merged, group))):
                tokens = made.tokens - sum(sizes[id(message)] for message in group)
                lines.append(Line("reshaped", tokens, "neighbours of one role are sent as one message"))
                group = [made.message]
            messages.append(group[0])
        return _adjusted(draft, messages, lines)

    def _cached(self, draft: Draft) -> Draft:
        messages, tokens, count = list(draft.messages), 0, self._settings.counter.message
        for position, message in with_breakpoints(messages, converse=self._settings.cache_points).items():
            tokens += count(message) - count(messages[position])
            messages[position] = message
        return _adjusted(draft, messages, [Line("reshaped", tokens, "cache breakpoints")] * bool(tokens))

    def _once(
        self, how: Hashable, sources: Sequence[Message], make: Callable[[], Message | None]
    ) -> Entry | None:
        """What `make` gives for `sources`, counted. It is kept: adapters convert each object only once."""
        key = (how, *map(id, sources))
        found = self._made.get(key)
        if found is None:
            message = make()
            # It holds its sources, so no other object can take their ids.
            found = self._made[key] = (sources, counted(message, self._settings.counter) if message else None)
        return found[1]


def _adjusted(draft: Draft, messages: Sequence[Message], lines: Sequence[Line]) -> Draft:
    tokens = draft.tokens + sum(line.tokens for line in lines)
    return draft._replace(messages=tuple(messages), tokens=tokens, changes=(*draft.changes, *lines))

"""Removes expired messages and summary items from a view."""

from shared_core.engine.log_reader import LogReader
from shared_core.engine.systems import systems_of
from shared_core.engine.view import View, open_turn, summarised, with_steps
from shared_core.messages import aware
from shared_core.records import Entry


def unexpired(log: LogReader, view: View, *, early: bool = False) -> View:
    """`view` without what has expired, or the same object if nothing has.

    With `early`, what is about to expire is removed along with it.
    """
    rules, counter = log.settings.rules, log.settings.counter
    if rules is None or not rules.expires:
        return view
    now, systems, turn = aware(log.now()), view.systems, open_turn(view)
    # The model cannot answer without the question and the step that it is waiting on.
    spared = (view.steps[turn], view.steps[-1]) if turn < len(view.steps) else ()
    mortal = [step for step in view.steps if step.expires and step not in spared]
    if not (
        any(step.expires and step.expires <= now for step in mortal)
        or any(item.expires and item.expires <= now for item in view.items)
        or any(rules.has_expired(entry.message, now) for entry in (*systems.leading, *systems.later))
    ):
        return view

    def lives(entry: Entry) -> bool:
        return not rules.has_expired(entry.message, now, early=early)

    gone = {step for step in mortal if not all(map(lives, step.entries))}
    leading, later = list(filter(lives, systems.leading)), list(filter(lives, systems.later))
    view = with_steps(
        view, [s for s in view.steps if s not in gone], systems_of(systems.given, leading, later, counter)
    )
    sources = {item.first for item in view.items if item.expires}
    stale = {entry.seq for entry in log.store.fetch(log.key, sources) if not lives(entry)}
    items = [i for i in view.items if not (i.expires and (i.expires <= now or i.first in stale))]
    if len(items) == len(view.items):
        return view
    return summarised(view, items, view.summary.tokens if view.summary else 0, counter)

"""Deletes messages together with what other sessions and the notes folder derived from them.

A store deletes a message's index entries and vectors with it, and `unread.py` says which checkpoints go. Each
kind of deletion then describes what it removed as a `Loss`. `erase` removes the same from the sessions that
were started from this one, from the sessions of its sub-agents, and from the notes folder.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from shared_core.engine.compaction.commit import settle
from shared_core.engine.compaction.expiry import unexpired
from shared_core.engine.compaction.summary import without_model
from shared_core.engine.edits import forget as forgetting
from shared_core.engine.edits.lineage import Origin, heirs_of, origin_of, stamp
from shared_core.engine.edits.reconcile import Difference
from shared_core.engine.edits.replace import replace_history
from shared_core.engine.edits.session_summary import whole_summary
from shared_core.engine.edits.sub_sessions import may_have_passed_on, sub_sessions
from shared_core.engine.log import Log
from shared_core.engine.log_reader import LogReader
from shared_core.engine.queries.past import newest_before
from shared_core.messages import Message
from shared_core.notes import NotesFolder
from shared_core.records import Checkpoint, SessionKey, SummaryItem
from shared_core.stores.base import Store
from shared_core.text.index.postings import MAX_SEQ


class Loss(NamedTuple):
    """Describes what was deleted from a session."""

    seqs: Collection[int] = ()
    after: int = MAX_SEQ
    """Every message with a higher number was deleted. Those numbers may be used again."""
    carried: bool = False
    """Whether part of the summary inherited from an earlier session was deleted."""
    passed_on: bool = False
    """Whether the deleted text may have been given to a sub-agent."""

    def includes(self, seq: int) -> bool:
        return seq > self.after or seq in self.seqs

    def touches(self, origin: Origin) -> bool:
        return self.carried or self.after < origin.upto or any(seq <= origin.upto for seq in self.seqs)


EVERYTHING = Loss(after=0, carried=True, passed_on=True)


def forget(log: Log, seqs: Collection[int]) -> int:
    log.store.head(log.key)  # A store over the user's own history reads that now.
    found = {entry.seq for entry in log.store.fetch(log.key, seqs)}
    if not found:
        return 0
    tail = log.store.read(log.key, min(found))
    passed_on = may_have_passed_on(tail, [entry.message for entry in tail if entry.seq not in found])
    if count := forgetting.forget(log, seqs):
        follow(log, Loss(found, passed_on=passed_on))
    return count


def replace_all(log: Log, messages: Sequence[Message]) -> None:
    store, key = log.store, log.key
    if not messages:
        while (head := store.head(key)).messages or head.checkpoint:
            store.replace(key, head, after=0, checkpoint=0, entries=[])
        follow(log, EVERYTHING)
        return
    had_carried = origin_of(store, key) is not None
    difference = replace_history(log, messages)
    if difference.dropped or (had_carried and not difference.kept):
        follow(log, loss_of(difference))


def loss_of(difference: Difference) -> Loss:
    """The `Loss` from replacing a history. If no message is kept, the inherited summary goes too."""
    kept, dropped, new, after = difference
    return Loss(after=after, carried=not kept, passed_on=may_have_passed_on(dropped, new))


def drop(store: Store, key: SessionKey, notes: NotesFolder | None) -> bool:
    """Delete the whole session. Returns whether it, or the session of one of its sub-agents, existed."""
    # Its events lead to its heirs, so they are dealt with first.
    had_subs = erase(store, key, EVERYTHING, notes)
    dropped = store.drop(key)
    _forget_notes(notes, [key])  # A compaction may have written since.
    return dropped or had_subs


def follow(log: Log, loss: Loss) -> None:
    """Call `erase`, and rebuild the affected summaries from the messages that remain."""
    notes, log.last = log.notes, None
    had_latest = notes and notes.latest_summary()
    erase(log.store, log.key, loss, notes, log)
    view = log.view()  # The cached one holds the text.
    if notes and had_latest and not notes.latest_summary() and view.checkpoint:
        log.write_notes(view)


def erase(
    store: Store, key: SessionKey, loss: Loss, notes: NotesFolder | None, log: Log | None = None
) -> bool:
    """Remove `loss` from derived sessions and notes. Returns whether a sub-agent's session was deleted."""
    eraser = _Eraser(store, log)
    reached = eraser.reach(key, loss)
    subs = sub_sessions(store, key) if loss.passed_on else []
    for sub in subs:
        reached += eraser.reach(sub, EVERYTHING)
        store.drop(sub)
    _forget_notes(notes, reached)
    return bool(subs)


def _forget_notes(notes: NotesFolder | None, keys: Sequence[SessionKey]) -> None:
    if notes:
        for key in keys:
            notes.forget(key.session_id)


class _Eraser(NamedTuple):
    store: Store
    log: Log | None
    """Gives the settings to summarise again with. Without it, a carried summary is only deleted."""

    def reach(self, key: SessionKey, loss: Loss) -> list[SessionKey]:
        """Take `loss` out of every session that descends from `key`. Returns `key`, and those changed."""
        reached = [key]
        waiting = [(key, loss)]
        while waiting:
            parent, loss = waiting.pop()
            for heir in heirs_of(self.store, parent):
                if heir not in reached and (lost := self._carry_again(parent, heir, loss)):
                    reached.append(heir)
                    waiting.append((heir, lost))
        return reached

    def _carry_again(self, parent: SessionKey, heir: SessionKey, loss: Loss) -> Loss | None:
        store = self.store
        found = origin_of(store, heir)
        if found is None or not loss.touches(found[0]):
            return None
        origin, first = found
        stale = {n: mark for n, (seq, mark) in enumerate(origin.copies, 1) if loss.includes(seq)}
        copies = {entry.seq for entry in store.fetch(heir, stale) if stamp(entry.message) == stale[entry.seq]}
        origin = origin._replace(upto=min(origin.upto, loss.after))
        summary = () if loss.carried and not loss.after else self._summary(parent, origin.upto)
        self._restart(heir, copies, origin.on(replace(first, summary=summary)))
        if self.log and self.log.settings.fingerprint == first.fingerprint and self.log.settings.auto_compact:
            # Left to the next prompt, this would send the heir's messages to a model again.
            log = Log(store, heir, self.log.settings, self.log.mode)
            view = log.view()
            settle(log, view, log.frame(view), use_model=False)
        return Loss(copies, carried=True)

    def _summary(self, key: SessionKey, upto: int) -> tuple[SummaryItem, ...]:
        if self.log is None:
            return ()
        log = without_model(LogReader(self.store, key, self.log.settings, self.log.mode))
        head = self.store.head(key)
        view = log.view_at(head._replace(seq=min(upto, head.seq)), newest_before(log, head, upto + 1))
        return whole_summary(log, unexpired(log, view)).items

    def _restart(self, key: SessionKey, copies: Collection[int], first: Checkpoint) -> None:
        """Make `first` the only checkpoint: every later one has read the summary that it replaces."""
        store = self.store
        while (head := store.head(key)).epoch:
            removed = store.remove(key, head, copies, checkpoint=0)
            if removed and store.commit(key, first, store.head(key).epoch):
                return

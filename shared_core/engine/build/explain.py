"""The reason for every token of a prompt, and for every message that is not in it."""

from collections.abc import Iterator, Sequence

from shared_core.counters.calibration import Correction
from shared_core.engine.budget import Frame
from shared_core.engine.compaction.duplicates import original_of
from shared_core.engine.tool_results import treatment
from shared_core.engine.view import View
from shared_core.messages import ORIGIN, SYSTEM_ROLES
from shared_core.options.settings import Settings
from shared_core.prompt import Line
from shared_core.recall import Recalled
from shared_core.records import Entry, SessionKey
from shared_core.strategies.steps import Step

_UNBOUND = "without its reasoning, which is bound to an earlier turn or prompt"


def ledger_of(
    view: View,
    frame: Frame,
    head: Sequence[Entry],
    block: Recalled | None,
    turn: int,
    changes: Sequence[Line],
    correction: Correction,
    settings: Settings,
    key: SessionKey,
) -> list[Line]:
    lines = [_head_line(entry, view) for entry in head]
    sources = sorted(seq for session, seq in block.sources if session == key.session_id) if block else []
    if sources and settings.policy.by_task:  # A passage of a message that is sent shortened.
        sources = sorted(set(sources) - {entry.seq for entry in view.entries})
    lines += _absent(view, sources, settings)
    for position, step in enumerate([*view.steps, None]):
        if block and position == turn:
            others = sum(session != key.session_id for session, _ in block.sources)
            why = "relevant to the question" + (f"; {others} from other sessions" if others else "")
            lines.append(Line("recalled", block.tokens, why, tuple(sources), "user"))
        if step:
            lines += _step_lines(step, view, settings)
    lines += changes
    tools = f"{frame.tools} tool schema{'s' * (frame.tools > 1)} and " if frame.tools else ""
    lines.append(Line("request", frame.request, f"{tools}the request's framing"))
    count = sum(line.tokens for line in lines)
    if correction.reports:
        why = f"learnt from {correction.reports} usage report{'s' * (correction.reports > 1)}"
        lines.append(Line("correction", correction.expected(count) - count, why))
    if correction.margin:
        why = f"{correction.margin:.0%} held back: the count is an estimate ({settings.counter.name})"
        lines.append(Line("margin", frame.budget - round(frame.budget / (1 + correction.margin)), why))
    free = frame.budget - sum(line.tokens for line in lines)
    return [*lines, Line("free", free, "room to grow before the next compaction")]


def _head_line(entry: Entry, view: View) -> Line:
    if entry.message.role in SYSTEM_ROLES:
        seqs = tuple(e.seq for e in (*view.systems.leading, *view.systems.later) if e.seq)
        return Line("system", entry.tokens, "the system prompt", seqs, entry.message.role)
    if entry is view.index_page:
        return Line("index", entry.tokens, "the index of the notes folder", role="user")
    if entry is view.notes_page:
        return Line("notes", entry.tokens, "the notes of the current task", role="user")
    if entry is view.summary:
        return Line("summary", entry.tokens, "stands for the summarised messages", role="user")
    return Line("placeholder", entry.tokens, "a prompt has to start with the user", role="user")


def _step_lines(step: Step, view: View, settings: Settings) -> Iterator[Line]:
    whole = {entry.seq: entry for entry in step.entries}
    upto = view.checkpoint.upto if view.checkpoint else 0
    for entry in step.sent:
        message, seqs = entry.message, (entry.seq,) if entry.seq else ()
        origin = message.metadata.get(ORIGIN)
        if origin == "placeholder":
            fate, why = "placeholder", "a tool call has no result"
        elif origin == "shortened" and message.role != whole[entry.seq].message.role and step.uses_tools:
            fate, why = "shortened", "quoted, because no call matches this result"
        elif entry.seq in view.edits and (original := original_of(entry)):
            fate, why = "shortened", f"a near-copy of message {original}; the log has it whole"
        elif entry.seq in view.edits:
            fate, why = "shortened", "by a compaction; the log has it whole"
        elif origin == "shortened" and isinstance(treatment(step.entries, message, settings), int):
            fate, why = "shortened", "over its tool's cap"
        elif origin == "shortened":
            fate, why = (
                "shortened",
                f"{whole[entry.seq].tokens:,} tokens did not fit" if seqs else "did not fit",
            )
        elif origin == "reshaped":
            bound = settings.bound_reasoning and whole[entry.seq].message.reasoning and not message.reasoning
            fate, why = (
                "reshaped",
                _UNBOUND if bound else "providers refuse blank text and unfinished reasoning",
            )
        elif not seqs:
            fate, why = "pending", "sent last, not stored"
        elif step.pinned:
            fate, why = (
                "kept",
                "pinned" if any(m.pinned for m in step.messages) else "its intent is whitelisted",
            )
        elif settings.policy.by_task:
            fate, why = "kept", "among the last turns of the current task"
        elif view.checkpoint and entry.seq <= upto:
            survived = entry.seq in view.checkpoint.survivors
            fate, why = "kept", "outlasted the compaction" if survived else "fills the unused recall share"
        else:
            fate, why = "kept", "recent"
        yield Line(fate, entry.tokens, why, seqs, message.role)
    sent = {entry.seq for entry in step.sent}
    if unsent := tuple(seq for seq in whole if seq and seq not in sent):
        yield Line("left out", 0, "a reply with nothing in it that can be sent", unsent, "assistant")


def _absent(view: View, recalled: Sequence[int], settings: Settings) -> Iterator[Line]:
    upto, most = view.checkpoint.upto if view.checkpoint else 0, settings.counts.sent
    fate = "summarised" if view.summary else "left out"
    expired, end = " or expired" if settings.rules and settings.rules.expires else "", 0
    for seq in sorted({*(entry.seq for entry in view.entries if entry.seq), *recalled, view.head.seq + 1}):
        if settings.policy.by_task:
            if absent := range(end + 1, seq):
                yield Line(fate, 0, f"older than the task's last turns or of another task{expired}", absent)
            end = seq
            continue
        if evicted := range(end + 1, min(seq, upto + 1)):
            yield Line(fate, 0, f"evicted by a compaction{expired}; still in the log", evicted)
        if passed := range(max(end, upto) + 1, seq):
            yield Line(
                fate,
                0,
                f"beyond the last {most} messages" if most else f"no room in this prompt{expired}",
                passed,
            )
        end = seq

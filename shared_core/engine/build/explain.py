"""Makes the Prompt, and gives the reason for each of its tokens and each message left out."""

from collections.abc import Iterator, Sequence
from functools import partial

from shared_core.counters.calibration import Correction
from shared_core.engine.compaction.duplicates import original_of
from shared_core.engine.draft import Draft, place_of
from shared_core.engine.log_reader import LogReader
from shared_core.engine.mode import Mode
from shared_core.engine.tool_results import treatment
from shared_core.engine.view import View
from shared_core.messages import ORIGIN, SYSTEM_ROLES
from shared_core.options.settings import Settings
from shared_core.prompt import Line, Prompt
from shared_core.records import Compaction, Entry, SessionKey
from shared_core.strategies.steps import Step

_UNBOUND = "without its reasoning, which is bound to an earlier turn or prompt"


def prompt_of(
    log: LogReader, draft: Draft, correction: Correction, event: Compaction | None = None
) -> Prompt:
    """The finished prompt. Its explanation is worked out only if somebody asks for it."""
    lines = partial(_lines, draft, correction, log.settings, log.mode, log.key)
    tokens, epoch = correction.expected(draft.tokens), draft.view.head.epoch
    return Prompt(draft.messages, tokens, draft.frame.budget, event, lines, draft.block, epoch)


def _lines(
    draft: Draft, correction: Correction, settings: Settings, mode: Mode, key: SessionKey
) -> list[Line]:
    view, frame, head, block, turn, _, _, changes, _ = draft
    lines = [_head_line(entry, view) for entry in head]
    quoted = {seq for session, seq in block.sources if session == key.session_id} if block else set()
    # A message that is sent shortened may have a passage recalled too.
    sources = sorted(quoted - {entry.seq for entry in view.entries})
    lines += _absent(view, sources, settings, mode)
    for position, step in enumerate([*view.steps, None]):
        if block and position == place_of(block, view, turn):
            others = sum(session != key.session_id for session, _ in block.sources)
            why = "relevant to the question" + (f"; {others} from other sessions" if others else "")
            lines.append(Line("recalled", block.tokens, why, tuple(sources), "user"))
        if step:
            lines += _step_lines(step, view, settings, mode)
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


def _step_lines(step: Step, view: View, settings: Settings, mode: Mode) -> Iterator[Line]:
    whole = {entry.seq: entry for entry in step.entries}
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
            what = "tool result" if message.role == "tool" else "message"
            size = f" of {whole[entry.seq].tokens:,} tokens" if seqs else ""
            fate, why = "shortened", f"the whole {what}{size} {mode.why_cut(step, view)}"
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
        else:
            fate, why = "kept", mode.why_kept(entry.seq, view)
        yield Line(fate, entry.tokens, why, seqs, message.role)
    sent = {entry.seq for entry in step.sent}
    unsent = [entry for entry in step.entries if entry.seq and entry.seq not in sent]
    if results := tuple(entry.seq for entry in unsent if entry.message.role == "tool"):
        yield Line("left out", 0, "results of parallel calls that did not fit", results, "tool")
    if replies := tuple(entry.seq for entry in unsent if entry.message.role != "tool"):
        yield Line("left out", 0, "a reply with nothing in it that can be sent", replies, "assistant")


def _absent(view: View, recalled: Sequence[int], settings: Settings, mode: Mode) -> Iterator[Line]:
    fate, end = "summarised" if view.summary else "left out", 0
    for seq in sorted({*(entry.seq for entry in view.entries if entry.seq), *recalled, view.head.seq + 1}):
        for seqs, why in mode.why_absent(range(end + 1, seq), view, settings):
            if seqs:
                yield Line(fate, 0, why, seqs)
        end = seq

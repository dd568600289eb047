"""Plain text and Markdown in which each turn starts with a label, such as `User:`."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from shared_core.messages import SYSTEM_ROLES, Message
from shared_core.transcripts.conversation import Conversation, TranscriptError
from shared_core.transcripts.dialects.drafts import Draft
from shared_core.transcripts.file_state import Reading
from shared_core.transcripts.labels import Label, label_of
from shared_core.transcripts.roles import ROLES
from shared_core.transcripts.wrappers import FENCE

_PLAINEST = ("user", "human", "assistant", "ai")
_SPEAKERS = ("user", "assistant")
_RULE = re.compile(r"\s*(?:[-*_=]{3,}\s*)?")


def conversation(text: str, reading: Reading) -> Conversation:
    """Read labelled `text` as one conversation."""
    lines = text.split("\n")
    found = {n: label for n, line in enumerate(lines) if (label := label_of(line))}
    code = _code([found[n].rest if n in found else line for n, line in enumerate(lines)])
    labels = _turns({n: label for n, label in found.items() if n not in code})
    _look_for_strangers(lines, labels, code, reading)
    top = min(labels)
    for n in (n for n in range(top) if lines[n].strip()):
        reading.note("Skipped a line above the transcript", f"line {n + 1}")
    for n in (n for n in found if n > top and n not in labels):
        where = "in a code block" if n in code else "that does not fit the others"
        reading.note(f"Read a label {where} as text", f"line {n + 1}")
    draft = Draft(reading)
    for start, end in pairwise([*labels, len(lines)]):
        label = labels[start]
        body = [lines[n] if n in code else lines[n].rstrip() for n in range(start + 1, end)]
        while body and _RULE.fullmatch(body[-1]):
            body.pop()
        content = "\n".join([label.rest.strip(), *body]).rstrip()
        content = content[content.rfind("\n", 0, len(content) - len(content.lstrip())) + 1 :]
        role, time = ROLES[label.name], reading.time(label.stamp, f"line {start + 1}")
        if not content:
            reading.note("Skipped an empty turn", f"line {start + 1}")
        elif role in ("tool", "function"):
            draft.add_result(content, created_at=time)
        else:
            draft.add(Message(role, content, created_at=time))
    return Conversation(tuple(draft.messages), format="text")


def _code(lines: Sequence[str]) -> set[int]:
    """The indexes of the lines in code blocks. A block that is never closed does not count."""
    inside: set[int] = set()
    start, opening = 0, ""
    for n, line in enumerate(lines):
        fence = FENCE.fullmatch(line)
        if not fence or not fence[1].startswith(opening):
            continue
        if opening and not fence[2].strip():
            inside.update(range(start + 1, n + 1))
            opening = ""
        else:
            start, opening = n, fence[1]
    return inside


def _turns(found: dict[int, Label]) -> dict[int, Label]:
    """The labels that really start turns. They must agree in style and name, as `Model: X5` may be text."""
    first = min(found.values(), key=lambda label: (label.name not in _PLAINEST, ROLES[label.name] != "user"))
    styled = {n: label for n, label in found.items() if label.style == first.style}
    counts = Counter(label.name for label in styled.values())
    names = {name for name in counts if name in _PLAINEST or ROLES[name] not in _SPEAKERS}
    for name in sorted(counts, key=lambda name: (-counts[name], name == "model")):
        if ROLES[name] not in {ROLES[taken] for taken in names}:
            names.add(name)
    labels, last = {}, "system"
    for n, label in styled.items():
        role = ROLES[label.name]
        late = role in SYSTEM_ROLES and last not in SYSTEM_ROLES
        unasked = role in ("tool", "function") and last == "user"
        if label.name in names and (label.stamp or not (late or unasked)):
            labels[n], last = label, role
    return labels


def _look_for_strangers(
    lines: Sequence[str], labels: dict[int, Label], code: set[int], reading: Reading
) -> None:
    """Raise or warn if an unknown speaker has a label, since those turns would pass for the turn before."""
    start, first = next(iter(labels.items()))
    roles = {ROLES[label.name] for label in labels.values()}
    one_sided = not roles.issuperset(_SPEAKERS)
    seen: set[str] = set()
    for n in range(start, len(lines)):
        label = None if n in labels or n in code else label_of(lines[n], anyone=True)
        if not label or label.style != first.style or label.name in ROLES or label.rest.startswith("//"):
            continue
        if label.stamp if first.stamp else one_sided and len(labels) > 1:
            raise TranscriptError.at(
                f"line {n + 1}", f"the speaker {label.name!r} is unknown. Call it User or Assistant."
            )
        if not first.stamp and label.rest.strip() and (one_sided or label.name in seen):
            reading.note("Read what may be another speaker's label as text", f"line {n + 1}")
        seen.add(label.name)

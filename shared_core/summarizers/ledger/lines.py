"""Turns tool calls into the ledger's items: the latest for each tool and target, with repeats counted."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from shared_core.messages import Message
from shared_core.records import SummaryItem
from shared_core.summarizers import ranks
from shared_core.summarizers.ledger import records
from shared_core.summarizers.ledger.arguments import details_of, place_in, target_of, without_reasoning
from shared_core.summarizers.ledger.calls import Call, calls_in, words_of
from shared_core.summarizers.ledger.effects import effect_of
from shared_core.summarizers.ledger.identifiers import identifiers
from shared_core.summarizers.ledger.outcomes import Outcome, outcome_of, told
from shared_core.summarizers.ledger.plans import checklist_in, plan_in
from shared_core.summarizers.ledger.shell import Command, command_of
from shared_core.text.quotes import one_line
from shared_core.text.sentences import sentences
from shared_core.text.speech import said
from shared_core.text.tool_names import READ, SEARCH
from shared_core.text.values import values_in

_SHELLS = frozenset({"bash", "shell", "sh", "terminal", "exec", "execute", "run", "command", "cmd"})
_COMMAND = 160
_ANSWER = 200
"""Characters. A look-up's result is quoted whole up to this length."""
_MOST_FILES = 6
_MOST_SENTENCES = 3
_LISTED_FILE = re.compile(r"^([\w~.@/-]*/[\w.@-]*\w\.[A-Za-z]\w*)(?::|$)", re.MULTILINE)
_PLAN, _TALLY = "plan", "tally"
_KINDS = ("call", "read", "value", _PLAN, _TALLY)


def with_calls(
    items: Sequence[SummaryItem],
    messages: Sequence[Message],
    effects: Mapping[str, str],
    *,
    leaving: bool = True,
) -> list[SummaryItem]:
    """`items` updated with the tool calls in `messages`.

    Pass `leaving=False` for calls that stay in the prompt: they are not added to the count of calls yet.
    """
    calls = [call for call in calls_in(messages) if not _is_own_or_thought(call)]
    if not leaving:  # The call itself is still in the prompt, and only a long result can have been cut.
        calls = [call for call in calls if call.result and len(call.result.text) > _ANSWER]
    if not calls and not any(item.calls for item in items):
        return list(items)
    ledger = {item.key: item for item in items if item.key and item.kind in _KINDS}
    others = [item for item in items if not (item.key and item.kind in _KINDS)]
    # A message is read again if it was shortened first, or if a model failed to summarise it.
    counted = ledger[_TALLY].last if _TALLY in ledger else 0
    new = [call.seq for call in calls if leaving and call.seq > counted]
    for call in calls:
        for n, item in enumerate(_items_of(call, effects)):
            if leaving or item.kind != "read":
                _enter(ledger, item, calls=int(not n and leaving and call.seq > counted))
    for message in messages:
        if message.role == "assistant" and (plan := checklist_in(said(message))):
            _enter(ledger, _item(_PLAN, plan, message.seq or 0, _PLAN, ranks.PLAN), calls=0)
    if new:
        _enter(ledger, _item(_TALLY, [""], max(new), _TALLY, 0), calls=len(new))
    return others + list(ledger.values())


def _enter(ledger: dict[str, SummaryItem], item: SummaryItem, *, calls: int) -> None:
    """Add `item` to `ledger`, replacing the entries that it makes out of date."""
    same = [item.key, f"trouble {item.label}", f"done {item.label}"]
    if item.kind == "call" and not item.failures and item.score == ranks.CHANGE:
        ledger.pop(f"record {item.amends}", None)  # A record that was read before the change is now stale.
    earlier = [ledger[key] for key in dict.fromkeys(same) if key in ledger]
    if any(old.last > item.last for old in earlier):
        return
    if earlier and item.kind == "value":  # A value keeps the label and list that first had it.
        ledger[item.key] = replace(earlier[0], last=item.last, score=max(item.score, earlier[0].score))
        return
    for old in earlier:
        del ledger[old.key]
    ledger[item.key] = replace(
        item,
        amends="",
        calls=calls + sum(old.calls for old in earlier),
        failures=calls * item.failures + sum(old.failures for old in earlier),
    )


def _items_of(call: Call, effects: Mapping[str, str]) -> Iterator[SummaryItem]:
    call = call._replace(tool=one_line(call.tool, 80), arguments=without_reasoning(call.arguments))
    command, place = _command_in(call), place_in(call.arguments)
    effect = command.effect if command and effects.get(call.tool) != "read" else effect_of(call, effects)
    outcome = outcome_of(call.result, content=effect == "read" and bool(place or command))
    if not outcome.trouble and (plan := plan_in(call.tool, call.arguments)):
        yield _item(_PLAN, plan, call.seq, _PLAN, ranks.PLAN)
    elif (
        effect == "read"
        and (place or command or _LISTED_FILE.match(outcome.text))
        and (command or not outcome.trouble)
    ):
        # A search that finds nothing exits with an error, and is no failure of the work.
        names = [] if outcome.trouble else command.files if command else [place] if place else []
        found = _LISTED_FILE.findall(outcome.text) if command or "." not in (place or "")[-6:] else []
        for name in list(dict.fromkeys([*names, *found]))[:_MOST_FILES]:
            yield _item(
                "read", [one_line(name, _COMMAND)], call.seq, f"read {name}", ranks.READ - (name not in names)
            )
    elif command:
        yield _command_line(call, command, effect, outcome)
    else:
        yield _tool_line(call, effect, outcome, place)
        if not (outcome.trouble or place):
            yield from identifiers(outcome.data, call.seq)
            yield from identifiers(call.arguments, call.seq)


def _command_line(call: Call, command: Command, effect: str, outcome: Outcome) -> SummaryItem:
    head = f"{call.tool}({one_line(command.text, 2 * _COMMAND)})"
    score = ranks.CHANGING_COMMAND if effect == "change" else ranks.COMMAND + bool(outcome.trouble)
    texts = [f"{head} -> {result}" for result in told(outcome, command=True)]
    return _call_item(call, texts, f"{call.tool}({command.unfiltered})", outcome, score)


def _tool_line(call: Call, effect: str, outcome: Outcome, place: str | None) -> SummaryItem:
    target = f"{call.tool}({target_of(call.arguments)})"
    # Beside a file's name, the other arguments are its content.
    head = target if place else f"{call.tool}({details_of(call.arguments)})"
    if outcome.data is not None:
        state = f"{outcome.trouble}: " * bool(outcome.trouble)
        results = [state + text for text in records.wordings(outcome.data, head)] or [outcome.trouble or "ok"]
    elif effect == "read" and not outcome.trouble and len(outcome.text) > _ANSWER:
        if not (results := _with_ids(outcome.text)):
            return _item("read", [head], call.seq, f"read {head}", ranks.COMMAND)
    else:
        results = told(outcome, place=place)
    texts = [f"{head} -> {result}" for result in results]
    subject = None if outcome.trouble else records.id_of(outcome.data)
    if effect in ("change", "add"):
        if subject and len(head) > len(target):  # The record that came back says it all.
            texts = [f"{target} -> {result}" for result in records.wordings(outcome.data, target)]
        if outcome.data and not outcome.trouble:
            texts.append(f"{target} -> ok" + f", {subject}" * bool(subject and subject not in target))
        item = _call_item(call, texts, target, outcome, ranks.FAILURE if outcome.trouble else ranks.CHANGE)
        added = effect == "add" and not outcome.trouble
        return replace(item, key=f"added {head} {subject}" if added else item.key, amends=subject or "")
    # A tool whose name does not say what it does may well have changed something.
    score = ranks.CHANGING_COMMAND if effect == "run" else ranks.READ
    if isinstance(outcome.data, dict) and not outcome.trouble:
        score = ranks.RECORD
    item = _call_item(call, texts, head, outcome, score)
    return (
        replace(item, key=f"record {subject}") if subject and effect == "read" and subject in head else item
    )


def _with_ids(text: str) -> list[str]:
    """The sentences of a long result that hold an id, as a quotation."""
    found = [s for s in sentences(text) if len(s) <= _ANSWER and any(v.kind == "id" for v in values_in(s))]
    return [f'"… {" … ".join(found[:_MOST_SENTENCES])} …"'] if found else []


def _call_item(call: Call, texts: Sequence[str], label: str, outcome: Outcome, score: float) -> SummaryItem:
    item = _item("call", texts, call.seq, f"{'trouble' if outcome.trouble else 'done'} {label}", score)
    return replace(item, label=label, failures=int(bool(outcome.trouble)))


def _item(kind: str, texts: Sequence[str], seq: int, key: str, score: float) -> SummaryItem:
    return SummaryItem(texts[0], kind, seq, seq, score=score, key=key, shorter=tuple(texts[1:]))


def _command_in(call: Call) -> Command | None:
    script = next(
        (call.arguments[name] for name in ("command", "cmd", "commands", "input") if name in call.arguments),
        None,
    )
    if _SHELLS.isdisjoint(words_of(call.tool)) or not script:
        return None
    if isinstance(script, list):
        parts = list(map(str, script))
        script = parts[-1] if parts[1:2] in (["-c"], ["-lc"]) else " ".join(parts)
    return command_of(str(script))


def _is_own_or_thought(call: Call) -> bool:
    """Whether `call` uses one of ctxwin's history tools, or a tool in which the model only thinks."""
    return (
        call.tool in (SEARCH, READ)
        or any(word.startswith("think") for word in words_of(call.tool))
        or "thinking" in call.tool
    )

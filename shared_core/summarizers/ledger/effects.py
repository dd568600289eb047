"""Tells a call that changes something from one that only reads."""

from collections.abc import Mapping

from shared_core.summarizers.ledger.calls import Call, words_of

_READS = """get read list search find fetch look lookup query view show describe check inspect count
    browse open load retrieve grep glob ls cat scan stat calculate compute convert estimate validate
    verify compare download visit crawl scrape preview peek"""
_ADDS = """send create add book post pay charge refund transfer insert append submit order schedule
    reserve publish invite notify reply email buy sell issue"""
_CHANGES = """write edit update set delete remove drop cancel modify change replace rename move patch
    put save apply deploy merge commit push upload exchange return approve reject close assign enable
    disable start stop restart kill reset install migrate grant revoke archive restore undo clear"""
_VERBS = {
    verb: effect
    for effect, verbs in {"read": _READS, "add": _ADDS, "change": _CHANGES}.items()
    for verb in verbs.split()
}
_OPERATIONS = ("command", "action", "operation", "method", "sql", "statement", "query")
"""Arguments whose first word says what a tool of many uses is to do."""


def effect_of(call: Call, known: Mapping[str, str]) -> str:
    """Classify `call` as `read`, `change`, `add` or, if unknown, `run`.

    `add` is a change that does not replace an earlier one like it, such as sending an email. `known` gives
    the effects that were declared, by tool name.
    """
    guess = _by_wording(call)
    if (given := known.get(call.tool, guess)) == "change" and guess == "add":
        return guess
    return given


def _by_wording(call: Call) -> str:
    by_name = next((_VERBS[word] for word in words_of(call.tool) if word in _VERBS), None)
    for name in _OPERATIONS:
        value = call.arguments.get(name)
        # A search for "delete my account" deletes nothing.
        if isinstance(value, str) and (name != "query" or by_name is None or "sql" in call.tool.lower()):
            words = words_of(value[:40].strip().partition(" ")[0])
            if words[:1] == ["select"]:
                return "read"
            if effect := next((_VERBS[word] for word in words if word in _VERBS), None):
                return effect
    return by_name or "run"

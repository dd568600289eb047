"""Replays conversations, and gathers all that the page shows as plain JSON."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from shared_core.analysis.replay import KEEP_ALL, Run, Totals, call_positions, replay
from shared_core.analysis.replay.runs import CACHED_PRICE, SHORTEST_CACHED
from shared_core.analysis.report.packed_prompts import Pool, Recording
from shared_core.counters.base import TokenCounter
from shared_core.errors import CtxwinError, InvalidOptionError
from shared_core.prompt.rows import COLOURS
from shared_core.transcripts import Conversation, TranscriptError

_FIRST_FEW = 5


def choose(conversations: Sequence[Conversation], numbers: Sequence[int] = ()) -> dict[int, Conversation]:
    """The conversations with these `numbers`, counted from 1, or else the first few that can be replayed."""
    usable = {n: found for n, found in enumerate(conversations, 1) if call_positions(found.messages)}
    if not usable:
        raise TranscriptError("there is no user message, so no prompt to build.")
    for number in numbers:
        if not 1 <= number <= len(conversations):
            raise InvalidOptionError(
                f"There is no conversation {number}: the file has {len(conversations):,}."
            )
        if number not in usable:
            raise TranscriptError(f"conversation {number} has no user message, so no prompt to build.")
    return {number: usable[number] for number in numbers or list(usable)[:_FIRST_FEW]}


def figures_of(
    conversations: Mapping[int, Conversation],
    policies: Sequence[str],
    *,
    max_tokens: int,
    counter: TokenCounter,
    on_call: Callable[[], object] = lambda: None,
) -> dict[str, Any]:
    """Replay `conversations`, keyed by number, under keep-all and `policies`. Returns the page's data."""
    pool, shown = Pool(), []
    for number, conversation in conversations.items():
        runs = []
        for policy in dict.fromkeys([KEEP_ALL, *policies]):
            recording = Recording(pool)
            try:
                run = replay(
                    conversation,
                    policy,
                    max_tokens=max_tokens,
                    counter=counter,
                    on_call=on_call,
                    on_prompt=recording.add,
                )
            except CtxwinError as error:
                raise TranscriptError.at(conversation.place, str(error)) from error
            runs.append({**_series(run), "prompts": recording.prompts})
        messages = pool.stored(conversation.messages, counter)
        positions = call_positions(conversation.messages)
        shown.append({"number": number, "messages": messages, "positions": positions, "runs": runs})
    return {
        "budget": max_tokens,
        "caching": {"price": CACHED_PRICE, "shortest": SHORTEST_CACHED},
        "colours": COLOURS,
        "conversations": shown,
        **pool.packed(),
    }


def _series(run: Run) -> dict[str, Any]:
    events = {turn: call.compaction for turn, call in enumerate(run.calls) if call.compaction}
    return {
        "policy": run.policy,
        "totals": asdict(Totals.of([run])),
        "firstMessage": run.first_message,
        "tokens": [call.tokens for call in run.calls],
        "compactions": {turn: (event.tokens_before, event.tokens_after) for turn, event in events.items()},
    }

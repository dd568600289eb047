"""The time of a turn through each framework's own interface, with nothing cached for the peers."""

import gc
import random
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, cycle, islice, product
from typing import Any

from benchmarks import judge
from benchmarks.data import Data
from benchmarks.memories import MODEL, POLICY_NAMES
from benchmarks.peers import BUFFER, TRIM
from benchmarks.report import Benchmark, Block, Table

LENGTHS, FULL_LENGTHS = (1000, 10_000), (1000, 100_000)
BUDGET = 4000
_TURNS, _FULL_ROUNDS, _ROUND_SECONDS = 100, 3, 1.0
# ChatMemoryBuffer tokenises the history again for each exchange that it drops: hours a turn at 100,000.
_BUFFER_LIMIT = 2000

Turn = Callable[[str, str], Sequence[Any]]
"""Stores a question, reads the prompt, stores the reply, and returns that prompt."""
Start = Callable[[Sequence[str]], Turn]


def texts() -> Iterator[str]:
    """A seeded chat in made-up words with Zipf's frequencies. Every second user message is a question."""
    chance = random.Random(0)
    syllables = ["".join(letters) for letters in product("bdklmnprst", "aeiou")]
    words = ["".join(parts) for parts in product(syllables, syllables, ("", "n", "r"))]
    chance.shuffle(words)
    weights = list(accumulate(1 / rank for rank in range(10, len(words) + 10)))
    for form in cycle(("What about {}?", "It is {}.", "I saw {}.", "That was {}.")):
        yield form.format(" ".join(chance.choices(words, cum_weights=weights, k=chance.randint(6, 24))))


def turn_seconds(start: Start, length: int, rounds: int) -> float:
    """Mean processor time of a turn after `length` messages, compactions included, in the best round."""
    chat = texts()
    turn = start(list(islice(chat, length)))
    turn(next(chat), next(chat))  # pays for the first compaction and the index
    gc.collect()
    return min(_round(turn, list(islice(chat, 2 * _TURNS))) for _ in range(rounds))


def _round(turn: Turn, chat: Sequence[str]) -> float:
    done, began = 0, time.process_time()
    while done < _TURNS and time.process_time() - began < _ROUND_SECONDS:
        turn(chat[2 * done], chat[2 * done + 1])
        done += 1
    return (time.process_time() - began) / done


def langchain(policy: str | None, history: Sequence[str]) -> Turn:
    """ctxwin under `policy`, or with none, trim_messages and LangChain's quick estimate of tokens."""
    from langchain_core.messages import AIMessage, HumanMessage, trim_messages
    from langchain_core.messages.utils import count_tokens_approximately

    from langchain_ctxwin import ContextWindowHistory

    log: list[Any] = []
    memory = ContextWindowHistory(max_tokens=BUDGET, policy=policy, model=MODEL) if policy else None
    add = log.extend if memory is None else memory.add_messages
    trim: Callable[..., Any] = partial(
        trim_messages, max_tokens=BUDGET, token_counter=count_tokens_approximately
    )

    def turn(question: str, reply: str) -> Sequence[Any]:
        add([HumanMessage(question)])
        prompt: Sequence[Any] = trim(log, start_on="human") if memory is None else memory.messages
        add([AIMessage(reply)])
        return prompt

    add([kind(text) for kind, text in zip(cycle((HumanMessage, AIMessage)), history)])
    return turn


def llamaindex(policy: str | None, history: Sequence[str]) -> Turn:
    """ctxwin under `policy`, or with none, ChatMemoryBuffer."""
    from llama_index.core.llms import ChatMessage
    from llama_index.core.memory import BaseMemory, ChatMemoryBuffer

    from llamaindex_ctxwin import ContextWindowMemory

    memory: BaseMemory = (
        ContextWindowMemory.from_defaults(token_limit=BUDGET, policy=policy, model=MODEL)
        if policy
        else ChatMemoryBuffer.from_defaults(token_limit=BUDGET, tokenizer_fn=judge.encoding().encode_ordinary)
    )

    def turn(question: str, reply: str) -> Sequence[Any]:
        memory.put(ChatMessage(role="user", content=question))
        prompt = memory.get()
        memory.put(ChatMessage(role="assistant", content=reply))
        return prompt

    memory.set(
        [ChatMessage(role=role, content=text) for role, text in zip(cycle(("user", "assistant")), history)]
    )
    return turn


def run(data: Data) -> Iterator[Block]:
    lengths, rounds = (FULL_LENGTHS, _FULL_ROUNDS) if data.full else (LENGTHS, 1)
    for peer, framework in ((TRIM, langchain), (BUFFER, llamaindex)):
        theirs = [
            None
            if peer == BUFFER and length > _BUFFER_LIMIT
            else turn_seconds(partial(framework, None), length, rounds)
            for length in lengths
        ]
        rows = {peer: list(map(_cell, theirs, theirs))}
        for policy in POLICY_NAMES:
            ours = [turn_seconds(partial(framework, policy), length, rounds) for length in lengths]
            rows[f"ctxwin `{policy}`"] = list(map(_cell, ours, theirs))
        columns = [f"After {length:,} messages" for length in lengths]
        yield Table(f"Time a turn, and its ratio to {peer}:", columns, rows)


def _cell(seconds: float | None, peer: float | None) -> str:
    if seconds is None:
        return "not run"
    return f"{seconds * 1000:,.2f} ms" + (f" ({seconds / peer:.2g}×)" if peer else "")


BENCHMARK = Benchmark(about="Time a turn, as the history grows (needs no data)", run=run)

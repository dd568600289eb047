import json
import random
from copy import deepcopy

import pytest

from shared_core.counters import token_breakdown
from shared_core.transcripts import FORMATS, TranscriptError
from tests.transcripts.logs.samples import LOGS
from tests.transcripts.samples import JSON, TEXT, read

ROUNDS = 200
CALL = {"id": "c1", "name": "tide", "args": {}}
SEEDS = {
    **JSON,
    **LOGS,
    "langchain": [
        {"type": "ai", "data": {"content": ["a"], "tool_calls": [CALL], "additional_kwargs": {"ctxwin": {}}}},
        {"lc": 1, "id": ["ToolMessage"], "kwargs": {"content": "r", "tool_call_id": "c1"}},
    ],
    "llamaindex": {
        "store": {
            "k": [
                {"role": "user", "blocks": [{"block_type": "image", "image": "AAAA"}], "date": "1/25/2026"},
                {"role": "assistant", "content": "a", "additional_kwargs": {"tool_calls": [CALL]}},
                {"role": "tool", "blocks": [{"block_type": "text", "text": "r"}]},
            ]
        }
    },
}
SCRAPS = [
    *'[]{}":,\n\0\\#*\u017f\u0130\u0663',
    "```",
    "\n```\n",
    "\nUser:",
    "\nSystem:",
    "99",
    "1e999",
    "\\ud800",
]


def slots(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


KEYS = sorted({key for _, key in slots(SEEDS) if isinstance(key, str)})
VALUES = [None, True, -1, 1e300, "", [], {}, [[]], [None], *(holder[key] for holder, key in slots(SEEDS))]


def structure(rng, depth=3):
    if not depth or rng.random() < 0.3:
        return deepcopy(rng.choice(VALUES[: rng.choice([9, None])]))
    items = [structure(rng, depth - 1) for _ in range(rng.randrange(4))]
    return items if rng.random() < 0.4 else {rng.choice(KEYS): item for item in items}


def regrown(rng, value):
    value = deepcopy(value)
    for _ in range(rng.randint(1, 3)):
        holder, key = rng.choice(list(slots(value)))
        holder[rng.choice([key, rng.choice(KEYS)]) if isinstance(holder, dict) else key] = structure(rng, 1)
    return json.dumps(value)


def damaged(rng, text):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", *SCRAPS]) + text[at + rng.choice([0, 1, 9]) :]
    return text


def is_read(text, format=None):
    try:
        found, _ = read(text, format=format)
    except TranscriptError as error:
        lines = str(error).splitlines()
    else:
        assert all(token_breakdown(one.messages, tools=one.tools).messages for one in found), text
        return True
    assert len(lines) == 1, text
    return False


@pytest.mark.parametrize("name", [*SEEDS, "text"])
def test_a_damaged_file_is_read_or_refused_in_one_line(name):
    rng, text = random.Random(name), TEXT if name == "text" else json.dumps(SEEDS[name], indent=1)
    files = [damaged(rng, text) for _ in range(ROUNDS)]
    files += [regrown(rng, SEEDS[name]) for _ in range(ROUNDS) if name != "text"]
    assert is_read(text)
    assert set(map(is_read, files)) == {True, False}


def test_a_random_structure_is_read_or_refused_in_any_format():
    rng, formats = random.Random(0), [None] * 9 + list(FORMATS)
    assert {is_read(json.dumps(structure(rng)), rng.choice(formats)) for _ in range(4 * ROUNDS)} == {
        True,
        False,
    }


@pytest.mark.parametrize("filler", [" ", "`", "~", "*", "1", "[", "\n", "\n```a"])
def test_a_long_run_of_one_mark_does_not_hang_the_reader(filler):
    run = filler * (100_000 // len(filler))
    assert is_read(f"User: a\n{run}x`\nAI: b")
    assert not is_read(f"{run}x`")

import json

import pytest

from benchmarks import agent_state, judge, timed
from benchmarks.agent_peers import ContextEditing, Summarization
from benchmarks.data import Data
from benchmarks.memories import request_positions, requests
from tests.benchmarks.samples import result, say


def step(key, tool, outcome, **arguments):
    call = {"id": key, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [{"role": "assistant", "content": None, "tool_calls": [call]}, result(key, outcome)]


HISTORY = [
    say("user", "Fix the export."),
    *step("a", "edit", "Done.", path="app/export.py"),
    *step("b", "edit", "Error: no such line", path="app/tax.py"),
    *step("c", "bash", "Exit code 1", command="pytest test_export.py"),
    *step("d", "bash", "3 passed", command="pytest test_export.py"),
]


@pytest.fixture(scope="module")
def run():
    return Data(None).coding_runs()["made-up"][0]


@pytest.mark.parametrize(
    ("prompt", "change", "failure", "request_"),
    [
        (HISTORY, True, True, True),
        (HISTORY[-2:], False, False, False),
        ([say("user", "edit export.py\nedit tax.py: failed")], True, True, False),
        ([say("user", "Fix the export.\nread export.py\nedit tax.py")], False, False, True),
    ],
)
def test_state_is_shown_by_its_call_or_by_a_line_that_tells_of_it(prompt, change, failure, request_):
    expected = {"changes": [change], "failures": [failure], "requests": [request_]}
    assert agent_state.kept(HISTORY, prompt) == expected


def test_the_summarizing_peer_replaces_old_turns_and_makes_no_faulty_prompt(run):
    made = list(requests(Summarization(4000), run))
    assert not any(judge.faults(request.prompt, request.history, 4000) for request in made)
    assert run[1] not in made[-1].prompt
    assert made[-1].prompt[-1] == run[-2]


def test_the_editing_peer_clears_all_but_three_results(run):
    memory = ContextEditing(4000)
    memory.live_through(run)
    prompt = memory.prompt()
    results = [message["content"] for message in prompt if message["role"] == "tool"]
    assert len(prompt) == len(run)
    assert results.count("[cleared]") == len(results) - 3


@pytest.mark.parametrize("name", timed.CONTENDERS)
def test_a_timed_call_builds_a_smaller_prompt_that_ends_with_the_newest_result(name, run):
    end = request_positions(run)[-1]
    prompt = timed.CONTENDERS[name].start(run, 2000)(end)()
    texts = [(m["content"] if isinstance(m, dict) else m.content) or "" for m in prompt]
    assert texts[-1] == run[end - 1]["content"]
    assert sum(map(judge.text_tokens, texts)) < 3000 < judge.tokens(run)

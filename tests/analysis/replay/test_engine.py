import pytest

from shared_core import Message, count_tokens
from shared_core.analysis.replay import KEEP_ALL, POLICIES, call_positions, replay
from shared_core.analysis.replay.sample import bakery
from shared_core.counters import counter_for
from shared_core.transcripts import Conversation

ROLES = {"S": "system", "U": "user", "A": "assistant", "T": "tool"}
TOOLS = ({"type": "function", "function": {"name": "weather", "description": "The forecast for a town."}},)
CHAT = tuple(
    Message(role, f"The {role} remarks on parcel {n}, which went to depot {n * 7} by the evening van.")
    for n in range(40)
    for role in ("user", "assistant")
)


def run(policy, max_tokens=500):
    return replay(Conversation(CHAT, TOOLS), policy, max_tokens=max_tokens, counter=counter_for("gpt-4o"))


@pytest.mark.parametrize(
    ("roles", "positions"),
    [("SUAUA", [2, 4]), ("UAU", [1, 3]), ("UATTAT", [1, 4, 6]), ("SAUA", [3]), ("US", [2]), ("SA", [])],
)
def test_the_model_is_called_before_each_reply_to_a_user(roles, positions):
    messages = [Message(ROLES[r], "x", tool_call_id="c" if r == "T" else None) for r in roles]
    assert call_positions(messages) == positions


def test_keep_all_sends_the_whole_history_whatever_the_budget():
    assert list(run(KEEP_ALL).prompts()) == [CHAT[:end] for end in range(1, 80, 2)]


@pytest.mark.parametrize("policy", [KEEP_ALL, *POLICIES])
def test_each_call_is_counted_as_its_whole_request(policy):
    result = run(policy)
    expected = [count_tokens(prompt, "gpt-4o", TOOLS) for prompt in result.prompts()]
    assert [call.tokens for call in result.calls] == expected


@pytest.mark.parametrize("policy", POLICIES)
def test_a_policy_compacts_to_fit_and_ends_each_prompt_with_its_question(policy):
    result = run(policy)
    assert max(call.tokens for call in result.calls) <= 500
    assert any(call.compaction for call in result.calls)
    assert [prompt[-1] for prompt in result.prompts()] == list(CHAT[::2])


def test_a_buffer_loses_the_first_message_only_when_it_has_to():
    assert run("buffer").first_message == "none"
    assert run("buffer", max_tokens=50_000).first_message == "whole"


def test_the_demo_states_its_fact_only_in_the_first_question():
    script = bakery()
    assert script.fact in script.questions[0]
    assert script.fact.split()[-1] not in " ".join([script.system, *script.questions[1:], *script.replies])

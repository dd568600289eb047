"""SWE-agent's trajectories and tau2's simulations."""

import pytest

from tests.transcripts.logs.samples import (
    EXCHANGE,
    LOGS,
    SWE_AGENT,
    TAU2,
    TAU2_CALL,
    said,
    tau2_message,
    tau2_simulation,
)
from tests.transcripts.samples import read, sent


@pytest.mark.parametrize("messages", [SWE_AGENT, TAU2])
def test_the_messages_are_read_without_the_file_around_them(messages):
    (found,), notes = read(messages)
    assert (sent(found), notes) == (EXCHANGE, [])


def test_swe_agents_sub_agent_is_a_conversation_of_its_own():
    history = [*SWE_AGENT[:2], {"role": "user", "content": "Search.", "agent": "finder"}, *SWE_AGENT[2:]]
    (main, agent), (note,) = read({"trajectory": [], "history": history})
    assert (sent(main), said(agent), agent.title) == (EXCHANGE, ["Search."], "Sub-agent finder")
    assert "sub-agent" in note


def test_tau2s_policy_is_the_system_prompt():
    (found,), _ = read(LOGS["tau2"] | {"info": {"environment_info": {"policy": "Be brief."}}})
    assert sent(found) == [{"role": "system", "content": "Be brief."}, *EXCHANGE]


def test_tau2s_calls_with_empty_ids_are_answered_in_order():
    calls = tau2_message("assistant", None, tool_calls=[TAU2_CALL | {"id": ""}] * 2)
    (found,), _ = read(tau2_simulation(calls, *(tau2_message("tool", text, id="") for text in "xy")))
    assert [(m.tool_call_id, m.text) for m in found.messages[1:]] == [("call_1", "x"), ("call_2", "y")]


def test_the_tools_that_tau2s_user_calls_are_skipped_and_reported():
    call = tau2_message("user", None, tool_calls=[TAU2_CALL | {"requestor": "user"}])
    (found,), (note,) = read(
        tau2_simulation(*TAU2, call, tau2_message("tool", "x", id="c1", requestor="user"))
    )
    assert sent(found) == EXCHANGE
    assert "user's own use of a tool" in note
